#include "tools/flame_waits.h"

#include "decode/analyses/stack_sums.h"
#include "export/formats/flame/waits.h"
#include "offcpu/offcpu.h"
#include "sched/review.h"
#include "sched/stays.h"
#include "tools/cli/waits.h"

#define RECORD_FOR_WALL "record with `perfsift record --off-cpu -g -e cpu-clock`"

/* What turns a thread's counts of cycles, or the like, into time. */
struct thread_time {
	const struct sift_task *task;
	uint64_t run_ns, count;
};

struct drawing {
	struct sift_flame_wait_options wanted;
	const struct sift_attr *clock;        /* if NULL, time on the CPU comes from slices */
	SIFT_VEC(struct thread_time) threads; /* by task index, if that counts cycles or the like */
	bool has_run_times;

	struct sift_flame *flame;
	enum sift_flame_side side;
};

static bool tells_time(const struct sift_attr *attr)
{
	return sift_attr_is_clock(attr) ||
	       (attr->flags & SIFT_ATTR_FREQ && attr->sample_period && attr->type != SIFT_TYPE_SOFTWARE &&
	        attr->type != SIFT_TYPE_TRACEPOINT);
}

/* A clock comes first, since it needs no context switches. NULL if no event tells time. */
static const struct sift_attr *default_clock(const struct sift_header *header)
{
	sift_vec_each(attr, &header->attrs)
		if (sift_attr_is_clock(*attr))
			return *attr;
	sift_vec_each(attr, &header->attrs)
		if (tells_time(*attr))
			return *attr;
	return NULL;
}

static int choose_clock(struct drawing *drawing, struct sift_pass *pass)
{
	const struct sift_waits *waits = sift_pass_state(pass, &sift_waits_analysis);
	const struct sift_header *header = pass->header;
	const char *name = drawing->wanted.event;
	const struct sift_attr *clock = name ? sift_header_find_event(header, name) : default_clock(header);

	if (clock ? !tells_time(clock) : name || waits->source == SIFT_SOURCE_BPF) {
		sift_error_set(pass->err, SIFT_WRONG_INPUT,
		               "--wall needs samples that tell time on the CPU, and %s has ", header->name);
		sift_header_list_events(header, pass->err);
		sift_error_append(pass->err, "; " RECORD_FOR_WALL ", or draw --off-cpu alone");
		return -1;
	}
	if (!clock)
		sift_pass_warn(pass,
		               "%s has no clock samples, so time on the CPU has no stacks; record with -g -e "
		               "cpu-clock",
		               header->name);
	if (clock && clock->flags & (SIFT_ATTR_EXCLUDE_KERNEL | SIFT_ATTR_EXCLUDE_USER))
		sift_pass_warn(
			pass,
			"%s does not sample both the kernel and user space, so some time on the CPU is not "
			"drawn",
			clock->name);
	drawing->clock = clock;
	return 0;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct drawing *drawing = state;

	if (!hit->tid || hit->attr != drawing->clock)
		return 0;
	return sift_sum_sample(pass, hit, hit->period) ? 0 : -1;
}

static int draw_stackless(struct drawing *drawing, const struct sift_task *task, const char *comm,
                          uint64_t ns, struct sift_error *err)
{
	sift_flame_begin_task(drawing->flame, task, comm);
	sift_flame_push(drawing->flame, "[on-CPU]", SIFT_FRAME_USER);
	return sift_flame_end(drawing->flame, drawing->side, (struct sift_weight){ ns, 1 }, err);
}

/* NULL when out of memory. */
static struct thread_time *time_of(struct drawing *drawing, const struct sift_task *task)
{
	if (!sift_vec_extend(&drawing->threads, task->index + (size_t)1))
		return NULL;
	drawing->threads.at[task->index].task = task;
	return &drawing->threads.at[task->index];
}

static int take_stay(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_stay *stay = item;
	struct drawing *drawing = state;
	uint64_t start_ns = stay->start_ns, end_ns = stay->end_ns;
	struct thread_time *thread;

	if (!stay->is_selected || !sift_filter_clip(pass->filter, &start_ns, &end_ns) || start_ns == end_ns)
		return 0;
	if (!drawing->clock)
		return draw_stackless(drawing, stay->task, stay->comm, end_ns - start_ns, pass->err);
	if (!(thread = time_of(drawing, stay->task)))
		return sift_no_memory(pass->err);
	thread->run_ns += end_ns - start_ns;
	drawing->has_run_times = true;
	return 0;
}

/*
 * The kernel shortens the period of a thread that often sleeps, so the number of its samples overstates its
 * time. Its run time is shared out by their periods instead.
 */
