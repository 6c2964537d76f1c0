#include "export/schema/registry.h"

/* A line here puts an analysis's tables in `table`, `sql`, `export`, `info` and the manual, in this order. */
/* clang-format off */
#define EACH_ANALYSIS(X) \
	X(health) \
	X(tasks) \
	X(slices) \
	X(wait_rows) \
	X(samples) \
	X(code) \
	X(syscalls) \
	X(interrupts) \
	X(block) \
	X(locks) \
	X(vm_exits) \
	X(latency) \
	X(distribution) \
	X(timehist_sums) \
	X(offcpu) \
	X(stalls) \
	X(profile) \
	X(pt_threads) \
	X(pt_functions) \
	X(pt_packets) \
	X(contents)
/* clang-format on */

#define DECLARE(name) extern const struct sift_analysis sift_##name##_analysis;
#define LIST(name) &sift_##name##_analysis,

EACH_ANALYSIS(DECLARE)

const struct sift_analysis *const sift_analyses[] = { EACH_ANALYSIS(LIST) NULL };

const struct sift_table *sift_registered_table(const char *name)
{
	for (const struct sift_analysis *const *analysis = sift_analyses; *analysis; analysis++)
		for (const struct sift_table *const *table = (*analysis)->tables; *table; table++)
			if (!strcmp((*table)->name, name))
				return *table;
	return NULL;
}
