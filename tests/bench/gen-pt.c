/* The Intel PT generator as a program: writes a recording, and prints its branches and totals. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "tests/gen/pt/pt.h"

enum {
	EXIT_SKIPPED = 77
};

int main(int argc, char **argv)
{
	struct pt_options options = { 0 };
	struct pt_truth truth;

	if (argc < 2 || argv[argc - 1][0] == '-')
		errx(2,
		     "usage: gen-pt [OPTION[=VALUE]]... TRACE >TRUTH\nThe options are in tests/gen/pt/pt.h.");
	for (int i = 1; i < argc - 1; i++)
		pt_parse_options(&options, argv[i]);
	if (!pt_generate(argv[argc - 1], &options, &truth))
		errx(EXIT_SKIPPED, "this machine cannot single-step the program");

	for (size_t i = 0; !options.count_only && i < truth.branch_count; i++) {
		const struct true_branch *b = &truth.branches[i];

		printf("%" PRIu32 " %" PRIx64 " %" PRIx64 " %" PRIu64 " %s\n", b->tid, b->from, b->to,
		       b->time_ns, true_kind_name(b->kind));
	}
	printf("# instructions %" PRIu64 " branches %zu samples %zu overflows %" PRIu64 " bytes %" PRIu64
	       "\n",
	       truth.instructions, truth.branch_count, truth.sample_count, truth.overflows,
	       truth.trace_bytes);
	pt_truth_free(&truth);
	return 0;
}
