#include "decode/tasks/periods.h"

int sift_periods_resolve(struct sift_periods *periods, const struct sift_filter *filter,
                         const struct sift_header *header, struct sift_error *err)
{
	int64_t offset;

	if (periods->follow_clock && !sift_header_clock_offset(header, &offset))
		return sift_fail(
			err, SIFT_WRONG_INPUT,
			"%s has no clock data, so its times of day are unknown; leave out --utc, or record "
			"with -k CLOCK_MONOTONIC",
			header->name);
	if (!periods->length_ns)
		return 0;
	periods->first_ns = sift_max(sift_max(filter->start_ns, header->health->start_ns), 1);
	if (periods->follow_clock)
		periods->first_ns -=
			sift_min((periods->first_ns + offset) % periods->length_ns, periods->first_ns - 1);
	return 0;
}
