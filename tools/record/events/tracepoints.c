#include "tools/record/events/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "reader/base/nearest.h"
#include "reader/base/text.h"
#include "tools/record/host/files.h"

static int refuse(const char *root, struct sift_error *err)
{
	return sift_fail(err, SIFT_IO,
	                 "no permission to read tracefs at %s, which tracepoints need; run as root, or open "
	                 "it with `sudo mount -o remount,mode=755 %s` and `sudo chmod -R o+rX %s/events`",
	                 root, root, root);
}

/* 0 if @root has events that we may read, or else an errno. */
static int try_root(const char *root)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/events", root);
	return access(path, R_OK | X_OK) ? errno : 0;
}

const char *sift_events_tracefs(struct sift_event_list *list, struct sift_error *err)
{
	const char *given = list->tracefs ? list->tracefs : getenv("TRACEFS_PATH");
	const char *root = given && *given ? given : "/sys/kernel/tracing",
		   *older = "/sys/kernel/debug/tracing";
	int failure = try_root(root);

	if (failure && root != given && !try_root(older))
		return list->tracefs = older;
	if (!failure)
		return list->tracefs = root;
	if (failure == EACCES || failure == EPERM)
		refuse(root, err);
	else
		sift_error_set(err, SIFT_IO,
		               "tracefs, which tracepoints need, is not mounted at %s; mount it with `sudo "
		               "mount -t tracefs nodev %s`",
		               root, root);
	return NULL;
}

static int find_in_system(struct sift_event_list *list, const char *system, const char *pattern,
                          sift_tracepoint_ids *found, struct sift_error *err)
{
	struct sift_names names = { 0 };

	if (!sift_names_read(&names, &list->arena, "%s/events/%s", list->tracefs, system))
		return sift_no_memory(err);
	for (size_t i = 0; i < names.len; i++) {
		struct sift_tracepoint_id tracepoint = { system, names.at[i], 0 };

		if (fnmatch(pattern, names.at[i], 0))
			continue;
		/* Beside the tracepoints stand files such as "enable", which have no id. */
		errno = 0;
		if (sift_small_file_number(&tracepoint.id, 10, "%s/events/%s/%s/id", list->tracefs, system,
		                           names.at[i])) {
			if (!sift_vec_push(found, tracepoint))
				return sift_no_memory(err);
		} else if (errno == EACCES || errno == EPERM) {
			return refuse(list->tracefs, err);
		}
	}
	return 0;
}

int sift_tracepoints_find(struct sift_event_list *list, const char *system, const char *name,
                          sift_tracepoint_ids *found, struct sift_error *err)
{
	struct sift_names systems = { 0 };

	if (!sift_events_tracefs(list, err))
		return -1;
	if (!sift_names_read(&systems, &list->arena, "%s/events", list->tracefs))
		return sift_no_memory(err);
	for (size_t i = 0; i < systems.len; i++)
		if (!fnmatch(system, systems.at[i], 0) &&
		    find_in_system(list, systems.at[i], name, found, err) < 0)
			return -1;
	return 0;
}

static void append_neighbours(const sift_tracepoint_ids *neighbours, const char *system, const char *name,
                              struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(name) };

	sift_vec_each(neighbour, neighbours)
		sift_nearest_offer(&nearest, neighbour->name);
	sift_error_append(err, "%s `perfsift list '%s:*'` shows the %zu valid one%s",
	                  sift_nearest_suggest(&nearest, "", err) ? "" : ";", system, neighbours->len,
	                  sift_plural(neighbours->len));
}

static bool append_systems(struct sift_event_list *list, const char *system, struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(system) };
	struct sift_names systems = { 0 };

	if (!sift_names_read(&systems, &list->arena, "%s/events", list->tracefs))
		return false;
	for (size_t i = 0; i < systems.len; i++)
		sift_nearest_offer(&nearest, systems.at[i]);
	sift_error_append(err, ", and no system %s", system);
	sift_error_append(err, "%s `perfsift list tracepoint` shows the valid ones",
	                  sift_nearest_suggest(&nearest, "", err) ? "" : ";");
	return true;
}

int sift_tracepoints_explain(struct sift_event_list *list, const char *system, const char *name,
                             struct sift_error *err)
{
	sift_tracepoint_ids neighbours = { 0 };

	if (sift_tracepoints_find(list, system, "*", &neighbours, err) == 0) {
		sift_error_set(err, SIFT_USAGE, "unknown event '%s:%s': this kernel has no such tracepoint",
		               system, name);
		if (neighbours.len)
			append_neighbours(&neighbours, system, name, err);
		else if (!append_systems(list, system, err))
			(void)sift_no_memory(err);
	}
	sift_vec_free(&neighbours);
	return -1;
}
