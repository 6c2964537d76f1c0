#include "reader/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "reader/input/folder.h"
#include "reader/input/sniff.h"

#define READ_SIZE (256 * SIFT_KIB)
#define RELEASE_EVERY (8 * SIFT_MIB)

static int cannot_read(const char *path, struct sift_error *err)
{
	const char *advice = "";

	if (errno == EACCES)
		advice = "; a recording belongs to whoever made it, so use sudo, or chown it";
	else if (errno == ENOENT)
		advice = "; name a recording with -i FILE";
	return sift_fail(err, SIFT_IO, "cannot read %s: %s%s", path, strerror(errno), advice);
}

int sift_input_map(struct sift_input *input, int fd, const char *path, struct sift_error *err)
{
	struct sift_part part = { .path = path };
	struct stat st;

	if (fstat(fd, &st) < 0)
		return 0;
	if (!sift_vec_reserve(&input->parts, input->parts.len + 1))
		return sift_no_memory(err);
	if (st.st_size && input->never_map) {
		int rc = sift_read_whole(fd, st.st_size, &part.map);

		if (rc <= 0)
			return rc < 0 ? sift_no_memory(err) : 0;
	} else if (st.st_size) {
		void *map = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

		if (map == MAP_FAILED)
			return 0;
		part.map = (struct sift_bytes){ map, st.st_size };
	}
	part.device = st.st_dev;
	part.inode = st.st_ino;
	part.data.end = part.data.claimed_end = part.map.len;
	input->parts.at[input->parts.len++] = part;
	return 1;
}

static int add_to_copy(const struct sift_input *input, const uint8_t *at, size_t len, struct sift_error *err)
{
	return sift_temp_allow(input->received, err) < 0 ? -1 : sift_temp_write(input->copy_fd, at, len, err);
}

int sift_input_receive(struct sift_input *input, struct sift_error *err)
{
	uint8_t *room = sift_window_room(&input->stream, READ_SIZE);
	ssize_t got;

	if (!room)
		return sift_no_memory(err);
	if (input->watcher.before_wait)
		input->watcher.before_wait(input->watcher.context);
	got = sift_read_some(input->fd, room, READ_SIZE);
	if (got < 0)
		return cannot_read(input->name, err);
	input->stream.buffer.len += got;
	input->received += got;
	input->ended = !got;
	if (input->watcher.progress)
		input->watcher.progress(input->watcher.context, input->received, 0);
	return input->copy_fd ? add_to_copy(input, room, got, err) : 0;
}

static int receive_at_least(struct sift_input *input, size_t size, struct sift_error *err)
{
	while (input->stream.buffer.len < size && !input->ended)
		if (sift_input_receive(input, err) < 0)
			return -1;
	return 0;
}

/* From now on, what is received goes to the copy too. */
static int begin_copy(struct sift_input *input, struct sift_error *err)
{
	int fd = sift_temp_open(err);

	if (fd < 0)
		return -1;
	input->copy_fd = fd;
	return add_to_copy(input, input->stream.buffer.at, input->stream.buffer.len, err);
}

static int copy_to_end(struct sift_input *input, struct sift_error *err)
{
	int rc = begin_copy(input, err);

	for (input->stream.buffer.len = 0; !rc && !input->ended; input->stream.buffer.len = 0)
		rc = sift_input_receive(input, err);
	return rc;
}

static int go_live(struct sift_input *input, struct sift_error *err)
{
	struct sift_part part = { .path = input->name, .data.begin = SIFT_PREAMBLE_SIZE };

	input->stream.used = SIFT_PREAMBLE_SIZE;
	if (!sift_vec_push(&input->parts, part))
		return sift_no_memory(err);
	return input->streaming == SIFT_STREAM_LIVE_AND_COPY ? begin_copy(input, err) : 0;
}

