/* How `diff` and differential flame graphs tell change from noise. Profiles are drawn from known shares. */
#include <math.h>
#include <stdio.h>

#include "decode/profile/noise.h"
#include "tests/gen/rng.h"
#include "tests/gen/stacks.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

#define FUNCTIONS 26
#define SAMPLES 1500
#define TRIALS test_setting("TRIALS", 100)

struct program {
	double drift;  /* by how much of itself each function's time varies from run to run */
	double factor; /* for the time of function c */
	unsigned samples;
};

static double uniform(struct rng *rng)
{
	return (rng_below(rng, 1 << 30) + 0.5) / (1 << 30);
}

static double normal(struct rng *rng)
{
	double radius = sqrt(-2 * log(uniform(rng)));

	return radius * cos(2 * M_PI * uniform(rng));
}

/* The time of function number n falls as 1/n², so the last ones have a sample or two. */
static double usual_share(unsigned function)
{
	return 0.6227 / ((function + 1) * (function + 1));
}

static void record(const char *path, struct rng *rng, struct program program)
{
	struct writer *w = writer_open(path, NULL);
	struct event event = clock_event(SAMPLE_USUAL);
	uint64_t time = 1000 + rng_below(rng, 1000000);

	writer_add_event(w, &event);
	write_lettered_kernel(w);
	for (unsigned function = 0; function < FUNCTIONS; function++) {
		double mean = (program.samples ?: SAMPLES) * usual_share(function) *
		              exp(program.drift * normal(rng));

		mean *= function == 2 && program.factor ? program.factor : 1;
		while ((mean += log(uniform(rng))) > 0)
			write_sample(
				w, 0, AT(time++, 0, 101),
				&(struct sample){ .ip = letter_address('a' + function), .period = 250000 });
	}
	writer_close(w);
}

/* In how many trials the strictest gate trips. */
static unsigned trips(unsigned old_runs, unsigned new_runs, struct program old, struct program new,
                      unsigned trials)
{
	struct rng rng = { 18 };
	unsigned count = 0;

	for (unsigned trial = 0; trial < trials; trial++) {
		struct result result;

		for (unsigned run = 0; run < old_runs + new_runs; run++)
			record(text_of("%s%u.data", run < old_runs ? "old" : "new", run), &rng,
			       run < old_runs ? old : new);
		result = sift("diff " LETTERS
		              " old*.data new*.data --jobs 1 --fail-above ratio:+0%%,delta:+0%%,total:+0%%");
		require(!result.status || result.status == 4, "exit status %d", result.status);
		count += result.status == 4;
		test_forget();
	}
	print_message("%u and %u runs, drift %g, factor %g: %u of %u trip\n", old_runs, new_runs, new.drift,
	              new.factor ?: 1, count, trials);
	return count;
}

TEST(identical_runs_seldom_trip_the_gate)
{
	require(trips(1, 1, (struct program){ 0 }, (struct program){ 0 }, TRIALS) <= TRIALS / 20, "too many");
}

TEST(nor_do_they_against_a_baseline_of_many_runs)
{
	struct program brief = { .samples = 200 };

	require(trips(8, 1, brief, brief, TRIALS / 2) <= TRIALS / 40, "too many");
}

/* A single run cannot show such drift, so this is what several are for. */
TEST(several_runs_allow_for_drift_between_them)
{
	struct program drifting = { .drift = 0.2 };

	require(trips(1, 1, drifting, drifting, TRIALS / 5) > TRIALS / 20,
	        "too few for the test to mean anything");
	remove_tree("new1.data");
	require(trips(3, 3, drifting, drifting, TRIALS / 2) <= TRIALS / 20, "too many");
}

TEST(a_function_that_doubles_is_caught)
{
	require(trips(1, 1, (struct program){ 0 }, (struct program){ .factor = 2 }, TRIALS / 5) >=
	                TRIALS / 5 * 9 / 10,
	        "too few");
}

