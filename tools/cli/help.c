#include "tools/cli/help.h"

#include <stdio.h>

void sift_help_program(struct sift_writer *w, const struct sift_program *program)
{
	const char *name = program->name;

	sift_putf(w, "%s %s.\n\nusage: %s COMMAND %s\n", name, program->purpose, name, program->usage);
	sift_putf(w, "       %s COMMAND --help\n       %s --version\n\ncommands:\n", name, name);
	for (const struct sift_command *const *command = program->commands; *command; command++)
		sift_putf(w, "  %-16s %s\n", (*command)->name, (*command)->summary);
	sift_putf(w, "\nexample:\n  %s %s\n", name, program->example);
}

static void put_option(struct sift_writer *w, const struct sift_command *command,
                       const struct sift_option *option)
{
	bool has_letter = sift_command_option(command, sift_text_of(""), option->letter) == option;
	const char *value = option->value ? option->value : "";
	char usage[64];

	snprintf(usage, sizeof usage, "%c%c%c --%s%s%s", has_letter ? '-' : ' ',
	         has_letter ? option->letter : ' ', has_letter ? ',' : ' ', option->name,
	         *value == '[' ? "[=" : " ", value + (*value == '['));
	sift_putf(w, "  %-26s %s\n", usage, option->help);
}

void sift_help_command(struct sift_writer *w, const struct sift_program *program,
                       const struct sift_command *command)
{
	const struct sift_option *option = NULL;

	sift_putf(w, "%s %s: %s\n\nusage: %s %s [OPTION]...%s%s\n\noptions:\n", program->name, command->name,
	          command->summary, program->name, command->name, command->operands ? " " : "",
	          command->operands ? command->operands : "");
	for (size_t group = 0; sift_command_next_option(command, &group, &option);)
		if (sift_command_option(command, sift_text_of(option->name), 0) == option)
			put_option(w, command, option);
	for (size_t i = 0; command->tables[1] && i < SIFT_COMMAND_TABLES && command->tables[i]; i++)
		sift_putf(w, "%s  %-26s %s\n", i ? "" : "\ntables:\n",
		          sift_table_short_name(command->tables[i]), command->tables[i]->doc);
	sift_putf(w, "\nexample:\n  %s %s %s\n", program->name, command->name, command->example);
}
