/* The rows of `sched why`. */
#pragma once

#include "export/table.h"
#include "offcpu/story.h"

extern const struct sift_table sift_stories_table, sift_holders_table, sift_segments_table, sift_links_table;

/* @sink takes any of them. @tree is scratch space. */
int sift_story_put(struct sift_sink *sink, const struct sift_story *story, struct sift_tree *tree,
                   struct sift_error *err);
