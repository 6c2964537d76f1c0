#include "decode/analyses/profile.h"

#include <math.h>

#include "decode/analyses/parallelism.h"
#include "decode/pt/config.h"

/* clang-format off */
#define RANK SIFT_COLUMN("rank", UINT, "the entry's place among those of its event, from 1")
#define CONTEXT_COLUMNS \
	SIFT_COLUMN("comm", TEXT, "the task's name"), \
	COLUMN_PID(), \
	COLUMN_TID(), \
	COLUMN_CPU(), \
	SIFT_COLUMN("cgroup", TEXT, "the cgroup's path")
#define SITE_COLUMNS(suffix) \
	SIFT_COLUMN("dso" suffix, TEXT, "the binary's file name"), \
	SIFT_COLUMN("sym" suffix, TEXT, "the function"), \
	SIFT_COLUMN("addr" suffix, HEX, "where the function is unknown, the address in the binary"), \
	SIFT_COLUMN("srcline" suffix, TEXT, "the source file and line")
#define WEIGHT_COLUMNS(prefix, what) \
	SIFT_COLUMN(prefix "percent", REAL, "the share of the event's period " what), \
	SIFT_COLUMN(prefix "period", UINT, "that period"), \
	SIFT_COLUMN(prefix "samples", UINT, "those samples")
#define PARENT SIFT_COLUMN("parent", TEXT, "the innermost function on the stack that fits --parent")
#define INLINED SIFT_COLUMN("inlined", BOOL, "whether the function was inlined")

const struct sift_table sift_profile_table = {
	"profile", "the samples that agree in the sort keys",
	SIFT_COLUMNS(
		COLUMN_EVENT(),
		RANK,
		WEIGHT_COLUMNS("", "that was spent in the entry itself"),
		WEIGHT_COLUMNS("children_", "with the entry anywhere on the stack"),
		CONTEXT_COLUMNS,
		SITE_COLUMNS(""),
		INLINED,
		PARENT,
		SIFT_COLUMN("parallelism", UINT, "how many tasks were on a CPU"),
		SIFT_COLUMN("cpu_percent", REAL, "with --latency, what percent would be without it")),
};

const struct sift_table sift_memory_profile_table = {
	"memory", "the sampled memory accesses that agree in the sort keys",
	SIFT_COLUMNS(
		COLUMN_EVENT(),
		RANK,
		WEIGHT_COLUMNS("", "where each access counts its weight"),
		CONTEXT_COLUMNS,
		SITE_COLUMNS(""),
		PARENT,
		SIFT_COLUMN("mem_level", TEXT, "where the data was found"),
		SIFT_COLUMN("mem_snoop", TEXT, "what other caches said"),
		SIFT_COLUMN("mem_tlb", TEXT, "where its translation was found"),
		SIFT_COLUMN("mem_locked", TEXT, "whether the access was locked"),
		SIFT_COLUMN("mem_blocked", TEXT, "what a load had to wait for"),
		SIFT_COLUMN("dso_daddr", TEXT, "the mapping that holds the data"),
		SIFT_COLUMN("symbol_daddr", TEXT, "its variable, and the offset in that"),
		SIFT_COLUMN("daddr", HEX, "where the variable is unknown, its address"),
		SIFT_COLUMN("dcacheline", HEX, "the address of its cache line"),
		SIFT_COLUMN("phys_daddr", HEX, "its physical address"),
		SIFT_COLUMN("data_page_size", UINT, "the size of its page"),
		SIFT_COLUMN("local_weight", UINT, "what each access cost, usually in cycles"),
		SIFT_COLUMN("local_ins_lat", UINT, "the latency of its instruction"),
		SIFT_COLUMN("local_retire_lat", UINT, "that of its retirement")),
};

const struct sift_table sift_branch_profile_table = {
	"branches", "the sampled branches that agree in the sort keys",
	SIFT_COLUMNS(
		COLUMN_EVENT(),
		RANK,
		WEIGHT_COLUMNS("", "where each branch counts 1"),
		CONTEXT_COLUMNS,
		SITE_COLUMNS("_from"),
		SITE_COLUMNS("_to"),
		SIFT_COLUMN("mispredicted", BOOL, "whether they were mispredicted"),
		SIFT_COLUMN("cycles", UINT, "the cycles since the branch before")),
};

