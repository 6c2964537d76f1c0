/* The fields of a sample that follow its period. Those that its event does not record are zero or empty.
 * Arrays stay in the file. */
#pragma once

#include "reader/header/attr.h"

/* Counter values, as PERF_SAMPLE_READ and READ records have them. */
struct sift_counters {
	uint64_t time_enabled, time_running;
	uint32_t count;
	uint8_t stride, id_at, lost_at; /* in words; a position of 0 means absent */
	struct sift_words words;
};

struct sift_counter {
	uint64_t value, id, lost; /* the value is cumulative */
};

struct sift_branches {
	uint32_t count;
	uint64_t hw_index;
	struct sift_words words, counters;
};

struct sift_branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_tx, aborted;
	uint16_t cycles;
	uint8_t type, speculation, new_type, privilege;
};

struct sift_registers {
	uint64_t abi; /* 0 if none were taken, 1 for a 32-bit task, 2 for a 64-bit one */
	uint64_t mask;
	struct sift_words values; /* one for each bit of the mask, from the lowest */
};

struct sift_sample {
	struct sift_bytes raw;
	struct sift_words callchain; /* innermost first, with context markers */
	struct sift_counters counters;
	struct sift_branches branches;
	struct sift_registers user_regs, interrupt_regs;
	struct sift_bytes user_stack; /* the part that the kernel filled */
	uint64_t weight;
	uint16_t weight2, weight3;
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct sift_bytes aux;
	uint64_t stack_id; /* of its call chain in the header's stack table; or 0 */
};

/* Reads the fields that follow the period. It sets just those in the attr's sample_type. */
void sift_sample_read_tail(struct sift_sample *sample, struct sift_cursor *c, const struct sift_attr *attr);

struct sift_counters sift_take_counters(struct sift_cursor *c, uint64_t read_format);
struct sift_counter sift_counter_at(const struct sift_counters *counters, uint32_t index);
/* Index 0 is the newest branch. */
struct sift_branch sift_branch_at(const struct sift_branches *branches, uint32_t index);
