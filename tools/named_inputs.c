#include "tools/named_inputs.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool names_input(const struct sift_option *option)
{
	if (!strcmp(option->name, "output") || !strcmp(option->name, "archive"))
		return false;
	return sift_option_names_one_file(option) || !strcmp(option->name, "symbol-path") ||
	       (option->value && !strcmp(option->value, "FILES"));
}

/* The file that execvp() would run. */
static void note_program(struct sift_reads *reads, const char *name)
{
	const char *folders = getenv("PATH");
	struct sift_text rest = sift_text_of(folders ? folders : "/bin:/usr/bin");
	char path[PATH_MAX];

	if (strchr(name, '/')) {
		sift_reads_note_path(reads, name);
		return;
	}
	while (rest.len) {
		struct sift_text folder = sift_text_split(&rest, ':');

		snprintf(path, sizeof path, "%.*s%s%s", SIFT_TEXT_ARGS(folder), folder.len ? "/" : "", name);
		if (!access(path, X_OK)) {
			sift_reads_note_path(reads, path);
			return;
		}
	}
}

static void note_running(struct sift_reads *reads, const struct sift_values *ids)
{
	struct sift_items items = { .values = ids };
	char path[64];

	for (struct sift_text id; sift_items_next(&items, &id);) {
		snprintf(path, sizeof path, "/proc/%.*s/exe", SIFT_TEXT_ARGS(id));
		sift_reads_note_path(reads, path);
	}
}

void sift_note_named_inputs(struct sift_reads *reads, const struct sift_args *args)
{
	sift_vec_each(arg, &args->given)
		if (names_input(arg->option) && strcmp(arg->value, "-") != 0)
			sift_reads_note_path(reads, arg->value);
	if (!args->command->runs_workload)
		return;
	note_running(reads, &args->common.pids);
	note_running(reads, &args->common.tids);
	if (args->operands.len)
		note_program(reads, args->operands.at[0]);
	for (size_t i = 1; i < args->operands.len; i++)
		sift_reads_note_path(reads, args->operands.at[i]);
}
