#include "tools/flame_waits.h"

#include "export/formats/flame/waits.h"
#include "offcpu/offcpu.h"
#include "offcpu/on_cpu.h"
#include "sched/review.h"
#include "tools/cli/waits.h"

static int draw_on_cpu(const struct sift_on_cpu *on_cpu, struct sift_pass *pass, struct sift_flame *flame,
                       enum sift_flame_side side)
{
	sift_vec_each(time, &on_cpu->stackless) {
		sift_flame_begin_task(flame, time->task, time->comm);
		sift_flame_push(flame, "[on-CPU]", SIFT_FRAME_USER);
		if (sift_flame_end(flame, side, time->weight, pass->err) < 0)
			return -1;
	}
	return sift_flame_add_samples(flame, side, &pass->paths, on_cpu->clock, pass->err);
}

static int draw(struct sift_pass *pass, struct sift_flame *flame, enum sift_flame_side side)
{
	static const char *const titles[][SIFT_SOURCE_NONE] = {
		{ "off-CPU time (source: bpf)", "off-CPU time (source: sched)",
		  "off-CPU time (source: switch)" },
		{ "wall-clock time (source: bpf)", "wall-clock time (source: sched)",
		  "wall-clock time (source: switch)" },
	};
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	const struct sift_on_cpu *on_cpu = sift_pass_state(pass, &sift_on_cpu_analysis);
	bool is_wall = on_cpu;

	if (sift_require_tids(pass, flame->base_name) < 0)
		return -1;
	sift_offcpu_warn(offcpu, pass, false);
	if (!flame->event)
		flame->event = titles[is_wall][offcpu->waits->source];
	flame->sample_noun = is_wall || offcpu->summary.total.sums.accumulations ? "sample" : "wait";
	flame->unit = SIFT_FLAME_NANOSECONDS;
	if (is_wall && draw_on_cpu(on_cpu, pass, flame, side) < 0)
		return -1;
	return sift_flame_pour_waits(&offcpu->summary, flame, side, is_wall, pass->err);
}

int sift_flame_add_waits(struct sift_session *session, struct sift_origin *origin,
                         struct sift_flame_wait_options wanted, struct sift_flame *flame,
                         enum sift_flame_side side)
{
	struct sift_on_cpu on_cpu = { .event = wanted.event };
	struct sift_wait_options waits = { .prefers_sched = wanted.with_wakers };
	struct sift_offcpu_options sums = { .keys = SIFT_FLAME_WAIT_KEYS };
	struct sift_pass pass = { origin, .err = &session->err };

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
		sift_pass_add(&pass, &sift_on_cpu_analysis, &on_cpu);
	return sift_pass_close(&pass, sift_pass_run(&pass) < 0 ? -1 : draw(&pass, flame, side));
}
