#include "tools/cli/command.h"

const struct sift_option sift_input_options[] = {
	{ "input", 'i', "FILE",
	  "the recording: a file, a directory, or - for standard input (default perf.data)",
	  SIFT_COMMON(input) },
	{ "tracing-data", 0, "FILE", "borrow tracepoint formats from this recording of the same kernel",
	  SIFT_COMMON(tracing_data) },
	{ "strict", 0, NULL, "exit with 3 if records were cut off, lost, late or undecodable",
	  SIFT_COMMON(strict) },
	{ "pinned", 0, NULL,
	  "take it that no task ran on a CPU whose records are missing, as after record -C",
	  SIFT_COMMON(pinned) },
	{ "jobs", 0, "N", "work on N CPUs; 1 starts no threads (default: all)", SIFT_COMMON(jobs) },
	{ "force", 'f', NULL, "accepted for perf's sake: a recording may belong to anyone", SIFT_NOWHERE },
	{ 0 },
};

const struct sift_option sift_filter_options[] = {
	{ "time", 0, "START,END",
	  "only this window: trace seconds, +1.5s from the start, or a UTC date and time",
	  SIFT_COMMON(time) },
	{ "cpu", 'C', "LIST", "only these CPUs, such as 0,2-3", SIFT_COMMON(cpus) },
	{ "CPU", 0, "LIST", NULL, SIFT_NOWHERE },
	{ "pid", 0, "LIST", "only these processes", SIFT_COMMON(pids) },
	{ "tid", 0, "LIST", "only these threads", SIFT_COMMON(tids) },
	{ "comms", 'c', "LIST", "only tasks with these names, or patterns such as 'kworker*'",
	  SIFT_COMMON(comms) },
	{ "cgroup", 0, "LIST", "only tasks in these cgroups, or below them", SIFT_COMMON(cgroups) },
	{ 0 },
};

const struct sift_option sift_period_options[] = {
	{ "interval", 0, "DURATION", "sum each period of this length apart, such as 1s",
	  SIFT_COMMON(interval) },
	{ "utc", 0, NULL, "show times of day, in UTC", SIFT_COMMON(utc) },
	{ 0 },
};

const struct sift_option sift_table_options[] = {
	{ "output", 'o', "FILE", "write there instead of to standard output", SIFT_COMMON(output) },
	{ "format", 0, "FORMAT", "text (the default), csv, or json with one object to a line",
	  SIFT_COMMON(format) },
	{ "table", 0, "NAME", "which of the command's tables to show", SIFT_COMMON(table) },
	{ "raw-csv", 0, NULL, "put no ' before CSV text that a spreadsheet would evaluate",
	  SIFT_COMMON(raw_csv) },
	{ 0 },
};

const struct sift_option sift_symbol_options[] = {
	{ "symbol-path", 0, "PATH", "an archive, or a file or directory with binaries; may be repeated",
	  SIFT_COMMON(symbol_paths) },
	{ "symfs", 0, "DIR", "look for the recorded paths under this root", SIFT_COMMON(symfs) },
	{ "kallsyms", 0, "FILE", "a copy of the recorded machine's /proc/kallsyms", SIFT_COMMON(kallsyms) },
	{ "vmlinux", 'k', "FILE", "the recorded kernel, with its symbols", SIFT_COMMON(vmlinux) },
	{ "guestkallsyms", 0, "FILE", "a copy of /proc/kallsyms from within the virtual machine",
	  SIFT_COMMON(guest_kallsyms) },
	{ "guestvmlinux", 0, "FILE", "the virtual machine's kernel, with its symbols",
	  SIFT_COMMON(guest_vmlinux) },
	{ "no-demangle", 0, NULL, "leave C++ and Rust names as they are", SIFT_COMMON(no_demangle) },
	{ 0 },
};

