#include "sched/syscalls.h"

#include "decode/spans/errno_name.h"
#include "decode/spans/syscall_names.h"
#include "decode/spans/tables.h"
#include "sched/task_clocks.h"

#define RECORDER "syscalls record"
#define MOST_ERRNO 4095

enum role {
	ENTER = 1,
	EXIT,
	NAMED_ENTER,
	NAMED_EXIT,
};

enum field {
	NUMBER,
	RET,
	OLD_NUMBER
};

/* Of an open span: its task's clock as it began, and its role. */
enum note {
	OFF_NS,
	RUNNABLE_NS,
	BLOCKED_NS,
	DOUBTS,
	ROLE
};

/* clang-format off */
#define NEEDED (SIFT_SAMPLE_TIME | SIFT_SAMPLE_TID)
#define NAMED_NUMBER [NUMBER] = { "__syscall_nr", SIFT_AS_NUMBER, true }, [OLD_NUMBER] = { "nr", SIFT_AS_NUMBER, true }

static const struct sift_binding raw_bindings[] = {
	{ "raw_syscalls", "sys_enter", ENTER, { { "id", SIFT_AS_NUMBER, false } }, NEEDED },
	{ "raw_syscalls", "sys_exit", EXIT, { { "id", SIFT_AS_NUMBER, false }, { "ret", SIFT_AS_NUMBER, false } }, NEEDED },
	{ 0 },
};

static const struct sift_binding named_bindings[] = {
	{ "syscalls", "sys_enter_*", NAMED_ENTER, { NAMED_NUMBER }, NEEDED },
	{ "syscalls", "sys_exit_*", NAMED_EXIT, { NAMED_NUMBER, [RET] = { "ret", SIFT_AS_NUMBER, false } }, NEEDED },
	{ 0 },
};

#define SPLIT \
	SIFT_COLUMN("runtime_ns", UINT, "the part on a CPU; null without the scheduler's events", SIFT_SHOWN("On CPU", DURATION)), \
	SIFT_COLUMN("runnable_ns", UINT, "the part waiting for a CPU", SIFT_SHOWN("Runnable", DURATION)), \
	SIFT_COLUMN("blocked_ns", UINT, "the part asleep", SIFT_SHOWN("Blocked", DURATION)), \
	SIFT_COLUMN("unsplit_ns", UINT, "the rest, for which a switch or a wakeup is not in the trace; null if there is none", SIFT_SHOWN("Not split", DURATION)),
#define FIGURES() \
	SIFT_COLUMN("number", INT, "the call's number", SIFT_HIDDEN), \
	SIFT_COLUMN("ret", INT, "what it returned", .title = "Result"), \
	SPLIT
#define TOTALS() \
	SIFT_COLUMN("errors", UINT, "how many failed", .title = "Errors"), \
	SIFT_COLUMN("interrupted", UINT, "how many a signal cut short, to be restarted or to fail with EINTR", SIFT_HIDDEN), \
	SPLIT

const struct sift_table sift_syscall_tables[] = SIFT_SPAN_TABLES_OF(
	"syscalls", "syscall_sums", "a system call",
	SIFT_COLUMN("name", TEXT, "the call, such as openat; syscall_N for an unknown number", .title = "Call"),
	SIFT_COLUMN("error", TEXT, "such as ENOENT, or ERESTARTSYS for an interruption; null for success", .title = "Error"),
	FIGURES, TOTALS);
/* clang-format on */

/* A call that restart_syscall would go on with. */
struct interruption {
	const char *name;
	uint64_t time;
};

struct syscalls {
	struct sift_spans spans;
	struct sift_syscall_names *names;
	struct sift_task_clocks *clocks;           /* NULL without switches */
	SIFT_VEC(struct interruption) interrupted; /* by task */
	struct sift_map exec_callers; /* by pid: a thread other than the leader that is in execve */
	bool hides_errors;
};

/* One event. */
struct call {
	const struct sift_syscall *call;
	struct sift_task *task;
	struct sift_lane lane;
	int64_t number;
	bool is_raw;
};

