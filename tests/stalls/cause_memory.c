/* A cgroup at its limit of memory. The kernel's own count of the pressure is the truth. */
#include "tests/stalls/stalls.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define HEAP_SIZE (64 << 20)

static const char *limited;
static int pressure, sparse;
static char *heap;

static void join_cgroup(void)
{
	limited = cgroup_enter_new("memory");
	cgroup_write(limited, "memory.swap.max", "0");
	pressure = cgroup_open(limited, "memory.pressure", O_RDONLY);
}

static void repeat_under_pressure(void (*step)(void))
{
	int64_t start = now(), before = cgroup_number(pressure, "total="), stalled;

	while (now() - start < STALL_NS)
		step();
	stalled = (cgroup_number(pressure, "total=") - before) * 1000;
	truth_add((struct part){ "memory", gettid(), 0, limited, start, now(), stalled });
}

static void touch_page(void)
{
	*heap = 1;
	heap += PAGE;
}

/* With no swap there is nothing to reclaim, so the kernel makes the task sleep, longer for each step past the
 * limit. */
static void prepare_high(void)
{
	char limit[32];

	join_cgroup();
	MUST(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	heap = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(heap);
	for (int i = 0; i < HEAP_SIZE / 2 / PAGE; i++)
		touch_page();
	snprintf(limit, sizeof limit, "%lld",
	         (long long)cgroup_number(cgroup_open(limited, "memory.current", O_RDONLY), ""));
	cgroup_write(limited, "memory.high", limit);
}

static void stall_over_high(void)
{
	repeat_under_pressure(touch_page);
}

static void read_hole(void)
{
	static char bytes[16 * PAGE];

	MUST(read(sparse, bytes, sizeof bytes));
}

/* Holes fill the page cache without I/O, and the reader has to reclaim them, on its CPU. */
static void prepare_max(void)
{
	join_cgroup();
	sparse = MUST(open("/slow/sparse", O_RDONLY));
	cgroup_write(limited, "memory.max", "4M");
	for (int i = 0; i < 64; i++)
		read_hole();
}

static void stall_at_max(void)
{
	repeat_under_pressure(read_hole);
}

const struct cause memory_causes[] = {
	{ "memory-high", prepare_high, stall_over_high, .own_process = true },
	{ "memory-max", prepare_max, stall_at_max, .own_process = true },
	{ 0 },
};
