#include "tools/record/offcpu/conditions.h"

#include "tools/cli/args.h"
#include "tools/cli/numbers.h"
#include "tools/record/host/cgroups.h"

#define MOST_IN_COMM 15
#define MOST_THRESHOLD_NS (UINT64_MAX / 4)

/* In the order of their enums. */
static const char *const stall_names[] = { "delay", "blocked", "syscall" };
#define STALL_NAMES "delay blocked syscall"
#define LIMIT_NAMES "comm cgroup pid tid"

/* The duration ends at a comma, or else at the last blank before the first limit. */
static struct sift_text take_duration(struct sift_text *text)
{
	struct sift_text rest = *text, item = sift_text_split(&rest, ',');
	const char *equals = memchr(item.at, '=', item.len);
	const char *blank = equals ? memrchr(item.at, ' ', equals - item.at) : NULL;

	if (blank) {
		rest = (struct sift_text){ blank, text->at + text->len - blank };
		item.len = blank - item.at;
	}
	*text = rest;
	return sift_text_trim(item);
}

static int parse_limit(struct sift_conditions *conditions, struct sift_limit *limit, struct sift_text value,
                       struct sift_error *err)
{
	struct sift_text digits = value;
	char folder[PATH_MAX];
	uint64_t id;

	switch (limit->key.kind) {
	case SIFT_LIMIT_COMM:
		if (memchr(value.at, '*', value.len))
			return sift_fail(
				err, SIFT_USAGE,
				"--dump-on takes whole names, not patterns such as '%.*s'; the name of a "
				"process covers all its threads",
				SIFT_TEXT_ARGS(value));
		memcpy(limit->key.value, value.at, sift_min(value.len, MOST_IN_COMM));
		return 0;
	case SIFT_LIMIT_CGROUP:
		if (sift_cgroup_folder(folder, value, err) < 0)
			return -1;
		limit->folder = sift_arena_text(&conditions->arena, sift_text_of(folder));
		return limit->folder ? 0 : sift_no_memory(err);
	default:
		if (!sift_text_number(&digits, 10, &id) || digits.len || !id || id > INT32_MAX)
			return sift_fail(err, SIFT_USAGE,
			                 "--dump-on takes a number for a pid or a tid, not '%.*s'",
			                 SIFT_TEXT_ARGS(value));
		limit->key.value[0] = id;
		return 0;
	}
}

/* An item without "=" is one more value for the key before it. */
static int parse_limits(struct sift_conditions *conditions, struct sift_text text, struct sift_error *err)
{
	for (int kind = -1; text.len;) {
		struct sift_text value = sift_text_split(&text, ',');
		struct sift_limit limit = { 0 };

		if ((kind < 0 || memchr(value.at, '=', value.len)) &&
		    (kind = sift_choose("dump-on", sift_text_split(&value, '='), LIMIT_NAMES, err)) < 0)
			return -1;
		value = sift_text_trim(value);
		limit.key.kind = kind;
		if (!value.len)
			return sift_fail(err, SIFT_USAGE,
			                 "--dump-on has an empty limit; write one as in comm=nginx");
		if (memchr(value.at, '=', value.len) && memchr(value.at, ' ', value.len))
			return sift_fail(
				err, SIFT_USAGE,
				"--dump-on needs commas between its limits, as in comm=nginx,pid=12");
		if (conditions->limits.len == SIFT_BPF_LIMITS)
			return sift_fail(err, SIFT_USAGE,
			                 "--dump-on takes at most %d names, ids and cgroups in all",
			                 SIFT_BPF_LIMITS);
		if (parse_limit(conditions, &limit, value, err) < 0)
			return -1;
		if (!sift_vec_push(&conditions->limits, limit))
			return sift_no_memory(err);
	}
	return 0;
}

static int parse_condition(struct sift_conditions *conditions, const char *given, struct sift_error *err)
{
	struct sift_condition condition = { .first_limit = conditions->limits.len };
	struct sift_text text = sift_text_of(given), duration;
	int kind;

	if (!strchr(given, '>'))
		return sift_fail(
			err, SIFT_USAGE,
			"--dump-on takes a condition such as 'delay>100ms', not '%s'; in a shell, it "
			"needs those quotes",
			given);
	if ((kind = sift_choose("dump-on", sift_text_split(&text, '>'), STALL_NAMES, err)) < 0)
		return -1;
	duration = take_duration(&text);
	if (!sift_parse_duration(duration, 0, &condition.threshold_ns) ||
	    condition.threshold_ns - 1 >= MOST_THRESHOLD_NS)
		return sift_fail(
			err, SIFT_USAGE,
			"--dump-on takes a duration above 0 with its unit, such as 100ms or 1.5s, not '%.*s'",
			SIFT_TEXT_ARGS(duration));
	if (parse_limits(conditions, sift_text_trim(text), err) < 0)
		return -1;
	condition.kind = kind;
	condition.limit_count = conditions->limits.len - condition.first_limit;
	condition.name =
		sift_arena_printf(&conditions->arena, "%s>%.*s", stall_names[kind], SIFT_TEXT_ARGS(duration));
	return condition.name && sift_vec_push(&conditions->all, condition) ? 0 : sift_no_memory(err);
}

static int by_threshold(const void *a, const void *b)
{
	return sift_compare(((const struct sift_condition *)a)->threshold_ns,
	                    ((const struct sift_condition *)b)->threshold_ns);
}

int sift_conditions_parse(struct sift_conditions *conditions, const struct sift_values *texts,
                          struct sift_error *err)
{
	if (texts->all.len > SIFT_BPF_CONDITIONS)
		return sift_fail(err, SIFT_USAGE, "--dump-on may be given at most %d times",
		                 SIFT_BPF_CONDITIONS);
	sift_vec_each(text, &texts->all)
		if (parse_condition(conditions, *text, err) < 0)
			return -1;
	sift_vec_sort(&conditions->all, by_threshold);
	return 0;
}

void sift_conditions_free(struct sift_conditions *conditions)
{
	sift_vec_free(&conditions->all);
	sift_vec_free(&conditions->limits);
	sift_arena_free(&conditions->arena);
}
