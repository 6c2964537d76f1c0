/* `why` on scenes that are small enough to follow by hand. test_stalls.sh has real kernels. */
#include "tests/gen/tracepoints.h"
#include "tests/support/test.h"

#define MS(ms) ((uint64_t)((ms)*1e6))
#define ALPHA_FROM_1_TO(ms) "why --tid 101 --time 0.001,0." #ms " --kallsyms kallsyms"

#define KERNEL UINT64_C(0xffffffff81000000)
#define QUOTA_TIMER (KERNEL + 0x100)
#define SLEEPERS_TIMER (KERNEL + 0x200)
#define DISKS_TIMER (KERNEL + 0x300)
#define TICK_TIMER (KERNEL + 0x380)
#define NET_RX 3

#define CAPPED ((struct thread){ 105, "capped", 120 })
#define TIMERS "timer:hrtimer_*"

static uint64_t cgroup_of(uint32_t tid)
{
	return tid == ALPHA.tid ? 2 : tid == CAPPED.tid ? 3 : 1;
}

/* alpha is in /web, and runs on CPU 0 from the start; beta runs on CPU 1. */
static struct writer *scene_with(unsigned sched_events, const char *events)
{
	struct writer *w =
		writer_open("perf.data", &(struct writer_options){ .cpus = 2, .cgroup_of = cgroup_of });

	writer_add_sched_events(w, sched_events);
	if (events)
		writer_add_tracepoints(w, events, 0);
	write_text("kallsyms",
	           "ffffffff81000000 T _text\nffffffff81000100 t sched_cfs_period_timer\n"
	           "ffffffff81000200 t hrtimer_wakeup\nffffffff81000300 t null_cmd_timer_expired\n"
	           "ffffffff81000380 t tick_sched_timer\nffffffff81000400 T _etext\n");
	write_kernel_map(w, KERNEL, 0x400);
	write_cgroup(w, 1, "/");
	write_cgroup(w, 2, "/web");
	write_cgroup(w, 3, "/webcam");
	switch_tasks(w, MS(0.1), 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, MS(0.2), 1, IDLE_THREAD, STATE_RUNNING, BETA);
	return w;
}

static struct writer *scene(const char *events)
{
	return scene_with(SCHED_USUAL, events);
}

static void begin_timer(struct writer *w, struct origin at, uint64_t function)
{
	FIRE(w, "timer:hrtimer_expire_entry", at, SET("hrtimer", function + 0x10000),
	     SET("function", function), SET("common_flags", IN_HARDIRQ));
}

static void end_timer(struct writer *w, struct origin at, uint64_t function)
{
	FIRE(w, "timer:hrtimer_expire_exit", at, SET("hrtimer", function + 0x10000),
	     SET("common_flags", IN_HARDIRQ));
}

/* On its own CPU, which is idle, @task is woken at @ms from within a timer's @function, and runs at once. */
static void wake_by_timer(struct writer *w, double ms, unsigned cpu, struct thread task, uint64_t function)
{
	begin_timer(w, AT(MS(ms) - 2, cpu, 0), function);
	if (function == DISKS_TIMER)
		FIRE(w, "block:block_rq_complete", AT(MS(ms) - 1, cpu, 0), SET("dev", 8 << 20),
		     SET_TEXT("rwbs", "R"), SET("nr_sector", 8));
	write_sched_waking(w, AT(MS(ms), cpu, 0), IN_HARDIRQ, task, cpu);
	end_timer(w, AT(MS(ms), cpu, 0), function);
	switch_tasks(w, MS(ms), cpu, IDLE_THREAD, STATE_RUNNING, task);
}

