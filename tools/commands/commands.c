#include "tools/cli/command.h"

#include "tools/program.h"

/* In the order of the help. */
#define EACH_COMMAND(X)            \
	X(forward_record)          \
	X(why)                     \
	X(info)                    \
	X(evlist)                  \
	X(dump)                    \
	X(script)                  \
	X(report)                  \
	X(diff)                    \
	X(annotate)                \
	X(flamegraph)              \
	X(forward_sched_record)    \
	X(sched_latency)           \
	X(sched_timehist)          \
	X(sched_hist)              \
	X(sched_why)               \
	X(offcpu)                  \
	X(syscalls)                \
	X(irq)                     \
	X(io)                      \
	X(lock_contention)         \
	X(kvm_stat_report)         \
	X(spans)                   \
	X(forward_syscalls_record) \
	X(forward_irq_record)      \
	X(forward_io_record)       \
	X(forward_lock_record)     \
	X(forward_kvm_stat_record) \
	X(pt_stats)                \
	X(pt_calls)                \
	X(timeline)                \
	X(table)                   \
	X(sql)                     \
	X(export)                  \
	X(inject)                  \
	X(forward_stat)            \
	X(forward_list)            \
	X(forward_archive)

#define DECLARE(name) extern const struct sift_command sift_##name##_command;
#define LIST(name) &sift_##name##_command,
EACH_COMMAND(DECLARE)
const struct sift_command *const sift_commands[] = { EACH_COMMAND(LIST) NULL };

int sift_main(int argc, char **argv, const struct sift_io *io)
{
	static const struct sift_program program = {
		.name = "perfsift",
		.purpose = "answers questions about Linux perf.data files",
		.usage = "[-i perf.data] [OPTION]...",
		.example = "info -i perf.data",
		.commands = sift_commands,
		.refusals = sift_refusals,
	};

	return sift_program_run(&program, argc, argv, io);
}
