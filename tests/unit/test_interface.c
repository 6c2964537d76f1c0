/*
 * What has been released stays. tests/interface.txt has a line for each command, option and column, and for
 * each name in SQL. UPDATE=1 appends the lines of what is new, and never takes one away.
 */
#include <stdio.h>
#include <string.h>

#include "export/formats/flame/folded.h"
#include "export/sql/catalog.h"
#include "sched/baseline.h"
#include "tests/support/test.h"
#include "tools/cli/command.h"

#define RELEASED "fixtures/../interface.txt"

/* The tables that an option brings in place of those that --table names. */
static const struct variant {
	const char *command;
	const struct sift_table *table;
} variants[] = {
	{ "flamegraph --diff", &sift_compared_stacks_table },
	{ "sched latency --by cgroup", &sift_cgroup_latency_table },
	{ "sched latency --baseline", &sift_baseline_table },
	{ "sched latency --baseline --by cgroup", &sift_cgroup_baseline_table },
	{ "sql --schema", &sift_sql_schema_table },
};

static void list_columns(FILE *out, const char *command, const struct sift_table *table)
{
	static const char *const kinds[] = {
		[SIFT_NULL] = "any",      [SIFT_BOOL] = "bool", [SIFT_INT] = "integer",
		[SIFT_UINT] = "integer",  [SIFT_HEX] = "hex",   [SIFT_REAL] = "real",
		[SIFT_TEXT] = "text",     [SIFT_BLOB] = "blob", [SIFT_LIST] = "list",
		[SIFT_OBJECT] = "object",
	};

	for (size_t i = 0; i < table->width; i++)
		if (table->columns[i].name)
			fprintf(out, "%s: %s.%s %s\n", command, sift_table_short_name(table),
			        table->columns[i].name, kinds[table->columns[i].kind]);
}

/* A letter has a line of its own, so that an option can gain one. */
static void list_options(FILE *out, const struct sift_command *command)
{
	const struct sift_option *row = NULL;

	for (size_t group = 0; sift_command_next_option(command, &group, &row);) {
		const struct sift_option *meant = sift_command_option(command, sift_text_of(row->name), 0);
		const struct sift_option *lettered =
			sift_command_option(command, sift_text_of(""), row->letter);
		const char *value = !meant->value ? "" : *meant->value == '[' ? "[=]" : "=";

		if (meant == row || !row->help)
			fprintf(out, "%s: --%s%s\n", command->name, row->name, value);
		if (lettered == row || (lettered && !row->help))
			fprintf(out, "%s: -%c is --%s\n", command->name, row->letter, lettered->name);
	}
}

static void list_commands(FILE *out, const char *program, const struct sift_command *const *commands)
{
	for (const struct sift_command *command; (command = *commands); commands++) {
		fprintf(out, "%s %s\n", program, command->name);
		if (command->forwarded)
			continue;
		list_options(out, command);
		if (command->tables[0])
			fprintf(out, "%s: shows %s\n", command->name,
			        sift_table_short_name(command->tables[0]));
		for (size_t i = 0; i < SIFT_COMMAND_TABLES && command->tables[i]; i++)
			list_columns(out, command->name, command->tables[i]);
	}
}

static const char *unquoted(const char *row, const char *name)
{
	const char *json = field(row, name);

	return *json == '"' ? text_of("%.*s", (int)strlen(json) - 2, json + 1) : "";
}

static void list_sql(FILE *out)
{
	struct rows rows = sift_rows("sql --schema -i fixtures/wake-chain.data");

	for (size_t i = 0; i < rows.count; i++) {
		const char *type = unquoted(rows.at[i], "type");

		fprintf(out, "SQL: %s.%s%s%s\n", unquoted(rows.at[i], "table"),
		        unquoted(rows.at[i], "column"), *type ? " " : "", type);
	}
}

static const char *present_interface(void)
{
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	assert_non_null(out);
	list_commands(out, "perfsift", sift_commands);
	list_commands(out, "perfsift-record", sift_recorder_commands);
	for (size_t i = 0; i < SIFT_COUNT(variants); i++)
		list_columns(out, variants[i].command, variants[i].table);
	list_sql(out);
	assert_int_equal(fclose(out), 0);
	return keep(text);
}

/* Those of @lines that @others lacks. */
static const char *lines_beyond(const char *lines, const char *others)
{
	const char *haystack = text_of("\n%s", others);
	char *beyond = keep(calloc(strlen(lines) + 1, 1));

	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
		if (!strstr(haystack, text_of("\n%.*s\n", (int)(end - lines), lines)))
			strncat(beyond, lines, end + 1 - lines);
	return beyond;
}

TEST(nothing_that_was_released_is_removed_or_renamed)
{
	const char *released = read_file(RELEASED).at, *present = present_interface();
	const char *gone = lines_beyond(released, present), *update = getenv("UPDATE");

	require(!*gone, "these were released, and people depend on them:\n%s", gone);
	if (update && *update) {
		const char *all = text_of("%s%s", released, lines_beyond(present, released));

		write_file(RELEASED, all, strlen(all));
	}
}