static void finish(struct writer *w, double ms)
{
	switch_tasks(w, MS(ms), 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	switch_tasks(w, MS(ms + 1), 1, BETA, STATE_SLEEPING, IDLE_THREAD);
	writer_close(w);
}

/* From 1 to 60 ms alpha waits for beta, which sleeps from 2 to 52. Then gamma keeps it waiting until 68. */
static void write_chain(uint64_t function)
{
	struct writer *w = scene(TIMERS " block:*");

	switch_tasks(w, MS(1), 0, ALPHA, STATE_SLEEPING, GAMMA);
	if (function == DISKS_TIMER)
		FIRE(w, "block:block_rq_issue", AT(MS(1.5), 1, BETA.tid), SET("dev", 8 << 20),
		     SET_TEXT("rwbs", "R"), SET("nr_sector", 8));
	switch_tasks(w, MS(2), 1, BETA, function == DISKS_TIMER ? STATE_UNINTERRUPTIBLE : STATE_SLEEPING,
	             IDLE_THREAD);
	wake_by_timer(w, 52, 1, BETA, function);
	write_sched_waking(w, AT(MS(60), 1, BETA.tid), IN_TASK, ALPHA, 0);
	switch_tasks(w, MS(68), 0, GAMMA, STATE_SLEEPING, ALPHA);
	finish(w, 80);
}

TEST(a_window_is_split_down_the_chain_and_a_completion_outweighs_its_timer)
{
	struct rows rows;

	write_chain(DISKS_TIMER);
	rows = sift_rows(ALPHA_FROM_1_TO(075));
	assert_text(column(rows, "cause"), "\"disk\" \"running\" \"cpu\" \"running\"");
	assert_text(column(rows, "dur_ns"), "50000000 9000000 8000000 7000000");
	assert_text(column(rows, "tid"), "102 102 101 101");
	assert_row(rows, "cause=\"disk\" detail=\"8:0\" via=\"wakeup to beta (102)\"");
	assert_row(rows, "cause=\"cpu\" culprit_tid=103 via=null");
	assert_contains(sift_ok(ALPHA_FROM_1_TO(075)).out,
	                "50.00 ms waiting for beta (102), which was waiting for the disk 8:0;");
}

TEST(a_wait_is_a_stall_only_if_its_cause_does_harm)
{
	write_chain(DISKS_TIMER);
	assert_fields(sift_rows("why --table stalls --kallsyms kallsyms").at[0],
	              "tid=101 dur_ns=67000000 harm_ns=58000000 cause=\"disk\"");
	write_chain(SLEEPERS_TIMER);
	assert_fields(only_row(sift_rows("why --table stalls --kallsyms kallsyms")),
	              "tid=101 start_ns=60000000 dur_ns=8000000 cause=\"cpu\"");
	assert_row(sift_rows("why --table stalls --causes TIMER --kallsyms kallsyms"),
	           "tid=102 dur_ns=50000000");
}

TEST(every_view_has_the_same_causes)
{
	struct rows waits;

	write_chain(DISKS_TIMER);
	assert_row(sift_rows("why --by cause"), "cause=\"disk\" dur_ns=100000000");
	assert_row(sift_rows("why --by task"), "tid=101 cause=\"cpu\" culprit_tid=103 dur_ns=8000000");
	assert_row(sift_rows("why --by cgroup"), "cgroup=\"/web\" cause=\"cpu\" culprit_cgroup=\"/\"");
	waits = sift_rows("offcpu --by cause --tid 101");
	assert_row(waits, "cause=\"disk\" total_ns=50000000 blocked_ns=50000000 runnable_ns=0 waits=1");
	assert_row(waits, "cause=\"cpu\" total_ns=8000000 runnable_ns=8000000");
	assert_text(
		column(rows_where(sift_rows("offcpu --by cause --tid 102 --interval 40ms"), "cause=\"disk\""),
	               "total_ns"),
		"38100000 11900000");
	assert_contains(sift_ok("flamegraph --wall --by cause --tid 101").out,
	                "alpha;[disk, off-CPU] 50000000\n");
	assert_text(column(sift_rows("sql 'SELECT dur_ns FROM why(101, 1000000, 74000000)'"), "dur_ns"),
	            "50000000 9000000 8000000 7000000");
}

TEST(the_function_joins_to_windows_however_they_are_typed)
{
	struct rows rows;

	write_chain(DISKS_TIMER);
	write_text(
		"q.sql",
		"WITH slow(id, tid, start, dur) AS (VALUES (1, '102', '2000000', 0.05 * 1e9), (2, 999, 5, 7),"
		" (3, NULL, 1, 1), (4, 101, 1000000, 0), (5, 101, 0, 100))"
		" SELECT id, cause, dur_ns, window_dur_ns FROM slow, why(slow.tid, start, dur)");
	rows = sift_rows("sql -f q.sql");
	assert_text(column(rows, "id"), "1 2 5");
	assert_text(column(rows, "cause"), "\"disk\" \"unknown\" \"unknown\"");
	assert_text(column(rows, "dur_ns"), column(rows, "window_dur_ns"));
	assert_row(sift_rows("sql 'SELECT sum(a.dur_ns) AS a, count(*) AS n FROM why(101, 1e6, 74e6) a, "
	                     "why(102, 1e6, 2e6) b'"),
	           "a=148000000 n=8");
	assert_refused(sift("sql 'SELECT * FROM why(101, 5)'"), 2, "why() takes a tid, a start and a length");
	assert_refused(sift("sql 'SELECT * FROM why(101, 5, -1)'"), 2, "'-1' is no length");
}

TEST(the_function_needs_a_recording_which_may_be_attached)
{
	write_chain(DISKS_TIMER);
	sift_ok("export -o x.db");
	assert_refused(sift("sql -i x.db 'SELECT * FROM why(101, 5, 1)'"), 1,
	               "needs a recording, not a database");
	assert_row(sift_rows("sql -i x.db --attach r=perf.data 'SELECT cause FROM why(102, 3e6, 5)'"),
	           "cause=\"disk\"");
	write_text("q.sql", "SELECT cause FROM why(101, 1000000030000, 5, 'other')");
	assert_row(sift_rows("sql --attach other=fixtures/wake-chain.data -f q.sql"), "cause=\"running\"");
	assert_refused(sift("sql -f q.sql"), 2, "no recording that is attached as 'other'");
}

/* A packet wakes alpha at 30 ms, in a softirq that beta raised, or that interrupted it. */
static void write_packet(enum context raised_in)
{
	struct writer *w = scene("irq:softirq_*");

	switch_tasks(w, MS(1), 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	FIRE(w, "irq:softirq_raise", AT(MS(30) - 2, 1, BETA.tid), SET("vec", NET_RX),
	     SET("common_flags", raised_in));
	FIRE(w, "irq:softirq_entry", AT(MS(30) - 1, 1, BETA.tid), SET("vec", NET_RX),
	     SET("common_flags", IN_SOFTIRQ));
	write_sched_waking(w, AT(MS(30), 1, BETA.tid), IN_SOFTIRQ, ALPHA, 0);
	FIRE(w, "irq:softirq_exit", AT(MS(30) + 1, 1, BETA.tid), SET("vec", NET_RX),
	     SET("common_flags", IN_SOFTIRQ));
	switch_tasks(w, MS(31), 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	finish(w, 40);
}

TEST(a_packet_leads_to_its_sender_only_if_that_is_on_this_machine)
{
	write_packet(IN_TASK);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(030)).at[0],
	              "cause=\"running\" tid=102 via=\"socket to beta (102)\"");
	write_packet(IN_HARDIRQ);
	assert_fields(only_row(sift_rows(ALPHA_FROM_1_TO(030))), "cause=\"network\" tid=101 dur_ns=29000000");
}

static void take_packets(struct writer *w, double ms, unsigned cpu, struct thread current,
                         struct thread woken)
{
	FIRE(w, "irq:softirq_entry", AT(MS(ms) - 1, cpu, current.tid), SET("vec", NET_RX),
	     SET("common_flags", IN_SOFTIRQ));
	write_sched_waking(w, AT(MS(ms), cpu, current.tid), IN_SOFTIRQ, woken, !cpu);
	FIRE(w, "irq:softirq_exit", AT(MS(ms) + 1, cpu, current.tid), SET("vec", NET_RX),
	     SET("common_flags", IN_SOFTIRQ));
}

/* beta's packet waits for ksoftirqd while gamma runs. If @is_answer, alpha's had woken beta. */
static void write_deferred_packet(bool is_answer)
{
	struct thread ksoftirqd = { 20, "ksoftirqd/1", 120 };
	struct writer *w = scene("irq:softirq_*");

	switch_tasks(w, MS(0.3), 1, BETA, STATE_SLEEPING, IDLE_THREAD);
	FIRE(w, "irq:softirq_raise", AT(MS(0.4), 0, ALPHA.tid), SET("vec", NET_RX),
	     SET("common_flags", is_answer ? IN_TASK : IN_HARDIRQ));
	take_packets(w, 0.5, 0, ALPHA, BETA);
	switch_tasks(w, MS(0.6), 1, IDLE_THREAD, STATE_RUNNING, BETA);
	switch_tasks(w, MS(1), 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
	FIRE(w, "irq:softirq_raise", AT(MS(27), 1, BETA.tid), SET("vec", NET_RX));
	switch_tasks(w, MS(28), 1, BETA, STATE_PREEMPTED, GAMMA);
	switch_tasks(w, MS(29), 1, GAMMA, STATE_SLEEPING, ksoftirqd);
	take_packets(w, 30, 1, ksoftirqd, ALPHA);
	switch_tasks(w, MS(31), 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	switch_tasks(w, MS(32), 1, ksoftirqd, STATE_SLEEPING, BETA);
	finish(w, 40);
}

TEST(a_deferred_packet_leads_to_its_sender_if_that_had_been_asked)
{
	write_deferred_packet(true);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(030)).at[0], "cause=\"running\" tid=102 dur_ns=26000000");
	write_deferred_packet(false);
	assert_fields(only_row(sift_rows(ALPHA_FROM_1_TO(030))), "cause=\"unknown\"");
}

/* In each of three periods of 100 ms, alpha runs for 10 and @rival for 90. With @has_quota, a timer expires 1
 * before its return. */
static void write_periods(const char *events, struct thread rival, bool has_quota)
{
	struct writer *w = scene(events);

	for (int ms = 0; ms < 300; ms += 100) {
		uint64_t function = has_quota ? QUOTA_TIMER : SLEEPERS_TIMER;

		switch_tasks(w, MS(ms + 10), 0, ALPHA, STATE_PREEMPTED, rival);
		if (events) {
			begin_timer(w, AT(MS(ms + 99), 1, BETA.tid), function);
			end_timer(w, AT(MS(ms + 99) + 1, 1, BETA.tid), function);
		}
		switch_tasks(w, MS(ms + 100), 0, rival, STATE_PREEMPTED, ALPHA);
	}
	finish(w, 305);
}

#define GZIP ((struct thread){ 104, "gzip", 139 })
#define THE_DELAYS "--tid 101 --kallsyms kallsyms"

TEST(a_weak_neighbour_is_not_blamed_for_a_quota)
{
	struct rows rows;

	write_periods(TIMERS, GZIP, true);
	rows = sift_rows(ALPHA_FROM_1_TO(300));
	assert_row(rows, "cause=\"throttled\" dur_ns=267000000 detail=\"/web\" culprit_tid=null stretches=3");
	assert_row(rows, "cause=\"cpu\" dur_ns=3000000 culprit_tid=104");
	assert_row(sift_rows("sched latency --by cgroup --kallsyms kallsyms"),
	           "cgroup=\"/web\" total_delay_ns=270000000 throttled_ns=267000000 throttles=3 "
	           "maybe_throttled_ns=0");
	assert_fields(sift_rows("sched why " THE_DELAYS).at[0], "dur_ns=90000000 throttled_ns=89000000");
	sift_ok("timeline -o page.html " THE_DELAYS);
	assert_contains(read_file("page.html").at, "throttled by the CPU quota of /web");
}

TEST(where_a_quota_cannot_be_ruled_out_nobody_is_blamed)
{
	write_periods(NULL, GZIP, true);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(300)).at[0],
	              "cause=\"unknown\" dur_ns=270000000 culprit_tid=null");
	assert_contains(sift_ok(ALPHA_FROM_1_TO(300)).out,
	                "throttling cannot be ruled out without timer events");
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=null");
	assert_text(column(sift_rows("sched why --table holders " THE_DELAYS), "tid"), "null null null");
}

