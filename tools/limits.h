/* The limits of --fail-above, as they are written: 10ms, p99:5ms, p99:+20%, max:+100%+1ms. */
#pragma once

#include "tools/cli/args.h"

#define SIFT_MOST_LIMITS 16

/* What a limit can be set on. */
struct sift_limit_figure {
	const char *name;
	enum sift_limit_unit {
		SIFT_LIMIT_DURATION,
		SIFT_LIMIT_COUNT,
		SIFT_LIMIT_GROWTH, /* it can only grow by a percentage */
		SIFT_LIMIT_POINTS, /* it is a change in percent itself */
	} unit;
};

struct sift_limit {
	struct sift_text text;
	unsigned figure;
	bool is_relative; /* the figure may be the baseline's, plus `percent` of that, plus `amount` */
	double percent;
	uint64_t amount;
};

struct sift_limits {
	struct sift_limit at[SIFT_MOST_LIMITS];
	size_t len;
};

/* @figures ends with one that has no name. A limit that names none is on the first that it suits. */
int sift_limits_parse(struct sift_limits *limits, const struct sift_values *given,
                      const struct sift_limit_figure *figures, const char *examples, struct sift_error *err);
