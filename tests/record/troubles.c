/* troubles STEP[=NUMBER]...: what the flight recorder's tests record. Each step is a function below. */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME static __attribute__((noinline))
#define PAGES_AT ((char *)0x40000000)

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

FRAME void nap(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

FRAME void spin(long ms)
{
	for (long end = now_ms() + ms; now_ms() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

/* Lets the time pass with no long wait and no long call. */
static void potter(long ms)
{
	for (long end = now_ms() + ms; now_ms() < end;)
		nap(2);
}

static void become_victim(long unused)
{
	(void)unused;
	prctl(PR_SET_NAME, "victim");
}

/* The recorder is our parent. */
static void ask_for_dump(long unused)
{
	(void)unused;
	kill(getppid(), SIGUSR2);
}

/* Faults in so many pages, in order, going on from the last time. */
static void touch(long count)
{
	static long done;
	const long page = sysconf(_SC_PAGESIZE);

	for (; count--; done++) {
		volatile char *at = mmap(PAGES_AT + done * page, page, PROT_READ | PROT_WRITE,
		                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

		if (at == MAP_FAILED)
			err(1, "mmap");
		*at = 1;
		munmap((void *)at, page);
		if (done % 100 == 0)
			nap(1);
	}
}

/* Runs so many short programs. */
static void run_programs(long count)
{
	while (count--) {
		pid_t pid = fork();

		if (!pid) {
			execl("/proc/self/exe", "troubles", NULL);
			_exit(1);
		}
		waitpid(pid, NULL, 0);
	}
}

/* Maps code at so many new addresses, as a JIT does. */
static void churn(long count)
{
	const long page = sysconf(_SC_PAGESIZE);

	for (long i = 0; i < count; i++) {
		munmap(mmap(PAGES_AT + i % 200000 * page, page, PROT_READ | PROT_EXEC,
		            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       page);
		if (i % 200 == 0)
			nap(1);
	}
}

static pid_t elder;

/* Starts a child, which sleeps until the next step has it spin and exit. */
static void start_elder(long ms)
{
	if ((elder = fork())) {
		waitpid(elder, NULL, WUNTRACED);
		return;
	}
	prctl(PR_SET_NAME, "elder");
	raise(SIGSTOP);
	spin(ms);
	_exit(0);
}

static void end_elder(long unused)
{
	(void)unused;
	kill(elder, SIGCONT);
	waitpid(elder, NULL, 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, work_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

FRAME void *wait_for_lock(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

FRAME void *wait_for_work(void *unused)
{
	pthread_mutex_lock(&work_lock);
	pthread_cond_wait(&work, &work_lock);
	pthread_mutex_unlock(&work_lock);
	return unused;
}

/* One thread waits for a lock, and another for work, both in the same call of the kernel's. */
static void contend(long ms)
{
	pthread_t waiter, idler;

	pthread_mutex_lock(&lock);
	pthread_create(&waiter, NULL, wait_for_lock, NULL);
	pthread_create(&idler, NULL, wait_for_work, NULL);
	nap(ms);
	pthread_mutex_unlock(&lock);
	pthread_cond_broadcast(&work);
	pthread_join(waiter, NULL);
	nap(10);
}

int main(int argc, char **argv)
{
	static const struct step {
		const char *name;
		void (*take)(long number);
	} steps[] = { { "nap", nap },
		      { "spin", spin },
		      { "potter", potter },
		      { "victim", become_victim },
		      { "dump", ask_for_dump },
		      { "touch", touch },
		      { "programs", run_programs },
		      { "churn", churn },
		      { "start-elder", start_elder },
		      { "end-elder", end_elder },
		      { "contend", contend },
		      { 0 } };

	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		const struct step *step = steps;

		while (step->name && strcmp(step->name, name) != 0)
			step++;
		if (!step->name)
			errx(2, "no step is called %s", name);
		step->take(argv[i] ? strtol(argv[i], NULL, 10) : 0);
	}
	return 0;
}
