/* Names for the events of recordings that do not name them, spelt as on perf's command line. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/header/attr.h"
#include "reader/header/generic.h"

#define NAME_SIZE 128

static void name_event(const struct sift_attr *attr, struct sift_text pmu, char *name)
{
	struct sift_generic_event generic;

	if (sift_generic_of(attr->type, attr->config, &generic))
		snprintf(name, NAME_SIZE, "%s", generic.name);
	else if (attr->type == SIFT_TYPE_TRACEPOINT)
		snprintf(name, NAME_SIZE, "tracepoint-%" PRIu64, attr->config);
	else if (attr->type == SIFT_TYPE_RAW)
		snprintf(name, NAME_SIZE, "raw 0x%" PRIx64, attr->config);
	else if (attr->type == SIFT_TYPE_BREAKPOINT)
		snprintf(name, NAME_SIZE, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
		         attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
		         attr->bp_type & 4 ? "x" : "");
	else if (pmu.len)
		snprintf(name, NAME_SIZE, "%.*s/config=0x%" PRIx64 "/", SIFT_TEXT_ARGS(pmu), attr->config);
	else
		snprintf(name, NAME_SIZE, "pmu-%" PRIu64 "/config=0x%" PRIx64 "/", attr->type, attr->config);
}

/* Letters for what is counted, within each group of flags of which something is left out. */
static void spell_modifiers(uint64_t flags, char *letters)
{
	bool by_level = flags & (SIFT_ATTR_EXCLUDE_KERNEL | SIFT_ATTR_EXCLUDE_USER | SIFT_ATTR_EXCLUDE_HV);
	unsigned precise = flags >> SIFT_ATTR_PRECISE_SHIFT & 3;
	bool excludes_guest = flags & SIFT_ATTR_EXCLUDE_GUEST;
	/* perf leaves out guests by default whenever one of the others is given. */
	bool by_machine = flags & SIFT_ATTR_EXCLUDE_HOST || excludes_guest == (by_level || precise);

	sprintf(letters, "%s%s%s%.*s%s%s", by_level && !(flags & SIFT_ATTR_EXCLUDE_KERNEL) ? "k" : "",
	        by_level && !(flags & SIFT_ATTR_EXCLUDE_USER) ? "u" : "",
	        by_level && !(flags & SIFT_ATTR_EXCLUDE_HV) ? "h" : "", (int)precise, "ppp",
	        by_machine && !(flags & SIFT_ATTR_EXCLUDE_HOST) ? "H" : "",
	        by_machine && !(flags & SIFT_ATTR_EXCLUDE_GUEST) ? "G" : "");
}

const char *sift_attr_generic_name(const struct sift_attr *attr, struct sift_text pmu,
                                   struct sift_arena *arena)
{
	char name[NAME_SIZE], modifiers[16] = "";

	name_event(attr, pmu, name);
	if (attr->type != SIFT_TYPE_TRACEPOINT)
		spell_modifiers(attr->flags, modifiers);
	return sift_arena_printf(arena, "%s%s%s", name, *modifiers ? ":" : "", modifiers);
}
