/* A virtual CPU's exits as spans, each until the next entry; or, as in perf, its accesses to ports or
 * devices. */
#pragma once

#include "decode/spans/spans.h"

/* The family's own option. */
enum sift_vm_event {
	SIFT_VM_EXIT,
	SIFT_VM_MMIO,
	SIFT_VM_IOPORT,
};

enum sift_vm_label {
	SIFT_VM_VCPU,
	SIFT_VM_ACCESS,
};

extern const struct sift_span_family sift_vm_exit_family;
extern const struct sift_table sift_vm_exit_tables[SIFT_SPAN_TABLES];
extern const struct sift_analysis sift_vm_exits_analysis;
