/* The commands of perfsift-record. Each also has a row in tools/commands/forward.c. */
#include "tools/program.h"

#include "tools/cli/command.h"
#include "tools/record/run/orders.h"

/* In the order of the help. */
#define EACH_COMMAND(X)    \
	X(record)          \
	X(sched_record)    \
	X(syscalls_record) \
	X(irq_record)      \
	X(io_record)       \
	X(lock_record)     \
	X(kvm_stat_record) \
	X(stat)            \
	X(list)            \
	X(archive)

#define DECLARE(name) extern const struct sift_command sift_##name##_command;
#define LIST(name) &sift_##name##_command,
EACH_COMMAND(DECLARE)
const struct sift_command *const sift_recorder_commands[] = { EACH_COMMAND(LIST) NULL };

int sift_recorder_main(int argc, char **argv, const struct sift_io *io)
{
	const struct sift_program program = {
		.name = argc && !strcmp(basename(argv[0]), "perfsift") ? "perfsift" : "perfsift-record",
		.purpose = "makes perf.data files, and counts events",
		.usage = "[OPTION]... [[--] WORKLOAD...]",
		.example = "record -g make",
		.commands = sift_recorder_commands,
		.implied = &sift_record_command,
	};
	struct sift_orders orders = SIFT_NO_ORDERS;
	struct sift_io guarded = *io;
	int status;

	guarded.outlet = &orders.outlet;
	status = sift_program_run(&program, argc, argv, &guarded);
	sift_orders_free(&orders);
	return status;
}
