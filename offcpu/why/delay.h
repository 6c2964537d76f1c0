/* Why a runnable task did not run: a quota held it back, or another had its CPU, or nobody did. */
#pragma once

#include "offcpu/why/critical_path.h"

struct sift_delay_part {
	uint64_t start_ns, end_ns;
	int32_t cpu;         /* that it waited for; -1 if unknown */
	enum sift_why cause; /* cpu, wakeup, throttled or unknown */
	enum sift_evidence evidence;
	const struct sift_task *culprit; /* for cpu, */
	int32_t prio;                    /* with its priority */
	const char *quota;               /* for throttled: whose it was; NULL if unknown */
};

typedef bool sift_delay_visitor(void *context, const struct sift_delay_part *part);

/* Gives @visit the parts that tile @window, which lies in the delay of @wait, until it returns false. */
bool sift_delay_walk(struct sift_history *history, struct sift_stretch window,
                     const struct sift_past_wait *wait, sift_delay_visitor *visit, void *context);

/* How often the task was moved during the delay of @wait. */
uint32_t sift_delay_migrations(struct sift_history *history, const struct sift_task *task,
                               const struct sift_past_wait *wait);
/* How much of that time @cpu was idle. */
uint64_t sift_cpu_idle_ns(struct sift_history *history, int32_t cpu, uint64_t start_ns, uint64_t end_ns);
