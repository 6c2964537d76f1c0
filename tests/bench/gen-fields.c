/* Writes a recording of random tracepoints, whose fields call for each of the ways to encode a column. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/rng.h"
#include "tests/gen/tracepoints.h"

#define MOST_TEXT 3000
#define MOST_DEPTH 6

static const char fields[] =
	"u64 noise; s64 extreme; long walk; int few; u64 later; void * address; u64 args[3]; "
	"bool bytes[4]; char word[16]; __data_loc char[] text";

static const char *random_text(struct rng *rng, char text[static MOST_TEXT], size_t longest)
{
	size_t len = rng_below(rng, longest);

	for (size_t i = 0; i < len; i++)
		text[i] = rng_one_in(rng, 8) ? 1 + rng_below(rng, 255) : 'a' + rng_below(rng, 26);
	text[len] = '\0';
	return text;
}

/* `later` has few values at first, and then too many for a dictionary. `walk` takes steps of every width. */
static void fire(struct writer *w, struct rng *rng, const char *name, uint64_t turn)
{
	static const uint64_t extremes[] = { 0, 1, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN };
	static const char *const words[] = { "",        "alpha", "b\xc3\xa9ta", "cut\xc3",
		                             "cut\xff", "=1+1",  "a,\"b\"\n" };
	uint64_t chain[1 + MOST_DEPTH] = { PERF_CONTEXT_USER }, numbers[8];
	struct origin at = AT(1000 + 7 * turn, 0, 100 + rng_below(rng, 3));
	char text[MOST_TEXT];

	for (size_t i = 1; i <= MOST_DEPTH; i++)
		chain[i] = 0x401000 + 0x1000 * rng_below(rng, 3);
	for (size_t i = 0; i < COUNT(numbers); i++)
		numbers[i] = rng_next(rng);
	random_text(rng, text, numbers[0] % 500 ? 12 : MOST_TEXT);
	FIRE(w, name, at, SET("noise", numbers[1]), SET("extreme", extremes[numbers[2] % COUNT(extremes)]),
	     SET("walk", turn + (numbers[3] >> turn / 160 % 64)),
	     SET("few", numbers[4] % (1 + turn / 40) - 3),
	     SET("later", turn < 3000 ? turn / 1000 : numbers[4]), SET("address", -(numbers[5] % 100)),
	     SET_ITEMS("args", numbers[6] % 4, numbers[6], turn), SET_ITEMS("bytes", 0, turn % 256, 255, 0),
	     SET_TEXT("word", words[numbers[7] % COUNT(words)]), SET_TEXT("text", text),
	     { .number = numbers[0] % (MOST_DEPTH + 2), .items = chain });
}

int main(int argc, char **argv)
{
	struct rng rng = { 1 };
	char(*names)[32];
	uint64_t samples, count;
	struct writer *w;

	if (argc != 4 || !(count = strtoull(argv[2], NULL, 10)) || !(names = calloc(count, sizeof *names)))
		errx(2, "usage: gen-fields SAMPLES TRACEPOINTS TRACE");
	samples = strtoull(argv[1], NULL, 10);
	w = writer_open(argv[3], NULL);
	for (size_t i = 0; i < count; i++) {
		snprintf(names[i], sizeof *names, "odd:fields%zu", i);
		writer_add_tracepoint(w, &(struct layout){ names[i], .fields = fields },
		                      PERF_SAMPLE_CALLCHAIN);
	}
	write_comm(w, AT(0, 0, 100), "alpha");
	write_mmap2(w, AT(0, 0, 100), &(struct mapping){ 0x401000, 0x2000, .path = "/no/such/\xffprogram" });
	for (uint64_t turn = 0; turn < samples; turn++) {
		fire(w, &rng, names[rng_below(&rng, count)], turn);
		if (turn % 1000 == 999)
			write_round(w);
	}
	writer_close(w);
	free(names);
	return 0;
}
