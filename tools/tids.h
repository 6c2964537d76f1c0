/* Refuses a --tid that never ran, for the commands about the scheduler and about waits. */
#pragma once

#include "sched/machine.h"
#include "tools/session.h"

/*
 * After @sched has had the last event: fails, and lists some threads that did run, if an item of --tid has
 * none. In a recording that @is_compared with another, one item will do, since tids differ from run to run.
 */
int sift_require_tids(struct sift_session *session, const struct sift_sched *sched, bool is_compared);
