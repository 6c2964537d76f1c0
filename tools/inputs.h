/*
 * The recordings of a command that takes any number. One is read as by any other command, and its pass stays
 * open for the command to show. Many are read as a fleet, and the command merges each pass as it comes.
 */
#pragma once

#include <limits.h>

#include "decode/pass/pool.h"
#include "export/fleet/fleet.h"
#include "tools/digest.h"
#include "tools/session.h"

/* The rows of -i for such a command, which go before sift_input_options. */
extern const struct sift_option sift_many_input_options[];

/* What a command does with each recording. Each step has the command's context, and a state that starts as
 * zeros and lasts as long as the pass. They return 0, or -1 with the pass's error set. */
struct sift_steps {
	/* Such as sift_profile_origin(); NULL for sift_session_origin(). */
	struct sift_origin *(*origin)(struct sift_session *session, const char *path);
	size_t state_size;
	/* Adds analyses and runs the pass. It may be on any thread, so it changes nothing but its state. */
	int (*read)(const void *context, struct sift_pass *pass, void *state);
	/* Takes the results, in the order of the recordings. With SIFT_WRONG_INPUT, and before it has taken
	 * anything, it can have one left out. */
	int (*take)(void *context, struct sift_pass *pass, void *state);
	bool takes_all; /* even of a single input, whose pass is then closed at once */
	/* If it is set, it comes first, once for each side. Of many recordings, @origin is the model that is
	 * never opened. It fails with the session's error set. */
	int (*prepare)(void *context, struct sift_origin *origin);
	void (*free)(void *state); /* may be NULL */
};

/* Those whose results are added up: all of -i, or all of a baseline. */
struct sift_side {
	struct sift_inputs *inputs;
	SIFT_VEC(const char *) paths;
	const char *name;          /* for a heading: the one path, or else how many and which */
	size_t used;               /* how many have been taken */
	struct sift_health health; /* of those, added up */

	SIFT_VEC(size_t) runs; /* by the index of a tag */
	struct sift_fleet fleet;
	struct sift_pass pass; /* of a single input */
	void *state, *context;
	struct sift_tag tag;
	struct sift_side *next;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_inputs {
	struct sift_session *session;
	const struct sift_steps *steps;

	struct sift_pool pool;
	struct sift_stock *stock; /* NULL until there is a fleet */
	struct sift_side *sides;
	struct sift_digest digest;
	size_t unusable;        /* files that were left out, other than copies */
	struct sift_intern ids; /* of the recordings of all sides, if there are several */
	size_t distinct;        /* how many those are */
};

/* Add all sides before reading any, since they decide whether the session has many inputs. NULL on failure.
 */

/* The values of the option that lands in @member; or for -i, its default. */
struct sift_side *sift_inputs_add_option(struct sift_inputs *inputs, const char *const *member);
/* One path or pattern. */
struct sift_side *sift_inputs_add(struct sift_inputs *inputs, const char *pattern);

/* Takes each recording of @side through the steps. Returns 0 or -1. */
int sift_side_read(struct sift_side *side, void *context);
/* For a command that tours many inputs by itself: readies the fleet of @side. NULL on failure. */
struct sift_fleet *sift_side_fleet(struct sift_side *side);
/* How many of the recordings that were taken are those of @tag, which is NULL for all. */
size_t sift_side_runs(const struct sift_side *side, const struct sift_tag *tag);
/* Puts a line that counts the recordings, if there are many. */
void sift_side_put_count(struct sift_writer *w, const struct sift_side *side, int label_width);

/* If @rc is 0, warns of what the results lack. Then frees all, and returns @rc. */
int sift_inputs_close(struct sift_inputs *inputs, int rc);

/* A value of --by. Sets a bit of *@chosen for each of @choices in @list. For host and recording, it has the
 * session keep those apart. Returns 0 or -1. */
int sift_choose_by(struct sift_session *session, const char *list, const char *choices, unsigned *chosen);
/* The same for a list that may be NULL, and may have only one of @choices. Leaves *@choice alone if it has
 * none. */
int sift_option_by(struct sift_session *session, const char *given, const char *choices, int *choice);

/* After the sides have been added: ids and trace times mean nothing in another recording, so a row that goes
 * by either is of one. */
void sift_inputs_keep_apart(struct sift_inputs *inputs);
