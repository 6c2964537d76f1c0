/* The -e option. */
#pragma once

#include "tools/record/events/events.h"
#include "tools/session.h"

/* Appends the events of each use of --event. On a failure, it first shows the text with the fault marked. */
int sift_events_from_options(struct sift_event_list *list, struct sift_session *session);
