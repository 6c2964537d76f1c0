#include "export/profile/annotation_sources.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "reader/base/text.h"

/* A binary can name any file as its source. */
#define LARGEST_SOURCE (64 * SIFT_MIB)

struct sift_source_file {
	SIFT_VEC(struct sift_text) lines;
	struct timespec modified;
};

static bool split_lines(struct sift_source_file *file, struct sift_text rest)
{
	while (rest.len) {
		struct sift_text line = sift_text_split(&rest, '\n');

		line.len -= line.len && line.at[line.len - 1] == '\r';
		if (!sift_vec_push(&file->lines, line))
			return false;
	}
	return true;
}

static bool load(struct sift_source_files *files, struct sift_source_file *file, const char *path)
{
	struct stat status;
	char *bytes;
	bool ok;
	int fd;

	/* Merely opening a device or a FIFO can block, or do harm. */
	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    (uint64_t)status.st_size > LARGEST_SOURCE)
		return true;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return true;
	file->modified = status.st_mtim;
	sift_reads_note(files->reads, &status);
	bytes = sift_arena_alloc(&files->arena, status.st_size, 1);
	ok = bytes && (!sift_read_at(fd, bytes, status.st_size, 0) ||
	               split_lines(file, (struct sift_text){ bytes, status.st_size }));
	close(fd);
	return ok;
}

bool sift_source_files_line(struct sift_source_files *files, const char *path, uint32_t line,
                            struct timespec built, struct sift_text *text)
{
	const struct sift_interned *name = sift_intern(&files->paths, path, strlen(path));
	struct sift_source_file *file;

	if (!name)
		return false;
	if (name->id >= files->files.len && (!sift_vec_extend(&files->files, name->id + (size_t)1) ||
	                                     !load(files, &files->files.at[name->id], path)))
		return false;
	file = &files->files.at[name->id];
	*text = line && line <= file->lines.len ? file->lines.at[line - 1] : (struct sift_text){ 0 };
	if (built.tv_sec && sift_is_later(file->modified, built)) {
		*text = (struct sift_text){ 0 };
		files->too_new = files->too_new ? files->too_new : path;
	}
	return true;
}

void sift_source_files_free(struct sift_source_files *files)
{
	sift_vec_each(file, &files->files)
		sift_vec_free(&file->lines);
	sift_vec_free(&files->files);
	sift_intern_free(&files->paths);
	sift_arena_free(&files->arena);
}
