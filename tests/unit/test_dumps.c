/* What readers make of the memos in a dump of the flight recorder. */
#include "tests/gen/memos.h"
#include "tests/support/test.h"

/* On CPU 0, alpha waits behind gamma from 2000 to 5000. On CPU 1, beta waits behind delta for much longer. */
static void write_dump(struct memo trigger, uint32_t tid)
{
	struct writer *w = sched_scene(FORM_FILE);
	struct thread delta = { 104, "delta", 120 };

	write_mark(w, MEMO_STARTED, MEMO_OF_MACHINE, 1000);
	write_memo(w, AT(1000, 0, UINT32_MAX),
	           &(struct memo){ MEMO_RINGS, .pairs = (uint64_t[]){ 0, 1000, 1, 1000, 3, 2000000 },
	                           .pair_count = 3 });
	switch_tasks(w, 1100, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, 1200, 1, IDLE_THREAD, STATE_RUNNING, BETA);
	switch_tasks(w, 1500, 1, BETA, STATE_RUNNING, delta);
	switch_tasks(w, 2000, 0, ALPHA, STATE_RUNNING, GAMMA);
	switch_tasks(w, 5000, 0, GAMMA, STATE_SLEEPING, ALPHA);
	switch_tasks(w, 9000, 1, delta, STATE_SLEEPING, BETA);
	trigger.kind = MEMO_TRIGGER;
	trigger.name = "delay>2us";
	trigger.comm = "alpha";
	write_memo(w, AT(9500, 0, tid), &trigger);
	write_mark(w, MEMO_STOPPED, MEMO_OF_MACHINE, 9500);
	writer_close(w);
}

TEST(info_tells_the_trigger_and_the_rings)
{
	write_dump((struct memo){ .moment_ns = 2000, .longest_ns = 3000, .number = 7 }, ALPHA.tid);
	assert_fields(only_row(sift_rows("info")),
	              "trigger=\"delay>2us\" trigger_tid=101 trigger_comm=\"alpha\" trigger_start_ns=2000 "
	              "trigger_dur_ns=3000 trigger_ended=true other_triggers=7 whole_from_ns.1=1000 "
	              "whole_from_ns.2=null");
	assert_contains(sift_ok("info").out,
	                "Trigger     delay>2us, by alpha (101) for 3.000 us from 0.000002, 7 other stalls\n"
	                "Whole from  0.000001 on CPUs 0-1, 0.002000 on CPU 3\n");
}

TEST(why_starts_at_the_trigger_unless_it_is_asked_for_something_else)
{
	write_dump((struct memo){ .moment_ns = 2000, .longest_ns = 3000 }, ALPHA.tid);
	assert_text(column(sift_rows("why --table stalls"), "tid"), "101 102");
	assert_fields(only_row(sift_rows("why --table stalls --top 1")), "tid=101 dur_ns=3000 cause=\"cpu\"");
	assert_contains(sift_ok("why").out, "waited 3.000 us, from 0.000002000, which set off delay>2us:");
	assert_text(column(sift_rows("why --table stalls --tid 101,102"), "tid"), "102 101");
}

TEST(a_stall_that_began_before_the_dump_is_clipped)
{
	write_dump((struct memo){ .moment_ns = 10, .longest_ns = 4990 }, ALPHA.tid);
	assert_contains(sift_ok("why").out, "waited at least 4.000 us");
}

TEST(a_trigger_that_makes_no_sense_is_passed_over)
{
	write_dump((struct memo){ .moment_ns = 2000, .longest_ns = UINT64_MAX }, ALPHA.tid);
	assert_fields(only_row(sift_rows("info")), "trigger=null");
	write_dump((struct memo){ .moment_ns = 20000, .longest_ns = 5 }, ALPHA.tid);
	assert_text(column(sift_rows("why --table stalls"), "tid"), "102 101");
}
