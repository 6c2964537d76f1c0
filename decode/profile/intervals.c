/*
 * The intervals of a comparison. Each covers the noise of sampling, which the counts tell; and where there
 * are several runs, also how much those differ from each other.
 */
#include <math.h>

#include "decode/profile/comparison.h"

/* That any interval of one event and side is wrong. The rows share it, or some of a thousand would always be.
 */
#define RISK 0.05
/* Below this share, sampling is nearly all of an entry's noise. */
#define HOT_PERCENT 1
/* With a single degree of freedom, t is so large that a third run would hide every change. */
#define LEAST_DEGREES 2

struct test {
	size_t side;
	double runs_before, runs_after;
	double risk;  /* of one end of one interval */
	double reach; /* times a deviation between runs, how far the difference of two means may be off; or 0
	               */
};

/* Where periods vary, an entry of a few heavy samples is as uncertain as their number says. */
static struct sift_interval percent_interval(const struct sift_compared *row, size_t side, double risk)
{
	double share = sift_compared_percent(row, side) / 100,
	       all = row->event->total->sides[side].weight.samples;
	struct sift_interval interval;

	if (share > 0)
		all = fmin(all, row->sides[side].weight.samples / share);
	interval = sift_share_interval(share * all, all, risk);
	return (struct sift_interval){ 100 * interval.low, 100 * interval.high };
}

static double squared_deviations(struct sift_spread spread, double runs)
{
	return fmax(spread.squares - spread.sum * spread.sum / runs, 0);
}

static double margin_between_runs(const struct test *test, struct sift_spread before,
                                  struct sift_spread after)
{
	return test->reach * sqrt(squared_deviations(before, test->runs_before) +
	                          squared_deviations(after, test->runs_after));
}

/* Newcombe's way to join the intervals of two shares. */
static struct sift_interval delta_interval(const struct test *test, const struct sift_compared *row)
{
	double before = sift_compared_percent(row, 0), after = sift_compared_percent(row, test->side);
	struct sift_interval old = percent_interval(row, 0, test->risk),
			     now = percent_interval(row, test->side, test->risk);
	double margin = margin_between_runs(test, row->sides[0].percents, row->sides[test->side].percents);

	return (struct sift_interval){
		fmax(after - before - fmax(hypot(after - now.low, old.high - before), margin), -100),
		fmin(after - before + fmax(hypot(now.high - after, before - old.low), margin), 100),
	};
}

/* What one more sample would add to the period of a run. */
static double period_of_a_sample(const struct sift_compared *row, size_t side)
{
	const struct sift_compared *like = row->sides[side].weight.period ? row : row->event->total;

	return sift_compared_period(like, side) / like->sides[side].weight.samples;
}

/* Given their sum, two Poisson counts are a share of it. */
static struct sift_interval ratio_interval(const struct test *test, const struct sift_compared *row)
{
	const struct sift_compared_side *old = &row->sides[0], *now = &row->sides[test->side];
	double all = (double)old->weight.samples + now->weight.samples;
	struct sift_interval share = sift_share_interval(now->weight.samples, all, test->risk);
	double scale = period_of_a_sample(row, test->side) / period_of_a_sample(row, 0);
	double before = sift_compared_period(row, 0), after = sift_compared_period(row, test->side);
	double margin = margin_between_runs(test, old->periods, now->periods);
	struct sift_interval ratio = { scale * share.low / (1 - share.low),
		                       old->weight.samples ? scale * share.high / (1 - share.high)
		                                           : INFINITY };

	if (after < margin)
		ratio.low = 0;
	if (before > 0)
		ratio = (struct sift_interval){ fmin(ratio.low, fmax(after - margin, 0) / before),
			                        fmax(ratio.high, (after + margin) / before) };
	return ratio;
}

static struct test test_of(const struct sift_compared_event *event, size_t side)
{
	struct test test = { side, event->runs[0], event->runs[side], RISK / 2 / event->rows, 0 };
	double degrees = test.runs_before + test.runs_after - 2;

	if (test.runs_before && test.runs_after && degrees > 0)
		test.reach = sift_student_quantile(RISK / 2 / sift_max(event->hot_rows, 1),
		                                   sift_max(degrees, LEAST_DEGREES)) *
		             sqrt((1 / test.runs_before + 1 / test.runs_after) / degrees);
	return test;
}

static void find_intervals(const struct test *test, struct sift_compared *row)
{
	struct sift_compared_side *side = &row->sides[test->side];

	if (isnan(sift_compared_percent(row, 0)) || isnan(sift_compared_percent(row, test->side))) {
		side->delta = side->ratio = (struct sift_interval){ NAN, NAN };
		return;
	}
	side->delta = delta_interval(test, row);
	side->ratio = ratio_interval(test, row);
}

void sift_comparison_find_intervals(struct sift_comparison *comparison)
{
	sift_vec_each(row, &comparison->rows) {
		bool is_hot = false;

		for (size_t side = 0; side < comparison->sides; side++)
			is_hot |= sift_compared_percent(*row, side) >= HOT_PERCENT;
		(*row)->event->rows++;
		(*row)->event->hot_rows += is_hot;
	}
	sift_vec_each(event, &comparison->events) {
		for (size_t side = 1; side < comparison->sides; side++) {
			struct test test = test_of(*event, side);

			find_intervals(&test, (*event)->total);
			sift_vec_each(row, &comparison->rows)
				if ((*row)->event == *event)
					find_intervals(&test, *row);
		}
	}
}
