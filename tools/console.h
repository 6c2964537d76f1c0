/* Standard error: warnings, errors, and a progress bar that gets out of their way. */
#pragma once

#include "export/formats/writer.h"

/* Starts with: struct sift_console console = { .fd = ... }. */
struct sift_console {
	int fd;                         /* -1 to say nothing */
	struct sift_outlet *outlet;     /* NULL for plain writes */
	struct sift_writer *transcript; /* if it is set, it gets each warning too, as a printable line */
	struct sift_digest *digest;     /* likewise, as one about the recording at `path` */
	const char *path;
	bool color, hides_warnings;
	bool wants_progress, showing_progress;
	uint64_t next_draw_ns; /* 0 until work has begun */
};

/* These allocate only for the transcript. The text may hold any bytes. */
SIFT_PRINTF(2) void sift_warn(struct sift_console *console, const char *format, ...);
/* The first line of a warning, or one more line of the last. */
void sift_warn_line(struct sift_console *console, const char *line, bool is_first);
SIFT_PRINTF(2) void sift_note(struct sift_console *console, const char *format, ...);
void sift_console_error(struct sift_console *console, const char *text);

/* Takes what a struct sift_watcher is given. Work that ends soon shows no bar. */
void sift_console_progress(struct sift_console *console, uint64_t done, uint64_t total);
void sift_console_clear(struct sift_console *console);
