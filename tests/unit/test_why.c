/* `sched why`, on scenes that are small enough to follow by hand. */
#include "tests/gen/memos.h"
#include "tests/support/test.h"

#define CHAIN "-i fixtures/wake-chain.data --tid 101 --at +30us"
#define IRQ_FORMAT                                                       \
	"\tfield:int irq;\toffset:8;\tsize:4;\tsigned:1;\n\tfield:char " \
	"name[4];\toffset:12;\tsize:4;\tsigned:1;\n\n"                   \
	"print fmt: \"irq=%d\", REC->irq\n"

TEST(the_critical_path_follows_wakers_back)
{
	struct rows segments = sift_rows("sched why " CHAIN " --table segments");
	struct rows links = sift_rows("sched why " CHAIN " --table links");

	assert_text(column(segments, "tid"), "102 103 102 102 101");
	assert_text(column(segments, "doing"),
	            "\"running\" \"running\" \"runnable\" \"running\" \"runnable\"");
	assert_text(column(segments, "dur_ns"), "1000 49000 2000 8000 1000");
	assert_row(links, "depth=0 tid=101 waker_tid=102 dur_ns=60000");
	assert_row(links, "depth=1 tid=102 waker_tid=103 dur_ns=49000 state=\"D\"");
	assert_fields(only_row(sift_rows("sched why " CHAIN)),
	              "kind=\"wait\" dur_ns=61000 segments.1.comm=\"gamma\" holders.0.tid=102");
}

TEST(a_stream_is_read_twice_too)
{
	assert_text(sift_ok("sched why -i - | fixtures/sched-pipe.data").out,
	            sift_ok("sched why -i fixtures/sched-pipe.data").out);
}

static void interrupt(struct writer *w, const char *name, uint64_t time, unsigned cpu, struct thread task)
{
	struct bytes *raw = tracepoint_begin(w, 0, IN_HARDIRQ, task.tid);

	put_u32(raw, 9);
	put_chars(raw, "eth", 4);
	write_sample(w, writer_find_event(w, name), AT(time, cpu, task.tid), &(struct sample){ .raw = raw });
}

static void add_interrupt_event(struct writer *w, const char *name, unsigned id)
{
	struct event event = clock_event(SAMPLE_USUAL | PERF_SAMPLE_RAW);

	event.name = name;
	event.format = IRQ_FORMAT;
	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = id;
	event.attr.sample_period = 1;
	writer_add_event(w, &event);
}

/* alpha waits behind a real-time beta on CPU 0, and from 6000 behind gamma on CPU 1. CPU 2 is idle from 4000.
 */
TEST(a_delay_has_its_holders_interrupts_migrations_and_idle_cpu)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 3 });
	struct thread urgent = { BETA.tid, "beta", 49 }, delta = { 104, "delta", 120 };
	struct rows holders;

	writer_add_sched_events(w, SCHED_USUAL);
	add_interrupt_event(w, "irq:irq_handler_entry", 900);
	add_interrupt_event(w, "irq:irq_handler_exit", 901);
	switch_tasks(w, 1000, 0, IDLE_THREAD, STATE_RUNNING, urgent);
	switch_tasks(w, 1001, 1, IDLE_THREAD, STATE_RUNNING, GAMMA);
	write_sched_waking(w, AT(2000, 2, delta.tid), IN_TASK, ALPHA, 0);
	interrupt(w, "irq:irq_handler_entry", 3000, 0, urgent);
	interrupt(w, "irq:irq_handler_exit", 3700, 0, urgent);
	switch_tasks(w, 4000, 2, delta, STATE_SLEEPING, IDLE_THREAD);
	write_sched_migrate_task(w, AT(6000, 1, GAMMA.tid), ALPHA, 0, 1);
	switch_tasks(w, 9000, 1, GAMMA, STATE_SLEEPING, ALPHA);
	writer_close(w);
	assert_fields(only_row(sift_rows("sched why")),
	              "kind=\"delay\" tid=101 start_ns=2000 dur_ns=7000 waker_tid=104 cpu=1 first_cpu=0 "
	              "migrations=1 irq_ns=700 idle_cpu=2 idle_ns=5000");
	holders = sift_rows("sched why --table holders");
	assert_row(holders, "tid=102 cpu=0 prio=49 dur_ns=4000");
	assert_row(holders, "tid=103 cpu=1 prio=120 dur_ns=3000");
}

