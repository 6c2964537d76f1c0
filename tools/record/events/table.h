/* The attrs of a list of events as a table, for `record --dry-run`. */
#pragma once

#include "decode/pass/table.h"
#include "tools/record/events/events.h"

extern const struct sift_table sift_attrs_table;

int sift_attrs_put(struct sift_sink *sink, const struct sift_event_list *list, struct sift_error *err);
