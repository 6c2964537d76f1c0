#include "export/formats/pprof/stacks.h"

#define RUNNING "running"

struct converter {
	struct sift_pprof *pprof;
	struct sift_pass *pass;
	SIFT_VEC(uint32_t) locations; /* their ids, by the index of a frame; 0 until one is needed */
};

/* What becomes one sample. */
struct sum {
	const struct sift_task *task;
	struct sift_weight weight;
	const struct sift_path *path;
	bool cut_short;
	const char *stackless;                    /* the name of its one frame if there is no path */
	const char *comm, *cgroup, *state, *open; /* each may be NULL */
};

/* A location has all the functions that were inlined there, whichever way its stack was found. */
static int push_frame(struct converter *c, const struct sift_path *path)
{
	const struct sift_stack_frame *frame = sift_path_frame(path);
	const struct sift_source *source = NULL;

	if (frame->symbol && frame->symbol->inlined)
		return 0;
	if (!sift_vec_extend(&c->locations, path->frame + (size_t)1))
		return sift_no_memory(c->pass->err);
	if (!c->locations.at[path->frame]) {
		if (frame->symbol &&
		    !(source = sift_resolver_source(c->pass->stack.resolver, frame->location)))
			return sift_no_memory(c->pass->err);
		while (source && source->caller && !c->pass->stack.inlines)
			source = source->caller;
		c->locations.at[path->frame] =
			sift_pprof_location(c->pprof, frame->location, frame->ip, source);
	}
	sift_pprof_push(c->pprof, c->locations.at[path->frame]);
	return 0;
}

static int add_sum(struct converter *c, const struct sum *sum)
{
	const struct sift_task *task = sum->task;
	const struct sift_member labels[] = {
		{ "host", sift_text_value(sift_header_text(c->pass->header, SIFT_FEATURE_HOSTNAME)) },
		{ "cgroup", sift_string(sum->cgroup) },
		{ "thread", sift_string(!sum->comm && task->first ? task->first->text : sum->comm) },
		{ "pid", sift_id(task->pid) },
		{ "tid", sift_id(task->tid) },
		{ "state", sift_string(sum->state) },
		{ "open", sift_string(sum->open) },
	};

	if (!sum->weight.period)
		return 0;
	if (sum->weight.period > INT64_MAX)
		return sift_too_heavy(c->pass->err);
	for (const struct sift_path *path = sum->path; path; path = sift_path_caller(path))
		if (push_frame(c, path) < 0)
			return -1;
	if (!sum->path)
		sift_pprof_push(c->pprof, sift_pprof_mark(c->pprof, sum->stackless));
	if (sum->cut_short)
		sift_pprof_push(c->pprof, sift_pprof_mark(c->pprof, "[truncated]"));
	sift_pprof_end_sample(c->pprof, sum->weight.samples, sum->weight.period, labels, SIFT_COUNT(labels));
	return 0;
}

static int add_samples(struct converter *c, const struct sift_attr *event, const char *state)
{
	const struct sift_paths *paths = &c->pass->paths;

	sift_vec_each(each, &paths->by_owner.all) {
		const struct sift_sample_owner *owner = paths->owners.at[each->owner];
		struct sum sum = { owner->task,      each->weight,        sift_paths_at(paths, each->path),
			           owner->cut_short, .comm = owner->comm, .cgroup = owner->cgroup,
			           .state = state };

		if (owner->event == event && add_sum(c, &sum) < 0)
			return -1;
	}
	return 0;
}

static int add_on_cpu(struct converter *c, const struct sift_on_cpu *on_cpu)
{
	sift_vec_each(time, &on_cpu->stackless)
		if (add_sum(c, &(struct sum){ time->task, time->weight, .stackless = "[on-CPU]",
		                              .comm = time->comm, .cgroup = time->cgroup,
		                              .state = RUNNING }) < 0)
			return -1;
	return add_samples(c, on_cpu->clock, RUNNING);
}

static int add_waits(struct converter *c, struct sift_wait_group group)
{
	const struct sift_wait_group_key *key = &group.key;
	const struct sift_wait_sums *sums = &group.sums;
	const struct {
		const char *open;
		struct sift_weight weight;
	} parts[] = {
		{ NULL, { sums->total_ns, sums->waits + sums->accumulations } },
		{ "began earlier", { sums->resumed.ns, sums->resumed.waits } },
		{ "not ended", { sums->unended.ns, sums->unended.waits } },
	};
	const char state[] = { key->state == SIFT_ASLEEP ? '\0' : key->state, '\0' };

	for (size_t i = 0; i < SIFT_COUNT(parts); i++)
		if (add_sum(c, &(struct sum){ key->task, parts[i].weight, key->path, key->cut_short,
		                              "[off-CPU]", key->name, key->cgroup, state, parts[i].open }) <
		    0)
			return -1;
	return 0;
}

/* The profile covers the parts of its recordings that the filter selects; or if one has no clock, the
 * longest. */
static struct converter begin(struct sift_pprof *pprof, struct sift_pass *pass)
{
	const struct sift_health *health = pass->header->health;
	uint64_t start_ns = sift_health_first_ns(health), end_ns = sift_health_last_ns(health);
	int64_t offset_ns;
	bool has_clock = sift_header_clock_offset(pass->header, &offset_ns);

	if (!sift_filter_clip(pass->filter, &start_ns, &end_ns))
		return (struct converter){ pprof, .pass = pass };
	if (has_clock && (pprof->start_ns || !pprof->end_ns)) {
		pprof->start_ns =
			sift_min(pprof->end_ns ? pprof->start_ns : UINT64_MAX, start_ns + offset_ns);
		pprof->end_ns = sift_max(pprof->end_ns, end_ns + offset_ns);
	} else {
		pprof->end_ns = sift_max(pprof->end_ns - pprof->start_ns, end_ns - start_ns);
		pprof->start_ns = 0;
	}
	return (struct converter){ pprof, .pass = pass };
}

int sift_pprof_add_samples(struct sift_pprof *pprof, struct sift_pass *pass, const struct sift_attr *event)
{
	struct converter c = begin(pprof, pass);
	int rc = add_samples(&c, event, NULL);

	sift_vec_free(&c.locations);
	return rc;
}

int sift_pprof_add_time(struct sift_pprof *pprof, struct sift_pass *pass,
                        const struct sift_wait_summary *waits, const struct sift_on_cpu *on_cpu)
{
	struct converter c = begin(pprof, pass);
	int rc = on_cpu ? add_on_cpu(&c, on_cpu) : 0;

	for (size_t i = 0; !rc && i < waits->tallies.len; i++)
		rc = add_waits(&c, sift_wait_summary_group(waits, i));
	sift_vec_free(&c.locations);
	return rc;
}
