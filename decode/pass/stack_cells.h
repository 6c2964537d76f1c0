/* A call path as a cell: a list of frames, innermost first, each an object as in `script`. */
#pragma once

#include "decode/profile/paths.h"
#include "reader/base/tree.h"

struct sift_value sift_frame_cell(const struct sift_stack_frame *frame, struct sift_tree *tree);
/* Null for NULL. Check tree->failed. */
struct sift_value sift_stack_cell(const struct sift_path *innermost, struct sift_tree *tree);
