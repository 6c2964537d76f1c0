#include "export/waits/words.h"

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

#define KERNEL_FRAMES 2
#define USER_FRAMES 4

void sift_put_task(struct sift_writer *w, const struct sift_task *task)
{
	sift_put_printable(w, sift_text_of(task->comm ? task->comm : "a task"));
	if (task->tid >= 0)
		sift_putf(w, " (%d)", task->tid);
}

void sift_put_waker(struct sift_writer *w, const struct sift_readying *readying)
{
	if (readying->waker)
		sift_put_task(w, readying->waker);
	else if (!readying->waker_kind)
		sift_put_string(w, "an unknown waker");
	else
		sift_put_string(w, readying->waker_kind == SIFT_WAKER_SOFTIRQ ? "a softirq" : "an interrupt");
}

void sift_put_cause(struct sift_writer *w, enum sift_why cause, enum sift_evidence evidence,
                    const char *detail, const struct sift_task *culprit)
{
	/* Without a detail, and before one. */
	static const char *const phrases[SIFT_WHYS][2] = {
		[SIFT_WHY_RUNNING] = { "running", "running, mostly in " },
		[SIFT_WHY_IRQ] = { "held up by interrupts", "held up by the interrupt " },
		[SIFT_WHY_CPU] = { "waiting for a CPU", NULL },
		[SIFT_WHY_WAKEUP] = { "waiting for an idle CPU to wake", NULL },
		[SIFT_WHY_THROTTLED] = { "throttled by a CPU quota", "throttled by the CPU quota of " },
		[SIFT_WHY_DISK] = { "waiting for a disk", "waiting for the disk " },
		[SIFT_WHY_MEMORY] = { "short of memory", NULL },
		[SIFT_WHY_NETWORK] = { "waiting for the network", NULL },
		[SIFT_WHY_TIMER] = { "sleeping on a timer", NULL },
		[SIFT_WHY_DEVICE] = { "waiting for an interrupt", "waiting for the interrupt " },
		[SIFT_WHY_STOPPED] = { "stopped", "stopped by a " },
		[SIFT_WHY_UNKNOWN] = { "held up by something unknown", NULL },
	};

	if (evidence == SIFT_BY_GIVING_WAY) {
		sift_put_string(w, "throttled by the limit on real-time tasks");
	} else if (sift_lack_is_in_delay(evidence)) {
		sift_put_string(w, "runnable, with nobody to blame");
	} else if (detail && phrases[cause][1]) {
		sift_put_string(w, phrases[cause][1]);
		sift_put_printable(w, sift_text_of(detail));
	} else {
		sift_put_string(w, phrases[cause][0]);
	}
	if (!culprit)
		return;
	sift_put_string(w, cause == SIFT_WHY_CPU             ? " behind "
	                   : evidence == SIFT_BY_STOP_SIGNAL ? " from "
	                                                     : " until released by ");
	sift_put_task(w, culprit);
}

void sift_put_absence(struct sift_writer *w, const struct sift_wait *wait)
{
	sift_put_task(w, wait->task);
	sift_putf(w, " was off the CPU for %s%s", sift_wait_is_open(wait) ? "at least " : "",
	          sift_duration(sift_wait_length(wait)).text);
	if (wait->state && wait->state != SIFT_ASLEEP)
		sift_putf(w, " in state %c", wait->state);
}

const char *sift_openness_words(const struct sift_wait *wait)
{
	if (wait->kind == SIFT_WAIT_OPEN_THROUGHOUT)
		return "began before the trace, and had not ended when the trace did";
	return wait->kind == SIFT_WAIT_OPEN_AT_END ? "had not ended when the trace did"
	                                           : "began before the trace did";
}

static bool is_scheduler_or_tracing(const struct sift_stack_frame *frame)
{
	static const char *const starts[] = {
		"__schedule",    "schedule",     "preempt_schedule",      "perf_trace_",
		"__traceiter_",  "trace_event_", "try_to_wake_up",        "ttwu_",
		"wake_up_",      "__wake_up",    "default_wake_function", "autoremove_wake_function",
		"bpf_",          "__bpf_",       "syscall_trace_enter",   "do_syscall_64",
		"entry_SYSCALL_"
	};

	if (!frame->symbol || !sift_location_in_kernel(frame->location))
		return false;
	for (size_t i = 0; i < SIFT_COUNT(starts); i++)
		if (sift_starts_with(frame->symbol->name, starts[i]))
			return true;
	return false;
}

const struct sift_path *sift_telling_frame(const struct sift_path *path)
{
	while (sift_path_caller(path) && is_scheduler_or_tracing(sift_path_frame(path)))
		path = sift_path_caller(path);
	return path;
}

void sift_put_frame_name(struct sift_writer *w, const struct sift_stack_frame *frame)
{
	const struct sift_dso *dso = frame->location->dso;
	const char *name = frame->symbol ? frame->symbol->name : dso ? dso->short_name : "unknown";
	bool bracketed = !frame->symbol && *name != '[';

	sift_put_string(w, bracketed ? "[" : "");
	sift_put_printable(w, sift_text_of(name));
	sift_put_string(w, bracketed ? "]" : "");
}

/* Of the C library's frames, only the one that the program called says anything. */
static bool is_within_libc(const struct sift_path *path)
{
	const struct sift_dso *dso = sift_path_frame(path)->location->dso;

	return dso && sift_path_caller(path) &&
	       sift_path_frame(sift_path_caller(path))->location->dso == dso &&
	       sift_starts_with(dso->short_name, "libc.");
}

/* A run of nameless frames in one binary says no more than its first. */
void sift_put_stack_in_brief(struct sift_writer *w, const struct sift_path *path)
{
	unsigned user_left = USER_FRAMES, kernel_left = KERNEL_FRAMES;
	const struct sift_stack_frame *last = NULL;
	bool skipped = false;

	for (path = sift_telling_frame(path); path && user_left; path = sift_path_caller(path)) {
		const struct sift_stack_frame *frame = sift_path_frame(path);
		unsigned *left = sift_location_in_kernel(frame->location) ? &kernel_left : &user_left;

		if (is_within_libc(path) && user_left == USER_FRAMES)
			continue;
		if (last && !last->symbol && !frame->symbol && last->location->dso == frame->location->dso)
			continue;
		if (!*left) {
			skipped = true;
			continue;
		}
		--*left;
		sift_put_string(w, !last ? "" : skipped ? " < ... < " : " < ");
		sift_put_frame_name(w, frame);
		skipped = false;
		last = frame;
	}
}

void sift_put_stack_line(struct sift_writer *w, size_t indent, const char *words,
                         const struct sift_path *path)
{
	if (!path)
		return;
	sift_putf(w, "%*s%s", (int)indent, "", words);
	sift_put_stack_in_brief(w, path);
	sift_put_char(w, '\n');
}
