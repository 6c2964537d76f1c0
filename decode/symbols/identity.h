/* Tells whether a file of this machine is the one that was mapped, where no build id does. */
#pragma once

#include "decode/symbols/finder.h"

/* Whether a loader would have mapped the code of @image as that of @binary was mapped. */
bool sift_mapping_fits_image(const struct sift_binary *binary, const struct sift_image *image);

/* Whether the recording is unfinished, and its file was created here just before its first sample. */
bool sift_recording_was_written_here(const struct sift_finder *finder);

/* Dates are in nanoseconds since 1970. @otherwise is for a recording that is no regular file. */
uint64_t sift_recording_mtime(const struct sift_finder *finder, uint64_t otherwise);
bool sift_file_existed_by(const char *path, uint64_t time);

enum sift_file_match {
	SIFT_FILE_ABSENT,
	SIFT_FILE_FOREIGN, /* the recording is not known to be of this machine */
	SIFT_FILE_CHANGED, /* it is another file, or has been written since it was mapped */
	SIFT_FILE_SAME,
};

/* What the file at @path is to @binary, by its inode, its generation and its times. */
enum sift_file_match sift_binary_match_file(const struct sift_finder *finder,
                                            const struct sift_binary *binary, const char *path);

/* Whether another file took the path of @binary while the recording was being made. */
bool sift_binary_was_replaced(const struct sift_finder *finder, const struct sift_binary *binary);

/* A path under /proc to the file of @binary, if its process still runs and may be looked at. */
struct sift_filename sift_binary_proc_path(const struct sift_binary *binary);
