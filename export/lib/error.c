#include <stdio.h>

#include "export/lib/handles.h"

static enum perfsift_code public_code(enum sift_code code)
{
	switch (code) {
	case SIFT_NO_MEMORY:
		return PERFSIFT_ERROR_MEMORY;
	case SIFT_IO:
		return PERFSIFT_ERROR_IO;
	case SIFT_USAGE:
		return PERFSIFT_ERROR_ARGUMENT;
	default:
		return PERFSIFT_ERROR_INPUT;
	}
}

void sift_lib_report(struct perfsift_error *error, const struct sift_error *err)
{
	char *advice;

	if (!error)
		return;
	error->code = public_code(err->code);
	error->errnum = err->errnum;
	snprintf(error->text, sizeof error->text, "%s", err->text);
	/* The caller's program need not have an option -i. */
	advice = strrchr(error->text, ';');
	if (advice && strstr(advice, " -i "))
		*advice = '\0';
}

void *sift_lib_no_memory(struct perfsift_error *error)
{
	struct sift_error err;

	(void)sift_no_memory(&err);
	sift_lib_report(error, &err);
	return NULL;
}
