#include "reader/input/inflater.h"

#include "reader/limits.h"

#define STEP_SIZE (128 * SIFT_KIB)

void sift_inflater_feed(struct sift_inflater *inflater, const struct sift_frame *record, bool swap)
{
	struct sift_cursor body = sift_frame_body(record, swap);
	uint64_t size = record->type == SIFT_RECORD_COMPRESSED2 ? sift_take_u64(&body) : body.left;

	inflater->in = (ZSTD_inBuffer){ .src = body.at, .size = sift_min(size, body.left) };
	inflater->taken += inflater->in.size;
	inflater->busy = inflater->in.size;
}

int sift_inflater_step(struct sift_inflater *inflater, const char **damage, struct sift_error *err)
{
	ZSTD_outBuffer out = { .dst = sift_window_room(&inflater->out, STEP_SIZE), .size = STEP_SIZE };
	size_t rc;

	if (!inflater->zstd)
		inflater->zstd = ZSTD_createDStream();
	if (!out.dst || !inflater->zstd)
		return sift_no_memory(err);
	rc = ZSTD_decompressStream(inflater->zstd, &out, &inflater->in);
	inflater->out.buffer.len += out.pos;
	inflater->given += out.pos;
	inflater->busy = inflater->in.pos < inflater->in.size || out.pos == out.size;
	if (ZSTD_isError(rc))
		*damage = ZSTD_getErrorName(rc);
	else if (inflater->given > inflater->taken * SIFT_MAX_EXPANSION + SIFT_EXPANSION_ALLOWANCE)
		*damage = "it expands past the limit of " SIFT_STRING(SIFT_MAX_EXPANSION) " times its size";
	return 0;
}

void sift_inflater_free(struct sift_inflater *inflater)
{
	ZSTD_freeDStream(inflater->zstd);
	sift_vec_free(&inflater->out.buffer);
	*inflater = (struct sift_inflater){ 0 };
}
