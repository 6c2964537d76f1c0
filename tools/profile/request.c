#include "tools/profile/request.h"

#define USUAL_PARENT "^sys_|^do_page_fault"

int sift_parse_percent(struct sift_text text, const char *option, double *percent, struct sift_error *err)
{
	uint64_t billionths;

	text.len -= text.len && text.at[text.len - 1] == '%';
	if (!sift_parse_decimal(text, SIFT_SECOND, &billionths) || billionths > 100 * SIFT_SECOND)
		return sift_fail(err, SIFT_USAGE, "--%s takes a percentage from 0 to 100, not '%.*s'", option,
		                 SIFT_TEXT_ARGS(text));
	*percent = billionths / 1e9;
	return 0;
}

static int parse_keys(struct sift_sort_keys *keys, const struct sift_values *sort, const char *usual,
                      struct sift_error *err)
{
	if (sort->all.len && *sort->all.at[sort->all.len - 1] == '+' &&
	    sift_sort_keys_add(keys, "sort", sift_text_of(usual), err) < 0)
		return -1;
	sift_vec_each(list, &sort->all)
		if (sift_sort_keys_add(keys, "sort", sift_text_of(*list), err) < 0)
			return -1;
	return keys->columns->count ? 0 : sift_sort_keys_add(keys, "sort", sift_text_of(usual), err);
}

static int parse_parent(struct sift_profile_request *request, const char *given, struct sift_error *err)
{
	int rc = regcomp(&request->parent, given ? given : USUAL_PARENT, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!rc) {
		request->wanted.parent = &request->parent;
		return 0;
	}
	regerror(rc, &request->parent, reason, sizeof reason);
	return sift_fail(err, SIFT_USAGE, "--parent takes a regular expression, not '%s': %s", given, reason);
}

static int parse_layout(struct sift_profile_request *request, struct sift_session *session)
{
	const char *separator = session->args.common.separator;

	if (separator && (!*separator || strchr(separator, '.')))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--field-separator takes text with no dot in it, such as ,");
	if (separator && !sift_session_wants_prose(session))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--field-separator is for perf's text, and cannot go with --format or --table");
	request->columns.separator = separator;
	return 0;
}

int sift_profile_request_parse(struct sift_profile_request *request, struct sift_session *session,
                               struct sift_sort_keys *keys, const struct sift_values *sort, const char *usual)
{
	const struct sift_common_options *common = &session->args.common;
	struct sift_profile_options *wanted = &request->wanted;
	struct sift_error *err = &session->err;
	int shares = sift_option_choice("percentage", common->percentage, "relative absolute", err);

	if (shares < 0 || parse_keys(keys, sort, usual, err) < 0 ||
	    (common->parent && sift_sort_keys_add(keys, "sort", sift_text_of("parent"), err) < 0) ||
	    parse_parent(request, common->parent, err) < 0 || parse_layout(request, session) < 0)
		return -1;
	wanted->by = sift_sort_keys_grouping(&request->columns);
	wanted->hides_unresolved = common->hide_unresolved;
	wanted->focus.needs_parent = common->exclude_other;
	wanted->focus.shares = common->percentage ? SIFT_SHARES_RELATIVE + shares : SIFT_SHARES_USUAL;
	if (wanted->focus.shares == SIFT_SHARES_ABSOLUTE)
		wanted->tasks = &session->filter;
	return sift_site_filter_parse(&wanted->focus.sites, common, err);
}

void sift_profile_request_filter(const struct sift_profile_request *request, struct sift_origin *origin)
{
	struct sift_filter *filter = &origin->filter;

	if (request->wanted.tasks)
		filter->pids.len = filter->tids.len = filter->comms.len = filter->cgroups.len = 0;
}

void sift_profile_request_free(struct sift_profile_request *request)
{
	if (request->wanted.parent)
		regfree(&request->parent);
	sift_site_filter_free(&request->wanted.focus.sites);
	sift_vec_free(&request->wanted.focus.parallelism);
	sift_key_columns_free(&request->columns);
}
