/* `record` and `sched record`. */
#include "tools/session.h"

static int run(struct sift_session *session)
{
	return sift_fail(&session->err, SIFT_USAGE, "this build cannot record");
}

const struct sift_command sift_record_command = {
	.name = "record",
	.summary = "record a command, some tasks or the whole machine",
	.operands = "[[--] COMMAND...]",
	.example = "-g make",
	.runs_workload = true,
	.owns_output = true,
	.run = run,
};

const struct sift_command sift_sched_record_command = {
	.name = "sched record",
	.summary = "record the scheduler on all CPUs",
	.operands = "[[--] COMMAND...]",
	.example = "sleep 5",
	.runs_workload = true,
	.owns_output = true,
	.run = run,
};
