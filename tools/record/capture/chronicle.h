/*
 * What a recorder that runs for days remembers of tasks, so that a file can begin at any recent moment. It is
 * a survey of the tasks, and the records since. To add one is only to copy it. When they are many, a new
 * survey begins a new era, and the era before last is forgotten.
 */
#pragma once

#include "tools/record/capture/agenda.h"

typedef SIFT_VEC(uint8_t) sift_record_list;

struct sift_era {
	sift_record_list survey, log;
	uint64_t begun_ns, surveyed_ns; /* when its survey began and ended, on the recording's clock */
};

/* Starts with the first member set. */
struct sift_chronicle {
	uint64_t sample_type;
	struct sift_era earlier, current; /* the first is all zeros until there have been two */
	bool has_lost;                    /* the current era lacks records */
	bool no_memory;                   /* sticks */
};

/* Then add the new era's survey, and set its `surveyed_ns`. */
void sift_chronicle_begin_era(struct sift_chronicle *chronicle, uint64_t now_ns);
void sift_chronicle_add_survey(struct sift_chronicle *chronicle, struct sift_bytes records);
/* Keeps whole records of any kind. */
void sift_chronicle_add(struct sift_chronicle *chronicle, struct sift_bytes records);
/* Takes any record of the kernel's, and keeps it if it tells of tasks, mappings or cgroups. */
void sift_chronicle_enter(struct sift_chronicle *chronicle, struct sift_bytes record);

/* Whether a new era is due, once the current one is @age_ns old. */
bool sift_chronicle_is_long(const struct sift_chronicle *chronicle, uint64_t age_ns);
/* Whether it is so long that nothing may put that off. */
bool sift_chronicle_is_overlong(const struct sift_chronicle *chronicle);
/* The earliest time at which a file can begin. */
uint64_t sift_chronicle_reach(const struct sift_chronicle *chronicle);
/* The era from whose survey to work out how things stood at @ns. */
const struct sift_era *sift_chronicle_era_at(const struct sift_chronicle *chronicle, uint64_t ns);
/* Adds the records from @from_ns up to, but without, @to_ns. False when out of memory. */
bool sift_chronicle_list(const struct sift_chronicle *chronicle, uint64_t from_ns, uint64_t to_ns,
                         sift_agenda *agenda);
void sift_chronicle_free(struct sift_chronicle *chronicle);
