/* What is behind the opaque handles of perfsift.h, and what its calls share. */
#pragma once

#include "decode/pass/pass.h"
#include "export/lib/perfsift.h"

struct perfsift_value {
	struct sift_value inner;
};

struct perfsift_frame {
	const struct sift_stack_frame *inner;
	struct sift_resolver *resolver;
};

struct perfsift_stack {
	struct sift_stack *inner;
	SIFT_VEC(struct perfsift_frame) frames;
};

struct perfsift_event {
	struct perfsift_recording *owner;
	const struct sift_event *record;
	const struct sift_hit *hit; /* NULL unless it is a sample */

	/* NULL until they are asked for. */
	const struct perfsift_value *fields, *trace;
	const struct perfsift_stack *stack;
};

struct perfsift_recording {
	struct sift_origin origin;
	struct sift_pass pass;
	struct perfsift_event event;
	struct perfsift_stack stack;
	struct sift_tree event_values, info_values;
	struct sift_arena strings;
	int state; /* what perfsift_next() last returned */
	struct sift_error failure;
};

/* Hands @err to the caller, who may not want it. */
void sift_lib_report(struct perfsift_error *error, const struct sift_error *err);
/* The same for a lack of memory. Yields NULL. */
void *sift_lib_no_memory(struct perfsift_error *error);

/* @value, which was built in @tree, as the caller may see it; or NULL if memory ran out, then or now. */
const struct perfsift_value *sift_lib_publish(struct sift_value value, struct sift_tree *tree,
                                              struct perfsift_error *error);
