/* What a scheduler analysis tells the user of its limits, after a pass that has the machine. */
#pragma once

#include "sched/machine.h"

/*
 * Fails, and lists some threads that did run, if an item of --tid has none. In a recording that @is_compared
 * with another, one item will do, since tids differ from run to run.
 */
int sift_require_tids(struct sift_pass *pass, bool is_compared);

/* Of what the machine found missing. */
void sift_warn_of_switches(struct sift_pass *pass);
/* Of a recording whose delays lack those after a wakeup. */
void sift_warn_of_wakeups(struct sift_pass *pass);
/* Both, for an analysis of delays which found @results things to show. */
void sift_warn_of_delays(struct sift_pass *pass, uint64_t results);
