/* Events from the command line. Both return 0 or -1, and point at the wrong part of a text on the console. */
#pragma once

#include "tools/record/events/events.h"
#include "tools/session.h"

/* Appends those of @text. */
int sift_events_from_option(struct sift_event_list *list, const char *text, struct sift_session *session);
/* Appends those of each -e, and acts on the --filter, --exclude-perf and --cgroup that follow it. */
int sift_events_from_options(struct sift_event_list *list, struct sift_session *session);
