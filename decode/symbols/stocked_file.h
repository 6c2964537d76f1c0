/*
 * Contents that are read and unpacked once for all who share a stock, so nobody may write to them. The stock
 * may be NULL. Calls return as in contents.h.
 */
#pragma once

#include "decode/symbols/contents.h"
#include "decode/symbols/stock.h"

/* The `owner` of such contents. */
struct sift_stocked_file {
	struct sift_stocked stocked;
	struct sift_contents contents;
	SIFT_VEC(struct sift_bytes) sections; /* of an ELF file, by index: those that have been unpacked */
};

/* Gives the contents with @key. If the stock lacks them, @load makes them from @source. */
int sift_contents_once(struct sift_contents *contents, struct sift_stock *stock, uint64_t key,
                       int (*load)(struct sift_contents *contents, void *source), void *source);

/* As sift_contents_map(), and then sift_contents_unpack() if the file @may_be_packed. */
int sift_contents_map_once(struct sift_contents *contents, const char *path, struct sift_reading how,
                           bool may_be_packed);
/* The same for any file that can be read, such as a pipe. If it cannot be unpacked, the contents are empty.
 */
int sift_contents_read_once(struct sift_contents *contents, const char *path, struct sift_reading how);
/* The same for a copy of @bytes. */
int sift_contents_copy_once(struct sift_contents *contents, struct sift_stock *stock,
                            struct sift_bytes bytes);

/* It changes when the file does. */
uint64_t sift_file_key(const struct stat *status);
