#include "tools/record/run/hotplug.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

bool sift_sentinels_post(sift_sentinels *sentinels, const sift_cpu_list *cpus)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		                        .size = PERF_ATTR_SIZE_VER0,
		                        .config = PERF_COUNT_SW_DUMMY,
		                        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		                        .exclude_kernel = true };

	if (!sift_vec_reserve(sentinels, cpus->len))
		return false;
	sift_vec_each(cpu, cpus) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, *cpu, -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0)
			sentinels->at[sentinels->len++] = fd;
	}
	return true;
}

static uint64_t clock_of(int fd)
{
	struct {
		uint64_t value, enabled_ns;
	} reading;

	return read(fd, &reading, sizeof reading) == sizeof reading ? reading.enabled_ns : 0;
}

/* The kernel's clock may be as coarse as a tick, so one that seems to stand gets two ticks to move. */
static bool has_fallen(int fd)
{
	uint64_t before = clock_of(fd);

	if (clock_of(fd) != before)
		return false;
	usleep(20000);
	return clock_of(fd) == before;
}

size_t sift_sentinels_fallen(const sift_sentinels *sentinels)
{
	size_t count = 0;

	sift_vec_each(fd, sentinels)
		count += has_fallen(*fd);
	return count;
}

void sift_sentinels_free(sift_sentinels *sentinels)
{
	sift_vec_each(fd, sentinels)
		close(*fd);
	sift_vec_free(sentinels);
}
