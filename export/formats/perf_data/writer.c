#include "export/formats/perf_data/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "reader/base/file.h"

/* From this size up, a copy into the buffer costs more than a write of its own. */
#define LARGE (16 * SIFT_KIB)
/* perf fails on a compressed record that yields nothing, so each is flushed; this much always fits in one. */
#define PIECE_SIZE (63 * SIFT_KIB)
#define COMPRESSION_ZSTD 1

struct sift_perf_compressor {
	ZSTD_CCtx *zstd;
	size_t len;
	uint8_t in[PIECE_SIZE], out[ZSTD_COMPRESSBOUND(PIECE_SIZE)];
};

_Static_assert(SIFT_RECORD_HEADER_SIZE + ZSTD_COMPRESSBOUND(PIECE_SIZE) <= UINT16_MAX,
               "a piece is one record");

static void give_up(struct sift_perf_writer *w, int error)
{
	w->out.error = w->out.error ? w->out.error : error;
}

static void emit(struct sift_perf_writer *w, struct sift_bytes bytes)
{
	w->size += bytes.len;
	if (bytes.len >= LARGE)
		sift_writer_send(&w->out, bytes.at, bytes.len);
	else if (bytes.len)
		sift_put(&w->out, bytes.at, bytes.len);
}

static void emit_scratch(struct sift_perf_writer *w)
{
	give_up(w, w->scratch.out.error);
	emit(w, sift_packer_take(&w->scratch));
}

/* Writes what waits to be compressed. Readers take the size of such a record for that of its data. */
static void compress_pending(struct sift_perf_writer *w)
{
	struct sift_perf_compressor *s = w->compressor;
	ZSTD_outBuffer out;

	if (!s || !s->len)
		return;
	out = (ZSTD_outBuffer){ s->out, sizeof s->out, 0 };
	if (ZSTD_compressStream2(s->zstd, &out, &(ZSTD_inBuffer){ s->in, s->len, 0 }, ZSTD_e_flush))
		give_up(w, ENOMEM);
	sift_pack_u32(&w->scratch, SIFT_RECORD_COMPRESSED);
	sift_pack_u16(&w->scratch, 0);
	sift_pack_u16(&w->scratch, SIFT_RECORD_HEADER_SIZE + out.pos);
	emit_scratch(w);
	emit(w, (struct sift_bytes){ s->out, out.pos });
	w->raw += s->len;
	w->compressed += out.pos;
	s->len = 0;
}

static int describe_compression(struct sift_perf_writer *w, struct sift_error *err)
{
	struct sift_packer *p = &w->scratch;

	if (!w->level)
		return 0;
	sift_pack_u32(p, 0); /* the version */
	sift_pack_u32(p, COMPRESSION_ZSTD);
	sift_pack_u32(p, w->level);
	sift_pack_u32(p, w->compressed ? (w->raw + w->compressed / 2) / w->compressed : 0);
	sift_pack_u32(p, 2 * PIECE_SIZE); /* the room that perf makes for inflating a record */
	return sift_preface_set_packed(&w->preface, SIFT_FEATURE_COMPRESSED, p, err);
}

static int start_compression(struct sift_perf_writer *w, struct sift_error *err)
{
	w->preface.features[SIFT_FEATURE_COMPRESSED] = (struct sift_bytes){ 0 };
	if (!w->level)
		return 0;
	w->compressor = sift_alloc(1, sizeof *w->compressor);
	if (!w->compressor)
		return sift_no_memory(err);
	w->compressor->len = 0;
	w->compressor->zstd = ZSTD_createCCtx();
	if (!w->compressor->zstd)
		return sift_no_memory(err);
	ZSTD_CCtx_setParameter(w->compressor->zstd, ZSTD_c_compressionLevel, w->level);
	return describe_compression(w, err);
}

static void begin_file(struct sift_perf_writer *w)
{
	struct sift_packer front = { .swap = w->preface.swap };

	sift_preface_pack_front(&w->preface, &front);
	sift_preface_pack_header(&w->preface, &w->scratch, SIFT_FILE_HEADER_SIZE + front.out.len, 0);
	sift_pack_bytes(&w->scratch, sift_packer_take(&front));
	give_up(w, front.out.error);
	sift_packer_free(&front);
}

int sift_perf_begin(struct sift_perf_writer *w, struct sift_error *err)
{
	w->scratch.swap = w->trace_index.swap = w->preface.swap;
	if (start_compression(w, err) < 0 || sift_preface_describe_events(&w->preface, &w->scratch, err) < 0)
		return -1;
	if (!w->is_pipe)
		begin_file(w);
	else if (sift_preface_pack_pipe(&w->preface, &w->scratch, err) < 0)
		return -1;
	emit_scratch(w);
	w->data_at = w->size;
	return sift_perf_check(w, err);
}

