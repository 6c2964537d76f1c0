/* The filter options. Their syntax is checked here, and their times are resolved once a recording is open. */
#pragma once

#include "decode/profile/site_filter.h"
#include "decode/tasks/filter.h"
#include "tools/cli/args.h"
#include "tools/cli/numbers.h"

struct sift_wait_options;

int sift_filters_parse(struct sift_filter *filter, const struct sift_args *args, struct sift_error *err);
/* From -S, -d and --symbol-filter. Free it with sift_site_filter_free(). */
int sift_site_filter_parse(struct sift_site_filter *filter, const struct sift_common_options *common,
                           struct sift_error *err);
/* From --source, --states and --min. */
int sift_wait_options_parse(struct sift_wait_options *options, const struct sift_common_options *common,
                            struct sift_error *err);
/* Numbers and ranges, as the values of the option @name. */
int sift_ids_parse(sift_id_set *set, const struct sift_values *values, const char *name,
                   struct sift_error *err);