TEST(intervals_hold_the_truth_and_significant_changes_come_first)
{
	struct rng rng = { 3 };
	struct result result;

	record("perf.data.old", &rng, (struct program){ .samples = 8000 });
	record("perf.data", &rng, (struct program){ .samples = 8000, .factor = 1.5 });
	for (int ratio = 0; ratio < 2; ratio++) {
		struct rows rows = sift_rows("diff " LETTERS " -c %s", ratio ? "ratio" : "delta-abs");

		assert_fields(rows.at[0], "sym=\"c\" significant=true runs=1 baseline_runs=1");
		assert_number(rows_where(rows, "significant=true").count, 1, "significant changes");
		for (size_t i = 0; i < rows.count; i++) {
			unsigned function = field(rows.at[i], "sym")[1] - 'a';
			double factor = i ? 1 : 1.5, share = 100 * usual_share(function);
			double delta = share * factor / (1 + usual_share(2) / 2) - share;

			require(atof(field(rows.at[i], "ratio_low")) < factor &&
			                atof(field(rows.at[i], "ratio_high")) > factor &&
			                atof(field(rows.at[i], "delta_low")) < delta &&
			                atof(field(rows.at[i], "delta_high")) > delta,
			        "the truth is outside %s", rows.at[i]);
		}
	}
	result = sift("diff " LETTERS " --fail-above +20%%");
	assert_number(result.status, 4, "exit status");
	assert_contains(result.err, "[kernel.kallsyms] c grew by ");
	sift_ok("diff " LETTERS " --fail-above ratio:+80%%,delta:5%%,total:+20%%");
	assert_contains(sift("diff " LETTERS " --baseline perf.data.old -i perf.data --fail-above 1%%").err,
	                "% of the total in perf.data");
	sift_ok("diff " LETTERS " perf.data perf.data.old --fail-above +20%%");
}

TEST(periods_count_for_each_run)
{
	record_stacks("old1.data", "101|app|100|main\n");
	record_stacks("old2.data", "102|app|300|main\n");
	record_stacks("new.data", "101|app|400|main\n");
	assert_fields(
		only_row(sift_rows("diff -s sym old?.data new.data")),
		"baseline_period=400 baseline_runs=2 period=400 runs=1 ratio=2 wdiff=200 significant=false");
}

TEST(a_gate_with_nothing_to_compare_fails)
{
	struct writer *w = clock_scene(NULL);

	tick(w, 1000, 0, 1);
	writer_close(w);
	record_stacks("perf.data.old", "101|app|100|main\n");
	assert_number(sift("diff --fail-above +5%%").status, 1, "exit status");
	assert_contains(sift("diff --fail-above +5%%").err, "no event has selected samples both in");
}

TEST(quantiles_are_those_of_the_tables)
{
	static const double table[][3] = {
		{ 1, 0.025, 12.706 }, { 2, 0.025, 4.303 },  { 5, 0.005, 4.032 },
		{ 8, 0.0005, 5.041 }, { 30, 0.025, 2.042 }, { 5000, 0.025, 1.962 }
	};

	for (size_t i = 0; i < COUNT(table); i++)
		require(fabs(sift_student_quantile(table[i][1], table[i][0]) - table[i][2]) < 0.001,
		        "row %zu", i);
}

/* The chance of at least @part in @all. */
static double binomial_tail(unsigned part, unsigned all, double share)
{
	double sum = 0;

	for (unsigned k = part; k <= all; k++)
		sum += exp(lgamma(all + 1) - lgamma(k + 1) - lgamma(all - k + 1) + k * log(share) +
		           (all - k) * log1p(-share));
	return sum;
}

TEST(the_bound_on_a_share_is_safe_and_not_far_from_exact)
{
	for (unsigned all = 1; all < 5000; all *= 4) {
		for (unsigned part = 1; part <= all; part += 1 + part / 2) {
			double chance = binomial_tail(part, all, sift_share_interval(part, all, 1e-5).low);

			require(chance < 1.001e-5 && chance > 5e-7, "%u of %u: %g", part, all, chance);
		}
	}
}