const struct sift_table sift_call_tree_table = {
	"tree", "a node of an entry's call tree; its descendants follow it",
	SIFT_COLUMNS(
		COLUMN_EVENT(),
		RANK,
		SIFT_COLUMN("depth", UINT, "0 for a root"),
		WEIGHT_COLUMNS("", "that passes through the node"),
		SITE_COLUMNS(""),
		INLINED),
};

const struct sift_table sift_diff_table = {
	"diff", "an entry of a recording, beside the same entry of the baseline",
	SIFT_COLUMNS(
		COLUMN_EVENT(),
		SIFT_COLUMN("file", TEXT, "the recording that is compared with the baseline"),
		WEIGHT_COLUMNS("baseline_", "in the baseline"),
		WEIGHT_COLUMNS("", "in that recording"),
		SIFT_COLUMN("delta", REAL, "percent less baseline_percent"),
		SIFT_COLUMN("ratio", REAL, "period over baseline_period, each for one run"),
		SIFT_COLUMN("wdiff", REAL, "period times W2, less baseline_period times W1; the weights are 1 unless given"),
		CONTEXT_COLUMNS,
		SITE_COLUMNS(""),
		PARENT,
		SIFT_COLUMN("significant", BOOL, "whether the change that --compute chooses is more than noise"),
		SIFT_COLUMN("delta_low", REAL, "the least that delta can be, without the noise"),
		SIFT_COLUMN("delta_high", REAL, "the most"),
		SIFT_COLUMN("ratio_low", REAL, "the least that ratio can be"),
		SIFT_COLUMN("ratio_high", REAL, "the most; null if the baseline lacks the entry"),
		SIFT_COLUMN("baseline_runs", UINT, "how many recordings the baseline adds up"),
		SIFT_COLUMN("runs", UINT, "how many the other side does")),
};

#define CONTEXT(label) \
	sift_string((label).comm ? (label).comm : (label).tid >= 0 ? (label).thread_name : (label).process_name), \
	sift_id((label).pid), sift_id((label).tid), sift_id((label).cpu), sift_string((label).cgroup)
#define SITE(site) \
	sift_string((site).dso), sift_string((site).sym), sift_if((site).nameless, sift_hex((site).addr)), \
	sift_string((site).srcline)
#define WEIGHT(known, percent, weight) \
	sift_if(known, sift_real(percent)), sift_if(known, sift_uint((weight).period)), \
	sift_if(known, sift_uint((weight).samples))
#define SHARE(known, weight) WEIGHT(known, sift_profile_percent(profile, entry, (weight).period), weight)
#define KNOWN(make, value) sift_if(value, make(value))
/* clang-format on */

static int put_access(struct sift_sink *sink, const struct sift_profile *profile,
                      const struct sift_entry *entry, uint64_t rank, struct sift_error *err)
{
	struct sift_label label = sift_label_of(entry);
	struct sift_access access = label.access ? *label.access : (struct sift_access){ 0 };

	return SIFT_ROW(
		sink, err, sift_string(label.event), sift_uint(rank), SHARE(true, entry->self),
		CONTEXT(label), SITE(label.site), sift_string(label.parent),
		sift_string(access.source[SIFT_ACCESS_LEVEL]), sift_string(access.source[SIFT_ACCESS_SNOOP]),
		sift_string(access.source[SIFT_ACCESS_TLB]), sift_string(access.source[SIFT_ACCESS_LOCKED]),
		sift_string(access.source[SIFT_ACCESS_BLOCKED]), sift_string(access.dso),
		sift_string(access.symbol), KNOWN(sift_hex, access.address),
		KNOWN(sift_hex, access.cache_line), KNOWN(sift_hex, access.physical_address),
		KNOWN(sift_uint, access.page_size), KNOWN(sift_uint, access.weight),
		KNOWN(sift_uint, access.instruction_latency), KNOWN(sift_uint, access.retire_latency));
}

