/*
 * Binaries that were mapped from one path. A mapping tells its file by a build id or by an inode, so two of
 * them may be one binary, or two builds. That comes out only as their files are found.
 */
#pragma once

#include "decode/symbols/finder.h"

/* These give false when out of memory. */

/* As sift_catalog_identify(), but not by a listed id that was read from a later file of the same path. */
bool sift_same_path_identify(struct sift_catalog *catalog, const struct sift_finder *finder,
                             struct sift_binary *binary);
/* Then fills in the files of @binary, or sets its `same` to a loaded binary that is the same. */
bool sift_same_path_search(struct sift_finder *finder, struct sift_binary *binary);

/* Whether a file with another inode, or with none that is known, was mapped from its path. */
bool sift_binary_shares_path(const struct sift_binary *binary);
