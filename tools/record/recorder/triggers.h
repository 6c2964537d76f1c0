/*
 * Which of the stalls that the kernel tells of gets a dump, and when. Those that come while one is under way
 * share it, and it is noted as the longest one's. In a storm, the kernel only counts them for a while after
 * each dump. Times are on CLOCK_MONOTONIC.
 */
#pragma once

#include "tools/console.h"
#include "tools/record/offcpu/alarm.h"

#define SIFT_MOST_OPEN_STALLS 64

/* All zeros has no conditions. It must not move. */
struct sift_triggers {
	struct sift_alarm alarm;
	enum {
		SIFT_TRIGGERS_ARMED,
		SIFT_TRIGGERS_FIRED,
		SIFT_TRIGGERS_RESTING,
	} state;

	struct sift_bpf_stall stall;                       /* that is to get the dump */
	struct sift_bpf_stall open[SIFT_MOST_OPEN_STALLS]; /* those whose end the dump waits for */
	size_t open_count;
	uint64_t fired_ns, ended_ns; /* the second is the latest end so far */

	uint64_t shared;           /* the stalls that the kernel told of, and that got no dump of their own */
	uint64_t at_dump, at_look; /* how many had got none by the last dump, and by the last look */
	uint64_t dumped_ns, stirred_ns;  /* when the last dump was, and the last stall */
	uint64_t storm_gap_ns, spent_ns; /* the allowance for dumps is used up until the second */
	uint64_t cgroups_ns;             /* when they were looked up */
	unsigned back_to_back;           /* the dumps in a row that came with no calm before them */
	bool has_warned;
};

/* Reads the conditions and, unless it is a dry run, loads the program. Returns 0 or -1. */
int sift_triggers_load(struct sift_triggers *triggers, const struct sift_values *conditions, bool is_dry_run,
                       struct sift_console *console, struct sift_error *err);
/* Takes the kernel's news. Without @has_room for a dump, a rest goes on. Returns whether one is wanted. */
bool sift_triggers_keep_up(struct sift_triggers *triggers, bool has_room, struct sift_console *console);
/* Whether the dump has all that it should by now, or has waited long enough. */
bool sift_triggers_are_settled(const struct sift_triggers *triggers);
/* As the dump is made. Returns how many stalls have had none since the last. */
uint64_t sift_triggers_rest(struct sift_triggers *triggers);
/* The same in all. */
uint64_t sift_triggers_passed_over(const struct sift_triggers *triggers);
