/*
 * Many recordings, read side by side. A tour reads each in a pass of its own, on worker threads, and
 * hands the passes to its caller in the order of the fleet, so no result depends on the threads. Only a
 * few are open at a time.
 *
 *	struct sift_tour tour = { fleet, err, read };
 *
 *	while ((rc = sift_tour_next(&tour)) > 0)
 *		merge(&tour.visit->pass);
 *	sift_tour_end(&tour);
 *
 * A recording that is damaged, cannot answer the question or has come before is left out, of later tours too.
 */
#pragma once

#include "decode/pass/pass.h"
#include "reader/base/workers.h"

struct sift_fleet_member {
	struct sift_tag tag; /* all but its path comes with the first tour */
	int copy_fd;         /* of a stream; else 0 */
	bool is_left_out;
};

/* What a fleet has to say. All calls come on the thread that owns it. */
struct sift_fleet_listener {
	/* A line of a warning about the recording at @path. */
	void (*warn)(void *context, const char *path, const char *line, bool is_first);
	/* @why is a sentence. */
	void (*leave_out)(void *context, const char *path, const char *why, bool is_duplicate);
	/* A recording's results have been taken. */
	void (*review)(void *context, const struct sift_origin *origin);
	void *context;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_fleet {
	struct sift_origin model; /* of each member's. Its watcher is told how many have been read. */
	struct sift_fleet_listener listener;

	SIFT_VEC(struct sift_fleet_member) members;
	size_t left_out;
	bool is_settled; /* set it to have later tours fail rather than leave any more out */
	struct sift_map by_id;
	struct sift_intern texts;
};

/* Before the first tour. @path must outlive the fleet. A stream is copied at once. Returns 0 or -1. */
int sift_fleet_add(struct sift_fleet *fleet, const char *path, struct sift_error *err);
/* To read @member outside a tour. Its warnings go where the model's do. */
struct sift_origin sift_fleet_origin(const struct sift_fleet *fleet, const struct sift_fleet_member *member);
void sift_fleet_free(struct sift_fleet *fleet);

/* One recording's turn in a tour. */
struct sift_visit {
	struct sift_fleet_member *member;
	struct sift_origin origin;
	struct sift_pass pass; /* of that origin, and with that error; the tour closes it */
	struct sift_error err;
	void *state; /* the caller's, which starts as zeros */

	struct sift_job job;
	struct sift_tour *tour;
	int rc;
	const char *id;
	struct sift_arena arena;
	SIFT_VEC(struct sift_held_line) warnings;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_tour {
	struct sift_fleet *fleet;
	struct sift_error *err;
	/* On any thread: opens and reads the recording. Returns 0, or -1 with the visit's error set. */
	int (*read)(void *context, struct sift_visit *visit);
	void *context;
	size_t state_size;
	void (*free)(void *state); /* may be NULL */

	struct sift_visit *visit; /* the one at hand */
	struct sift_visit *visits;
	size_t width, posted, taken; /* of those, which form a ring */
	size_t next_member;
	struct sift_workers workers;
};

/* Ends the visit at hand, and moves on. Returns 1; 0 at the end; or -1, as when all have been left out. */
int sift_tour_next(struct sift_tour *tour);
/*
 * Ends the visit at hand as one that has failed, with its error set. Returns 0 if that only leaves the
 * recording out, and otherwise -1 with the tour's error set.
 */
int sift_tour_reject(struct sift_tour *tour);
/* At any time. */
void sift_tour_end(struct sift_tour *tour);
