#include "tests/gen/extremes.h"

#include "tests/gen/rng.h"

#define LAST_CPU 65535
#define LAST_TIME UINT64_C(0xfffffffe00000000)
#define DEEPEST 8000

/* The events that come before the scheduler's. */
enum {
	STACKS,
	BRANCHES
};

static const struct thread alpha = { 101, "alpha", 120 }, beta = { 102, "beta", 120 };

static void sample_at(struct writer *w, struct origin at, uint64_t period, size_t depth)
{
	static uint64_t chain[DEEPEST];

	for (size_t i = 0; i < depth; i++)
		chain[i] = 0x401000 + i % 3;
	write_sample(w, STACKS, at,
	             &(struct sample){ .ip = 0x401000, .period = period, .chain = chain, .depth = depth });
}

/* @task is woken, runs and sleeps, with @step between each and the next. */
static void run_once(struct writer *w, uint64_t time, uint64_t step, unsigned cpu, struct thread task)
{
	write_sched_waking(w, AT(time, cpu, 0), IN_HARDIRQ, task, cpu);
	write_sched_switch(w, AT(time + step, cpu, 0), IDLE_THREAD, STATE_RUNNING, task);
	sample_at(w, AT(time + step, cpu, task.tid), step, 2);
	write_sched_switch(w, AT(time + 2 * step, cpu, task.tid), task, STATE_SLEEPING, IDLE_THREAD);
}

static void far_cpus(struct writer *w, unsigned turn)
{
	run_once(w, 1000, 10, LAST_CPU - turn, alpha);
	run_once(w, 2000, 10, 8191, alpha);
	write_sched_migrate_task(w, AT(3000, 0, 0), alpha, INT32_MAX, UINT32_MAX);
	run_once(w, 4000, 10, INT32_MAX, alpha);
}

static void far_tids(struct writer *w, unsigned turn)
{
	for (uint32_t tid = INT32_MAX - turn; tid; tid /= 256)
		run_once(w, UINT32_MAX - tid, 1, 0, (struct thread){ tid, "far", INT32_MAX });
}

static void far_times(struct writer *w, unsigned turn)
{
	run_once(w, 1 + turn, 1, 0, alpha);
	run_once(w, 10, LAST_TIME / 4, 0, alpha);
	run_once(w, LAST_TIME, 1, 1, alpha);
}

static void huge_counts(struct writer *w, unsigned turn)
{
	write_mmap2(w, AT(1, 0, alpha.tid), &(struct mapping){ 0, UINT64_MAX, UINT64_MAX, "/all" });
	for (uint64_t time = 1000 + turn; time < 4000; time += 1000) {
		run_once(w, time, 10, 0, alpha);
		sample_at(w, AT(time + 100, 0, alpha.tid), UINT64_MAX, 2);
		write_sched_stat_runtime(w, AT(time + 200, 0, alpha.tid), alpha, UINT64_MAX);
		write_lost(w, AT(time + 300, 1, 0), UINT64_MAX);
	}
}

static void switches(struct writer *w, unsigned turn)
{
	write_sched_switch(w, AT(1000, 0, turn % 2 ? beta.tid : alpha.tid), turn % 2 ? beta : alpha,
	                   STATE_PREEMPTED, turn % 2 ? alpha : beta);
}

static void switches_far_away(struct writer *w, unsigned turn)
{
	write_sched_switch(w, AT(1000, turn % 2 ? 8191 : LAST_CPU, alpha.tid), alpha, STATE_SLEEPING, alpha);
}

static void births(struct writer *w, unsigned turn)
{
	if (turn % 2)
		write_sched_switch(w, AT(1000, 0, beta.tid), beta, STATE_DEAD, beta);
	else
		write_fork(w, AT(1000, 0, alpha.tid), beta.tid, beta.tid);
}

static void disorder(struct writer *w, unsigned turn)
{
	sample_at(w, AT(2000 - turn % 2, 0, alpha.tid), 1, 0);
}

static void gaps(struct writer *w, unsigned turn)
{
	write_lost(w, AT(1000, turn % 2 ? 0 : LAST_CPU, 0), 1);
}

static void mappings(struct writer *w, unsigned turn)
{
	if (turn % 2)
		sample_at(w, AT(1000, 0, alpha.tid), 1, 0);
	else
		write_mmap2(w, AT(1000, 0, alpha.tid), &(struct mapping){ 0x400000, 0x2000, 0, "/again" });
}

