/* The hot loop. It leaves the flow at the start of any block that it cannot get past, for walk.c. */
#include "decode/pt/flow.h"

#define LONGEST_TIP 9
#define LONG_TNT 0xa3

/* The parts of a flow that stay in registers. */
struct registers {
	const uint8_t *at, *safe_end; /* any TNT or TIP that starts before the latter is whole */
	uint64_t bits;
	unsigned bit_count;
	int direct_branches;
	uint64_t executed;
	uint32_t since_branch;
	uint64_t cycles_left, executed_at_tick;
	size_t count;
	struct sift_pt_branch *branches; /* NULL if they are only counted */
};

/* Passes a CYC packet, if the time stays short of the horizon. */
static SIFT_INLINE void pass_cyc(struct registers *r)
{
	uint64_t cycles;
	unsigned size = sift_pt_cyc_before_branch(r->at, &cycles);

	if (!size || cycles >= r->cycles_left)
		return;
	r->at += size;
	r->cycles_left -= cycles;
	r->executed_at_tick = r->executed;
}

/* Whether the packets prove that the code ran on to its next conditional or indirect branch. */
static SIFT_INLINE bool refill(struct registers *r, bool passes_cyc)
{
	while (r->at < r->safe_end) {
		uint64_t bits;

		if (passes_cyc)
			pass_cyc(r);
		bits = r->at[0];
		if (bits & 1)
			return sift_pt_is_tip(bits);
		if (sift_unlikely(!bits)) {
			r->at++;
			continue;
		}
		if (bits == SIFT_PT_ESCAPE) {
			bits = sift_load_u64(r->at, SIFT_HOST_BIG_ENDIAN) >> 16;
			if (r->at[1] != LONG_TNT || bits < 2)
				return false;
			r->at += 8;
		} else {
			bits >>= 1;
			r->at++;
		}
		r->bit_count = 63 - __builtin_clzll(bits);
		r->bits = bits << (64 - r->bit_count);
		return true;
	}
	return false;
}

/* Which way a branch goes is a coin toss, so it is written in any case, and kept only if it was @taken. */
static SIFT_INLINE void leave(struct registers *r, const struct sift_pt_block *block, uint64_t to, bool taken,
                              bool stores)
{
	r->executed += block->branch.instructions;
	r->since_branch += block->branch.instructions;
	if (stores) {
		r->branches[r->count] = block->branch;
		r->branches[r->count].to = to;
		r->branches[r->count].instructions = r->since_branch;
	}
	r->count += taken;
	r->since_branch &= (uint32_t)taken - 1;
}

static SIFT_INLINE bool take_bit(struct registers *r)
{
	bool bit = r->bits >> 63;

	r->bits <<= 1;
	r->bit_count--;
	r->direct_branches = 0;
	return bit;
}

/* The target of the TIP that is next; or 0 if there is none, or it leaves the code of the task or kernel. */
static SIFT_INLINE uint64_t take_tip(struct registers *r, struct sift_pt_flow *flow, uint64_t from)
{
	/* By the kind of compression: the size of the packet, and the bits that it gives. */
	static const uint8_t sizes[8] = { 0, 3, 5, 7, 7, 0, 9, 0 };
	static const uint64_t masks[8] = { 0, 0xffff, 0xffffffff, 0, 0xffffffffffff, 0, UINT64_MAX, 0 };
	uint64_t word, ip;
	unsigned kind;

	if (r->at >= r->safe_end || !sift_pt_is_tip(r->at[0]))
		return 0;
	kind = r->at[0] >> 5;
	word = sift_load_u64(r->at + 1, SIFT_HOST_BIG_ENDIAN);
	ip = kind == 3 ? (uint64_t)((int64_t)(word << 16) >> 16)
	               : (flow->last_ip & ~masks[kind]) | (word & masks[kind]);
	if (!sizes[kind] || !ip || ip == flow->code.switch_ip || sift_pt_in_kernel(ip ^ from))
		return 0;
	r->at += sizes[kind];
	r->direct_branches = 0;
	return flow->last_ip = ip;
}

/* Passes a block with no conditional branch. Returns the next, or NULL if the flow says where it stopped. */
static SIFT_INLINE struct sift_pt_block *pass_other(struct registers *r, struct sift_pt_flow *flow,
                                                    struct sift_pt_block *block, bool stores)
{
	struct sift_pt_return next = { block->branch.to, &block->next[1] };

