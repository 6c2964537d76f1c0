#include "tools/delay_gate.h"

#include "export/formats/plain.h"

static bool has_delay(const struct sift_pass *pass, const struct sift_task *task)
{
	const struct sift_task_delays *delays = sift_pass_state(pass, &sift_task_delays_analysis);

	for (const struct sift_latency_sums *sums = sift_delays_of(delays, task); sums; sums = sums->earlier)
		if (sums->verdicts[SIFT_MEASURED])
			return true;
	return false;
}

static struct sift_worst_delay find_worst(const struct sift_pass *pass, const struct sift_latency *latency)
{
	const struct sift_latency_row *total = &latency->total;
	struct sift_worst_delay worst = { total->worst, NULL, total->sums.max_end_ns - total->sums.max_ns,
		                          total->sums.max_ns, false };

	sift_vec_each(task, &pass->tasks.all) {
		struct sift_open_delay open = sift_sched_open_delay(latency->delays->sched, *task);

		if (open.seen_until_ns - open.start_ns > worst.ns && sift_filter_task(pass->filter, *task) &&
		    sift_filter_moment(pass->filter, open.seen_until_ns, open.cpu))
			worst = (struct sift_worst_delay){ *task, NULL, open.start_ns,
				                           open.seen_until_ns - open.start_ns, true };
	}
	return worst;
}

int sift_delay_gate_take(struct sift_gate *gate, const struct sift_pass *pass, struct sift_worst_delay *worst,
                         bool is_baseline)
{
	const struct sift_latency *latency = sift_pass_state(pass, &sift_latency_analysis);
	struct sift_pool *pool = &gate->input->inputs->pool;
	struct sift_worst_delay own = find_worst(pass, latency);

	if (own.ns > worst->ns) {
		*worst = own;
		worst->task = sift_pool_task(pool, own.task);
		worst->tag = pool->source;
	}
	return is_baseline ? 0 : sift_gate_cover(gate, pass, has_delay, latency->delays->sched->cpus.len);
}

static struct sift_figures figures_of(const struct sift_latency_row *row)
{
	if (!row)
		return (struct sift_figures){ 0 };
	return (struct sift_figures){ { row->sums.max_ns, row->p99_ns, row->p50_ns,
		                        sift_latency_average(&row->sums), row->sums.total_ns,
		                        row->sums.verdicts[SIFT_MEASURED] } };
}

static void check_row(struct sift_gate *gate, const struct sift_latency_pair *pair)
{
	const struct sift_latency_row *row = pair->after;
	struct sift_figures now = figures_of(row), before = figures_of(pair->before);

	sift_put_string(&gate->subject, "the delays");
	if (row->name)
		sift_putf(&gate->subject, " of %s", row->name);
	if (row->key.tag) {
		sift_put_string(&gate->subject, " on ");
		sift_put_tag(&gate->subject, row->key.tag);
	}
	sift_gate_check(gate, row->key.tag, &now, &before);
}

static void put_task(struct sift_writer *w, const struct sift_worst_delay *worst)
{
	sift_putf(w, "%s (tid %d)", worst->task->comm ? worst->task->comm : "a task", worst->task->tid);
}

/* Says where to look, which a row cannot. */
static void name_longest(struct sift_gate *gate, const struct sift_worst_delay *worst,
                         const struct sift_limit *limit)
{
	struct sift_writer *w = &gate->subject;

	put_task(w, worst);
	sift_putf(w, " waited %s%s for a CPU from %s", worst->is_open ? "at least " : "",
	          sift_duration(worst->ns).text, sift_seconds(worst->start_ns, 9).text);
	if (gate->session->has_many)
		sift_putf(w, " in %s", worst->tag->path);
	sift_error_set(&gate->session->breach, SIFT_OK, "%.*s, which is more than --fail-above %.*s",
	               SIFT_TEXT_ARGS(sift_writer_text(w)), SIFT_TEXT_ARGS(limit->text));
}

int sift_delay_gate_check(struct sift_gate *gate, const sift_latency_pairs *pairs,
                          const struct sift_worst_delay *worst, const struct sift_worst_delay *worst_before)
{
	const struct sift_limit *ceiling = sift_gate_ceiling(gate);

	sift_vec_each(pair, pairs)
		if (pair->after)
			check_row(gate, pair);
	if (worst->is_open) {
		sift_put_string(&gate->subject, "a delay of ");
		put_task(&gate->subject, worst);
		sift_gate_check_unended(gate, worst->ns, worst_before->ns);
	}
	if (sift_gate_finish(gate) < 0)
		return -1;
	if (ceiling && worst->ns > ceiling->amount)
		name_longest(gate, worst, ceiling);
	return sift_writer_check(&gate->subject, &gate->session->err);
}
