#include "tools/profile/listing.h"

#include <limits.h>
#include <sys/stat.h>

int sift_listing_configure(struct sift_session *session, struct sift_listing *listing,
                           struct sift_listing_printer *printer)
{
	const struct sift_common_options *common = &session->args.common;
	int syntax = sift_option_choice("disassembler-style", common->disassembler_style, "att intel",
	                                &session->err);

	if (syntax < 0)
		return -1;
	if (common->prefix_strip && !common->prefix)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--prefix-strip needs --prefix, such as --prefix .");
	listing->intel_syntax = syntax;
	printer->with_source = sift_toggled(common->source, true);
	printer->files.reads = sift_session_reads(session);
	printer->files.prefix = common->prefix;
	return sift_option_number("prefix-strip", common->prefix_strip, 0, PATH_MAX, &printer->files.stripped,
	                          &session->err);
}

/* The function was compiled before its binary was last written, and before it was recorded. */
struct timespec sift_listing_built(const struct sift_session *session, const struct sift_pass *pass,
                                   const struct sift_listing *listing)
{
	const struct sift_symbol *symbol = listing->function->symbol;
	struct sift_location start = { symbol->dso, symbol, symbol->start, SIFT_TRANSIENT_INDEX };
	struct timespec built = sift_resolver_elf(listing->resolver, &start).built;
	struct stat recording;

	/* Source under a prefix is a copy, whose time says nothing. */
	if (session->args.common.source != SIFT_UNSAID || session->args.common.prefix)
		return (struct timespec){ 0 };
	if (!built.tv_sec && !stat(pass->recording->input.name, &recording))
		return recording.st_mtim;
	return built;
}

int sift_listing_lacks_code(const struct sift_symbol *symbol, struct sift_error *err)
{
	return sift_fail(err, SIFT_WRONG_INPUT, "the code of %s in %s is missing; supply the binary with %s",
	                 symbol->name, symbol->dso->name,
	                 symbol->dso->is_kernel ? "--vmlinux, or a module with --symbol-path"
	                                        : "--symbol-path");
}
