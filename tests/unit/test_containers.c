/*
 * The same records give the same answer in any container, and no copy shows what its original lacks. The
 * traces have losses or wrapped rings. SEEDS and FIRST_SEED work as in test_property.c.
 */
#include <stdio.h>

#include "tests/gen/rng.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define DELAYS "SELECT start_ns, dur_ns, tid, cpu, cause FROM sched_delays"
#define SLICES "SELECT start_ns, dur_ns, tid, cpu FROM sched_slices"
#define WAITS "SELECT start_ns, total_ns, tid FROM offcpu"

#define each_seed(seed)                                      \
	for (uint64_t(seed) = test_setting("FIRST_SEED", 0); \
	     (seed) < test_setting("FIRST_SEED", 0) + test_setting("SEEDS", 6); (seed)++)

static const char *const questions[] = { DELAYS, SLICES, WAITS };

static struct sim_options pick_machine(uint64_t seed)
{
	static const unsigned wakeups[] = { SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKING | SCHED_WAKEUP };
	struct rng rng = { seed };
	struct sim_options o = { .seed = seed, .samples = 1500, .quirks = true };

	o.file.cpus = 2 + rng_below(&rng, 7);
	o.file.big_endian = seed % 4 == 3;
	o.tasks = 2 + rng_below(&rng, 3 * o.file.cpus);
	o.churn = seed % 2 ? 60 : 0;
	o.events = (SCHED_USUAL & ~SCHED_WAKING) | wakeups[seed % COUNT(wakeups)];
	o.recorder = (struct recorder_options){ rng_spread(&rng, 8, 13), .break_promise = seed % 2 };
	test_case("seed %" PRIu64, seed);
	return o;
}

static const char *answer(const char *question, const char *input)
{
	return sift_ok("sql --format csv '%s ORDER BY 1, 3' %s", question, input).out;
}

/* Each line of @part must be one of @whole. */
static void assert_among(const char *part, const char *whole, const char *what)
{
	for (const char *line = strchr(part, '\n'), *end; line && (end = strchr(line + 1, '\n')); line = end)
		require(memmem(whole, strlen(whole), line, end + 1 - line), "%s: there is no %.*s", what,
		        (int)(end - line), line);
}

/* Lines as in the answer to DELAYS. */
static const char *true_delays(const struct truth *truth, uint64_t from_ns)
{
	static const char *const causes[] = {
		[CAUSE_WAKEUP] = "wakeup", [CAUSE_PREEMPT] = "preempt", [CAUSE_NEW] = "new"
	};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputc('\n', out);
	for (const struct true_task *task = truth->tasks; task < truth->tasks + truth->task_count; task++)
		for (const struct true_delay *d = task->delays; d && d < task->delays + task->switches; d++)
			if (d->start_ns > from_ns)
				fprintf(out, "%" PRIu64 ",%" PRIu64 ",%u,%u,%s\n", d->start_ns, d->dur_ns,
				        task->tid, d->cpu, causes[d->cause]);
	fclose(out);
	return keep(text);
}

static void assert_same_answers(const char *const *wanted, const char *input)
{
	for (size_t i = 0; i < COUNT(questions); i++)
		assert_text(answer(questions[i], input), wanted[i]);
}

/* Leaves the plain file's delays in *@delays. */
static struct truth try_every_container(struct sim_options o, const char **delays)
{
	struct truth truth = simulate(o);
	const char *plain[COUNT(questions)], *sums = sift_ok("sched latency -p --format csv").out;

	for (size_t i = 0; i < COUNT(questions); i++)
		plain[i] = answer(questions[i], "");
	for (unsigned i = 0; i < 4; i++) {
		const char *input = i % 2 ? "" : "-i - | perf.data";

		o.file.form = (enum form[]){ FORM_PIPE, FORM_FILE, FORM_PIPE, FORM_DIRECTORY }[i];
		o.file.zstd = (unsigned[]){ 0, RECORD_COMPRESSED, RECORD_COMPRESSED2, 0 }[i];
		o.file.zstd_cut = 3000;
		o.file.parts = o.file.form == FORM_DIRECTORY ? o.file.cpus : 0;
		simulate(o);
		assert_same_answers(plain, input);
		assert_text(sift_ok("sched latency -p --format csv %s", input).out, sums);
	}
	sift_ok("inject -o copy.data");
	assert_same_answers(plain, "-i copy.data");
	sift_ok("inject -i copy.data -o again.data");
	assert_same_answers(plain, "-i again.data");
	assert_row(sift_rows("info -i again.data"), "lost_records=%" PRIu64, truth.lost_records);
	*delays = plain[0];
	return truth;
}

