/* The holder is woken while the hypervisor keeps its idle CPU from running. */
#include "tests/stalls/stalls.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The script `hypervisor` reads it on the host. */
#define REQUESTS "/data/steal"
#define PATIENCE_NS (2000 * MS)

static int call, answer;

static void ask_hypervisor(void)
{
	int fd = MUST(open(REQUESTS, O_WRONLY | O_APPEND));

	MUST(write(fd, "\n", 1));
	close(fd);
}

/* Nothing tells the guest when the CPU is taken, so this wakes the holder again and again, with the time. */
static void keep_waking(void)
{
	int64_t asked = 0;
	eventfd_t unused;

	for (;;) {
		MUST(eventfd_read(answer, &unused));
		if (!asked || now() - asked > PATIENCE_NS) {
			ask_hypervisor();
			asked = now();
		}
		sleep_ns(10 * MS);
		MUST(eventfd_write(call, now()));
	}
}

static void prepare_waker(void)
{
	if (access(REQUESTS, F_OK))
		truth_skip();
	call = MUST(eventfd(0, 0));
	answer = MUST(eventfd(0, 0));
	start_helper("waker", OTHER_CPU, keep_waking);
}

/* A task of a cgroup that waits while its CPU idles looks throttled, but this one has no quota. */
static void prepare_waker_and_cgroup(void)
{
	prepare_waker();
	cgroup_enter_new("free");
}

static void stall_in_wakeup(void)
{
	eventfd_t woken;

	do {
		MUST(eventfd_write(answer, 1));
		MUST(eventfd_read(call, &woken));
	} while (now() - (int64_t)woken < STALL_NS);
	truth_since((int64_t)woken, "wakeup", NULL);
	truth_not_before((int64_t)woken);
}

const struct cause wakeup_causes[] = {
	{ "wakeup", prepare_waker, .stall = stall_in_wakeup },
	{ "wakeup-cgroup", prepare_waker_and_cgroup, stall_in_wakeup, .own_process = true },
	{ 0 },
};
