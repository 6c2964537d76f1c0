/* The tables that queries written for perf's export expect. In these, an id of 0 stands for "unknown". */
#pragma once

#include "decode/pass/table.h"

/* The rows of `machines`. One stands for all guests, as perf's default guest does. */
#define SIFT_HOST_ID 1
#define SIFT_GUEST_ID 2

extern const struct sift_table sift_selected_events_table, sift_machines_table, sift_threads_table,
	sift_comms_table, sift_comm_threads_table, sift_dsos_table, sift_symbols_table,
	sift_branch_types_table, sift_samples_table, sift_call_paths_table, sift_calls_table,
	sift_context_switches_table, sift_ptwrite_table, sift_cbr_table, sift_mwait_table, sift_pwre_table,
	sift_exstop_table, sift_pwrx_table;
/* perf has no such table. */
extern const struct sift_table sift_branch_stacks_table;
