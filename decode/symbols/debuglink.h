/* .gnu_debuglink, in which a stripped binary has the name and the checksum of its debug file. */
#pragma once

#include "decode/symbols/image.h"

/* Returns the name; or NULL if there is no whole link. */
const char *sift_debuglink_read(const struct sift_image *code, uint32_t *crc);
/* For binaries without a build id. False if @other is known not to be of the same build as @code. */
bool sift_debug_file_belongs(const struct sift_image *code, const struct sift_image *other);