TEST(one_long_time_slice_casts_doubt_only_on_itself)
{
	struct rows rows = sift_rows("why --by cause -i fixtures/sched-4cpu.data");

	require(number(assert_row(rows, "cause=\"unknown\""), "dur_ns") <
	                number(assert_row(rows, "cause=\"cpu\""), "dur_ns") / 8,
	        "a recording without any quota is mostly in doubt");
}

TEST(without_a_quota_the_holder_is_the_culprit)
{
	write_periods(TIMERS, GZIP, false);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(300)).at[0],
	              "cause=\"cpu\" dur_ns=270000000 culprit_tid=104");
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0");
	/* A real-time task needs no quota to keep another waiting, whatever timers there are. */
	write_periods(TIMERS, (struct thread){ 104, "urgent", 49 }, true);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(300)).at[0],
	              "cause=\"cpu\" dur_ns=270000000 culprit_tid=104");
}

static void expire(struct writer *w, double ms, unsigned cpu, struct thread task, uint64_t function)
{
	begin_timer(w, AT(MS(ms), cpu, task.tid), function);
	end_timer(w, AT(MS(ms) + 1, cpu, task.tid), function);
}

/* In each of ten periods of 12 ms, gzip has the CPU for 6. The quota's timer expires in @expiries of those.
 */