static int open_stream(struct sift_input *input, struct sift_header *header, struct sift_error *err)
{
	struct sift_preamble preamble;
	int rc;

	if (isatty(input->fd))
		return sift_fail(err, SIFT_USAGE,
		                 "%s is a terminal; pipe a recording in, or name one with -i FILE",
		                 input->name);
	if (receive_at_least(input, SIFT_PREAMBLE_SIZE, err) < 0)
		return -1;
	if (!sift_preamble_read(sift_window_bytes(&input->stream), &preamble)) {
		if (receive_at_least(input, SIFT_SNIFF_SIZE, err) < 0)
			return -1;
		return sift_sniff_refuse(input->name, sift_window_bytes(&input->stream), err);
	}
	if (preamble.is_pipe && input->streaming != SIFT_STREAM_WHOLE) {
		header->swap = preamble.swap;
		header->is_pipe = true;
		return go_live(input, err);
	}
	if (copy_to_end(input, err) < 0)
		return -1;
	rc = sift_input_map(input, input->copy_fd, input->name, err);
	if (!rc)
		rc = cannot_read(input->name, err);
	return rc < 0 ? -1 : 0;
}

static int read_header(struct sift_part *part, struct sift_header *header, struct sift_error *err)
{
	struct sift_bytes start = { part->map.at, sift_min(part->map.len, SIFT_SNIFF_SIZE) };
	struct sift_preamble preamble;

	if (!sift_preamble_read(start, &preamble))
		return sift_sniff_refuse(part->path, start, err);
	header->swap = preamble.swap;
	header->is_pipe = preamble.is_pipe;
	if (!preamble.is_pipe)
		return sift_file_header_read(header, part->map, &part->data, err);
	part->data.begin = SIFT_PREAMBLE_SIZE;
	return 0;
}

static void close_fd(struct sift_input *input)
{
	if (input->owns_fd && input->fd >= 0)
		close(input->fd);
	input->fd = -1;
}

/* Sets input->fd, and returns the path of the file that holds the header. */
static const char *open_first(struct sift_input *input, const char *path, struct sift_error *err)
{
	struct stat st;

	if (!stat(path, &st) && S_ISDIR(st.st_mode)) {
		input->folder = path;
		path = sift_folder_first(input, err);
		if (!path)
			return NULL;
	}
	input->owns_fd = true;
	input->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd >= 0)
		return path;
	cannot_read(path, err);
	return NULL;
}

int sift_input_open(struct sift_input *input, const char *path, int stdin_fd, int copy_fd,
                    struct sift_header *header, struct sift_error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;
	int mapped = 0;

	header->name = input->name = is_stdin ? "standard input" : path;
	input->fd = copy_fd ? copy_fd : is_stdin ? stdin_fd : -1;
	input->given_fd = input->fd;
	path = input->fd >= 0 ? input->name : open_first(input, path, err);
	if (!path)
		return -1;
	/* Whatever cannot be mapped can still be read: files in /proc, or on some network file systems. */
	if (!fstat(input->fd, &st) && S_ISREG(st.st_mode) && st.st_size && !lseek(input->fd, 0, SEEK_CUR))
		mapped = sift_input_map(input, input->fd, path, err);
	if (mapped < 0 || (!mapped && open_stream(input, header, err) < 0))
		return -1;
	if (!input->parts.at[0].map.len)
		return 0;
	close_fd(input);
	if (read_header(input->parts.at, header, err) < 0)
		return -1;
	if (input->folder || input->parts.at[0].data.in_folder)
		return sift_folder_add_parts(input, is_stdin ? NULL : path, header->health, err);
	return 0;
}

#define READ_A_COPY "while it was being read; wait until it is complete, or read a copy"

int sift_input_check_sizes(const struct sift_input *input, struct sift_health *health, struct sift_error *err)
{
	sift_vec_each(part, &input->parts) {
		struct stat st;

		/* A file that has merely lost its name to another is as it was. */
		if ((input->given_fd >= 0 ? fstat(input->given_fd, &st) : stat(part->path, &st)) < 0 ||
		    st.st_dev != part->device || st.st_ino != part->inode ||
		    (uint64_t)st.st_size == part->map.len)
			continue;
		if (sift_health_note(health, err, SIFT_FLAW_CUT, part->map.len,
		                     "%s %s from %zu to %jd bytes " READ_A_COPY, part->path,
		                     (uint64_t)st.st_size < part->map.len ? "shrank" : "grew", part->map.len,
		                     (intmax_t)st.st_size) < 0)
			return -1;
	}
	return 0;
}

