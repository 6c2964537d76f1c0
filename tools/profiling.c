#include "tools/profiling.h"

#include "tools/itrace.h"
#include "tools/warnings.h"

#define MOST_DEPTH 65535
#define MOST_FLAWED_MAPS 3

const struct sift_option sift_symbol_options[] = {
	{ "symbol-path", 0, "PATH", "an archive, or a file or folder with binaries; may be repeated" },
	{ "symfs", 0, "FOLDER", "look for the recorded paths under this root" },
	{ "kallsyms", 0, "FILE", "a copy of the recorded machine's /proc/kallsyms" },
	{ "vmlinux", 'k', "FILE", "the recorded kernel, with its symbols" },
	{ "no-demangle", 0, NULL, "leave C++ and Rust names as they are" },
	{ 0 },
};

const struct sift_option sift_stack_options[] = {
	{ "max-stack", 0, "N", "use at most N frames of each stack (default 127)" },
	{ "inline", 0, NULL, "show inlined functions as frames" },
	{ "no-inline", 0, NULL, "do not" },
	{ 0 },
};

static int create_resolver(struct sift_profiling *profiling, struct sift_session *session)
{
	const struct sift_args *args = &session->args;

	sift_vec_each(arg, &args->given)
		if (!strcmp(arg->option->name, "symbol-path") &&
		    !sift_vec_push(&profiling->symbol_paths, arg->value))
			return sift_no_memory(&session->err);
	profiling->sampler.resolver =
		sift_resolver_create(&session->recording->header,
	                             &(struct sift_symbol_options){
					     .symfs = sift_arg(args, "symfs"),
					     .kallsyms = sift_arg(args, "kallsyms"),
					     .vmlinux = sift_arg(args, "vmlinux"),
					     .paths = profiling->symbol_paths.at,
					     .path_count = profiling->symbol_paths.len,
					     .input = &session->recording->input,
					     .mangled = sift_arg(args, "no-demangle"),
					     .reading.reads = sift_session_reads(session),
				     },
	                             &session->err);
	return profiling->sampler.resolver ? 0 : -1;
}

int sift_profiling_open(struct sift_profiling *profiling, struct sift_session *session, const char *path)
{
	uint64_t max_depth = SIFT_DEFAULT_MAX_DEPTH;

	if (sift_arg_number(&session->args, "max-stack", 1, MOST_DEPTH, &max_depth, &session->err) < 0 ||
	    sift_session_open(session, path, false) < 0 || create_resolver(profiling, session) < 0)
		return -1;
	profiling->sampler.recording = session->recording;
	profiling->sampler.filter = &session->filter;
	profiling->stack = (struct sift_stack){
		.resolver = profiling->sampler.resolver,
		.max_depth = max_depth,
		.inlines = sift_arg_switch(&session->args, "inline", true),
	};
	return 0;
}

int sift_profiling_require_samples(const struct sift_profiling *profiling, struct sift_session *session)
{
	const struct sift_header *header = &session->recording->header;

	if (profiling->sampler.selected)
		return 0;
	if (sift_sampler_missed_all(&profiling->sampler)) {
		sift_warn_of_no_samples(&session->console, header);
		return 0;
	}
	sift_error_set(&session->err, SIFT_WRONG_INPUT, "no samples in %s (it was set to record ",
	               header->name);
	sift_header_list_events(header, &session->err);
	sift_error_append(
		&session->err, "); %s",
		header->aux.present
			? "script, report and flamegraph make some of an Intel PT trace, with --itrace=i100i"
			: "record a busier or a longer run, as with `perfsift record -g COMMAND`");
	return -1;
}

static void append_share(struct sift_error *message, uint64_t samples, uint64_t all)
{
	uint64_t tenths = all ? (samples * 1000 + all / 2) / all : 0;

	if (samples && !tenths)
		sift_error_append(message, "<0.1%%");
	else
		sift_error_append(message, "%u.%u%%", (unsigned)(tenths / 10), (unsigned)(tenths % 10));
}

