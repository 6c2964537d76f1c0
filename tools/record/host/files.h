/* The small files and the folders of sysfs and tracefs. Paths are printf formats. */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/error.h"
#include "tools/cli/numbers.h"

struct sift_small_file {
	struct sift_text text; /* without the white space at either end; a NUL follows it */
	char bytes[4096];
};

/* False, with errno set, if it cannot be read. */
SIFT_PRINTF(2) bool sift_small_file_read(struct sift_small_file *file, const char *path, ...);
/* The same for a file that holds one number. Leaves *@value alone if it does not. */
SIFT_PRINTF(3) bool sift_small_file_number(uint64_t *value, unsigned base, const char *path, ...);

/* All zeros has not been read. */
struct sift_names {
	const char **at;
	size_t len;
	bool is_read;
};

/*
 * Fills @names, unless that has been done, with the entries of a folder in natural order: imc_2 before
 * imc_10. A folder that cannot be read has none. False when out of memory.
 */
SIFT_PRINTF(3)
bool sift_names_read(struct sift_names *names, struct sift_arena *arena, const char *path, ...);
/* The name that is spelt just so, or else one that differs only in letter case; or NULL. */
const char *sift_names_find(const struct sift_names *names, struct sift_text name);
/* Appends them to @err with commas between, or the first few if they are many. */
void sift_names_append(const struct sift_names *names, struct sift_error *err);
