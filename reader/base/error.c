#include "reader/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sift_error_set(struct sift_error *err, enum sift_code code, const char *format, ...)
{
	va_list args;

	err->code = code;
	err->errnum = code == SIFT_IO ? errno : 0;
	va_start(args, format);
	vsnprintf(err->text, sizeof err->text, format, args);
	va_end(args);
}

void sift_error_append(struct sift_error *err, const char *format, ...)
{
	size_t used = strlen(err->text);
	va_list args;

	va_start(args, format);
	vsnprintf(err->text + used, sizeof err->text - used, format, args);
	va_end(args);
}
