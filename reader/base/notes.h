/* ELF notes, as binaries and /sys hold them. */
#pragma once

#include "reader/base/util.h"

/* The most of a build id that a recording holds. */
#define SIFT_BUILD_ID_SIZE 20

/* The build id among ELF notes, if any. */
struct sift_bytes sift_build_id_in_notes(struct sift_bytes notes, bool swap);
