/* The simulator of spans as a program: writes a trace, and prints the count and the total of each name. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/spans/sim.h"

#define MOST_NAMES 64
#define CPUS 8

struct sums {
	struct {
		char name[sizeof((struct true_span *)0)->name];
		uint64_t count, total_ns;
	} of[MOST_NAMES];
	size_t count;
};

static void take(void *context, const struct true_span *span)
{
	struct sums *sums = context;
	size_t i = 0;

	if (span->is_hidden)
		return;
	while (i < sums->count && strcmp(sums->of[i].name, span->name) != 0)
		i++;
	if (i == MOST_NAMES)
		errx(1, "too many names");
	if (i == sums->count)
		memcpy(sums->of[sums->count++].name, span->name, sizeof span->name);
	sums->of[i].count++;
	sums->of[i].total_ns += span->end_ns - span->start_ns;
}

int main(int argc, char **argv)
{
	static const char *const names[SPAN_FAMILIES] = { "syscalls", "irq", "io", "lock", "kvm" };
	struct sums sums = { 0 };
	struct span_sim_options options = { .seed = 1, .file.cpus = CPUS, .take = take, .context = &sums };

	for (unsigned family = 0; argc == 4 && family < SPAN_FAMILIES; family++)
		options.families |= !strcmp(argv[1], names[family]) << family;
	if (!options.families)
		errx(2, "usage: gen-spans syscalls|irq|io|lock|kvm SAMPLES TRACE >TRUTH");
	options.samples = strtoull(argv[2], NULL, 10);
	/* As their recorders do. */
	options.has_switches = options.families == 1U << SPANS_OF_CALLS;
	options.has_stacks = options.families == 1U << SPANS_OF_LOCKS;
	span_sim_run(argv[3], &options);
	for (size_t i = 0; i < sums.count; i++)
		printf("%s %" PRIu64 " %" PRIu64 "\n", sums.of[i].name, sums.of[i].count,
		       sums.of[i].total_ns);
	return 0;
}
