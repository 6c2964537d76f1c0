/* The terms that every event has. They give one event what the command's options give to all. */
#include <inttypes.h>

#include "tools/record/events/parse.h"

enum setting {
	NAME,
	PERIOD,
	FREQ,
	TIME,
	CALL_GRAPH,
	STACK_SIZE,
	MAX_STACK,
	BRANCH_TYPE,
	INHERIT,
	NO_INHERIT,
	AUX_OUTPUT,
	AUX_SAMPLE_SIZE,
};

static const struct {
	const char *name;
	uint64_t most; /* 0 if its value is not a number */
	unsigned fixes;
} settings[] = {
	[NAME] = { "name", 0, 0 },
	[PERIOD] = { "period", INT64_MAX, SIFT_FIXED_PERIOD },
	[FREQ] = { "freq", INT32_MAX, SIFT_FIXED_PERIOD },
	[TIME] = { "time", 1, SIFT_FIXED_TIME },
	[CALL_GRAPH] = { "call-graph", 0, SIFT_FIXED_CALL_GRAPH },
	[STACK_SIZE] = { "stack-size", SIFT_MOST_STACK_SIZE, SIFT_FIXED_STACK_SIZE },
	[MAX_STACK] = { "max-stack", UINT16_MAX, SIFT_FIXED_MAX_STACK },
	[BRANCH_TYPE] = { "branch_type", 0, SIFT_FIXED_BRANCHES },
	[INHERIT] = { "inherit", 1, SIFT_FIXED_INHERIT },
	[NO_INHERIT] = { "no-inherit", 1, SIFT_FIXED_INHERIT },
	[AUX_OUTPUT] = { "aux-output", 1, 0 },
	[AUX_SAMPLE_SIZE] = { "aux-sample-size", SIFT_MOST_AUX_SAMPLE, SIFT_FIXED_AUX_SAMPLE },
};

/* In the order of the bits of branch_sample_type. */
#define BRANCH_TYPES                                                                                  \
	"u k hv any any_call any_ret ind_call abort_tx in_tx no_tx cond stack ind_jmp call no_flags " \
	"no_cycles save_type hw_index priv counter"

const char *sift_setting_name(size_t index)
{
	return index < SIFT_COUNT(settings) ? settings[index].name : NULL;
}

int sift_term_number(struct sift_parser *p, const struct sift_term *term, uint64_t most, uint64_t *value)
{
	*value = 1;
	if (!term->value.at || (sift_text_is_number(term->value, 10, value) && *value <= most))
		return 0;
	return sift_reject(p, term->value,
	                   "'%.*s' is %s for %.*s; the maximum is %" PRIu64 " (0x%" PRIx64 ")",
	                   SIFT_TEXT_ARGS(term->value), *value > most ? "too big" : "not a valid number",
	                   SIFT_TEXT_ARGS(term->name), most, most);
}

/* Which of @choices, which have spaces between them, @word is. */
static int choose(struct sift_parser *p, const struct sift_term *term, struct sift_text word,
                  const char *choices)
{
	struct sift_text rest = sift_text_of(choices);

	for (int i = 0; rest.len; i++)
		if (sift_text_equal(sift_text_split(&rest, ' '), word))
			return i;
	return sift_reject(p, word, "%.*s cannot be '%.*s'; it takes one of: %s", SIFT_TEXT_ARGS(term->name),
	                   SIFT_TEXT_ARGS(word), choices);
}

static int set_branch_type(struct sift_parser *p, struct perf_event_attr *attr, const struct sift_term *term)
{
	struct sift_text words = term->value;

	attr->branch_sample_type = 0;
	if (sift_text_is(words, "no"))
		return 0;
	while (words.len) {
		int bit = choose(p, term, sift_text_split(&words, ','), BRANCH_TYPES);

		if (bit < 0)
			return -1;
		attr->branch_sample_type |= UINT64_C(1) << bit;
	}
	if (!(attr->branch_sample_type & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		attr->branch_sample_type |= PERF_SAMPLE_BRANCH_ANY;
	return 0;
}

static int set_word(struct sift_parser *p, struct sift_event_spec *spec, enum setting setting,
                    const struct sift_term *term)
{
	int choice;

	if (!term->value.len)
		return sift_reject(p, term->name, "the term %s needs a value", settings[setting].name);
	if (setting == BRANCH_TYPE)
		return set_branch_type(p, &spec->wide.attr, term);
	if (setting == NAME) {
		spec->name = sift_arena_text(&p->list->arena, term->value);
		return spec->name ? 0 : sift_no_memory(p->err);
	}
	choice = choose(p, term, term->value, SIFT_CALL_GRAPHS);
	if (choice < 0)
		return -1;
	spec->call_graph = choice;
	return 0;
}

static int set_number(struct sift_parser *p, struct perf_event_attr *attr, enum setting setting,
                      const struct sift_term *term)
{
	uint64_t value;

	if (sift_term_number(p, term, settings[setting].most, &value) < 0)
		return -1;
	if (setting == PERIOD || setting == FREQ) {
		attr->freq = setting == FREQ;
		attr->sample_period = value;
	} else if (setting == TIME) {
		attr->sample_type = value ? PERF_SAMPLE_TIME : 0;
	} else if (setting == STACK_SIZE) {
		attr->sample_stack_user = (value + 7) / 8 * 8;
	} else if (setting == MAX_STACK) {
		attr->sample_max_stack = value;
	} else if (setting == INHERIT || setting == NO_INHERIT) {
		attr->inherit = value == (setting == INHERIT);
	} else if (setting == AUX_OUTPUT) {
		attr->aux_output = value;
	} else {
		attr->aux_sample_size = value;
	}
	return 0;
}

int sift_apply_setting(struct sift_parser *p, struct sift_event_spec *spec, const struct sift_term *term)
{
	for (size_t i = 0; i < SIFT_COUNT(settings); i++) {
		if (!sift_text_is(term->name, settings[i].name))
			continue;
		spec->fixed |= settings[i].fixes;
		if (settings[i].most)
			return set_number(p, &spec->wide.attr, i, term) < 0 ? -1 : 1;
		return set_word(p, spec, i, term) < 0 ? -1 : 1;
	}
	return 0;
}
