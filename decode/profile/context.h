/* What tells the samples of a profile apart, besides their place in the code. */
#pragma once

#include "decode/profile/sites.h"
#include "decode/tasks/data_source.h"

/* A bit for each. */
enum sift_context_detail {
	SIFT_BY_COMM = 1,
	SIFT_BY_PID = 1 << 1,
	SIFT_BY_TID = 1 << 2,
	SIFT_BY_CPU = 1 << 3,
	SIFT_BY_CGROUP = 1 << 4,
	SIFT_BY_MISPREDICT = 1 << 5,
	SIFT_BY_CYCLES = 1 << 6,
	SIFT_BY_PARENT = 1 << 7,
	SIFT_BY_PARALLELISM = 1 << 8,
};

/* Likewise for a memory access. The lowest bits are those of enum sift_access_part. */
enum sift_access_detail {
	SIFT_BY_WEIGHT = 1 << SIFT_ACCESS_PARTS,
	SIFT_BY_INSTRUCTION_LATENCY = SIFT_BY_WEIGHT << 1,
	SIFT_BY_RETIRE_LATENCY = SIFT_BY_WEIGHT << 2,
	SIFT_BY_DATA_DSO = SIFT_BY_WEIGHT << 3,
	SIFT_BY_DATA_SYMBOL = SIFT_BY_WEIGHT << 4,
	SIFT_BY_CACHE_LINE = SIFT_BY_WEIGHT << 5,
	SIFT_BY_PHYSICAL_ADDRESS = SIFT_BY_WEIGHT << 6,
	SIFT_BY_PAGE_SIZE = SIFT_BY_WEIGHT << 7,
};

/* What tells entries apart. Each sort key (keys.h) adds its part. */
struct sift_grouping {
	unsigned context;      /* enum sift_context_detail */
	unsigned site, target; /* enum sift_detail; for a branch, of its source and of its target */
	unsigned access;       /* enum sift_access_detail */
};

/* What is unknown, or left out by the keys, is NULL or 0. Equal strings are equal pointers. No padding. */
struct sift_access {
	const char *source[SIFT_ACCESS_PARTS];
	const char *dso, *symbol; /* of the data; the second with the offset in it */
	uint64_t address, cache_line, physical_address, page_size;
	uint64_t weight, instruction_latency, retire_latency;
	int64_t pid; /* whose addresses those are; -1 for the kernel's */
};

/* What an entry's hits share. Numbers that the keys leave out are -1. No padding. */
struct sift_context {
	const struct sift_attr *attr;
	const char *comm, *cgroup;
	const char *parent;               /* the innermost function on the stack that fits a pattern */
	const struct sift_site *target;   /* of a branch; else NULL */
	const struct sift_access *access; /* NULL unless it has keys */
	int32_t pid, tid, cpu;
	int32_t mispredicted, cycles;
	int32_t parallelism; /* how many tasks were on a CPU */
};

static inline void sift_grouping_add(struct sift_grouping *by, struct sift_grouping more)
{
	by->context |= more.context;
	by->site |= more.site;
	by->target |= more.target;
	by->access |= more.access;
}

/* Whether @by tells apart all that @part does. */
static inline bool sift_grouping_holds(struct sift_grouping by, struct sift_grouping part)
{
	return !(part.context & ~by.context) && !(part.site & ~by.site) && !(part.target & ~by.target) &&
	       !(part.access & ~by.access);
}

/* Takes out of @context what the bits in @by do not tell apart. Its target and access stay. */
void sift_context_narrow(struct sift_context *context, unsigned by);

/* Keeps each access once. All zeros is empty. Calls give NULL when out of memory. */
struct sift_accesses {
	struct sift_intern all, texts;
};

/* The access of @hit, as far as the bits in @by tell it from others. */
const struct sift_access *sift_access_of(struct sift_accesses *accesses, const struct sift_hit *hit,
                                         struct sift_resolver *resolver, unsigned by);
const struct sift_access *sift_access_narrow(struct sift_accesses *accesses, struct sift_access access,
                                             unsigned by);
void sift_accesses_free(struct sift_accesses *accesses);
