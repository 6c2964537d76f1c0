#include "tools/record/host/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "reader/base/text.h"

#define MOST_NAMES_SHOWN 24

static __attribute__((format(printf, 2, 0))) int open_path(int flags, const char *format, va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof path, format, args) >= (int)sizeof path) {
		errno = ENAMETOOLONG;
		return -1;
	}
	return open(path, flags | O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static __attribute__((format(printf, 2, 0))) bool read_path(struct sift_small_file *file, const char *format,
                                                            va_list args)
{
	int fd = open_path(0, format, args);
	ssize_t len;

	if (fd < 0)
		return false;
	/* sysfs gives a whole file at once, and never more than a page. */
	len = read(fd, file->bytes, sizeof file->bytes - 1);
	close(fd);
	if (len < 0)
		return false;
	file->text = sift_text_trim((struct sift_text){ file->bytes, strnlen(file->bytes, len) });
	file->bytes[file->text.at - file->bytes + file->text.len] = '\0';
	return true;
}

bool sift_small_file_read(struct sift_small_file *file, const char *path, ...)
{
	va_list args;
	bool found;

	va_start(args, path);
	found = read_path(file, path, args);
	va_end(args);
	return found;
}

bool sift_small_file_number(uint64_t *value, unsigned base, const char *path, ...)
{
	struct sift_small_file file;
	uint64_t number;
	va_list args;
	bool found;

	va_start(args, path);
	found = read_path(&file, path, args);
	va_end(args);
	if (!found || !sift_text_number(&file.text, base, &number) || file.text.len)
		return false;
	*value = number;
	return true;
}

static int in_natural_order(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool take_entries(struct sift_names *names, struct sift_arena *arena, DIR *folder)
{
	SIFT_VEC(const char *) found = { 0 };
	const struct dirent *entry;
	bool ok = true;

	while (ok && (entry = readdir(folder))) {
		const char *name;

		if (entry->d_name[0] == '.')
			continue;
		name = sift_arena_text(arena, sift_text_of(entry->d_name));
		ok = name && sift_vec_push(&found, name);
	}
	sift_vec_sort(&found, in_natural_order);
	if (ok && found.len) {
		names->at = sift_arena_copy(arena, found.at, found.len * sizeof *found.at);
		ok = names->at;
	}
	names->len = ok ? found.len : 0;
	sift_vec_free(&found);
	return ok;
}

bool sift_names_read(struct sift_names *names, struct sift_arena *arena, const char *path, ...)
{
	va_list args;
	DIR *folder;
	int fd;

	if (names->is_read)
		return true;
	va_start(args, path);
	fd = open_path(O_DIRECTORY, path, args);
	va_end(args);
	if (fd < 0)
		return names->is_read = true;
	folder = fdopendir(fd);
	if (!folder) {
		close(fd);
		return false;
	}
	names->is_read = take_entries(names, arena, folder);
	closedir(folder);
	return names->is_read;
}

const char *sift_names_find(const struct sift_names *names, struct sift_text name)
{
	const char *alike = NULL;

	for (size_t i = 0; i < names->len; i++) {
		if (sift_text_is(name, names->at[i]))
			return names->at[i];
		if (!alike && sift_text_is_any_case(name, names->at[i]))
			alike = names->at[i];
	}
	return alike;
}

void sift_names_append(const struct sift_names *names, struct sift_error *err)
{
	for (size_t i = 0; i < sift_min(names->len, MOST_NAMES_SHOWN); i++)
		sift_error_append(err, "%s%s", i ? ", " : "", names->at[i]);
	if (names->len > MOST_NAMES_SHOWN)
		sift_error_append(err, " and %zu more", names->len - MOST_NAMES_SHOWN);
}
