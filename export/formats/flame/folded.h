/* A finished flame graph as a list of its stacks, in the order of the picture. Both return 0 or -1. */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/flame/flame.h"

/* A line for each: "comm;outer;inner weight", with the base's weight before the other if there is a base. */
int sift_flame_put_folded(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);

/* The second adds the base's columns. */
extern const struct sift_table sift_stacks_table, sift_compared_stacks_table;

/* @sink takes either table. */
int sift_flame_put_rows(struct sift_sink *sink, const struct sift_flame *flame, struct sift_error *err);
