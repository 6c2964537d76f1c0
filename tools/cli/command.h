/* Commands and their options are rows. The same rows drive parsing, help and the checks of the manual. */
#pragma once

#include "decode/pass/table.h"
#include "reader/header/header.h"
#include "tools/cli/options.h"

struct sift_analysis;
struct sift_session;

#define SIFT_OPTION_GROUPS 13
#define SIFT_COMMAND_TABLES 6

struct sift_command {
	const char *name; /* of up to three words */
	const char *summary;
	const char *operands; /* as in the usage line; NULL if it takes none */
	const char *example;
	/* Its own first: they win over a later group's of the same name or letter. */
	const struct sift_option *options[SIFT_OPTION_GROUPS];
	const struct sift_table *tables[SIFT_COMMAND_TABLES]; /* for --table; the first is the default */
	const char *formats;                                  /* for --format, if it is not "text csv json" */

	bool runs_workload; /* its first operand ends its options */
	bool owns_output;   /* it opens what -o names by itself */
	bool is_raw;        /* its output has raw addresses or stack bytes, in any format */
	bool forwarded;     /* another program parses its words, and gives its help */
	/* Returns 0, or -1 with the session's error set. */
	int (*run)(struct sift_session *session);
	/* Whether `info` should suggest it for a recording; NULL for never. */
	bool (*suits)(const struct sift_header *header);
	const struct sift_analysis *suits_as; /* or else it suits those that this does; may be NULL */
};

/* An option that perf has for commands of these names, and that ours refuse. */
struct sift_refusal {
	const char *commands; /* separated by spaces */
	const char *name;
	char letter; /* 0 if it has no short form */
	const char *advice;
};

struct sift_program {
	const char *name, *purpose;
	const char *usage, *example;                /* what follows its name and a command, and its name */
	const struct sift_command *const *commands; /* ends with NULL */
	const struct sift_command *implied;         /* when the first word is an option; may be NULL */
	const struct sift_refusal *refusals;        /* ends with zeros; may be NULL */
};

/* Those of perfsift, and those of perfsift-record. Each ends with NULL. */
extern const struct sift_command *const sift_commands[], *const sift_recorder_commands[];
/* The options of perf's commands that perfsift's lack, each with the way to do it here. */
extern const struct sift_refusal sift_refusals[];

/* Steps through the options of @command. Start with *@option NULL and *@group 0. */
bool sift_command_next_option(const struct sift_command *command, size_t *group,
                              const struct sift_option **option);
/* By long name or, if that is empty, by @letter. Gives the row that has the help; NULL if there is none. */
const struct sift_option *sift_command_option(const struct sift_command *command, struct sift_text name,
                                              char letter);
