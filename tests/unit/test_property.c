/*
 * However a simulated trace is shuffled and stored, perfsift finds what really happened. Each case follows
 * from its seed: SEEDS=1000 tries more of them, and FIRST_SEED=17 SEEDS=1 repeats one.
 */
#include "tests/gen/rng.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

/* Any eight seeds in a row cover the range of CPUs, both byte orders, and markers or none. */
static struct sim_options pick_machine(uint64_t seed, struct rng *rng)
{
	static const unsigned cpus[] = { 1, 2, 3, 4, 16, 64, 0, 256 };
	static const unsigned wakeups[] = { SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKING | SCHED_WAKEUP };
	struct sim_options o = { .seed = seed };

	o.file.cpus = cpus[seed % COUNT(cpus)] ?: 1 + rng_below(rng, 256);
	o.file.big_endian = seed % 3 == 1;
	o.recorder.no_markers = seed % 5 % 2;
	o.recorder.round_bytes = rng_spread(rng, 8, 18);
	o.samples = 3000 + 20 * o.file.cpus;
	o.tasks = 2 + rng_below(rng, 4 * o.file.cpus + 8);
	o.churn = rng_one_in(rng, 4) ? 0 : rng_spread(rng, 3, 8);
	o.quirks = rng_one_in(rng, 2);
	o.events = (SCHED_USUAL & ~SCHED_WAKING) | wakeups[rng_below(rng, COUNT(wakeups))];
	if (rng_one_in(rng, 4))
		o.events &= ~SCHED_STAT_RUNTIME;
	if (rng_one_in(rng, 4))
		o.events &= ~SCHED_PROCESS_FORK;
	return o;
}

static struct sim_options pick_case(uint64_t seed, enum form form, unsigned zstd)
{
	struct rng rng = { seed * 1000 + form * 100 + zstd };
	struct sim_options o = pick_machine(seed, &rng);

	o.file.form = form;
	o.file.parts = form == FORM_DIRECTORY ? 1 + rng_below(&rng, o.file.cpus < 8 ? o.file.cpus : 8) : 0;
	o.file.zstd = zstd;
	o.file.zstd_cut = rng_spread(&rng, 9, 16);
	o.file.zstd_piece = rng_spread(&rng, 7, 15);
	o.recorder.break_promise = rng_one_in(&rng, 2);
	if (rng_one_in(&rng, 2))
		o.loss = rng_spread(&rng, 7, 10);
	return o;
}

static void check_case(struct sim_options o, const char *input)
{
	struct truth truth;

	test_case("seed %" PRIu64 ": %u CPUs, events %#x, churn %u, loss %u%s%s%s%s", o.seed, o.file.cpus,
	          o.events, o.churn, o.loss, o.quirks ? ", quirks" : "",
	          o.file.big_endian ? ", big-endian" : "", o.recorder.no_markers ? ", no markers" : "",
	          o.recorder.break_promise ? ", late rounds" : "");
	truth = simulate(o);
	assert_true_latency(sift_rows("sched latency -p %s", input), &truth);
	assert_row(sift_rows("info %s", input),
	           "samples=%" PRIu64 " lost_records=%" PRIu64 " late_records=0 truncated=false",
	           truth.samples, truth.lost_records);
	if (o.seed % 3 == 0) {
		sift_ok("export -o trace.db %s", input);
		assert_true_export("trace.db", &truth);
	}
}

static void check_seeds(enum form form, unsigned zstd, const char *input)
{
	/* Each form gets machines of its own. */
	static uint64_t next_seed;
	uint64_t first = test_setting("FIRST_SEED", next_seed), count = test_setting("SEEDS", 8);

	next_seed += count;
	for (uint64_t seed = first; seed < first + count; seed++)
		check_case(pick_case(seed, form, zstd), input);
}

TEST(as_a_file)
{
	check_seeds(FORM_FILE, 0, "-i perf.data");
}

TEST(as_a_file_through_a_pipe)
{
	check_seeds(FORM_FILE, 0, "-i - | perf.data");
}

TEST(as_a_file_on_standard_input)
{
	check_seeds(FORM_FILE, 0, "-i - < perf.data");
}

TEST(in_pipe_format_through_a_pipe)
{
	check_seeds(FORM_PIPE, 0, "-i - | perf.data");
}

TEST(in_pipe_format_saved_to_a_file)
{
	check_seeds(FORM_PIPE, 0, "-i perf.data");
}

TEST(compressed_into_records_of_type_81)
{
	check_seeds(FORM_FILE, RECORD_COMPRESSED, "-i perf.data");
}

TEST(compressed_into_records_of_type_83)
{
	check_seeds(FORM_FILE, RECORD_COMPRESSED2, "-i perf.data");
}

TEST(compressed_and_through_a_pipe)
{
	check_seeds(FORM_PIPE, RECORD_COMPRESSED2, "-i - | perf.data");
}

TEST(as_a_directory)
{
	check_seeds(FORM_DIRECTORY, 0, "-i perf.data");
}

TEST(as_a_compressed_directory)
{
	check_seeds(FORM_DIRECTORY, RECORD_COMPRESSED, "-i perf.data");
}

/* A line may be listed before its gap is heard of, but then the reader must own up. */
TEST(the_sums_of_a_live_listing_leave_out_what_a_late_gap_spoils)
{
	struct result live, saved;

	simulate((struct sim_options){ .samples = 20000,
	                               .loss = 200,
	                               .file = { .form = FORM_PIPE, .cpus = 8 },
	                               .recorder.round_bytes = 500 });
	live = sift_ok("sched timehist -S --state -i - | perf.data");
	saved = sift_ok("sched timehist -S --state");
	assert_contains(live.err, "came to light after");
	assert_text(strstr(live.out, "Wait-time summary"), strstr(saved.out, "Wait-time summary"));
	assert_text(sift_ok("sched timehist -s -i - | perf.data").out, sift_ok("sched timehist -s").out);
}

/* What it inflates to is more than the reader keeps, so it is inflated twice. */
TEST(a_large_compressed_file_is_exact_without_tmpdir)
{
	struct truth truth =
		simulate((struct sim_options){ .samples = 260000,
	                                       .churn = 5000,
	                                       .loss = 20000,
	                                       .quirks = true,
	                                       .file = { .cpus = 8, .zstd = RECORD_COMPRESSED },
	                                       .recorder = { .round_bytes = 20000, .break_promise = true } });
	struct result result;

	setenv("TMPDIR", "nowhere", 1);
	result = sift_ok("sched latency -p --format json");
	assert_true_latency(parse_rows(result.out), &truth);
	assert_row(sift_rows("info"),
	           "samples=%" PRIu64 " lost_records=%" PRIu64 " late_records=0 late_gaps=0", truth.samples,
	           truth.lost_records);
}

/* Only a large file gets a second thread. Late rounds and losses make the one-pass reading start again. */
TEST(a_large_file_on_two_threads)
{
	for (uint64_t seed = 0; seed < 3; seed++) {
		struct sim_options o = { .seed = seed,
			                 .samples = 50000,
			                 .churn = 500,
			                 .loss = seed == 1 ? 5000 : 0,
			                 .file.cpus = 6 };
		struct truth truth;

		o.recorder = (struct recorder_options){ .round_bytes = 20000, .break_promise = seed == 2 };
		truth = simulate(o);
		assert_true_latency(sift_rows("sched latency -p --jobs 2"), &truth);
		assert_text(sift_ok("offcpu --by waker --jobs 2").out,
		            sift_ok("offcpu --by waker --jobs 1 -i - < perf.data").out);
	}
}
