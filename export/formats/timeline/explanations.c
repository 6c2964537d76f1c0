#include "export/formats/timeline/explanations.h"

#include <inttypes.h>

#include "export/waits/why_text.h"

struct window {
	uint64_t start_ns, end_ns;
	const struct sift_track *thread;
};

typedef SIFT_VEC(struct window) windows;

struct teller {
	struct sift_writer *out;
	const struct sift_timeline *timeline;
	struct sift_explainer *explainer;
	struct sift_error *err;
	windows delays, sleeps;
	struct sift_map threads_by_id;
	struct sift_writer phrase;
	struct sift_intern phrase_set; /* most waits are much like others */
	SIFT_VEC(const struct sift_interned *) phrases;
};

static int longest_first(const void *left, const void *right)
{
	const struct window *a = left, *b = right;
	int rc = sift_compare(b->end_ns - b->start_ns, a->end_ns - a->start_ns);

	rc = rc ? rc : sift_compare(a->start_ns, b->start_ns);
	return rc ? rc : sift_compare(a->thread->number, b->thread->number);
}

static void trim(windows *all)
{
	sift_vec_sort(all, longest_first);
	all->len = sift_min(all->len, SIFT_MOST_EXPLAINED);
}

/* Once there are enough, the last of the sorted ones is the one to beat. */
static bool offer(windows *all, const struct sift_track *thread, const struct sift_slice *slice)
{
	struct window window = { slice->start_ns, slice->end_ns, thread };

	if (window.start_ns == window.end_ns ||
	    (all->len > SIFT_MOST_EXPLAINED && longest_first(&window, &all->at[SIFT_MOST_EXPLAINED - 1]) > 0))
		return true;
	if (all->len == SIFT_MOST_EXPLAINED || all->len == 2 * (size_t)SIFT_MOST_EXPLAINED)
		trim(all);
	return sift_vec_push(all, window);
}

static bool choose(struct teller *teller)
{
	const struct sift_timeline *timeline = teller->timeline;

	sift_vec_each(thread, &timeline->threads) {
		if (!sift_map_put(&teller->threads_by_id, (*thread)->task_id, *thread))
			return false;
		if (!(*thread)->lanes.len)
			continue;
		sift_vec_each(slice, &(*thread)->lanes.at[SIFT_LANE_STATES])
			if (slice->kind >= SIFT_SLICE_RUNNABLE && slice->kind <= SIFT_SLICE_OFF_CPU &&
			    !offer(slice->kind == SIFT_SLICE_RUNNABLE ? &teller->delays : &teller->sleeps,
			           *thread, slice))
				return false;
	}
	trim(&teller->delays);
	trim(&teller->sleeps);
	/* These are shown whole, even if their slices were clipped or merged. */
	sift_vec_each(delay, &timeline->worst)
		if (delay->slice.start_ns < delay->slice.end_ns &&
		    !sift_vec_push(&teller->delays,
		                   (struct window){ delay->slice.start_ns, delay->slice.end_ns,
		                                    timeline->threads.at[delay->thread - 1] }))
			return false;
	return true;
}

/* Ends an object with the index of what has been put in `phrase`, and empties that. */
static int end_with_phrase(struct teller *teller)
{
	struct sift_text text = sift_writer_text(&teller->phrase);
	const struct sift_interned *known = sift_intern(&teller->phrase_set, text.at, text.len);

	if (teller->phrase.error || !known ||
	    (known->id == teller->phrases.len && !sift_vec_push(&teller->phrases, known)))
		return sift_no_memory(teller->err);
	teller->phrase.len = 0;
	sift_putf(teller->out, "%u}", known->id);
	return 0;
}

static uint32_t number_of(const struct teller *teller, const struct sift_task *task)
{
	const struct sift_track *track = task ? sift_map_get(&teller->threads_by_id, task->id) : NULL;

	return track ? track->number : 0;
}

static int put_part(struct teller *teller, size_t place)
{
	const struct sift_finding *finding = &teller->explainer->findings.at[place];
	const struct sift_tally_row *row = &finding->row;

	if (sift_look_into(teller->explainer, finding) < 0)
		return -1;
	sift_put_reason(&teller->phrase, &teller->explainer->circumstances, finding);
	sift_putf(teller->out,
	          "%s{\"time\":%" PRIu64 ",\"thread\":%u,\"cpu\":%d,\"reason\":", place ? "," : "", row->ns,
	          number_of(teller, row->blame.culprit ? row->blame.culprit : row->blame.task), row->cpu);
	return end_with_phrase(teller);
}

static int put_explanation(struct teller *teller, const struct window *window)
{
	struct sift_explainer *explainer = teller->explainer;
	const struct sift_task *task =
		sift_history_task(explainer->history, window->thread->tid, window->end_ns - 1);
	uint64_t origin_ns = teller->timeline->origin_ns;
	struct sift_writer *w = teller->out;

	if (sift_explain(explainer, (struct sift_stretch){ task, window->start_ns, window->end_ns, 0 }) < 0)
		return -1;
	sift_putf(w, "{\"thread\":%u,\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"parts\":[",
	          window->thread->number, (int64_t)(window->start_ns - origin_ns),
	          (int64_t)(window->end_ns - origin_ns));
	for (size_t place = 0; sift_is_in_answer(explainer, place); place++)
		if (put_part(teller, place) < 0)
			return -1;
	if (sift_look_into(explainer, explainer->findings.at) < 0)
		return -1;
	if (explainer->circumstances.chain.len > 1)
		sift_put_chain(&teller->phrase, &explainer->circumstances, explainer->findings.at, "");
	sift_put_string(w, "],\"chain\":");
	return end_with_phrase(teller);
}

int sift_timeline_put_explanations(struct sift_draft *draft, const struct sift_timeline *timeline,
                                   struct sift_explainer *explainer, struct sift_error *err)
{
	struct teller teller = { draft->out, timeline, explainer, .err = err };
	int rc = !explainer || choose(&teller) ? 0 : sift_no_memory(err);
	size_t delays = teller.delays.len;

	SIFT_PUT_LIST(draft->out, "explanations", delays + teller.sleeps.len,
	              rc = rc ? rc
	                      : put_explanation(&teller, i < delays ? &teller.delays.at[i]
	                                                            : &teller.sleeps.at[i - delays]));
	SIFT_PUT_LIST(draft->out, "phrases", teller.phrases.len,
	              sift_draft_put_lines(draft, (struct sift_text){ teller.phrases.at[i]->bytes,
	                                                              teller.phrases.at[i]->len }));
	sift_vec_free(&teller.delays);
	sift_vec_free(&teller.sleeps);
	sift_vec_free(&teller.phrases);
	sift_map_free(&teller.threads_by_id);
	sift_writer_free(&teller.phrase);
	sift_intern_free(&teller.phrase_set);
	return rc;
}
