#include "export/formats/parquet/thrift.h"

#include <assert.h>

#include "export/formats/varint.h"

static void begin_field(struct sift_thrift *t, unsigned id, enum sift_thrift_type type)
{
	assert(id > t->last_id && id - t->last_id <= 15);
	sift_put_char(t->w, (id - t->last_id) << 4 | type);
	t->last_id = id;
}

void sift_thrift_i32(struct sift_thrift *t, unsigned id, int32_t value)
{
	begin_field(t, id, SIFT_THRIFT_I32);
	sift_put_zigzag(t->w, value);
}

void sift_thrift_i64(struct sift_thrift *t, unsigned id, int64_t value)
{
	begin_field(t, id, SIFT_THRIFT_I64);
	sift_put_zigzag(t->w, value);
}

void sift_thrift_put_binary(struct sift_writer *w, struct sift_text bytes)
{
	sift_put_varint(w, bytes.len);
	sift_put_text(w, bytes);
}

void sift_thrift_binary(struct sift_thrift *t, unsigned id, struct sift_text bytes)
{
	begin_field(t, id, SIFT_THRIFT_BINARY);
	sift_thrift_put_binary(t->w, bytes);
}

struct sift_thrift sift_thrift_struct(struct sift_thrift *t, unsigned id)
{
	begin_field(t, id, SIFT_THRIFT_STRUCT);
	return (struct sift_thrift){ .w = t->w };
}

void sift_thrift_end(struct sift_thrift *t)
{
	sift_put_char(t->w, 0);
}

void sift_thrift_choice(struct sift_writer *w, unsigned choice)
{
	struct sift_thrift outer = { .w = w }, member = sift_thrift_struct(&outer, choice);

	sift_thrift_end(&member);
	sift_thrift_end(&outer);
}

void sift_thrift_list(struct sift_thrift *t, unsigned id, enum sift_thrift_type type, size_t count)
{
	begin_field(t, id, SIFT_THRIFT_LIST);
	sift_put_char(t->w, sift_min(count, 15) << 4 | type);
	if (count >= 15)
		sift_put_varint(t->w, count);
}
