/* The first bytes of a recording, and the sections of one that is in file format. */
#pragma once

#include "reader/header/header.h"

/* The magic and the header's size: enough to tell a pipe from a file. It is all of a pipe's header. */
#define SIFT_PREAMBLE_SIZE 16

struct sift_preamble {
	bool swap, is_pipe;
};

/* Whether @start begins with the magic of a recording. If it is too short to tell more, is_pipe is false. */
bool sift_preamble_read(struct sift_bytes start, struct sift_preamble *preamble);

/* Where a file's records are, and how well that is known. */
struct sift_data_extent {
	uint64_t begin, end;  /* within the file */
	uint64_t claimed_end; /* by the header: past `end` if the file is cut, 0 if it is unfinished */
	bool in_folder;       /* more records are in data.N files beside it */
};

/* Fills @header from the whole of @file, which must outlive it. Fails if the events cannot be read. */
int sift_file_header_read(struct sift_header *header, struct sift_bytes file, struct sift_data_extent *data,
                          struct sift_error *err);
