/*
 * A server that hangs: `hanger DEADLOCK_MS [WAKE_MS]`. Two tellers take two locks in turn, and after the
 * first time they deadlock. A ticker naps all along. A latecomer sleeps until the second time, and then naps
 * too. Each prints its name, its tid and the time on CLOCK_MONOTONIC at which it blocked or woke.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
/* No recording may hold it. */
#define SECRET 0x5445524345535f41LL

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t both_hold_one;
static long long deadlock_ns, wake_ms;

static long long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 * MS + t.tv_nsec;
}

static void nap(long long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * MS }, NULL);
}

static void tell(const char *name)
{
	dprintf(STDOUT_FILENO, "%s %d %lld\n", name, gettid(), now());
}

__attribute__((noinline)) static void transfer(pthread_mutex_t *from, pthread_mutex_t *to)
{
	volatile long long balance = SECRET;

	pthread_mutex_lock(from);
	pthread_barrier_wait(&both_hold_one);
	tell("teller");
	pthread_mutex_lock(to);
	balance++;
}

static void *teller(void *first)
{
	pthread_setname_np(pthread_self(), "teller");
	while (now() < deadlock_ns)
		nap(10);
	transfer(first, first == locks ? locks + 1 : locks);
	return NULL;
}

static void *ticker(void *unused)
{
	pthread_setname_np(pthread_self(), "ticker");
	for (;;)
		nap(5);
	return unused;
}

static void *latecomer(void *unused)
{
	pthread_setname_np(pthread_self(), "latecomer");
	nap(wake_ms);
	tell("latecomer");
	for (;;)
		nap(5);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 2)
		return 2;
	deadlock_ns = now() + strtoll(argv[1], NULL, 10) * MS;
	wake_ms = argc > 2 ? strtoll(argv[2], NULL, 10) : 0;
	if (pthread_barrier_init(&both_hold_one, NULL, 2) || pthread_create(&thread, NULL, teller, locks) ||
	    pthread_create(&thread, NULL, teller, locks + 1) ||
	    (wake_ms &&
	     (pthread_create(&thread, NULL, ticker, NULL) || pthread_create(&thread, NULL, latecomer, NULL))))
		return 1;
	alarm(120);
	pause();
	return 0;
}
