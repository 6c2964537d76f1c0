#include "decode/symbols/contents.h"

#include <fcntl.h>
#include <lzma.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "decode/symbols/stocked_file.h"
#include "reader/base/file.h"
#include "reader/base/limits.h"
#include "reader/base/text.h"
#include "reader/base/vec.h"

/* A recording can name any file as a binary, even /proc/kcore. */
#define MOST_COPIED (UINT64_C(8) << 30)
#define MOST_BYTES (SIFT_MAX_UNPACKED_MIB * SIFT_MIB)
#define STEP (64 * SIFT_KIB)

typedef SIFT_VEC(uint8_t) buffer;

static int map_file(struct sift_contents *contents, int fd, size_t size)
{
	void *at = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	if (at == MAP_FAILED)
		return 0;
	*contents = (struct sift_contents){ at, size, .mapped = true };
	return 1;
}

static int copy_file(struct sift_contents *contents, int fd, uint64_t size)
{
	struct sift_bytes copy;
	int rc = size <= MOST_COPIED ? sift_read_whole(fd, size, &copy) : 0;

	if (rc > 0)
		*contents = (struct sift_contents){ (uint8_t *)copy.at, copy.len, .mapped = false };
	return rc;
}

int sift_contents_map(struct sift_contents *contents, const char *path, struct sift_reading how)
{
	struct stat status;
	int fd, rc = 0;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return 0;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (how.no_links ? O_NOFOLLOW : 0));
	if (fd < 0)
		return 0;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		rc = how.never_map ? copy_file(contents, fd, status.st_size)
		                   : map_file(contents, fd, status.st_size);
	if (rc > 0) {
		contents->modified = status.st_mtim;
		sift_reads_note(how.reads, &status);
	}
	close(fd);
	return rc;
}

/* Replaces @contents with @bytes if @rc is 1, and with nothing otherwise. */
static int adopt(struct sift_contents *contents, buffer *bytes, int rc)
{
	sift_contents_free(contents);
	if (rc > 0)
		*contents = (struct sift_contents){ bytes->at, bytes->len, .mapped = false };
	else
		sift_vec_free(bytes);
	return rc;
}

static int read_all(int fd, buffer *out)
{
	while (out->len < MOST_BYTES) {
		ssize_t got;

		if (!sift_vec_reserve(out, out->len + STEP))
			return -1;
		got = sift_read_some(fd, out->at + out->len, out->cap - out->len);
		if (got <= 0)
			return !got;
		out->len += got;
	}
	return 0;
}

int sift_contents_read(struct sift_contents *contents, const char *path)
{
	buffer bytes = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), rc;

	if (fd < 0)
		return 0;
	rc = read_all(fd, &bytes);
	close(fd);
	return adopt(contents, &bytes, rc);
}

int sift_contents_read_part(struct sift_contents *contents, int fd, uint64_t offset, uint64_t size)
{
	buffer bytes = { .len = size };

	if (!size)
		return 0;
	bytes.at = bytes.len == size ? sift_alloc(size, 1) : NULL;
	return bytes.at ? adopt(contents, &bytes, sift_read_at(fd, bytes.at, size, offset)) : -1;
}

int sift_contents_copy(struct sift_contents *contents, struct sift_bytes bytes)
{
	uint8_t *at;

	if (!bytes.len)
		return 0;
	at = sift_alloc(bytes.len, 1);
	if (!at)
		return -1;
	*contents = (struct sift_contents){ memcpy(at, bytes.at, bytes.len), bytes.len, .mapped = false };
	return 1;
}

static uint64_t most_unpacked(size_t packed)
{
	return sift_min(sift_most_expanded(packed, SIFT_MAX_EXPANSION), MOST_BYTES);
}

