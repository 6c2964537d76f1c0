/* What stands between an event's slashes. An alias is applied first, so that the other terms can change it.
 */
#include "reader/base/nearest.h"
#include "reader/header/generic.h"
#include "tools/record/events/parse.h"

static int unknown_term(struct sift_parser *p, const struct sift_event_spec *spec, struct sift_text name)
{
	const struct sift_pmu none = { .name = "this event" }, *pmu = spec->pmu ? spec->pmu : &none;
	struct sift_nearest nearest = { .typed = name };

	p->list->culprit = name;
	sift_error_set(p->err, SIFT_USAGE, "unknown term '%.*s' for %s", SIFT_TEXT_ARGS(name), pmu->name);
	for (size_t i = 0; i < pmu->terms.len; i++)
		sift_nearest_offer(&nearest, pmu->terms.at[i]);
	for (size_t i = 0; i < pmu->aliases.len; i++)
		sift_nearest_offer(&nearest, pmu->aliases.at[i]);
	for (size_t i = 0; sift_setting_name(i); i++)
		sift_nearest_offer(&nearest, sift_setting_name(i));
	sift_error_append(p->err,
	                  sift_nearest_suggest(&nearest, "", p->err) ? " Valid terms: " : "; valid terms: ");
	sift_names_append(&pmu->terms, p->err);
	sift_error_append(p->err, "%sconfig, config1, config2, config3, config4", pmu->terms.len ? ", " : "");
	for (size_t i = 0; sift_setting_name(i); i++)
		sift_error_append(p->err, ", %s", sift_setting_name(i));
	if (pmu->aliases.len)
		sift_error_append(p->err, "; events: ");
	sift_names_append(&pmu->aliases, p->err);
	return -1;
}

/* Returns 1, or 0 if no field has this @name. */
static int find_field(struct sift_parser *p, const struct sift_pmu *pmu, struct sift_text name,
                      struct sift_pmu_field *field)
{
	const char *term = pmu ? sift_names_find(&pmu->terms, name) : NULL;

	for (unsigned i = 0; i < SIFT_CONFIGS; i++) {
		*field = (struct sift_pmu_field){ i, UINT64_MAX };
		if (sift_text_is(name, sift_config_names[i]))
			return 1;
	}
	if (!term)
		return 0;
	*field = sift_pmu_field(pmu, term);
	if (field->mask)
		return 1;
	p->list->culprit = name;
	return sift_fail(p->err, SIFT_BAD_INPUT, "%s/format/%s does not name bits of config to config4",
	                 pmu->folder, term);
}

static int apply_term(struct sift_parser *p, struct sift_event_spec *spec, const struct sift_term *term)
{
	struct sift_pmu_field field;
	uint64_t value;
	int found = sift_apply_setting(p, spec, term);

	if (found)
		return found < 0 ? -1 : 0;
	found = find_field(p, spec->pmu, term->name, &field);
	if (found < 0 || (found && sift_term_number(p, term, sift_field_most(field), &value) < 0))
		return -1;
	if (!found) {
		field = (struct sift_pmu_field){ 0, UINT64_MAX };
		if (!spec->pmu || term->value.at || !sift_raw_code(term->name, &value))
			return unknown_term(p, spec, term->name);
	}
	sift_field_set(field, &spec->wide, value);
	if (!field.config)
		spec->given_config |= field.mask;
	return 0;
}

static bool has_term(struct sift_text terms, struct sift_text name)
{
	struct sift_term term;

	while (sift_take_term(&terms, &term))
		if (sift_text_equal(term.name, name))
			return true;
	return false;
}

/* An alias leaves a term to the user, who gave @terms, by setting it to "?". */
static int apply_alias_terms(struct sift_parser *p, struct sift_event_spec *spec,
                             const struct sift_pmu_alias *alias, struct sift_text terms)
{
	struct sift_text own = sift_text_of(alias->terms);
	struct sift_term term;

	while (sift_take_term(&own, &term)) {
		if (sift_text_is(term.value, "?")) {
			if (!has_term(terms, term.name))
				return sift_fail(p->err, SIFT_USAGE,
				                 "%s needs a value for %.*s, as in %s/%s,%.*s=0/",
				                 alias->name, SIFT_TEXT_ARGS(term.name), spec->pmu->name,
				                 alias->name, SIFT_TEXT_ARGS(term.name));
		} else if (apply_term(p, spec, &term) < 0) {
			sift_error_append(p->err, " (in %s/events/%s)", spec->pmu->folder, alias->name);
			return -1;
		}
	}
	return 0;
}

/* @word is an alias of the event's PMU, or else a generic event. */
static int apply_event(struct sift_parser *p, struct sift_event_spec *spec, struct sift_text word,
                       struct sift_text terms)
{
	const char *name = sift_names_find(&spec->pmu->aliases, word);
	struct sift_generic_event generic;
	struct sift_pmu_alias alias;

	if (!name) {
		sift_generic_find(word, &generic);
		sift_spec_set_generic(p->list, spec, generic.type, generic.config);
		return 0;
	}
	if (sift_pmu_read_alias(p->list, spec->pmu, name, &alias, p->err) < 0 ||
	    apply_alias_terms(p, spec, &alias, terms) < 0) {
		p->list->culprit = word;
		return -1;
	}
	spec->scale = alias.scale;
	spec->unit = alias.unit;
	return 0;
}

/* The event that @term names, as NAME or event=NAME; `at` is NULL if it is an ordinary term. */
static struct sift_text event_in(const struct sift_pmu *pmu, const struct sift_term *term)
{
	struct sift_text word = term->value.at ? term->value : term->name, none = { 0 };
	struct sift_generic_event generic;

	if (!pmu ||
	    (term->value.at ? !sift_text_is(term->name, "event") : !!sift_names_find(&pmu->terms, word)))
		return none;
	if (sift_names_find(&pmu->aliases, word) ||
	    (pmu->is_core && sift_generic_find(word, &generic) && generic.type != PERF_TYPE_SOFTWARE))
		return word;
	return none;
}

int sift_apply_terms(struct sift_parser *p, struct sift_event_spec *spec, struct sift_text alias,
                     struct sift_text terms)
{
	struct sift_term term;

	if (spec->pmu && sift_pmu_read_names(p->list, spec->pmu, p->err) < 0)
		return -1;
	for (struct sift_text rest = terms; sift_take_term(&rest, &term);) {
		struct sift_text word = event_in(spec->pmu, &term);

		if (word.at && alias.at)
			return sift_reject(p, word, "%.*s and %.*s are two events; give each its own slashes",
			                   SIFT_TEXT_ARGS(alias), SIFT_TEXT_ARGS(word));
		if (word.at)
			alias = word;
	}
	if (spec->pmu && alias.at && apply_event(p, spec, alias, terms) < 0)
		return -1;
	while (sift_take_term(&terms, &term))
		if (!event_in(spec->pmu, &term).at && apply_term(p, spec, &term) < 0)
			return -1;
	for (size_t word = SIFT_CONFIG3_WORD; word < SIFT_COUNT(spec->wide.words); word++)
		if (spec->wide.words[word])
			spec->wide.attr.size = (word + 1) * sizeof *spec->wide.words;
	return 0;
}
