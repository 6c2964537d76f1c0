/* `record` and `sched record`. */
#include "tools/record/events/table.h"
#include "tools/record/options.h"
#include "tools/record/recorder/recorder.h"

#define SHARED                                                                                     \
	.operands = "[[--] COMMAND...]", .runs_workload = true, .owns_output = true,               \
	.options = { sift_record_options, sift_run_options, sift_off_cpu_options, sift_pt_options, \
		     sift_table_options },                                                         \
	.options_size = sizeof(struct sift_recorder_options), .tables = { &sift_attrs_table }

static int run(struct sift_session *session)
{
	return sift_record(session, false);
}

static int run_sched(struct sift_session *session)
{
	return sift_record(session, true);
}

const struct sift_command sift_record_command = {
	.name = "record",
	.summary = "record a command, some tasks or the whole machine",
	.example = "-g make",
	.run = run,
	SHARED,
};

const struct sift_command sift_sched_record_command = {
	.name = "sched record",
	.summary = "record the scheduler on all CPUs",
	.example = "sleep 5",
	.run = run_sched,
	SHARED,
};
