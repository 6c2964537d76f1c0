#include "tools/flame_waits.h"

#include "export/formats/flame/samples.h"
#include "export/formats/flame/waits.h"
#include "tools/waiting.h"

struct drawing {
	struct sift_session *session;
	struct sift_waiting waiting;
	struct sift_wait_summary summary;
	bool is_wall;
	struct sift_flame_samples samples; /* with no event, time on the CPU comes from slices */
	uint64_t sample_ns;                /* what one sample stands for, unless its period says */
	SIFT_VEC(uint64_t) slice_ns;       /* by task */
};

static bool tells_time(const struct sift_attr *attr)
{
	return sift_attr_is_clock(attr) ||
	       (attr->flags & SIFT_ATTR_FREQ && attr->sample_period && attr->type != SIFT_TYPE_SOFTWARE &&
	        attr->type != SIFT_TYPE_TRACEPOINT);
}

/* An event that is sampled at a frequency is about as good as a clock. */
static int choose_clock(struct drawing *drawing)
{
	struct sift_session *session = drawing->session;
	const struct sift_header *header = &session->recording->header;
	const char *name = sift_arg(&session->args, "event");
	const struct sift_attr *clock = name ? sift_header_find_event(header, name) : NULL;

	sift_vec_each(attr, &header->attrs)
		if (!name && !clock && tells_time(*attr))
			clock = *attr;
	if (clock ? !tells_time(clock) : name || drawing->waiting.waits.source == SIFT_SOURCE_BPF) {
		sift_error_set(&session->err, SIFT_WRONG_INPUT,
		               "--wall needs samples that tell time on the CPU, and %s has ", header->name);
		sift_header_list_events(header, &session->err);
		sift_error_append(&session->err, "; record and choose cpu-clock, or draw --off-cpu alone");
		return -1;
	}
	if (!clock)
		sift_warn(&session->console,
		          "%s has no clock samples, so time on the CPU has no stacks; add -e cpu-clock",
		          header->name);
	else if (!sift_attr_is_clock(clock))
		drawing->sample_ns = SIFT_SECOND / clock->sample_period;
	if (drawing->sample_ns)
		sift_warn(&session->console,
		          "time on the CPU is estimated from the rate at which %s was sampled", clock->name);
	drawing->samples = (struct sift_flame_samples){ .event = clock, .event_is_fixed = true };
	drawing->waiting.profiling.sampler.skips_hits = !clock;
	return 0;
}

static int take_hit(struct drawing *drawing)
{
	struct sift_profiling *profiling = &drawing->waiting.profiling;
	struct sift_hit *hit = &profiling->sampler.hit;

	hit->period = drawing->sample_ns ? drawing->sample_ns : hit->period;
	return hit->tid ? sift_flame_samples_feed(&drawing->samples, hit, &profiling->stack,
	                                          &drawing->session->err)
	                : 0;
}

static int take_slice(struct drawing *drawing, const struct sift_departure *out)
{
	struct sift_session *session = drawing->session;
	const struct sift_event *event = &session->recording->event;
	uint64_t start_ns = out->arrived_ns, end_ns = event->time;

	if (!out->task || !start_ns || !sift_id_set_has(&session->filter.cpus, event->cpu) ||
	    !sift_filter_clip(&session->filter, &start_ns, &end_ns))
		return 0;
	if (!sift_vec_extend(&drawing->slice_ns, out->task->index + (size_t)1))
		return sift_no_memory(&session->err);
	drawing->slice_ns.at[out->task->index] += end_ns - start_ns;
	return 0;
}

static int take_event(struct drawing *drawing)
{
	struct sift_waiting *waiting = &drawing->waiting;

	for (size_t i = 0; i < waiting->waits.ended_count; i++)
		if (sift_wait_select(&waiting->selection, &waiting->waits.ended[i]) &&
		    sift_wait_summary_add(&drawing->summary, &waiting->waits.ended[i],
		                          &drawing->session->err) < 0)
			return -1;
	return drawing->is_wall && !drawing->samples.event && waiting->step.kind == SIFT_SCHED_SWITCH
	               ? take_slice(drawing, &waiting->step.out)
	               : 0;
}

