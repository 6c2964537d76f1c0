/* `annotate`: where in a function did the time go? */
#include "decode/pass/pass.h"
#include "decode/x86/x86.h"
#include "export/profile/annotation_text.h"
#include "export/tables/annotation.h"
#include "tools/session.h"

struct options {
	const char *symbol;
	struct sift_values dsos;
	const char *disassembler_style;
	enum sift_toggle source;
};

struct analysis {
	struct sift_pass pass;
	struct sift_annotation annotation;
	struct sift_listing listing;
	struct sift_listing_printer printer;
	struct sift_sink *sink;
};

static int parse(struct sift_session *session, struct analysis *analysis)
{
	const struct options *options = session->args.own;
	const struct sift_args *args = &session->args;
	struct sift_items dsos = { .values = &options->dsos };
	const char *flagged = options->symbol;
	int syntax = sift_option_choice("disassembler-style", options->disassembler_style, "att intel",
	                                &session->err);

	if (syntax < 0)
		return -1;
	if (args->operands.len + !!flagged != 1)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"annotate takes one symbol; `perfsift report` lists those that have samples");
	analysis->annotation.name = flagged ? flagged : args->operands.at[0];
	analysis->listing.intel_syntax = syntax;
	for (struct sift_text dso; sift_items_next(&dsos, &dso);)
		if (!sift_vec_push(&analysis->annotation.dsos, dso))
			return sift_no_memory(&session->err);
	return 0;
}

/* The function was compiled before its binary was last written, and before it was recorded. Zero if unknown.
 */
static struct timespec latest_build(const struct sift_pass *pass, const struct sift_listing *listing)
{
	const struct sift_symbol *symbol = listing->function->symbol;
	struct sift_location start = { symbol->dso, symbol, symbol->start, SIFT_TRANSIENT_INDEX };
	struct timespec built = sift_resolver_elf(listing->resolver, &start).built;
	struct stat recording;

	if (!built.tv_sec && !stat(pass->recording->input.name, &recording))
		return recording.st_mtim;
	return built;
}

static int show_listing(struct sift_session *session, struct analysis *analysis)
{
	const struct options *options = session->args.own;

	if (sift_session_wants_prose(session)) {
		analysis->printer.out = sift_session_text(session);
		analysis->printer.files.reads = sift_session_reads(session);
		analysis->printer.color = session->style.color;
		analysis->printer.with_source = sift_toggled(options->source, true);
		if (options->source == SIFT_UNSAID)
			analysis->printer.built = latest_build(&analysis->pass, &analysis->listing);
		return sift_listing_print(&analysis->printer, &analysis->listing, &session->err);
	}
	if (!analysis->sink)
		analysis->sink = sift_session_table(session, session->table);
	return analysis->sink ? sift_listing_put(analysis->sink, &analysis->listing, &session->err) : -1;
}

static int show(struct sift_session *session, struct analysis *analysis)
{
	const struct sift_symbol *missing = NULL;
	bool shown = false;

	if (!SIFT_HAS_ZYDIS)
		sift_warn(&session->console,
		          "this perfsift was built without Zydis, so it disassembles nothing");
	analysis->listing.resolver = analysis->pass.stack.resolver;
	sift_vec_each(function, &analysis->annotation.functions) {
		int rc = sift_listing_make(&analysis->listing, *function, &session->err);

		if (rc < 0 || (rc && show_listing(session, analysis) < 0))
			return -1;
		shown |= rc;
		missing = rc || missing ? missing : (*function)->symbol;
	}
	if (analysis->printer.files.too_new)
		sift_warn(
			&session->console,
			"%s is newer than its binary, so its lines may have moved and its text is left out; "
			"--source shows it all the same",
			analysis->printer.files.too_new);
	if (!missing)
		return 0;
	sift_error_set(
		&session->err, SIFT_WRONG_INPUT, "the code of %s in %s is missing; supply the binary with %s",
		missing->name, missing->dso->name,
		missing->dso->is_kernel ? "--vmlinux, or a module with --symbol-path" : "--symbol-path");
	if (!shown)
		return -1;
	sift_warn(&session->console, "%s", session->err.text);
	return 0;
}

static int run(struct sift_session *session)
{
	struct analysis analysis = { .pass.err = &session->err };
	int rc = -1;

	sift_pass_add(&analysis.pass, &sift_annotation_analysis, &analysis.annotation);
	if (parse(session, &analysis) == 0 && (analysis.pass.origin = sift_session_origin(session, NULL)) &&
	    sift_pass_run(&analysis.pass) == 0)
		rc = show(session, &analysis);
	sift_source_files_free(&analysis.printer.files);
	sift_listing_free(&analysis.listing);
	sift_annotation_free(&analysis.annotation);
	return sift_pass_close(&analysis.pass, rc);
}

const struct sift_command sift_annotate_command = {
	.name = "annotate",
	.summary = "the instructions and source lines of a function, with their samples",
	.operands = "SYMBOL",
	.example = "main -M intel -i perf.data",
	.options = { SIFT_OPTIONS({ "symbol", 's', "SYMBOL", "the function, if it is not given by itself",
	                            SIFT_OWN(symbol) },
	                          { "dsos", 'd', "LIST", "only in these binaries, by path or file name",
	                            SIFT_OWN(dsos) },
	                          { "disassembler-style", 'M', "STYLE", "att (the default) or intel",
	                            SIFT_OWN(disassembler_style) },
	                          { "source", 0, NULL,
	                            "show source lines even if they are newer than the binary",
	                            SIFT_OWN(source) },
	                          { "no-source", 0, NULL, "put no source lines between the instructions",
	                            SIFT_OWN(source) },
	                          { "stdio", 0, NULL, "accepted for perf's sake: there is no other interface",
	                            SIFT_NOWHERE }),
	             sift_symbol_options, sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_instructions_table, &sift_source_lines_table },
	.is_raw = true,
	.options_size = sizeof(struct options),
	.run = run,
};
