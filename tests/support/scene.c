#include "tests/support/scene.h"

struct event clock_event(uint64_t sample_type)
{
	struct event event = { .name = "cpu-clock" };

	event.attr.type = PERF_TYPE_SOFTWARE;
	event.attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event.attr.sample_period = 250000;
	event.attr.sample_type = sample_type;
	event.attr.sample_id_all = 1;
	return event;
}

struct writer *clock_scene(const struct writer_options *options)
{
	struct writer *w = writer_open("perf.data", options);
	struct event event = clock_event(SAMPLE_USUAL);

	writer_add_event(w, &event);
	return w;
}

void tick(struct writer *w, uint64_t time, unsigned cpu, uint64_t label)
{
	write_sample(w, 0, AT(time, cpu, ALPHA.tid), &(struct sample){ .ip = 0x401000, .period = label });
}

struct writer *sched_scene(enum form form)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .form = form, .cpus = 4 });

	writer_add_sched_events(w, SCHED_USUAL);
	return w;
}

void wake(struct writer *w, uint64_t time, unsigned cpu, struct thread task)
{
	write_sched_waking(w, AT(time, cpu, 0), IN_HARDIRQ, task, cpu);
}

void switch_tasks(struct writer *w, uint64_t time, unsigned cpu, struct thread prev, enum task_state state,
                  struct thread next)
{
	write_sched_switch(w, AT(time, cpu, prev.tid), prev, state, next);
}

void visit(struct writer *w, uint64_t time, unsigned cpu, struct thread task, uint64_t delay_ns,
           uint64_t run_ns)
{
	wake(w, time, cpu, task);
	switch_tasks(w, time + delay_ns, cpu, IDLE_THREAD, STATE_RUNNING, task);
	switch_tasks(w, time + delay_ns + run_ns, cpu, task, STATE_SLEEPING, IDLE_THREAD);
}
