#include "offcpu/why/handoffs.h"

#include "offcpu/why/clues.h"
#include "sched/passed_over.h"

struct lock {
	struct lock_key {
		const void *name;
		uint64_t scope;
	} key;
	struct sift_log releases;
};

struct sift_lock_waiter {
	struct sift_lock_wait last;     /* its latest on a mutex */
	bool may_hold;                  /* it has woken nobody since */
	struct sift_lock_wait of_waker; /* that by which its waker may have got the mutex */
};

static struct sift_log *log_of(struct sift_handoffs *handoffs, struct lock_key key)
{
	struct lock *lock = sift_keyed_get(&handoffs->logs, &key, sizeof key, sizeof *lock);

	if (!lock) {
		handoffs->store->failed = sift_no_memory(handoffs->store->err);
		return NULL;
	}
	return &lock->releases;
}

static const struct sift_log *add_release(struct sift_handoffs *handoffs, struct lock_key key, uint64_t time,
                                          const struct sift_task *holder)
{
	struct sift_log *log = log_of(handoffs, key);

	if (log)
		sift_log_add(handoffs->store, log, struct sift_release, time, holder);
	return log;
}

const struct sift_log *sift_handoffs_release(struct sift_handoffs *handoffs, const struct sift_span *span,
                                             const struct sift_task *holder, uint64_t time)
{
	return add_release(handoffs, (struct lock_key){ span->name, span->scope }, time, holder);
}

/* NULL for one that has never slept on a mutex. */
static struct sift_lock_waiter *waiter_of(const struct sift_handoffs *handoffs, const struct sift_task *task)
{
	return task->index < handoffs->waiters.len ? &handoffs->waiters.at[task->index] : NULL;
}

static bool make_waiter(struct sift_handoffs *handoffs, const struct sift_task *task)
{
	if (!sift_vec_extend(&handoffs->waiters, task->index + (size_t)1))
		handoffs->store->failed = sift_no_memory(handoffs->store->err);
	return !handoffs->store->failed;
}

void sift_handoffs_note_wakeup(struct sift_handoffs *handoffs, const struct sift_task *waker,
                               const struct sift_task *woken)
{
	if (!handoffs->waiters.len || !make_waiter(handoffs, waker) || !make_waiter(handoffs, woken))
		return;
	waiter_of(handoffs, woken)->of_waker = waiter_of(handoffs, waker)->may_hold
	                                               ? waiter_of(handoffs, waker)->last
	                                               : (struct sift_lock_wait){ 0 };
	waiter_of(handoffs, waker)->may_hold = false;
}

static bool are_in_one_function(const struct sift_path *a, const struct sift_path *b)
{
	return sift_program_frame(a) && sift_program_frame(a) == sift_program_frame(b);
}

/*
 * Waiters are woken in the order of their coming, and then the chain of wakers has each holder by itself. A
 * real-time task goes to the front of the queue, though. And a waiter that finds the mutex taken again goes
 * to the back, which shows that it was free for a moment while the one before it waited.
 */
static void infer_release(struct sift_handoffs *handoffs, const struct sift_lock_waiter *waiter,
                          const struct sift_wait *wait)
{
	const struct sift_lock_wait *own = &waiter->last, *other = &waiter->of_waker;
	struct lock_key key = { .name = wait->task };
	bool may_have_jumped = other->start_ns > wait->start_ns && sift_prio_is_realtime(other->prio) &&
	                       other->prio < wait->prio;

	if (!other->woken_ns)
		return;
	if (may_have_jumped && are_in_one_function(other->path, wait->waker_stack.path))
		add_release(handoffs, key, other->woken_ns, other->waker);
	/* Or else it had the mutex already, and waited for a second one. */
	else if (may_have_jumped)
		add_release(handoffs, key, other->start_ns, NULL);
	else if (own->path == wait->stack.path && own->start_ns < other->start_ns &&
	         own->woken_ns > other->start_ns && own->woken_ns < other->woken_ns)
		add_release(handoffs, (struct lock_key){ .name = wait->readying.waker }, own->woken_ns,
		            own->waker);
}

const struct sift_log *sift_handoffs_note_sleep(struct sift_handoffs *handoffs, const struct sift_wait *wait,
                                                bool is_on_mutex)
{
	struct sift_lock_waiter *waiter;

	if (is_on_mutex && !make_waiter(handoffs, wait->task))
		return NULL;
	if (!(waiter = waiter_of(handoffs, wait->task)))
		return NULL;
	if (!is_on_mutex) {
		waiter->of_waker.woken_ns = 0;
		return NULL;
	}
	infer_release(handoffs, waiter, wait);
	*waiter = (struct sift_lock_waiter){ { wait->start_ns, wait->readying.time, wait->readying.waker,
		                               wait->stack.path, wait->prio },
		                             .may_hold = true };
	return log_of(handoffs, (struct lock_key){ .name = wait->task });
}

void sift_handoffs_free(struct sift_handoffs *handoffs)
{
	sift_keyed_each(lock, struct lock, &handoffs->logs)
		sift_log_free(&lock->releases);
	sift_keyed_free(&handoffs->logs);
	sift_vec_free(&handoffs->waiters);
}
