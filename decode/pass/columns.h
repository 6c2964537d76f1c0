/* Columns that mean the same in many tables. Each takes more settings, such as SIFT_HIDDEN. */
#pragma once

#include "decode/pass/table.h"
#include "decode/tasks/tasks.h"

/* clang-format off */
#define COLUMN_TIME(...)	SIFT_COLUMN("time_ns", UINT, "when it happened, in trace time", __VA_ARGS__)
#define COLUMN_CPU(...)		SIFT_COLUMN("cpu", INT, "the CPU", __VA_ARGS__)
#define COLUMN_PID(...)		SIFT_COLUMN("pid", INT, "the process id", __VA_ARGS__)
#define COLUMN_TID(...)		SIFT_COLUMN("tid", INT, "the thread id", __VA_ARGS__)
#define COLUMN_TASK_ID(...)	SIFT_COLUMN("task_id", UINT, "tells apart the tasks that have used one tid", __VA_ARGS__)
#define COLUMN_EVENT(...)	SIFT_COLUMN("event", TEXT, "the event's name", __VA_ARGS__)
#define COLUMN_CGROUP(...)	SIFT_COLUMN("cgroup", TEXT, "the task's cgroup at the time; null unless recorded with --all-cgroups", __VA_ARGS__)
#define COLUMN_FRAMES(name, ...) SIFT_COLUMN(name, LIST, __VA_ARGS__, .members = &sift_frame_members)
/* clang-format on */

/* Of the frames that stack_cells.h makes. */
extern const struct sift_table sift_frame_members;

/* A time or a duration, where 0 means unknown. */
static inline struct sift_value sift_time(uint64_t ns)
{
	return sift_if(ns, sift_uint(ns));
}

static inline struct sift_value sift_task_id(const struct sift_task *task)
{
	return sift_uint(task->id);
}

/* These two take NULL too. */
static inline struct sift_value sift_tid_of(const struct sift_task *task)
{
	return sift_if(task, sift_id(task->tid));
}

static inline struct sift_value sift_comm_of(const struct sift_task *task)
{
	return sift_if(task, sift_string(task->comm));
}
