/* The text of source files, read on first use. All zeros is empty. */
#pragma once

#include "reader/base/intern.h"
#include "reader/base/reads.h"

struct sift_source_files {
	struct sift_reads *reads; /* where to note each; may be NULL */
	const char *prefix;       /* a directory to put before each path; or NULL */
	uint64_t stripped;        /* with that, how many parts of the path to leave out */
	const char *too_new;      /* the first path whose text was withheld, or NULL */
	struct sift_intern paths;
	SIFT_VEC(struct sift_source_file) files; /* by the id of the path */
};

/*
 * Finds a line, counted from 1, without its ending. @text->at is NULL if there is no such line, or @path is
 * no regular file that can be read, or was modified after @built, unless that is zero. False when out of
 * memory.
 */
bool sift_source_files_line(struct sift_source_files *files, const char *path, uint32_t line,
                            struct timespec built, struct sift_text *text);
void sift_source_files_free(struct sift_source_files *files);
