#include "tools/record/capture/plan.h"

#include "tools/cli/numbers.h"
#include "tools/record/options.h"

/* With --dump-on, nobody may be there to see the disk fill. */
#define DEFAULT_MOST_DUMPS 100

const struct sift_option sift_flight_options[] = {
	{ "overwrite", 0, NULL,
	  "keep only the newest records, in rings, and write them at the end or in dumps",
	  SIFT_RECORDER(overwrite) },
	{ "dump-on", 0, "CONDITION",
	  "dump the rings at a stall: 'delay>100ms', 'blocked>1s,comm=nginx' or 'syscall>2s,cgroup=PATH'",
	  SIFT_RECORDER(dump_on) },
	{ "switch-output", 0, "[WHEN]",
	  "end a file, or dump the rings, at SIGUSR2 (signal, the default), at a size (100M) or a time (30s, "
	  "5m)",
	  SIFT_RECORDER(switch_output) },
	{ "switch-output-event", 0, "EVENTS", "do so whenever one of these events occurs",
	  SIFT_RECORDER(switch_output_events) },
	{ "switch-max-files", 0, "N",
	  "keep only the newest N of those files (default all; 100 with --dump-on)",
	  SIFT_RECORDER(switch_max_files) },
	{ "max-size", 0, "SIZE", "stop recording once a file has this size, such as 2G",
	  SIFT_RECORDER(max_size) },
	{ 0 },
};

static const struct sift_unit_name times[] = {
	{ "ms", SIFT_MS },
	{ "s", SIFT_SECOND },
	{ "m", 60 * SIFT_SECOND },
	{ "min", 60 * SIFT_SECOND },
	{ "h", 3600 * SIFT_SECOND },
	{ "d", 86400 * SIFT_SECOND },
	{ 0 },
};

/* As in perf, 5M is a size and 5m a time. */
static int parse_switch(struct sift_file_plan *plan, const char *given, struct sift_error *err)
{
	struct sift_text text = sift_text_trim(sift_text_of(given));

	if (!*given || sift_text_is_any_case(text, "signal")) {
		plan->takes_signal = true;
		return 0;
	}
	plan->switch_size = sift_parse_size(text, 0);
	if (!plan->switch_size || (strchr(given, 'm') && sift_parse_quantity(text, times))) {
		plan->switch_size = 0;
		plan->switch_ns = sift_parse_quantity(text, times);
	}
	if (!plan->switch_size && !plan->switch_ns)
		return sift_fail(
			err, SIFT_USAGE,
			"--switch-output takes signal, a size in B, K, M or G, or a time in s, m, h or d, "
			"not '%s'",
			given);
	if (plan->switch_size && plan->overwrites)
		return sift_fail(
			err, SIFT_USAGE,
			"with --overwrite no file grows, so --switch-output=%s would never switch; give it "
			"a time, and -m the size",
			given);
	return 0;
}

int sift_file_plan_parse(struct sift_file_plan *plan, struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	bool has_triggers = options->dump_on.all.len, has_events = options->switch_output_events.all.len;
	struct sift_error *err = &session->err;

	plan->overwrites = options->overwrite || has_triggers;
	plan->switches = options->switch_output || has_events;
	plan->is_series = plan->switches || has_triggers;
	plan->takes_signal = has_events || has_triggers;
	plan->most_files = has_triggers ? DEFAULT_MOST_DUMPS : 0;
	if (options->switch_output && parse_switch(plan, options->switch_output, err) < 0)
		return -1;
	if (options->switch_max_files && !plan->is_series)
		return sift_fail(err, SIFT_USAGE,
		                 "--switch-max-files is for --switch-output or --dump-on; add one");
	if (options->max_size && !(plan->most_size = sift_parse_size(sift_text_of(options->max_size), 0)))
		return sift_fail(err, SIFT_USAGE,
		                 "--max-size takes a size with B, K, M or G, such as 500M, not '%s'",
		                 options->max_size);
	if (plan->is_series && options->archive && *options->archive)
		return sift_fail(err, SIFT_USAGE,
		                 "each file gets an archive of its own, so give --archive no name");
	return sift_option_number("switch-max-files", options->switch_max_files, 0, INT32_MAX,
	                          &plan->most_files, err);
}