int sift_input_changed(const struct sift_input *input, struct sift_error *err)
{
	errno = 0; /* no system call failed */
	return sift_fail(err, SIFT_IO, "%s shrank or was rewritten " READ_A_COPY, input->name);
}

int sift_input_copy_stream(const char *path, int stdin_fd, struct sift_error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct sift_input input = { .name = is_stdin ? "standard input" : path,
		                    .fd = is_stdin ? stdin_fd : -1 };
	struct stat st;
	int fd = -1;

	if ((is_stdin ? fstat(stdin_fd, &st) : stat(path, &st)) < 0 || S_ISDIR(st.st_mode) ||
	    S_ISCHR(st.st_mode) || (S_ISREG(st.st_mode) && !(is_stdin && lseek(stdin_fd, 0, SEEK_CUR))))
		return 0;
	if ((is_stdin || open_first(&input, path, err)) && copy_to_end(&input, err) == 0)
		fd = sift_input_take_copy(&input);
	sift_input_close(&input);
	return fd;
}

int sift_input_take_copy(struct sift_input *input)
{
	int fd = input->copy_fd;

	input->copy_fd = 0;
	lseek(fd, 0, SEEK_SET);
	return fd;
}

void sift_input_close(struct sift_input *input)
{
	close_fd(input);
	if (input->copy_fd)
		close(input->copy_fd);
	sift_vec_each(part, &input->parts)
		if (input->never_map)
			sift_free((void *)part->map.at);
		else if (part->map.len)
			munmap((void *)part->map.at, part->map.len);
	sift_vec_free(&input->parts);
	sift_vec_free(&input->stream.buffer);
	sift_arena_free(&input->arena);
}

void sift_part_release(const struct sift_part *part, struct sift_extent span)
{
	size_t begin = span.begin / SIFT_FOLIO_SIZE * SIFT_FOLIO_SIZE;
	size_t end = sift_min(span.end / SIFT_FOLIO_SIZE * SIFT_FOLIO_SIZE + SIFT_FOLIO_SIZE, part->map.len);

	if (span.end)
		madvise((void *)(part->map.at + begin), end - begin, MADV_DONTNEED);
}

void sift_input_pass(struct sift_input *input, struct sift_part *part, struct sift_bytes bytes)
{
	size_t begin = bytes.at - part->map.at;
	bool is_caught_up = input->batches_used >= input->batches_before;

	if (input->never_map)
		return;
	part->passed.begin = part->passed.end ? sift_min(part->passed.begin, begin) : begin;
	part->passed.end = sift_max(part->passed.end, begin + bytes.len);
	input->passed += bytes.len;
	/* A small file would otherwise be resident almost as a whole. */
	if (input->passed < sift_min(sift_max(part->map.len / 24, SIFT_FOLIO_SIZE), RELEASE_EVERY))
		return;
	input->passed = 0;
	if (is_caught_up)
		input->batches_before = input->batches_begun;
	sift_vec_each(each, &input->parts) {
		struct sift_extent both = each->passed_before;

		/* Each call interrupts the other thread, so two that touch are made one. */
		if (both.end && each->passed.end && each->passed.begin <= both.end + SIFT_FOLIO_SIZE &&
		    both.begin <= each->passed.end)
			both = (struct sift_extent){ sift_min(both.begin, each->passed.begin),
				                     sift_max(both.end, each->passed.end) };
		else
			sift_part_release(each, each->passed);
		sift_part_release(each, both);
		if (is_caught_up) {
			each->passed_before = each->passed;
			each->passed.end = 0;
		}
	}
}
