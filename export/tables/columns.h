/* Columns that mean the same in many tables. Each takes more settings, such as SIFT_HIDDEN. */
#pragma once

#include "export/table.h"

/* clang-format off */
#define COLUMN_TIME(...)	SIFT_COLUMN("time_ns", UINT, "when it happened, in trace time", __VA_ARGS__)
#define COLUMN_CPU(...)		SIFT_COLUMN("cpu", INT, "the CPU", __VA_ARGS__)
#define COLUMN_PID(...)		SIFT_COLUMN("pid", INT, "the process id", __VA_ARGS__)
#define COLUMN_TID(...)		SIFT_COLUMN("tid", INT, "the thread id", __VA_ARGS__)
#define COLUMN_TASK_ID(...)	SIFT_COLUMN("task_id", UINT, "tells apart the tasks that have used one tid", __VA_ARGS__)
#define COLUMN_EVENT(...)	SIFT_COLUMN("event", TEXT, "the event's name", __VA_ARGS__)
/* clang-format on */

/* A time or a duration, where 0 means unknown. */
static inline struct sift_value sift_time(uint64_t ns)
{
	return sift_if(ns, sift_uint(ns));
}

/* Id 0 means "unknown" in perf's tables, so ours start at 1. */
#define sift_task_id(task) sift_uint((task)->index + UINT64_C(1))
