/* `stat`: counts events. */
#include <sys/resource.h>
#include <unistd.h>

#include "tools/record/events/option.h"
#include "tools/record/events/pt_terms.h"
#include "tools/record/options.h"
#include "tools/record/run/run.h"
#include "tools/record/stat/summary.h"

#define USUAL_EVENTS "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

static int choose_events(struct sift_run *run)
{
	struct sift_session *session = run->session;
	const char *usual =
		run->target.kind == SIFT_TARGET_CPUS ? "cpu-clock," USUAL_EVENTS : "task-clock," USUAL_EVENTS;

	if (sift_events_from_options(&run->events, session) < 0 ||
	    (!run->events.specs.len && sift_events_parse(&run->events, usual, &session->err) < 0))
		return -1;
	sift_vec_each(spec, &run->events.specs) {
		struct perf_event_attr *attr = &spec->wide.attr;

		if (sift_event_is_pt(spec))
			return sift_fail(
				&session->err, SIFT_USAGE,
				"%s is a trace, which has no count; record it, and use `perfsift pt stats`",
				spec->name);
		attr->freq = false;
		attr->sample_period = attr->sample_type = 0;
		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	}
	sift_run_arm(run);
	return 0;
}

static uint64_t ns_between(struct timeval before, struct timeval after)
{
	return (after.tv_sec - before.tv_sec) * SIFT_SECOND + (after.tv_usec - before.tv_usec) * SIFT_US;
}

static int measure(struct sift_run *run, struct sift_count_times *times)
{
	struct rusage before, after;

	getrusage(RUSAGE_CHILDREN, &before);
	if (sift_run_open(run) < 0 || sift_run_start(run) < 0)
		return -1;
	while (sift_run_wait(run, 0) != SIFT_RUN_OVER)
		continue;
	sift_run_stop(run);
	sift_hotplug_finish(run);
	getrusage(RUSAGE_CHILDREN, &after);
	*times = (struct sift_count_times){
		.elapsed_ns = run->enabled_ns ? run->stopped_ns - run->enabled_ns : 0,
		.user_ns = ns_between(before.ru_utime, after.ru_utime),
		.system_ns = ns_between(before.ru_stime, after.ru_stime),
		.has_usage = run->target.kind == SIFT_TARGET_WORKLOAD && !run->workload.pid && !run->delay_ns,
	};
	return 0;
}

/* Switches happen in the kernel. Where permissions made us leave that out, a count of 0 would mislead. */
static bool is_out_of_sight(const struct sift_event_spec *spec)
{
	const struct perf_event_attr *attr = &spec->wide.attr;

	return attr->exclude_kernel && !(spec->fixed & SIFT_FIXED_LEVELS) &&
	       attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	        attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	        attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* A pinned counter that lost its place on the hardware reads as empty. */
static int read_counters(struct sift_run *run, struct sift_counts *counts)
{
	if (sift_counts_start(counts, &run->events, &run->session->err) < 0)
		return -1;
	sift_vec_each(counter, &run->counters.open) {
		struct sift_counter_reading reading;
		bool known;

		if (counter->fd < 0)
			continue;
		known = run->enabled_ns && !is_out_of_sight(&run->events.specs.at[counter->event]) &&
		        read(counter->fd, &reading, sizeof reading) == sizeof reading;
		sift_counts_add(counts, counter->event, known ? &reading : NULL);
	}
	sift_counts_settle(counts, run->target.kind != SIFT_TARGET_CPUS);
	sift_vec_each(row, &counts->rows) {
		bool has_holes = sift_event_takes_cpus(row->spec, &run->target) ? run->hotplug.unseen_ns
		                                                                : run->is_partial;

		if (has_holes && row->status == SIFT_COUNT_EXACT)
			row->status = SIFT_COUNT_PARTIAL;
	}
	return 0;
}

static void warn_of_gaps(const struct sift_run *run, const struct sift_counts *counts)
{
	const struct sift_recorder_options *options = sift_recorder_options(run->session);
	struct sift_session *session = run->session;

	sift_vec_each(row, &counts->rows) {
		if (row->status == SIFT_COUNT_UNSUPPORTED && options->events.all.len)
			sift_warn(&session->console,
			          "this machine cannot count %s%s; `perfsift list` shows its events",
			          row->spec->name, row->spec->is_member ? " in its group" : "");
		else if (row->status == SIFT_COUNT_MISSED && run->enabled_ns && !is_out_of_sight(row->spec))
			sift_warn(&session->console,
			          "%s never had a turn on the hardware; count fewer events or for longer, or "
			          "free a counter with `sysctl kernel.nmi_watchdog=0`",
			          row->spec->name);
	}
}

static int show(struct sift_session *session, const struct sift_counts *counts,
                const struct sift_count_times *times)
{
	struct sift_sink *sink;

	if (sift_session_wants_prose(session)) {
		sift_put_count_summary(sift_session_text(session), counts, times);
		return 0;
	}
	sink = sift_session_table(session, session->table);
	if (!sink)
		return -1;
	return session->table == &sift_counts_table ? sift_counts_put(sink, counts, &session->err)
	                                            : sift_count_times_put(sink, times, &session->err);
}

static int count(struct sift_run *run, struct sift_counts *counts)
{
	struct sift_count_times times;

	if (sift_run_plan(run) < 0)
		return -1;
	run->target.per_thread = true;
	if (choose_events(run) < 0 || measure(run, &times) < 0 || read_counters(run, counts) < 0)
		return -1;
	warn_of_gaps(run, counts);
	return show(run->session, counts, &times);
}

static int run_stat(struct sift_session *session)
{
	/* What a program is to read must not be mixed with the command's own output. */
	struct sift_run run = { session, .counters.skips_unsupported = true,
		                .keeps_stdout = session->style.format != SIFT_FORMAT_TEXT &&
		                                session->out.fd == session->io->out };
	struct sift_counts counts = { 0 };
	int rc = count(&run, &counts);

	sift_counts_free(&counts);
	sift_run_free(&run);
	return rc;
}

const struct sift_command sift_stat_command = {
	.name = "stat",
	.summary = "count the events of a command, some tasks or the whole machine",
	.operands = "[[--] COMMAND...]",
	.example = "-e cycles,instructions,page-faults make",
	.options = { SIFT_OPTIONS({ "event", 'e', "EVENTS",
	                            "what to count; `perfsift list` shows what there is",
	                            SIFT_RECORDER(events) }),
	             sift_run_options, sift_table_options },
	.tables = { &sift_counts_table, &sift_count_times_table },
	.runs_workload = true,
	.run = run_stat,
};
