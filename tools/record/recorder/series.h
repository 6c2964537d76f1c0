/*
 * The files of --switch-output and --dump-on: when the next is due, its name, and the removal of the oldest.
 * What is slow about a file is done by a process of its own, so that recording goes on meanwhile.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "reader/base/vec.h"

struct sift_recorder;

struct sift_series_name {
	char text[PATH_MAX + 32];
};

/* A file and its archive as we left them, to tell them from any that have taken their place. */
struct sift_series_marks {
	struct stat data, archive;
};

struct sift_series_file {
	char *name;
	pid_t writer;                     /* 0 once it is done */
	struct sift_series_marks *shared; /* with the writer, until then */
	struct sift_series_marks marks;
};

/* All zeros is none. */
struct sift_series {
	char base[PATH_MAX];
	/* Oldest first; only those that we may yet remove, or wait for. */
	SIFT_VEC(struct sift_series_file) files;
	struct sift_series_marks *adding; /* of the file that is being added, or that this child completes */
	size_t writers;
	uint64_t made, lost;
	uint64_t named_ns; /* the time of day in the last name */

	bool is_asked;    /* by a signal */
	uint64_t due_ns;  /* on CLOCK_MONOTONIC; 0 for never */
	bool is_complete; /* a file has reached --max-size */

	/* Of the file that is being written, unless there are rings to dump. */
	uint64_t opening_size;
	bool is_given_up;
};

/* Once the destination is open. Returns 0, or -1 with the session's error set, as does the next. */
int sift_series_prepare(struct sift_recorder *r);
/*
 * Adds the file @name. Unless @complete is NULL, a child process first calls that, with a copy of the
 * recorder in which no ring is mapped. It returns 0, or -1 with the session's error set and no file left.
 * The destination is that file, if it is open.
 */
int sift_series_add(struct sift_recorder *r, const char *name,
                    int (*complete)(struct sift_recorder *r, const char *name));
/* For @complete: takes the destination as it is now for ours. Whoever sees its name may change it at once. */
void sift_series_claim(struct sift_recorder *r);
/* A name that is free, with the time of day as perf has it. */
struct sift_series_name sift_series_name(struct sift_series *series);
/* Says that the session's error has cost a file, and clears it. */
void sift_series_lose(struct sift_recorder *r);
/* Packs the archive of the file @name, which can be read at @path. To fail is only worth a warning. */
void sift_series_archive(struct sift_recorder *r, const char *path, const char *name);

/* Whether few enough files are unfinished to begin another. */
bool sift_series_has_room(const struct sift_series *series);
/* Whether there is room, and a signal or the time asks for a file. */
bool sift_series_is_due(const struct sift_series *series);
/* Counts the time from now, and forgets the signals so far. */
void sift_series_restart(struct sift_recorder *r);
/* Deals with the files that have been completed; with @waits, with all. */
void sift_series_collect(struct sift_recorder *r, bool waits);
/* The closing line. */
void sift_series_report(struct sift_recorder *r);
void sift_series_free(struct sift_series *series);
