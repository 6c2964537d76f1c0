#include <stdio.h>
#include <sys/stat.h>

#include "tools/record/capture/survey.h"
#include "tools/record/host/cgroups.h"
#include "tools/record/host/files.h"

/* @path has @len bytes, of which @root_len lead to the hierarchy. It is used for the paths below too. */
static void describe(struct sift_survey *survey, char path[PATH_MAX], size_t len, size_t root_len)
{
	struct sift_names entries = { 0 };
	struct sift_arena arena = { 0 };
	struct stat st;

	if (len >= PATH_MAX || lstat(path, &st) < 0 || !S_ISDIR(st.st_mode))
		return;
	sift_pack_begin(&survey->records, SIFT_RECORD_CGROUP, 0);
	sift_pack_u64(&survey->records, sift_cgroup_id(path));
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
	char path[PATH_MAX];

	if (!sift_cgroup_root(path))
		return false;
	describe(survey, path, strlen(path), strlen(path));
	return true;
}
