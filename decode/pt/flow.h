/*
 * The fast engine: the control flow in one chunk. flow.c reads packets, each of which may set a goal, and
 * walk.c follows the code until it is reached. It can stop between any two steps, and go on with other code.
 */
#pragma once

#include "decode/pt/blocks.h"
#include "decode/pt/chunks.h"
#include "decode/pt/clock.h"
#include "decode/pt/output.h"

/* As a horizon, it means that no record is to be waited for: all the code is taken as it is now. */
#define SIFT_PT_TIMELESS UINT64_MAX

enum sift_pt_status {
	SIFT_PT_NO_MEMORY = -1,
	SIFT_PT_GOING,
	SIFT_PT_PAUSED,   /* the output is full, or its time has reached the horizon */
	SIFT_PT_SWITCHED, /* its last item is a SIFT_PT_SWITCH */
	SIFT_PT_ENDED,
	SIFT_PT_STUCK, /* it needs code, and has no code map */
};

enum sift_pt_state {
	SIFT_PT_UNSYNCED, /* only a PSB will do */
	SIFT_PT_OFF,      /* tracing is */
	SIFT_PT_ON,
	SIFT_PT_INTERRUPTED, /* a FUP has been reached, and its TIP must be next */
	SIFT_PT_NO_IP,       /* the packets are sound, but the place in the code is unknown */
	SIFT_PT_OVERFLOWED,
};

enum sift_pt_goal {
	SIFT_PT_GOAL_NONE,
	SIFT_PT_GOAL_DEFERRED, /* none, but the TNT bits must wait for a TIP */
	SIFT_PT_GOAL_TIP,      /* the next indirect branch, which leads to the address */
	SIFT_PT_GOAL_DISABLE,  /* likewise, and tracing ends there; the address may be 0 */
	SIFT_PT_GOAL_FUP,      /* the address */
	SIFT_PT_GOAL_PSB,      /* likewise */
	SIFT_PT_GOAL_SUSPEND,  /* tracing ends here in the kernel: by an interrupt, or by a VM entry */
	SIFT_PT_GOAL_RESUME,   /* the flow starts again at the address, if there is code */
};

/* The calls whose returns may be compressed. The hardware remembers 64. */
struct sift_pt_returns {
	struct sift_pt_return {
		uint64_t ip;
		struct sift_pt_block **link; /* NULL if it is out of date */
	} ring[128];
	unsigned top, depth;
	bool incomplete; /* calls were missed since the last PSB */
};

/* An event that waits for a FUP to give its address. */
struct sift_pt_bound {
	enum sift_pt_kind kind;
	uint32_t detail;
	uint64_t payload;
};

struct sift_pt_flow {
	struct sift_pt_chunk chunk;
	struct sift_pt_packets packets;
	const uint8_t *last_psb;
	unsigned quick;
	bool wants_events, coarse_times;
	struct sift_pt_output *out;

	enum sift_pt_state state;
	bool after_error; /* so the flow's next start is a branch */
	bool in_header, silent;
	uint64_t last_ip, header_ip;
	uint8_t next_width;
	bool aborted;              /* the interruption is a transaction's abort */
	bool in_guest, has_guests; /* by the latest PIP; and by any in this chunk */
	uint64_t abort_ip; /* of an abort that follows the last bit or TIP, which may then be wrong; or 0 */

	uint64_t bits; /* of TNT packets, the next at the top */
	unsigned bit_count;
	enum sift_pt_goal goal;
	uint64_t goal_ip;
	struct sift_pt_bound bound[6];
	unsigned bound_count;
	bool fup_is_alone;         /* the next FUP only places events, and has no TIP */
	const uint8_t *after_mode; /* where a FUP would be that belongs to a MODE.Exec */

	uint64_t ip;
	struct sift_pt_block *block;       /* at `ip`; NULL until it is needed */
	struct sift_pt_block **link;       /* where to note it then; or NULL */
	struct sift_pt_block_table *table; /* that it is in */
	int direct_branches;               /* since a packet last decided one */
	struct sift_pt_code code;
	uint64_t epoch; /* of the code's cache */

