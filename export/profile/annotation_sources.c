#include "export/profile/annotation_sources.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "decode/symbols/contents.h"
#include "reader/base/file.h"
#include "reader/base/text.h"

/* A binary can name any file as its source. */
#define LARGEST_SOURCE (64 * SIFT_MIB)

struct sift_source_file {
	SIFT_VEC(struct sift_text) lines;
	struct sift_contents contents;
};

static bool load(struct sift_source_files *files, struct sift_source_file *file, const char *path)
{
	struct sift_reading how = { .never_map = true, .reads = files->reads };
	char moved[PATH_MAX];
	struct stat status;

	if (files->prefix) {
		path += strspn(path, "/");
		for (uint64_t i = 0; i < files->stripped && strchr(path, '/'); i++)
			path = strchr(path, '/') + 1;
		if (snprintf(moved, sizeof moved, "%s/%s", files->prefix, path) >= (int)sizeof moved)
			return true;
		path = moved;
	}
	if (stat(path, &status) || (uint64_t)status.st_size > LARGEST_SOURCE)
		return true;
	if (sift_contents_map(&file->contents, path, how) < 0)
		return false;
	for (struct sift_text rest = { (const char *)file->contents.at, file->contents.len }; rest.len;) {
		struct sift_text line = sift_text_split(&rest, '\n');

		if (line.len && line.at[line.len - 1] == '\r')
			line.len--;
		if (!sift_vec_push(&file->lines, line))
			return false;
	}
	return true;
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
	if (built.tv_sec && sift_is_later(file->contents.modified, built)) {
		*text = (struct sift_text){ 0 };
		files->too_new = files->too_new ? files->too_new : path;
	}
	return true;
}

void sift_source_files_free(struct sift_source_files *files)
{
	sift_vec_each(file, &files->files) {
		sift_vec_free(&file->lines);
		sift_contents_free(&file->contents);
	}
	sift_vec_free(&files->files);
	sift_intern_free(&files->paths);
}
