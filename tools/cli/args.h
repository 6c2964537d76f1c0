/* A command line, checked against the command's options and parsed into their structs. */
#pragma once

#include "export/formats/writer.h"
#include "tools/cli/command.h"

struct sift_arg {
	const struct sift_option *option;
	const char *value;  /* "" if it has none */
	const void *member; /* in which it landed; NULL if none */
};

/* Starts as { program }. It borrows from argv. */
struct sift_args {
	const struct sift_program *program;
	const struct sift_command *command;
	struct sift_common_options common;
	void *own;                       /* the command's struct of options */
	SIFT_VEC(struct sift_arg) given; /* for where their order matters */
	SIFT_VEC(const char *) operands;
};

/* The @given words follow the program's name. Finds the command, and parses the rest. */
int sift_args_parse(struct sift_args *args, char **given, size_t count, struct sift_error *err);
void sift_args_free(struct sift_args *args);

/* Puts @word as a shell needs it. It spells out control characters, and with @only_ascii all others outside
 * ASCII. */
void sift_put_shell_word(struct sift_writer *w, const char *word, bool only_ascii);

/*
 * Steps through the comma-separated items of all of an option's values. Starts as { .values = ... }. Blanks
 * after a comma are skipped; others stay, since a task's name may have them.
 */
struct sift_items {
	const struct sift_values *values;
	size_t next;
	struct sift_text rest;
};

bool sift_items_next(struct sift_items *items, struct sift_text *item);

/* In these, @option is the name for a usage error, and @given its value, or NULL. */

/* Which of @choices @word is, or -1. They are separated by spaces. */
int sift_choose(const char *option, struct sift_text word, const char *choices, struct sift_error *err);
/* The same, with the first as the default. */
int sift_option_choice(const char *option, const char *given, const char *choices, struct sift_error *err);
/* Leaves *@value alone if none was given. */
int sift_option_number(const char *option, const char *given, uint64_t least, uint64_t most, uint64_t *value,
                       struct sift_error *err);
/* Likewise for a duration with a unit, such as 10ms. */
int sift_option_duration(const char *option, const char *given, uint64_t *ns, struct sift_error *err);
