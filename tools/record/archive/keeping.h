/* Keeps an archive with its recording, and out of the way of another's. */
#pragma once

#include "decode/symbols/beside.h"

/* Whether @archive was packed for @recording. False if either cannot be read. */
bool sift_archive_belongs(const char *archive, const char *recording);
/*
 * Gives the file @path a free name beside it, such as perf.data.1.symbols.tar, where its recording still
 * finds it. Returns 0, or -1.
 */
int sift_archive_set_aside(const char *path, struct sift_archive_path *aside, struct sift_error *err);
