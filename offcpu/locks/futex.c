/* The locks of user space, from the futex calls that wait for them. */
#include <inttypes.h>

#include "offcpu/locks/state.h"

enum operation {
	WAIT = 0,
	WAKE = 1,
	REQUEUE = 3,
	CMP_REQUEUE = 4,
	WAKE_OP = 5,
	LOCK_PI = 6,
	UNLOCK_PI = 7,
	WAIT_BITSET = 9,
	WAKE_BITSET = 10,
	WAIT_REQUEUE_PI = 11,
	CMP_REQUEUE_PI = 12,
	LOCK_PI2 = 13,
};

#define OPERATION_BITS 0x7f
#define IS_PRIVATE 0x80
#define WAITS (1 << WAIT | 1 << LOCK_PI | 1 << WAIT_BITSET | 1 << WAIT_REQUEUE_PI | 1 << LOCK_PI2)
#define WAKES                                                                                             \
	(1 << WAKE | 1 << REQUEUE | 1 << CMP_REQUEUE | 1 << WAKE_OP | 1 << UNLOCK_PI | 1 << WAKE_BITSET | \
	 1 << CMP_REQUEUE_PI)
/* No lock of the kernel has this address. */
#define TAG 0
/* A library's own frames, and no more. */
#define MOST_FRAMES 8

static const char kind[] = "futex", purpose_condition[] = "condition", says_nothing[] = "";

/* Who has asked to wake the waiters of one futex. */
struct wakes {
	struct futex {
		uint64_t process, address;
	} futex;
	const struct sift_task *last;
	uint64_t last_ns, other_ns; /* the second is when any other task last did */
};

static struct futex futex_of(const struct sift_task *task, uint64_t address)
{
	return (struct futex){ 1 + (task->leader ? task->leader : task)->index, address };
}

/* Only a futex that has had a waiter is worth remembering. */
static void note_wake(struct sift_locks *locks, struct futex futex, const struct sift_task *task,
                      uint64_t time)
{
	struct wakes *wakes = sift_keyed_find(&locks->futex_wakes, &futex, sizeof futex);

	if (!wakes)
		return;
	wakes->other_ns = wakes->last == task ? wakes->other_ns : wakes->last_ns;
	wakes->last = task;
	wakes->last_ns = time;
}

/* Without the scheduler's word, it is the one task that asked for a wakeup meanwhile, if there is just one.
 */
static const struct sift_task *releaser_of(const struct sift_locks *locks, const struct sift_span *span)
{
	struct futex futex = { span->scope, span->figures[SIFT_LOCK_ADDRESS] };
	const struct sift_task *waker = sift_lock_waker(locks, span);
	const struct wakes *wakes = waker || locks->spans.pairing.is_cut
	                                    ? NULL
	                                    : sift_keyed_find(&locks->futex_wakes, &futex, sizeof futex);

	return wakes && wakes->last_ns >= span->start_ns && wakes->other_ns < span->start_ns ? wakes->last
	                                                                                     : waker;
}

/*
 * The C libraries wait for a held mutex with a plain WAIT for the value 2, or with musl for one that has the
 * top bit. No lock is waited for while it is 0, which means free.
 */
static const char *purpose_by_call(enum operation operation, uint32_t value)
{
	if (operation == LOCK_PI || operation == LOCK_PI2 ||
	    (operation == WAIT && (value == 2 || value == (UINT32_C(1) << 31 | 16))))
		return sift_purpose_lock;
	return operation == WAIT_REQUEUE_PI || (operation == WAIT_BITSET && !value) ? purpose_condition
	                                                                            : NULL;
}

/* A condition variable takes its mutex back inside its own wait, so the innermost name counts. */
const char *sift_futex_purpose(const char *function)
{
	static const struct {
		const char *part, *purpose;
	} names[] = {
		{ "lll_lock_wait", sift_purpose_lock },      { "mutex_lock", sift_purpose_lock },
		{ "mutex_cond_lock", sift_purpose_lock },    { "mutex_timedlock", sift_purpose_lock },
		{ "mutex_clocklock", sift_purpose_lock },    { "pthread_rwlock_", sift_purpose_lock },
		{ "lock_contended", sift_purpose_lock },     { "RwLock::", sift_purpose_lock },
		{ "runtime.lock", sift_purpose_lock },       { "pthread_cond_", purpose_condition },
		{ "Condvar::wait", purpose_condition },      { "pthread_join", purpose_condition },
		{ "pthread_clockjoin", purpose_condition },  { "runtime.notesleep", purpose_condition },
		{ "runtime.notetsleep", purpose_condition },
	};

	for (size_t i = 0; i < SIFT_COUNT(names); i++)
		if (strstr(function, names[i].part))
			return names[i].purpose;
	return says_nothing;
}

bool sift_location_in_libc(const struct sift_location *location)
{
	const char *name = location->dso ? location->dso->short_name : "";

	return sift_starts_with(name, "libc.") || sift_starts_with(name, "libc-") ||
	       sift_starts_with(name, "libpthread") || sift_starts_with(name, "ld-musl");
}

