/* `archive`: packs what another machine needs to name a recording's addresses. */
#include "tools/record/archive/archive.h"

static int run(struct sift_session *session)
{
	const struct sift_args *args = &session->args;
	const char *input = sift_arg(args, "input");
	struct sift_containers containers = { 0 };
	struct sift_archive_request request = {
		.recording = input ? input : "perf.data",
		.output = sift_arg(args, "output"),
		.symbols = { .symfs = sift_arg(args, "symfs"),
		             .kallsyms = sift_arg(args, "kallsyms"),
		             .vmlinux = sift_arg(args, "vmlinux") },
		.containers = &containers,
	};
	SIFT_VEC(const char *) paths = { 0 };
	int rc = 0;

	sift_vec_each(arg, &args->given)
		if (!strcmp(arg->option->name, "symbol-path") && !sift_vec_push(&paths, arg->value))
			rc = sift_no_memory(&session->err);
	request.symbols.paths = paths.at;
	request.symbols.path_count = paths.len;
	if (!rc)
		rc = sift_archive_make(session, &request);
	sift_containers_free(&containers);
	sift_vec_free(&paths);
	return rc;
}

const struct sift_command sift_archive_command = {
	.name = "archive",
	.summary = "pack a recording's binaries and symbols, for another machine",
	.example = "-i perf.data -o symbols.tar",
	.options = { SIFT_OPTIONS({ "output", 'o', "FILE",
	                            "the archive, or - for standard output (default: the recording's name "
	                            "and " SIFT_ARCHIVE_SUFFIX ")" },
	                          { "symbol-path", 0, "PATH", "look here too; may be repeated" },
	                          { "symfs", 0, "FOLDER", "look for the recorded paths under this root" },
	                          { "kallsyms", 0, "FILE", "pack this copy of /proc/kallsyms" },
	                          { "vmlinux", 'k', "FILE", "pack this kernel" }),
	             sift_input_options },
	.owns_output = true,
	.run = run,
};
