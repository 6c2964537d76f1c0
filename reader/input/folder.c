#include "reader/input/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/limits.h"

/* Sets errno to EISDIR for anything but a regular file. */
static bool is_file(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return false;
	errno = EISDIR;
	return S_ISREG(st.st_mode);
}

static const char *path_in(struct sift_input *input, const char *name)
{
	bool has_slash = input->folder[strlen(input->folder) - 1] == '/';

	return sift_arena_printf(&input->arena, "%s%s%s", input->folder, has_slash ? "" : "/", name);
}

const char *sift_folder_first(struct sift_input *input, struct sift_error *err)
{
	const char *first = path_in(input, "data"), *usual = path_in(input, "perf.data");

	if (!first || !usual)
		return sift_no_memory_null(err);
	if (is_file(first) || errno == EACCES)
		return first;
	sift_error_set(err, SIFT_BAD_INPUT,
	               "%s is a directory, but no recording: it has no file named `data`; ", input->folder);
	if (!access(usual, F_OK))
		sift_error_append(err, "did you mean -i %s?", usual);
	else
		sift_error_append(err,
		                  "name a perf.data file, or a directory that `perf record --threads` wrote");
	return NULL;
}

/* One more than the highest N among the data.N files. */
static uint64_t count_parts(const char *folder)
{
	DIR *dir = opendir(folder);
	uint64_t count = 0, n;

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		struct sift_text name = sift_text_of(entry->d_name);

		if (sift_text_skip(&name, "data.") && sift_text_is_number(name, 10, &n) && n < SIFT_MAX_CPUS)
			count = sift_max(count, n + 1);
	}
	if (dir)
		closedir(dir);
	return count;
}

static int add_part(struct sift_input *input, uint64_t n, struct sift_health *health, struct sift_error *err)
{
	const char *file = sift_arena_printf(&input->arena, "data.%" PRIu64, n);
	const char *path = file ? path_in(input, file) : NULL;
	int fd, rc, cause;

	if (!path)
		return sift_no_memory(err);
	fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	rc = fd < 0 ? 0 : sift_input_map(input, fd, path, err);
	cause = errno;
	if (fd >= 0)
		close(fd);
	if (!rc) {
		input->lacks_parts = true;
		return sift_health_note(health, err, SIFT_FLAW_CUT, 0,
		                        "cannot read %s: %s; the records of its CPUs are missing", path,
		                        strerror(cause));
	}
	if (rc > 0)
		input->parts.at[input->parts.len - 1].file = file;
	return rc < 0 ? -1 : 0;
}

int sift_folder_add_parts(struct sift_input *input, const char *first, struct sift_health *health,
                          struct sift_error *err)
{
	const char *slash = first ? strrchr(first, '/') : NULL, *kcore;
	uint64_t count = 0;

	if (first && !input->folder && !strcmp(slash ? slash + 1 : first, "data")) {
		input->folder = slash ? sift_arena_copy(&input->arena, first, slash + 1 - first) : ".";
		if (!input->folder)
			return sift_no_memory(err);
	}
	if (input->folder) {
		input->parts.at[0].file = "data";
		count = count_parts(input->folder);
		kcore = path_in(input, "kcore_dir");
		if (!kcore)
			return sift_no_memory(err);
		if (!count && (!input->parts.at[0].data.in_folder || !access(kcore, F_OK)))
			return 0;
	}
	if (!count)
		return sift_health_note(
			health, err, SIFT_FLAW_CUT, 0,
			"%s is only the header of a recording that is a directory: its data.N files are "
			"missing; name the whole directory with -i",
			input->name);
	for (uint64_t n = 0; n < count; n++)
		if (add_part(input, n, health, err) < 0)
			return -1;
	return 0;
}
