#include "decode/tasks/moment.h"

int sift_moment_resolve(const struct sift_moment *moment, const struct sift_header *header, uint64_t *time,
                        struct sift_error *err)
{
	int64_t offset;

	*time = moment->ns;
	if (moment->base == SIFT_MOMENT_NONE)
		return 0;
	if (moment->base == SIFT_MOMENT_FROM_START &&
	    __builtin_add_overflow(moment->ns, header->health->start_ns, time))
		*time = UINT64_MAX;
	if (moment->base == SIFT_MOMENT_UTC) {
		if (!sift_header_clock_offset(header, &offset))
			return sift_fail(
				err, SIFT_WRONG_INPUT,
				"%s has no clock data, so a date means nothing in it; give trace seconds or "
				"+SECONDS, or record with -k CLOCK_MONOTONIC",
				header->name);
		if (__builtin_sub_overflow(moment->ns, offset, time))
			*time = 0;
	}
	*time = sift_max(*time, 1);
	return 0;
}
