/* A command line, checked against the command's options. Commands ask for those by their long names. */
#pragma once

#include "tools/cli/command.h"

struct sift_arg {
	const struct sift_option *option;
	const char *value; /* "" if it has none */
};

/* Starts as { program }. It borrows from argv. */
struct sift_args {
	const struct sift_program *program;
	const struct sift_command *command;
	SIFT_VEC(struct sift_arg) given;
	SIFT_VEC(const char *) operands;
};

/* The @given words follow the program's name. Finds the command, and parses the rest. */
int sift_args_parse(struct sift_args *args, char **given, size_t count, struct sift_error *err);
void sift_args_free(struct sift_args *args);

/* The value that the option was last given; NULL if it never was. */
const char *sift_arg(const struct sift_args *args, const char *name);

/* Whichever of --NAME and --no-NAME came last, or @otherwise. */
bool sift_arg_switch(const struct sift_args *args, const char *name, bool otherwise);

/* Steps through the comma-separated items of every use of an option. Starts as { args, name }. */
struct sift_arg_items {
	const struct sift_args *args;
	const char *name;
	size_t next;
	struct sift_text rest;
};

bool sift_arg_next_item(struct sift_arg_items *items, struct sift_text *item);

/* Which of @choices @word is, or -1 and a usage error. They are separated by spaces. */
int sift_choose(const char *option, struct sift_text word, const char *choices, struct sift_error *err);
/* The same for an option's value; the first choice if it was not given. */
int sift_arg_choice(const struct sift_args *args, const char *name, const char *choices,
                    struct sift_error *err);
/* Leaves *@value alone if the option was not given. */
int sift_arg_number(const struct sift_args *args, const char *name, uint64_t least, uint64_t most,
                    uint64_t *value, struct sift_error *err);
/* Likewise for a duration with a unit, such as 10ms. */
int sift_arg_duration(const struct sift_args *args, const char *name, uint64_t *ns, struct sift_error *err);
