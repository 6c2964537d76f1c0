/* A workload whose waits are known: `waiter STEP...`. A step is a sleep in ms, or one of the words in main().
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAPS 300

static void doze(long us)
{
	nanosleep(&(struct timespec){ us / 1000000, us % 1000000 * 1000 }, NULL);
}

static void *doze_in_thread(void *unused)
{
	doze(200000);
	return unused;
}

static void in_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, doze_in_thread, NULL) || pthread_join(thread, NULL))
		exit(1);
}

static void in_child(void)
{
	if (!fork()) {
		doze(300000);
		_exit(0);
	}
	wait(NULL);
}

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

/* Naps while the recorder cannot drain its buffers. Prints the kernel's count of those sleeps, and of all. */
static void flood(void)
{
	long before = sleeps();

	kill(getppid(), SIGSTOP);
	for (int i = 0; i < NAPS; i++)
		doze(1000);
	kill(getppid(), SIGCONT);
	printf("%ld %ld\n", sleeps() - before, sleeps());
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "thread"))
			in_thread();
		else if (!strcmp(argv[i], "child"))
			in_child();
		else if (!strcmp(argv[i], "flood"))
			flood();
		else
			doze(strtol(argv[i], NULL, 10) * 1000);
	}
	return 0;
}
