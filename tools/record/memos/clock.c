/* No system call reads the kernel's own perf clock. So we sample our page faults on it, and cause one. */
#include "tools/record/memos/clock.h"

#include <sys/mman.h>
#include <unistd.h>

#include "reader/base/clock.h"
#include "tools/record/run/counters.h"

bool sift_trace_clock_open(struct sift_trace_clock *clock, const struct perf_event_attr *attr)
{
	struct perf_event_attr faults = { .type = PERF_TYPE_SOFTWARE,
		                          .size = sizeof faults,
		                          .config = PERF_COUNT_SW_PAGE_FAULTS,
		                          .sample_period = 1,
		                          .sample_type = PERF_SAMPLE_TIME,
		                          .exclude_kernel = true };
	const size_t page = getpagesize();
	void *ring, *fault_page;
	int fd;

	clock->id = attr->clockid;
	if (attr->use_clockid)
		return true;
	fd = sift_attr_open((union sift_wide_attr){ .attr = faults }, 0, -1, -1);
	if (fd < 0)
		return false;
	/* The mapping keeps the event alive. Since it is read-only, new samples overwrite the old. */
	ring = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	fault_page = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	clock->ring = ring == MAP_FAILED ? NULL : ring;
	clock->fault_page = fault_page == MAP_FAILED ? NULL : fault_page;
	return clock->ring && clock->fault_page && sift_trace_clock_now(clock);
}

uint64_t sift_trace_clock_now(const struct sift_trace_clock *clock)
{
	const size_t page = getpagesize();
	const volatile uint64_t *words;
	uint64_t head;

	if (!clock->ring)
		return sift_clock_ns(clock->id);
	madvise((void *)clock->fault_page, page, MADV_DONTNEED);
	*clock->fault_page = 1;
	head = __atomic_load_n(&clock->ring->data_head, __ATOMIC_ACQUIRE);
	words = (const volatile uint64_t *)clock->ring + page / sizeof *words;
	return words[(head - sizeof *words) % page / sizeof *words];
}

uint64_t sift_trace_clock_at(const struct sift_trace_clock *clock, uint64_t ns)
{
	uint64_t now;

	if (!clock->ring && clock->id == CLOCK_MONOTONIC)
		return ns;
	now = sift_trace_clock_now(clock);
	return now - (sift_clock_ns(CLOCK_MONOTONIC) - ns);
}

void sift_trace_clock_close(struct sift_trace_clock *clock)
{
	if (clock->ring)
		munmap((void *)clock->ring, 2 * (size_t)getpagesize());
	if (clock->fault_page)
		munmap((void *)clock->fault_page, getpagesize());
	*clock = (struct sift_trace_clock){ 0 };
}
