/*
 * An option is a row that names the member of a struct in which it lands. The member's type says what it
 * keeps:
 *
 *	bool			whether it was given
 *	const char *		its last value, "" if that is optional and was left out, or NULL
 *	enum sift_toggle	whichever of --NAME and --no-NAME came last
 *	struct sift_values	all its values
 */
#pragma once

#include "reader/base/text.h"
#include "reader/base/vec.h"

enum sift_toggle {
	SIFT_UNSAID,
	SIFT_ON,
	SIFT_OFF,
};

static inline bool sift_toggled(enum sift_toggle toggle, bool otherwise)
{
	return toggle == SIFT_UNSAID ? otherwise : toggle == SIFT_ON;
}

struct sift_values {
	SIFT_VEC(const char *) all;
	bool is_denied; /* --no-NAME came after them */
};

/* Those that many commands take. */
struct sift_common_options {
	const char *input, *tracing_data, *jobs;
	bool strict, pinned;

	const char *time, *interval;
	bool utc;
	struct sift_values cpus, pids, tids, comms, cgroups;

	const char *output, *format, *table, *color;
	bool raw_csv, help, quiet;

	struct sift_values symbol_paths;
	const char *symfs, *kallsyms, *vmlinux, *guest_kallsyms, *guest_vmlinux;
	bool no_demangle;

	const char *max_stack;
	enum sift_toggle inlines;

	struct sift_values itrace;
	const char *pt_engine;

	struct sift_values symbols, dsos;
	const char *symbol_part, *percentage, *parent, *separator;
	bool exclude_other, hide_unresolved, no_warnings;

	const char *disassembler_style, *prefix, *prefix_strip;
	enum sift_toggle source;

	const char *wait_source, *least_wait;
	struct sift_values wait_states;
};

struct sift_option_place {
	enum {
		SIFT_KEEPS_NOTHING,
		SIFT_KEEPS_FLAG,
		SIFT_KEEPS_TEXT,
		SIFT_KEEPS_TOGGLE,
		SIFT_KEEPS_VALUES,
	} keeps;
	size_t own_size; /* of the command's own struct, if it is in that; 0 for a common option */
	size_t offset;
};

struct sift_option {
	const char *name;
	char letter;       /* 0 if it has no short form */
	const char *value; /* what to call its argument, in brackets if optional; NULL if it takes none */
	const char *help;  /* NULL for another spelling of the row above */
	struct sift_option_place place;
};

/* clang-format off */
#define SIFT_OPTIONS(...) (const struct sift_option[]){ __VA_ARGS__, { 0 } }
#define SIFT_PLACE(type, own_size, member) { \
	_Generic(((type *)0)->member, \
		bool: SIFT_KEEPS_FLAG, \
		const char *: SIFT_KEEPS_TEXT, \
		enum sift_toggle: SIFT_KEEPS_TOGGLE, \
		struct sift_values: SIFT_KEEPS_VALUES), \
	own_size, offsetof(type, member) }
#define SIFT_COMMON(member) SIFT_PLACE(struct sift_common_options, 0, member)
/* All of a command's own options must be in one struct. */
#define SIFT_OWN_IN(type, member) SIFT_PLACE(type, sizeof(type), member)
/* For a command's file, which has a `struct options`. */
#define SIFT_OWN(member) SIFT_OWN_IN(struct options, member)
#define SIFT_NOWHERE { SIFT_KEEPS_NOTHING, 0, 0 }
/* clang-format on */

/* Every command takes the general ones. */
extern const struct sift_option sift_input_options[], sift_filter_options[], sift_table_options[],
	sift_general_options[];
/* Where to find symbols; how to make stacks; what to make of a hardware trace; and which waits to take. */
extern const struct sift_option sift_symbol_options[], sift_stack_options[], sift_itrace_options[],
	sift_wait_options[];

/* Which code a profile is about, and how it is written; and how to show a function's instructions. */
extern const struct sift_option sift_profile_options[], sift_listing_options[];

/* For sums that can be had by period. */
extern const struct sift_option sift_period_options[];

/* Whether its value is one file or folder, so that a second use would take the place of the first. */
bool sift_option_names_one_file(const struct sift_option *option);
bool sift_option_is_among(const struct sift_option *option, const struct sift_option *group);