static void write_short_periods(int expiries)
{
	struct writer *w = scene(TIMERS);

	for (int i = 0; i < 10; i++) {
		switch_tasks(w, MS(12 * i + 6), 0, ALPHA, STATE_PREEMPTED, GZIP);
		expire(w, 12 * i + 11, 1, BETA, i < expiries ? QUOTA_TIMER : SLEEPERS_TIMER);
		switch_tasks(w, MS(12 * i + 12), 0, GZIP, STATE_PREEMPTED, ALPHA);
	}
	finish(w, 125);
}

TEST(throttles_as_short_as_time_slices_show_by_keeping_step_with_a_timer)
{
	write_short_periods(10);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=50000000 throttles=10");
	write_short_periods(5);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0 maybe_throttled_ns=0");
}

/* alpha returns 35 ms after each expiry, which is @ticks ticks of its CPU later. */
static void write_late_returns(int ticks)
{
	struct writer *w = scene(TIMERS);

	for (int ms = 0; ms < 600; ms += 100) {
		switch_tasks(w, MS(ms + 10), 0, ALPHA, STATE_PREEMPTED, GZIP);
		expire(w, ms + 50, 0, GZIP, TICK_TIMER);
		expire(w, ms + 65, 1, BETA, QUOTA_TIMER);
		for (int left = ticks - 1; left >= 0; left--)
			expire(w, ms + 99.9 - 4 * left, 0, GZIP, TICK_TIMER);
		switch_tasks(w, MS(ms + 100), 0, GZIP, STATE_PREEMPTED, ALPHA);
	}
	finish(w, 605);
}

