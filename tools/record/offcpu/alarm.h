/* The recorder's side of the BPF program that judges the conditions of --dump-on. */
#pragma once

#include "tools/record/offcpu/conditions.h"
#include "tools/record/offcpu/program.h"

/* Starts with the first three members set. It must not move. */
struct sift_alarm {
	struct sift_conditions conditions;
	void (*take)(void *context, const struct sift_bpf_stall *stall);
	void *context;

	struct sift_bpf_program program;
	volatile struct sift_bpf_alarm *shared;
	const volatile struct sift_bpf_deadlines *deadlines;
	struct ring_buffer *stalls;
	uint64_t polled_ns; /* earlier deadlines have been dealt with */
};

/* Returns 0, or -1 and a reason that can follow "cannot use BPF: ". */
int sift_alarm_load(struct sift_alarm *alarm, struct sift_error *err);
/* It is readable when a stall waits to be taken. */
int sift_alarm_fd(const struct sift_alarm *alarm);
/* A service that restarts gets a new cgroup under its old name. This looks them up again. */
void sift_alarm_follow_cgroups(struct sift_alarm *alarm);
/* Has the kernel tell of the stalls that go on and that it has not told of yet. It costs little if there are
 * none. */
void sift_alarm_poll(struct sift_alarm *alarm);
/* Passes what the kernel has told to `take`. */
void sift_alarm_drain(struct sift_alarm *alarm);
void sift_alarm_free(struct sift_alarm *alarm);
