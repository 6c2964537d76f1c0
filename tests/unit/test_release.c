/* The pages of a mapped recording do not stay resident, however far the two threads are apart. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "reader/input/input.h"
#include "tests/support/test.h"

#define STEP (8 * SIFT_MIB)
#define STEPS 6

static uint64_t resident_kib(const struct sift_part *part)
{
	const char *start = text_of("%" PRIxPTR "-", (uintptr_t)part->map.at);
	FILE *smaps = fopen("/proc/self/smaps", "re");
	bool found = false;
	char line[512];

	assert_non_null(smaps);
	while (fgets(line, sizeof line, smaps) && !(found && !strncmp(line, "Rss:", 4)))
		found |= !strncmp(line, start, strlen(start));
	fclose(smaps);
	require(found, "the file is not mapped");
	return strtoull(line + 4, NULL, 10);
}

static void pass_step(struct sift_input *input, size_t step)
{
	struct sift_part *part = input->parts.at;

	sift_input_pass(input, part, (struct sift_bytes){ part->map.at + step * STEP, STEP });
}

/* With many CPUs, all the blocks of a round are passed at once, long before their last records are used. */
TEST(pages_that_a_late_thread_brings_back_are_released_again)
{
	struct sift_input input = { .fd = -1, .batches_begun = 1 };
	int fd = open("perf.data", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct sift_error err;

	assert_int_equal(ftruncate(fd, STEPS * STEP), 0);
	assert_int_equal(sift_input_map(&input, fd, "perf.data", &err), 1);
	close(fd);
	for (size_t step = 0; step < STEPS - 1; step++)
		pass_step(&input, step);

	assert_int_equal(*(const volatile uint8_t *)input.parts.at->map.at, 0);
	require(resident_kib(input.parts.at), "reading brought no page back");
	input.batches_used = 1;
	pass_step(&input, STEPS - 1);
	assert_number(resident_kib(input.parts.at), 0, "resident KiB");
	sift_input_close(&input);
}
