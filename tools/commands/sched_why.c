/* `sched why`: the story of a delay or a wait. One pass finds the waits, and a second their history. */
#include <inttypes.h>

#include "export/tables/story.h"
#include "export/waits/story_text.h"
#include "offcpu/longest.h"
#include "tools/tids.h"
#include "tools/waiting.h"
#include "tools/warnings.h"

#define DEFAULT_TOP 10
#define MOST_TOP 100000

/* What finds a wait again in the second pass. */
struct target {
	int32_t tid;
	uint64_t start_ns, runnable_ns, end_ns;
	bool is_whole;
};

struct why {
	struct sift_session *session;
	struct sift_moment at;
	uint64_t at_ns;
	bool of_blocked;
	struct sift_longest longest, hangs;
	SIFT_VEC(struct target) targets;
};

static int parse_options(struct why *why)
{
	struct sift_session *session = why->session;
	const char *at = sift_arg(&session->args, "at");
	const sift_id_set *tids = &session->filter.tids;
	uint64_t top = DEFAULT_TOP;

	if (sift_arg_number(&session->args, "top", 1, MOST_TOP, &top, &session->err) < 0 ||
	    (at && sift_moment_parse(&why->at, sift_text_of(at), "at", &session->err) < 0))
		return -1;
	if (at && (!why->at.base || tids->len != 1 || tids->at->first != tids->at->last))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--at takes a time, and needs one thread: --tid T --at TIME");
	if (at && (sift_arg(&session->args, "top") || sift_arg(&session->args, "blocked")))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--at names one wait, and --top and --blocked look for the worst; choose one way");
	why->hangs.most = why->longest.most = at ? 1 : top;
	why->of_blocked = sift_arg(&session->args, "blocked");
	return 0;
}

/* A wait goes by its end, if it has one. */
static inline bool is_in_window(const struct sift_filter *filter, const struct sift_wait *wait)
{
	uint64_t start_ns = wait->start_ns, end_ns = wait->end_ns;

	return sift_wait_is_unended(wait) ? !filter->cpus.len && sift_filter_clip(filter, &start_ns, &end_ns)
	                                  : sift_filter_moment(filter, end_ns, wait->cpu);
}

/* It has no delay to be ranked by, and yet comes first. */
static inline bool is_hang_among_delays(const struct why *why, const struct sift_wait *wait)
{
	const struct sift_filter *filter = &why->session->filter;

	return sift_unlikely(wait->concern) && sift_wait_is_unended(wait) && !why->at_ns &&
	       !why->of_blocked && is_in_window(filter, wait) && sift_filter_task(filter, wait->task);
}

/* What the wait is ranked by, plus 1; or 0 if it is no candidate. */
static inline uint64_t rank_of(const struct why *why, const struct sift_wait *wait)
{
	const struct sift_filter *filter = &why->session->filter;

	if (wait->kind == SIFT_WAIT_ACCUMULATED)
		return 0;
	if (why->at_ns)
		return wait->start_ns <= why->at_ns && why->at_ns <= wait->end_ns
		               ? 1 + (why->at_ns < wait->end_ns)
		               : 0;
	if (!is_in_window(filter, wait))
		return 0;
	if (why->of_blocked)
		return (wait->kind == SIFT_WAIT_WHOLE || sift_wait_is_bound(wait)) && wait->state != 'R'
		               ? 1 + sift_wait_rank(wait, wait->readying.time ? sift_wait_blocked_ns(wait)
		                                                              : sift_wait_length(wait))
		               : 0;
	return wait->readying.time ? 1 + wait->end_ns - wait->readying.time : 0;
}

