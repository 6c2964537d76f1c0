/* Interrupt handlers, softirqs, vectors and work items, as spans. The task of each is the one that it ran in.
 */
#pragma once

#include "decode/spans/spans.h"

enum sift_interrupt_label {
	SIFT_INTERRUPT_KIND, /* one of the texts below */
};

enum sift_interrupt_figure {
	SIFT_INTERRUPT_SELF_NS,
	SIFT_INTERRUPT_WAIT_NS,
	SIFT_INTERRUPT_NUMBER,
};

extern const char sift_irq_kind[], sift_softirq_kind[], sift_vector_kind[], sift_work_kind[];

extern const struct sift_span_family sift_interrupt_family;
extern const struct sift_table sift_interrupt_tables[SIFT_SPAN_TABLES];
extern const struct sift_analysis sift_interrupts_analysis;

static inline bool sift_span_is_work(const struct sift_span *span)
{
	return span->labels[SIFT_INTERRUPT_KIND] == sift_work_kind;
}

/* The innermost that is under way on @cpu, other than a task's work item; NULL if none is known to be. */
const struct sift_open_span *sift_interrupt_on(const struct sift_spans *interrupts, int32_t cpu);
