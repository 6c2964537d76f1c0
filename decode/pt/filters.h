/* The address filters of `perf record --filter`, which say where a branch that left no address has led. */
#pragma once

#include "decode/pt/code_map.h"

/* Reads "filter 0x1000/0x80@/bin/ls,stop 0x...". The result points into @text. */
struct sift_pt_filters sift_pt_filters_parse(struct sift_text text);

/* Those that are about the binary at @address, which @view must hold, with the addresses that it has there.
 */
struct sift_pt_filters sift_pt_filters_at(const struct sift_pt_filters *all, const struct sift_pt_view *view,
                                          uint64_t address);

/* Whether the direct @branch, which @view holds, ends tracing. */
bool sift_pt_filters_exclude(const struct sift_pt_filters *all, const struct sift_pt_view *view,
                             const struct sift_pt_branch *branch);