static SIFT_HOT_LOOP int rank_waits(struct why *why, struct sift_waiting *waiting)
{
	struct sift_session *session = why->session;
	int rc;

	while ((rc = sift_waiting_next(waiting, &session->err)) > 0) {
		for (size_t i = 0; i < waiting->waits.ended_count; i++) {
			const struct sift_wait *wait = &waiting->waits.ended[i];
			uint64_t rank = rank_of(why, wait);

			if (is_hang_among_delays(why, wait) &&
			    !sift_longest_offer(&why->hangs, wait,
			                        sift_wait_rank(wait, sift_wait_length(wait))))
				return sift_no_memory(&session->err);
			if (rank && rank >= why->longest.threshold &&
			    sift_filter_task(&session->filter, wait->task) &&
			    !sift_longest_keep(&why->longest, wait, rank))
				return sift_no_memory(&session->err);
		}
	}
	return rc;
}

static int refuse_moment(struct why *why)
{
	struct sift_session *session = why->session;
	const struct sift_health *health = &session->recording->health;
	uint64_t first_ns = sift_health_first_ns(health), last_ns = sift_health_last_ns(health);

	if (why->at_ns < first_ns || why->at_ns > last_ns)
		return sift_fail(
			&session->err, SIFT_WRONG_INPUT,
			"--at is outside %s, which runs from %.6f to %.6f, that is from +0s to +%.6fs",
			session->recording->header.name, first_ns / 1e9, last_ns / 1e9,
			(last_ns - health->start_ns) / 1e9);
	return sift_fail(
		&session->err, SIFT_WRONG_INPUT,
		"thread %" PRId64
		" was not waiting at that time: it was running, or did not exist, or its switches were lost; "
		"`perfsift offcpu --list --tid %" PRId64 "` shows when it waited",
		session->filter.tids.at->first, session->filter.tids.at->first);
}

static bool add_target(struct why *why, const struct sift_wait *wait, bool is_whole)
{
	return sift_vec_push(&why->targets,
	                     (struct target){ wait->task->tid,
	                                      is_whole ? wait->start_ns : wait->readying.time,
	                                      wait->readying.time ? wait->readying.time : wait->end_ns,
	                                      wait->end_ns, is_whole });
}

static int choose_targets(struct why *why)
{
	size_t most = why->longest.most, hangs;

	sift_longest_sort(&why->longest);
	sift_longest_sort(&why->hangs);
	if (why->at_ns && !why->longest.waits.len)
		return refuse_moment(why);
	if (!why->longest.waits.len)
		sift_warn(&why->session->console, "no %s was measured in %s%s",
		          why->of_blocked ? "blocked wait" : "delay", why->session->recording->header.name,
		          sift_filter_is_set(&why->session->filter) ? " that passes the filters" : "");
	/* Half of the places are left to delays. */
	hangs = sift_min(why->hangs.waits.len, most - sift_min(why->longest.waits.len, most / 2));
	for (size_t i = 0; i < hangs; i++)
		if (!add_target(why, &why->hangs.waits.at[i].wait, true))
			return sift_no_memory(&why->session->err);
	for (size_t i = 0; i < sift_min(why->longest.waits.len, most - hangs); i++) {
		const struct sift_wait *wait = &why->longest.waits.at[i].wait;
		bool is_whole =
			why->of_blocked ||
			(why->at_ns && (!wait->readying.time || wait->readying.time > wait->start_ns));

		if (!add_target(why, wait, is_whole))
			return sift_no_memory(&why->session->err);
	}
	return 0;
}

static int open_pass(struct why *why, struct sift_waiting *waiting, bool with_stacks)
{
	struct sift_session *session = why->session;

	if (sift_waiting_open(waiting, session, NULL,
	                      SIFT_NEEDS_SCHEDULER | (with_stacks ? SIFT_NEEDS_STACKS : 0)) < 0)
		return -1;
	return sift_moment_resolve(&why->at, &session->recording->header, &why->at_ns, &session->err);
}

