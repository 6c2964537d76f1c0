#include "tests/gen/timed_branches.h"

#include "tests/gen/rng.h"
#include "tests/gen/writer.h"

#define BASE 0x400000
#define SAMPLES_EACH 50
#define MOST_TURNS 12
#define BRANCH_COUNTERS (1 << 19)
#define COUNTER_BITS 2
#define COUNTER_FULL 3

const uint64_t timed_branch_addresses[TIMED_BRANCHES] = { 0x134a, 0x12ac, 0x12c1, 0x12c4 };
static const uint64_t targets[TIMED_BRANCHES] = { 0x1299, 0x12c3, 0x12ae, 0x134f };

struct run {
	const struct timed_options *options;
	struct writer *w;
	struct rng rng;
	struct timed_truth truth;
};

struct taken {
	enum timed_branch branch;
	uint64_t cycles, counts[TIMED_COUNTERS];
};

static void add_event(struct run *run, const char *name, uint64_t config, bool is_counted)
{
	struct event event = { name, .attr = { .config = config,
		                               .sample_period = 1000,
		                               .sample_id_all = 1,
		                               .sample_type = SAMPLE_USUAL | PERF_SAMPLE_BRANCH_STACK,
		                               .branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
		                                                     (is_counted ? BRANCH_COUNTERS : 0) } };

	writer_add_event(run->w, &event);
}

/* Either all, which are never counted at branches, or those that are branches. */
static void add_instructions(struct run *run, bool all)
{
	if (all)
		add_event(run, "instructions", PERF_COUNT_HW_INSTRUCTIONS, false);
	else
		add_event(run, "branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		          run->options->has_counters);
}

static void describe_counters(struct run *run)
{
	bool is_hybrid = run->options->is_hybrid;
	struct bytes *b = writer_add_feature(run->w, FEATURE_GROUP_DESC);

	add_instructions(run, !run->options->leader_is_uncounted);
	add_event(run, "branch-misses", PERF_COUNT_HW_BRANCH_MISSES, true);
	put_u32(b, 1);
	put_feature_text(b, "{anon_group}");
	put_u32(b, 0);
	put_u32(b, 3);
	b = writer_add_feature(run->w, is_hybrid ? FEATURE_PMU_CAPS : FEATURE_CPU_PMU_CAPS);
	if (is_hybrid)
		put_u32(b, 1);
	put_u32(b, 2);
	put_feature_text(b, "branch_counter_nr");
	put_feature_text(b, "4");
	put_feature_text(b, "branch_counter_width");
	put_feature_text(b, "2");
	if (is_hybrid)
		put_feature_text(b, "cpu_core");
}

static void count(struct timed_sums *sums, const struct taken *taken)
{
	if (!sums->runs++ || taken->cycles < sums->least)
		sums->least = taken->cycles;
	if (taken->cycles > sums->most)
		sums->most = taken->cycles;
	sums->cycles += taken->cycles;
	for (int i = 0; i < TIMED_COUNTERS; i++) {
		sums->counts[i] += taken->counts[i];
		sums->was_full[i] |= taken->counts[i] == COUNTER_FULL;
	}
}

/* Only the loop misses. Now and then a call has no cycles, as when the hardware has just been started. */
static struct taken take(struct run *run, int task, enum timed_branch branch)
{
	struct taken taken = { branch, .cycles = 2 + 100 * task + rng_below(&run->rng, 20) };

	taken.counts[0] = 1 + rng_below(&run->rng, 2);
	taken.counts[1] = branch == TIMED_LOOP ? rng_below(&run->rng, COUNTER_FULL + 1) : 0;
	if (branch == TIMED_CALL && rng_one_in(&run->rng, 4)) {
		taken.cycles = 0;
	} else {
		count(&run->truth.of[task][branch], &taken);
		count(&run->truth.of[TIMED_TASKS][branch], &taken);
	}
	return taken;
}

/* The latest branch comes first. */
static void put_stack(struct bytes *b, const struct taken *taken, int count, bool has_counters)
{
	put_u64(b, count);
	for (int i = count; i--;) {
		put_u64(b, BASE + timed_branch_addresses[taken[i].branch]);
		put_u64(b, BASE + targets[taken[i].branch]);
		put_u64(b, taken[i].cycles << (b->big_endian ? 44 : 4));
	}
	for (int i = count; has_counters && i--;)
		put_u64(b, taken[i].counts[0] | taken[i].counts[1] << COUNTER_BITS);
}

static void sample_one_call(struct run *run, int task, struct origin at)
{
	struct taken taken[MOST_TURNS + 2];
	uint64_t turns = rng_below(&run->rng, MOST_TURNS);
	struct bytes *tail = writer_scratch(run->w);
	int count = 0;

	taken[count++] = take(run, task, TIMED_CALL);
	if (!turns)
		taken[count++] = take(run, task, TIMED_SKIP);
	for (; turns > 1; turns--)
		taken[count++] = take(run, task, TIMED_LOOP);
	taken[count++] = take(run, task, TIMED_RETURN);
	put_stack(tail, taken, count, run->options->has_counters);
	write_sample(run->w, 0, at,
	             &(struct sample){ .ip = BASE + targets[TIMED_LOOP], .period = 1000, .tail = tail });
}

struct timed_truth record_timed_branches(const char *path, const struct timed_options *options)
{
	static const char *const names[TIMED_TASKS] = { "quick", "slow" };
	struct run run = { options,
		           .w = writer_open(path, &(struct writer_options){ .big_endian = options->big_endian,
		                                                            .at_home = true }) };
	uint64_t time = 1000000000;

	add_instructions(&run, options->leader_is_uncounted);
	if (options->has_counters)
		describe_counters(&run);
	writer_add_feature(run.w, FEATURE_BRANCH_STACK);
	put_feature_text(writer_add_feature(run.w, FEATURE_ARCH), "x86_64");
	for (int task = 0; task < TIMED_TASKS; task++) {
		write_comm(run.w, AT(0, 0, 101 + task), names[task]);
		write_mmap2(run.w, AT(0, 0, 101 + task),
		            &(struct mapping){ BASE + 0x1000, 0x1000, 0x1000, options->binary });
	}
	for (int task = 0; task < TIMED_TASKS; task++, time += 1000000000)
		for (int i = 0; i < SAMPLES_EACH; i++, time += 250000)
			sample_one_call(&run, task, AT(time, 0, 101 + task));
	writer_close(run.w);
	return run.truth;
}
