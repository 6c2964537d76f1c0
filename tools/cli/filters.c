#include "tools/cli/filters.h"

#include <ctype.h>

#include "offcpu/waits.h"

#define STATE_LETTERS "RSDTtXZPIKWNx"

_Static_assert(sizeof STATE_LETTERS <= sizeof((struct sift_wait_options){ 0 }.states),
               "there is room for all");

int sift_ids_parse(sift_id_set *set, const struct sift_values *values, const char *name,
                   struct sift_error *err)
{
	struct sift_items items = { .values = values };
	uint64_t first, last;

	for (struct sift_text item; sift_items_next(&items, &item);) {
		struct sift_text range = sift_text_trim(item);

		if (!sift_take_range(&range, &first, &last) || last > INT32_MAX)
			return sift_fail(err, SIFT_USAGE,
			                 "--%s takes numbers and ranges such as 1,4-7, not '%.*s'", name,
			                 SIFT_TEXT_ARGS(item));
		if (!sift_vec_push(set, (struct sift_id_range){ first, last }))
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

/* The commas among a C++ function's parameters do not end its name. */
static size_t name_length(const char *list)
{
	size_t len = 0;

	for (size_t open = 0; list[len] && (list[len] != ',' || open); len++) {
		if (list[len] == '(' || (list[len] == '<' && strchr(list + len, '>')))
			open++;
		else if (open && (list[len] == ')' || list[len] == '>'))
			open--;
	}
	return len;
}

static bool add_names(sift_names *names, const char *list)
{
	for (;; list++) {
		struct sift_text name = { list, name_length(list) };

		if (!sift_vec_push(names, sift_text_trim(name)))
			return false;
		if (!*(list += name.len))
			return true;
	}
}

int sift_site_filter_parse(struct sift_site_filter *filter, const struct sift_common_options *common,
                           struct sift_error *err)
{
	filter->part = common->symbol_part;
	sift_vec_each(list, &common->symbols.all)
		if (!add_names(&filter->symbols, *list))
			return sift_no_memory(err);
	sift_vec_each(list, &common->dsos.all)
		if (!add_names(&filter->dsos, *list))
			return sift_no_memory(err);
	return 0;
}

int sift_filters_parse(struct sift_filter *filter, const struct sift_args *args, struct sift_error *err)
{
	struct sift_items names = { .values = &args->common.comms };
	const char *time = args->common.time;

	for (struct sift_text name; sift_items_next(&names, &name);)
		if (!sift_vec_push(&filter->comms, name))
			return sift_no_memory(err);
	if (sift_ids_parse(&filter->cpus, &args->common.cpus, "cpu", err) < 0 ||
	    sift_ids_parse(&filter->pids, &args->common.pids, "pid", err) < 0 ||
	    sift_ids_parse(&filter->tids, &args->common.tids, "tid", err) < 0 ||
	    parse_cgroups(filter, args, err) < 0)
		return -1;
	return time ? parse_window(filter, time, err) : 0;
}

/* Lower case will do where it has no meaning of its own. 0 if @item is no state. */
static char letter_of(struct sift_text item)
{
	char letter = item.len == 1 ? *item.at : ' ';

	if (!strchr(STATE_LETTERS, letter))
		letter = toupper((unsigned char)letter);
	return strchr(STATE_LETTERS, letter) ? letter : 0;
}

int sift_wait_options_parse(struct sift_wait_options *options, const struct sift_common_options *common,
                            struct sift_error *err)
{
	int source = sift_option_choice("source", common->wait_source, SIFT_SOURCE_NAMES, err);
	struct sift_items items = { .values = &common->wait_states };

	if (source < 0)
		return -1;
	options->names_source = common->wait_source;
	options->source = source;
	for (struct sift_text item; sift_items_next(&items, &item);) {
		char letter = letter_of(sift_text_trim(item));

		if (!letter)
			return sift_fail(err, SIFT_USAGE,
			                 "--states takes letters such as S,D,R or I, not '%.*s'",
			                 SIFT_TEXT_ARGS(sift_text_trim(item)));
		if (!strchr(options->states, letter))
			options->states[strlen(options->states)] = letter;
	}
	return sift_option_duration("min", common->least_wait, &options->least_ns, err);
}