int sift_profile_put(struct sift_sink *sink, const struct sift_profile *profile,
                     const struct sift_entry *entry, uint64_t rank, struct sift_error *err)
{
	struct sift_label label = sift_label_of(entry);

	if (profile->options.of_memory)
		return put_access(sink, profile, entry, rank, err);
	if (profile->options.of_branches)
		return SIFT_ROW(sink, err, sift_string(label.event), sift_uint(rank),
		                SHARE(true, entry->self), CONTEXT(label), SITE(label.site),
		                SITE(label.target),
		                sift_if(label.mispredicted >= 0, sift_bool(label.mispredicted)),
		                sift_if(label.cycles >= 0, sift_uint(label.cycles)));
	return SIFT_ROW(
		sink, err, sift_string(label.event), sift_uint(rank), SHARE(true, entry->self),
		SHARE(profile->options.children, entry->children), CONTEXT(label), SITE(label.site),
		sift_if(label.site.sym, sift_bool(label.site.inlined)), sift_string(label.parent),
		sift_if(label.parallelism > 0, sift_uint(label.parallelism)),
		sift_if(profile->options.of_latency, sift_real(sift_profile_cpu_percent(profile, entry))));
}

int sift_call_tree_put(struct sift_sink *sink, const struct sift_profile *profile,
                       const struct sift_entry *entry, uint64_t rank, const struct sift_call_tree *tree,
                       struct sift_error *err)
{
	sift_vec_each(node, &tree->nodes) {
		struct sift_site_label site = sift_label_function(node->function);

		if (SIFT_ROW(sink, err, sift_string(entry->context->attr->name), sift_uint(rank),
		             sift_uint(node->depth), SHARE(true, node->weight), SITE(site),
		             sift_if(site.sym, sift_bool(site.inlined))) < 0)
			return -1;
	}
	return 0;
}

static struct sift_value if_finite(double value)
{
	return sift_if(isfinite(value), sift_real(value));
}

#define CHANGE(compute) if_finite(sift_compared_change(comparison, compute, row, index))

int sift_diff_put(struct sift_sink *sink, const struct sift_comparison *comparison,
                  const struct sift_compared *row, size_t index, const char *file, struct sift_error *err)
{
	double before = sift_compared_percent(row, 0), after = sift_compared_percent(row, index);
	const struct sift_compared_side *side = &row->sides[index];

	return SIFT_ROW(
		sink, err, sift_string(row->label.event), sift_string(file),
		WEIGHT(!isnan(before), before, row->sides[0].weight),
		WEIGHT(!isnan(after), after, side->weight), CHANGE(SIFT_DELTA), CHANGE(SIFT_RATIO),
		CHANGE(SIFT_WDIFF), CONTEXT(row->label), SITE(row->label.site),
		sift_string(row->label.parent),
		sift_if(!isnan(side->delta.low),
	                sift_bool(sift_compared_is_significant(comparison, comparison->compute, row, index))),
		if_finite(side->delta.low), if_finite(side->delta.high), if_finite(side->ratio.low),
		if_finite(side->ratio.high), sift_uint(row->event->runs[0]),
		sift_uint(row->event->runs[index]));
}

static bool needs_parallelism(const struct sift_profile_options *options)
{
	return options->of_latency || options->focus.parallelism.len ||
	       options->by.context & SIFT_BY_PARALLELISM;
}

void sift_pass_add_profile(struct sift_pass *pass, const struct sift_profile_options *options)
{
	if (needs_parallelism(options))
		sift_pass_add(pass, &sift_parallelism_analysis, NULL);
	sift_pass_add(pass, &sift_profile_analysis, options);
}

