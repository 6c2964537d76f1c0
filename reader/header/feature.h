/* The layouts of the header features. */
#pragma once

#include "reader/base/layout.h"

/* NULL for a feature that we do not know. */
const char *sift_feature_name(uint64_t id);

/* Whether the feature is a mass of data of which only the size is shown, such as BTF. */
bool sift_feature_is_opaque(uint64_t id);

/*
 * Decodes a known feature that is not opaque. @cpus is the machine's number of CPUs, on which the topology's
 * layout depends. The value borrows from the cursor's bytes, and the cursor overruns if they are too few.
 */
struct sift_value sift_feature_read(uint64_t id, struct sift_cursor *c, uint64_t cpus,
                                    struct sift_tree *tree);

/* Adds the fields of one build id record, which is both an entry of a feature and a record in a pipe. */
void sift_build_id_describe(struct sift_cursor *body, uint16_t misc, struct sift_tree *tree);
