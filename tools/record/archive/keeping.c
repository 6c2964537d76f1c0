#include "tools/record/archive/keeping.h"

#include <errno.h>
#include <stdio.h>

#include "reader/recording.h"

bool sift_archive_belongs(const char *archive, const char *recording)
{
	struct sift_open_options options = { .path = recording, .file_order = true };
	struct sift_archives archives = { 0 };
	struct sift_recording *opened;
	struct sift_error err;
	struct stat st;
	bool belongs;

	/* To open a FIFO could block. */
	if (!sift_is_archive(archive) || stat(recording, &st) < 0 ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)) || !(opened = sift_recording_open(&options, &err)))
		return false;
	archives.header = &opened->header;
	archives.input = &opened->input;
	belongs = sift_archives_add(&archives, archive, SIFT_MATCH_PRESUMED, &err) >= SIFT_MATCH_PRESUMED;
	sift_archives_free(&archives);
	sift_recording_close(opened);
	return belongs;
}

int sift_archive_set_aside(const char *path, struct sift_archive_path *aside, struct sift_error *err)
{
	size_t len = strlen(path), suffix_len = strlen(SIFT_ARCHIVE_SUFFIX);
	unsigned number = 0;
	struct stat st;

	if (len > suffix_len && !strcmp(path + len - suffix_len, SIFT_ARCHIVE_SUFFIX))
		len -= suffix_len;
	do
		snprintf(aside->text, sizeof aside->text, "%.*s.%u" SIFT_ARCHIVE_SUFFIX, (int)len, path,
		         ++number);
	while (!lstat(aside->text, &st));
	if (!rename(path, aside->text))
		return 0;
	return sift_fail(err, SIFT_IO, "cannot rename the earlier archive %s to %s: %s; move it away", path,
	                 aside->text, strerror(errno));
}
