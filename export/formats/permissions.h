/* Who may read an output. Whoever it is for, it is never more readable than the file that it replaces. */
#pragma once

#include "reader/base/reads.h"

enum sift_audience {
	SIFT_FOR_ANYONE,  /* whom the umask lets in: a summary or a page */
	SIFT_FOR_READERS, /* of all its inputs: it has raw addresses or stack bytes */
	SIFT_FOR_OWNER,
};

struct sift_permissions {
	enum sift_audience audience;
	const struct sift_reads *inputs; /* may be NULL */
	mode_t umask;
};

/* Opens up the file or folder @fd, which was created for its owner alone, before it takes the name @target.
 */
void sift_permissions_grant(const struct sift_permissions *permissions, int fd, const char *target);
