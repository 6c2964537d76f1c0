/*
 * gen-branches BINARY FILE: makes the recording of tests/gen/timed_branches.h, with counters. For each task
 * and then for both, it prints the mean, least and most cycles of the loop's branch.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tests/gen/timed_branches.h"

int main(int argc, char **argv)
{
	struct timed_truth truth;

	if (argc != 3) {
		fputs("usage: gen-branches BINARY FILE\n", stderr);
		return 2;
	}
	truth = record_timed_branches(argv[2], &(struct timed_options){ argv[1], .has_counters = true });
	for (int task = 0; task <= TIMED_TASKS; task++) {
		const struct timed_sums *loop = &truth.of[task][TIMED_LOOP];

		printf("%" PRIu64 "(%" PRIu64 "/%" PRIu64 ")\n", loop->cycles / loop->runs, loop->least,
		       loop->most);
	}
	return 0;
}
