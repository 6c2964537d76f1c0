/* The sources of events that sysfs describes. What a PMU offers is read only when it is asked for. */
#pragma once

#include "tools/record/events/events.h"
#include "tools/record/host/files.h"

#define SIFT_PT_PMU "intel_pt"
#define SIFT_CONFIGS 5

extern const char *const sift_config_names[SIFT_CONFIGS];

struct sift_pmu {
	const char *name, *folder;
	uint32_t type;
	const char *cpus; /* NULL if it does not say */
	bool is_core;     /* it counts the generic hardware and cache events */
	bool is_uncore;
	struct sift_names terms, aliases; /* filled by sift_pmu_read_names() */
};

/* Where the value of a term goes: its bits are dealt out to those of @mask, from the lowest up. */
struct sift_pmu_field {
	unsigned config; /* 0 for config, 1 for config1... */
	uint64_t mask;
};

/* A named event in events/. The strings are in the list's arena. */
struct sift_pmu_alias {
	const char *name, *terms, *unit;
	double scale;
};

/* Fills list->pmus, in the order of their names. */
int sift_pmus_load(struct sift_event_list *list, struct sift_error *err);
/* Once @cpu has come online: reads again which CPUs the PMUs serve, and tells their events. */
int sift_pmus_refresh(struct sift_event_list *list, int cpu, struct sift_error *err);
/* How many kinds of core there are, each with its own PMU. A hybrid machine has several. */
size_t sift_pmus_count_cores(const struct sift_event_list *list);
/* Whether @pattern names it, with or without wildcards, "uncore_" in front and a unit's number behind. */
bool sift_pmu_matches(const struct sift_pmu *pmu, const char *pattern);

static inline bool sift_pmus_are_hybrid(const struct sift_event_list *list)
{
	return sift_pmus_count_cores(list) > 1;
}

int sift_pmu_read_names(struct sift_event_list *list, struct sift_pmu *pmu, struct sift_error *err);
/* @name is one of pmu->aliases. */
int sift_pmu_read_alias(struct sift_event_list *list, const struct sift_pmu *pmu, const char *name,
                        struct sift_pmu_alias *alias, struct sift_error *err);
/* The mask is 0 if it has no such term, or describes it in a way that we do not know. */
struct sift_pmu_field sift_pmu_field(const struct sift_pmu *pmu, const char *term);
/* A file of caps/ as a number in @base, or @otherwise. */
uint64_t sift_pmu_cap(const struct sift_pmu *pmu, const char *name, unsigned base, uint64_t otherwise);

uint64_t sift_field_most(struct sift_pmu_field field);
uint64_t sift_field_get(struct sift_pmu_field field, const union sift_wide_attr *wide);
void sift_field_set(struct sift_pmu_field field, union sift_wide_attr *wide, uint64_t value);
