/*
 * Runs perfsift in process. A command line is split at spaces, except within 'single quotes'. It may end in
 * `< FILE`, which makes standard input that file, or in `| FILE`, which feeds the file through a real pipe.
 *
 * Every run must give back its memory and file descriptors, and leave nothing in TMPDIR.
 */
#pragma once

#include <stddef.h>

struct result {
	int status;
	const char *out, *err;
	size_t allocations, peak_bytes;
};

struct sift_io;

/* Chooses what the calls below run: sift_main, as at the start of each test, or sift_recorder_main. */
void use_program(int (*entry)(int argc, char **argv, const struct sift_io *io));

/* Runs a command, whatever comes of it. */
struct result sift(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Runs a command that must succeed. */
struct result sift_ok(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Runs a command whose allocation number @failing, from 1, is refused. */
struct result sift_short_of_memory(size_t failing, const char *line);

/* Runs a command for which no file can grow past @bytes, not even its standard output. */
struct result sift_short_of_space(size_t bytes, const char *line);

/* Requires exit status @status, no results, and one line of diagnosis that holds @part. */
void assert_refused(struct result result, int status, const char *part);

/* For test.c. */
void report_last_command(void);
void forget_last_command(void);
