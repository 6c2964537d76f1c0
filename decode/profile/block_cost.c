#include "decode/profile/block_cost.h"

/* The kernel packs the counters of a group in the order of its members, from the lowest bits up. */
struct sift_branch_counters sift_branch_counters_of(const struct sift_header *header,
                                                    const struct sift_attr *attr)
{
	struct sift_event_group group = sift_header_group(header, attr->index);
	struct sift_branch_counters counters = { 0 };
	uint64_t width = sift_header_capability(header, "branch_counter_width");

	if (!attr->has_branch_counters || !width || width > 64 / SIFT_MOST_BRANCH_COUNTERS)
		return counters;
	counters.width = width;
	for (size_t i = group.leader; i < group.end && counters.count < SIFT_MOST_BRANCH_COUNTERS; i++)
		if (header->attrs.at[i]->branch_sample_type & SIFT_BRANCH_COUNTERS)
			counters.events[counters.count++] = header->attrs.at[i];
	return counters;
}

static void unpack_counts(const struct sift_branch_counters *counters, uint64_t word,
                          struct sift_block_cost *cost)
{
	uint64_t full = (UINT64_C(1) << counters->width) - 1;

	for (unsigned i = 0; i < counters->count; i++, word >>= counters->width) {
		cost->counts[i] = word & full;
		if (cost->counts[i] == full)
			cost->saturated |= 1 << i;
	}
}

bool sift_block_next(struct sift_block_cursor *cursor, uint64_t *address, struct sift_block_cost *cost)
{
	const struct sift_branches *branches = &cursor->hit->branches;

	if (!cursor->next && branches->counters.count)
		cursor->counters = sift_branch_counters_of(cursor->header, cursor->hit->attr);
	while (cursor->next < branches->count) {
		uint32_t index = cursor->next++;
		struct sift_branch branch = sift_branch_at(branches, index);

		if (!branch.cycles)
			continue;
		*address = branch.from;
		*cost = (struct sift_block_cost){ 1, branch.cycles, .least_cycles = branch.cycles,
			                          .most_cycles = branch.cycles };
		if (index < branches->counters.count)
			unpack_counts(&cursor->counters, sift_word(branches->counters, index), cost);
		return true;
	}
	return false;
}

void sift_block_cost_add(struct sift_block_cost *sum, const struct sift_block_cost *part)
{
	if (!part->runs)
		return;
	sum->least_cycles = sum->runs ? sift_min(sum->least_cycles, part->least_cycles) : part->least_cycles;
	sum->most_cycles = sift_max(sum->most_cycles, part->most_cycles);
	sum->runs += part->runs;
	sum->cycles += part->cycles;
	sum->saturated |= part->saturated;
	for (size_t i = 0; i < SIFT_MOST_BRANCH_COUNTERS; i++)
		sum->counts[i] += part->counts[i];
}
