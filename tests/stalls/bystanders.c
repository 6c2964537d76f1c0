/* Tasks that are busy nearby, and that the victim does not wait for. */
#include "tests/stalls/stalls.h"

#include <arpa/inet.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static void hog_nicely(void)
{
	MUST(setpriority(PRIO_PROCESS, 0, 19));
	spin(INT64_MAX);
}

static void tick(void)
{
	for (;;)
		sleep_ns(23 * MS);
}

static void read_fast_disk(void)
{
	for (;;) {
		read_blocks("/dev/nullb2", 1);
		sleep_ns(31 * MS);
	}
}

void start_bystanders(void)
{
	start_helper("by-hog", OTHER_CPU, hog_nicely);
	start_helper("by-sleeper", HOLDER_CPU, tick);
	start_helper("by-reader", OTHER_CPU, read_fast_disk);
}

static struct {
	int pipe[2], event;
	pthread_mutex_t mutex;
	pthread_cond_t cond;
	bool has_work;
	pthread_t threads[3];
} idle = { .mutex = PTHREAD_MUTEX_INITIALIZER, .cond = PTHREAD_COND_INITIALIZER };

static void *idle_on_pipe(void *unused)
{
	char byte;

	name_and_pin("idle-pipe", OTHER_CPU);
	MUST(read(idle.pipe[0], &byte, 1));
	return unused;
}

static void *idle_on_cond(void *unused)
{
	name_and_pin("idle-cond", OTHER_CPU);
	pthread_mutex_lock(&idle.mutex);
	while (!idle.has_work)
		pthread_cond_wait(&idle.cond, &idle.mutex);
	pthread_mutex_unlock(&idle.mutex);
	return unused;
}

static void *idle_on_epoll(void *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = MUST(epoll_create1(0));

	name_and_pin("idle-epoll", OTHER_CPU);
	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, idle.event, &event));
	MUST(epoll_wait(epoll, &event, 1, -1));
	return unused;
}

void start_idlers(void)
{
	MUST(pipe(idle.pipe));
	idle.event = MUST(eventfd(0, 0));
	idle.threads[0] = start_thread(idle_on_pipe, NULL);
	idle.threads[1] = start_thread(idle_on_cond, NULL);
	idle.threads[2] = start_thread(idle_on_epoll, NULL);
}

void end_idlers(void)
{
	MUST(write(idle.pipe[1], "", 1));
	MUST(eventfd_write(idle.event, 1));
	pthread_mutex_lock(&idle.mutex);
	idle.has_work = true;
	pthread_mutex_unlock(&idle.mutex);
	pthread_cond_signal(&idle.cond);
	for (size_t i = 0; i < COUNT(idle.threads); i++)
		pthread_join(idle.threads[i], NULL);
}

static void hog_in_own_cgroup(void)
{
	cgroup_enter_new("rival");
	spin(INT64_MAX);
}

/* The period is short, so that its timer often expires just before some other task gets a CPU. */
static void hog_under_quota(void)
{
	cgroup_write(cgroup_enter_new("capped"), "cpu.max", "2000 20000");
	spin(INT64_MAX);
}

/* Sends to itself, so that network softirqs run inside its sends. */
static void chatter(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	socklen_t size = sizeof address;
	char byte = 0;

	MUST(setpriority(PRIO_PROCESS, 0, 19));
	MUST(bind(fd, (struct sockaddr *)&address, size));
	MUST(getsockname(fd, (struct sockaddr *)&address, &size));
	for (;;) {
		MUST(sendto(fd, &byte, 1, 0, (struct sockaddr *)&address, size));
		MUST(recv(fd, &byte, 1, 0));
		spin(MS);
	}
}

static void poll_for_nothing(void)
{
	poll(NULL, 0, -1);
}

static void do_nothing(void)
{
}

/* They are killed by the parent of the victim, which has waited for that. */
static void start_idle_processes(void)
{
	start_helper("idle-poll", OTHER_CPU, poll_for_nothing);
	start_helper("idle-pause", OTHER_CPU, do_nothing);
}

bool start_neighbour(const char *name)
{
	if (!strcmp(name, "hog"))
		start_helper("near-hog", HOLDER_CPU, hog_nicely);
	else if (!strcmp(name, "rival"))
		start_helper("near-rival", HOLDER_CPU, hog_in_own_cgroup);
	else if (!strcmp(name, "chatter"))
		start_helper("near-chatter", HOLDER_CPU, chatter);
	else if (!strcmp(name, "capped"))
		start_helper("far-capped", OTHER_CPU, hog_under_quota);
	else if (!strcmp(name, "idlers"))
		start_idle_processes();
	else
		return false;
	return true;
}