TEST(with_losses)
{
	each_seed(seed)
	{
		struct sim_options o = pick_machine(seed);
		const char *delays;
		struct truth truth;

		o.loss = 150;
		truth = try_every_container(o, &delays);
		require(truth.lost_records, "nothing was lost");
		assert_among(delays, true_delays(&truth, 0), "found");
		assert_among(true_delays(&truth, 0), delays, "true");
	}
}

TEST(with_wrapped_rings)
{
	static const char *const words[] = { "--overwrite", "-m", "4", NULL };

	each_seed(seed)
	{
		struct sim_options o = pick_machine(seed);
		const char *delays, *waits;
		struct truth truth;

		o.samples = 300 * o.file.cpus;
		simulate(o);
		waits = answer(WAITS, "");
		o.file.backward = true;
		o.file.words = words;
		o.recorder.ring_bytes = 4 << 12;
		truth = try_every_container(o, &delays);
		require(truth.whole_from_ns, "no ring wrapped");
		assert_among(delays, true_delays(&truth, 0), "found");
		assert_among(answer(WAITS, ""), waits, "waits");
		assert_among(
			true_delays(&truth,
		                    number(only_row(sift_rows(
						   "sql 'SELECT time_ns + dur_ns AS ns FROM trace_errors'")),
		                           "ns")),
			delays, "true");
		require(strchr(true_delays(&truth, truth.whole_from_ns), ','), "nothing to find");
	}
}

TEST(a_cut_file_shows_nothing_that_the_whole_lacks)
{
	each_seed(seed)
	{
		struct sim_options o = pick_machine(seed);
		const char *whole[COUNT(questions)];
		struct contents file;

		o.recorder.break_promise = false;
		o.recorder.round_bytes = 20000;
		simulate(o);
		assert_int_equal(rename("perf.data", "whole.data"), 0);
		file = read_file("whole.data");
		for (size_t i = 0; i < COUNT(questions); i++)
			whole[i] = answer(questions[i], "-i whole.data");
		for (size_t len = file.len / 4; len < file.len * 4 / 5; len += file.len / 4) {
			write_file("perf.data", file.at, len);
			for (size_t i = 0; i < COUNT(questions); i++)
				assert_among(answer(questions[i], "--tracing-data whole.data"), whole[i],
				             questions[i]);
		}
	}
}

static void assert_no_filter_invents(const char *input, const char *const *filters, size_t count)
{
	const char *whole[COUNT(questions)];

	for (size_t i = 0; i < COUNT(questions); i++)
		whole[i] = answer(questions[i], input);
	for (const char *const *filter = filters; filter < filters + count; filter++) {
		sift_ok("inject -o copy.data %s %s", input, *filter);
		for (size_t i = 0; i < COUNT(questions); i++)
			assert_among(answer(questions[i], "-i copy.data"), whole[i], *filter);
	}
}

TEST(a_filtered_copy_shows_nothing_that_its_original_lacks)
{
	each_seed(seed)
	{
		struct sim_options o = pick_machine(seed);
		struct truth truth;
		const char *tid, *own;

		o.loss = seed % 2 ? 300 : 0;
		truth = simulate(o);
		tid = text_of("--tid %u", truth.tasks[0].tid);
		own = text_of("%s WHERE tid = %u", DELAYS, truth.tasks[0].tid);
		assert_no_filter_invents("",
		                         (const char *[]){ "--cpu 1", "--time +5ms,+25ms",
		                                           text_of("--comms \"%s\"", truth.tasks[1].comm),
		                                           text_of("--cpu 0 --time +5ms, %s", tid), tid },
		                         5);
		assert_text(answer(own, "-i copy.data"), answer(own, ""));
	}
}

TEST(nor_does_one_of_a_real_recording)
{
	assert_no_filter_invents("-i fixtures/sched-lost.data", (const char *[]){ "--cpu 0,2", "--tid 310" },
	                         2);
	assert_no_filter_invents("-i fixtures/switch-events.data",
	                         (const char *[]){ "--cpu 1", "--time +1s,+2s" }, 2);
	assert_no_filter_invents("-i fixtures/sched-4cpu.data", (const char *[]){ "--cpu 3", "--tid 164" },
	                         2);
	assert_in_range(
		number(assert_row(sift_rows("sched latency -p -i copy.data"), "tid=165"), "max_delay_ns"), 1,
		62530000);
}