TEST(a_return_at_the_next_tick_is_prompt_however_late_that_comes)
{
	write_late_returns(1);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=330000000 throttles=6");
	write_late_returns(8);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0");
}

/* alpha twice returns just after the timer; if @is_taken, so does a task of another cgroup, to an idle CPU.
 */
static void write_coincidences(bool is_taken)
{
	struct writer *w = scene(TIMERS);
	struct thread other = is_taken ? CAPPED : BETA;

	if (is_taken)
		switch_tasks(w, MS(1), 1, BETA, STATE_SLEEPING, CAPPED);
	for (int ms = 0; ms < 200; ms += 100) {
		switch_tasks(w, MS(ms + 10), 0, ALPHA, STATE_PREEMPTED, GAMMA);
		if (is_taken)
			switch_tasks(w, MS(ms + 20), 1, CAPPED, STATE_PREEMPTED, IDLE_THREAD);
		expire(w, ms + 95, 0, GAMMA, QUOTA_TIMER);
		if (is_taken)
			switch_tasks(w, MS(ms + 96), 1, IDLE_THREAD, STATE_RUNNING, CAPPED);
		switch_tasks(w, MS(ms + 100), 0, GAMMA, STATE_PREEMPTED, ALPHA);
	}
	switch_tasks(w, MS(205), 1, other, STATE_SLEEPING, IDLE_THREAD);
	writer_close(w);
}

