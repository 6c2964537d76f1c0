/* What the parts of the event parser share. */
#pragma once

#include "reader/base/text.h"
#include "tools/record/events/pmu.h"

struct sift_parser {
	struct sift_event_list *list;
	struct sift_error *err;
};

/* Fails with a usage error that blames the text @where. */
#define sift_reject(parser, where, ...) \
	((parser)->list->culprit = (where), sift_fail((parser)->err, SIFT_USAGE, __VA_ARGS__))

/* One event as it was written: name/terms/modifiers, or name:modifiers. The parts point into the text. */
struct sift_phrase {
	struct sift_text whole, name, terms, modifiers;
	struct sift_text tracepoint; /* what follows the colon of system:tracepoint; `at` is NULL otherwise */
	struct sift_text size, access; /* of mem:ADDRESS/SIZE:ACCESS, whose name is the address */
	bool is_breakpoint, has_slashes;
	const char *default_name; /* a copy of the whole, for its events that get no better name */
};

struct sift_term {
	struct sift_text name, value; /* the value's `at` is NULL for a bare term */
};

/* syntax.c */

/* Takes one event from the front of *@text, up to a comma, a closing brace or the end. */
int sift_take_phrase(struct sift_parser *p, struct sift_text *text, struct sift_phrase *phrase);
/* Takes all before the first of the characters @stops. */
struct sift_text sift_take_until(struct sift_text *text, const char *stops);
/* Takes a term from the front of what was between slashes. False at the end. */
bool sift_take_term(struct sift_text *terms, struct sift_term *term);
/* Whether @name is a raw code such as r1a8. */
bool sift_raw_code(struct sift_text name, uint64_t *config);

/* resolve.c */

/* Appends the events that @phrase stands for, with its terms but not its modifiers. */
int sift_resolve(struct sift_parser *p, struct sift_phrase *phrase);
/* Makes @spec the generic event of @type and @config, as counted by its own PMU, which is a core. */
void sift_spec_set_generic(const struct sift_event_list *list, struct sift_event_spec *spec, uint32_t type,
                           uint64_t config);

/* terms.c */

/* Applies @terms, among which may be an alias of the event's PMU. So may @alias, if its `at` is not NULL. */
int sift_apply_terms(struct sift_parser *p, struct sift_event_spec *spec, struct sift_text alias,
                     struct sift_text terms);

/* settings.c */

/* Applies a term that every event has, such as period=. Returns 1, or 0 if @term is not one of those. */
int sift_apply_setting(struct sift_parser *p, struct sift_event_spec *spec, const struct sift_term *term);
/* Their names. NULL past the last. */
const char *sift_setting_name(size_t index);
/* The value of @term, where a bare one is 1. */
int sift_term_number(struct sift_parser *p, const struct sift_term *term, uint64_t most, uint64_t *value);

/* modifiers.c */

bool sift_are_modifiers(struct sift_text letters);
/* To the events of the list from @first on. Those of a group add to what each event has. */
int sift_apply_modifiers(struct sift_parser *p, size_t first, struct sift_text letters, bool of_group);

/* groups.c */

/* Makes the events of the list from @first on a group, or one for each PMU, as the kernel demands. */
void sift_form_groups(struct sift_event_list *list, size_t first, const char *name);
