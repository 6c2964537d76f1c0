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

static int parse_ids(sift_id_set *set, const struct sift_args *args, const char *name, struct sift_error *err)
{
	struct sift_arg_items items = { .args = args, .name = name };
	struct sift_id_range range;

	for (struct sift_text item; sift_arg_next_item(&items, &item);) {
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
	struct sift_arg_items items = { .args = args, .name = "cgroup" };

	for (struct sift_text path; sift_arg_next_item(&items, &path);) {
		sift_text_skip(&path, "/sys/fs/cgroup");
		sift_text_skip(&path, "/");
		path.len -= path.len && path.at[path.len - 1] == '/';
		if (!sift_vec_push(&filter->cgroups, path))
			return sift_no_memory(err);
	}
	return 0;
}

static int parse_window(struct sift_window_request *window, const char *value, struct sift_error *err)
{
	struct sift_text rest = sift_text_of(value), start = sift_text_split(&rest, ',');

	if (!strchr(value, ',') || sift_text_contains(rest, ","))
		return sift_fail(err, SIFT_USAGE,
		                 "--time takes START,END, where either may be left out, not '%s'", value);
	if (sift_moment_parse(&window->start, start, "time", err) < 0)
		return -1;
	return sift_moment_parse(&window->end, rest, "time", err);
}

int sift_filters_parse(struct sift_filter *filter, struct sift_window_request *window,
                       const struct sift_args *args, struct sift_error *err)
{
	struct sift_arg_items names = { .args = args, .name = "comms" };
	const char *time = sift_arg(args, "time");

	for (struct sift_text name; sift_arg_next_item(&names, &name);)
		if (!sift_vec_push(&filter->comms, name))
			return sift_no_memory(err);
	if (parse_ids(&filter->cpus, args, "cpu", err) < 0 ||
	    parse_ids(&filter->pids, args, "pid", err) < 0 ||
	    parse_ids(&filter->tids, args, "tid", err) < 0 || parse_cgroups(filter, args, err) < 0)
		return -1;
	return time ? parse_window(window, time, err) : 0;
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

int sift_filters_resolve(struct sift_filter *filter, const struct sift_window_request *window,
                         const struct sift_header *header, struct sift_error *err)
{
	if (sift_moment_resolve(&window->start, header, &filter->start_ns, err) < 0 ||
	    sift_moment_resolve(&window->end, header, &filter->end_ns, err) < 0)
		return -1;
	if (filter->end_ns && filter->end_ns < filter->start_ns)
		return sift_fail(err, SIFT_USAGE, "--time ends before it starts");
	return filter->cgroups.len ? sift_require_cgroups(header, err) : 0;
}
