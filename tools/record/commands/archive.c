/* `archive`: packs what another machine needs to name a recording's addresses. */
#include "tools/record/archive/archive.h"

static int run(struct sift_session *session)
{
	struct sift_containers containers = { 0 };
	struct sift_archive_request request = { sift_session_input(session), session->args.common.output,
		                                .containers = &containers };
	int rc = sift_archive_make(session, &request);

	sift_containers_free(&containers);
	return rc;
}

const struct sift_command sift_archive_command = {
	.name = "archive",
	.summary = "pack a recording's binaries and symbols, for another machine",
	.example = "-i perf.data -o symbols.tar",
	.options = { SIFT_OPTIONS({ "output", 'o', "FILE",
	                            "the archive, or - for standard output (default: the recording's name "
	                            "and " SIFT_ARCHIVE_SUFFIX ")",
	                            SIFT_COMMON(output) },
	                          { "symbol-path", 0, "PATH", "look here too; may be repeated",
	                            SIFT_COMMON(symbol_paths) },
	                          { "symfs", 0, "DIR", "look for the recorded paths under this root",
	                            SIFT_COMMON(symfs) },
	                          { "kallsyms", 0, "FILE", "pack this copy of /proc/kallsyms",
	                            SIFT_COMMON(kallsyms) },
	                          { "vmlinux", 'k', "FILE", "pack this kernel", SIFT_COMMON(vmlinux) }),
	             sift_input_options },
	.owns_output = true,
	.run = run,
};