TEST(the_timer_of_a_strangers_quota_explains_nothing)
{
	write_coincidences(false);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(200)).at[0], "cause=\"throttled\"");
	write_coincidences(true);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(200)).at[0],
	              "cause=\"cpu\" dur_ns=180000000 culprit_tid=103");
}

TEST(a_frequent_timer_is_near_the_end_of_any_delay)
{
	struct writer *w = scene(TIMERS);

	switch_tasks(w, MS(10), 0, ALPHA, STATE_PREEMPTED, GZIP);
	for (int ms = 15; ms < 100; ms += 20)
		expire(w, ms, 1, BETA, QUOTA_TIMER);
	switch_tasks(w, MS(100), 0, GZIP, STATE_PREEMPTED, ALPHA);
	finish(w, 105);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0 maybe_throttled_ns=85000000");
}

TEST(one_short_delay_that_ends_after_a_frequent_timer_proves_no_quota)
{
	struct writer *w = scene(TIMERS);

	expire(w, 5, 1, BETA, QUOTA_TIMER);
	switch_tasks(w, MS(10), 0, ALPHA, STATE_PREEMPTED, GZIP);
	expire(w, 25, 1, BETA, QUOTA_TIMER);
	switch_tasks(w, MS(29), 0, GZIP, STATE_PREEMPTED, ALPHA);
	finish(w, 35);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0 maybe_throttled_ns=15000000");
}

static void write_realtime_giving_way(const char *release)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct thread urgent = { 101, "alpha", 49 };

	writer_add_sched_events(w, SCHED_USUAL);
	writer_add_tracepoints(w, TIMERS, 0);
	put_feature_text(writer_add_feature(w, FEATURE_OSRELEASE), release);
	switch_tasks(w, MS(1), 0, IDLE_THREAD, STATE_RUNNING, urgent);
	switch_tasks(w, MS(10), 0, urgent, STATE_PREEMPTED, GAMMA);
	switch_tasks(w, MS(60), 0, GAMMA, STATE_PREEMPTED, urgent);
	writer_close(w);
}

TEST(the_fair_server_is_no_quota)
{
	write_realtime_giving_way("6.1.0-18-amd64");
	assert_fields(sift_rows("why").at[0], "cause=\"throttled\" dur_ns=50000000");
	write_realtime_giving_way("6.12.9");
	assert_fields(sift_rows("why").at[0], "cause=\"cpu\" dur_ns=50000000 culprit_tid=103");
}

