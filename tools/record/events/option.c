#include "tools/record/events/option.h"

#include <stdio.h>

#include "tools/record/events/pmu.h"
#include "tools/record/host/cgroups.h"
#include "tools/record/options.h"

/* How much of a long text is shown, and how much of that is before the fault. */
#define WIDTH 100
#define LEAD 60

static void point_at(struct sift_console *console, const char *text, struct sift_text culprit)
{
	size_t skipped = culprit.at - text > LEAD ? culprit.at - text - LEAD : 0;
	size_t indent = culprit.at - text - skipped,
	       marks = sift_max(sift_min(culprit.len, WIDTH - indent), 1);
	char shown[WIDTH + 1], line[WIDTH + 1] = "";

	/* Bytes that the console would escape, or join into one character, would shift the marks. */
	snprintf(shown, sizeof shown, "%s", text + skipped);
	for (char *c = shown; *c; c++)
		if (*c < ' ' || *c > '~' || *c == '\\')
			*c = '?';
	memset(line, ' ', indent);
	memset(line + indent, '^', marks);
	sift_note(console, "  %s", shown);
	sift_note(console, "  %s", line);
}

int sift_events_from_option(struct sift_event_list *list, const char *text, struct sift_session *session)
{
	if (sift_events_parse(list, text, &session->err) == 0)
		return 0;
	if (list->culprit.at && session->err.code != SIFT_NO_MEMORY)
		point_at(&session->console, text, list->culprit);
	return -1;
}

/* How far the options have been read. The three are indexes into the list. */
struct progress {
	struct sift_event_list *list;
	struct sift_error *err;
	size_t first;        /* of the first -e; those before it are the sets' */
	size_t latest;       /* of the last -e */
	size_t next_to_bind; /* that the next name of -G is for */
};

static int add_filter(struct progress *p, struct sift_event_spec *spec, const char *filter)
{
	bool is_tracepoint = spec->wide.attr.type == PERF_TYPE_TRACEPOINT;
	uint64_t address_filters = 0;

	if (spec->pmu)
		sift_small_file_number(&address_filters, 10, "%s/nr_addr_filters", spec->pmu->folder);
	if (!is_tracepoint && !address_filters)
		return sift_fail(
			p->err, SIFT_USAGE,
			"--filter is for tracepoints and hardware traces, and %s is neither; give each "
			"its own -e",
			spec->name);
	if (!spec->filter)
		spec->filter = filter;
	else if (is_tracepoint)
		spec->filter = sift_arena_printf(&p->list->arena, "(%s) && (%s)", spec->filter, filter);
	else
		spec->filter = sift_arena_printf(&p->list->arena, "%s,%s", spec->filter, filter);
	return spec->filter ? 0 : sift_no_memory(p->err);
}

/* For --filter, or with no @filter for --exclude-perf. */
static int narrow_latest(struct progress *p, const char *option, const char *filter)
{
	if (p->latest == p->list->specs.len)
		return sift_fail(p->err, SIFT_USAGE, "--%s must follow the -e that it is for", option);
	for (size_t i = p->latest; i < p->list->specs.len; i++) {
		struct sift_event_spec *spec = &p->list->specs.at[i];

		if (filter && add_filter(p, spec, filter) < 0)
			return -1;
		if (!filter && spec->wide.attr.type != PERF_TYPE_TRACEPOINT)
			return sift_fail(
				p->err, SIFT_USAGE,
				"--exclude-perf is for tracepoints, and %s is none; give each its own -e",
				spec->name);
		spec->excludes_recorder |= !filter;
	}
	return 0;
}

static int bind_to_cgroup(struct progress *p, struct sift_text name, size_t first, size_t end)
{
	char folder[PATH_MAX];
	const char *kept;

	if (sift_cgroup_folder(folder, name, p->err) < 0)
		return -1;
	if (!sift_cgroup_id(folder))
		return sift_fail(p->err, SIFT_IO, "there is no cgroup %s", folder);
	if (!(kept = sift_arena_text(&p->list->arena, sift_text_of(folder))))
		return sift_no_memory(p->err);
	for (size_t i = first; i < end; i++)
		p->list->specs.at[i].cgroup = kept;
	return 0;
}

/* As in perf, the names go with the events in turn, but a first that stands alone goes with all so far. */
static int bind_to_cgroups(struct progress *p, const char *given)
{
	struct sift_text names = sift_text_of(given);
	size_t count = p->list->specs.len;

	if (!count)
		return sift_fail(p->err, SIFT_USAGE, "--cgroup must follow the -e that it is for");
	if (p->next_to_bind == p->first && names.len && !strchr(given, ',')) {
		p->next_to_bind++;
		return bind_to_cgroup(p, sift_text_trim(names), 0, count);
	}
	do {
		struct sift_text name = sift_text_trim(sift_text_split(&names, ','));
		size_t event = p->next_to_bind++;

		if (name.len && event >= count)
			return sift_fail(
				p->err, SIFT_USAGE,
				"--cgroup has no event for %.*s; each name goes with one event of an "
				"earlier -e",
				SIFT_TEXT_ARGS(name));
		if (name.len && bind_to_cgroup(p, name, event, event + 1) < 0)
			return -1;
	} while (names.len);
	return 0;
}

int sift_events_from_options(struct sift_event_list *list, struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	struct progress p = { list, &session->err, list->specs.len, list->specs.len, list->specs.len };
	int rc = 0;

	for (size_t i = 0; !rc && i < session->args.given.len; i++) {
		const struct sift_arg *arg = &session->args.given.at[i];

		if (arg->member == &options->events) {
			p.latest = list->specs.len;
			rc = sift_events_from_option(list, arg->value, session);
		} else if (arg->member == &options->filters) {
			rc = narrow_latest(&p, arg->option->name, arg->value);
		} else if (arg->member == &options->exclude_perf) {
			rc = narrow_latest(&p, arg->option->name, NULL);
		} else if (arg->member == &options->cgroups) {
			rc = bind_to_cgroups(&p, arg->value);
		}
	}
	return rc;
}
