#include "offcpu/why/explanation.h"

static int64_t order_of(const struct sift_task *task)
{
	return task ? (int64_t)task->index : -1;
}

static int compare_findings(const void *left, const void *right)
{
	const struct sift_tally_row *a = left, *b = right;
	int rc = sift_compare(b->ns, a->ns);

	rc = rc ? rc : sift_compare(a->longest_start_ns, b->longest_start_ns);
	return rc ? rc : sift_compare(a->blame.cause, b->blame.cause);
}

/* Each task's samples follow its running row, commonest first. */
static int compare_by_task(const void *left, const void *right)
{
	const struct sift_tally_row *a = left, *b = right;
	int rc = sift_compare(order_of(a->blame.task), order_of(b->blame.task));

	rc = rc ? rc : sift_compare(b->blame.cause, a->blame.cause);
	rc = rc ? rc : sift_compare(b->count, a->count);
	return rc || a->blame.cause ? rc : sift_compare(a->blame.sample->id, b->blame.sample->id);
}

static void add_sample(struct sift_finding *finding, const struct sift_tally_row *row)
{
	struct sift_hot_stack *place = finding->hottest;

	if (finding->row.blame.cause != SIFT_WHY_RUNNING || finding->row.blame.task != row->blame.task)
		return;
	while (place < finding->hottest + SIFT_HOTTEST_STACKS && place->path)
		place++;
	if (place < finding->hottest + SIFT_HOTTEST_STACKS)
		*place = (struct sift_hot_stack){ row->blame.sample, row->count };
	finding->samples += row->count;
}

int sift_explain(struct sift_explainer *explainer, struct sift_stretch window)
{
	struct sift_tally *tally = &explainer->fine.tally;

	explainer->window = window;
	explainer->findings.len = 0;
	if (sift_account(&explainer->fine, window) < 0)
		return -1;
	sift_vec_sort(&tally->rows, compare_by_task);
	sift_vec_each(row, &tally->rows) {
		if (row->blame.cause &&
		    !sift_vec_push(&explainer->findings, (struct sift_finding){ .row = *row }))
			return sift_no_memory(explainer->history->pass->err);
		if (!row->blame.cause && explainer->findings.len)
			add_sample(&explainer->findings.at[explainer->findings.len - 1], row);
	}
	sift_vec_sort(&explainer->findings, compare_findings);
	return 0;
}

/* @task belongs to another pass. */
static int split(struct sift_cause_source *source, const struct sift_task *task, uint64_t start_ns,
                 uint64_t end_ns, uint64_t *ns)
{
	struct sift_explainer *explainer = sift_container(source, struct sift_explainer, source);
	struct sift_stretch window = { sift_history_task(explainer->history, task->tid, start_ns), start_ns,
		                       end_ns, 0 };

	if (sift_account(&explainer->coarse, window) < 0)
		return -1;
	sift_vec_each(row, &explainer->coarse.tally.rows)
		ns[row->blame.cause] += row->ns;
	return 0;
}

struct sift_explainer *sift_explainer_open(struct sift_pass *pass, struct sift_origin *origin,
                                           struct sift_error *err)
{
	*pass = (struct sift_pass){ origin, err, .ignores_trace = true };
	sift_pass_add(pass, &sift_explainer_analysis, NULL);
	return sift_pass_run(pass) < 0 ? NULL : sift_pass_state(pass, &sift_explainer_analysis);
}

int sift_pass_run_with_causes(struct sift_pass *pass, struct sift_cause_source **source)
{
	struct sift_pass first;
	struct sift_explainer *explainer = sift_explainer_open(&first, pass->origin, pass->err);
	int rc = -1;

	if (explainer) {
		*source = &explainer->source;
		rc = sift_pass_run(pass);
	}
	sift_pass_free(&first);
	return rc;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_explainer *explainer = state;

	explainer->history = sift_pass_state(pass, &sift_history_analysis);
	explainer->coarse = (struct sift_accountant){ explainer->history, .is_coarse = true };
	explainer->fine.history = explainer->history;
	explainer->source.split = split;
	return 0;
}

static void free_state(void *state)
{
	struct sift_explainer *explainer = state;

	sift_accountant_free(&explainer->coarse);
	sift_accountant_free(&explainer->fine);
	sift_vec_free(&explainer->findings);
	sift_vec_free(&explainer->circumstances.chain);
	sift_arena_free(&explainer->texts);
}

const struct sift_analysis sift_explainer_analysis = {
	.size = sizeof(struct sift_explainer),
	SIFT_NEEDS(&sift_history_analysis),
	.is_restartable = true,
	.start = start,
	.free = free_state,
};