void sift_perf_put(struct sift_perf_writer *w, struct sift_bytes records)
{
	struct sift_perf_compressor *s = w->compressor;

	if (!s) {
		emit(w, records);
		return;
	}
	for (size_t done = 0, part; done < records.len; done += part) {
		part = sift_min(records.len - done, sizeof s->in - s->len);
		memcpy(s->in + s->len, records.at + done, part);
		s->len += part;
		if (s->len == sizeof s->in)
			compress_pending(w);
	}
}

void sift_perf_put_packed(struct sift_perf_writer *w, struct sift_packer *p)
{
	give_up(w, p->out.error);
	sift_perf_put(w, sift_packer_take(p));
}

void sift_perf_put_plain(struct sift_perf_writer *w, struct sift_bytes records)
{
	compress_pending(w);
	emit(w, records);
}

void sift_perf_put_trace(struct sift_perf_writer *w, const struct sift_aux_buffer *buffer,
                         struct sift_bytes more)
{
	static const uint8_t zeros[8];
	struct sift_packer *p = &w->scratch;
	size_t padding = -(buffer->bytes.len + more.len) % 8;

	compress_pending(w);
	sift_pack_begin(p, SIFT_RECORD_AUXTRACE, 0);
	sift_pack_u64(p, buffer->bytes.len + more.len + padding);
	sift_pack_u64(p, buffer->offset);
	sift_pack_u64(p, buffer->reference);
	sift_pack_u32(p, buffer->ring);
	sift_pack_u32(p, buffer->tid);
	sift_pack_u32(p, buffer->cpu);
	sift_pack_end(p);
	if (!w->is_pipe) {
		sift_pack_u64(&w->trace_index, w->size);
		sift_pack_u64(&w->trace_index, p->out.len);
		give_up(w, w->trace_index.out.error);
	}
	emit_scratch(w);
	emit(w, buffer->bytes);
	emit(w, more);
	emit(w, (struct sift_bytes){ zeros, padding });
}

void sift_perf_end_round(struct sift_perf_writer *w)
{
	compress_pending(w);
	sift_pack_begin(&w->scratch, SIFT_RECORD_FINISHED_ROUND, 0);
	sift_pack_end(&w->scratch);
	emit_scratch(w);
}

int sift_perf_flush(struct sift_perf_writer *w, struct sift_error *err)
{
	compress_pending(w);
	sift_writer_flush(&w->out);
	return sift_perf_check(w, err);
}

static int describe_traces(struct sift_perf_writer *w, struct sift_error *err)
{
	const size_t entry_size = 16;
	struct sift_bytes entries = sift_packer_take(&w->trace_index);

	if (!entries.len && !w->preface.features[SIFT_FEATURE_AUXTRACE].at)
		return 0;
	sift_pack_u64(&w->scratch, entries.len / entry_size);
	sift_pack_bytes(&w->scratch, entries);
	return sift_preface_set_packed(&w->preface, SIFT_FEATURE_AUXTRACE, &w->scratch, err);
}

static int finish_file(struct sift_perf_writer *w, struct sift_error *err)
{
	uint64_t data_end = w->size;
	struct sift_bytes header;

	if (describe_compression(w, err) < 0 || describe_traces(w, err) < 0)
		return -1;
	sift_preface_pack_back(&w->preface, &w->scratch, data_end);
	emit_scratch(w);
	sift_writer_flush(&w->out);
	sift_preface_pack_header(&w->preface, &w->scratch, w->data_at, data_end - w->data_at);
	give_up(w, w->scratch.out.error);
	header = sift_packer_take(&w->scratch);
	if (!w->out.error &&
	    (lseek(w->out.fd, 0, SEEK_SET) < 0 || !sift_write_all(w->out.fd, header.at, header.len)))
		give_up(w, errno);
	/* In an unfinished file, half the features would be taken for records. */
	if (w->out.error)
		(void)!ftruncate(w->out.fd, data_end);
	return sift_perf_check(w, err);
}

int sift_perf_finish(struct sift_perf_writer *w, struct sift_error *err)
{
	/* A file with no data would pass for an unfinished one. */
	compress_pending(w);
	if (w->size == w->data_at)
		sift_perf_end_round(w);
	if (sift_perf_flush(w, err) < 0)
		return -1;
	return w->is_pipe ? 0 : finish_file(w, err);
}

uint64_t sift_perf_taken(const struct sift_perf_writer *w)
{
	return w->size + (w->compressor ? w->compressor->len : 0);
}

void sift_perf_free(struct sift_perf_writer *w)
{
	if (w->compressor)
		ZSTD_freeCCtx(w->compressor->zstd);
	sift_free(w->compressor);
	w->compressor = NULL;
	sift_packer_free(&w->scratch);
	sift_packer_free(&w->trace_index);
	sift_preface_free(&w->preface);
	sift_writer_free(&w->out);
}
