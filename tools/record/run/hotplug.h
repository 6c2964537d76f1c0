/*
 * Follows CPUs that come online or go offline, as all but one do in a suspend.
 *
 * A task's counters can be opened for a CPU that is offline, and need no care. Those on a whole CPU cannot,
 * and the kernel ends them, for good and without a word, some time before the CPU stops. So they are opened
 * anew when it is back. Until then, and while it is on its way out, the CPU runs unseen.
 */
#pragma once

#include "tools/record/run/target.h"

struct sift_run;

/* What a recorder adds to the counters. All zeros is nothing. Times are on CLOCK_MONOTONIC. */
struct sift_hotplug_client {
	void *context;
	bool needs_every_cpu; /* `equip` is due whenever a CPU returns, even if the counters need no care */
	/* Gives buffers to the counters of @cpu that lack them. Returns 0, or -1 with the session's error
	 * set. */
	int (*equip)(void *context, int32_t cpu);
	/* @cpu runs unseen from @ns or, if that is 0, from its last record. */
	void (*begin_gap)(void *context, int32_t cpu, uint64_t ns);
	/* It did until @ns. Another call extends the gap. */
	void (*end_gap)(void *context, int32_t cpu, uint64_t ns);
};

struct sift_watched_cpu {
	int32_t number;
	enum {
		SIFT_CPU_OFFLINE,
		SIFT_CPU_UNSEEN,
		SIFT_CPU_SEEN,
	} state;
	uint64_t since_ns; /* when it was last known to be offline or seen, or else when its gap was last
	                      ended */
	int sentinel[2]; /* a group of our own, which the kernel breaks up when it ends the counters; or -1 */
	bool is_ready;   /* the counters of tasks have their buffer */
	bool was_unseen, was_refused;
};

/* All zeros watches nothing. */
struct sift_hotplug {
	struct sift_hotplug_client client;
	SIFT_VEC(struct sift_watched_cpu) cpus;
	sift_cpu_list online, present;
	bool expects_one;    /* a CPU that is present is not seen */
	size_t uevents;      /* the index of their socket among the run's polls; 0 if there is none */
	uint64_t checked_ns; /* when the sentinels were */
	uint64_t unseen_ns;  /* at most, over all CPUs, while the events were enabled */
};

/* These two return 0, or -1 with the session's error set. The first comes before the counters are opened. */
int sift_hotplug_open(struct sift_run *run);
/* Once the CPUs that are online have their buffers. */
int sift_hotplug_start(struct sift_run *run);
/* How long a wait may last. Every one is to be followed by a check. */
uint64_t sift_hotplug_timeout_ns(const struct sift_run *run);
void sift_hotplug_check(struct sift_run *run);
/* Once the run has stopped: ends the gaps, and warns of them. */
void sift_hotplug_finish(struct sift_run *run);
void sift_hotplug_free(struct sift_run *run);
