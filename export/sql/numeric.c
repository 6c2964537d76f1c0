/* percentile(), median(), stddev() and overlap(). */
#include <math.h>

#include "export/sql/functions.h"

#define NEEDS_NUMBER " needs an x that is a number or null"

struct percentile {
	SIFT_VEC(struct sift_value) values;
	double percent;
};

/* By Welford's method, on the distances from the first value: times are too large for a double to hold. */
struct spread {
	struct sift_value first;
	double count, mean, squares;
};

static double real_of(struct sift_value number)
{
	return number.kind == SIFT_REAL ? number.real : (double)number.i;
}

/* Null for null, and for what is no number, which is an error with this @message. */
static struct sift_value take_number(sqlite3_context *context, sqlite3_value *value, const char *message)
{
	struct sift_value number = sift_sqlite_number(value);

	if (number.kind == SIFT_NULL && sqlite3_value_type(value) != SQLITE_NULL)
		sqlite3_result_error(context, message, -1);
	return number;
}

static double distance(struct sift_value from, struct sift_value to)
{
	int64_t exact;

	if (from.kind == SIFT_INT && to.kind == SIFT_INT && !__builtin_sub_overflow(to.i, from.i, &exact))
		return exact;
	return real_of(to) - real_of(from);
}

/* Only percentile() has a second argument; median() keeps its values likewise. */
void sift_sql_keep_value(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof *state);
	struct sift_value value =
		take_number(context, arguments[0],
	                    count > 1 ? "percentile(x, p)" NEEDS_NUMBER : "median(x)" NEEDS_NUMBER);
	struct sift_value percent = count > 1 ? sift_sqlite_number(arguments[1]) : sift_int(50);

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
	}
}

static int compare_numbers(const void *a_pointer, const void *b_pointer)
{
	const struct sift_value *a = a_pointer, *b = b_pointer;

	return a->kind == SIFT_INT && b->kind == SIFT_INT ? sift_compare(a->i, b->i)
	                                                  : sift_compare(real_of(*a), real_of(*b));
}

/* By nearest rank, as in `sched latency`, so the answer is one of the values. */
void sift_sql_finish_percentile(sqlite3_context *context)
{
	struct percentile *state = sqlite3_aggregate_context(context, 0);
	double rank;

	if (!state || !state->values.len)
		return;
	sift_vec_sort(&state->values, compare_numbers);
	/* 99.9% of 1,000 is 999, though the nearest double to 99.9 is a little more. */
	rank = ceil(state->percent * state->values.len / 100 * (1 - 0x1p-50));
	sift_sqlite_result(context, state->values.at[rank < 1 ? 0 : (size_t)rank - 1]);
	sift_vec_free(&state->values);
}

/* An integer where that is exact. */
static struct sift_value midpoint(struct sift_value low, struct sift_value high)
{
	if (low.kind == SIFT_INT && high.kind == SIFT_INT && (high.u - low.u) % 2 == 0)
		return sift_int(low.u + (high.u - low.u) / 2);
	return sift_real(real_of(low) / 2 + real_of(high) / 2);
}

void sift_sql_finish_median(sqlite3_context *context)
{
	struct percentile *state = sqlite3_aggregate_context(context, 0);
	size_t count = state ? state->values.len : 0;

	if (!count)
		return;
	sift_vec_sort(&state->values, compare_numbers);
	sift_sqlite_result(context, midpoint(state->values.at[(count - 1) / 2], state->values.at[count / 2]));
	sift_vec_free(&state->values);
}

void sift_sql_add_to_stddev(sqlite3_context *context, int count SIFT_UNUSED, sqlite3_value **arguments)
{
	struct spread *state = sqlite3_aggregate_context(context, sizeof *state);
	struct sift_value value = take_number(context, arguments[0], "stddev(x)" NEEDS_NUMBER);
	double x, step;

	if (!state)
		sqlite3_result_error_nomem(context);
	if (!state || value.kind == SIFT_NULL)
		return;
	if (!state->count++)
		state->first = value;
	x = distance(state->first, value);
	step = x - state->mean;
	state->mean += step / state->count;
	state->squares += step * (x - state->mean);
}

void sift_sql_finish_stddev(sqlite3_context *context)
{
	const struct spread *state = sqlite3_aggregate_context(context, 0);

	if (state && state->count > 1)
		sqlite3_result_double(context, sqrt(state->squares / (state->count - 1)));
}

/* The arguments are two pairs of a start and a duration. */
void sift_sql_overlap(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	int64_t start = INT64_MIN, end = INT64_MAX, numbers[4], length;

	for (int i = 0; i < count; i++) {
		struct sift_value number = sift_sqlite_integer(arguments[i]);

		if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
			return;
		if (number.kind == SIFT_NULL) {
			sqlite3_result_error(context,
			                     "overlap(start, dur, start, dur) needs numbers that fit 64 bits",
			                     -1);
			return;
		}
		numbers[i] = number.i;
		if (i % 2 == 0)
			start = numbers[i] > start ? numbers[i] : start;
		else if (numbers[i] < 0)
			end = INT64_MIN;
		else if (!__builtin_add_overflow(numbers[i - 1], numbers[i], &length) && length < end)
			end = length;
	}
	sqlite3_result_int64(context, end > start ? end - start : 0);
}
