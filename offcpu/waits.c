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

struct sift_task_wait *sift_task_wait_of(struct sift_waits *waits, const struct sift_task *task)
{
	struct sift_task_wait **current = sift_vec_slot(&waits->by_task, task->index);

	if (current && *current)
		return *current;
	if (!current || !(*current = sift_zalloc(1, sizeof **current)))
		return sift_no_memory_null(waits->pass->err);
	(*current)->task = task;
	return *current;
}

int sift_waits_tell(struct sift_waits *waits, struct sift_wait *wait)
{
	if (sift_wait_is_open(wait) && waits->judges) {
		bool is_of_machine =
			waits->started_ns ? waits->is_of_machine : !waits->sched->of_chosen_tasks;

		sift_wait_judge(wait, sift_task_wait_find(waits, wait->task)->stats,
		                sift_filter_picks_tasks(waits->pass->filter) || !is_of_machine);
	}
	return sift_listeners_tell(&waits->listeners, waits->pass, wait);
}

static void take_mark(struct sift_waits *waits, const struct sift_memo *memo)
{
	if (memo->kind == SIFT_MEMO_STARTED) {
		waits->started_ns = memo->moment_ns;
		waits->is_of_machine = memo->flags & SIFT_MEMO_OF_MACHINE;
	}
	waits->stopped_ns = memo->moment_ns;
	waits->has_stopped = memo->kind == SIFT_MEMO_STOPPED;
}

static void take_totals(struct sift_waits *waits, struct sift_words pairs)
{
	for (uint32_t i = 0; i < pairs.count; i += 2) {
		struct sift_wait *sum = sift_map_get(&waits->sums_by_number, sift_word(pairs, i));

		if (sum)
			sum->end_ns = sift_word(pairs, i + 1);
	}
}

static SIFT_COLD int take_memo(struct sift_waits *waits, const struct sift_event *event)
{
	const struct sift_task *task =
		event->tid > 0 ? sift_tasks_find(&waits->pass->tasks, event->tid) : NULL;
	struct sift_task_wait *current;
	struct sift_memo memo;

	if (!sift_memo_read(&memo, event))
		return 0;
	if (sift_memo_is_mark(&memo))
		take_mark(waits, &memo);
	if (memo.kind == SIFT_MEMO_TOTALS)
		take_totals(waits, memo.pairs);
	if (!task)
		return 0;
	if (!(current = sift_task_wait_of(waits, task)))
		return -1;
	return waits->source == SIFT_SOURCE_BPF ? sift_bpf_waits_take_memo(waits, current, &memo)
	                                        : sift_step_waits_take_memo(waits, current, &memo);
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct sift_waits *waits = state;

	if (waits->source == SIFT_SOURCE_NONE)
		return 0;
	if (sift_unlikely(event->frame.type == SIFT_RECORD_BPF_EVENT))
		return take_memo(waits, event);
	return waits->source == SIFT_SOURCE_BPF ? sift_bpf_waits_feed(waits, event)
	                                        : sift_step_waits_feed(waits, event);
}

static int finish(void *state, struct sift_pass *pass SIFT_UNUSED)
{
	struct sift_waits *waits = state;
	int (*close_wait)(struct sift_waits *, struct sift_task_wait *) =
		waits->source == SIFT_SOURCE_BPF ? sift_bpf_waits_close : sift_step_waits_close;

	sift_vec_each(current, &waits->by_task)
		if (*current && (*current)->left_ns && close_wait(waits, *current) < 0)
			return -1;
	/* A recorder that was killed has not written its sums, so they count as they last stood. */
	sift_vec_each(sum, &waits->sums)
		if (!waits->has_stopped && (*sum)->end_ns && sift_waits_tell(waits, *sum) < 0)
			return -1;
	return 0;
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
		.options = given,
		.pass = pass,
		.sched = sift_pass_state(pass, &sift_sched_analysis),
	};
	take_source(waits, pass, given->names_source ? given->source : sift_source_for(pass->header));
	return given->names_source ? require_source(pass->header, waits->source, pass->err) : 0;
}

struct sift_waits *sift_waits_listen(struct sift_pass *pass, sift_take_item *take, void *state,
                                     unsigned details)
{
	struct sift_waits *waits = sift_pass_state(pass, &sift_waits_analysis);

	sift_listen(&waits->listeners, take, state);
	if (details && sift_pass_use_symbols(pass) < 0)
		return NULL;
	if (details & SIFT_WAITS_WITH_WAKERS && !waits->options->names_source &&
	    sift_sched_has_switches(pass->header))
		take_source(waits, pass,
		            sift_sched_needs_records(pass->header) ? SIFT_SOURCE_SWITCH : SIFT_SOURCE_SCHED);
	if (details & SIFT_WAITS_JUDGED)
		waits->judges = true;
	if (!(details & SIFT_WAITS_WITH_STACKS) || waits->source == SIFT_SOURCE_NONE)
		return waits;
	waits->reads_stacks = sift_header_any_event(pass->header, sift_attr_has_stacks);
	/* The deferred half of a stack comes only after its wait has ended, so those are gathered beforehand.
	 */
	return sift_pass_gather_user_stacks(pass) < 0 ? NULL : waits;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_waits *waits = state;

	if (pass->ended && (waits->source == SIFT_SOURCE_SCHED || waits->source == SIFT_SOURCE_SWITCH))
		sift_warn_of_switches(pass);
	if (pass->ended && waits->untimed_ns)
		sift_pass_warn(pass,
		               "left out %.9g s of accumulated samples, which have no time, CPU or single "
		               "length to go by",
		               waits->untimed_ns / 1e9);
	if (waits->stateless_ns)
		sift_pass_warn(pass,
		               "left out %.9g s of sleep, since the source %s does not tell S from D or "
		               "other sleep; --states S,D takes it all",
		               waits->stateless_ns / 1e9, sift_source_name(waits->source));
}

static void free_state(void *state)
{
	struct sift_waits *waits = state;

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
