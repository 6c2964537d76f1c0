/* On simulated machines, every nanosecond of every task is accounted for, whichever way it was recorded. */
#include "tests/gen/rng.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

#define SEEDS 8

static struct sim_options pick_machine(uint64_t seed)
{
	struct rng rng = { seed };
	struct sim_options o = {
		.seed = seed, .samples = 3000, .switch_records = true, .off_cpu_threshold = 1000000
	};

	o.file.cpus = 1 << seed % 5;
	o.file.big_endian = seed % 3 == 1;
	o.recorder.round_bytes = rng_spread(&rng, 10, 16);
	o.tasks = 2 + rng_below(&rng, 4 * o.file.cpus + 4);
	o.churn = seed % 2 ? 40 : 0;
	o.events = SCHED_USUAL & ~SCHED_STAT_RUNTIME;
	test_case("seed %" PRIu64, seed);
	return o;
}

/* An accumulated sample cannot tell apart the tasks that had one tid, so figures are compared by tid. */
#define TRUE_SUM(truth, thread, figure)                                 \
	({                                                              \
		uint64_t sum = 0;                                       \
		for (const struct true_task *task = (truth).tasks;      \
		     task < (truth).tasks + (truth).task_count; task++) \
			sum += task->tid == (thread) ? (figure) : 0;    \
		sum;                                                    \
	})

static uint64_t sum_for(struct rows rows, uint32_t tid, const char *name)
{
	return column_sum(rows_where(rows, "tid=%u", tid), name);
}

TEST(running_runnable_and_blocked_add_up_to_the_lifetime)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct truth truth = simulate(pick_machine(seed));
		struct rows ran = sift_rows("sched latency -p"), waited = sift_rows("offcpu --source sched");

		for (size_t i = 0; i < truth.task_count; i++) {
			uint32_t tid = truth.tasks[i].tid;

			assert_number(sum_for(ran, tid, "runtime_ns") + sum_for(waited, tid, "runnable_ns") +
			                      sum_for(waited, tid, "blocked_ns"),
			              TRUE_SUM(truth, tid, task->last_ns - task->first_ns), "lifetime");
			assert_number(sum_for(waited, tid, "blocked_ns"),
			              TRUE_SUM(truth, tid, task->blocked_ns), "blocked time");
			assert_number(sum_for(waited, tid, "total_ns"), TRUE_SUM(truth, tid, task->off_ns),
			              "time off the CPU");
		}
	}
}

static void assert_true_sleep(struct truth truth, const char *source)
{
	struct rows rows = sift_rows("offcpu --source %s --states S,D", source);

	require(column_sum(rows, "total_ns"), "nothing slept");
	for (size_t i = 0; i < truth.task_count; i++)
		assert_number(sum_for(rows, truth.tasks[i].tid, "total_ns"),
		              TRUE_SUM(truth, truth.tasks[i].tid, task->slept_ns), source);
}

TEST(the_three_sources_agree_on_sleep)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct truth truth = simulate(pick_machine(seed));

		assert_true_sleep(truth, "bpf");
		assert_true_sleep(truth, "sched");
		assert_true_sleep(truth, "switch");
	}
}

TEST(the_threshold_changes_no_total)
{
	static const uint64_t thresholds[] = { 1, 20000, 3000000, UINT64_MAX };
	struct sim_options o = pick_machine(3);
	uint64_t summed = 0;

	for (size_t i = 0; i < COUNT(thresholds); i++) {
		uint64_t before = summed;

		o.off_cpu_threshold = thresholds[i];
		assert_true_sleep(simulate(o), "bpf");
		summed = column_sum(sift_rows("offcpu"), "accumulated_ns");
		require(i ? summed > before : !summed, "the threshold moved nothing");
	}
}

TEST(segments_tile_each_wait_and_holders_each_delay)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct sim_options o = pick_machine(seed);
		struct rows stories, segments, holders;

		o.switch_records = false;
		o.off_cpu_threshold = 0;
		o.loss = seed % 4 == 3 ? 300 : 0;
		simulate(o);
		stories = sift_rows("sched why --blocked --top 12");
		segments = sift_rows("sched why --blocked --top 12 --table segments");
		holders = sift_rows("sched why --blocked --top 12 --table holders");
		assert_number(stories.count, 12, "stories");
		for (size_t i = 0; i < stories.count; i++) {
			struct rows own = rows_where(segments, "rank=%zu", i + 1);
			uint64_t time = number(stories.at[i], "start_ns");

			for (size_t j = 0; j < own.count; time += number(own.at[j++], "dur_ns"))
				assert_number(number(own.at[j], "start_ns"), time, "a segment's start");
			assert_number(column_sum(own, "dur_ns"), number(stories.at[i], "dur_ns"),
			              "the segments' sum");
			assert_number(column_sum(rows_where(holders, "rank=%zu", i + 1), "dur_ns"),
			              number(stories.at[i], "runnable_ns"), "the holders' sum");
			if (!o.loss && !strcmp(field(stories.at[i], "doubt"), "null"))
				assert_number(rows_where(own, "doing=\"unknown\"").count, 0,
				              "unknown segments");
		}
	}
}

TEST(export_has_the_same_waits)
{
	struct sim_options o = pick_machine(1);
	struct rows exported, rows;

	o.off_cpu_threshold = 0;
	simulate(o);
	sift_ok("export -o out.db");
	exported = query("out.db", "SELECT * FROM offcpu");
	rows = sift_rows("offcpu");
	assert_number(exported.count, column_sum(rows, "waits"), "waits");
	assert_number(column_sum(exported, "total_ns"), column_sum(rows, "total_ns"), "total");
	assert_number(column_sum(exported, "blocked_ns"), column_sum(rows, "blocked_ns"), "blocked");
}