static void describe(struct sift_span *span, const struct call *call)
{
	span->name = call->call->name;
	if (call->number >= 0)
		sift_span_set(span, SIFT_SYSCALL_NUMBER, call->number);
}

static int take_enter(struct syscalls *syscalls, const struct call *call)
{
	struct sift_pairing *pairing = &syscalls->spans.pairing;
	enum sift_syscall_role role = call->call->role;
	struct sift_task *task = call->task;
	struct sift_open_span *open;

	if ((sift_pairing_innermost(pairing, call->lane) &&
	     sift_pairing_abandon(pairing, call->lane, NULL) < 0) ||
	    !(open = sift_pairing_begin(pairing, call->lane, (uintptr_t)call->call, task)))
		return -1;
	describe(&open->span, call);
	open->notes[ROLE] = role;
	if (syscalls->clocks) {
		const struct sift_task_clock *clock =
			sift_task_clock_read(syscalls->clocks, syscalls->spans.pairing.pass, task);

		open->notes[OFF_NS] = clock->off_ns;
		open->notes[RUNNABLE_NS] = clock->runnable_ns;
		open->notes[BLOCKED_NS] = clock->blocked_ns;
		open->notes[DOUBTS] = clock->doubts;
	}
	if (task->index < syscalls->interrupted.len) {
		struct interruption *last = &syscalls->interrupted.at[task->index];

		if (role == SIFT_SYSCALL_RESTART && last->name && !pairing->is_cut &&
		    !sift_pairing_has_gap(pairing, call->lane, last->time))
			open->span.name = last->name;
		last->name = NULL;
	}
	if (role == SIFT_SYSCALL_EXEC && task->tid != task->pid &&
	    !sift_map_put(&syscalls->exec_callers, task->pid, task))
		return sift_no_memory(pairing->pass->err);
	return role == SIFT_SYSCALL_EXIT ? sift_pairing_abandon(pairing, call->lane, NULL) : 0;
}

static void split(const struct syscalls *syscalls, struct sift_open_span *open, struct sift_task *task)
{
	const struct sift_task_clock *clock =
		sift_task_clock_read(syscalls->clocks, syscalls->spans.pairing.pass, task);
	uint64_t length = sift_span_length(&open->span), off_ns = clock->off_ns - open->notes[OFF_NS];
	uint64_t runnable_ns = clock->runnable_ns - open->notes[RUNNABLE_NS],
		 blocked_ns = clock->blocked_ns - open->notes[BLOCKED_NS];
	bool is_known = task == open->span.task && task->tid > 0 && clock->doubts == open->notes[DOUBTS] &&
	                off_ns <= length;
	uint64_t unsplit_ns = is_known ? off_ns - runnable_ns - blocked_ns : length;

	if (unsplit_ns)
		sift_span_set(&open->span, SIFT_SYSCALL_UNSPLIT_NS, unsplit_ns);
	if (is_known)
		sift_span_set(&open->span, SIFT_SYSCALL_RUNTIME_NS, length - off_ns);
	/* Where some of the time is not split, a zero would say too much. */
	if (is_known && (runnable_ns || !unsplit_ns))
		sift_span_set(&open->span, SIFT_SYSCALL_RUNNABLE_NS, runnable_ns);
	if (is_known && (blocked_ns || !unsplit_ns))
		sift_span_set(&open->span, SIFT_SYSCALL_BLOCKED_NS, blocked_ns);
}

