/*
 * Results as rows of JSON, from a command or from a database.
 *
 * A field is named by its path, such as `tid` or `events.0.name`, and its value is its JSON text. A pattern
 * lists fields and their values: `tid=101 comm="alpha" waker_tid=null`.
 */
#pragma once

#include <stdint.h>

#include "tests/support/command.h"

struct rows {
	const char **at;
	size_t count;
};

/* Requires each line of @text to be one valid JSON object. */
struct rows parse_rows(const char *text);
/* Runs a command that must succeed, with `--format json`. */
struct rows sift_rows(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Runs SQL on a database file. */
struct rows query(const char *database, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These two require the field to exist. Null counts as 0. */
const char *field(const char *row, const char *path);
uint64_t number(const char *row, const char *path);

/* A field's values in all rows, separated by spaces; and their sum. */
const char *column(struct rows rows, const char *path);
uint64_t column_sum(struct rows rows, const char *path);

struct rows rows_where(struct rows rows, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Requires that exactly one row matches the pattern, and returns it. */
const char *assert_row(struct rows rows, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Requires that there is just one row, and returns it. */
const char *only_row(struct rows rows);
void assert_fields(const char *row, const char *format, ...) __attribute__((format(printf, 2, 3)));
