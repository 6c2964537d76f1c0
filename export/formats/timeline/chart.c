#include "export/formats/timeline/chart.h"

#include "export/formats/flame/waits.h"
#include "offcpu/offcpu.h"
#include "offcpu/timeline/plotter.h"

/* Of the @waits, or if that is NULL of the samples of @event. */
static int add_flame(struct sift_chart *chart, struct sift_pass *pass, struct sift_flame model,
                     const struct sift_attr *event, const struct sift_wait_summary *waits)
{
	struct sift_error *err = pass->err;
	struct sift_flame *flame;

	if (waits && (!waits->has_stacks || !sift_sums_at_least_ns(&waits->total.sums)))
		return 0;
	model.title = model.event;
	if (!sift_vec_push(&chart->flames, model))
		return sift_no_memory(err);
	flame = &chart->flames.at[chart->flames.len - 1];
	if ((!waits ? sift_flame_add_samples(flame, SIFT_FLAME_MAIN, &pass->paths, event, err)
	            : sift_flame_pour_waits(waits, flame, SIFT_FLAME_MAIN, false, err)) < 0)
		return -1;
	return sift_flame_finish(flame, err);
}

static int add_flames(struct sift_chart *chart, struct sift_pass *pass)
{
	const struct sift_plotter *plotter = sift_pass_state(pass, &sift_timeline_analysis);
	const struct sift_offcpu *offcpu = sift_pass_state(pass, &sift_offcpu_analysis);
	struct sift_flame off_cpu = { .event = "off-CPU time", .unit = SIFT_FLAME_NANOSECONDS };

	if (plotter->has_instructions &&
	    add_flame(chart, pass, (struct sift_flame){ .event = "Intel PT", .sample_noun = "instruction" },
	              NULL, NULL) < 0)
		return -1;
	sift_vec_each(event, &plotter->sampled)
		if (*event && add_flame(chart, pass,
		                        (struct sift_flame){ .event = (*event)->name,
		                                             .sample_noun = "sample",
		                                             .unit = sift_attr_counts_time(*event)
		                                                             ? SIFT_FLAME_NANOSECONDS
		                                                             : SIFT_FLAME_EVENTS },
		                        *event, NULL) < 0)
			return -1;
	if (!offcpu)
		return 0;
	off_cpu.sample_noun = offcpu->summary.total.sums.accumulations ? "sample" : "wait";
	return add_flame(chart, pass, off_cpu, NULL, &offcpu->summary);
}

int sift_chart_read(struct sift_chart *chart, struct sift_origin *origin, bool with_flames,
                    struct sift_error *err)
{
	static const struct sift_offcpu_options sums = { .keys = SIFT_FLAME_WAIT_KEYS };
	struct sift_plotter plotter = { .timeline = &chart->timeline };
	struct sift_pass pass = { origin, err, .leaves_out = true, .wants_symbols = true };
	int rc;

	if (with_flames)
		sift_pass_add(&pass, &sift_offcpu_analysis, &sums);
	sift_pass_add(&pass, &sift_timeline_analysis, &plotter);
	rc = sift_pass_run(&pass);
	if (!rc && with_flames)
		rc = add_flames(chart, &pass);
	return sift_pass_close(&pass, rc);
}

void sift_chart_free(struct sift_chart *chart)
{
	sift_timeline_free(&chart->timeline);
	sift_vec_each(flame, &chart->flames)
		sift_flame_free(flame);
	sift_vec_free(&chart->flames);
}