const struct sift_option sift_stack_options[] = {
	{ "max-stack", 0, "N", "use at most N frames of each stack (default 127)", SIFT_COMMON(max_stack) },
	{ "inline", 0, NULL, "show inlined functions as frames", SIFT_COMMON(inlines) },
	{ "no-inline", 0, NULL, "do not", SIFT_COMMON(inlines) },
	{ 0 },
};

const struct sift_option sift_itrace_options[] = {
	{ "itrace", 0, "[LETTERS]", "what to make of an Intel PT trace, such as b, cr, i100usg or L32",
	  SIFT_COMMON(itrace) },
	{ "no-itrace", 0, NULL, "leave the trace undecoded", SIFT_COMMON(itrace) },
	{ "pt-engine", 0, "NAME", "fast (the default), or libipt: slow, and only for control flow",
	  SIFT_COMMON(pt_engine) },
	{ 0 },
};

const struct sift_option sift_profile_options[] = {
	{ "symbols", 'S', "LIST", "only these functions, or patterns such as 'ext4_*'",
	  SIFT_COMMON(symbols) },
	{ "dsos", 'd', "LIST", "only code in these binaries, by path or file name", SIFT_COMMON(dsos) },
	{ "symbol-filter", 0, "TEXT", "only functions with this in their names", SIFT_COMMON(symbol_part) },
	{ "hide-unresolved", 'U', NULL, "leave out samples and frames that have no symbol",
	  SIFT_COMMON(hide_unresolved) },
	{ "parent", 'p', "REGEX", "group also by the innermost function on the stack that fits",
	  SIFT_COMMON(parent) },
	{ "exclude-other", 'x', NULL, "only samples that have such a parent", SIFT_COMMON(exclude_other) },
	{ "percentage", 0, "KIND", "shares of what is shown (relative), or of all tasks and code (absolute)",
	  SIFT_COMMON(percentage) },
	{ "field-separator", 't', "TEXT", "put this between cells, and no padding", SIFT_COMMON(separator) },
	{ "quiet", 'q', NULL, "leave out warnings and comments", SIFT_COMMON(no_warnings) },
	{ 0 },
};

const struct sift_option sift_listing_options[] = {
	{ "disassembler-style", 'M', "STYLE", "att (the default) or intel", SIFT_COMMON(disassembler_style) },
	{ "source", 0, NULL, "show source lines even if they are newer than the binary",
	  SIFT_COMMON(source) },
	{ "no-source", 0, NULL, "put no source lines between the instructions", SIFT_COMMON(source) },
	{ "prefix", 0, "DIR", "look for source files under this directory", SIFT_COMMON(prefix) },
	{ "prefix-strip", 0, "N", "without the first N parts of their paths", SIFT_COMMON(prefix_strip) },
	{ 0 },
};

const struct sift_option sift_wait_options[] = {
	{ "source", 0, "NAME", "bpf, sched or switch (default: the first that suits the recording)",
	  SIFT_COMMON(wait_source) },
	{ "states", 0, "LIST", "only waits that began in these states, such as S,D; R is preemption",
	  SIFT_COMMON(wait_states) },
	{ "min", 0, "DURATION", "only waits at least this long, such as 10ms", SIFT_COMMON(least_wait) },
	{ 0 },
};

const struct sift_option sift_general_options[] = {
	{ "color", 0, "[WHEN]", "always, never, or auto: on a terminal, unless NO_COLOR is set",
	  SIFT_COMMON(color) },
	{ "help", 'h', NULL, "show this help", SIFT_COMMON(help) },
	{ 0 },
};

bool sift_option_names_one_file(const struct sift_option *option)
{
	const char *value = option->value ? option->value : "";

	return !strcmp(value, "FILE") || !strcmp(value, "[FILE]") || !strcmp(value, "DIR") ||
	       !strcmp(option->name, "output");
}

bool sift_option_is_among(const struct sift_option *option, const struct sift_option *group)
{
	while (group->name && group != option)
		group++;
	return group->name;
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
