#include "tools/record/run/cpus.h"

#include <stdlib.h>
#include <unistd.h>

#include "reader/base/limits.h"
#include "tools/record/host/files.h"

static bool add_range(sift_cpu_list *cpus, int64_t first, int64_t last)
{
	for (int64_t cpu = first; cpu <= last && cpu < SIFT_MAX_CPUS; cpu++)
		if (!sift_vec_push(cpus, cpu))
			return false;
	return true;
}

/* These are the kernel's own, so SYSFS_PATH does not move them. A list is such as "0-3,8". */
bool sift_cpus_read(sift_cpu_list *cpus, const char *which)
{
	struct sift_small_file list;
	uint64_t first, last;

	cpus->len = 0;
	if (!sift_small_file_read(&list, "/sys/devices/system/cpu/%s", which))
		return add_range(cpus, 0, sysconf(_SC_NPROCESSORS_ONLN) - 1);
	while (sift_take_range(&list.text, &first, &last))
		if (!add_range(cpus, first, last))
			return false;
	return true;
}

static int compare(const void *wanted, const void *cpu)
{
	return sift_compare(*(const int64_t *)wanted, *(const int32_t *)cpu);
}

bool sift_cpus_have(const sift_cpu_list *cpus, int64_t cpu)
{
	return cpus->len && bsearch(&cpu, cpus->at, cpus->len, sizeof *cpus->at, compare);
}
