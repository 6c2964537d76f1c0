/* The rows of `dump`: any record, with all its fields. */
#pragma once

#include "decode/pass/table.h"
#include "reader/record/event.h"

extern const struct sift_table sift_records_table;

/* @tree is scratch space. */
int sift_records_put(struct sift_sink *sink, const struct sift_event *event, struct sift_place place,
                     struct sift_tree *tree, struct sift_error *err);
