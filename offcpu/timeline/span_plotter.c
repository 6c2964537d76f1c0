#include "offcpu/timeline/span_plotter.h"

#include "decode/spans/block.h"
#include "decode/spans/interrupts.h"

#define ENTER "sys_enter_"
#define EXIT "sys_exit_"

static const struct {
	enum sift_slice_kind kind;
	const char *subsystems[5];
} families[] = {
	{ SIFT_SLICE_SYSCALL, { "raw_syscalls", "syscalls" } },
	{ SIFT_SLICE_VM_EXIT, { "kvm" } },
	{ SIFT_SLICE_INTERRUPT, { "irq", "irq_vectors", "ipi", "workqueue", "timer" } },
	{ SIFT_SLICE_LOCK_WAIT, { "lock" } },
	{ SIFT_SLICE_REQUEST, { "block" } },
};

static const struct sift_spans *spans_of(const struct sift_pass *pass, enum sift_slice_kind kind)
{
	return sift_pass_state(pass, sift_span_kinds[kind].family->analysis);
}

bool sift_spans_stand_for(const struct sift_pass *pass, const struct sift_attr *attr)
{
	for (size_t i = 0; attr->tracepoint && i < SIFT_COUNT(families); i++)
		for (size_t j = 0; j < SIFT_COUNT(families[i].subsystems) && families[i].subsystems[j]; j++)
			if (!strcmp(attr->tracepoint->system, families[i].subsystems[j]))
				return spans_of(pass, families[i].kind);
	return false;
}

static enum sift_slice_kind kind_of(const struct sift_span_feed *feed, const struct sift_span *span)
{
	if (feed->kind != SIFT_SLICE_INTERRUPT)
		return feed->kind;
	if (sift_span_is_work(span))
		return SIFT_SLICE_WORK;
	return span->labels[SIFT_INTERRUPT_KIND] == sift_softirq_kind ? SIFT_SLICE_SOFTIRQ
	                                                              : SIFT_SLICE_INTERRUPT;
}

/* How many are around it. One that has no start was never within any. */
static uint32_t depth_of(const struct sift_span *span)
{
	return span->doubt == SIFT_SPAN_NO_START
	               ? 0
	               : sift_container(span, const struct sift_open_span, span)->depth - 1;
}

/* Work that is nested runs within a softirq. The idle tasks of all CPUs are one thread, whose spans would
 * overlap. */
static bool is_of_cpu(enum sift_slice_kind kind, const struct sift_span *span)
{
	return kind == SIFT_SLICE_INTERRUPT || kind == SIFT_SLICE_SOFTIRQ ||
	       (kind == SIFT_SLICE_WORK && depth_of(span)) || !span->task || span->task->tid <= 0;
}

/* Notes @span, and returns whether it is the first of its kind on its disk or in its thread. */
static bool note_first(struct sift_span_plotter *plotter, enum sift_slice_kind kind,
                       const struct sift_span *span)
{
	const uint64_t key[] = { kind,
		                 kind == SIFT_SLICE_REQUEST ? (uintptr_t)span->name : (uintptr_t)span->task };
	size_t known = plotter->firsts.all.len;

	if (kind == SIFT_SLICE_REQUEST || !is_of_cpu(kind, span))
		plotter->timeline->failed |= !sift_keyed_get(&plotter->firsts, key, sizeof key, sizeof key);
	return plotter->firsts.all.len > known;
}

/* For the first span of a thread or a disk: whether nothing else explains why it has no start. */
static bool began_before_trace(const struct sift_span_feed *feed, const struct sift_span *span)
{
	return span->doubt == SIFT_SPAN_NO_START && span->name && !feed->spans->pairing.gap_end &&
	       !(span->task && span->task->born_ns) &&
	       !(feed->kind == SIFT_SLICE_SYSCALL && feed->plotter->has_lone_exit);
}

static void place(struct sift_timeline *timeline, const struct sift_span_feed *feed,
                  const struct sift_span *span, struct sift_slice slice)
{
	struct sift_track *thread = span->task ? sift_timeline_thread(timeline, span->task) : NULL;

	slice.frame = sift_timeline_frame(timeline, span->path);
	if (slice.kind != SIFT_SLICE_REQUEST && !is_of_cpu(slice.kind, span)) {
		sift_timeline_add_span(timeline, thread, slice.kind, depth_of(span), slice, span);
		return;
	}
	slice.thread = thread ? thread->number : 0;
	if (slice.kind == SIFT_SLICE_REQUEST)
		sift_timeline_add_span(timeline, sift_timeline_disk(timeline, span->name), feed->kind, 0,
		                       slice, span);
	else
		sift_timeline_add_span(timeline, sift_timeline_cpu(timeline, span->cpu), feed->kind,
		                       depth_of(span), slice, span);
}

static int take_span(void *state, struct sift_pass *pass SIFT_UNUSED, const void *item)
{
	const struct sift_span_feed *feed = state;
	const struct sift_span *span = item;
	struct sift_span_plotter *plotter = feed->plotter;
	struct sift_slice slice = { span->start_ns, span->end_ns, kind_of(feed, span),
		                    .open = span->doubt == SIFT_SPAN_UNDER_WAY, .cpu = span->cpu };

	if (note_first(plotter, slice.kind, span) && began_before_trace(feed, span)) {
		slice.open = true;
		slice.start_ns = sift_min(sift_waits_start_ns(plotter->waits), span->end_ns);
		slice.cpu = -1;
	}
	if (slice.kind == SIFT_SLICE_REQUEST && sift_span_knows(span, SIFT_BLOCK_QUEUE_NS)) {
		slice.queued_ns = span->figures[SIFT_BLOCK_QUEUE_NS];
		slice.start_ns -= slice.queued_ns;
	}
	if (!sift_timeline_selects(plotter->timeline, span->task, span->cpu, slice.start_ns, slice.end_ns))
		return 0;
	if (span->doubt && !slice.open) {
		plotter->timeline->unmeasured[slice.kind]++;
		plotter->hidden += span->doubt == SIFT_SPAN_IN_GAP || span->doubt == SIFT_SPAN_AMBIGUOUS;
	} else {
		place(plotter->timeline, feed, span, slice);
	}
	return 0;
}

/* What follows @prefix in the name of a tracepoint; NULL if that does not begin so. */
static const char *name_after(const struct sift_attr *attr, const char *prefix)
{
	const char *name = attr->tracepoint ? attr->tracepoint->name : "";

	return sift_starts_with(name, prefix) ? name + strlen(prefix) : NULL;
}

static bool is_lone_exit(const struct sift_header *header, const struct sift_attr *attr)
{
	const char *call = name_after(attr, EXIT);

	if (!call)
		return false;
	sift_vec_each(other, &header->attrs) {
		const char *entered = name_after(*other, ENTER);

		if (entered && !strcmp(entered, call))
			return false;
	}
	return true;
}

void sift_span_plotter_start(struct sift_span_plotter *plotter, struct sift_pass *pass,
                             struct sift_timeline *timeline, const struct sift_waits *waits)
{
	plotter->timeline = timeline;
	plotter->waits = waits;
	sift_vec_each(attr, &pass->header->attrs)
		plotter->has_lone_exit |= is_lone_exit(pass->header, *attr);
	for (size_t i = 0; i < SIFT_COUNT(families); i++) {
		enum sift_slice_kind kind = families[i].kind;

		plotter->feeds[kind] = (struct sift_span_feed){ plotter, kind, spans_of(pass, kind) };
		sift_pass_listen(pass, sift_span_kinds[kind].family->analysis, take_span,
		                 &plotter->feeds[kind]);
	}
}
