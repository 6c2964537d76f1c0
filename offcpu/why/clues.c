#include "offcpu/why/clues.h"

#include "offcpu/locks/locks.h"

/* A library's own frames, and no more: a program's names prove nothing. */
#define USER_FRAMES 4
#define MUTEX_CALLS_APART 256

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Each name is how those of the kernel's functions begin, in any version since 4.x. */
static const struct sign {
	uint16_t bits;
	uint8_t link;
	const char *const *names;
} signs[] = {
	{ SIFT_CLUE_IO, 0,
	  NAMES("io_schedule", "blk_io_schedule", "submit_bio_wait", "blk_execute_rq", "balance_dirty_pages",
	        "blkcg_maybe_throttle", "xfs_buf_iowait") },
	{ SIFT_CLUE_REMOTE_IO, 0,
	  NAMES("nfs_", "nfs4_", "fuse_", "v9fs_", "netfs_", "cifs_", "ceph_", "io_cqring_wait",
	        "__do_sys_io_uring_enter") },
	{ SIFT_CLUE_RECLAIM, 0,
	  NAMES("try_to_free_pages", "try_to_free_mem_cgroup_pages", "shrink_node", "reclaim_throttle",
	        "throttle_direct_reclaim", "mem_cgroup_handle_over_high", "__mem_cgroup_handle_over_high",
	        "__alloc_pages_direct_", "compact_zone", "balance_pgdat", "node_reclaim", "out_of_memory",
	        "mem_cgroup_oom", "pagefault_out_of_memory") },
	{ SIFT_CLUE_NANOSLEEP, 0, NAMES("do_nanosleep", "hrtimer_nanosleep") },
	{ SIFT_CLUE_TAKES_SIGNAL, 0, NAMES("get_signal") },
	{ SIFT_CLUE_FROZEN, 0, NAMES("__refrigerator", "do_freezer_trap") },

	{ SIFT_CLUE_ENDS_IO, 0,
	  NAMES("blk_update_request", "blk_mq_end_request", "__blk_mq_end_request", "blk_complete_reqs",
	        "blk_done_softirq", "bio_endio", "ext4_end_io_rsv_work", "xfs_end_io", "xfs_buf_ioend",
	        "xlog_ioend_work", "iomap_finish_ioend", "iomap_dio_complete_work", "btrfs_end_bio_work",
	        "kcryptd_") },
	{ SIFT_CLUE_TIMER, 0,
	  NAMES("__hrtimer_run_queues", "call_timer_fn", "run_timer_softirq", "__run_timers") },
	{ SIFT_CLUE_TIMER | SIFT_CLUE_OWN_TIMER, 0,
	  NAMES("hrtimer_wakeup", "process_timeout", "timerfd_tmrproc", "posix_timer_fn", "it_real_fn",
	        "io_timeout_fn", "delayed_work_timer_fn") },
	{ SIFT_CLUE_PACKET, 0, NAMES("net_rx_action", "napi_threaded_poll") },
	{ SIFT_CLUE_PACKET | SIFT_CLUE_BACKLOG, 0, NAMES("process_backlog") },
	{ SIFT_CLUE_SIGNALS, 0, NAMES("complete_signal", "signal_wake_up", "__send_signal", "send_signal") },
	{ SIFT_CLUE_SIGNALS | SIFT_CLUE_KILLS, 0,
	  NAMES("zap_other_threads", "zap_process", "do_signal_stop") },
	{ SIFT_CLUE_CONTINUES, 0, NAMES("prepare_signal") },
	{ SIFT_CLUE_SIGNALS | SIFT_CLUE_KILLS | SIFT_CLUE_FREEZER, 0,
	  NAMES("cgroup_freeze", "cgroup_do_freeze", "freeze_task", "__thaw_task") },
	{ SIFT_CLUE_WAKES_POLL, 0, NAMES("ep_poll_callback", "pollwake") },

	{ 0, SIFT_LINK_FUTEX, NAMES("futex_wait", "__futex_wait", "futex_do_wait") },
	{ 0, SIFT_LINK_LOCK, NAMES("futex_lock_pi") },
	{ 0, SIFT_LINK_KERNEL_LOCK,
	  NAMES("rwsem_down_", "__mutex_lock", "rt_mutex_slowlock", "percpu_rwsem_wait", "__down_common",
	        "__lock_sock") },
	{ 0, SIFT_LINK_FILE_LOCK, NAMES("locks_lock_inode_wait", "fcntl_setlk", "do_lock_file_wait") },
	{ 0, SIFT_LINK_PIPE, NAMES("pipe_read", "pipe_write", "pipe_release", "anon_pipe_") },
	{ 0, SIFT_LINK_SOCKET,
	  NAMES("unix_stream_", "unix_dgram_", "unix_accept", "sk_wait_data", "sk_stream_wait_",
	        "inet_csk_accept", "__skb_wait_for_more_packets", "sock_def_readable") },
	{ 0, SIFT_LINK_EVENTFD, NAMES("eventfd_read", "eventfd_write") },
	{ 0, SIFT_LINK_POLL, NAMES("do_epoll_wait", "do_sys_poll", "do_select", "core_sys_select") },
	{ 0, SIFT_LINK_SIGNAL,
	  NAMES("sigsuspend", "do_sigtimedwait", "__do_sys_pause", "__x64_sys_pause", "__ia32_sys_pause",
	        "signalfd_read", "signalfd_dequeue") },
	{ 0, SIFT_LINK_CHILD,
	  NAMES("kernel_wait4", "kernel_waitid", "kernel_clone", "_do_fork", "do_notify_parent",
	        "mm_release") },
};

