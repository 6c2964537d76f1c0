/* The filter options. Their syntax is checked before a recording is opened, and times resolved after. */
#pragma once

#include "decode/filter.h"
#include "tools/cli/args.h"
#include "tools/cli/times.h"

struct sift_window_request {
	struct sift_moment start, end;
};

int sift_filters_parse(struct sift_filter *filter, struct sift_window_request *window,
                       const struct sift_args *args, struct sift_error *err);
int sift_filters_resolve(struct sift_filter *filter, const struct sift_window_request *window,
                         const struct sift_header *header, struct sift_error *err);

/* Fails unless samples carry their cgroups. */
int sift_require_cgroups(const struct sift_header *header, struct sift_error *err);
