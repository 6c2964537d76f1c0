#include "tools/waiting.h"

#include "tools/warnings.h"

#define STATE_LETTERS "RSDTtXZPIKWNx"

const struct sift_option sift_wait_options[] = {
	{ "source", 0, "NAME", "bpf, sched or switch (default: the first that suits the recording)" },
	{ "states", 0, "LIST", "only waits that began in these states, such as S,D; R is preemption" },
	{ "min", 0, "DURATION", "only waits at least this long, such as 10ms" },
	{ 0 },
};

static int parse_selection(struct sift_waiting *waiting, struct sift_session *session)
{
	struct sift_arg_items items = { .args = &session->args, .name = "states" };

	waiting->selection.filter = &session->filter;
	for (struct sift_text item; sift_arg_next_item(&items, &item);) {
		char letter;

		item = sift_text_trim(item);
		letter = item.len == 1 ? *item.at : ' ';
		letter = strchr(STATE_LETTERS, letter) ? letter : letter & ~0x20;
		if (!letter || !strchr(STATE_LETTERS, letter))
			return sift_fail(&session->err, SIFT_USAGE,
			                 "--states takes letters such as S,D,R or I, not '%.*s'",
			                 SIFT_TEXT_ARGS(item));
		if (!strchr(waiting->states, letter))
			waiting->states[strlen(waiting->states)] = letter;
		waiting->selection.states = waiting->states;
	}
	return sift_arg_duration(&session->args, "min", &waiting->selection.least_ns, &session->err);
}

static bool defers_stacks(const struct sift_header *header)
{
	sift_vec_each(attr, &header->attrs)
		if ((*attr)->flags & SIFT_ATTR_DEFER_CALLCHAIN)
			return true;
	return false;
}

/* The deferred half of a stack comes only after its wait has ended, so those are gathered in a pass of their
 * own. */
static int open_recording(struct sift_waiting *waiting, struct sift_session *session, const char *path,
                          unsigned needs)
{
	if (((needs & SIFT_NEEDS_STACKS) && sift_session_keep_input(session, path) < 0) ||
	    sift_profiling_open(&waiting->profiling, session, path) < 0)
		return -1;
	if (!(needs & SIFT_NEEDS_STACKS) || !defers_stacks(&session->recording->header))
		return 0;
	if (sift_user_stacks_gather(&waiting->user_stacks, session->recording, &session->err) < 0)
		return -1;
	sift_profiling_close(&waiting->profiling, session, -1);
	waiting->profiling = (struct sift_profiling){ 0 };
	sift_session_forget(session);
	return sift_profiling_open(&waiting->profiling, session, path);
}

int sift_waiting_open(struct sift_waiting *waiting, struct sift_session *session, const char *path,
                      unsigned needs)
{
	struct sift_sampler *sampler = &waiting->profiling.sampler;
	int named = sift_arg_choice(&session->args, "source", SIFT_SOURCE_NAMES, &session->err);
	const struct sift_header *header;
	enum sift_source_kind source;

	if (named < 0 || parse_selection(waiting, session) < 0 ||
	    open_recording(waiting, session, path, needs) < 0)
		return -1;
	header = &session->recording->header;
	source = sift_arg(&session->args, "source") ? (enum sift_source_kind)named : sift_source_for(header);
	if (needs & (SIFT_NEEDS_SCHEDULER | SIFT_NEEDS_WAKERS) && !sift_arg(&session->args, "source") &&
	    sift_sched_has_switches(header))
		source = sift_sched_needs_records(header) ? SIFT_SOURCE_SWITCH : SIFT_SOURCE_SCHED;
	if (needs & SIFT_NEEDS_NO_WAITS && sift_source_for(header) == SIFT_SOURCE_NONE)
		source = SIFT_SOURCE_NONE;
	else if ((needs & SIFT_NEEDS_SCHEDULER &&
	                          (source == SIFT_SOURCE_NONE || sift_sched_has_switches(header))
	                  ? sift_sched_require(header, &session->err)
	                  : sift_source_require(header, source, &session->err)) < 0)
		return -1;
	sampler->wants_events = sampler->skips_hits = true;
	waiting->sched = sift_sched_start(&sampler->tasks, header);
	if (source != SIFT_SOURCE_BPF)
		waiting->sched.by_records = source == SIFT_SOURCE_SWITCH;
	waiting->waits = (struct sift_waits){ .source = source,
		                              .sched = &waiting->sched,
		                              .paths = &waiting->paths,
		                              .open_stack = &waiting->profiling.stack,
		                              .user_stacks = &waiting->user_stacks,
		                              .has_chosen_tasks = sift_filter_picks_tasks(&session->filter) };
	sift_vec_each(attr, &header->attrs)
		if (needs & SIFT_NEEDS_STACKS && sift_attr_has_stacks(*attr))
			waiting->waits.stack = &waiting->profiling.stack;
	return 0;
}

void sift_waiting_review(const struct sift_waiting *waiting, struct sift_session *session,
                         const struct sift_wait_summary *summary, bool footnoted)
{
	const struct sift_wait_sums *total = &summary->total.sums;
	const char *name = session->recording->header.name;
	struct sift_console *console = &session->console;
	uint64_t idle_ns = total->open_ns - total->resumed.ns - total->unended.ns;

	if (!sift_sums_have_waits(total)) {
		sift_warn(console, "no wait in %s is selected", name);
	} else {
		if (sift_summary_has(summary, SIFT_WAITS_BY_STACK) && !summary->has_stacks)
			sift_warn(console,
			          "the waits in %s have no stacks; record sched:sched_switch with -g", name);
		if (sift_summary_has(summary, SIFT_WAITS_BY_WAKER) && !summary->has_wakers)
			sift_warn(console,
			          "the waits in %s have no wakers; record with `perfsift record --sched`",
			          name);
	}
	if (footnoted)
		return;
	if (waiting->waits.source == SIFT_SOURCE_BPF)
		sift_warn(console, "the source is bpf, which covers only waits that began asleep");
	if (idle_ns)
		sift_warn(console,
		          "left out %.9g s of idle tasks at the ends of the trace; choose tasks, as with "
		          "--pid, to see theirs",
		          idle_ns / 1e9);
	if (total->gap_ns)
		sift_warn(console, "not counted: %.9g s in waits that span missing switches",
		          total->gap_ns / 1e9);
}

static void warn_of_omissions(const struct sift_waiting *waiting, struct sift_console *console)
{
	const struct sift_wait_selection *selection = &waiting->selection;

	if (waiting->waits.source != SIFT_SOURCE_BPF)
		sift_warn_of_switches(console, &waiting->sched);
	if (selection->untimed_ns)
		sift_warn(console,
		          "left out %.9g s of accumulated samples, which have no time, CPU or single length "
		          "to go by",
		          selection->untimed_ns / 1e9);
	if (selection->stateless_ns)
		sift_warn(console,
		          "left out %.9g s of sleep, since the source %s does not tell S from D or other "
		          "sleep; --states S,D takes it all",
		          selection->stateless_ns / 1e9, sift_source_name(waiting->waits.source));
}

int sift_waiting_close(struct sift_waiting *waiting, struct sift_session *session, int rc)
{
	if (!rc)
		warn_of_omissions(waiting, &session->console);
	sift_waits_free(&waiting->waits);
	sift_user_stacks_free(&waiting->user_stacks);
	sift_paths_free(&waiting->paths);
	sift_sched_free(&waiting->sched);
	return sift_profiling_close(&waiting->profiling, session, rc);
}