static int share_run_times(struct drawing *drawing, struct sift_paths *paths, struct sift_error *err)
{
	sift_vec_each(sum, &paths->by_owner.all) {
		struct thread_time *thread = time_of(drawing, paths->owners.at[sum->owner]->task);

		if (!thread)
			return sift_no_memory(err);
		if (__builtin_add_overflow(thread->count, sum->weight.period, &thread->count))
			return sift_too_heavy(err);
	}
	sift_vec_each(sum, &paths->by_owner.all) {
		const struct thread_time *thread =
			&drawing->threads.at[paths->owners.at[sum->owner]->task->index];

		sum->weight.period =
			(long double)thread->run_ns * sum->weight.period / sift_max(thread->count, 1);
	}
	sift_vec_each(thread, &drawing->threads)
		if (thread->run_ns && !thread->count &&
		    draw_stackless(drawing, thread->task, thread->task->comm, thread->run_ns, err) < 0)
			return -1;
	return 0;
}

static int turn_counts_into_time(struct drawing *drawing, struct sift_pass *pass)
{
	const struct sift_attr *event = drawing->clock;

	if (!event || sift_attr_is_clock(event))
		return 0;
	/* Waits that began asleep do not give run times: the rest of a thread's life includes preemption. */
	if (!drawing->has_run_times && pass->paths.by_owner.all.len)
		return sift_fail(pass->err, SIFT_WRONG_INPUT,
		                 "--wall cannot turn samples of %s into time, because no context switches in "
		                 "%s tell how long their threads ran; " RECORD_FOR_WALL
		                 ", or draw --off-cpu alone",
		                 event->name, pass->header->name);
	return share_run_times(drawing, &pass->paths, pass->err);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct drawing *drawing = state;

	if (choose_clock(drawing, pass) < 0)
		return -1;
	if (drawing->clock && sift_attr_is_clock(drawing->clock))
		return 0;
	return sift_stays_listen(pass, (struct sift_listener){ take_stay, drawing });
}

static const struct sift_analysis time_on_cpu = {
	SIFT_NEEDS(&sift_offcpu_analysis, &sift_stays_analysis),
	.start = start,
	.take_sample = take_sample,
};

static int draw(struct drawing *drawing, struct sift_pass *pass)
{
	static const char *const titles[][SIFT_SOURCE_NONE] = {
		{ "off-CPU time (source: bpf)", "off-CPU time (source: sched)",
		  "off-CPU time (source: switch)" },
		{ "wall-clock time (source: bpf)", "wall-clock time (source: sched)",
		  "wall-clock time (source: switch)" },
	};
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	struct sift_flame *flame = drawing->flame;
	bool is_wall = drawing->wanted.is_wall;

	if (sift_require_tids(pass, flame->base_name) < 0 || turn_counts_into_time(drawing, pass) < 0)
		return -1;
	sift_offcpu_warn(offcpu, pass, false);
	if (!flame->event)
		flame->event = titles[is_wall][offcpu->waits->source];
	flame->sample_noun = is_wall || offcpu->summary.total.sums.accumulations ? "sample" : "wait";
	flame->unit = SIFT_FLAME_NANOSECONDS;
	if (sift_flame_add_samples(flame, drawing->side, &pass->paths, drawing->clock, pass->err) < 0)
		return -1;
	return sift_flame_pour_waits(&offcpu->summary, flame, drawing->side, is_wall, pass->err);
}

int sift_flame_add_waits(struct sift_session *session, struct sift_origin *origin,
                         struct sift_flame_wait_options wanted, struct sift_flame *flame,
                         enum sift_flame_side side)
{
	struct drawing drawing = { wanted, .flame = flame, .side = side };
	struct sift_wait_options waits = { .prefers_sched = wanted.with_wakers };
	struct sift_offcpu_options sums = { .keys = SIFT_FLAME_WAIT_KEYS };
	struct sift_pass pass = { origin, .err = &session->err };
	int rc;

	if (!wanted.is_wall && wanted.event)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-e chooses samples, which only --wall draws beside waits");
	if (sift_wait_options_parse(&waits, &session->args.common, &session->err) < 0)
		return -1;
	if (wanted.with_wakers)
		sums.keys |= 1 << SIFT_WAITS_BY_WAKER | 1 << SIFT_WAITS_BY_WAKER_STACK;
	sift_pass_add(&pass, &sift_waits_analysis, &waits);
	sift_pass_add(&pass, &sift_offcpu_analysis, &sums);
	if (wanted.is_wall)
		sift_pass_add(&pass, &time_on_cpu, &drawing);
	rc = sift_pass_run(&pass) < 0 ? -1 : draw(&drawing, &pass);
	sift_vec_free(&drawing.threads);
	return sift_pass_close(&pass, rc);
}