/* The caller is the first frame past the C library and the lock's own functions. */
static int read_frames(struct sift_locks *locks, struct sift_span *span)
{
	struct sift_pass *pass = locks->spans.pairing.pass;
	const char *purpose = NULL;
	unsigned seen = 0;
	struct sift_hit hit;

	if (sift_pass_read_hit(pass, &hit) < 0 || sift_stack_read(&pass->stack, &hit, pass->err) < 0)
		return -1;
	sift_vec_each(frame, &pass->stack.frames) {
		const char *says = frame->symbol ? sift_map_get(&locks->user_frames, frame->symbol->index)
		                                 : says_nothing;

		if (sift_location_in_kernel(frame->location))
			continue;
		if (!says &&
		    !(says = sift_spans_remember(&locks->spans, &locks->user_frames, frame->symbol->index,
		                                 sift_futex_purpose(frame->symbol->name))))
			return -1;
		purpose = purpose || says == says_nothing ? purpose : says;
		if (says == says_nothing && !sift_location_in_libc(frame->location)) {
			span->labels[SIFT_LOCK_CALLER] = frame->symbol ? frame->symbol->name : NULL;
			break;
		}
		if (++seen == MOST_FRAMES)
			break;
	}
	span->labels[SIFT_LOCK_PURPOSE] = purpose ? purpose : span->labels[SIFT_LOCK_PURPOSE];
	return 0;
}

/* To join a thread is to wait for the kernel to clear the word that holds its tid. */
static bool is_join(const struct sift_locks *locks, const struct sift_task *task, uint32_t value)
{
	const struct sift_task *other =
		value <= INT32_MAX ? sift_tasks_find(&locks->spans.pairing.pass->tasks, (int32_t)value)
				   : NULL;

	return other && other != task && other->pid == task->pid;
}

static int take_wait(struct sift_locks *locks, const struct sift_event *event, const struct sift_task *task,
                     uint64_t address, uint32_t flags, uint32_t value)
{
	struct sift_open_span *open =
		sift_pairing_begin(&locks->spans.pairing, sift_lane_of(task, event), TAG, task);
	struct sift_span *span = open ? &open->span : NULL;
	struct futex futex = futex_of(task, address);

	if (!span)
		return -1;
	if (!sift_keyed_get(&locks->futex_wakes, &futex, sizeof futex, sizeof(struct wakes)))
		return sift_no_memory(locks->spans.pairing.pass->err);
	if (!(span->name = sift_map_get(&locks->futex_names, address)) &&
	    !(span->name = sift_spans_remember(&locks->spans, &locks->futex_names, address,
	                                       sift_spans_text(&locks->spans, "%#" PRIx64, address))))
		return -1;
	span->scope = futex.process;
	span->labels[SIFT_LOCK_KIND] = kind;
	span->labels[SIFT_LOCK_PURPOSE] = purpose_by_call(flags & OPERATION_BITS, value);
	if (!span->labels[SIFT_LOCK_PURPOSE] && !(flags & IS_PRIVATE) && is_join(locks, task, value))
		span->labels[SIFT_LOCK_PURPOSE] = purpose_condition;
	sift_span_set(span, SIFT_LOCK_ADDRESS, address);
	if (sift_attr_has_stacks(event->attr) && read_frames(locks, span) < 0)
		return -1;
	span->is_idle = span->labels[SIFT_LOCK_PURPOSE] == purpose_condition;
	return 0;
}

static int take_enter(struct sift_locks *locks, const struct sift_bound *bound,
                      const struct sift_event *event, const struct sift_task *task)
{
	struct sift_payload payload = sift_payload_of(event);
	struct sift_lane lane = sift_lane_of(task, event);
	uint64_t args[SIFT_LOCK_FIELD_VALUE + 1], operation;

	for (size_t i = 0; i < SIFT_COUNT(args); i++)
		args[i] = bound->tag == SIFT_RAW_ENTER
		                  ? sift_bound_item(bound, SIFT_LOCK_FIELD_ARGS, payload, i)
		                  : (uint64_t)sift_bound_number(bound, i, payload, 0);
	operation = args[SIFT_LOCK_FIELD_FLAGS] & OPERATION_BITS;
	if (sift_pairing_abandon(&locks->spans.pairing, lane, NULL) < 0)
		return -1;
	if (operation <= LOCK_PI2 && WAKES >> operation & 1)
		note_wake(locks, futex_of(task, args[SIFT_LOCK_FIELD_ADDRESS]), task, event->time);
	if (operation > LOCK_PI2 || !(WAITS >> operation & 1))
		return 0;
	return take_wait(locks, event, task, args[SIFT_LOCK_FIELD_ADDRESS], args[SIFT_LOCK_FIELD_FLAGS],
	                 args[SIFT_LOCK_FIELD_VALUE]);
}

/* An exit alone does not say whether its call waited or woke, so it counts for nothing. */
int sift_futex_take(struct sift_locks *locks, const struct sift_bound *bound, const struct sift_event *event,
                    const struct sift_task *task)
{
	struct sift_pairing *pairing = &locks->spans.pairing;
	struct sift_payload payload = sift_payload_of(event);
	struct sift_lane lane = sift_lane_of(task, event);
	struct sift_open_span *open;

	if (bound->tag >= SIFT_RAW_ENTER) {
		const struct sift_syscall *call = sift_syscall_numbered(
			locks->syscalls, task, sift_bound_number(bound, SIFT_LOCK_FIELD_NUMBER, payload, -1));

		if (!call || call->role != SIFT_SYSCALL_FUTEX)
			return call ? 0 : sift_no_memory(pairing->pass->err);
	}
	if (bound->tag == SIFT_FUTEX_ENTER || bound->tag == SIFT_RAW_ENTER)
		return take_enter(locks, bound, event, task);
	if (!sift_pairing_find(pairing, lane, TAG))
		return 0;
	if (!(open = sift_pairing_end(pairing, lane, TAG, task)))
		return -1;
	return sift_lock_emit(locks, open, sift_bound_number(bound, SIFT_LOCK_FIELD_RET, payload, 0),
	                      releaser_of(locks, &open->span));
}
