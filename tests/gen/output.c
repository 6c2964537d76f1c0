#include "tests/gen/output.h"

#include <err.h>

void record_begin(struct bytes *b, uint32_t type, uint16_t misc)
{
	b->len = 0;
	put_u32(b, type);
	put_u16(b, misc);
	put_u16(b, 0);
}

void record_end(struct bytes *b)
{
	if (b->len > UINT16_MAX)
		errx(1, "a record cannot hold %zu bytes", b->len);
	bytes_set(b, offsetof(struct perf_event_header, size), b->len, 2);
}

void output_open(struct output *out, const char *path, const struct writer_options *options)
{
	*out = (struct output){ .options = options, .record.big_endian = options->big_endian };
	out->file = fopen(path, "we");
	if (!out->file)
		err(1, "%s", path);
	if (!options->zstd)
		return;
	out->zstd = ZSTD_createCCtx();
	if (!out->zstd)
		errx(1, "no memory for zstd");
	ZSTD_CCtx_setParameter(out->zstd, ZSTD_c_compressionLevel, options->zstd_level ?: 1);
}

/* As in perf, the zstd frame is left open. */
void output_close(struct output *out)
{
	output_flush(out);
	if (fclose(out->file))
		err(1, "cannot write the trace");
	ZSTD_freeCCtx(out->zstd);
	bytes_free(&out->pending);
	bytes_free(&out->record);
}

static void append(struct output *out, const void *data, size_t len)
{
	if (len && fwrite(data, len, 1, out->file) != 1)
		err(1, "cannot write the trace");
	out->size += len;
}

static void append_compressed_record(struct output *out, const void *data, size_t len)
{
	bool sized = out->options->zstd == RECORD_COMPRESSED2;
	struct bytes *b = &out->record;

	record_begin(b, out->options->zstd, 0);
	if (sized)
		put_u64(b, len);
	put_data(b, data, len);
	if (sized)
		put_padding(b, 8);
	record_end(b);
	append(out, b->at, b->len);
}

void output_flush(struct output *out)
{
	ZSTD_inBuffer in = { out->pending.at, out->pending.len, 0 };
	uint8_t piece[MAX_ZSTD_PIECE];

	for (size_t left = in.size; left;) {
		ZSTD_outBuffer packed = { piece, out->options->zstd_piece, 0 };

		left = ZSTD_compressStream2(out->zstd, &packed, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			errx(1, "zstd: %s", ZSTD_getErrorName(left));
		append_compressed_record(out, piece, packed.pos);
	}
	out->pending.len = 0;
}

void output_data(struct output *out, const void *data, size_t len)
{
	const uint8_t *at = data;

	if (!out->zstd) {
		append(out, data, len);
		return;
	}
	while (len) {
		size_t room = out->options->zstd_cut - out->pending.len;
		size_t taken = len < room ? len : room;

		put_data(&out->pending, at, taken);
		at += taken;
		len -= taken;
		if (taken == room)
			output_flush(out);
	}
}

void output_plain(struct output *out, const struct bytes *b)
{
	output_flush(out);
	append(out, b->at, b->len);
}

void output_record(struct output *out, uint32_t type, uint16_t misc, const struct bytes *body)
{
	output_flush(out);
	record_begin(&out->record, type, misc);
	if (body)
		put_data(&out->record, body->at, body->len);
	record_end(&out->record);
	append(out, out->record.at, out->record.len);
}

void output_rewrite(struct output *out, const struct bytes *b)
{
	output_flush(out);
	if (fseek(out->file, 0, SEEK_SET))
		err(1, "only the pipe form can be written to a pipe");
	append(out, b->at, b->len);
}
