#include "export/sql/numeric.h"

#include <math.h>

#define FLAGS (SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS)

struct percentile {
	SIFT_VEC(struct sift_value) values;
	double percent;
};

/* Null unless @value is a number, or text that is one. */
static struct sift_value number_of(sqlite3_value *value)
{
	int type = sqlite3_value_numeric_type(value);

	return type == SQLITE_INTEGER ? sift_int(sqlite3_value_int64(value))
	                              : sift_if(type == SQLITE_FLOAT, sift_real(sqlite3_value_double(value)));
}

static double real_of(struct sift_value number)
{
	return number.kind == SIFT_REAL ? number.real : (double)number.i;
}

static void add_to_percentile(sqlite3_context *context, int count SIFT_UNUSED, sqlite3_value **arguments)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof *state);
	struct sift_value value = number_of(arguments[0]), percent = number_of(arguments[1]);

	if (!state) {
		sqlite3_result_error_nomem(context);
	} else if (percent.kind == SIFT_NULL || real_of(percent) < 0 || real_of(percent) > 100 ||
	           (state->values.len && real_of(percent) != state->percent)) {
		sqlite3_result_error(
			context, "percentile(x, p) needs a p from 0 to 100 that is the same in each row", -1);
	} else if (value.kind != SIFT_NULL) {
		state->percent = real_of(percent);
		if (!sift_vec_push(&state->values, value))
			sqlite3_result_error_nomem(context);
	} else if (sqlite3_value_type(arguments[0]) != SQLITE_NULL) {
		sqlite3_result_error(context, "percentile(x, p) needs an x that is a number or null", -1);
	}
}

static int compare_numbers(const void *a_pointer, const void *b_pointer)
{
	const struct sift_value *a = a_pointer, *b = b_pointer;

	return a->kind == SIFT_INT && b->kind == SIFT_INT ? sift_compare(a->i, b->i)
	                                                  : sift_compare(real_of(*a), real_of(*b));
}

/* By nearest rank, as in `sched latency`, so the answer is one of the values. */
static void finish_percentile(sqlite3_context *context)
{
	struct percentile *state = sqlite3_aggregate_context(context, 0);
	struct sift_value value;
	double rank;

	if (!state || !state->values.len)
		return;
	sift_vec_sort(&state->values, compare_numbers);
	/* 99.9% of 1,000 is 999, though the nearest double to 99.9 is a little more. */
	rank = ceil(state->percent * state->values.len / 100 * (1 - 0x1p-50));
	value = state->values.at[rank < 1 ? 0 : (size_t)rank - 1];
	if (value.kind == SIFT_INT)
		sqlite3_result_int64(context, value.i);
	else
		sqlite3_result_double(context, value.real);
	sift_vec_free(&state->values);
}

/* The arguments are two pairs of a start and a duration. A real, such as 1.5e9, is rounded. */
static void overlap(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	int64_t start = INT64_MIN, end = INT64_MAX, numbers[4], length;

	for (int i = 0; i < count; i++) {
		struct sift_value number = number_of(arguments[i]);

		if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
			return;
		if (number.kind == SIFT_NULL || (number.kind == SIFT_REAL && fabs(number.real) >= 0x1p63)) {
			sqlite3_result_error(context,
			                     "overlap(start, dur, start, dur) needs numbers that fit 64 bits",
			                     -1);
			return;
		}
		numbers[i] = number.kind == SIFT_REAL ? llround(number.real) : number.i;
		if (i % 2 == 0) {
			start = numbers[i] > start ? numbers[i] : start;
		} else if (numbers[i] < 0) {
			end = INT64_MIN;
		} else if (!__builtin_add_overflow(numbers[i - 1], numbers[i], &length) && length < end) {
			end = length;
		}
	}
	sqlite3_result_int64(context, end > start ? end - start : 0);
}

int sift_sql_add_numeric_functions(sqlite3 *db)
{
	int rc = sqlite3_create_function(db, "percentile", 2, FLAGS, NULL, NULL, add_to_percentile,
	                                 finish_percentile);

	return rc ? rc : sqlite3_create_function(db, "overlap", 4, FLAGS, NULL, overlap, NULL, NULL);
}
