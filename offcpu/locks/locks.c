#include "decode/spans/tables.h"
#include "offcpu/locks/state.h"

#define RECORDER "lock record"

const char sift_purpose_lock[] = "lock";

/* clang-format off */
#define BINDING(system, name, role, ...) { system, name, role, { __VA_ARGS__ }, SIFT_SAMPLE_TIME | SIFT_SAMPLE_TID }
#define NEEDS(place, field) [SIFT_LOCK_FIELD_##place] = { field, SIFT_AS_NUMBER, false }

static const struct sift_binding bindings[] = {
	BINDING("lock", "contention_begin", SIFT_LOCK_BEGIN, NEEDS(ADDRESS, "lock_addr"), NEEDS(FLAGS, "flags")),
	BINDING("lock", "contention_end", SIFT_LOCK_END, NEEDS(ADDRESS, "lock_addr"), NEEDS(RET, "ret")),
	BINDING("syscalls", "sys_enter_futex", SIFT_FUTEX_ENTER, NEEDS(ADDRESS, "uaddr"), NEEDS(FLAGS, "op"), NEEDS(VALUE, "val")),
	BINDING("syscalls", "sys_exit_futex", SIFT_FUTEX_EXIT, NEEDS(RET, "ret")),
	BINDING("raw_syscalls", "sys_enter", SIFT_RAW_ENTER, NEEDS(NUMBER, "id"), [SIFT_LOCK_FIELD_ARGS] = { "args", SIFT_AS_NUMBERS, false }),
	BINDING("raw_syscalls", "sys_exit", SIFT_RAW_EXIT, NEEDS(NUMBER, "id"), NEEDS(RET, "ret")),
	{ 0 },
};

#define LABELS \
	SIFT_COLUMN("kind", TEXT, "spinlock, rwlock, mutex, rwsem, rt-mutex, rwlock-rt, pcpu-sem, semaphore or futex", .title = "Kind"), \
	SIFT_COLUMN("mode", TEXT, "read or write, for a lock that readers share", .title = "Mode"), \
	SIFT_COLUMN("purpose", TEXT, "lock; condition for a wait for something to happen; null if the trace cannot tell", .title = "Purpose"), \
	SIFT_COLUMN("caller", TEXT, "the function that wanted it; null without stacks", .title = "Caller"), \
	SIFT_COLUMN("releaser_comm", TEXT, "the task that ended the wait; null if unknown, as for any lock that spins", .title = "Released by")
#define FIGURES() \
	SIFT_COLUMN("address", HEX, "the lock's address", SIFT_HIDDEN), \
	SIFT_COLUMN("releaser_tid", INT, "the thread that ended the wait", .title = "Its TID"),
#define TOTALS() \
	SIFT_COLUMN("errors", UINT, "how many ended without the lock: by a signal, a timeout, or a futex that had changed", .title = "Gave up"),

const struct sift_table sift_lock_tables[] = SIFT_SPAN_TABLES_OF(
	"lock_waits", "lock_wait_sums", "a wait for a lock",
	SIFT_COLUMN("name", TEXT, "the lock's symbol, or else its address", .title = "Lock"),
	LABELS, FIGURES, TOTALS);
/* clang-format on */

const struct sift_task *sift_lock_waker(const struct sift_locks *locks, const struct sift_span *span)
{
	const struct sift_task_clock *clock =
		locks->clocks ? sift_task_clock_read(locks->clocks, locks->spans.pairing.pass, span->task)
			      : NULL;

	return clock && clock->woken_ns >= span->start_ns ? clock->waker : NULL;
}

int sift_lock_emit(struct sift_locks *locks, struct sift_open_span *open, int64_t ret,
                   const struct sift_task *releaser)
{
	sift_span_set(&open->span, SIFT_LOCK_ERRORS, ret < 0);
	if (releaser && ret >= 0 && !open->span.doubt) {
		open->span.labels[SIFT_LOCK_RELEASER] = releaser->comm;
		sift_span_set(&open->span, SIFT_LOCK_RELEASER_TID, releaser->tid);
	}
	return sift_pairing_emit(&locks->spans.pairing, open);
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct sift_locks *locks = state;
	const struct sift_bound *bound;
	const struct sift_task *task;

	if (sift_spans_bind(&locks->spans, event, &bound) < 0)
		return -1;
	if (!bound ||
	    (bound->tag > SIFT_LOCK_END && locks->takes_raw_calls != (bound->tag >= SIFT_RAW_ENTER)))
		return 0;
	if (!(task = sift_pairing_task(&locks->spans.pairing)))
		return -1;
	return (bound->tag <= SIFT_LOCK_END ? sift_kernel_lock_take : sift_futex_take)(locks, bound, event,
	                                                                               task);
}