static int note_result(struct syscalls *syscalls, struct sift_span *span, const struct sift_task *task,
                       int64_t ret)
{
	int64_t error = sift_task_is_compat(syscalls->names, task) ? -(int64_t)(int32_t)ret
	                                                           : (int64_t) - (uint64_t)ret;
	bool has_error = error > 0 && error <= MOST_ERRNO;
	bool is_interrupted = error >= SIFT_ERESTARTSYS && error <= SIFT_ERESTART_RESTARTBLOCK;

	sift_span_set(span, SIFT_SYSCALL_RET, has_error ? -error : ret);
	if (syscalls->hides_errors)
		return 0;
	sift_span_set(span, SIFT_SYSCALL_ERRORS, has_error && !is_interrupted);
	sift_span_set(span, SIFT_SYSCALL_INTERRUPTED, is_interrupted);
	if (!has_error)
		return 0;
	if (error == SIFT_ERESTART_RESTARTBLOCK && task->tid > 0) {
		if (!sift_vec_extend(&syscalls->interrupted, task->index + (size_t)1))
			return sift_no_memory(syscalls->spans.pairing.pass->err);
		syscalls->interrupted.at[task->index] = (struct interruption){ span->name, span->end_ns };
	}
	return (span->labels[SIFT_SYSCALL_ERROR] = sift_errno_name(&syscalls->spans, error)) ? 0 : -1;
}

/* A thread that calls execve returns as its process's leader. */
static struct sift_lane lane_of_exit(struct syscalls *syscalls, const struct call *call)
{
	const struct sift_task *caller =
		syscalls->exec_callers.len ? sift_map_get(&syscalls->exec_callers, call->task->pid) : NULL;

	/* On arm64, it returns under no number. A leader that is in a call of its own is still the old one.
	 */
	if (!caller ||
	    (caller != call->task && ((call->call->role != SIFT_SYSCALL_EXEC && call->number >= 0) ||
	                              call->task->tid != call->task->pid ||
	                              sift_pairing_innermost(&syscalls->spans.pairing, call->lane))))
		return call->lane;
	sift_map_remove(&syscalls->exec_callers, call->task->pid);
	return (struct sift_lane){ SIFT_LANE_TASK, caller->index };
}

static int take_exit(struct syscalls *syscalls, const struct call *call, int64_t ret)
{
	struct sift_pairing *pairing = &syscalls->spans.pairing;
	struct sift_lane lane = lane_of_exit(syscalls, call);
	struct sift_open_span *open = sift_pairing_innermost(pairing, lane);
	enum sift_syscall_role role = open ? open->notes[ROLE] : SIFT_SYSCALL_PLAIN;
	/* The named events have no exit for a call whose number has changed. */
	bool matches =
		open && (open->tag == (uintptr_t)call->call ||
	                 (role == SIFT_SYSCALL_EXEC && call->call->role == role) ||
	                 (call->is_raw && (role == SIFT_SYSCALL_EXEC || role == SIFT_SYSCALL_SIGRETURN)));

	if (open && !matches && sift_pairing_abandon(pairing, lane, NULL) < 0)
		return -1;
	/* A child returns from its parent's call. */
	if (!matches && call->call->role == SIFT_SYSCALL_FORK && !ret)
		return 0;
	if (!(open = sift_pairing_end(pairing, lane, matches ? open->tag : 0, call->task)))
		return -1;
	if (!matches)
		describe(&open->span, call);
	if (matches && role == SIFT_SYSCALL_SIGRETURN)
		sift_span_set(&open->span, SIFT_SYSCALL_ERRORS, 0);
	else if (note_result(syscalls, &open->span, call->task, ret) < 0)
		return -1;
	if (syscalls->clocks && !open->span.doubt)
		split(syscalls, open, call->task);
	return sift_pairing_emit(pairing, open);
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_payload payload = sift_payload_of(event);
	struct syscalls *syscalls = state;
	const struct sift_bound *bound;
	struct call call;

	if (sift_spans_bind(&syscalls->spans, event, &bound) < 0)
		return -1;
	if (!bound)
		return 0;
	if (!(call.task = sift_pairing_task(&syscalls->spans.pairing)))
		return -1;
	call.lane = sift_lane_of(call.task, event);
	call.number =
		sift_bound_number(bound, NUMBER, payload, sift_bound_number(bound, OLD_NUMBER, payload, -1));
	call.is_raw = bound->tag <= EXIT;
	call.call = call.is_raw ? sift_syscall_numbered(syscalls->names, call.task, call.number)
	                        : sift_syscall_traced(syscalls->names, bound->tracepoint);
	if (!call.call)
		return sift_no_memory(pass->err);
	if (bound->tag == ENTER || bound->tag == NAMED_ENTER)
		return take_enter(syscalls, &call);
	return take_exit(syscalls, &call, sift_bound_number(bound, RET, payload, 0));
}

