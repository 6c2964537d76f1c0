/* .gnu_debuglink, in which a stripped binary has the name and the checksum of its debug file. */
#pragma once

#include "decode/symbols/image.h"

/* NULL if it has no link. */
const char *sift_debuglink_name(const struct sift_image *code);
/* For binaries without a build id. False if @other is known not to be of the same build as @code. */
bool sift_debug_file_belongs(const struct sift_image *code, const struct sift_image *other);
