/* Warnings about many recordings. Each kind is said of the first few, and then only counted. */
#pragma once

#include "reader/base/intern.h"
#include "reader/base/vec.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_digest {
	struct sift_console *console;
	bool says_all;

	struct sift_intern said, forms;
	SIFT_VEC(struct sift_warning_kind) kinds; /* by form */
	bool is_muted;                            /* so are the further lines of the last warning */
};

/* Takes a line of a warning about the recording at @path. Short of memory, it errs on the side of saying it.
 */
void sift_digest_add(struct sift_digest *digest, const char *path, const char *line, bool is_first);
/* Says how many went unsaid, and frees all. */
void sift_digest_finish(struct sift_digest *digest);
