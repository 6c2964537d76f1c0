/* Links through a mutex, which may change hands while the near task waits. */
#include "tests/stalls/stalls.h"

#include <unistd.h>

static void open_mutex(struct link *link)
{
	pthread_mutexattr_t mutex;
	pthread_condattr_t cond;

	pthread_mutexattr_init(&mutex);
	pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&link->mutex, &mutex);
	pthread_condattr_init(&cond);
	pthread_condattr_setpshared(&cond, PTHREAD_PROCESS_SHARED);
	pthread_cond_init(&link->cond, &cond);
}

static void lock_mutex(struct link *link)
{
	pthread_mutex_lock(&link->mutex);
}

static void unlock_mutex(struct link *link)
{
	pthread_mutex_unlock(&link->mutex);
}

static void pass_mutex(struct link *link)
{
	lock_mutex(link);
	unlock_mutex(link);
}

static void *hold_first(void *argument)
{
	struct link *link = argument;

	name_and_pin("first", HOLDER_CPU);
	lock_mutex(link);
	gate_wait(link->start);
	stall_in_nanosleep();
	unlock_mutex(link);
	return NULL;
}

static void *hold_second(void *argument)
{
	struct link *link = argument;

	name_and_pin("second", HOLDER_CPU);
	gate_wait(link->start);
	lock_mutex(link);
	stall_in_direct_read();
	unlock_mutex(link);
	return NULL;
}

/* Waiters get a mutex in the order of their coming: first, second, the far task, the near task. */
static void open_handoff(struct link *link)
{
	open_mutex(link);
	start_thread(hold_first, link);
	start_thread(hold_second, link);
	sleep_ns(HEAD_START_NS);
}

static void hold_third(struct link *link)
{
	sleep_ns(HEAD_START_NS / 2);
	lock_mutex(link);
}

static void *hold_running(void *argument)
{
	struct link *link = argument;

	name_and_pin("first", HOLDER_CPU);
	make_realtime(20);
	lock_mutex(link);
	gate_wait(link->start);
	sleep_ns(HEAD_START_NS / 4);
	stall_running();
	unlock_mutex(link);
	pause();
	return NULL;
}

static void *wait_in_vain(void *link)
{
	name_and_pin("overtaken", HOLDER_CPU);
	pass_mutex(link);
	return NULL;
}

/*
 * The first holder wakes the waiter that is ahead of the near task. By its priority the far task, fresh from
 * a sleep, takes the mutex before that waiter can. So it wakes the near task without ever having waited
 * itself.
 */
static void open_barge(struct link *link)
{
	open_mutex(link);
	start_thread(hold_running, link);
	sleep_ns(HEAD_START_NS);
	start_thread(wait_in_vain, link);
	sleep_ns(HEAD_START_NS);
}

static void take_in_realtime_after(struct link *link, int64_t ns)
{
	make_realtime(10);
	sleep_ns(ns);
	lock_mutex(link);
	make_realtime(0);
}

static void barge_in(struct link *link)
{
	take_in_realtime_after(link, STALL_NS);
}

static void *hold_reading(void *argument)
{
	struct link *link = argument;

	name_and_pin("first", HOLDER_CPU);
	lock_mutex(link);
	gate_wait(link->start);
	stall_in_direct_read();
	unlock_mutex(link);
	return NULL;
}

static void open_jump(struct link *link)
{
	open_mutex(link);
	start_thread(hold_reading, link);
	sleep_ns(HEAD_START_NS);
}

/* The far task comes long after the near one, but the kernel queues waiters by their real-time priority. */
static void jump_queue(struct link *link)
{
	take_in_realtime_after(link, STALL_NS - HEAD_START_NS / 2);
}

/* After `mutex`, this looks like a hand-off. But the far task never had the outer mutex. */
static void read_then_lock(struct link *link)
{
	stall_in_direct_read();
	link->asked = true;
	pass_mutex(link);
}

static void sleep_until_asked(struct link *link)
{
	while (!link->asked)
		sleep_ns(10 * MS);
}

static void announce(struct link *link, atomic_bool *flag)
{
	lock_mutex(link);
	*flag = true;
	unlock_mutex(link);
	pthread_cond_broadcast(&link->cond);
}

static void await(struct link *link, const atomic_bool *flag)
{
	lock_mutex(link);
	while (!*flag)
		pthread_cond_wait(&link->cond, &link->mutex);
	unlock_mutex(link);
}

static void ask_by_cond(struct link *link)
{
	announce(link, &link->asked);
	await(link, &link->answered);
}

static void accept_by_cond(struct link *link)
{
	await(link, &link->asked);
}

static void answer_by_cond(struct link *link)
{
	announce(link, &link->answered);
}

const struct link_kind mutex_link_kinds[] = {
	{ "mutex", open_mutex, lock_mutex, lock_mutex, .release = unlock_mutex },
	{ "handoff", open_handoff, .wait = pass_mutex, .accept = hold_third, .release = unlock_mutex },
	{ "barge", open_barge, .wait = pass_mutex, .accept = barge_in, .release = unlock_mutex },
	{ "jump", open_jump, .wait = pass_mutex, .accept = jump_queue, .release = unlock_mutex },
	{ "nested", open_mutex, lock_mutex, read_then_lock, sleep_until_asked, .release = unlock_mutex },
	{ "cond", open_mutex, .wait = ask_by_cond, .accept = accept_by_cond, .release = answer_by_cond },
	{ 0 },
};
