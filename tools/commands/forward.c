/* The commands that belong to perfsift-record. */
#include "tools/recorder.h"

/* The first word stays, so that the recorder's help and advice use the name that was typed. */
static int forward(struct sift_session *session)
{
	return sift_become_recorder(session, session->argv);
}

#define FORWARD(symbol, name_, summary_)                                                  \
	const struct sift_command sift_forward_##symbol##_command = {                     \
		.name = (name_), .summary = (summary_), .forwarded = true, .run = forward \
	}

FORWARD(record, "record", "record a command, some tasks or the whole machine");
FORWARD(sched_record, "sched record", "record the scheduler on all CPUs");
FORWARD(syscalls_record, "syscalls record", "record system calls");
FORWARD(irq_record, "irq record", "record interrupts, softirqs and work items on all CPUs");
FORWARD(io_record, "io record", "record block requests on all CPUs");
FORWARD(lock_record, "lock record", "record waits for kernel locks and futexes");
FORWARD(kvm_stat_record, "kvm stat record", "record the exits of virtual machines");
FORWARD(stat, "stat", "count the events of a command, some tasks or the whole machine");
FORWARD(list, "list", "the events of this machine");
FORWARD(archive, "archive", "pack a recording's binaries and symbols, for another machine");
