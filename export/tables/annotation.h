/* The tables of `annotate`. */
#pragma once

#include "decode/analyses/annotation_listing.h"
#include "decode/pass/table.h"

extern const struct sift_table sift_instructions_table, sift_source_lines_table;

/* Puts the rows of whichever of the two the sink is for. */
int sift_listing_put(struct sift_sink *sink, const struct sift_listing *listing, struct sift_error *err);
