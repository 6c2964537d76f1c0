/* Tells the user what they gave us instead of a recording. */
#pragma once

#include "reader/base/error.h"

/* Enough of a file's start to recognise it. */
#define SIFT_SNIFF_SIZE 512

/* Fills in @err for the input @name, which begins with @start and is no recording. Returns -1. */
int sift_sniff_refuse(const char *name, struct sift_bytes start, struct sift_error *err);