static int unpack_zstd(ZSTD_DCtx *context, ZSTD_inBuffer in, buffer *out)
{
	/* With room for a whole frame, zstd needs no window of its own. */
	uint64_t whole = ZSTD_getFrameContentSize(in.src, in.size), most = most_unpacked(in.size);

	if (!context || (whole < most && !sift_vec_reserve(out, whole)))
		return -1;
	while (out->len < most) {
		ZSTD_outBuffer room;
		size_t pending;

		if (!sift_vec_reserve(out, out->len + STEP))
			return -1;
		room = (ZSTD_outBuffer){ out->at, out->cap, out->len };
		pending = ZSTD_decompressStream(context, &room, &in);
		out->len = room.pos;
		if (ZSTD_isError(pending))
			return 0;
		if (in.pos == in.size && (!pending || room.pos < room.size))
			return !pending;
	}
	return 0;
}

static int unpack_xz(lzma_stream *stream, buffer *out)
{
	/* Enough for the dictionary of `xz -9`. */
	lzma_ret state = lzma_stream_decoder(stream, 128 * SIFT_MIB, 0);
	uint64_t most = most_unpacked(stream->avail_in);

	while (state == LZMA_OK && out->len < most) {
		if (!sift_vec_reserve(out, out->len + STEP))
			return -1;
		stream->next_out = out->at + out->len;
		stream->avail_out = out->cap - out->len;
		state = lzma_code(stream, LZMA_FINISH);
		out->len = stream->total_out;
	}
	return state == LZMA_MEM_ERROR ? -1 : state == LZMA_STREAM_END;
}

static int unpack_gzip(z_stream *stream, buffer *out)
{
	const int gzip_window = 16 + MAX_WBITS;
	int state = inflateInit2(stream, gzip_window);

	while (state == Z_OK && out->len < MOST_BYTES) {
		if (!sift_vec_reserve(out, out->len + STEP))
			return -1;
		stream->next_out = out->at + out->len;
		stream->avail_out = STEP;
		state = inflate(stream, Z_NO_FLUSH);
		out->len = stream->total_out;
	}
	return state == Z_MEM_ERROR ? -1 : state == Z_STREAM_END;
}

static bool starts_with(const struct sift_contents *contents, const char *magic)
{
	return contents->len >= strlen(magic) && !memcmp(contents->at, magic, strlen(magic));
}

int sift_contents_unpack(struct sift_contents *contents)
{
	buffer bytes = { 0 };
	int rc;

	if (starts_with(contents, "\x28\xb5\x2f\xfd")) {
		ZSTD_DCtx *context = ZSTD_createDCtx();

		rc = unpack_zstd(context, (ZSTD_inBuffer){ contents->at, contents->len, 0 }, &bytes);
		ZSTD_freeDCtx(context);
	} else if (starts_with(contents, "\3757zXZ")) {
		lzma_stream stream = { .next_in = contents->at, .avail_in = contents->len };

		rc = unpack_xz(&stream, &bytes);
		lzma_end(&stream);
	} else if (starts_with(contents, "\x1f\x8b")) {
		z_stream stream = { .next_in = contents->at,
			            .avail_in = sift_min(contents->len, MOST_BYTES) };

		rc = unpack_gzip(&stream, &bytes);
		inflateEnd(&stream);
	} else {
		return 1;
	}
	return adopt(contents, &bytes, rc);
}

void sift_contents_free(struct sift_contents *contents)
{
	if (contents->owner)
		sift_stocked_drop(&contents->owner->stocked);
	else if (contents->mapped)
		munmap(contents->at, contents->len);
	else
		sift_free(contents->at);
	*contents = (struct sift_contents){ 0 };
}

struct sift_text sift_contents_lines(const struct sift_contents *contents, struct sift_text *unfinished)
{
	struct sift_text text = { contents->len ? (const char *)contents->at : "", contents->len };
	const char *last;
	size_t len;

	sift_text_skip(&text, "\xef\xbb\xbf");
	last = memrchr(text.at, '\n', text.len);
	len = last ? last + 1 - text.at : 0;
	*unfinished = (struct sift_text){ text.at + len, text.len - len };
	return (struct sift_text){ text.at, len };
}
