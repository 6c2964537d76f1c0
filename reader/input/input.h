/*
 * Where a recording's bytes are: in one mapped file, in the mapped files of a folder, or in a stream that is
 * still arriving. A stream is copied to a temporary file first, unless it is wanted live and is in pipe
 * format.
 */
#pragma once

#include "reader/header/file_header.h"
#include "reader/input/window.h"

/* One fault can map a whole large folio, so releases are widened to the largest. */
#define SIFT_FOLIO_SIZE (2 * SIFT_MIB)

/* How a program follows the reading. Either function may be NULL. */
struct sift_watcher {
	/* Called often. The units are bytes if @total is 0, and otherwise mean nothing but their ratio. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	/* Called before a read that may block: the moment to flush results. */
	void (*before_wait)(void *context);
	void *context;
};

/* How to read a stream in pipe format. */
enum sift_streaming {
	SIFT_STREAM_WHOLE, /* to its end before the first event, so that it gives what a file would */
	SIFT_STREAM_LIVE,  /* round by round, so that a record or the news of a gap can come late */
	SIFT_STREAM_LIVE_AND_COPY,
};

/* One file of records. */
struct sift_part {
	const char *path;      /* for messages */
	const char *file;      /* its name within a folder; else NULL */
	struct sift_bytes map; /* empty for a stream */
	uint64_t device, inode;
	struct sift_data_extent data;
	/* What was passed lately, and before that. A second thread may still be at either, and bring it back.
	 */
	struct sift_extent {
		size_t begin, end;
	} passed, passed_before;
};

struct sift_input {
	const char *name;
	const char *folder; /* NULL unless the recording is one */
	SIFT_VEC(struct sift_part) parts;
	bool lacks_parts;
	struct sift_watcher watcher;
	bool never_map; /* the parts' maps are copies on the heap */
	enum sift_streaming streaming;

	int given_fd; /* that the caller gave in place of a path, or -1 */
	int fd;       /* of the stream, or -1 */
	bool owns_fd, ended;
	struct sift_window stream;
	uint64_t received;
	int copy_fd; /* a temporary file with all that has arrived of a stream; or 0 */

	size_t passed; /* bytes since pages were last released */
	/* How many batches of records were begun for a second thread, and how many it has used. */
	uint64_t batches_begun, batches_used;
	uint64_t batches_before; /* how many had been begun when `passed_before` was set */
	struct sift_arena arena;
};

/*
 * Opens @path, or @stdin_fd if that is "-", and reads what there is of the header before the records. @input
 * must be all zeros but for `watcher`, `never_map` and `streaming`. Close it even after a failure. A @copy_fd
 * that is not 0 stands in for the path.
 */
int sift_input_open(struct sift_input *input, const char *path, int stdin_fd, int copy_fd,
                    struct sift_header *header, struct sift_error *err);
void sift_input_close(struct sift_input *input);

/*
 * If @path names something that can be read only once, copies all of it to a temporary file and returns that.
 * Otherwise returns 0; or -1.
 */
int sift_input_copy_stream(const char *path, int stdin_fd, struct sift_error *err);
/* Hands over `copy_fd`, which must not be 0, ready to be read. */
int sift_input_take_copy(struct sift_input *input);

/* After the last record: notes a flaw for each file that has changed its size. Returns 0 or -1. */
int sift_input_check_sizes(const struct sift_input *input, struct sift_health *health,
                           struct sift_error *err);
/* Fails, because a mapped record that was whole when it was scanned no longer is. */
SIFT_COLD int sift_input_changed(const struct sift_input *input, struct sift_error *err);

/* Waits for more of the stream, or sets `ended`. Returns 0 or -1. */
int sift_input_receive(struct sift_input *input, struct sift_error *err);

/* Gives back the pages of @span, and the others of their folios. Any thread may, unless `never_map`. */
void sift_part_release(const struct sift_part *part, struct sift_extent span);
/* Says that these mapped bytes are done with for now. Every few megabytes, their pages are released. */
void sift_input_pass(struct sift_input *input, struct sift_part *part, struct sift_bytes bytes);

/* For folder.c: maps the regular file @fd as a new part. Returns 1, 0 with errno if it cannot, or -1. */
int sift_input_map(struct sift_input *input, int fd, const char *path, struct sift_error *err);
