#include "tools/cli/help.h"

#include <stdio.h>

void sift_help_program(struct sift_writer *w)
{
	sift_put_string(w, "perfsift answers questions about Linux perf.data files.\n\n"
	                   "usage: perfsift COMMAND [-i perf.data] [OPTION]...\n"
	                   "       perfsift COMMAND --help\n"
	                   "       perfsift --version\n\n"
	                   "commands:\n");
	for (const struct sift_command *const *command = sift_commands; *command; command++)
		sift_putf(w, "  %-16s %s\n", (*command)->name, (*command)->summary);
	sift_put_string(w, "\nexample:\n  perfsift info -i perf.data\n");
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

void sift_help_command(struct sift_writer *w, const struct sift_command *command)
{
	const struct sift_option *option = NULL;

	sift_putf(w, "perfsift %s: %s\n\nusage: perfsift %s [OPTION]...%s%s\n\noptions:\n", command->name,
	          command->summary, command->name, command->operands ? " " : "",
	          command->operands ? command->operands : "");
	for (size_t group = 0; sift_command_next_option(command, &group, &option);)
		if (sift_command_option(command, sift_text_of(option->name), 0) == option)
			put_option(w, command, option);
	for (size_t i = 0; command->tables[1] && i < SIFT_COMMAND_TABLES && command->tables[i]; i++)
		sift_putf(w, "%s  %-26s %s\n", i ? "" : "\ntables:\n", command->tables[i]->name,
		          command->tables[i]->doc);
	sift_putf(w, "\nexample:\n  perfsift %s %s\n", command->name, command->example);
}