static void read_steal(struct writer *w, uint64_t time, uint64_t ns)
{
	write_memo(w, AT(time, 0, UINT32_MAX),
	           &(struct memo){ MEMO_STEAL, .moment_ns = time, .pairs = (uint64_t[]){ 0, 0, 1, ns },
	                           .pair_count = 2 });
}

/* alpha waits behind gamma on CPU 0, then behind beta on CPU 1, which alone is stolen. It runs on both. */
TEST(steal_is_told_on_the_rows_of_a_busy_cpu)
{
	const uint64_t ms = 1000000;
	struct writer *w = sched_scene(FORM_FILE);
	struct rows rows;

	read_steal(w, ms, 500 * ms);
	switch_tasks(w, 2 * ms, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	switch_tasks(w, 2 * ms, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 3 * ms, 0, ALPHA, STATE_PREEMPTED, GAMMA);
	write_sched_migrate_task(w, AT(4 * ms, 1, BETA.tid), ALPHA, 0, 1);
	switch_tasks(w, 19 * ms, 1, BETA, STATE_SLEEPING, ALPHA);
	read_steal(w, 20 * ms, 510 * ms);
	switch_tasks(w, 22 * ms, 1, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 23 * ms, 0, GAMMA, STATE_SLEEPING, IDLE_THREAD);
	writer_close(w);
	rows = sift_rows("why --tid 101 --time 2ms,22ms --table causes");
	assert_contains(only_row(rows_where(rows, "culprit_tid=102")), "a hypervisor stole 10 ms");
	assert_contains(only_row(rows_where(rows, "cause=\"running\"")), "a hypervisor stole 10 ms");
	assert_row(rows, "culprit_tid=103 detail=null");
	assert_contains(sift_ok("why --tid 101 --time 2ms,22ms").out,
	                "behind beta (102) on CPU 1 (a hypervisor may have stolen");
}

TEST(what_the_trace_cannot_explain_is_unknown)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 2000, 1, BETA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 5000, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	write_sched_waking(w, AT(6000, 1, BETA.tid), IN_TASK, ALPHA, 0);
	switch_tasks(w, 6500, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	assert_row(sift_rows("sched why --tid 101 --at 3us --table segments"),
	           "doing=\"unknown\" tid=102 start_ns=2000 dur_ns=3000");
}

TEST(a_moment_with_no_wait_is_an_error)
{
	assert_refused(sift("sched why -i fixtures/wake-chain.data --tid 102 --at +55us"), 1,
	               "was not waiting");
	assert_refused(sift("sched why -i fixtures/wake-chain.data --tid 102 --at 5"), 1, "is outside");
	assert_refused(sift("sched why -i fixtures/wake-chain.data --tid 9 --at +1us"), 1, "never ran");
	assert_refused(sift("sched why --at +1us"), 2, "--tid");
}

TEST(a_moment_leaves_nothing_to_rank)
{
	assert_refused(sift("sched why " CHAIN " --top 3"), 2, "--at names one wait");
	assert_refused(sift("sched why " CHAIN " --blocked"), 2, "--at names one wait");
}

TEST(without_wakeups_the_worst_delays_may_be_missing)
{
	struct writer *w = writer_open("perf.data", NULL);

	writer_add_sched_events(w, SCHED_SWITCH);
	switch_tasks(w, 1000, 0, ALPHA, STATE_PREEMPTED, BETA);
	switch_tasks(w, 2000, 0, BETA, STATE_SLEEPING, ALPHA);
	writer_close(w);
	assert_contains(sift_ok("sched why").err, "only delays after preemption");
}

TEST(a_task_whose_switch_out_is_missing_is_not_said_to_run)
{
	struct writer *w = sched_scene(FORM_FILE);

	switch_tasks(w, 1000, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, 1000, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	switch_tasks(w, 3000, 1, GAMMA, STATE_SLEEPING, IDLE_THREAD);
	write_sched_waking(w, AT(6000, 2, BETA.tid), IN_TASK, ALPHA, 0);
	switch_tasks(w, 6500, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	assert_row(sift_rows("sched why --tid 101 --at 3us --table segments"),
	           "doing=\"unknown\" tid=102 dur_ns=5000");
}
