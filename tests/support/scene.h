/* Shorthand for the small traces that tests write. Each goes to perf.data; end it with writer_close(). */
#pragma once

#include "tests/gen/sched_events.h"

#define ALPHA ((struct thread){ 101, "alpha", 120 })
#define BETA ((struct thread){ 102, "beta", 120 })
#define GAMMA ((struct thread){ 103, "gamma", 120 })

/* Its one event, number 0, is cpu-clock. @options may be NULL. */
struct writer *clock_scene(const struct writer_options *options);
struct event clock_event(uint64_t sample_type);
/* A cpu-clock sample of alpha. Its period is @label, by which a test can tell it from others. */
void tick(struct writer *w, uint64_t time, unsigned cpu, uint64_t label);

/* Has the events of `perf sched record`, on 4 CPUs. */
struct writer *sched_scene(enum form form);
/* A timer interrupt on an idle CPU wakes @task. */
void wake(struct writer *w, uint64_t time, unsigned cpu, struct thread task);
void switch_tasks(struct writer *w, uint64_t time, unsigned cpu, struct thread prev, enum task_state state,
                  struct thread next);
/* On an idle CPU, @task is woken at @time, waits for @delay_ns, runs for @run_ns and sleeps again. */
void visit(struct writer *w, uint64_t time, unsigned cpu, struct thread task, uint64_t delay_ns,
           uint64_t run_ns);
