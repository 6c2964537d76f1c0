/* A whole file in memory. All zeros is empty. Calls return 1, 0 if there is none, or -1 out of memory. */
#pragma once

#include "reader/base/reads.h"

/* How to read files. */
struct sift_reading {
	bool never_map;           /* copy them into memory, so that none can raise SIGBUS by shrinking */
	struct sift_reads *reads; /* where to note each; may be NULL */
	bool no_links;            /* pass over symbolic links */
	struct sift_stock *stock; /* shares them with other readers of the same options; may be NULL */
};

struct sift_contents {
	uint8_t *at; /* no write to it reaches the file */
	size_t len;
	bool mapped;
	struct timespec modified;        /* when its file last was, if it is one as it stands; else zero */
	struct sift_stocked_file *owner; /* NULL unless they come from stocked_file.h */
};

/* Opens nothing but a regular file: to open a device can have effects, and to open a FIFO can block. */
int sift_contents_map(struct sift_contents *contents, const char *path, struct sift_reading how);
/* Reads any file to its end. For the paths that the user gave, and for those in /proc and /sys. */
int sift_contents_read(struct sift_contents *contents, const char *path);
/* Reads @size bytes at @offset, which must all be there. */
int sift_contents_read_part(struct sift_contents *contents, int fd, uint64_t offset, uint64_t size);
int sift_contents_copy(struct sift_contents *contents, struct sift_bytes bytes);
/* Undoes zstd, xz or gzip. Contents that are damaged, or grow past the limit, become empty. */
int sift_contents_unpack(struct sift_contents *contents);
void sift_contents_free(struct sift_contents *contents);

static inline struct sift_bytes sift_contents_bytes(const struct sift_contents *contents)
{
	return (struct sift_bytes){ contents->at, contents->len };
}

/* None if @offset is past their end. */
static inline struct sift_bytes sift_bytes_from(struct sift_bytes bytes, uint64_t offset)
{
	return offset < bytes.len ? (struct sift_bytes){ bytes.at + offset, bytes.len - offset }
	                          : (struct sift_bytes){ 0 };
}

/* The whole lines of a text, without any byte order mark. *@unfinished is what follows the last line feed. */
struct sift_text sift_contents_lines(const struct sift_contents *contents, struct sift_text *unfinished);
