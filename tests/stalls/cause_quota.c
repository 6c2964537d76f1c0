/* A task that is runnable, but has used up what it is allowed. */
#include "tests/stalls/stalls.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define TIGHT_QUOTA "10000 100000"
/* Not "max": the first limit in a machine makes the kernel patch its own code, which takes long. */
#define AMPLE_QUOTA "1000000 100000"

static const char *limited;
static int cpu_stat;

static void join_and_limit(const char *cgroup)
{
	cgroup_write(cgroup, "cgroup.procs", "0");
	cpu_stat = cgroup_open(limited, "cpu.stat", O_RDONLY);
	cgroup_write(limited, "cpu.max", AMPLE_QUOTA);
}

static void prepare_quota(void)
{
	limited = cgroup_make("", "quota");
	join_and_limit(limited);
}

static void prepare_parent_quota(void)
{
	limited = cgroup_make("", "quota");
	cgroup_write(limited, "cgroup.subtree_control", "+cpu");
	join_and_limit(cgroup_make(limited, "child"));
}

/* The quota is tight only in here, so all that cpu.stat counts is within the part. */
static void spin_under(const char *quota, int64_t ns)
{
	int64_t start = now(), throttled;

	cgroup_write(limited, "cpu.max", quota);
	spin(ns);
	cgroup_write(limited, "cpu.max", AMPLE_QUOTA);
	throttled = cgroup_number(cpu_stat, "throttled_usec") * 1000;
	truth_add((struct part){ "throttled", gettid(), 0, limited, start, now(), throttled });
}

static void stall_throttled(void)
{
	spin_under(TIGHT_QUOTA, STALL_NS);
}

/* No throttle is longer than a time slice. */
static void stall_throttled_briefly(void)
{
	spin_under("6000 12000", 2 * STALL_NS);
}

static struct gate sibling_may_run;
static int sibling_cpu;

static void *spend_quota(void *unused)
{
	name_and_pin("sibling", sibling_cpu);
	MUST(setpriority(PRIO_PROCESS, 0, 19));
	gate_wait(&sibling_may_run);
	spin(INT64_MAX);
	return unused;
}

static void prepare_sibling(int cpu)
{
	prepare_quota();
	sibling_cpu = cpu;
	start_thread(spend_quota, NULL);
}

static void prepare_far_sibling(void)
{
	prepare_sibling(OTHER_CPU);
}

static void prepare_near_sibling(void)
{
	prepare_sibling(HOLDER_CPU);
}

/* cpu.stat adds up both CPUs, so the holder goes by its own clock. */
static void stall_on_two_cpus(void)
{
	int64_t start = now(), ran = cpu_time();

	gate_open(&sibling_may_run);
	cgroup_write(limited, "cpu.max", TIGHT_QUOTA);
	spin(2 * STALL_NS);
	cgroup_write(limited, "cpu.max", AMPLE_QUOTA);
	truth_off_cpu_since(start, ran, "throttled", 0, limited);
}

/* The sibling spends the quota during each nap. */
static void stall_waking_throttled(void)
{
	const int64_t nap = 20 * MS, naps = 4;
	int64_t start = now(), ran = cpu_time(), end;

	cgroup_write(limited, "cpu.max", TIGHT_QUOTA);
	gate_open(&sibling_may_run);
	for (int i = 0; i < naps; i++)
		sleep_ns(nap);
	cgroup_write(limited, "cpu.max", AMPLE_QUOTA);
	ran = cpu_time() - ran;
	end = now();
	truth_add((struct part){ "timer", gettid(), 0, NULL, start, end, naps * nap });
	truth_add((struct part){ "throttled", gettid(), 0, limited, start, end,
	                         end - start - naps * nap - ran });
}

/* The fair server has replaced this limit. */
static void prepare_realtime_limit(void)
{
	if (!access(FAIR_SERVER, F_OK))
		truth_skip();
	write_setting("/proc/sys/kernel/sched_rt_runtime_us", "20000");
	write_setting("/proc/sys/kernel/sched_rt_period_us", "100000");
}

static void stall_at_realtime_limit(void)
{
	int64_t start = now(), ran = cpu_time();

	make_realtime(10);
	spin(2 * STALL_NS);
	make_realtime(0);
	write_setting("/proc/sys/kernel/sched_rt_period_us", "1000000");
	write_setting("/proc/sys/kernel/sched_rt_runtime_us", "950000");
	truth_off_cpu_since(start, ran, "throttled", 0, NULL);
}

const struct cause quota_causes[] = {
	{ "throttled", prepare_quota, stall_throttled, .own_process = true },
	{ "throttled-briefly", prepare_quota, stall_throttled_briefly, .own_process = true },
	{ "throttled-parent", prepare_parent_quota, stall_throttled, .own_process = true },
	{ "throttled-pair", prepare_far_sibling, stall_on_two_cpus, .own_process = true },
	{ "throttled-waking", prepare_near_sibling, stall_waking_throttled, .own_process = true },
	{ "throttled-realtime", prepare_realtime_limit, .stall = stall_at_realtime_limit },
	{ 0 },
};
