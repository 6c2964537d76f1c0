/* Clocks, processes and gates. */
#include "tests/stalls/stalls.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

long must(long result, const char *call)
{
	if (result == -1)
		err(1, "%s", call);
	return result;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	MUST(clock_gettime(clock, &time));
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

int64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t cpu_time(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

int64_t run_delay(void)
{
	int fd = MUST(open("/proc/thread-self/schedstat", O_RDONLY));
	char text[128];

	text[MUST(read(fd, text, sizeof text - 1))] = 0;
	close(fd);
	return strtoll(text + strcspn(text, " "), NULL, 10);
}

void spin(int64_t ns)
{
	int64_t start = now();

	while (now() - start < ns)
		continue;
}

void sleep_ns(int64_t ns)
{
	struct timespec time = { ns / (1000 * MS), ns % (1000 * MS) };

	MUST(nanosleep(&time, NULL));
}

void *shared_memory(size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

void name_and_pin(const char *comm, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(prctl(PR_SET_NAME, comm));
	MUST(sched_setaffinity(0, sizeof set, &set));
}

void make_realtime(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	MUST(sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param));
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, argument))
		errx(1, "cannot start a thread");
	return thread;
}

void write_setting(const char *path, const char *text)
{
	int fd = must(open(path, O_WRONLY), path);

	must(write(fd, text, strlen(text)), path);
	close(fd);
}

pid_t start_helper(const char *comm, int cpu, void (*body)(void))
{
	struct gate *named = shared_memory(sizeof *named);
	pid_t pid = MUST(fork());

	if (pid) {
		gate_wait(named);
		return pid;
	}
	name_and_pin(comm, cpu);
	gate_open(named);
	body();
	/* An exit takes CPU time that nobody planted. */
	for (;;)
		pause();
}

void gate_open(struct gate *gate)
{
	gate->open = 1;
	MUST(syscall(SYS_futex, &gate->open, FUTEX_WAKE, INT_MAX, NULL));
}

void gate_wait(struct gate *gate)
{
	while (!gate->open)
		syscall(SYS_futex, &gate->open, FUTEX_WAIT, 0, NULL);
}