static int pour_slices(const struct drawing *drawing, struct sift_flame *flame, enum sift_flame_side side)
{
	for (size_t i = 0; i < drawing->slice_ns.len; i++) {
		const struct sift_task *task = drawing->waiting.profiling.sampler.tasks.all.at[i];

		if (!drawing->slice_ns.at[i] || !sift_filter_task(&drawing->session->filter, task))
			continue;
		sift_flame_begin_task(flame, task, task->comm);
		sift_flame_push(flame, "[on-CPU]", SIFT_FRAME_USER);
		if (sift_flame_end(flame, side, (struct sift_amount){ 1, drawing->slice_ns.at[i] },
		                   &drawing->session->err) < 0)
			return -1;
	}
	return 0;
}

static void review(const struct drawing *drawing)
{
	struct sift_session *session = drawing->session;
	const struct sift_waits *waits = &drawing->waiting.waits;
	const struct sift_wait_sums *total = &drawing->summary.total.sums;
	const char *name = session->recording->header.name;

	if (!waits->stack)
		sift_warn(&session->console, "%s has no stacks, so the graph is flat; record with -g", name);
	if (waits->source == SIFT_SOURCE_BPF && drawing->is_wall)
		sift_warn(&session->console, "the source bpf covers only waits that began asleep, so time "
		                             "after preemption is not drawn");
	if (sift_summary_has(&drawing->summary, SIFT_WAITS_BY_WAKER) && !total->splits)
		sift_warn(&session->console, "%s tells no wakers; record with `perf sched record -a -g`",
		          name);
	if (total->gap_waits)
		sift_warn(&session->console, "waits during which records are missing are not drawn; "
		                             "`perfsift offcpu` counts them");
}

static int draw(struct drawing *drawing, struct sift_flame *flame, enum sift_flame_side side)
{
	static const char *const titles[][SIFT_SOURCE_NONE] = {
		{ "off-CPU time (source: bpf)", "off-CPU time (source: sched)",
		  "off-CPU time (source: switch)" },
		{ "wall-clock time (source: bpf)", "wall-clock time (source: sched)",
		  "wall-clock time (source: switch)" },
	};
	struct sift_session *session = drawing->session;
	int rc;

	while ((rc = sift_waiting_next(&drawing->waiting, &session->err)) > 0)
		if ((rc == SIFT_SAMPLED_HIT ? take_hit : take_event)(drawing) < 0)
			return -1;
	if (rc < 0 || sift_waiting_check_tids(&drawing->waiting, session) < 0 ||
	    sift_wait_summary_finish(&drawing->summary, &session->filter, &session->err) < 0)
		return -1;
	review(drawing);
	flame->event = flame->event ? flame->event : titles[drawing->is_wall][drawing->waiting.waits.source];
	flame->sample_noun =
		drawing->is_wall || drawing->summary.total.sums.accumulations ? "sample" : "wait";
	flame->unit = SIFT_FLAME_NANOSECONDS;
	if (sift_flame_samples_pour(&drawing->samples, flame, side, &session->err) < 0 ||
	    pour_slices(drawing, flame, side) < 0)
		return -1;
	return sift_flame_pour_waits(&drawing->summary, flame, side, drawing->is_wall, &session->err);
}

int sift_flame_add_waits(struct sift_session *session, struct sift_flame *flame, enum sift_flame_side side,
                         const char *path)
{
	struct drawing drawing = { session,
		                   .summary.keys = 1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_STACK,
		                   .is_wall = sift_arg(&session->args, "wall") };
	int rc = -1;

	if (sift_arg(&session->args, "wakers"))
		drawing.summary.keys |= 1 << SIFT_WAITS_BY_WAKER | 1 << SIFT_WAITS_BY_WAKER_STACK;
	if (sift_waiting_open(&drawing.waiting, session, path, SIFT_NEEDS_STACKS) == 0 &&
	    (!drawing.is_wall || choose_clock(&drawing) == 0))
		rc = draw(&drawing, flame, side);
	sift_vec_free(&drawing.slice_ns);
	sift_flame_samples_free(&drawing.samples);
	sift_wait_summary_free(&drawing.summary);
	return sift_waiting_close(&drawing.waiting, session, rc);
}
