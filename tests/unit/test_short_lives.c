/* What is kept of tasks that have died. */
#include "tests/gen/memos.h"
#include "tests/gen/sched_events.h"
#include "tests/support/test.h"

#define CODE 0x1000

struct scene {
	struct writer *w;
	uint64_t time;
};

static struct scene open_scene(void)
{
	struct scene scene = { writer_open("perf.data", &(struct writer_options){ 0 }), 1000 };

	writer_add_sched_events(scene.w, SCHED_SWITCH);
	return scene;
}

static struct origin next(struct scene *scene, uint32_t pid, uint32_t tid)
{
	return (struct origin){ scene->time += 10, 0, pid, tid };
}

static void run(struct scene *scene, uint32_t pid, uint32_t tid, enum task_state state)
{
	struct thread thread = { tid, "child", 120 };

	write_sched_switch(scene->w, next(scene, 0, 0), IDLE_THREAD, STATE_RUNNING, thread);
	if (state == STATE_ZOMBIE)
		write_exit(scene->w, next(scene, pid, tid));
	write_sched_switch(scene->w, next(scene, pid, tid), thread, state, IDLE_THREAD);
}

static void map(struct scene *scene, uint32_t pid, const char *path)
{
	write_mmap2(scene->w, next(scene, pid, pid), &(struct mapping){ CODE, 0x1000, 0, path });
}

static void write_lives(struct scene *scene, uint32_t first, uint32_t count)
{
	for (uint32_t pid = first; pid < first + count; pid++) {
		write_fork(scene->w, next(scene, 101, 101), pid, pid);
		map(scene, pid, "/brief");
		run(scene, pid, pid, STATE_SLEEPING);
		run(scene, pid, pid, STATE_ZOMBIE);
	}
}

static void hang(struct scene *scene, uint32_t pid, uint32_t tid)
{
	const uint64_t chain[] = { PERF_CONTEXT_USER, CODE };
	struct memo memo = { MEMO_ASLEEP, MEMO_FOLLOWED, .state = 'S', .chain = chain,
		             .depth = COUNT(chain) };

	run(scene, pid, tid, STATE_SLEEPING);
	memo.moment_ns = scene->time + 1;
	write_memo(scene->w, next(scene, pid, tid), &memo);
}

static size_t peak_with(uint32_t lives)
{
	struct scene scene = open_scene();

	write_lives(&scene, 1000, lives);
	writer_close(scene.w);
	return sift_ok("offcpu --top 1 --jobs 1").peak_bytes;
}

TEST(a_short_life_takes_little_memory)
{
	size_t each = (peak_with(22000) - peak_with(2000)) / 20000;

	require(each < 350, "each took %zu bytes", each);
}

TEST(mappings_go_with_their_process_and_no_sooner)
{
	struct scene scene = open_scene();

	write_fork(scene.w, next(&scene, 101, 101), 200, 200);
	map(&scene, 200, "/server");
	write_fork(scene.w, next(&scene, 200, 200), 200, 201);
	run(&scene, 200, 200, STATE_ZOMBIE);
	write_lives(&scene, 1000, 3);
	write_fork(scene.w, next(&scene, 101, 101), 300, 300);
	/* Its FORK is lost. */
	map(&scene, 1000, "/again");
	hang(&scene, 200, 201);
	hang(&scene, 300, 300);
	run(&scene, 400, 400, STATE_SLEEPING);
	writer_close(scene.w);
	assert_row(sift_rows("offcpu --tid 201"), "open_stack.0.dso=\"/server\"");
	assert_row(sift_rows("offcpu --tid 300"), "open_stack.0.dso=null");
}
