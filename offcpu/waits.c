#include "offcpu/adapter.h"
#include "sched/review.h"

const char *sift_source_name(enum sift_source_kind source)
{
	static const char *const names[] = { "bpf", "sched", "switch", NULL };

	return names[source];
}

static bool has_source(const struct sift_header *header, enum sift_source_kind source)
{
	if (source == SIFT_SOURCE_SCHED)
		return sift_sched_has_switches(header);
	sift_vec_each(attr, &header->attrs)
		if (source == SIFT_SOURCE_BPF
		            ? (*attr)->is_off_cpu
		            : source == SIFT_SOURCE_SWITCH && (*attr)->flags & SIFT_ATTR_CONTEXT_SWITCH)
			return true;
	return source == SIFT_SOURCE_SWITCH &&
	       (header->health->task_switches || header->health->cpu_switches);
}

enum sift_source_kind sift_source_for(const struct sift_header *header)
{
	if (has_source(header, SIFT_SOURCE_BPF))
		return SIFT_SOURCE_BPF;
	if (!sift_sched_needs_records(header))
		return SIFT_SOURCE_SCHED;
	return has_source(header, SIFT_SOURCE_SWITCH) ? SIFT_SOURCE_SWITCH : SIFT_SOURCE_NONE;
}

/* Fails, saying what the recording has instead, unless it has @source. */
static int require_source(const struct sift_header *header, enum sift_source_kind source,
                          struct sift_error *err)
{
	static const char *const lacks[] = { "offcpu-time samples", "usable sched_switch events",
		                             "context-switch records", "record of waits" };
	static const char *const remedies[] = { "`perfsift record --off-cpu`", "`perfsift record --sched -g`",
		                                "`perfsift record --switch-events`",
		                                ("`perfsift record --sched -g`, `perfsift record --off-cpu` "
		                                 "or `perfsift record --switch-events`") };
	enum sift_source_kind other = sift_source_for(header);

	if (has_source(header, source))
		return 0;
	if (other == SIFT_SOURCE_NONE && header->health->truncated && !header->tracing.tracepoints.len)
		return sift_sched_require(header, err);
	sift_error_set(err, SIFT_WRONG_INPUT, "no %s in %s (it holds ", lacks[source], header->name);
	sift_header_list_events(header, err);
	if (other != SIFT_SOURCE_NONE)
		sift_error_append(err, "); use --source %s, or record with %s", sift_source_name(other),
		                  remedies[source]);
	else
		sift_error_append(err, "); record with %s", remedies[source]);
	return -1;
}

int sift_waits_require(const struct sift_header *header, struct sift_error *err)
{
	if (sift_source_for(header) == SIFT_SOURCE_NONE)
		return require_source(header, SIFT_SOURCE_NONE, err);
	return 0;
}

static void judge(const struct sift_waits *waits, struct sift_wait *wait)
{
	bool is_of_machine = waits->started_ns ? waits->is_of_machine : !waits->sched->of_chosen_tasks;

	if (waits->open_stack && sift_wait_is_open(wait))
		sift_wait_judge(wait, waits->by_task.at[wait->task->index]->stats,
		                waits->has_chosen_tasks || !is_of_machine);
}

static SIFT_COLD int take_memo(struct sift_waits *waits, const struct sift_event *event,
                               struct sift_error *err)
{
	struct sift_memo memo;

	if (!sift_memo_read(&memo, event))
		return 0;
	if (!sift_memo_is_mark(&memo) && waits->source == SIFT_SOURCE_BPF)
		return sift_bpf_waits_take_memo(waits, event, &memo, err);
	if (!sift_memo_is_mark(&memo))
		return sift_step_waits_take_memo(waits, event, &memo, err);
	if (memo.kind == SIFT_MEMO_STARTED) {
		waits->started_ns = memo.moment_ns;
		waits->is_of_machine = memo.flags & SIFT_MEMO_OF_MACHINE;
	}
	waits->stopped_ns = memo.moment_ns;
	waits->has_stopped = memo.kind == SIFT_MEMO_STOPPED;
	return 0;
}

static int tell_listeners(struct sift_waits *waits, struct sift_pass *pass)
{
	for (size_t i = 0; i < waits->ended_count; i++)
		if (sift_listeners_tell(&waits->listeners, pass, &waits->ended[i]) < 0)
			return -1;
	return 0;
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_waits *waits = state;
	struct sift_error *err = pass->err;
	int rc;

	waits->ended_count = 0;
	if (waits->source == SIFT_SOURCE_NONE)
		return 0;
	if (sift_unlikely(event->frame.type == SIFT_RECORD_BPF_EVENT))
		rc = take_memo(waits, event, err);
	else if (waits->source == SIFT_SOURCE_BPF)
		rc = sift_bpf_waits_feed(waits, event, err);
	else
		rc = sift_step_waits_feed(waits, event, &waits->sched->step, err);
	/* A switch-in comes last. */
	if (waits->ended_count &&
	    sift_unlikely(waits->ended[waits->ended_count - 1].kind == SIFT_WAIT_OPEN_AT_START))
		judge(waits, &waits->ended[waits->ended_count - 1]);
	return rc < 0 ? -1 : tell_listeners(waits, pass);
}

