/* The comment that `perf script --header` puts before the samples. */
#pragma once

#include "export/formats/page.h"
#include "reader/input/input.h"

/* @captured is the file's time of modification, in seconds since 1970. Returns 0 or -1. */
int sift_banner_put(struct sift_page *page, const struct sift_header *header, const struct sift_part *part,
                    int64_t captured, struct sift_error *err);

/* For banner.c: the ", name = value" items of one event. Check tree->failed. */
void sift_banner_put_attr(struct sift_page *page, const struct sift_header *header,
                          const struct sift_attr *attr, struct sift_tree *tree);
