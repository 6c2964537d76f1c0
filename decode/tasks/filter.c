#include "decode/tasks/filter.h"

static bool has_name(const struct sift_filter *filter, const char *comm)
{
	sift_vec_each(name, &filter->comms)
		if (comm && sift_text_matches(*name, comm))
			return true;
	return !filter->comms.len;
}

bool sift_filter_cgroup(const struct sift_filter *filter, const char *path)
{
	if (path)
		path += *path == '/';
	sift_vec_each(wanted, &filter->cgroups)
		if (path && !strncmp(path, wanted->at, wanted->len) &&
		    (!wanted->len || !path[wanted->len] || path[wanted->len] == '/'))
			return true;
	return !filter->cgroups.len;
}

bool sift_filter_identity(const struct sift_filter *filter, const struct sift_task *task)
{
	return sift_id_set_has(&filter->pids, task->pid) && sift_id_set_has(&filter->tids, task->tid) &&
	       has_name(filter, task->comm);
}

bool sift_filter_is_set(const struct sift_filter *filter)
{
	return filter->from.base || filter->to.base || filter->cpus.len || sift_filter_picks_tasks(filter);
}

void sift_filter_free(struct sift_filter *filter)
{
	sift_vec_free(&filter->cpus);
	sift_vec_free(&filter->pids);
	sift_vec_free(&filter->tids);
	sift_vec_free(&filter->comms);
	sift_vec_free(&filter->cgroups);
}

int sift_require_cgroups(const struct sift_header *header, struct sift_error *err)
{
	sift_vec_each(attr, &header->attrs)
		if ((*attr)->sample_type & SIFT_SAMPLE_CGROUP)
			return 0;
	return sift_fail(err, SIFT_WRONG_INPUT,
	                 "the samples in %s do not say their cgroups; record with --all-cgroups",
	                 header->name);
}

int sift_filter_resolve(struct sift_filter *filter, const struct sift_header *header, struct sift_error *err)
{
	if (sift_moment_resolve(&filter->from, header, &filter->start_ns, err) < 0 ||
	    sift_moment_resolve(&filter->to, header, &filter->end_ns, err) < 0)
		return -1;
	if (filter->end_ns && filter->end_ns < filter->start_ns)
		return sift_fail(err, SIFT_USAGE, "--time ends before it starts");
	return filter->cgroups.len ? sift_require_cgroups(header, err) : 0;
}
