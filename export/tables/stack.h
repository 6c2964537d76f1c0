/* A call path as a cell: a list of frames, innermost first, each an object as in `script`. */
#pragma once

#include "offcpu/wait.h"
#include "reader/base/tree.h"

struct sift_value sift_frame_cell(const struct sift_stack_frame *frame, struct sift_tree *tree);
/* Null if the stack is unknown. Check tree->failed. */
struct sift_value sift_stack_cell(struct sift_wait_stack stack, struct sift_tree *tree);
