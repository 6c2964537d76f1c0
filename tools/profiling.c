#include "tools/profiling.h"

#include "tools/advice.h"
#include "tools/itrace.h"
#include "tools/warnings.h"

#define MOST_DEPTH 65535

const struct sift_option sift_symbol_options[] = {
	{ "symbol-path", 0, "PATH", "an archive, or a file or folder with binaries; may be repeated" },
	{ "symfs", 0, "FOLDER", "look for the recorded paths under this root" },
	{ "kallsyms", 0, "FILE", "a copy of the recorded machine's /proc/kallsyms" },
	{ "vmlinux", 'k', "FILE", "the recorded kernel, with its symbols" },
	{ "guestkallsyms", 0, "FILE", "a copy of /proc/kallsyms from within the virtual machine" },
	{ "guestvmlinux", 0, "FILE", "the virtual machine's kernel, with its symbols" },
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
					     .guest_kallsyms = sift_arg(args, "guestkallsyms"),
					     .guest_vmlinux = sift_arg(args, "guestvmlinux"),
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

int sift_profiling_close(struct sift_profiling *profiling, struct sift_session *session, int rc)
{
	if (!rc && profiling->sampler.synth)
		sift_itrace_review(profiling->sampler.synth, session);
	if (!rc && profiling->sampler.resolver) {
		sift_advise_on_symbols(&session->console, &profiling->sampler);
		sift_advise_on_stacks(&session->console, &profiling->stack);
	}
	sift_stack_free(&profiling->stack);
	sift_sampler_free(&profiling->sampler);
	sift_resolver_free(profiling->sampler.resolver);
	sift_vec_free(&profiling->symbol_paths);
	return rc;
}
