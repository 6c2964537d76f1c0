/* --fail-above: a limit on delays, which passes only what it has checked. */
#pragma once

#include "sched/latency.h"
#include "tools/session.h"

/*
 * Holds the finished @latency against @limit_ns, and sets the session's breach if it is past that. Fails if
 * no delay was measured, or none for one of the names or ids that the filters list.
 */
int sift_gate_check(struct sift_session *session, const struct sift_latency *latency, uint64_t limit_ns,
                    const char *limit);
