#include "reader/base/clock.h"

#include <stdio.h>
#include <string.h>

const char *sift_format_utc(char text[SIFT_UTC_SIZE], uint64_t ns, bool for_people)
{
	struct tm tm = { 0 };
	size_t len;

	gmtime_r(&(time_t){ ns / SIFT_SECOND }, &tm);
	len = strftime(text, SIFT_UTC_SIZE, "%FT%T", &tm);
	snprintf(text + len, SIFT_UTC_SIZE - len, ".%09uZ", (unsigned)(ns % SIFT_SECOND));
	if (for_people) {
		*strchr(text, 'T') = ' ';
		text[len + strlen(".123456")] = '\0';
	}
	return text;
}
