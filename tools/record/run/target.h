/* What is measured: some threads wherever they run, or all that runs on some CPUs. */
#pragma once

#include "tools/record/host/probe.h"
#include "tools/record/run/cpus.h"
#include "tools/session.h"

struct sift_target_thread {
	int32_t pid, tid;
};

typedef SIFT_VEC(struct sift_target_thread) sift_thread_list;

/* All zeros is empty. */
struct sift_target {
	enum {
		SIFT_TARGET_WORKLOAD,
		SIFT_TARGET_PROCESSES, /* -p, perhaps with -t; or -u */
		SIFT_TARGET_THREADS,   /* -t */
		SIFT_TARGET_CPUS,      /* -a, -C, or nothing at all */
	} kind;
	sift_thread_list threads;       /* the workload is added when it is forked */
	SIFT_VEC(int32_t) pids;         /* of -p or -u */
	sift_cpu_list online, possible; /* at the start */
	sift_cpu_list cpus;             /* those that -C chose, or else all that are possible */
	sift_cpu_list likely;           /* those on which the counters of tasks are opened */
	bool inherits;                  /* tasks that the threads start are measured too */
	/* A thread gets one counter, not one for each CPU. The kernel gives that no buffer if it inherits. */
	bool per_thread;
};

/* Acts on --all-cpus, --cpu, --pid, --tid, --uid, --per-thread and --no-inherit. */
int sift_target_choose(struct sift_target *target, struct sift_session *session);
/*
 * Adds the threads that the processes have started since, if such are to be followed. Returns 1 if there were
 * any, 0, or -1.
 */
int sift_target_refresh(struct sift_target *target, struct sift_error *err);
/* Whether any process or thread that was named has yet to exit. */
bool sift_target_lives(const struct sift_target *target, struct sift_probe *probe);
void sift_target_free(struct sift_target *target);

/* Appends those of the process @pid. False when out of memory. */
bool sift_threads_add(sift_thread_list *threads, int32_t pid);
/* Likewise the first thread of every process. */
bool sift_threads_add_leaders(sift_thread_list *threads);
/* By pid and tid, and without repeats: a thread that was named twice would be counted twice. */
void sift_threads_sort(sift_thread_list *threads);
