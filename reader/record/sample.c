#include "reader/record/sample.h"

static uint64_t take_if(struct sift_cursor *c, bool present)
{
	return present ? sift_take_u64(c) : 0;
}

static struct sift_words take_entries(struct sift_cursor *c, uint64_t count, unsigned words_each)
{
	/* Any count that is clamped here overruns anyway. */
	return sift_take_words(c, sift_min(count, UINT32_MAX) * words_each);
}

/* A group is {count, times, {value, id, lost}...}, but a lone counter is {value, times, id, lost}. */
struct sift_counters sift_take_counters(struct sift_cursor *c, uint64_t read_format)
{
	bool group = read_format & SIFT_READ_GROUP;
	struct sift_cursor lone = *c;
	uint64_t count = sift_take_u64(c);
	struct sift_counters counters = { .stride = 1 };

	counters.time_enabled = take_if(c, read_format & SIFT_READ_TIME_ENABLED);
	counters.time_running = take_if(c, read_format & SIFT_READ_TIME_RUNNING);
	if (!group) {
		counters.stride +=
			__builtin_popcount(read_format & (SIFT_READ_TIME_ENABLED | SIFT_READ_TIME_RUNNING));
		count = 1;
		*c = lone;
	}
	counters.id_at = read_format & SIFT_READ_ID ? counters.stride++ : 0;
	counters.lost_at = read_format & SIFT_READ_LOST ? counters.stride++ : 0;
	counters.words = take_entries(c, count, counters.stride);
	counters.count = counters.words.count / counters.stride;
	return counters;
}

struct sift_counter sift_counter_at(const struct sift_counters *counters, uint32_t index)
{
	size_t first = (size_t)index * counters->stride;

	return (struct sift_counter){
		.value = sift_word(counters->words, first),
		.id = counters->id_at ? sift_word(counters->words, first + counters->id_at) : 0,
		.lost = counters->lost_at ? sift_word(counters->words, first + counters->lost_at) : 0,
	};
}

static struct sift_branches take_branches(struct sift_cursor *c, const struct sift_attr *attr)
{
	uint64_t count = sift_take_u64(c);
	struct sift_branches branches = { 0 };

	branches.hw_index = take_if(c, attr->branch_sample_type & SIFT_BRANCH_HW_INDEX);
	branches.words = take_entries(c, count, 3);
	branches.count = branches.words.count / 3;
	if (attr->has_branch_counters)
		branches.counters = sift_take_words(c, count);
	return branches;
}

struct sift_branch sift_branch_at(const struct sift_branches *branches, uint32_t index)
{
	uint64_t flags = sift_word(branches->words, 3 * index + 2);
	bool big = branches->words.swap != SIFT_HOST_BIG_ENDIAN;

	return (struct sift_branch){
		.from = sift_word(branches->words, 3 * index),
		.to = sift_word(branches->words, 3 * index + 1),
		.mispredicted = sift_bit_field(flags, 0, 1, big),
		.predicted = sift_bit_field(flags, 1, 1, big),
		.in_tx = sift_bit_field(flags, 2, 1, big),
		.aborted = sift_bit_field(flags, 3, 1, big),
		.cycles = sift_bit_field(flags, 4, 16, big),
		.type = sift_bit_field(flags, 20, 4, big),
		.speculation = sift_bit_field(flags, 24, 2, big),
		.new_type = sift_bit_field(flags, 26, 4, big),
		.privilege = sift_bit_field(flags, 30, 3, big),
	};
}

static struct sift_registers take_registers(struct sift_cursor *c, uint64_t mask)
{
	struct sift_registers registers = { .abi = sift_take_u64(c) };

	if (registers.abi) {
		registers.mask = mask;
		registers.values = sift_take_words(c, __builtin_popcountll(mask));
	}
	return registers;
}

static struct sift_bytes take_user_stack(struct sift_cursor *c)
{
	struct sift_bytes stack = sift_take(c, sift_take_u64(c));

	stack.len = sift_min(stack.len, take_if(c, stack.len));
	return stack;
}

static void take_weight(struct sift_sample *sample, struct sift_cursor *c, bool is_struct)
{
	uint64_t word = sift_take_u64(c);

	/* The kernel orders the struct's members so that they are these bits in either byte order. */
	sample->weight = is_struct ? (uint32_t)word : word;
	sample->weight2 = is_struct ? (uint16_t)(word >> 32) : 0;
	sample->weight3 = is_struct ? word >> 48 : 0;
}

/* The order is the kernel's, which is not that of the bits. */
void sift_sample_read_tail(struct sift_sample *sample, struct sift_cursor *c, const struct sift_attr *attr)
{
	uint64_t type = attr->sample_type;

	if (type & SIFT_SAMPLE_READ)
		sample->counters = sift_take_counters(c, attr->read_format);
	if (type & SIFT_SAMPLE_CALLCHAIN)
		sample->callchain = sift_take_words(c, sift_take_u64(c));
	if (type & SIFT_SAMPLE_RAW)
		sample->raw = sift_take(c, sift_take_u32(c));
	if (type & SIFT_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(c, attr);
	if (type & SIFT_SAMPLE_REGS_USER)
		sample->user_regs = take_registers(c, attr->sample_regs_user);
	if (type & SIFT_SAMPLE_STACK_USER)
		sample->user_stack = take_user_stack(c);
	if (type & (SIFT_SAMPLE_WEIGHT | SIFT_SAMPLE_WEIGHT_STRUCT))
		take_weight(sample, c, type & SIFT_SAMPLE_WEIGHT_STRUCT);
	sample->data_src = take_if(c, type & SIFT_SAMPLE_DATA_SRC);
	sample->transaction = take_if(c, type & SIFT_SAMPLE_TRANSACTION);
	if (type & SIFT_SAMPLE_REGS_INTR)
		sample->interrupt_regs = take_registers(c, attr->sample_regs_intr);
	sample->phys_addr = take_if(c, type & SIFT_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(c, type & SIFT_SAMPLE_CGROUP);
	sample->data_page_size = take_if(c, type & SIFT_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(c, type & SIFT_SAMPLE_CODE_PAGE_SIZE);
	if (type & SIFT_SAMPLE_AUX)
		sample->aux = sift_take(c, sift_take_u64(c));
}
