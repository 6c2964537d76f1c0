/* --fail-above: limits on rows of durations. A gate passes only what it has checked. */
#pragma once

#include "tools/inputs.h"
#include "tools/limits.h"

#define SIFT_NOTHING_TO_CHECK "--fail-above has nothing to check"
#define SIFT_GATE_HELP "exit with 4 past a limit: 10ms, p99:5ms, or with --baseline p99:+20%"

struct sift_profile;

enum sift_gate_figure {
	SIFT_FIGURE_MAX,
	SIFT_FIGURE_P99,
	SIFT_FIGURE_P50,
	SIFT_FIGURE_AVG,
	SIFT_FIGURE_TOTAL,
	SIFT_FIGURE_COUNT,
	SIFT_GATE_FIGURES,
};

/* Of one row. With a count of 0, there is nothing to check. */
struct sift_figures {
	uint64_t of[SIFT_GATE_FIGURES];
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_gate {
	struct sift_session *session;
	const char *noun;                         /* for one of what is measured */
	const struct sift_side *input, *baseline; /* the latter may be NULL */

	struct sift_limits limits;
	struct sift_writer subject;          /* the caller's words for the row that it checks next */
	size_t measured, compared, breaches; /* rows */
	double worst_excess;
	bool has_unended_breach;
	SIFT_VEC(struct sift_gate_item) items;
};

/* These return 0, or -1 with the session's error set. */

int sift_gate_parse(struct sift_gate *gate, const struct sift_values *given);

/*
 * Notes which items of the filters' lists select, in this recording, a task of which something was measured.
 * One misspelt name would otherwise go unchecked for ever. Fails with the pass's error set.
 */
int sift_gate_cover(struct sift_gate *gate, const struct sift_pass *pass,
                    bool (*is_measured)(const struct sift_pass *pass, const struct sift_task *task),
                    size_t cpu_count);
/* The same for the samples of a profile, and for its lists of functions and binaries too. Its tallies must
 * tell apart what sift_gate_sample_keys() says. */
int sift_gate_cover_samples(struct sift_gate *gate, const struct sift_pass *pass,
                            const struct sift_profile *profile);
unsigned sift_gate_sample_keys(const struct sift_gate *gate);

/* Holds a row against the limits, and its @before too if the baseline has it. The worst breach is the
 * session's. */
void sift_gate_check(struct sift_gate *gate, const struct sift_tag *tag, const struct sift_figures *now,
                     const struct sift_figures *before);
/* The same for one that has not ended, and so counts only against a limit on the maximum. @before_ns is the
 * longest in the baseline, or 0. */
void sift_gate_check_unended(struct sift_gate *gate, uint64_t ns, uint64_t before_ns);
/* Fails if a limit had nothing to check, or as the next two do. */
int sift_gate_finish(struct sift_gate *gate);
/* Fails if an item of a filter had nothing to check in any recording that was covered. */
int sift_gate_require_items(const struct sift_gate *gate);
/* Fails if the command would pass although a file was left out. Call it after all limits are checked. */
int sift_gate_require_all(const struct sift_inputs *inputs);
void sift_gate_free(struct sift_gate *gate);

/* The strictest limit on the maximum that needs no baseline; NULL if there is none. */
const struct sift_limit *sift_gate_ceiling(const struct sift_gate *gate);

/* How far the tasks that one item of a filter names got. Each step implies those before it. */
struct sift_gate_item {
	enum sift_reach {
		SIFT_REACH_NO_TASK,
		SIFT_REACH_NOT_SELECTED,
		SIFT_REACH_NOT_MEASURED,
		SIFT_REACH_CHECKED
	} reach;
	struct sift_error why; /* it is not checked, in the recording where it got furthest */
};
