#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "reader/base/cursor.h"
#include "tools/record/capture/survey.h"
#include "tools/record/host/files.h"

/* The hierarchy that has the perf_event controller, which is the unified one unless an older one took it. */
static struct sift_text find_hierarchy(struct sift_probe *probe)
{
	struct sift_text lines = sift_probe_read(probe, "/proc/self/mounts"), unified = { 0 };

	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n'), folder, type;

		sift_text_split(&line, ' ');
		folder = sift_text_split(&line, ' ');
		type = sift_text_split(&line, ' ');
		if (sift_text_is(type, "cgroup") && sift_text_contains(line, "perf_event"))
			return folder;
		if (sift_text_is(type, "cgroup2") && !unified.len)
			unified = folder;
	}
	return unified;
}

/* A cgroup's id is its folder's file handle, or where that call is forbidden its inode, which has the low
 * half. */
static uint64_t id_of(const char *path, const struct stat *st)
{
	union {
		struct file_handle handle;
		uint8_t room[sizeof(struct file_handle) + sizeof(uint64_t)];
	} got = { .handle.handle_bytes = sizeof(uint64_t) };
	int mount;

	if (name_to_handle_at(AT_FDCWD, path, &got.handle, &mount, 0) < 0)
		return st->st_ino;
	return sift_load_u64(got.room + offsetof(struct file_handle, f_handle), false);
}

/* @path has @len bytes, of which @root_len lead to the hierarchy. It is used for the paths below too. */
static void describe(struct sift_survey *survey, char path[PATH_MAX], size_t len, size_t root_len)
{
	struct sift_names entries = { 0 };
	struct sift_arena arena = { 0 };
	struct stat st;

	if (len >= PATH_MAX || lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
		return;
	sift_pack_begin(&survey->records, SIFT_RECORD_CGROUP, 0);
	sift_pack_u64(&survey->records, id_of(path, &st));
	sift_pack_text(&survey->records, sift_text_of(len > root_len ? path + root_len : "/"));
	sift_pack_trailer(&survey->records, survey->sample_type, (struct sift_trailer){ 0 });
	/* A folder with no folders in it has two links. */
	if (st.st_nlink != 2)
		survey->probe.no_memory |= !sift_names_read(&entries, &arena, "%s", path);
	for (size_t i = 0; i < entries.len; i++)
		describe(survey, path, len + snprintf(path + len, PATH_MAX - len, "/%s", entries.at[i]),
		         root_len);
	sift_arena_free(&arena);
}

bool sift_survey_cgroups(struct sift_survey *survey)
{
	struct sift_text root = find_hierarchy(&survey->probe);
	char path[PATH_MAX];

	if (root.len)
		describe(survey, path, snprintf(path, sizeof path, "%.*s", SIFT_TEXT_ARGS(root)), root.len);
	return root.len;
}
