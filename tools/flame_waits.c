#include "tools/flame_waits.h"

#include "export/formats/flame/samples.h"
#include "export/formats/flame/waits.h"
#include "tools/tids.h"
#include "tools/waiting.h"

struct holder {
	const struct sift_task *task;
	uint64_t since; /* 0 until the CPU switches */
};

struct drawing {
	struct sift_session *session;
	struct sift_waiting waiting;
	struct sift_wait_summary summary;
	bool is_wall;
	struct sift_flame_samples samples; /* with no event, time on the CPU comes from slices */
	uint64_t sample_ns;                /* what one sample stands for, unless its period says */
	SIFT_VEC(struct holder) holders;   /* by CPU */
	struct sift_flame *flame;
	enum sift_flame_side side;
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
	if (clock && clock->flags & (SIFT_ATTR_EXCLUDE_KERNEL | SIFT_ATTR_EXCLUDE_USER))
		sift_warn(&session->console,
		          "%s does not sample both the kernel and user space, so some time on the CPU is not "
		          "drawn",
		          clock->name);
	if (clock && drawing->sample_ns)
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

static int draw_slice(struct drawing *drawing, struct holder holder, int32_t cpu, uint64_t end_ns)
{
	struct sift_session *session = drawing->session;

	if (!holder.task || !holder.since || !sift_id_set_has(&session->filter.cpus, cpu) ||
	    !sift_filter_task(&session->filter, holder.task) ||
	    !sift_filter_clip(&session->filter, &holder.since, &end_ns) || holder.since == end_ns)
		return 0;
	sift_flame_begin_task(drawing->flame, holder.task, holder.task->comm);
	sift_flame_push(drawing->flame, "[on-CPU]", SIFT_FRAME_USER);
	return sift_flame_end(drawing->flame, drawing->side, (struct sift_amount){ 1, end_ns - holder.since },
	                      &session->err);
}

/* A hog may hold its CPU from the trace's start or to its end, so those slices count too. */
static int take_switch(struct drawing *drawing, const struct sift_event *event,
                       const struct sift_sched_step *step)
{
	const struct sift_sched *sched = &drawing->waiting.sched;
	struct holder left = { step->out.task, step->out.arrived_ns };

	if (!sched->by_records) {
		if (!sift_vec_extend(&drawing->holders, event->cpu + (size_t)1))
			return sift_no_memory(&drawing->session->err);
		if (!drawing->holders.at[event->cpu].since)
			left.since = sift_sched_first_held_since(sched, event->cpu);
		drawing->holders.at[event->cpu] = (struct holder){ step->in.task, event->time };
	}
	return draw_slice(drawing, left, event->cpu, event->time);
}

static int draw_last_slices(struct drawing *drawing)
{
	const struct sift_sched *sched = &drawing->waiting.sched;

	for (int32_t cpu = 0; (size_t)cpu < drawing->holders.len && !sched->mismatches; cpu++) {
		struct holder holder = drawing->holders.at[cpu];

		if (holder.since >= sift_sched_missing_until(sched) && sift_sched_holder_stayed(sched, cpu) &&
		    draw_slice(drawing, holder, cpu, sift_health_last_ns(sched->header->health)) < 0)
			return -1;
	}
	return 0;
}

static int take_event(struct drawing *drawing)
{
	struct sift_waiting *waiting = &drawing->waiting;

	for (size_t i = 0; i < waiting->waits.ended_count; i++)
		if (sift_wait_select(&waiting->selection, &waiting->waits.ended[i]) &&
		    sift_filter_identity(&drawing->session->filter, waiting->waits.ended[i].task) &&
		    sift_wait_summary_add(&drawing->summary, &waiting->waits.ended[i],
		                          &drawing->session->err) < 0)
			return -1;
	return drawing->is_wall && !drawing->samples.event && waiting->step.kind == SIFT_SCHED_SWITCH
	               ? take_switch(drawing, &drawing->session->recording->event, &waiting->step)
	               : 0;
}

static int draw(struct drawing *drawing)
{
	static const char *const titles[][SIFT_SOURCE_NONE] = {
		{ "off-CPU time (source: bpf)", "off-CPU time (source: sched)",
		  "off-CPU time (source: switch)" },
		{ "wall-clock time (source: bpf)", "wall-clock time (source: sched)",
		  "wall-clock time (source: switch)" },
	};
	struct sift_session *session = drawing->session;
	struct sift_flame *flame = drawing->flame;
	int rc;

	while ((rc = sift_waiting_next(&drawing->waiting, &session->err)) > 0)
		if ((rc == SIFT_SAMPLED_HIT ? take_hit : take_event)(drawing) < 0)
			return -1;
	if (rc < 0 ||
	    sift_require_tids(session, &drawing->waiting.sched, sift_arg(&session->args, "diff")) < 0 ||
	    sift_wait_summary_finish(&drawing->summary, &session->filter, &session->err) < 0)
		return -1;
	sift_waiting_review(&drawing->waiting, session, &drawing->summary, false);
	flame->event = flame->event ? flame->event : titles[drawing->is_wall][drawing->waiting.waits.source];
	flame->sample_noun =
		drawing->is_wall || drawing->summary.total.sums.accumulations ? "sample" : "wait";
	flame->unit = SIFT_FLAME_NANOSECONDS;
	if (sift_flame_samples_pour(&drawing->samples, flame, drawing->side, &session->err) < 0 ||
	    draw_last_slices(drawing) < 0)
		return -1;
	return sift_flame_pour_waits(&drawing->summary, flame, drawing->side, drawing->is_wall,
	                             &session->err);
}

int sift_flame_add_waits(struct sift_session *session, struct sift_flame *flame, enum sift_flame_side side,
                         const char *path)
{
	bool with_wakers = sift_arg(&session->args, "wakers");
	struct drawing drawing = { session, .is_wall = sift_arg(&session->args, "wall"), .flame = flame,
		                   .side = side };
	int rc = -1;

	if (!drawing.is_wall && sift_arg(&session->args, "event"))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-e chooses samples, which only --wall draws beside waits");
	drawing.summary.keys = 1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_NAME | 1 << SIFT_WAITS_BY_STACK;
	if (with_wakers)
		drawing.summary.keys |= 1 << SIFT_WAITS_BY_WAKER | 1 << SIFT_WAITS_BY_WAKER_STACK;
	if (sift_waiting_open(&drawing.waiting, session, path,
	                      SIFT_NEEDS_STACKS | (with_wakers ? SIFT_NEEDS_WAKERS : 0)) == 0 &&
	    (!drawing.is_wall || choose_clock(&drawing) == 0))
		rc = draw(&drawing);
	sift_vec_free(&drawing.holders);
	sift_flame_samples_free(&drawing.samples);
	sift_wait_summary_free(&drawing.summary);
	return sift_waiting_close(&drawing.waiting, session, rc);
}