	struct sift_pt_clock clock;
	bool clock_moved;          /* and the output has yet to show it */
	uint64_t executed_at_tick; /* instructions, when it last did */
	uint64_t horizon;

	struct sift_pt_returns returns;
};

/* Resets @out too. The config and the chunk's bytes must last while the flow is used. */
void sift_pt_flow_start(struct sift_pt_flow *flow, const struct sift_pt_config *config,
                        const struct sift_pt_options *options, const struct sift_pt_chunk *chunk,
                        struct sift_pt_output *out);

/* Decodes until it has about @most branches or a fraction as many items, or its time reaches @horizon. */
enum sift_pt_status sift_pt_flow_run(struct sift_pt_flow *flow, const struct sift_pt_code *code,
                                     uint64_t horizon, size_t most);

/* The rest is between the engine's own files. */

/* Takes a step towards the goal, or many through TNT bits. */
enum sift_pt_status sift_pt_walk(struct sift_pt_flow *flow);
/* Follows TNT bits and TIPs for as long as nothing else comes, and all the blocks are linked. */
void sift_pt_fast_path(struct sift_pt_flow *flow);

/* Brings the output's time up to the clock's. */
void sift_pt_flow_commit(struct sift_pt_flow *flow);
void sift_pt_flow_set_time(struct sift_pt_flow *flow, uint64_t ns);
/* A branch to an address from a packet, where the flow goes on. */
void sift_pt_flow_branch(struct sift_pt_flow *flow, struct sift_pt_branch branch);
void sift_pt_flow_fail(struct sift_pt_flow *flow, enum sift_pt_fault fault);
/* Gives up the place in the code, with all that depends on it. */
void sift_pt_flow_lose(struct sift_pt_flow *flow, enum sift_pt_state state);
/* What happens when the goal of a FUP or a PSB is reached. */
void sift_pt_flow_arrive(struct sift_pt_flow *flow);
/* The asynchronous branch from where a FUP has led. */
void sift_pt_flow_interrupt(struct sift_pt_flow *flow, uint64_t to, uint16_t flags);

/* Erratum BDM64: whether each TNT and TIP needs a look at the packets after it. */
static inline bool sift_pt_flow_doubts_branches(const struct sift_pt_flow *flow)
{
	return flow->out->state & SIFT_IP_IN_TX && flow->clock.config->errata.bdm64;
}

/* After this many direct branches in a row, it is time to look for a loop. */
#define SIFT_PT_SUSPECT_RUN 64

static inline void sift_pt_flow_move(struct sift_pt_flow *flow, uint64_t ip, struct sift_pt_block **link)
{
	flow->ip = ip;
	flow->link = link;
	flow->block = link ? *link : NULL;
}

static inline void sift_pt_returns_push(struct sift_pt_returns *returns, struct sift_pt_block *call)
{
	returns->top = (returns->top + 1) % SIFT_COUNT(returns->ring);
	returns->ring[returns->top] = (struct sift_pt_return){ sift_pt_block_end(call), &call->next[0] };
	if (returns->depth < SIFT_COUNT(returns->ring))
		returns->depth++;
}

/* There must be one. */
static inline struct sift_pt_return sift_pt_returns_pop(struct sift_pt_returns *returns)
{
	struct sift_pt_return top = returns->ring[returns->top];

	returns->top = (returns->top - 1) % SIFT_COUNT(returns->ring);
	returns->depth--;
	return top;
}

/* For a branch whose target came in a TIP. */
static inline void sift_pt_returns_follow(struct sift_pt_returns *returns, struct sift_pt_block *block)
{
	if (block->ending == SIFT_PT_END_INDIRECT_CALL)
		sift_pt_returns_push(returns, block);
	else if (block->ending == SIFT_PT_END_RETURN && returns->depth)
		sift_pt_returns_pop(returns);
}