static void deep_stacks(struct writer *w, unsigned turn)
{
	sample_at(w, AT(1000, 0, alpha.tid), 1, turn % 2 ? 127 : DEEPEST / 8);
}

static void deepest_stacks(struct writer *w, unsigned turn)
{
	sample_at(w, AT(1000, 0, alpha.tid), 1, DEEPEST - turn % 2);
}

static void branches(struct writer *w, unsigned turn)
{
	struct bytes *stack = writer_scratch(w);

	put_u64(stack, DEEPEST / 3);
	for (unsigned i = 0; i < DEEPEST / 3; i++)
		PUT_WORDS(stack, 0x401000, 0x402000, turn % 2);
	write_sample(w, BRANCHES, AT(1000, 0, alpha.tid), &(struct sample){ .period = 1, .tail = stack });
}

static void put_header(struct bytes *b, uint32_t type, uint16_t size)
{
	put_u32(b, type);
	put_u16(b, 0);
	put_u16(b, size);
}

static void events(struct writer *w, unsigned turn)
{
	struct bytes *record = writer_scratch(w);

	put_header(record, RECORD_ATTR, 8 + PERF_ATTR_SIZE_VER0);
	put_u32(record, turn % 2 ? PERF_TYPE_TRACEPOINT : PERF_TYPE_HARDWARE);
	put_zeros(record, PERF_ATTR_SIZE_VER0 - 4);
	write_data(w, record->at, record->len);
}

static void endless_record(struct writer *w, unsigned turn)
{
	struct bytes *piece = writer_scratch(w);

	if (!turn) {
		put_header(piece, RECORD_AUXTRACE, 48);
		put_u64(piece, UINT64_C(1) << 40);
	}
	put_zeros(piece, 1 << 20);
	write_data(w, piece->at, piece->len);
}

const struct extreme extremes[] = {
	{ "far-cpus", far_cpus, 0 },
	{ "far-tids", far_tids, 0 },
	{ "far-times", far_times, 0 },
	{ "huge-counts", huge_counts, 0 },
	{ "switches", switches, 150000 },
	{ "switches-far-away", switches_far_away, 150000 },
	{ "births", births, 150000 },
	{ "disorder", disorder, 150000 },
	{ "gaps", gaps, 150000 },
	{ "mappings", mappings, 150000 },
	{ "deep-stacks", deep_stacks, 5000 },
	{ "deepest-stacks", deepest_stacks, 400 },
	{ "branches", branches, 400 },
	{ "events", events, 5000 },
	{ "endless-record", endless_record, 64 },
	{ 0 },
};

/* What may come out of compressed data follows what went in, so this raises the limits. */
static void write_ballast(struct writer *w)
{
	struct rng rng = { 0 };
	char path[3000] = "/";

	for (size_t i = 1; i < sizeof path - 1; i++)
		path[i] = (char)(1 + rng_below(&rng, 255));
	write_mmap2(w, AT(1, 0, 1), &(struct mapping){ 0x1000, 0x1000, 0, path });
}

void write_extreme(const char *path, const struct extreme *extreme)
{
	struct writer_options options = { .zstd = extreme->repeats ? RECORD_COMPRESSED : 0,
		                          .zstd_cut = 8 << 20,
		                          .zstd_level = 9 };
	struct writer *w = writer_open(path, &options);
	struct event event = { .name = "cycles", .attr.sample_id_all = 1 };

	event.attr.sample_type = SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN;
	writer_add_event(w, &event);
	event.name = "branches";
	event.attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	event.attr.sample_type = SAMPLE_USUAL | PERF_SAMPLE_BRANCH_STACK;
	writer_add_event(w, &event);
	writer_add_sched_events(w, SCHED_SWITCH | SCHED_WAKING | SCHED_STAT_RUNTIME | SCHED_MIGRATE_TASK);
	PUT_WORDS(writer_add_feature(w, FEATURE_NRCPUS), UINT64_MAX);
	if (extreme->repeats)
		write_ballast(w);
	for (unsigned turn = 0; turn < (extreme->repeats ?: 1); turn++)
		extreme->write_once(w, turn);
	writer_close(w);
}