static bool begins_with_any(const char *name, const char *const *starts)
{
	for (; *starts; starts++)
		if (sift_starts_with(name, *starts))
			return true;
	return false;
}

static struct sift_clues read_name(const struct sift_symbol *symbol)
{
	struct sift_clues clues = { .is_read = true };

	if (!symbol->dso->is_kernel) {
		const char *purpose = sift_futex_purpose(symbol->name);

		if (*purpose)
			clues.link = purpose == sift_purpose_lock ? SIFT_LINK_LOCK : SIFT_LINK_CONDITION;
		return clues;
	}
	for (const struct sign *sign = signs; sign < signs + SIFT_COUNT(signs); sign++)
		if (begins_with_any(symbol->name, sign->names)) {
			clues.bits |= sign->bits;
			clues.link = sign->link ? sign->link : clues.link;
		}
	return clues;
}

struct sift_clues sift_clues_of_function(struct sift_clue_book *book, const struct sift_symbol *symbol)
{
	if (!symbol)
		return (struct sift_clues){ 0 };
	if (!sift_vec_extend(&book->by_symbol, symbol->index + (size_t)1)) {
		book->failed = true;
		return (struct sift_clues){ 0 };
	}
	if (!book->by_symbol.at[symbol->index].is_read)
		book->by_symbol.at[symbol->index] = read_name(symbol);
	return book->by_symbol.at[symbol->index];
}

const struct sift_path *sift_program_frame(const struct sift_path *path)
{
	while (path && (sift_location_in_kernel(sift_path_frame(path)->location) ||
	                sift_location_in_libc(sift_path_frame(path)->location)))
		path = sift_path_caller(path);
	return path;
}

/*
 * Conditions, semaphores and barriers wake their waiters from functions that even a stripped C library names.
 * A mutex does so from one that it hides.
 */
static bool wakes_as_mutex_does(struct sift_resolver *resolver, const struct sift_stack_frame *frame)
{
	if (!sift_location_in_libc(frame->location))
		return false;
	if (frame->symbol)
		return strstr(frame->symbol->name, "lll_lock_wake") ||
		       strstr(frame->symbol->name, "mutex_unlock");
	return sift_resolver_lack(resolver, frame->location->dso) == SIFT_LACK_NOTHING ||
	       sift_resolver_lack(resolver, frame->location->dso) == SIFT_LACK_SYMBOLS;
}

struct sift_clues sift_clues_read(struct sift_clue_book *book, struct sift_resolver *resolver,
                                  const struct sift_path *path)
{
	struct sift_clues clues = { 0 };
	unsigned user_frames = 0;
	bool wakes_futex = false;

	if (!sift_vec_extend(&book->by_path, path->id + (size_t)1)) {
		book->failed = true;
		return clues;
	}
	if (book->by_path.at[path->id].is_read)
		return book->by_path.at[path->id];
	for (const struct sift_path *each = path; each && user_frames < USER_FRAMES;
	     each = sift_path_caller(each)) {
		const struct sift_stack_frame *frame = sift_path_frame(each);
		struct sift_clues more = sift_clues_of_function(book, frame->symbol);

		clues.bits |= more.bits;
		if (sift_location_in_kernel(frame->location)) {
			book->saw_kernel = true;
			book->read_kernel |= more.is_read;
			clues.is_read |= more.is_read;
			clues.link = clues.link ? clues.link : more.link;
			wakes_futex |= frame->symbol && !strcmp(frame->symbol->name, "futex_wake");
			continue;
		}
		if (clues.link == SIFT_LINK_FUTEX && more.link)
			clues.link = more.link;
		if (user_frames++)
			continue;
		if (!clues.link && wakes_futex && wakes_as_mutex_does(resolver, frame))
			clues.link = SIFT_LINK_LOCK;
		if ((wakes_futex || clues.link == SIFT_LINK_FUTEX) && !frame->symbol &&
		    sift_location_in_libc(frame->location))
			clues.futex_call = (uint32_t)frame->location->offset;
	}
	return book->by_path.at[path->id] = clues;
}

/* In glibc, __lll_lock_wake() directly follows __lll_lock_wait(). No other pair of calls is so close. */
bool sift_calls_are_of_mutex(struct sift_clues sleeper, struct sift_clues waker)
{
	return sleeper.futex_call && waker.futex_call > sleeper.futex_call &&
	       waker.futex_call - sleeper.futex_call <= MUTEX_CALLS_APART;
}

void sift_clue_book_free(struct sift_clue_book *book)
{
	sift_vec_free(&book->by_path);
	sift_vec_free(&book->by_symbol);
}