TEST(a_wakeup_that_takes_long_to_reach_the_queue_proves_no_quota)
{
	struct writer *w = scene(TIMERS);

	switch_tasks(w, MS(1), 0, ALPHA, STATE_SLEEPING, GAMMA);
	write_sched_waking(w, AT(MS(2), 1, BETA.tid), IN_TASK, ALPHA, 0);
	switch_tasks(w, MS(25), 0, GAMMA, STATE_SLEEPING, IDLE_THREAD);
	expire(w, 40, 1, BETA, QUOTA_TIMER);
	switch_tasks(w, MS(60), 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	finish(w, 70);
	assert_row(sift_rows("sched latency " THE_DELAYS), "total_delay_ns=58000000 throttled_ns=0");
}

/* Twice, alpha is woken, is on the queue of an idle CPU @lag_ms later, and runs just after a quota's timer.
 */
static void write_slow_wakeups(double lag_ms)
{
	struct writer *w = scene_with(SCHED_USUAL | SCHED_WAKEUP, TIMERS);

	for (int ms = 0; ms < 200; ms += 100) {
		switch_tasks(w, MS(ms + 5), 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
		write_sched_waking(w, AT(MS(ms + 10), 1, BETA.tid), IN_TASK, ALPHA, 0);
		write_sched_wakeup(w, AT(MS(ms + 10 + lag_ms), 0, 0), IN_HARDIRQ, ALPHA, 0);
		expire(w, ms + 99.5, 0, IDLE_THREAD, QUOTA_TIMER);
		switch_tasks(w, MS(ms + 100), 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	}
	finish(w, 205);
}

TEST(a_cpu_that_is_late_to_queue_a_task_was_held_up_by_no_quota)
{
	write_slow_wakeups(0.1);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(200)).at[0], "cause=\"throttled\" dur_ns=179000000");
	write_slow_wakeups(89);
	assert_fields(sift_rows(ALPHA_FROM_1_TO(200)).at[0], "cause=\"wakeup\"");
}

/* gzip has the CPU for 90 ms, with a tick every @tick_ms. At the last, a quota's timer expires too. */
static void write_ticks(int tick_ms)
{
	struct writer *w = scene(TIMERS);

	expire(w, 9, 0, ALPHA, TICK_TIMER);
	switch_tasks(w, MS(10), 0, ALPHA, STATE_PREEMPTED, GZIP);
	for (int ms = 9 + tick_ms; ms < 100; ms += tick_ms)
		expire(w, ms, 0, GZIP, TICK_TIMER);
	expire(w, 99.5, 0, GZIP, QUOTA_TIMER);
	switch_tasks(w, MS(100), 0, GZIP, STATE_PREEMPTED, ALPHA);
	finish(w, 105);
}

TEST(a_timer_that_expires_when_a_cpu_has_stood_still_proves_no_quota)
{
	write_ticks(10);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=89500000");
	write_ticks(90);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0 maybe_throttled_ns=89500000");
}

/* The same twice, but alpha is woken while gzip has the CPU. */
static void write_ticks_after_wakeups(int tick_ms)
{
	struct writer *w = scene(TIMERS);

	for (int ms = 0; ms < 200; ms += 100) {
		expire(w, ms + 9, 0, ALPHA, TICK_TIMER);
		switch_tasks(w, MS(ms + 9.5), 0, ALPHA, STATE_SLEEPING, GZIP);
		write_sched_waking(w, AT(MS(ms + 10), 1, BETA.tid), IN_TASK, ALPHA, 0);
		for (int tick = 9 + tick_ms; tick < 100; tick += tick_ms)
			expire(w, ms + tick, 0, GZIP, TICK_TIMER);
		expire(w, ms + 99.5, 0, GZIP, QUOTA_TIMER);
		switch_tasks(w, MS(ms + 100), 0, GZIP, STATE_PREEMPTED, ALPHA);
	}
	finish(w, 205);
}

TEST(a_task_that_is_woken_onto_a_cpu_that_stands_still_proves_no_quota)
{
	write_ticks_after_wakeups(10);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=179000000");
	write_ticks_after_wakeups(90);
	assert_row(sift_rows("sched latency " THE_DELAYS), "throttled_ns=0");
}

TEST(a_sleep_that_nothing_explains_is_unknown_and_says_what_to_record)
{
	struct writer *w = scene(NULL);

	switch_tasks(w, MS(1), 0, ALPHA, STATE_UNINTERRUPTIBLE, IDLE_THREAD);
	wake(w, MS(30), 0, ALPHA);
	switch_tasks(w, MS(31), 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	finish(w, 40);
	assert_text(column(sift_rows(ALPHA_FROM_1_TO(031)), "cause"), "\"unknown\" \"wakeup\"");
	assert_contains(field(sift_rows(ALPHA_FROM_1_TO(031)).at[0], "detail"), "record");
}

TEST(mistakes_in_the_options_are_named)
{
	write_chain(DISKS_TIMER);
	assert_refused(sift("why --causes dsik"), 2, "disk");
	assert_refused(sift("why --by cause --table stalls"), 2, "--by means --table sums");
	assert_refused(sift("why 101"), 2, "a thread with --tid");
	assert_refused(sift("why --tid 999"), 1, "999");
}
