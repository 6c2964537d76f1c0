/* Writes Thrift's compact protocol, in which Parquet has its metadata. */
#pragma once

#include "export/formats/writer.h"

enum sift_thrift_type {
	SIFT_THRIFT_I32 = 5,
	SIFT_THRIFT_I64 = 6,
	SIFT_THRIFT_BINARY = 8,
	SIFT_THRIFT_LIST = 9,
	SIFT_THRIFT_STRUCT = 12,
};

/* A struct that is being written. It starts as { w }. Field ids must ascend, by at most 15 at a time. */
struct sift_thrift {
	struct sift_writer *w;
	unsigned last_id;
};

void sift_thrift_i32(struct sift_thrift *t, unsigned id, int32_t value);
void sift_thrift_i64(struct sift_thrift *t, unsigned id, int64_t value);
void sift_thrift_binary(struct sift_thrift *t, unsigned id, struct sift_text bytes);
/* End it before the next field of @t. */
struct sift_thrift sift_thrift_struct(struct sift_thrift *t, unsigned id);
/* A union whose member @choice is a struct with no fields. */
void sift_thrift_choice(struct sift_writer *w, unsigned choice);
void sift_thrift_end(struct sift_thrift *t);

/* The items follow: as zigzags, as binaries, or as structs that start as { t->w }. */
void sift_thrift_list(struct sift_thrift *t, unsigned id, enum sift_thrift_type type, size_t count);
void sift_thrift_put_binary(struct sift_writer *w, struct sift_text bytes);
