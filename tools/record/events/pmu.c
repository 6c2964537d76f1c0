#include "tools/record/events/pmu.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "reader/base/text.h"

#define DEVICES "bus/event_source/devices"

const char *const sift_config_names[SIFT_CONFIGS] = { "config", "config1", "config2", "config3", "config4" };

const char *sift_events_sysfs(struct sift_event_list *list)
{
	if (!list->sysfs)
		list->sysfs = getenv("SYSFS_PATH");
	if (!list->sysfs || !*list->sysfs)
		list->sysfs = "/sys";
	return list->sysfs;
}

bool sift_event_runs_on(const struct sift_event_spec *spec, int cpu)
{
	struct sift_text ranges;
	uint64_t first, last;

	if (cpu < 0)
		return !spec->is_uncore;
	if (!spec->cpus)
		return true;
	ranges = sift_text_of(spec->cpus);
	while (sift_take_range(&ranges, &first, &last))
		if (first <= (uint64_t)cpu && (uint64_t)cpu <= last)
			return true;
	return false;
}

/* False when out of memory. A folder without a type is no PMU. */
static bool add_pmu(struct sift_event_list *list, const char *name)
{
	struct sift_pmu *pmu = sift_arena_new(&list->arena, struct sift_pmu);
	const char *folder = sift_arena_printf(&list->arena, "%s/" DEVICES "/%s", list->sysfs, name);
	struct sift_small_file cpus;
	uint64_t type;

	if (!pmu || !folder)
		return false;
	if (!sift_small_file_number(&type, 10, "%s/type", folder) || type > UINT32_MAX)
		return true;
	*pmu = (struct sift_pmu){ .name = name, .folder = folder, .type = type };
	pmu->is_uncore = sift_small_file_read(&cpus, "%s/cpumask", folder);
	pmu->is_core = !pmu->is_uncore && sift_small_file_read(&cpus, "%s/cpus", folder);
	if ((pmu->is_uncore || pmu->is_core) && !(pmu->cpus = sift_arena_text(&list->arena, cpus.text)))
		return false;
	pmu->is_core |= !strcmp(name, "cpu") || !strcmp(name, "cpum_cf");
	return sift_vec_push(&list->pmus, pmu);
}

int sift_pmus_load(struct sift_event_list *list, struct sift_error *err)
{
	struct sift_names names = { 0 };

	if (list->has_pmus)
		return 0;
	list->pmus.len = 0;
	if (!sift_names_read(&names, &list->arena, "%s/" DEVICES, sift_events_sysfs(list)))
		return sift_no_memory(err);
	for (size_t i = 0; i < names.len; i++)
		if (!add_pmu(list, names.at[i]))
			return sift_no_memory(err);
	list->has_pmus = true;
	return 0;
}

int sift_pmus_refresh(struct sift_event_list *list, int cpu, struct sift_error *err)
{
	struct sift_small_file file;

	sift_vec_each(spec, &list->specs) {
		if (!spec->cpus)
			continue;
		/* The drivers of uncore PMUs learn of a CPU last, and this file waits until they have. */
		if (spec->is_uncore)
			sift_small_file_read(&file, "%s/devices/system/cpu/cpu%d/online", list->sysfs, cpu);
		if (spec->pmu && spec->pmu->cpus &&
		    sift_small_file_read(&file, "%s/%s", spec->pmu->folder,
		                         spec->pmu->is_uncore ? "cpumask" : "cpus")) {
			const char *cpus = sift_arena_text(&list->arena, file.text);

			if (!cpus)
				return sift_no_memory(err);
			spec->cpus = cpus;
		} else if (spec->is_member) {
			spec->cpus = spec[-1].cpus;
		}
	}
	return 0;
}

size_t sift_pmus_count_cores(const struct sift_event_list *list)
{
	size_t cores = 0;

	sift_vec_each(pmu, &list->pmus)
		cores += (*pmu)->is_core;
	return cores;
}

static bool matches_with_any_prefix(const char *name, const char *pattern)
{
	struct sift_text rest = sift_text_of(name);

	return !fnmatch(pattern, name, 0) ||
	       (sift_text_skip(&rest, "uncore_") && !fnmatch(pattern, rest.at, 0));
}

bool sift_pmu_matches(const struct sift_pmu *pmu, const char *pattern)
{
	size_t len = strlen(pmu->name), whole = len;
	char stem[NAME_MAX + 1];

	while (len && sift_is_digit(pmu->name[len - 1]))
		len--;
	if (len && len < whole && pmu->name[len - 1] == '_')
		len--;
	snprintf(stem, sizeof stem, "%.*s", (int)len, pmu->name);
	return matches_with_any_prefix(pmu->name, pattern) || matches_with_any_prefix(stem, pattern);
}

