/* The causes of a task that is runnable: running, irq and cpu. */
#include "tests/stalls/stalls.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

void stall_running(void)
{
	int64_t start = now();

	spin(STALL_NS);
	truth_since(start, "running", NULL);
}

/* Runs in the kernel with mmap_lock held. */
static void stall_populating(void)
{
	int64_t start = now();

	MUST(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	MUST(mmap(NULL, 40 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	truth_since(start, "running", NULL);
}

static int watched_timer;

/* The timer's interrupt has to tell every watcher, which makes it last milliseconds. */
static void prepare_long_interrupts(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int copies[150];

	watched_timer = MUST(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK));
	for (size_t i = 0; i < COUNT(copies); i++)
		copies[i] = MUST(dup(watched_timer));
	for (int i = 0; i < 500; i++) {
		int epoll = MUST(epoll_create1(0));

		for (size_t j = 0; j < COUNT(copies); j++)
			MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, copies[j], &event));
	}
}

static void stall_in_interrupts(void)
{
	const struct itimerspec soon = { .it_value.tv_nsec = 100000 };
	int64_t start = now();
	uint64_t expiries;

	while (now() - start < STALL_NS) {
		MUST(timerfd_settime(watched_timer, 0, &soon, NULL));
		while (read(watched_timer, &expiries, sizeof expiries) < 0)
			continue;
	}
	truth_since(start, "irq", "local_timer");
}

static struct {
	struct gate ready, go, done;
	pid_t pid;
} * hog;

static void hog_the_cpu(void)
{
	gate_open(&hog->ready);
	gate_wait(&hog->go);
	spin(STALL_NS);
	gate_open(&hog->done);
}

static void hog_in_realtime(void)
{
	make_realtime(10);
	hog_the_cpu();
}

static void start_hog(void (*body)(void))
{
	hog = shared_memory(sizeof *hog);
	hog->pid = start_helper("culprit", HOLDER_CPU, body);
	gate_wait(&hog->ready);
}

static void prepare_realtime_hog(void)
{
	start_hog(hog_in_realtime);
}

static void prepare_equal_hog(void)
{
	start_hog(hog_the_cpu);
}

static void prepare_stronger_hog(void)
{
	start_hog(hog_the_cpu);
	MUST(setpriority(PRIO_PROCESS, hog->pid, -20));
}

static void stall_behind_hog(void)
{
	int64_t start = now(), ran = cpu_time();

	gate_open(&hog->go);
	while (!hog->done.open)
		continue;
	truth_off_cpu_since(start, ran, "cpu", hog->pid, NULL);
}

static struct {
	struct gate go;
	atomic_int done;
	struct {
		pid_t pid;
		int64_t ran;
	} hogs[2];
} * crowd;

static void hog_in_crowd(void)
{
	int64_t ran;

	gate_wait(&crowd->go);
	ran = cpu_time();
	spin(2 * STALL_NS);
	crowd->hogs[getpid() == crowd->hogs[1].pid].ran = cpu_time() - ran;
	crowd->done++;
}

/* The holder is in a cgroup, and its waits are long, but it has no quota. */
static void prepare_crowd(void)
{
	crowd = shared_memory(sizeof *crowd);
	for (size_t i = 0; i < COUNT(crowd->hogs); i++)
		crowd->hogs[i].pid = start_helper("culprit", HOLDER_CPU, hog_in_crowd);
	cgroup_write(cgroup_enter_new("free"), "cpu.weight", "20");
}

static void stall_in_crowd(void)
{
	int64_t start = now(), ran = cpu_time(), end;

	gate_open(&crowd->go);
	while (crowd->done < (int)COUNT(crowd->hogs))
		continue;
	end = now();
	truth_add((struct part){ "running", gettid(), 0, NULL, start, end, cpu_time() - ran });
	for (size_t i = 0; i < COUNT(crowd->hogs); i++)
		truth_add((struct part){ "cpu", gettid(), crowd->hogs[i].pid, NULL, start, end,
		                         crowd->hogs[i].ran });
}

/* The holder gives way to a task of lower priority, as a throttled one does, but only for its cgroup's
 * weight. */
static void prepare_light_cgroup(void)
{
	start_hog(hog_the_cpu);
	MUST(setpriority(PRIO_PROCESS, hog->pid, 5));
	cgroup_write(cgroup_enter_new("light"), "cpu.weight", "2");
}

/* Since Linux 6.12, this gives ordinary tasks a share of a CPU that a real-time task would keep. */
static void set_fair_server(const char *period_ns)
{
	write_setting(FAIR_SERVER "/period", period_ns);
}

static void prepare_fair_server(void)
{
	if (access(FAIR_SERVER, F_OK))
		truth_skip();
	start_hog(hog_the_cpu);
	set_fair_server("100000000");
}

static void stall_behind_fair_server(void)
{
	make_realtime(10);
	stall_behind_hog();
	make_realtime(0);
	set_fair_server("1000000000");
}

const struct cause cpu_causes[] = {
	{ "running", .stall = stall_running },
	{ "running-populate", .stall = stall_populating },
	{ "irq", prepare_long_interrupts, .stall = stall_in_interrupts },
	{ "cpu-realtime", prepare_realtime_hog, .stall = stall_behind_hog },
	{ "cpu-equal", prepare_equal_hog, .stall = stall_behind_hog },
	{ "cpu-nice", prepare_stronger_hog, .stall = stall_behind_hog },
	{ "cpu-inversion", prepare_realtime_hog, stall_behind_hog, .realtime_victim = true },
	{ "cpu-crowd", prepare_crowd, stall_in_crowd, .own_process = true },
	{ "cpu-weight", prepare_light_cgroup, stall_behind_hog, .own_process = true },
	{ "cpu-fair-server", prepare_fair_server, .stall = stall_behind_fair_server },
	{ 0 },
};
