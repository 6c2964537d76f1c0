#include "decode/spans/errno_name.h"

#include <inttypes.h>

/* Every architecture that we name calls for has the same numbers as those that we run on. */
const char *sift_errno_name(struct sift_spans *spans, uint64_t number)
{
	static const char *const kernels_own[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
		                                   "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };
	const char *name = number < SIFT_ERESTARTSYS ? strerrorname_np((int)number) : NULL;

	if (number - SIFT_ERESTARTSYS < SIFT_COUNT(kernels_own))
		name = kernels_own[number - SIFT_ERESTARTSYS];
	return name ? name : sift_spans_text(spans, "errno %" PRIu64, number);
}