/* Lists as many binaries as leave room for the advice. */
static void list_lacking(struct sift_error *message, const struct sift_shortfall *shortfall)
{
	size_t i = 0;

	for (; i < sift_min(shortfall->count, SIFT_MOST_LACKING) &&
	       strlen(message->text) < sizeof message->text - 256;
	     i++) {
		const struct sift_lacking *lacking = &shortfall->worst[i];

		sift_error_append(message, "%s%.160s (", i ? ", " : "", lacking->dso->name);
		if (lacking->samples)
			append_share(message, lacking->samples, shortfall->all_samples);
		sift_error_append(message, "%s, %s)", lacking->samples ? "" : "in stacks",
		                  sift_lack_reason(lacking->lack));
	}
	if (i < shortfall->count)
		sift_error_append(message, " and %zu more", shortfall->count - i);
}

/* A binary whose code a hardware trace lacked has had its warning. */
static void drop_named(struct sift_shortfall *shortfall, const struct sift_synth *synth)
{
	size_t listed = sift_min(shortfall->count, SIFT_MOST_LACKING), kept = 0;

	for (size_t i = 0; i < listed; i++) {
		if (sift_itrace_has_named(synth, shortfall->worst[i].dso))
			shortfall->samples -= shortfall->worst[i].samples;
		else
			shortfall->worst[kept++] = shortfall->worst[i];
	}
	/* There is nothing to move up in their places. */
	if (kept < listed)
		shortfall->count = kept;
}

static void warn_of_shortfall(const struct sift_sampler *sampler, struct sift_console *console)
{
	struct sift_shortfall shortfall = sift_resolver_shortfall(sampler->resolver);
	struct sift_error message = { 0 };
	bool kernel = false, others = false, missing = false, doubtful = false;

	if (sampler->synth)
		drop_named(&shortfall, sampler->synth);
	if (!shortfall.count)
		return;
	for (size_t i = 0; i < sift_min(shortfall.count, SIFT_MOST_LACKING); i++) {
		*(shortfall.worst[i].dso->is_kernel ? &kernel : &others) = true;
		*(shortfall.worst[i].lack >= SIFT_LACK_BUILD_ID ? &doubtful : &missing) = true;
	}
	if (shortfall.samples) {
		sift_error_append(&message, " for ");
		append_share(&message, shortfall.samples, shortfall.all_samples);
		sift_error_append(&message, " of the samples");
	}
	sift_error_append(&message, ": ");
	list_lacking(&message, &shortfall);
	sift_warn(console, "%s: symbols are %s%s; supply %s%s%s", sampler->recording->header.name,
	          !doubtful ? "missing"
	          : missing ? "missing or in doubt"
	                    : "in doubt",
	          message.text, others ? "binaries with --symbol-path, --symfs or DEBUGINFOD_URLS" : "",
	          others && kernel ? ", and " : "",
	          kernel ? "the kernel's with --kallsyms or --vmlinux" : "");
}

static void warn_of_map_files(const struct sift_resolver *resolver, struct sift_console *console)
{
	const struct sift_dso *dso = NULL;
	struct sift_map_flaws flaws;

	for (int i = 0; i < MOST_FLAWED_MAPS && (dso = sift_resolver_flawed_map(resolver, dso, &flaws));
	     i++) {
		const char *name = basename(dso->name);

		if (flaws.bad_lines == 1)
			sift_warn(console, "%s: line %zu is not `START SIZE NAME` in hex, and names nothing",
			          name, flaws.first_bad_line);
		else if (flaws.bad_lines)
			sift_warn(console,
			          "%s: line %zu and %zu more are not `START SIZE NAME` in hex, and name "
			          "nothing",
			          name, flaws.first_bad_line, flaws.bad_lines - 1);
		if (flaws.cut_line)
			sift_warn(console,
			          "%s: line %zu may be cut, and names nothing; if it is whole, end it with a "
			          "line feed",
			          name, flaws.cut_line);
	}
}

int sift_profiling_close(struct sift_profiling *profiling, struct sift_session *session, int rc)
{
	if (!rc && profiling->sampler.synth)
		sift_itrace_review(profiling->sampler.synth, session);
	if (!rc && profiling->sampler.resolver)
		warn_of_map_files(profiling->sampler.resolver, &session->console);
	if (!rc && profiling->sampler.resolver)
		warn_of_shortfall(&profiling->sampler, &session->console);
	sift_stack_free(&profiling->stack);
	sift_sampler_free(&profiling->sampler);
	sift_resolver_free(profiling->sampler.resolver);
	sift_vec_free(&profiling->symbol_paths);
	return rc;
}
