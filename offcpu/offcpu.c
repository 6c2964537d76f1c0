#include "offcpu/offcpu.h"

static int take_wait(void *state, struct sift_pass *pass, const void *item)
{
	struct sift_offcpu *offcpu = state;
	struct sift_wait wait = *(const struct sift_wait *)item;
	uint64_t rank;

	if (!sift_wait_select(offcpu->waits, &wait))
		return 0;
	if (sift_summary_has(&offcpu->summary, SIFT_WAITS_BY_NAME) &&
	    !sift_filter_identity(pass->filter, wait.task))
		return 0;
	if (sift_listeners_tell(&offcpu->listeners, pass, &wait) < 0)
		return -1;
	rank = sift_wait_rank(&wait, sift_wait_length(&wait));
	if (sift_unlikely(wait.concern) && sift_filter_task(pass->filter, wait.task) &&
	    !sift_longest_offer(&offcpu->hangs, &wait, rank))
		return sift_no_memory(pass->err);
	if (offcpu->longest.most && (wait.kind == SIFT_WAIT_WHOLE || sift_wait_is_bound(&wait)) &&
	    sift_filter_task(pass->filter, wait.task) && !sift_longest_offer(&offcpu->longest, &wait, rank))
		return sift_no_memory(pass->err);
	return sift_wait_summary_add(&offcpu->summary, &wait, pass->err);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	static const struct sift_offcpu_options defaults = { .keys = 1 << SIFT_WAITS_BY_TASK };
	const struct sift_offcpu_options *given = options ? options : &defaults;
	struct sift_offcpu *offcpu = state;
	unsigned details = SIFT_WAITS_JUDGED;

	offcpu->summary.keys = given->keys | given->tells_cgroups << SIFT_WAITS_BY_CGROUP;
	offcpu->summary.periods = pass->origin->periods;
	offcpu->summary.causes = given->causes;
	offcpu->longest.most = given->listed;
	offcpu->hangs.most = SIZE_MAX;
	if (given->lists_stacks || sift_summary_has(&offcpu->summary, SIFT_WAITS_BY_STACK))
		details |= SIFT_WAITS_WITH_STACKS;
	if (sift_summary_has(&offcpu->summary, SIFT_WAITS_BY_WAKER) || given->causes)
		details |= SIFT_WAITS_WITH_WAKERS;
	offcpu->waits = sift_waits_listen(pass, take_wait, offcpu, details);
	if (!offcpu->waits)
		return -1;
	offcpu->source = offcpu->waits->source;
	offcpu->waits->wants_singles = given->listed || pass->origin->periods.length_ns;
	return given->keys & 1 << SIFT_WAITS_BY_CGROUP ? sift_require_cgroups(pass->header, pass->err) : 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_offcpu *offcpu = state;

	sift_longest_sort(&offcpu->longest);
	sift_longest_sort(&offcpu->hangs);
	return sift_wait_summary_finish(&offcpu->summary, pass->filter, pass->err);
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	struct sift_offcpu *offcpu = state;

	for (size_t i = 0; i < offcpu->summary.tallies.len; i++)
		if (sift_wait_sums_put(sink, offcpu, sift_wait_summary_group(&offcpu->summary, i), NULL,
		                       pass->err) < 0)
			return -1;
	return 0;
}

static void merge_longest(struct sift_longest *all, const struct sift_longest *part, struct sift_pool *pool)
{
	all->most = part->most;
	sift_vec_each(own, &part->waits) {
		struct sift_ranked_wait ranked = { .length = own->length, .tag = pool->source };

		if (own->length < all->threshold)
			break;
		ranked.wait = sift_wait_in_pool(own->wait, pool);
		ranked.comm = sift_pool_text(pool, own->comm);
		pool->failed = pool->failed || !sift_vec_push(&all->waits, ranked);
	}
	if (all->waits.len / 2 >= all->most)
		sift_longest_sort(all);
}

int sift_offcpu_require_source(const struct sift_offcpu *part, enum sift_source_kind source,
                               struct sift_pass *pass)
{
	if (part->source == source)
		return 0;
	return sift_fail(
		pass->err, SIFT_WRONG_INPUT,
		"its waits are from the source %s, and those before it from %s; choose one with --source",
		sift_source_name(part->source), sift_source_name(source));
}

int sift_offcpu_merge(struct sift_offcpu *all, const struct sift_offcpu *part, struct sift_pass *pass,
                      struct sift_pool *pool)
{
	if (!all->hangs.most)
		all->source = part->source;
	if (sift_offcpu_require_source(part, all->source, pass) < 0)
		return -1;
	sift_wait_summary_merge(&all->summary, &part->summary, pool);
	merge_longest(&all->longest, &part->longest, pool);
	merge_longest(&all->hangs, &part->hangs, pool);
	return 0;
}

void sift_offcpu_sort(struct sift_offcpu *all)
{
	sift_longest_sort(&all->longest);
	sift_longest_sort(&all->hangs);
	sift_wait_summary_sort(&all->summary);
}

void sift_offcpu_free(struct sift_offcpu *offcpu)
{
	sift_tree_free(&offcpu->tree);
	sift_vec_free(&offcpu->longest.waits);
	sift_vec_free(&offcpu->hangs.waits);
	sift_wait_summary_free(&offcpu->summary);
}

static void free_state(void *state)
{
	sift_offcpu_free(state);
}

const struct sift_analysis sift_offcpu_analysis = {
	.size = sizeof(struct sift_offcpu),
	SIFT_NEEDS(&sift_waits_analysis),
	SIFT_TABLES(&sift_wait_sums_table),
	.is_restartable = true,
	.runs_alone = true,
	.require = sift_waits_require,
	.start = start,
	.finish = finish,
	.put = put,
	.free = free_state,
};

void sift_offcpu_warn(const struct sift_offcpu *offcpu, struct sift_pass *pass, bool footnoted)
{
	const struct sift_wait_summary *summary = &offcpu->summary;
	const struct sift_wait_sums *total = &summary->total.sums;
	const char *name = pass->header->name;
	uint64_t idle_ns = sift_sums_idle_ns(total);

	if (!sift_sums_have_waits(total)) {
		sift_pass_warn(pass, "no wait in %s is selected", name);
	} else {
		if (sift_summary_has(summary, SIFT_WAITS_BY_STACK) && !summary->has_stacks)
			sift_pass_warn(pass,
			               "the waits in %s have no stacks; record sched:sched_switch with -g",
			               name);
		if (sift_summary_has(summary, SIFT_WAITS_BY_WAKER) && !summary->has_wakers)
			sift_pass_warn(
				pass, "the waits in %s have no wakers; record with `perfsift record --sched`",
				name);
	}
	if (footnoted)
		return;
	if (offcpu->source == SIFT_SOURCE_BPF)
		sift_pass_warn(pass, "the source is bpf, which covers only waits that began asleep");
	if (idle_ns)
		sift_pass_warn(
			pass,
			"left out %.9g s of idle tasks at the ends of the trace; choose tasks, as with "
			"--pid, to see theirs",
			idle_ns / 1e9);
	if (total->gap_ns)
		sift_pass_warn(pass, "not counted: %.9g s in waits that span missing switches",
		               total->gap_ns / 1e9);
}
