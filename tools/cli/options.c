#include "tools/cli/command.h"

const struct sift_option sift_input_options[] = {
	{ "input", 'i', "FILE",
	  "the recording: a file, a folder, or - for standard input (default perf.data)" },
	{ "tracing-data", 0, "FILE", "borrow tracepoint formats from this recording of the same kernel" },
	{ "strict", 0, NULL, "exit with 3 if records were cut off, lost, late or undecodable" },
	{ "pinned", 0, NULL,
	  "take it that no task ran on a CPU whose records are missing, as after record -C" },
	{ "jobs", 0, "N", "work on N CPUs; 1 starts no threads (default: all)" },
	{ "force", 'f', NULL, "accepted for perf's sake: a recording may belong to anyone" },
	{ 0 },
};

const struct sift_option sift_filter_options[] = {
	{ "time", 0, "START,END",
	  "only this window: trace seconds, +1.5s from the start, or a UTC date and time" },
	{ "cpu", 'C', "LIST", "only these CPUs, such as 0,2-3" },
	{ "CPU", 0, "LIST", NULL },
	{ "pid", 0, "LIST", "only these processes" },
	{ "tid", 0, "LIST", "only these threads" },
	{ "comms", 'c', "LIST", "only tasks with these names" },
	{ "cgroup", 0, "LIST", "only tasks in these cgroups, or below them" },
	{ 0 },
};

const struct sift_option sift_table_options[] = {
	{ "output", 'o', "FILE", "write there instead of to standard output" },
	{ "format", 0, "FORMAT", "text (the default), csv, or json with one object to a line" },
	{ "table", 0, "NAME", "which of the command's tables to show" },
	{ "raw-csv", 0, NULL, "put no ' before CSV text that a spreadsheet would evaluate" },
	{ 0 },
};

const struct sift_option sift_general_options[] = {
	{ "color", 0, "[WHEN]", "always, never, or auto: on a terminal, unless NO_COLOR is set" },
	{ "help", 'h', NULL, "show this help" },
	{ 0 },
};

bool sift_option_names_one_file(const struct sift_option *option)
{
	const char *value = option->value ? option->value : "";

	return !strcmp(value, "FILE") || !strcmp(value, "[FILE]") || !strcmp(value, "FOLDER") ||
	       !strcmp(option->name, "output");
}

bool sift_command_next_option(const struct sift_command *command, size_t *group,
                              const struct sift_option **option)
{
	if (*option && (++*option)->name)
		return true;
	while (*group < SIFT_OPTION_GROUPS && !command->options[*group])
		++*group;
	*option = *group < SIFT_OPTION_GROUPS ? command->options[*group] : sift_general_options;
	return (*group)++ <= SIFT_OPTION_GROUPS;
}

const struct sift_option *sift_command_option(const struct sift_command *command, struct sift_text name,
                                              char letter)
{
	const struct sift_option *option = NULL;

	for (size_t group = 0; sift_command_next_option(command, &group, &option);) {
		if (name.len ? sift_text_is(name, option->name) : letter && option->letter == letter) {
			while (!option->help)
				option--;
			return option;
		}
	}
	return NULL;
}
