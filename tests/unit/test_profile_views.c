/* What the browser asks of a profile, against sums of random stacks that are worked out one sample at a time.
 */
#include "decode/analyses/profile.h"
#include "decode/analyses/profile_views.h"
#include "decode/profile/neighbours.h"
#include "offcpu/wait_profile.h"
#include "tests/gen/rng.h"
#include "tests/support/lettered.h"
#include "tests/support/test.h"

#define SAMPLES 3000
#define FUNCTIONS 4
#define DEEPEST 6

struct planted {
	char stack[DEEPEST + 1];
	uint64_t time, period;
	int32_t tid;
};

/* So few functions make most stacks recursive. */
static const struct planted *plant(uint64_t seed)
{
	struct planted *all = keep(must_calloc(SAMPLES, sizeof *all));
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN);
	struct writer *w = writer_open("perf.data", NULL);
	struct rng rng = { seed };
	uint64_t time = 1000;

	writer_add_event(w, &event);
	write_lettered_kernel(w);
	for (struct planted *each = all; each < all + SAMPLES; each++) {
		struct sample sample;

		for (size_t depth = 1 + rng_below(&rng, DEEPEST); depth--;)
			each->stack[depth] = (char)('a' + rng_below(&rng, FUNCTIONS));
		each->time = time += 1 + rng_below(&rng, 1000);
		each->period = 1 + rng_below(&rng, 100);
		each->tid = 101 + rng_below(&rng, 2);
		sample = lettered_sample(each->stack, each->period);
		write_sample(w, 0, AT(time, 0, each->tid), &sample);
	}
	writer_close(w);
	return all;
}

static uint64_t period_of(const sift_neighbour_list *list, char name)
{
	sift_vec_each(neighbour, list)
		if (*neighbour->function->symbol->name == name)
			return neighbour->weight.period;
	return 0;
}

static bool is_in_focus(const struct sift_focus *focus, const struct planted *sample)
{
	return sample->tid == focus->tids.at->first && sample->time >= focus->start_ns &&
	       sample->time <= focus->end_ns;
}

static void assert_function(struct sift_profile *profile, const struct sift_forest *forest,
                            const struct sift_entry *entry, const struct planted *all)
{
	uint64_t callers[FUNCTIONS] = { 0 }, callees[FUNCTIONS] = { 0 }, total = 0, self = 0;
	struct sift_neighbours neighbours = { 0 };
	struct sift_annotation annotation = { 0 };
	char name = *entry->site->symbol->name;

	for (const struct planted *each = all; each < all + SAMPLES; each++) {
		const char *outermost = strchr(each->stack, name), *innermost = strrchr(each->stack, name);

		if (!outermost || !is_in_focus(&profile->options.focus, each))
			continue;
		total += each->period;
		if (outermost > each->stack)
			callers[outermost[-1] - 'a'] += each->period;
		*(innermost[1] ? &callees[innermost[1] - 'a'] : &self) += each->period;
	}
	assert_true(sift_neighbours_find(&neighbours, &profile->paths->sites, forest, entry->site));
	assert_true(sift_profile_annotate(profile, 0, entry->site->symbol, &annotation));
	assert_number(entry->children.period, total, "children");
	assert_number(entry->self.period, self, "self");
	assert_number(neighbours.total.period, total, "in the middle");
	assert_number(neighbours.self.period, self, "its own");
	assert_number(((struct sift_annotated *)annotation.functions.all.at[0])->tally.period, self,
	              "annotated");
	for (int i = 0; i < FUNCTIONS; i++) {
		assert_number(period_of(&neighbours.callers, 'a' + i), callers[i], "from a caller");
		assert_number(period_of(&neighbours.callees, 'a' + i), callees[i], "in a callee");
	}
	sift_neighbours_free(&neighbours);
	sift_annotation_free(&annotation);
}

static void assert_activity(const struct sift_profile *profile, const struct planted *all)
{
	struct sift_activity_by_slot activity;
	uint64_t periods[SIFT_MOST_SLOTS] = { 0 };

	for (const struct planted *each = all; each < all + SAMPLES; each++)
		if (each->tid == profile->options.focus.tids.at->first)
			periods[sift_tallies_slot(&profile->tallies, each->time)] += each->period;
	assert_true(sift_profile_activity(profile, 0, &activity));
	for (size_t slot = 0; slot < SIFT_MOST_SLOTS; slot++)
		assert_number(activity.periods[slot], periods[slot], "in a slot");
}

TEST(a_thread_in_a_window_has_the_sums_of_its_samples)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		const struct planted *all = plant(seed);
		struct sift_origin origin = { .open.path = "perf.data",
			                      .symbols.kallsyms = "letters",
			                      .max_depth = SIFT_DEFAULT_MAX_DEPTH };
		struct sift_profile_options options = { .by.site = SIFT_BY_FUNCTION,
			                                .children = true,
			                                .later.context = SIFT_BY_TID,
			                                .keeps_times = true };
		struct sift_id_range tid = { 101 + seed % 2, 101 + seed % 2 };
		struct sift_error err;
		struct sift_pass pass = { &origin, .err = &err };
		struct sift_forest forest = { 0 };
		struct sift_profile *profile;

		test_case("seed %" PRIu64, seed);
		sift_pass_add_profile(&pass, &options);
		require(!sift_pass_run(&pass), "%s", err.text);
		profile = sift_pass_state(&pass, &sift_profile_analysis);
		profile->options.focus = (struct sift_focus){
			.tids = { &tid, .len = 1 },
			.start_ns = sift_tallies_slot_start(&profile->tallies, 50 * seed),
			.end_ns = sift_tallies_slot_start(&profile->tallies, 120 * seed) - 1,
		};
		require(!sift_profile_regroup(profile, &err), "%s", err.text);
		assert_true(sift_profile_plant(profile, 0, &forest));
		assert_number(profile->entries.len, FUNCTIONS, "entries");
		sift_vec_each(entry, &profile->entries)
			assert_function(profile, &forest, *entry, all);
		assert_activity(profile, all);
		sift_forest_free(&forest);
		sift_pass_free(&pass);
		sift_origin_close(&origin);
	}
}

/* Waits end in marks such as "[off-CPU]", which are no functions. */
TEST(the_hottest_functions_of_wall_time_are_those_that_ran)
{
	struct sift_origin origin = { .open.path = "fixtures/switch-events.data",
		                      .symbols.kallsyms = "fixtures/kallsyms.zst",
		                      .max_depth = SIFT_DEFAULT_MAX_DEPTH };
	struct sift_wait_profile wall = { .options = { .by.site = SIFT_BY_FUNCTION, .keeps_times = true },
		                          .is_wall = true };
	struct sift_error err;
	struct sift_pass pass = { &origin, .err = &err };
	sift_hot_functions functions = { 0 };
	uint64_t ranked = 0, ran = 0;

	sift_pass_add_wait_profile(&pass, &wall);
	require(!sift_pass_run(&pass), "%s", err.text);
	assert_true(sift_profile_rank(&wall.profile, 0, &functions));
	sift_vec_each(function, &functions)
		ranked += function->period;
	sift_vec_each(entry, &wall.profile.entries)
		if ((*entry)->site->dso && !(*entry)->site->nameless)
			ran += (*entry)->self.period;
	assert_true(ran > 0);
	assert_number(ranked, ran, "in functions");
	sift_vec_free(&functions);
	sift_pass_free(&pass);
	sift_origin_close(&origin);
}
