#include "tools/cli/filters.h"

static bool parse_range(struct sift_text text, struct sift_id_range *range)
{
	uint64_t first, last;

	text = sift_text_trim(text);
	if (!sift_text_number(&text, 10, &first))
		return false;
	last = first;
	if (sift_text_skip(&text, "-") && !sift_text_number(&text, 10, &last))
		return false;
	*range = (struct sift_id_range){ first, last };
	return !text.len && first <= last && last <= INT32_MAX;
}

static int parse_ids(sift_id_set *set, const struct sift_values *values, const char *name,
                     struct sift_error *err)
{
	struct sift_items items = { .values = values };
	struct sift_id_range range;

	for (struct sift_text item; sift_items_next(&items, &item);) {
		if (!parse_range(item, &range))
			return sift_fail(err, SIFT_USAGE,
			                 "--%s takes numbers and ranges such as 1,4-7, not '%.*s'", name,
			                 SIFT_TEXT_ARGS(item));
		if (!sift_vec_push(set, range))
			return sift_no_memory(err);
	}
	return 0;
}

static int parse_cgroups(struct sift_filter *filter, const struct sift_args *args, struct sift_error *err)
{
	struct sift_items items = { .values = &args->common.cgroups };

	for (struct sift_text path; sift_items_next(&items, &path);) {
		sift_text_skip(&path, "/sys/fs/cgroup");
		sift_text_skip(&path, "/");
		path.len -= path.len && path.at[path.len - 1] == '/';
		if (!sift_vec_push(&filter->cgroups, path))
			return sift_no_memory(err);
	}
	return 0;
}

static int parse_window(struct sift_filter *filter, const char *value, struct sift_error *err)
{
	struct sift_text rest = sift_text_of(value), start = sift_text_split(&rest, ',');

	if (!strchr(value, ',') || sift_text_contains(rest, ","))
		return sift_fail(err, SIFT_USAGE,
		                 "--time takes START,END, where either may be left out, not '%s'", value);
	if (sift_moment_parse(&filter->from, start, "time", err) < 0)
		return -1;
	return sift_moment_parse(&filter->to, rest, "time", err);
}

int sift_filters_parse(struct sift_filter *filter, const struct sift_args *args, struct sift_error *err)
{
	struct sift_items names = { .values = &args->common.comms };
	const char *time = args->common.time;

	for (struct sift_text name; sift_items_next(&names, &name);)
		if (!sift_vec_push(&filter->comms, name))
			return sift_no_memory(err);
	if (parse_ids(&filter->cpus, &args->common.cpus, "cpu", err) < 0 ||
	    parse_ids(&filter->pids, &args->common.pids, "pid", err) < 0 ||
	    parse_ids(&filter->tids, &args->common.tids, "tid", err) < 0 ||
	    parse_cgroups(filter, args, err) < 0)
		return -1;
	return time ? parse_window(filter, time, err) : 0;
}
