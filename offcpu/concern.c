#include "offcpu/concern.h"

#define LONG_NS (100 * SIFT_MS)
#define BUSY_WAITS 10
/* The C library's, and no more: a program's own names prove nothing. */
#define USER_FRAMES 3

static const char *const locks[] = { "mutex_lock",    "lll_lock_wait", "lock_contended",        "rwlock_",
	                             "futex_lock_pi", "fcntl_setlk",   "locks_lock_inode_wait", NULL };

/* Where a task waits for work, for a time, or for another to end. */
static const char *const idle_calls[] = { "nanosleep",   "epoll_",        "do_sys_poll",  "do_select",
	                                  "do_wait",     "sigtimedwait",  "sigsuspend",   "sys_pause",
	                                  "signalfd_",   "inotify_read",  "n_tty_read",   "inet_csk_accept",
	                                  "unix_accept", "pthread_cond_", "pthread_join", "pthread_clockjoin",
	                                  NULL };

static bool passes_through(const struct sift_path *path, const char *const *names)
{
	for (unsigned user_frames = 0; path && user_frames < USER_FRAMES; path = sift_path_caller(path)) {
		user_frames += !sift_location_in_kernel(sift_path_frame(path)->location);
		for (const char *const *name = names; sift_path_frame(path)->symbol && *name; name++)
			if (strstr(sift_path_frame(path)->symbol->name, *name))
				return true;
	}
	return false;
}

/* By a device, or for want of a CPU. */
static bool is_held_up(const struct sift_wait *wait)
{
	return wait->state == 'D' || wait->state == 'R' ||
	       (sift_wait_is_unended(wait) && wait->readying.time && sift_wait_runnable_ns(wait) >= LONG_NS);
}

static enum sift_concern concern_of_user_task(const struct sift_wait *wait, struct sift_wait_stats stats,
                                              bool is_idle_call)
{
	bool was_busy = stats.waits >= BUSY_WAITS || stats.run_ns >= LONG_NS;

	if (is_held_up(wait) || passes_through(wait->stack.path, locks))
		return sift_wait_is_unended(wait) ? SIFT_CONCERN_STUCK : SIFT_CONCERN_LONG;
	if (wait->kind != SIFT_WAIT_OPEN_AT_END || sift_wait_length(wait) <= stats.longest_ns)
		return SIFT_CONCERN_NONE;
	if (was_busy && sift_wait_length(wait) / 2 > stats.longest_ns)
		return SIFT_CONCERN_HALTED;
	return is_idle_call ? SIFT_CONCERN_NONE : SIFT_CONCERN_BLOCKED;
}

void sift_wait_judge(struct sift_wait *wait, struct sift_wait_stats stats, bool is_chosen)
{
	bool is_long = sift_wait_length(wait) >= LONG_NS;
	bool is_idle_call = passes_through(wait->stack.path, idle_calls);

	if (wait->task->is_kernel || wait->state == 'I') {
		wait->concern = is_long && is_held_up(wait) ? SIFT_CONCERN_LONG : SIFT_CONCERN_NONE;
		wait->is_idle = !is_held_up(wait);
	} else {
		wait->concern = is_long ? concern_of_user_task(wait, stats, is_idle_call) : SIFT_CONCERN_NONE;
		wait->is_idle = is_long && !wait->concern &&
		                (is_idle_call || wait->kind == SIFT_WAIT_OPEN_THROUGHOUT);
	}
	if (is_chosen) {
		wait->is_idle = false;
		wait->concern = is_long && !wait->concern ? SIFT_CONCERN_LONG : wait->concern;
	} else if (wait->concern == SIFT_CONCERN_BLOCKED && !wait->stack.path) {
		/* Every daemon that woke once looks like this. */
		wait->concern = SIFT_CONCERN_NONE;
	}
}

const char *sift_concern_name(enum sift_concern concern)
{
	static const char *const names[] = { NULL, "long", "blocked", "halted", "stuck" };

	return names[concern];
}

const char *sift_doubt_name(enum sift_wait_kind kind)
{
	static const char *const names[] = {
		[SIFT_WAIT_OPEN_AT_START] = "open_at_start",
		[SIFT_WAIT_OPEN_AT_END] = "open_at_end",
		[SIFT_WAIT_OPEN_THROUGHOUT] = "open_throughout",
		[SIFT_WAIT_ACROSS_GAP] = "gap",
		[SIFT_WAIT_FIRST] = NULL,
	};

	return names[kind];
}
