/*
 * gen-scale tasks|mappings|jit|stacks COUNT TRACE
 *
 * Writes a recording that is large in one direction, with a few samples for each of COUNT things. For
 * jit and stacks it writes perf-COUNT.map too, in the current folder.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/rng.h"
#include "tests/gen/sched_events.h"

#define CPUS 8
#define FIRST_ADDRESS UINT64_C(0x7f0000000000)
#define STEP_NS 1000
#define DEPTH 100
#define FUNCTIONS_IN_STACKS 20000

struct scene {
	struct writer *w;
	uint64_t time, ticks;
};

static const struct thread parent = { 101, "parent", 120 };

static struct origin next_moment(struct scene *scene, unsigned cpu, uint32_t tid)
{
	scene->time += STEP_NS;
	if (++scene->ticks % 4096 == 0)
		write_round(scene->w);
	return AT(scene->time, cpu, tid);
}

static void sample(struct scene *scene, unsigned cpu, uint32_t tid, uint64_t ip, uint64_t caller)
{
	const uint64_t chain[] = { PERF_CONTEXT_USER, ip, caller };

	write_sample(scene->w, 0, next_moment(scene, cpu, tid),
	             &(struct sample){ .ip = ip, .period = 1, .chain = chain, .depth = COUNT(chain) });
}

static void map(struct scene *scene, uint32_t tid, uint64_t start, uint64_t len, const char *path)
{
	write_mmap2(scene->w, next_moment(scene, 0, tid), &(struct mapping){ start, len, 0, path });
}

/* As in a build: each process is forked, runs a program, sleeps once and exits. */
static void write_tasks(struct scene *scene, uint64_t count)
{
	struct writer *w = scene->w;

	map(scene, parent.tid, FIRST_ADDRESS, 0x1000, "/none/make");
	for (uint64_t i = 0; i < count; i++) {
		struct thread child = { 1000 + i, "child", 120 };
		unsigned cpu = 1 + i % (CPUS - 1);

		write_fork(w, next_moment(scene, 0, parent.tid), child.tid, child.tid);
		write_sched_wakeup_new(w, next_moment(scene, 0, parent.tid), child, cpu);
		write_sched_switch(w, next_moment(scene, cpu, 0), IDLE_THREAD, STATE_RUNNING, child);
		write_exec(w, next_moment(scene, cpu, child.tid), child.comm);
		map(scene, child.tid, FIRST_ADDRESS + (i << 16), 0x1000, "/none/child");
		sample(scene, cpu, child.tid, FIRST_ADDRESS + (i << 16) + i % 16, FIRST_ADDRESS + (i << 16));
		write_sched_switch(w, next_moment(scene, cpu, child.tid), child, STATE_SLEEPING, IDLE_THREAD);
		write_sched_waking(w, next_moment(scene, 0, parent.tid), IN_TASK, child, cpu);
		write_sched_switch(w, next_moment(scene, cpu, 0), IDLE_THREAD, STATE_RUNNING, child);
		write_exit(w, next_moment(scene, cpu, child.tid));
		write_sched_switch(w, next_moment(scene, cpu, child.tid), child, STATE_ZOMBIE, IDLE_THREAD);
	}
}

/* Each is a file of its own, as `perf inject --jit` makes them. The process forks now and then. */
static void write_mappings(struct scene *scene, uint64_t count)
{
	struct rng rng = { 0 };

	for (uint64_t i = 0; i < count; i++) {
		uint64_t start = FIRST_ADDRESS - (i << 13);
		char path[32];

		snprintf(path, sizeof path, "/none/%" PRIu64 ".so", i);
		map(scene, parent.tid, start, 0x1000, path);
		sample(scene, 0, parent.tid, start, FIRST_ADDRESS - (rng_below(&rng, i) << 13));
		if (i % 100 == 0)
			write_fork(scene->w, next_moment(scene, 0, parent.tid), 1000 + i, 1000 + i);
	}
}

static uint64_t function_at(uint64_t place)
{
	return FIRST_ADDRESS + (place << 8);
}

/* A prime step visits every place, in no order. */
static uint64_t place_of(uint64_t function, uint64_t count)
{
	return function * 7919 % count;
}

static void map_functions(struct scene *scene, uint32_t pid, uint64_t count)
{
	char path[32];
	FILE *file;

	snprintf(path, sizeof path, "perf-%" PRIu32 ".map", pid);
	file = fopen(path, "we");
	if (!file)
		err(1, "%s", path);
	map(scene, pid, FIRST_ADDRESS, count << 8, "//anon");
	for (uint64_t i = 0; i < count; i++)
		fprintf(file, "%" PRIx64 " c0 JS:*f%" PRIu64 " app.js:%" PRIu64 "\n",
		        function_at(place_of(i, count)), i, i);
	if (fclose(file))
		err(1, "%s", path);
}

static void write_jit(struct scene *scene, uint64_t count)
{
	struct rng rng = { 0 };

	map_functions(scene, count, count);
	for (uint64_t i = 0; i < count; i++)
		sample(scene, 0, count, function_at(place_of(i, count)),
		       function_at(rng_below(&rng, count)) + 8);
}

/* Each is deep, and shares next to nothing with the others. */
static void write_stacks(struct scene *scene, uint64_t count)
{
	uint64_t chain[1 + DEPTH] = { PERF_CONTEXT_USER };
	struct rng rng = { 0 };

	map_functions(scene, count, FUNCTIONS_IN_STACKS);
	for (uint64_t i = 0; i < count; i++) {
		for (size_t frame = 1; frame <= DEPTH; frame++)
			chain[frame] = function_at(rng_below(&rng, FUNCTIONS_IN_STACKS)) + 8;
		write_sample(scene->w, 0, next_moment(scene, 0, count),
		             &(struct sample){
				     .ip = chain[1], .period = 1, .chain = chain, .depth = COUNT(chain) });
	}
}

int main(int argc, char **argv)
{
	struct event event = { .name = "cycles",
		               .attr = { .sample_type = SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN,
		                         .sample_id_all = 1 } };
	void (*write_all)(struct scene *, uint64_t) = argc != 4                      ? NULL
	                                              : !strcmp(argv[1], "tasks")    ? write_tasks
	                                              : !strcmp(argv[1], "mappings") ? write_mappings
	                                              : !strcmp(argv[1], "jit")      ? write_jit
	                                              : !strcmp(argv[1], "stacks")   ? write_stacks
	                                                                             : NULL;
	struct scene scene = { 0 };

	if (!write_all)
		errx(2, "usage: gen-scale tasks|mappings|jit|stacks COUNT TRACE");
	scene.w = writer_open(argv[3], &(struct writer_options){ .cpus = CPUS });
	writer_add_event(scene.w, &event);
	if (write_all == write_tasks)
		writer_add_sched_events(scene.w, SCHED_SWITCH | SCHED_WAKING | SCHED_WAKEUP_NEW);
	write_comm(scene.w, AT(0, 0, parent.tid), parent.comm);
	write_all(&scene, strtoull(argv[2], NULL, 10));
	writer_close(scene.w);
	return 0;
}
