/* Whose doing a wakeup is. The kernel may fire sched_wakeup on the task's CPU, far from the waker. */
#include "tests/support/test.h"

#define HANDLER_FORMAT \
	"\tfield:char name[8];\toffset:8;\tsize:8;\tsigned:1;\n\nprint fmt: \"name=%s\", REC->name\n"
#define UNKNOWN "waker_kind=null waker_tid=null"

enum {
	ENTRY_ID = 900,
	EXIT_ID
};

static void add_handler_event(struct writer *w, const char *name, unsigned id)
{
	struct event event = { .name = name, .format = HANDLER_FORMAT };

	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = id;
	event.attr.sample_type = SAMPLE_USUAL | PERF_SAMPLE_RAW;
	event.attr.sample_id_all = 1;
	writer_add_event(w, &event);
}

static void write_handler(struct writer *w, uint64_t time, unsigned id, const char *name)
{
	struct bytes *raw = tracepoint_begin(w, id, IN_HARDIRQ, 0);
	int event = writer_find_event(w, id == ENTRY_ID ? "irq:irq_handler_entry" : "irq:irq_handler_exit");

	put_chars(raw, name, 8);
	write_sample(w, event, AT(time, 0, 0), &(struct sample){ .raw = raw });
}

/* Alpha runs on CPU 0 from 100. */
static struct writer *scene(unsigned cpus, unsigned wakeups)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = cpus });

	writer_add_sched_events(w, SCHED_SWITCH | wakeups);
	add_handler_event(w, "irq:irq_handler_entry", ENTRY_ID);
	add_handler_event(w, "irq:irq_handler_exit", EXIT_ID);
	switch_tasks(w, 100, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	return w;
}

static void fall_asleep(struct writer *w)
{
	switch_tasks(w, 1000, 0, ALPHA, STATE_SLEEPING, IDLE_THREAD);
}

/* The wakeup was at 2000. Every command must agree. */
static void assert_waker(struct writer *w, const char *waker)
{
	switch_tasks(w, 2300, 0, IDLE_THREAD, STATE_RUNNING, ALPHA);
	writer_close(w);
	assert_row(sift_rows("sql 'SELECT * FROM sched_delays'"), "tid=101 dur_ns=300 cause=\"wakeup\" %s",
	           waker);
	assert_row(sift_rows("offcpu --list"), "tid=101 blocked_ns=1000 %s", waker);
	assert_row(sift_rows("sched why"), "tid=101 %s", waker);
}

TEST(an_interrupt_on_the_tasks_own_cpu_may_only_deliver_the_wakeup)
{
	static const enum context contexts[] = { IN_HARDIRQ, IN_TASK /* of the idle loop */ };

	for (size_t i = 0; i < COUNT(contexts); i++) {
		struct writer *w = scene(2, SCHED_WAKEUP);

		fall_asleep(w);
		write_sched_wakeup(w, AT(2000, 0, 0), contexts[i], ALPHA, 0);
		assert_waker(w, UNKNOWN);
		assert_row(sift_rows("sched timehist -w"), "kind=\"wakeup\" " UNKNOWN);
		assert_contains(sift_ok("sched why").out, "an unknown waker; record sched:sched_waking");
	}
}

TEST(any_other_context_is_the_wakers)
{
	static const struct {
		unsigned cpus, cpu, tid;
		enum context context;
		const char *waker;
	} cases[] = {
		{ 2, 1, 102, IN_HARDIRQ, "waker_kind=\"irq\" waker_tid=null" },
		{ 1, 0, 0, IN_HARDIRQ, "waker_kind=\"irq\" waker_tid=null" },
		{ 2, 0, 0, IN_SOFTIRQ, "waker_kind=\"softirq\" waker_tid=null" },
		{ 2, 1, 102, IN_TASK, "waker_kind=\"task\" waker_tid=102" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = scene(cases[i].cpus, SCHED_WAKEUP);

		test_case("case %zu", i);
		fall_asleep(w);
		write_sched_wakeup(w, AT(2000, cases[i].cpu, cases[i].tid), cases[i].context, ALPHA, 0);
		assert_waker(w, cases[i].waker);
	}
}

TEST(a_devices_handler_proves_that_the_interrupt_is_the_waker)
{
	static const struct {
		const char *name, *waker;
		bool has_ended;
	} cases[] = { { "nvme0q1", "waker_kind=\"irq\"", false },
		      { "nvme0q1", UNKNOWN, true },
		      { "IPI", UNKNOWN, false } };

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct writer *w = scene(2, SCHED_WAKEUP);

		test_case("case %zu", i);
		fall_asleep(w);
		write_handler(w, 1500, ENTRY_ID, cases[i].name);
		if (cases[i].has_ended)
			write_handler(w, 1600, EXIT_ID, "");
		write_sched_wakeup(w, AT(2000, 0, 0), IN_HARDIRQ, ALPHA, 0);
		assert_waker(w, cases[i].waker);
	}
}

TEST(a_sched_waking_just_before_the_switch_out_names_the_waker)
{
	struct writer *w = scene(2, SCHED_WAKING | SCHED_WAKEUP);

	write_sched_waking(w, AT(900, 1, BETA.tid), IN_TASK, ALPHA, 0);
	fall_asleep(w);
	write_sched_wakeup(w, AT(2000, 0, 0), IN_HARDIRQ, ALPHA, 0);
	assert_waker(w, "waker_kind=\"task\" waker_tid=102");
}

TEST(but_not_one_that_found_the_task_awake)
{
	struct writer *w = scene(2, SCHED_WAKING | SCHED_WAKEUP);

	write_sched_waking(w, AT(800, 1, BETA.tid), IN_TASK, ALPHA, 0);
	write_sched_wakeup(w, AT(810, 1, BETA.tid), IN_TASK, ALPHA, 0);
	fall_asleep(w);
	write_sched_wakeup(w, AT(2000, 0, 0), IN_HARDIRQ, ALPHA, 0);
	assert_waker(w, UNKNOWN);
}
