/* Fills perf's threads, comms and comm_threads: with the tasks and names that other rows refer to. */
#pragma once

#include "decode/analyses/perf_tables.h"
#include "decode/pass/pass.h"

/* All zeros is empty. */
struct sift_threads {
	SIFT_VEC(struct sift_thread_entry) by_task;
	SIFT_VEC(uint32_t) comm_ids; /* by name; 0 until it is used */
	SIFT_VEC(struct sift_comm_entry) comms;
	SIFT_VEC(struct sift_comm_link) links;
	bool has_calls;
};

/*
 * Notes that a row refers to @task. Returns the comm_id for that row, or 0 when out of memory. @marks_exec
 * says whether the recording's COMM records tell an exec from a change of name.
 */
uint32_t sift_threads_use(struct sift_threads *threads, const struct sift_task *task, bool marks_exec);

/* Notes that a row of `calls` has this comm_id. */
void sift_threads_note_calls(struct sift_threads *threads, uint32_t comm_id);

/* Puts all rows, after the last event.  */
int sift_threads_put(const struct sift_threads *threads, struct sift_pass *pass);
void sift_threads_free(struct sift_threads *threads);
