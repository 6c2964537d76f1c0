/* Finds the archive that lies beside a recording, even if either has been renamed. */
#pragma once

#include <limits.h>

#include "decode/symbols/archive.h"

#define SIFT_ARCHIVE_SUFFIX ".symbols.tar"

struct sift_archive_path {
	char text[PATH_MAX + sizeof SIFT_ARCHIVE_SUFFIX];
};

/* The name that the archive of @recording has by default. */
struct sift_archive_path sift_archive_path_of(const char *recording);
/* Adds none of another recording. One that cannot be used is no failure: false is for want of memory. */
bool sift_archives_add_beside(struct sift_archives *archives);
