/* How much of a recording there was, and how far it can be trusted. The counts grow as it is read. */
#pragma once

#include "reader/base/error.h"
#include "reader/base/vec.h"

enum sift_flaw_kind {
	SIFT_FLAW_CUT,        /* the input ends too soon */
	SIFT_FLAW_UNFINISHED, /* the recorder never wrote the final header */
	SIFT_FLAW_GARBAGE,    /* bytes that are no record ended the reading of a file */
	SIFT_FLAW_HEADER,     /* a part of the header makes no sense, and was left out */
	SIFT_FLAW_RECORD,     /* likewise a record; only the first is noted */
};

/* Something that could not be read. */
struct sift_flaw {
	enum sift_flaw_kind kind;
	uint64_t offset;
	char text[512]; /* a whole sentence, which names the file */
};

/* The stall that made the flight recorder write this file. */
struct sift_trigger {
	char condition[64]; /* such as "delay>100ms"; empty if there was none */
	char comm[16];
	int32_t tid;
	uint64_t start_ns, end_ns;
	uint64_t others; /* stalls since the dump before, which had none of their own */
	bool is_unended, is_call;
};

struct sift_health {
	uint64_t records, samples;
	uint64_t task_switches, cpu_switches; /* context-switch records of chosen tasks, and of whole CPUs */
	uint64_t start_ns, end_ns; /* of samples and context switches, or else of all records; 0 if none */
	/* When our recorder had all events on, and when it last said that it still had; 0 if it does not say.
	 */
	uint64_t started_ns, stopped_ns;
	struct sift_trigger trigger;
	SIFT_VEC(uint64_t) whole_from_ns; /* of each CPU's ring, in a dump of ours; 0 where it has none */

	uint64_t lost_records; /* the sum of the LOST records' counts */
	uint64_t gaps;         /* the number of LOST records */
	uint64_t lost_samples; /* other losses: in the PMU, or after a buffer's last record */
	uint64_t lost_aux;     /* times that AUX trace data was dropped */
	uint64_t trace_errors; /* met in decoding that data */
	uint64_t throttles;
	uint64_t deferred_chains; /* records with the user half of call chains */

	uint64_t late_records; /* delivered after a newer record */
	uint64_t late_gaps;    /* announced after records from within them */
	uint64_t bad_records;  /* skipped because their fields do not fit them */
	uint64_t unknown_records, unknown_features;

	bool truncated; /* some of the recording is missing or was not reached */
	bool partial;   /* it is a copy that `inject` made of one whose last records are missing */
	bool compressed;
	SIFT_VEC(struct sift_flaw) flaws;
};

/* The two ends of all the time that the recording covers, even if nothing happened there. */
static inline uint64_t sift_health_first_ns(const struct sift_health *health)
{
	return health->started_ns ? sift_min(health->started_ns, health->start_ns) : health->start_ns;
}

static inline uint64_t sift_health_last_ns(const struct sift_health *health)
{
	return sift_max(health->stopped_ns, health->end_ns);
}

/* Notes a flaw. Returns 0, or -1 when out of memory. */
SIFT_COLD SIFT_PRINTF(5) int sift_health_note(struct sift_health *health, struct sift_error *err,
                                              enum sift_flaw_kind kind, uint64_t offset, const char *format,
                                              ...);
const char *sift_flaw_name(enum sift_flaw_kind kind);

/* Whether results can be taken at face value. `--strict` fails when they cannot. */
bool sift_health_is_sound(const struct sift_health *health);
/* Adds the losses of another recording to @sum. */
void sift_health_add(struct sift_health *sum, const struct sift_health *more);
