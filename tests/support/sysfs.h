/* Made-up machines, for the recorder's event parser. */
#pragma once

/*
 * Unpacks fixtures/sysfs/@machine into the folder "sys" and some tracepoints into "tracing", and points
 * SYSFS_PATH and TRACEFS_PATH to them.
 */
void fake_machine(const char *machine);
/* Makes the folder "tracing" hold just these, such as "sched/sched_switch irq/softirq_entry". */
void fake_tracepoints(const char *names);
/* Adds or replaces a file such as "intel_pt/caps/mtc". */
void fake_pmu_file(const char *path, const char *contents);