int sift_profile_start(struct sift_profile *profile, struct sift_pass *pass,
                       const struct sift_profile_options *options)
{
	const struct sift_health *health = pass->header->health;

	*profile = (struct sift_profile){ *options, &pass->stack, &pass->tasks, &pass->paths,
		                          .sampled = options->by };
	sift_tallier_init(&profile->tallier, &pass->paths, &profile->tallies);
	sift_grouping_add(&profile->sampled, options->later);
	if (sift_site_filter_is_set(&options->focus.sites))
		profile->sampled.site |= SIFT_BY_DSO | SIFT_BY_FUNCTION;
	if (options->focus.needs_parent)
		profile->sampled.context |= SIFT_BY_PARENT;
	if (options->keeps_times && health->start_ns) {
		sift_tallies_cover(&profile->tallies, sift_max(health->start_ns, pass->filter->start_ns));
		sift_tallies_cover(&profile->tallies, pass->filter->end_ns
		                                              ? sift_min(health->end_ns, pass->filter->end_ns)
		                                              : health->end_ns);
	}
	if (options->tasks && options->tasks->cgroups.len &&
	    sift_require_cgroups(pass->header, pass->err) < 0)
		return -1;
	return sift_pass_use_symbols(pass);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	static const struct sift_profile_options usual = {
		{ SIFT_BY_COMM, .site = SIFT_BY_DSO | SIFT_BY_FUNCTION }, .children = true
	};
	const struct sift_parallelism *parallelism = sift_pass_state(pass, &sift_parallelism_analysis);
	struct sift_profile *profile = state;

	if (sift_profile_start(profile, pass, options ? options : &usual) < 0)
		return -1;
	if (parallelism) {
		profile->parallelism = &parallelism->running;
		profile->sampled.context |= SIFT_BY_PARALLELISM;
	}
	if (!sift_header_any_event(pass->header, sift_attr_has_stacks) || profile->options.of_branches)
		profile->options.children = profile->options.trees = false;
	pass->stack.has_transient_locations = true;
	/* The blocks between branches are tallied in the same slots of time. */
	if (pass->stage_count == 1 &&
	    !(profile->options.keeps_times && sift_header_any_event(pass->header, sift_attr_has_branches)))
		profile->tallier.channel.worker = sift_pass_worker(pass);
	return 0;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	if (!sift_profile_leaves_out(state, hit->task) && sift_pass_locate(pass, SIFT_TRANSIENT) < 0)
		return -1;
	return sift_profile_add(state, hit, pass->err);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_profile *profile = state;

	return sift_channel_finish(&profile->tallier.channel, pass->err) < 0
	               ? -1
	               : sift_profile_regroup(profile, pass->err);
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct sift_profile *profile = state;
	uint64_t rank = 0;

	sift_vec_each(entry, &profile->entries) {
		rank = rank && (*entry)->context->attr == entry[-1]->context->attr ? rank + 1 : 1;
		if (sift_profile_put(sink, profile, *entry, rank, pass->err) < 0)
			return -1;
	}
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_profile *profile = state;

	if (sift_pass_met_samples(pass) &&
	    !(profile->options.is_part ? profile->tallies.all.len : profile->entries.len))
		sift_pass_warn_of_no_samples(pass);
}

static void free_state(void *state)
{
	sift_profile_free(state);
}

const struct sift_analysis sift_profile_analysis = {
	.size = sizeof(struct sift_profile),
	SIFT_TABLES(&sift_profile_table),
	.runs_alone = true,
	.start = start,
	.take_sample = take_sample,
	.finish = finish,
	.put = put,
	.review = review,
	.free = free_state,
};

int sift_require_samples(const struct sift_pass *pass)
{
	if (sift_pass_met_samples(pass))
		return 0;
	sift_error_set(pass->err, SIFT_WRONG_INPUT, "no samples in %s (it was set to record ",
	               pass->header->name);
	sift_header_list_events(pass->header, pass->err);
	if (pass->header->aux.present && !sift_has_trace(pass->header))
		sift_error_append(pass->err,
		                  "); perfsift cannot decode its trace, so make samples of that first, with "
		                  "`perf inject --itrace=i1000i --strip`");
	else if (pass->header->aux.present)
		sift_error_append(pass->err, "); script, report and flamegraph make some of an Intel PT "
		                             "trace, with --itrace=i100i");
	else
		sift_error_append(pass->err,
		                  "); record a busier or a longer run, as with `perfsift record -g COMMAND`");
	return -1;
}