/* Puts one more wait that no event ended in `ended`. Returns 1, 0 if none is left, or -1. */
static int next_open(struct sift_waits *waits, struct sift_error *err)
{
	waits->ended_count = 0;
	while (waits->next_open < waits->by_task.len && !waits->ended_count) {
		struct sift_task_wait *current = waits->by_task.at[waits->next_open];
		const struct sift_task *task = waits->sched->tasks->all.at[waits->next_open];

		if (!current || !current->left_ns)
			waits->next_open++;
		else if (waits->source == SIFT_SOURCE_BPF)
			sift_bpf_waits_close(waits, task, current);
		else if (sift_step_waits_close(waits, task, current, err) < 0)
			return -1;
	}
	if (!waits->ended_count)
		return sift_bpf_waits_next_sum(waits);
	judge(waits, waits->ended);
	return 1;
}

static int finish(void *state, struct sift_pass *pass)
{
	int rc;

	while ((rc = next_open(state, pass->err)) > 0)
		if (tell_listeners(state, pass) < 0)
			return -1;
	return rc;
}

static void take_source(struct sift_waits *waits, struct sift_pass *pass, enum sift_source_kind source)
{
	struct sift_sched *sched = sift_pass_state(pass, &sift_sched_analysis);

	waits->source = source;
	if (source == SIFT_SOURCE_SCHED || source == SIFT_SOURCE_SWITCH)
		sched->by_records = source == SIFT_SOURCE_SWITCH;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	static const struct sift_wait_options defaults;
	const struct sift_wait_options *given = options ? options : &defaults;
	struct sift_waits *waits = state;

	*waits = (struct sift_waits){
		.source_is_named = given->names_source,
		.selection = { pass->filter, *given->states ? given->states : NULL,
		               .least_ns = given->least_ns },
		.sched = sift_pass_state(pass, &sift_sched_analysis),
		.paths = &pass->paths,
		.has_chosen_tasks = sift_filter_picks_tasks(pass->filter),
	};
	take_source(waits, pass, given->names_source ? given->source : sift_source_for(pass->header));
	return given->names_source ? require_source(pass->header, waits->source, pass->err) : 0;
}

/* The deferred half of a stack comes only after its wait has ended, so those are gathered beforehand. */
static int want_stacks(struct sift_waits *waits, struct sift_pass *pass)
{
	if (sift_header_any_event(pass->header, sift_attr_has_stacks))
		waits->stack = &pass->stack;
	return waits->source == SIFT_SOURCE_NONE ? 0 : sift_pass_gather_user_stacks(pass);
}

struct sift_waits *sift_waits_listen(struct sift_pass *pass, struct sift_listener listener, unsigned details)
{
	struct sift_waits *waits = sift_pass_state(pass, &sift_waits_analysis);

	if (sift_pass_listen(pass, &waits->listeners, listener) < 0 ||
	    (details && sift_pass_use_symbols(pass) < 0))
		return NULL;
	waits->user_stacks = &pass->user_stacks;
	if (details & SIFT_WAITS_WITH_WAKERS && !waits->source_is_named &&
	    sift_sched_has_switches(pass->header))
		take_source(waits, pass,
		            sift_sched_needs_records(pass->header) ? SIFT_SOURCE_SWITCH : SIFT_SOURCE_SCHED);
	if (details & SIFT_WAITS_JUDGED)
		waits->open_stack = &pass->stack;
	return details & SIFT_WAITS_WITH_STACKS && want_stacks(waits, pass) < 0 ? NULL : waits;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_waits *waits = state;
	const struct sift_wait_selection *selection = &waits->selection;

	if (pass->ended && (waits->source == SIFT_SOURCE_SCHED || waits->source == SIFT_SOURCE_SWITCH))
		sift_warn_of_switches(pass);
	if (pass->ended && selection->untimed_ns)
		sift_pass_warn(pass,
		               "left out %.9g s of accumulated samples, which have no time, CPU or single "
		               "length to go by",
		               selection->untimed_ns / 1e9);
	if (selection->stateless_ns)
		sift_pass_warn(pass,
		               "left out %.9g s of sleep, since the source %s does not tell S from D or "
		               "other sleep; --states S,D takes it all",
		               selection->stateless_ns / 1e9, sift_source_name(waits->source));
}

static void free_state(void *state)
{
	struct sift_waits *waits = state;

	sift_vec_free(&waits->listeners);
	sift_vec_each(current, &waits->by_task)
		sift_task_wait_forget(current);
	sift_vec_free(&waits->by_task);
	sift_vec_free(&waits->sums);
	sift_map_free(&waits->sums_by_number);
	sift_arena_free(&waits->arena);
}

const struct sift_analysis sift_waits_analysis = {
	.size = sizeof(struct sift_waits),
	SIFT_NEEDS(&sift_sched_analysis),
	.is_restartable = true,
	.start = start,
	.take_event = take_event,
	.finish = finish,
	.review = review,
	.free = free_state,
};