static const struct sift_attr *find_pair(const struct sift_header *header, enum sift_lock_event begin,
                                         struct sift_error *err)
{
	return sift_require_bound(bindings, begin, header, RECORDER, err)
	               ? sift_require_bound(bindings, (int)begin + 1, header, RECORDER, err)
	               : NULL;
}

/* Any one pair will do. An error tells of the kernel's. */
static const struct sift_attr *find_any(const struct sift_header *header, struct sift_error *err)
{
	struct sift_error lack;
	const struct sift_attr *attr = find_pair(header, SIFT_FUTEX_ENTER, &lack);

	attr = attr ? attr : find_pair(header, SIFT_RAW_ENTER, &lack);
	return attr ? attr : find_pair(header, SIFT_LOCK_BEGIN, err);
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	return find_any(header, err) ? 0 : -1;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	struct sift_locks *locks = state;
	struct sift_error lack;

	locks->clocks = sift_task_clocks_watch(pass);
	locks->syscalls = sift_pass_state(pass, &sift_syscall_names_analysis);
	/* Only the raw events have the calls of 32-bit programs, but the others are more likely to have
	 * stacks. */
	locks->takes_raw_calls = !find_pair(pass->header, SIFT_FUTEX_ENTER, &lack) &&
	                         find_pair(pass->header, SIFT_RAW_ENTER, &lack);
	if (sift_pass_use_symbols(pass) < 0 || sift_pass_gather_user_stacks(pass) < 0)
		return -1;
	return sift_spans_start(&locks->spans, pass, &sift_lock_family, bindings,
	                        find_any(pass->header, pass->err), options);
}

static void free_state(void *state)
{
	struct sift_locks *locks = state;

	sift_spans_free(&locks->spans);
	sift_map_free(&locks->kernel_names);
	sift_map_free(&locks->futex_names);
	sift_map_free(&locks->kernel_frames);
	sift_map_free(&locks->user_frames);
	sift_keyed_free(&locks->futex_wakes);
}

const struct sift_analysis sift_locks_analysis = {
	.size = sizeof(struct sift_locks),
	SIFT_NEEDS(&sift_code_analysis, &sift_syscall_names_analysis),
	SIFT_USES(&sift_task_clocks_analysis),
	SIFT_SPAN_ANALYSIS(sift_lock_tables),
	.require = require,
	.start = start,
	.take_event = take_event,
	.review = sift_spans_review,
	.free = free_state,
};

static bool is_contended(const struct sift_span *span)
{
	return !span->is_idle && span->labels[SIFT_LOCK_CALLER];
}

const struct sift_span_family sift_lock_family = {
	.analysis = &sift_locks_analysis,
	.noun = "lock wait",
	.tables = sift_lock_tables,
	.labels = 5,
	.figures = 2,
	.totals = (const struct sift_span_total[]){ { SIFT_LOCK_ERRORS, SIFT_TOTAL_SUM } },
	.name_keys = SIFT_BY_LABEL(SIFT_LOCK_KIND),
	.idle_keys = SIFT_BY_LABEL(SIFT_LOCK_PURPOSE),
	.telling_keys = SIFT_BY_LABEL(SIFT_LOCK_CALLER) | SIFT_BY_LABEL(SIFT_LOCK_RELEASER),
	.aside_title = "The callers that waited longest",
	.aside_keys = SIFT_BY_LABEL(SIFT_LOCK_KIND) | SIFT_BY_LABEL(SIFT_LOCK_MODE) |
	              SIFT_BY_LABEL(SIFT_LOCK_CALLER),
	.is_aside = is_contended,
};