static bool is_raw(const struct sift_attr *attr)
{
	return attr->tracepoint && !strcmp(attr->tracepoint->system, "raw_syscalls");
}

static bool is_named(const struct sift_attr *attr)
{
	return attr->tracepoint && !strcmp(attr->tracepoint->system, "syscalls");
}

/* The raw events have every call, so the named ones would count some twice. */
static const struct sift_binding *bindings_for(const struct sift_header *header)
{
	return sift_header_any_event(header, is_named) && !sift_header_any_event(header, is_raw)
	               ? named_bindings
	               : raw_bindings;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	const struct sift_binding *bindings = bindings_for(header);

	for (const struct sift_binding *each = bindings; each->system; each++)
		if (!sift_require_bound(bindings, each->tag, header, RECORDER, err))
			return -1;
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_binding *bindings = bindings_for(pass->header);
	struct sift_text arch = sift_header_text(pass->header, SIFT_FEATURE_ARCH);
	struct syscalls *syscalls = state;

	/* On PowerPC an error's number is positive, with a flag that only the raw events take account of. */
	syscalls->hides_errors = bindings == named_bindings && sift_text_skip(&arch, "ppc");
	syscalls->names = sift_pass_state(pass, &sift_syscall_names_analysis);
	syscalls->clocks = sift_task_clocks_watch(pass);
	return sift_spans_start(&syscalls->spans, pass, &sift_syscall_family, bindings,
	                        sift_find_bound(bindings, bindings[1].tag, pass->header), options);
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct syscalls *syscalls = state;

	sift_spans_review(state, pass);
	if (syscalls->spans.options && bindings_for(pass->header) == named_bindings &&
	    !syscalls->spans.options->choices[0].patterns.len)
		sift_pass_warn(pass,
		               "%s has only the system calls whose own events were chosen; `perfsift "
		               "syscalls record` takes all",
		               pass->header->name);
}

static void free_state(void *state)
{
	struct syscalls *syscalls = state;

	sift_spans_free(&syscalls->spans);
	sift_vec_free(&syscalls->interrupted);
	sift_map_free(&syscalls->exec_callers);
}

const struct sift_analysis sift_syscalls_analysis = {
	.size = sizeof(struct syscalls),
	SIFT_NEEDS(&sift_code_analysis, &sift_syscall_names_analysis),
	SIFT_USES(&sift_task_clocks_analysis),
	SIFT_SPAN_ANALYSIS(sift_syscall_tables),
	.require = require,
	.start = start,
	.take_event = take_event,
	.review = review,
	.free = free_state,
};

static bool has_failed(const struct sift_span *span)
{
	return sift_span_knows(span, SIFT_SYSCALL_ERRORS) && span->figures[SIFT_SYSCALL_ERRORS];
}

const struct sift_span_family sift_syscall_family = {
	.analysis = &sift_syscalls_analysis,
	.noun = "system call",
	.tables = sift_syscall_tables,
	.labels = 1,
	.figures = 6,
	.totals = (const struct sift_span_total[]){ { SIFT_SYSCALL_ERRORS, SIFT_TOTAL_SUM },
	                                            { SIFT_SYSCALL_INTERRUPTED, SIFT_TOTAL_SUM },
	                                            { SIFT_SYSCALL_RUNTIME_NS, SIFT_TOTAL_SUM },
	                                            { SIFT_SYSCALL_RUNNABLE_NS, SIFT_TOTAL_SUM },
	                                            { SIFT_SYSCALL_BLOCKED_NS, SIFT_TOTAL_SUM },
	                                            { SIFT_SYSCALL_UNSPLIT_NS, SIFT_TOTAL_SUM } },
	.aside_title = "The commonest errors",
	.aside_keys = SIFT_BY(NAME) | SIFT_BY_LABEL(SIFT_SYSCALL_ERROR),
	.aside_order = SIFT_SPANS_BY_COUNT,
	.is_aside = has_failed,
};
