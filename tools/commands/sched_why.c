/* `sched why`: the story of a delay or a wait. */
#include "export/waits/story_text.h"
#include "offcpu/why/worst.h"
#include "sched/review.h"
#include "tools/session.h"

#define DEFAULT_TOP 10
#define MOST_TOP 100000

struct options {
	const char *top;
	bool blocked;
	const char *at;
};

static int parse_options(struct sift_session *session, struct sift_worst_options *worst)
{
	const struct options *options = session->args.own;
	const sift_id_set *tids = &session->filter.tids;
	uint64_t top = DEFAULT_TOP;

	if (sift_option_number("top", options->top, 1, MOST_TOP, &top, &session->err) < 0 ||
	    (options->at &&
	     sift_moment_parse(&worst->at, sift_text_of(options->at), "at", &session->err) < 0))
		return -1;
	if (options->at && (!worst->at.base || tids->len != 1 || tids->at->first != tids->at->last))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--at takes a time, and needs one thread: --tid T --at TIME");
	if (options->at && (options->top || options->blocked))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--at names one wait, and --top and --blocked look for the worst; choose one way");
	worst->most = options->at ? 1 : top;
	worst->of_blocked = options->blocked;
	return 0;
}

static int tell(struct sift_session *session, struct sift_pass *pass, struct sift_story *story)
{
	struct sift_history *history = sift_pass_state(pass, &sift_history_analysis);
	const struct sift_worst *worst = sift_pass_state(pass, &sift_worst_analysis);
	struct sift_sink *sink = NULL;

	if (!sift_session_wants_prose(session) && !(sink = sift_session_table(session, session->table)))
		return -1;
	sift_vec_each(target, &worst->targets) {
		if (sift_story_tell(story, history, target->task, target->end_ns, target->is_whole) < 0)
			return -1;
		if (!sink)
			sift_story_put_text(sift_session_text(session), story, session->style.color);
		else if (sift_story_put(sink, story, &session->tree, &session->err) < 0)
			return -1;
	}
	sift_warn_of_wakeups(pass);
	return 0;
}

static int run(struct sift_session *session)
{
	struct sift_pass pass = { .err = &session->err };
	struct sift_worst_options wanted = { 0 };
	struct sift_story story = { 0 };
	int rc;

	if (parse_options(session, &wanted) < 0 || !(pass.origin = sift_session_origin(session, NULL)))
		return -1;
	sift_pass_add(&pass, &sift_worst_analysis, &wanted);
	rc = sift_pass_close(&pass, sift_pass_run(&pass) < 0 ? -1 : tell(session, &pass, &story));
	sift_story_free(&story);
	return rc;
}

const struct sift_command sift_sched_why_command = {
	.name = "sched why",
	.summary = "the story of the worst hangs and delays, or of any one wait",
	.example = "--tid 158 --at +1.25s -i perf.data",
	.options = { SIFT_OPTIONS({ "top", 0, "N", "tell of the N worst (default 10)", SIFT_OWN(top) },
	                          { "blocked", 0, NULL,
	                            "choose the waits that were blocked for longest, rather than delays",
	                            SIFT_OWN(blocked) },
	                          { "at", 0, "TIME",
	                            "with --tid, choose the wait that the thread was in at this time",
	                            SIFT_OWN(at) }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_stack_options,
	             sift_table_options },
	.tables = { &sift_stories_table, &sift_holders_table, &sift_segments_table, &sift_links_table },
	.run = run,
	.suits = sift_sched_has_switches,
};
