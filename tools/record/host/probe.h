/*
 * Reads files of /proc and /sys that may be of any length. One that cannot be read is empty, since the
 * recorder makes do with what a machine shows it. All zeros is ready for use.
 */
#pragma once

#include "reader/base/error.h"
#include "reader/base/text.h"
#include "reader/base/vec.h"

struct sift_probe {
	SIFT_VEC(char) buffer;
	bool no_memory; /* sticks */
};

/* The whole file, until the probe is next used. */
SIFT_PRINTF(2) struct sift_text sift_probe_read(struct sift_probe *probe, const char *path_format, ...);
/* Returns 0, or -1 if a file was taken for empty for lack of memory. */
int sift_probe_check(const struct sift_probe *probe, struct sift_error *err);
void sift_probe_free(struct sift_probe *probe);

/* The number at the start of @text, which may have a sign; or else @otherwise. */
int64_t sift_leading_number(struct sift_text text, int64_t otherwise);
/* What follows @key, any blanks and a colon on the first line that has those; empty if none has. */
struct sift_text sift_keyed_value(struct sift_text lines, const char *key);
/* The value of a setting in /proc/sys/kernel, or @otherwise. */
int64_t sift_kernel_setting(const char *name, int64_t otherwise);
/* The "Tgid" or the "PPid" of a task; 0 if it is gone. */
int32_t sift_task_id(int32_t tid, const char *key);
/* The inode of this process's pid namespace; 0 for the initial one. */
uint32_t sift_pid_namespace(void);
