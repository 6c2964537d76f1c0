/*
 * Accounts for every nanosecond of a window, down the chain of wakers. The sums of long runs of a task's
 * waits are remembered, so that many long windows cost little more than one.
 */
#pragma once

#include "offcpu/why/critical_path.h"
#include "offcpu/why/tally.h"
#include "reader/base/keyed.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_accountant {
	struct sift_history *history;
	bool is_coarse; /* rows are kept apart only by cause, and by whether an unknown one was in a delay */
	bool lumps_delays; /* all time on a run queue goes to `cpu`, which spares a look at who had that */

	struct sift_tally tally; /* of the latest window */
	struct sift_keyed blocks;
	size_t block_bytes;
};

/* Replaces the tally's rows with some that add up to @window, whose task may be NULL. Returns 0 or -1. */
int sift_account(struct sift_accountant *accountant, struct sift_stretch window);
void sift_accountant_free(struct sift_accountant *accountant);
