/* The name of a file to look for. An empty one, under which no file is ever found, stands for none. */
#pragma once

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "reader/base/util.h"

struct sift_filename {
	char text[PATH_MAX];
};

/* None if it is too long. */
SIFT_PRINTF(1) static inline struct sift_filename sift_filename(const char *format, ...)
{
	struct sift_filename name;
	va_list args;

	va_start(args, format);
	if (vsnprintf(name.text, sizeof name.text, format, args) >= PATH_MAX)
		name.text[0] = '\0';
	va_end(args);
	return name;
}

#define SIFT_NO_FILENAME ((struct sift_filename){ "" })
