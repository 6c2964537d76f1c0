#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <time.h>

#include "tests/gen/rng.h"
#include "tests/support/alloc.h"
#include "tests/support/every_command.h"

/* doc/limits.md promises a second and 256 MB. The instrumented code is at least ten times as slow. */
#define MOST_CPU_SECONDS 5
#define MOST_BYTES (200 << 20)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	signal(SIGPIPE, SIG_IGN);
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	/* A finding must not depend on the caches of this machine, and no server is to be asked. */
	unsetenv("HOME");
	unsetenv("PERF_BUILDID_DIR");
	unsetenv("DEBUGINFOD_URLS");
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	clock_t start = clock();

	alloc_restart(0);
	try_input((struct sift_bytes){ data, size });
	require(clock() - start < MOST_CPU_SECONDS * CLOCKS_PER_SEC, "it took too long");
	require(alloc_counts().peak_bytes < MOST_BYTES, "it took %zu bytes", alloc_counts().peak_bytes);
	assert_number(alloc_counts().blocks, 0, "blocks of memory in use");
	test_forget();
	return 0;
}

size_t draw(struct sift_bytes input, size_t count)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < input.len; i++)
		hash = (hash + input.at[i]) * 16777619;
	return (hash >> 8) % count;
}

void try_command(const char *line)
{
	struct result result = survive(line, MOST_BYTES);

	if (strstr(line, "--format json"))
		parse_rows(result.out);
}

void try_any_command(struct sift_bytes recording, const char *source)
{
	const char *command = command_number(draw(recording, COMMAND_COUNT));

	scratch_enter();
	write_file("perf.data", recording.at, recording.len);
	try_command(command_on(command, source));
	scratch_leave();
}

bool is_pipe_format(struct sift_bytes recording)
{
	return recording.len >= 16 && recording.at[8] + recording.at[15] == 16;
}

/* Counts, ids, CPUs and times at the edges of their types and of the limits. */
static uint64_t edge_value(struct rng *rng)
{
	static const uint8_t bits[] = { 0, 3, 8, 10, 15, 16, 20, 22, 24, 30, 31, 32, 40, 47, 62, 63 };
	uint64_t value = (UINT64_C(1) << bits[rng_below(rng, COUNT(bits))]) - rng_below(rng, 2);

	return rng_below(rng, 4) ? value : -value;
}

size_t mutate_words(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	struct rng rng = { seed };
	size_t width = rng_below(&rng, 2) ? 4 : 8, words = size / width, at, len;
	struct bytes view = { data, size, size, size && data[0] == '2' };

	if (words < 2)
		return LLVMFuzzerMutate(data, size, room);
	at = rng_below(&rng, words) * width;
	switch (rng_below(&rng, 5)) {
	case 0:
		bytes_set(&view, at, edge_value(&rng), width);
		return size;
	case 1:
		memmove(data + at, data + rng_below(&rng, words) * width, width);
		return size;
	case 2:
		return LLVMFuzzerMutate(data, size, room);
	default:
		len = sift_min(size - at, 8 << rng_below(&rng, 4));
		LLVMFuzzerMutate(data + at, len, len);
		return size;
	}
}
