#include "tools/flame_waits.h"

#include "decode/analyses/stack_sums.h"
#include "export/formats/flame/waits.h"
#include "offcpu/offcpu.h"
#include "sched/review.h"
#include "sched/stays.h"
#include "tools/cli/waits.h"

struct drawing {
	struct sift_flame_wait_options wanted;
	const struct sift_attr *clock; /* if NULL, time on the CPU comes from slices */
	uint64_t sample_ns;            /* what one sample stands for, unless its period says */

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
static int choose_clock(struct drawing *drawing, struct sift_pass *pass)
{
	const struct sift_waits *waits = sift_pass_state(pass, &sift_waits_analysis);
	const struct sift_header *header = pass->header;
	const char *name = drawing->wanted.event;
	const struct sift_attr *clock = name ? sift_header_find_event(header, name) : NULL;

	sift_vec_each(attr, &header->attrs)
		if (!name && !clock && tells_time(*attr))
			clock = *attr;
	if (clock ? !tells_time(clock) : name || waits->source == SIFT_SOURCE_BPF) {
		sift_error_set(pass->err, SIFT_WRONG_INPUT,
		               "--wall needs samples that tell time on the CPU, and %s has ", header->name);
		sift_header_list_events(header, pass->err);
		sift_error_append(pass->err, "; record and choose cpu-clock, or draw --off-cpu alone");
		return -1;
	}
	if (!clock)
		sift_pass_warn(pass,
		               "%s has no clock samples, so time on the CPU has no stacks; add -e cpu-clock",
		               header->name);
	else if (!sift_attr_is_clock(clock))
		drawing->sample_ns = SIFT_SECOND / clock->sample_period;
	if (clock && clock->flags & (SIFT_ATTR_EXCLUDE_KERNEL | SIFT_ATTR_EXCLUDE_USER))
		sift_pass_warn(
			pass,
			"%s does not sample both the kernel and user space, so some time on the CPU is not "
			"drawn",
			clock->name);
	if (clock && drawing->sample_ns)
		sift_pass_warn(pass, "time on the CPU is estimated from the rate at which %s was sampled",
		               clock->name);
	drawing->clock = clock;
	return 0;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct drawing *drawing = state;

	if (!hit->tid || hit->attr != drawing->clock)
		return 0;
	return sift_sum_sample(pass, hit, drawing->sample_ns ? drawing->sample_ns : hit->period) ? 0 : -1;
}

static int take_stay(void *state, struct sift_pass *pass, const struct sift_stay *stay)
{
	struct drawing *drawing = state;
	uint64_t start_ns = stay->start_ns, end_ns = stay->end_ns;

	if (!stay->is_selected || !sift_filter_clip(pass->filter, &start_ns, &end_ns) || start_ns == end_ns)
		return 0;
	sift_flame_begin_task(drawing->flame, stay->task, stay->comm);
	sift_flame_push(drawing->flame, "[on-CPU]", SIFT_FRAME_USER);
	return sift_flame_end(drawing->flame, drawing->side, (struct sift_weight){ end_ns - start_ns, 1 },
	                      pass->err);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct drawing *drawing = state;

	if (choose_clock(drawing, pass) < 0)
		return -1;
	return drawing->clock ? 0
	                      : sift_stays_listen(pass, (struct sift_stay_listener){ take_stay, drawing });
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

	if (sift_require_tids(pass, flame->base_name) < 0)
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
	return sift_pass_close(&pass, rc);
}
