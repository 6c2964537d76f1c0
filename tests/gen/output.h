/* One file that the writer fills, with the zstd stream that belongs to it. */
#pragma once

#include <stdio.h>
#include <zstd.h>

#include "tests/gen/writer.h"

enum {
	MAX_ZSTD_PIECE = 65000
};

struct output {
	FILE *file;
	uint64_t size; /* bytes in the file so far */
	const struct writer_options *options;
	ZSTD_CCtx *zstd;
	struct bytes pending; /* not yet compressed */
	struct bytes record;
};

void output_open(struct output *out, const char *path, const struct writer_options *options);
void output_close(struct output *out);

/* Appends @data, through the compressor if there is one. */
void output_data(struct output *out, const void *data, size_t len);
/* Gets all earlier data out of the compressor. */
void output_flush(struct output *out);
/* These two flush, and then append to the file itself. */
void output_plain(struct output *out, const struct bytes *b);
void output_record(struct output *out, uint32_t type, uint16_t misc, const struct bytes *body);
/* Overwrites the start of the file. Only output_close() may follow. */
void output_rewrite(struct output *out, const struct bytes *b);

/* Empties @b and starts a record in it; record_end() fills in the size. */
void record_begin(struct bytes *b, uint32_t type, uint16_t misc);
void record_end(struct bytes *b);
