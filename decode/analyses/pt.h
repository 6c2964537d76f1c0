/* The analyses of an Intel PT trace. */
#pragma once

#include "decode/pass/pass.h"
#include "decode/pt/config.h"

/* How much each thread ran on each CPU, and how often its trace broke off. */
extern const struct sift_analysis sift_pt_threads_analysis;
extern const struct sift_table sift_pt_threads_table;

/* How many packets of each kind the file has. It needs no decoding, and heeds no filter. */
extern const struct sift_analysis sift_pt_packets_analysis;
extern const struct sift_table sift_pt_packets_table;

enum sift_function_order {
	SIFT_BY_TOTAL_TIME,
	SIFT_BY_SELF_TIME,
	SIFT_BY_CALLS,
	SIFT_BY_INSTRUCTIONS,
};

/* Each function's calls and time. Its options are an enum sift_function_order, by default the first. */
extern const struct sift_analysis sift_pt_functions_analysis;
extern const struct sift_table sift_pt_functions_table;

/* The term, such as "notnt", that keeps a trace's branches from being followed; NULL if it has none. */
static inline const char *sift_pt_hindrance(const struct sift_pt_config *config)
{
	if (!config->has_branches)
		return "branch=0";
	return config->has_tnt ? NULL : "notnt";
}
