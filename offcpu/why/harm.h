/* Which waits hurt, and how much. Most threads that sleep just have nothing to do. */
#pragma once

#include "offcpu/why/explanation.h"

#define SIFT_WHY_BIT(cause) (1U << SIFT_WHY_##cause)
#define SIFT_HARMFUL_CAUSES                                                                       \
	(SIFT_WHY_BIT(IRQ) | SIFT_WHY_BIT(CPU) | SIFT_WHY_BIT(WAKEUP) | SIFT_WHY_BIT(THROTTLED) | \
	 SIFT_WHY_BIT(DISK) | SIFT_WHY_BIT(MEMORY) | SIFT_WHY_BIT(STOPPED))

/* Set the members before the first blank line, leave the rest zero, and start it. */
struct sift_harm_meter {
	struct sift_explainer *explainer;
	unsigned causes;              /* a bit for each that counts; 0 for the harmful ones */
	const struct sift_task *root; /* if set, only it and its descendants are selected */
	uint64_t least_ns;            /* a harm below this need not be exact */

	SIFT_VEC(bool) is_selected; /* by task */
	struct sift_accountant accountant;
};

/* These return 0 or -1. */
int sift_harm_meter_start(struct sift_harm_meter *meter);

/* Whether the filter selects the task at that time, and any of @window; if so, clips it. */
bool sift_harm_selects(const struct sift_harm_meter *meter, struct sift_stretch *window, int32_t cpu);
bool sift_harm_counts(const struct sift_harm_meter *meter, const struct sift_blame *blame);
/* Sets *@ns to the harm of @window, which is part of @wait. Narrows it to the delay if the sleep was idle. */
int sift_harm_measure(struct sift_harm_meter *meter, const struct sift_past_wait *wait,
                      struct sift_stretch *window, uint64_t *ns);
void sift_harm_meter_free(struct sift_harm_meter *meter);
