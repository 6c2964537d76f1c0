#include "reader/header/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "reader/base/text.h"

/* clang-format off */
#define HARDWARE(config, name, synonym, doc) { name, synonym, doc, PERF_TYPE_HARDWARE, config }
#define SOFTWARE(config, name, synonym, doc) { name, synonym, doc, PERF_TYPE_SOFTWARE, config }
/* clang-format on */

static const struct sift_generic_event plain[] = {
	HARDWARE(0, "cycles", "cpu-cycles", "clock cycles while the CPU is not halted"),
	HARDWARE(1, "instructions", NULL, "retired instructions"),
	HARDWARE(2, "cache-references", NULL, "accesses to a cache, usually the last level"),
	HARDWARE(3, "cache-misses", NULL, "misses of that cache"),
	HARDWARE(4, "branches", "branch-instructions", "retired branches"),
	HARDWARE(5, "branch-misses", NULL, "mispredicted branches"),
	HARDWARE(6, "bus-cycles", NULL, "cycles of the bus clock"),
	HARDWARE(7, "stalled-cycles-frontend", "idle-cycles-frontend", "cycles with no instruction to issue"),
	HARDWARE(8, "stalled-cycles-backend", "idle-cycles-backend", "cycles with no room to issue one"),
	HARDWARE(9, "ref-cycles", NULL, "cycles of a clock whose rate does not change"),
	SOFTWARE(0, "cpu-clock", NULL, "nanoseconds, by a timer of the CPU"),
	SOFTWARE(1, "task-clock", NULL, "nanoseconds for which a task ran"),
	SOFTWARE(2, "page-faults", "faults", "page faults of both kinds"),
	SOFTWARE(3, "context-switches", "cs", "switches from one task to another"),
	SOFTWARE(4, "cpu-migrations", "migrations", "moves of a task to another CPU"),
	SOFTWARE(5, "minor-faults", NULL, "page faults that needed no I/O"),
	SOFTWARE(6, "major-faults", NULL, "page faults that waited for I/O"),
	SOFTWARE(7, "alignment-faults", NULL, "unaligned accesses that the kernel mended"),
	SOFTWARE(8, "emulation-faults", NULL, "instructions that the kernel emulated"),
	SOFTWARE(9, "dummy", NULL, "never happens; it carries records of tasks and mappings"),
	SOFTWARE(10, "bpf-output", NULL, "samples that a BPF program writes"),
	SOFTWARE(11, "cgroup-switches", NULL, "switches to a task of another cgroup"),
};

/* The parts of a cache event's name, in the kernel's order. Each has several spellings. */
static const char *const caches[] = {
	"L1-dcache l1-d l1d L1-data", "L1-icache l1-i l1i L1-instruction", "LLC L2", "dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB", "branch branches bpu btb bpc",       "node",
};
static const char *const operations[] = { "load loads read", "store stores write",
	                                  "prefetch prefetches speculative-read speculative-load" };
static const char *const results[] = { "refs Reference ops access", "misses miss" };

/* Nothing stores to instructions or branches, and only caches of data and code are prefetched into. */
static bool is_possible(size_t cache, size_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool make_cache_event(size_t cache, size_t operation, bool misses, struct sift_generic_event *event)
{
	struct sift_text names = sift_text_of(caches[cache]), verbs = sift_text_of(operations[operation]);
	struct sift_text name = sift_text_split(&names, ' '), singular = sift_text_split(&verbs, ' ');
	struct sift_text verb = misses ? singular : sift_text_split(&verbs, ' ');

	*event = (struct sift_generic_event){ .type = PERF_TYPE_HW_CACHE,
		                              .config = cache | operation << 8 | (misses ? 1 << 16 : 0) };
	snprintf(event->name, sizeof event->name, "%.*s-%.*s%s", SIFT_TEXT_ARGS(name), SIFT_TEXT_ARGS(verb),
	         misses ? "-misses" : "");
	return is_possible(cache, operation);
}

bool sift_generic_next(size_t *place, struct sift_generic_event *event)
{
	const size_t per_cache = SIFT_COUNT(operations) * SIFT_COUNT(results);

	if (*place < SIFT_COUNT(plain)) {
		*event = plain[(*place)++];
		return true;
	}
	while (*place < SIFT_COUNT(plain) + SIFT_COUNT(caches) * per_cache) {
		size_t n = (*place)++ - SIFT_COUNT(plain);

		if (make_cache_event(n / per_cache, n % per_cache / 2, n % 2, event))
			return true;
	}
	return false;
}

/* If *@name starts with a spelling of one of the @parts, steps past it and its hyphen, and says which. */
static int take_part(struct sift_text *name, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (struct sift_text spellings = sift_text_of(parts[i]); spellings.len;) {
			struct sift_text word = sift_text_split(&spellings, ' ');
			bool more = name->len > word.len + 1 && name->at[word.len] == '-';

			if ((more || name->len == word.len) && !strncasecmp(name->at, word.at, word.len)) {
				*name = (struct sift_text){ name->at + word.len + more,
					                    name->len - word.len - more };
				return (int)i;
			}
		}
	}
	return -1;
}

/* The operation and the result come in either order. Left out, they are loads and accesses. */
static bool find_cache_event(struct sift_text name, struct sift_generic_event *event)
{
	int cache = take_part(&name, caches, SIFT_COUNT(caches));
	int result = take_part(&name, results, SIFT_COUNT(results));
	int operation = take_part(&name, operations, SIFT_COUNT(operations));

	if (result < 0)
		result = take_part(&name, results, SIFT_COUNT(results));
	return cache >= 0 && !name.len &&
	       make_cache_event(cache, operation < 0 ? 0 : operation, result > 0, event);
}

bool sift_generic_find(struct sift_text name, struct sift_generic_event *event)
{
	for (size_t i = 0; i < SIFT_COUNT(plain); i++) {
		if (sift_text_is_any_case(name, plain[i].name) ||
		    (plain[i].synonym && sift_text_is_any_case(name, plain[i].synonym))) {
			*event = plain[i];
			return true;
		}
	}
	return find_cache_event(name, event);
}

bool sift_generic_of(uint64_t type, uint64_t config, struct sift_generic_event *event)
{
	uint8_t cache = config, operation = config >> 8, result = config >> 16;

	if (type == PERF_TYPE_HW_CACHE && cache < SIFT_COUNT(caches) && operation < SIFT_COUNT(operations)) {
		make_cache_event(cache, operation, result, event);
		return true;
	}
	/* On hybrid machines, the upper half of a hardware config names the PMU. */
	if (type == PERF_TYPE_HARDWARE)
		config = (uint32_t)config;
	for (size_t i = 0; i < SIFT_COUNT(plain); i++) {
		*event = plain[i];
		if (event->type == type && event->config == config)
			return true;
	}
	return false;
}
