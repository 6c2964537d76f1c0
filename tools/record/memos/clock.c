/* No system call reads the kernel's own perf clock. So we sample our page faults on it, and cause one. */
#include "tools/record/memos/clock.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/record/run/run.h"

static size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

bool sift_trace_clock_open(struct sift_trace_clock *clock, const struct perf_event_attr *attr)
{
	struct perf_event_attr faults = { .type = PERF_TYPE_SOFTWARE,
		                          .size = sizeof faults,
		                          .config = PERF_COUNT_SW_PAGE_FAULTS,
		                          .sample_period = 1,
		                          .sample_type = PERF_SAMPLE_TIME,
		                          .exclude_kernel = true };
	void *ring, *bait;
	int fd;

	clock->id = attr->clockid;
	if (attr->use_clockid)
		return true;
	fd = (int)syscall(SYS_perf_event_open, &faults, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return false;
	/* The mapping keeps the event alive. Since it is read-only, new samples overwrite the old. */
	ring = mmap(NULL, 2 * page_size(), PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	bait = mmap(NULL, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	clock->ring = ring == MAP_FAILED ? NULL : ring;
	clock->bait = bait == MAP_FAILED ? NULL : bait;
	return clock->ring && clock->bait && sift_trace_clock_now(clock);
}

uint64_t sift_trace_clock_now(const struct sift_trace_clock *clock)
{
	const volatile uint64_t *words;
	uint64_t head;

	if (!clock->ring)
		return sift_clock_ns(clock->id);
	madvise((void *)clock->bait, page_size(), MADV_DONTNEED);
	*clock->bait = 1;
	head = __atomic_load_n(&clock->ring->data_head, __ATOMIC_ACQUIRE);
	words = (const volatile uint64_t *)clock->ring + page_size() / sizeof *words;
	return words[(head - sizeof *words) % page_size() / sizeof *words];
}

void sift_trace_clock_close(struct sift_trace_clock *clock)
{
	if (clock->ring)
		munmap((void *)clock->ring, 2 * page_size());
	if (clock->bait)
		munmap((void *)clock->bait, page_size());
	*clock = (struct sift_trace_clock){ 0 };
}
