#include "decode/filter.h"

static bool has_name(const struct sift_filter *filter, const char *comm)
{
	sift_vec_each(name, &filter->comms)
		if (comm && sift_text_is(*name, comm))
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
	return sift_filter_has_window(filter) || filter->cpus.len || sift_filter_picks_tasks(filter);
}

void sift_filter_free(struct sift_filter *filter)
{
	sift_vec_free(&filter->cpus);
	sift_vec_free(&filter->pids);
	sift_vec_free(&filter->tids);
	sift_vec_free(&filter->comms);
	sift_vec_free(&filter->cgroups);
}
