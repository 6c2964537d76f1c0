#include "tools/record/host/probe.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "tools/record/host/files.h"

#define INITIAL_PID_NAMESPACE 0xeffffffc
#define LEAST_ROOM (16 * SIFT_KIB)

static void read_all(struct sift_probe *probe, int fd)
{
	for (ssize_t got = 1; got > 0; probe->buffer.len += got > 0 ? got : 0) {
		if (!sift_vec_reserve(&probe->buffer, probe->buffer.len + LEAST_ROOM)) {
			probe->no_memory = true;
			probe->buffer.len = 0;
			return;
		}
		got = sift_read_some(fd, probe->buffer.at + probe->buffer.len,
		                     probe->buffer.cap - probe->buffer.len);
	}
}

struct sift_text sift_probe_read(struct sift_probe *probe, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof path, path_format, args);
	va_end(args);
	probe->buffer.len = 0;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		read_all(probe, fd);
		close(fd);
	}
	return (struct sift_text){ probe->buffer.len ? probe->buffer.at : "", probe->buffer.len };
}

int sift_probe_check(const struct sift_probe *probe, struct sift_error *err)
{
	return probe->no_memory ? sift_no_memory(err) : 0;
}

void sift_probe_free(struct sift_probe *probe)
{
	sift_vec_free(&probe->buffer);
}

int64_t sift_leading_number(struct sift_text text, int64_t otherwise)
{
	bool is_negative = sift_text_skip(&text, "-");
	uint64_t value;

	if (!sift_text_number(&text, 10, &value) || value > INT64_MAX)
		return otherwise;
	return is_negative ? -(int64_t)value : (int64_t)value;
}

struct sift_text sift_keyed_value(struct sift_text lines, const char *key)
{
	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n');

		if (sift_text_is(sift_text_trim(sift_text_split(&line, ':')), key))
			return sift_text_trim(line);
	}
	return sift_text_of("");
}

int64_t sift_kernel_setting(const char *name, int64_t otherwise)
{
	struct sift_small_file file;

	return sift_small_file_read(&file, "/proc/sys/kernel/%s", name)
	               ? sift_leading_number(file.text, otherwise)
	               : otherwise;
}

int32_t sift_task_id(int32_t tid, const char *key)
{
	struct sift_small_file status;

	if (!sift_small_file_read(&status, "/proc/%d/status", tid))
		return 0;
	return sift_leading_number(sift_keyed_value(status.text, key), 0);
}

uint32_t sift_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE
	               ? 0
	               : namespace.st_ino;
}