static const char *compared(const char *before, const char *after)
{
	record_stacks("old.data", before);
	record_stacks("perf.data", after);
	return sift_ok("flamegraph --symfs . --diff old.data").out;
}

TEST(an_extra_outer_frame_makes_nothing_new)
{
	assert_text(compared("1|app|3|run|lex\n1|app|1|run\n", "2|app|4|start|run|lex\n2|app|2|start|run\n"),
	            "app;start;run 1 2\napp;start;run;lex 3 4\n");
	assert_text(compared("1|app|3|?|/lib/libc.so|/bin/app|lex\n", "2|app|4|/bin/app|lex\n"),
	            "app;[app];lex 3 4\n");
	assert_text(compared("1|app|3|start|old_libc|main|lex\n", "2|app|4|start|libc|call|main|lex\n"),
	            "app;start;libc;call;main;lex 3 4\n");
	assert_text(compared("1|app|3|run|lex\n2|app|5|work|hash\n",
	                     "3|app|4|start|run|lex\n4|app|6|clone|work|hash\n"),
	            "app;clone;work;hash 5 6\napp;start;run;lex 3 4\n");
	assert_contains(sift_ok("flamegraph --diff old.data").err, "100.00% of old.data was matched despite");
}

TEST(nor_does_a_new_name)
{
	assert_text(
		compared("1|app-1|3|main|lex\n1|app-1|1|main|/bin/app-1\n2|cron|5|tick\n",
	                 "1|app-2|4|start|main|lex\n1|app-2|2|start|main|/bin/app-2\n2|sshd|5|listen\n"),
		"app-2;start;main;[app-2] 1 2\napp-2;start;main;lex 3 4\ncron;tick 5 0\nsshd;listen 0 5\n");
}

TEST(but_new_code_is_still_new)
{
	static const char *const varied = "1|app|9|a|copy\n1|app|1|b|copy\n1|app|1|copy\n1|app|20|?|a|copy\n";

	assert_text(compared("1|app|3|main|sort|copy\n", "1|app|4|main|heap|copy\n"),
	            "app;main;heap;copy 0 4\napp;main;sort;copy 3 0\n");
	assert_text(compared("1|app|3|sort|copy\n", "1|app|4|heap|copy\n"),
	            "app;heap;copy 0 4\napp;sort;copy 3 0\n");
	assert_text(compared(varied, varied),
	            "app;[unknown];a;copy 20 20\napp;a;copy 9 9\napp;b;copy 1 1\napp;copy 1 1\n");
	assert_text(compared("1|app|900|start|main\n1|app|1|main\n", "1|app|900|start|main\n1|app|1|main\n"),
	            "app;main 1 1\napp;start;main 900 900\n");
}

static const char *repeated(const char *line, unsigned count)
{
	return count ? text_of("%s%s", line, repeated(line, count - 1)) : "";
}

TEST(a_change_within_the_noise_has_no_colour)
{
	const char *svg;

	record_stacks("old.data", text_of("1|app|1|rare\n%s", repeated("1|app|1|usual\n", 60)));
	record_stacks("perf.data", text_of("%s%s%s", repeated("1|app|1|rare\n", 3),
	                                   repeated("1|app|1|usual\n", 50), repeated("1|app|1|fresh\n", 10)));
	sift_ok("flamegraph --diff old.data -o out.svg");
	svg = read_file("out.svg").at;
	require(!strncmp(strstr(strstr(svg, "<title>rare"), "fill="), "fill=\"#dfe1e5", 13),
	        "noise has a colour");
	require(!strncmp(strstr(strstr(svg, "<title>fresh"), "fill="), "fill=\"#ee6c5d", 13),
	        "a change has none");
}
