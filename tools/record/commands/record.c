/* `record`, and the commands that are `record` with a set of events. */
#include "tools/record/capture/event_sets.h"
#include "tools/record/events/table.h"
#include "tools/record/recorder/recorder.h"

#define RECORD(symbol, name_, sets, summary_, example_)                                   \
	static int run_##symbol(struct sift_session *session)                             \
	{                                                                                 \
		return sift_record(session, sets);                                        \
	}                                                                                 \
	const struct sift_command sift_##symbol##_command = {                             \
		.name = (name_),                                                          \
		.summary = (summary_),                                                    \
		.example = (example_),                                                    \
		.operands = "[[--] COMMAND...]",                                          \
		.runs_workload = true,                                                    \
		.owns_output = true,                                                      \
		.options = { sift_record_options, sift_run_options, sift_flight_options,  \
		             sift_off_cpu_options, sift_pt_options, sift_table_options }, \
		.tables = { &sift_attrs_table },                                          \
		.run = run_##symbol,                                                      \
	}

RECORD(record, "record", 0, "record a command, some tasks or the whole machine", "-g make");
RECORD(sched_record, "sched record", SIFT_SET_SCHED, "record the scheduler on all CPUs", "sleep 5");
RECORD(syscalls_record, "syscalls record", SIFT_SET_SYSCALLS, "record system calls", "-g make");
RECORD(irq_record, "irq record", SIFT_SET_IRQ, "record interrupts, softirqs and work items on all CPUs",
       "sleep 5");
RECORD(io_record, "io record", SIFT_SET_IO, "record block requests on all CPUs", "sleep 5");
RECORD(lock_record, "lock record", SIFT_SET_LOCKS, "record waits for kernel locks and futexes", "-a sleep 5");
RECORD(kvm_stat_record, "kvm stat record", SIFT_SET_KVM, "record the exits of virtual machines",
       "-a sleep 5");
