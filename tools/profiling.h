/* What the commands that need symbols share: their options, and a recording opened for hits and stacks. */
#pragma once

#include "decode/stack.h"
#include "tools/session.h"

/* Where to find symbols; and how to make stacks. */
extern const struct sift_option sift_symbol_options[], sift_stack_options[];

/* All zeros is closed. */
struct sift_profiling {
	struct sift_sampler sampler;
	struct sift_stack stack;
	SIFT_VEC(const char *) symbol_paths;
};

/* Opens the recording at @path, or the one that -i names if that is NULL. Close it even after a failure. */
int sift_profiling_open(struct sift_profiling *profiling, struct sift_session *session, const char *path);
/* After the last event: fails if there were no samples, recorded or made, and warns if none was selected. */
int sift_profiling_require_samples(const struct sift_profiling *profiling, struct sift_session *session);
/* If @rc is 0, first warns of the symbols that were missing and of stacks that were broken. Returns @rc. */
int sift_profiling_close(struct sift_profiling *profiling, struct sift_session *session, int rc);