static int find_targets(struct why *why)
{
	struct sift_waiting waiting = { 0 };
	int rc = open_pass(why, &waiting, false) < 0 || rank_waits(why, &waiting) < 0 ||
	                         sift_require_tids(why->session, &waiting.sched, false) < 0
	                 ? -1
	                 : choose_targets(why);

	sift_longest_free(&why->longest);
	sift_longest_free(&why->hangs);
	/* The second pass gives the warnings. */
	sift_waiting_close(&waiting, why->session, -1);
	return rc;
}

static SIFT_HOT_LOOP int learn_history(struct why *why, struct sift_waiting *waiting,
                                       struct sift_history *history)
{
	struct sift_error *err = &why->session->err;
	int rc;

	sift_vec_each(target, &why->targets)
		if (!sift_history_want(history, target->start_ns, target->runnable_ns, target->end_ns))
			return sift_no_memory(err);
	if (!sift_history_begin(history))
		return sift_no_memory(err);
	while ((rc = sift_waiting_next(waiting, err)) > 0)
		if (!sift_history_feed(history, waiting->at_end ? NULL : &why->session->recording->event,
		                       &waiting->step))
			return sift_no_memory(err);
	return rc < 0 || sift_history_finish(history) ? rc : sift_no_memory(err);
}

static int tell(struct why *why, const struct sift_history *history, struct sift_story *story,
                struct sift_tree *tree)
{
	struct sift_session *session = why->session;
	struct sift_sink *sink = NULL;

	if (!sift_session_wants_prose(session) && !(sink = sift_session_table(session, session->table)))
		return -1;
	sift_vec_each(target, &why->targets) {
		const struct sift_wait *wait = sift_history_find(history, target->tid, target->end_ns);

		if (!wait)
			return sift_fail(&session->err, SIFT_IO, "%s changed while it was being read",
			                 session->recording->header.name);
		if (!sift_story_tell(story, history, wait, target->is_whole))
			return sift_no_memory(&session->err);
		if (!sink)
			sift_story_put_text(sift_session_text(session), story, session->style.color);
		else if (sift_story_put(sink, story, tree, &session->err) < 0)
			return -1;
	}
	return 0;
}

static int tell_stories(struct why *why)
{
	struct sift_waiting waiting = { 0 };
	struct sift_history history = { .waits = &waiting.waits };
	struct sift_story story = { 0 };
	struct sift_tree tree = { 0 };
	int rc = open_pass(why, &waiting, true) < 0 || learn_history(why, &waiting, &history) < 0
	                 ? -1
	                 : tell(why, &history, &story, &tree);

	if (!rc)
		sift_warn_of_wakeups(&why->session->console, waiting.sched.header);
	sift_tree_free(&tree);
	sift_story_free(&story);
	sift_history_free(&history);
	return sift_waiting_close(&waiting, why->session, rc);
}

static int run(struct sift_session *session)
{
	struct why why = { .session = session };
	int rc = parse_options(&why) < 0 || sift_session_keep_input(session, NULL) < 0 ||
	                         find_targets(&why) < 0
	                 ? -1
	                 : 0;

	if (!rc) {
		sift_session_forget(session);
		rc = tell_stories(&why);
	}
	sift_vec_free(&why.targets);
	return rc;
}

const struct sift_command sift_sched_why_command = {
	.name = "sched why",
	.summary = "the story of the worst hangs and delays, or of any one wait",
	.example = "--tid 158 --at +1.25s -i perf.data",
	.options = { SIFT_OPTIONS({ "top", 0, "N", "tell of the N worst (default 10)" },
	                          { "blocked", 0, NULL,
	                            "choose the waits that were blocked for longest, rather than delays" },
	                          { "at", 0, "TIME",
	                            "with --tid, choose the wait that the thread was in at this time" }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_stack_options,
	             sift_table_options },
	.tables = { &sift_stories_table, &sift_holders_table, &sift_segments_table, &sift_links_table },
	.hasty = true,
	.run = run,
	.suits = sift_sched_has_switches,
};