	if (block->ending == SIFT_PT_END_JUMP || block->ending == SIFT_PT_END_CALL) {
		if (sift_unlikely(r->direct_branches >= SIFT_PT_SUSPECT_RUN))
			goto stop;
		r->direct_branches++;
		if (block->ending == SIFT_PT_END_CALL)
			sift_pt_returns_push(&flow->returns, block);
	} else if (block->ending == SIFT_PT_END_RETURN && r->bit_count) {
		if (sift_unlikely(!(r->bits >> 63) || !flow->returns.depth))
			goto stop;
		take_bit(r);
		next = sift_pt_returns_pop(&flow->returns);
	} else {
		if (block->ending == SIFT_PT_END_NOWHERE || !(next.ip = take_tip(r, flow, block->start)))
			goto stop;
		sift_pt_returns_follow(&flow->returns, block);
		leave(r, block, next.ip, true, stores);
		block = sift_map_get(&flow->table->blocks, next.ip);
		if (sift_unlikely(!block))
			sift_pt_flow_move(flow, next.ip, NULL);
		return block;
	}
	leave(r, block, next.ip, true, stores);
	if (sift_unlikely(!next.link || !*next.link)) {
		sift_pt_flow_move(flow, next.ip, next.link);
		return NULL;
	}
	return *next.link;
stop:
	flow->ip = block->start;
	flow->block = block;
	return NULL;
}

static SIFT_INLINE void run(struct registers *r, struct sift_pt_flow *flow, size_t most, bool stores,
                            bool passes_cyc)
{
	struct sift_pt_block *block = flow->block;

	while ((!stores || r->count < most) && (r->bit_count || refill(r, passes_cyc))) {
		if (block->ending != SIFT_PT_END_CONDITIONAL) {
			block = pass_other(r, flow, block, stores);
			if (sift_unlikely(!block))
				return;
		} else if (sift_unlikely(!r->bit_count)) {
			break;
		} else {
			bool taken = take_bit(r);

			leave(r, block, block->branch.to, taken, stores);
			if (sift_unlikely(!block->next[taken])) {
				sift_pt_flow_move(flow, taken ? block->branch.to : sift_pt_block_end(block),
				                  &block->next[taken]);
				return;
			}
			block = block->next[taken];
		}
	}
	flow->ip = block->start;
	flow->block = block;
}

void sift_pt_fast_path(struct sift_pt_flow *flow)
{
	struct sift_pt_output *out = flow->out;
	struct sift_pt_packets *packets = &flow->packets;
	struct registers r = {
		.at = packets->at,
		.safe_end = packets->end - sift_min(packets->end - packets->at, LONGEST_TIP),
		.bits = flow->bits,
		.bit_count = flow->bit_count,
		.direct_branches = flow->direct_branches,
		.executed = out->executed,
		.since_branch = out->executed - out->branched,
		.count = out->open,
	};
	uint64_t cycles = 0;

	if (!out->counts_only)
		r.branches = out->branches.at + out->branches.len;
	/* Each case gets a loop of its own. */
	if (flow->coarse_times) {
		cycles = r.cycles_left = sift_pt_clock_cycles_within(&flow->clock, flow->horizon - out->time);
		r.executed_at_tick = flow->executed_at_tick;
		if (out->counts_only)
			run(&r, flow, 0, false, true);
		else
			run(&r, flow, out->open + SIFT_PT_SPARE_BRANCHES, true, true);
		cycles -= r.cycles_left;
		flow->executed_at_tick = r.executed_at_tick;
	} else if (out->counts_only) {
		run(&r, flow, 0, false, false);
	} else {
		run(&r, flow, out->open + SIFT_PT_SPARE_BRANCHES, true, false);
	}
	packets->at = r.at;
	flow->bits = r.bits;
	flow->bit_count = r.bit_count;
	flow->direct_branches = r.direct_branches;
	out->executed = r.executed;
	out->branched = r.executed - r.since_branch;
	out->open = r.count;
	if (cycles) {
		sift_pt_clock_take_cyc(&flow->clock, cycles, true);
		flow->clock_moved = true;
		sift_pt_flow_commit(flow);
	}
}