int sift_pmu_read_names(struct sift_event_list *list, struct sift_pmu *pmu, struct sift_error *err)
{
	size_t kept = 0;

	if (!sift_names_read(&pmu->terms, &list->arena, "%s/format", pmu->folder) ||
	    !sift_names_read(&pmu->aliases, &list->arena, "%s/events", pmu->folder))
		return sift_no_memory(err);
	/* Some files of events/ say more about an event, rather than being one. */
	for (size_t i = 0; i < pmu->aliases.len; i++)
		if (fnmatch("*.@(scale|unit|per-pkg|snapshot)", pmu->aliases.at[i], FNM_EXTMATCH))
			pmu->aliases.at[kept++] = pmu->aliases.at[i];
	pmu->aliases.len = kept;
	return 0;
}

int sift_pmu_read_alias(struct sift_event_list *list, const struct sift_pmu *pmu, const char *name,
                        struct sift_pmu_alias *alias, struct sift_error *err)
{
	struct sift_small_file file;
	char *end;

	*alias = (struct sift_pmu_alias){ .name = name, .scale = 1 };
	if (!sift_small_file_read(&file, "%s/events/%s", pmu->folder, name))
		return sift_fail(err, SIFT_IO, "cannot read %s/events/%s: %s", pmu->folder, name,
		                 strerror(errno));
	alias->terms = sift_arena_text(&list->arena, file.text);
	if (!alias->terms)
		return sift_no_memory(err);
	if (sift_small_file_read(&file, "%s/events/%s.unit", pmu->folder, name) && file.text.len &&
	    !(alias->unit = sift_arena_text(&list->arena, file.text)))
		return sift_no_memory(err);
	if (!sift_small_file_read(&file, "%s/events/%s.scale", pmu->folder, name))
		return 0;
	alias->scale = strtod(file.text.at, &end);
	if (*end || !isfinite(alias->scale) || alias->scale <= 0)
		return sift_fail(err, SIFT_BAD_INPUT, "%s/events/%s.scale does not hold a positive number",
		                 pmu->folder, name);
	return 0;
}

/* The file holds something like "config1:0-3,8". */
struct sift_pmu_field sift_pmu_field(const struct sift_pmu *pmu, const char *term)
{
	struct sift_pmu_field field = { 0 }, none = { 0 };
	struct sift_small_file file;
	uint64_t config = 0, first, last;

	if (!sift_small_file_read(&file, "%s/format/%s", pmu->folder, term) ||
	    !sift_text_skip(&file.text, "config"))
		return none;
	sift_text_number(&file.text, 10, &config);
	if (config >= SIFT_CONFIGS || !sift_text_skip(&file.text, ":"))
		return none;
	field.config = config;
	while (file.text.len) {
		if (!sift_take_range(&file.text, &first, &last) || last > 63)
			return none;
		field.mask |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
	}
	return field;
}

uint64_t sift_pmu_cap(const struct sift_pmu *pmu, const char *name, unsigned base, uint64_t otherwise)
{
	sift_small_file_number(&otherwise, base, "%s/caps/%s", pmu->folder, name);
	return otherwise;
}

uint64_t sift_field_most(struct sift_pmu_field field)
{
	return field.mask ? UINT64_MAX >> (64 - __builtin_popcountll(field.mask)) : 0;
}

static size_t word_of(struct sift_pmu_field field)
{
	static const uint8_t words[SIFT_CONFIGS] = {
		offsetof(struct perf_event_attr, config) / 8,
		offsetof(struct perf_event_attr, config1) / 8,
		offsetof(struct perf_event_attr, config2) / 8,
		SIFT_CONFIG3_WORD,
		SIFT_CONFIG4_WORD,
	};

	return words[field.config];
}

uint64_t sift_field_get(struct sift_pmu_field field, const union sift_wide_attr *wide)
{
	uint64_t value = 0, place = 1;

	for (uint64_t left = field.mask; left; left &= left - 1, place <<= 1)
		if (wide->words[word_of(field)] & left & -left)
			value |= place;
	return value;
}

void sift_field_set(struct sift_pmu_field field, union sift_wide_attr *wide, uint64_t value)
{
	uint64_t *word = &wide->words[word_of(field)];

	*word &= ~field.mask;
	for (uint64_t left = field.mask; left; left &= left - 1, value >>= 1)
		if (value & 1)
			*word |= left & -left;
}
