/* Follows the code one block at a time. Whatever the hot loop of fast_path.c cannot do is done here. */
#include "decode/pt/filters.h"
#include "decode/pt/flow.h"

/* More direct branches in a row than any real code has. */
#define ENDLESS 100000
/* The blocks through which an abort is sought. */
#define FARTHEST_ABORT 4096

/*
 * The time between two timing packets is unknown, so code that is not there yet may be by the time that it
 * ran. Returns whether the flow will now wait for the next record.
 */
static bool wait_for_code(struct sift_pt_flow *flow)
{
	uint64_t next;

	if (flow->horizon >= SIFT_TIME_RESERVED || !flow->clock.config->timed)
		return false;
	next = flow->clock_moved ? flow->clock.now : sift_pt_clock_next(&flow->clock, flow->packets);
	if (next != UINT64_MAX && sift_pt_ns_of(flow->clock.config, next) < flow->horizon)
		return false;
	sift_pt_flow_set_time(flow, flow->horizon);
	return true;
}

static enum sift_pt_found find_block(struct sift_pt_flow *flow, uint64_t ip, uint8_t width,
                                     struct sift_pt_block **block)
{
	enum sift_pt_found found;

	flow->code.time = flow->clock.config->timed ? flow->out->time : flow->code.time;
	found = sift_pt_code_block(&flow->code, ip, width, block);
	if (flow->code.process && flow->horizon != SIFT_PT_TIMELESS)
		flow->horizon = sift_min(flow->horizon, flow->code.process->next_load_ns);
	return found;
}

/* What to do when no block was found, apart from noting that there is none. */
static enum sift_pt_status status_of(enum sift_pt_found found)
{
	if (found == SIFT_PT_FOUND_NO_MEMORY)
		return SIFT_PT_NO_MEMORY;
	return found == SIFT_PT_FOUND_NO_CODE_MAP ? SIFT_PT_STUCK : SIFT_PT_GOING;
}

static enum sift_pt_status load_block(struct sift_pt_flow *flow)
{
	enum sift_pt_found found = find_block(flow, flow->ip, flow->out->width, &flow->block);

	if (found == SIFT_PT_FOUND) {
		flow->table = sift_pt_code_table(&flow->code, flow->ip, flow->out->width);
		if (flow->link)
			*flow->link = flow->block;
	} else if (found == SIFT_PT_FOUND_NOTHING ||
	           (found == SIFT_PT_FOUND_NOTHING_YET && !wait_for_code(flow))) {
		sift_pt_flow_fail(flow, SIFT_PT_NO_CODE);
	}
	return status_of(found);
}

/* Within code that is missing, one error is enough. */
static enum sift_pt_status resume(struct sift_pt_flow *flow)
{
	struct sift_pt_block *block;
	enum sift_pt_found found;

	if (flow->clock_moved) {
		sift_pt_flow_commit(flow);
		return SIFT_PT_GOING;
	}
	found = find_block(flow, flow->goal_ip, flow->next_width, &block);
	flow->goal = SIFT_PT_GOAL_NONE;
	if (found > SIFT_PT_FOUND && flow->code.code_map &&
	    !sift_pt_code_map_note_missing(flow->code.code_map, flow->code.task, flow->goal_ip,
	                                   flow->code.time, false))
		return SIFT_PT_NO_MEMORY;
	if (found == SIFT_PT_FOUND)
		sift_pt_flow_branch(flow,
		                    (struct sift_pt_branch){ .to = flow->goal_ip,
		                                             .flags = SIFT_IP_BRANCH | SIFT_IP_TRACE_BEGIN });
	return status_of(found);
}

/* Erratum SKD022: a VM entry that ends tracing can look like an interrupt just before it. */
static enum sift_pt_status suspend(struct sift_pt_flow *flow)
{
	struct sift_pt_block *block;
	enum sift_pt_found found = find_block(flow, flow->ip, flow->out->width, &block);

	if (status_of(found) != SIFT_PT_GOING)
		return status_of(found);
	if (found == SIFT_PT_FOUND && block->branch.from == flow->ip &&
	    block->branch.flags & SIFT_IP_VM_ENTRY)
		flow->goal = SIFT_PT_GOAL_DISABLE;
	else
		sift_pt_flow_interrupt(flow, flow->goal_ip, SIFT_IP_TRACE_END);
	return SIFT_PT_GOING;
}

static bool holds(const struct sift_pt_block *block, uint64_t ip)
{
	return ip - block->start < sift_pt_block_end(block) - block->start;
}

static bool holds_goal(const struct sift_pt_flow *flow, const struct sift_pt_block *block)
{
	return (flow->goal == SIFT_PT_GOAL_FUP || flow->goal == SIFT_PT_GOAL_PSB) &&
	       holds(block, flow->goal_ip);
}

static uint64_t successor(const struct sift_pt_block *block)
{
	return block->ending == SIFT_PT_END_NOWHERE ? sift_pt_block_end(block) : block->branch.to;
}

/* Looks ahead for a way out of a run of direct branches, before any more of them are believed. */
static enum sift_pt_status check_for_loop(struct sift_pt_flow *flow)
{
	struct sift_pt_block *block = flow->block;
	enum sift_pt_found found = SIFT_PT_FOUND;
	int steps = 0;

	while (found == SIFT_PT_FOUND && block->ending < SIFT_PT_END_CONDITIONAL &&
	       !holds_goal(flow, block)) {
		if (++steps == ENDLESS) {
			sift_pt_flow_fail(flow, SIFT_PT_ENDLESS_LOOP);
			break;
		}
		found = find_block(flow, successor(block), flow->out->width, &block);
	}
	flow->direct_branches = -steps;
	return status_of(found);
}

/* Whether the code at @ip runs on to the abort that is ahead, with no need of a packet. */
static enum sift_pt_found find_abort(struct sift_pt_flow *flow, uint64_t ip)
{
	for (int steps = 0; steps < FARTHEST_ABORT; steps++) {
		struct sift_pt_block *block;
		enum sift_pt_found found = find_block(flow, ip, flow->out->width, &block);

		if (found != SIFT_PT_FOUND || holds(block, flow->abort_ip))
			return found;
		if (block->ending >= SIFT_PT_END_CONDITIONAL)
			break;
		ip = successor(block);
	}
	return SIFT_PT_FOUND_NOTHING;
}

/* Erratum BDM64: if the last branch before an abort cannot have led to it, its packet is wrong. */
static SIFT_COLD enum sift_pt_status correct_branch(struct sift_pt_flow *flow,
                                                    const struct sift_pt_block *block)
{
	const uint64_t ways[] = { sift_pt_block_end(block), block->branch.to };
	bool has_tip = flow->goal == SIFT_PT_GOAL_TIP, taken = flow->bits >> 63;
	enum sift_pt_found found = find_abort(flow, has_tip ? flow->goal_ip : ways[taken]);

	if (found != SIFT_PT_FOUND && status_of(found) == SIFT_PT_GOING) {
		found = find_abort(flow, has_tip ? flow->abort_ip : ways[!taken]);
		if (found == SIFT_PT_FOUND && has_tip)
			flow->goal_ip = flow->abort_ip;
		else if (found == SIFT_PT_FOUND)
			flow->bits ^= UINT64_C(1) << 63;
	}
	flow->abort_ip = 0;
	return status_of(found);
}

static bool is_last_before_abort(const struct sift_pt_flow *flow, const struct sift_pt_block *block)
{
	if (!flow->abort_ip)
		return false;
	if (flow->goal == SIFT_PT_GOAL_TIP)
		return !flow->bit_count && block->ending > SIFT_PT_END_CONDITIONAL;
	return !flow->goal && flow->bit_count == 1 && block->ending == SIFT_PT_END_CONDITIONAL;
}

/* The block is left by an instruction that needs no packet. */
static void pass(struct sift_pt_flow *flow, struct sift_pt_block *block)
{
	bool branches = block->ending != SIFT_PT_END_NOWHERE;

	if (branches) {
		sift_pt_output_branch(flow->out, block->branch);
		flow->direct_branches++;
	} else {
		flow->out->executed += block->branch.instructions;
	}
	if (block->ending == SIFT_PT_END_CALL)
		sift_pt_returns_push(&flow->returns, block);
	sift_pt_flow_move(flow, successor(block), &block->next[branches]);
}

static void stop_within(struct sift_pt_flow *flow, const struct sift_pt_block *block)
{
	uint64_t ip = block->start;
	uint32_t count = 0;

	while (ip < flow->goal_ip && count < block->branch.instructions)
		ip += block->lengths[count++];
	flow->out->executed += count;
	sift_pt_flow_move(flow, ip, NULL);
	if (ip == flow->goal_ip)
		sift_pt_flow_arrive(flow);
	else
		sift_pt_flow_fail(flow, SIFT_PT_MISMATCH);
}

/* All but the block's last instruction have run, and the packets do not say where that one led. */
static void stop_at_end(struct sift_pt_flow *flow, const struct sift_pt_block *block)
{
	flow->out->executed += block->branch.instructions - 1;
	flow->ip = block->branch.from;
	if (flow->goal || !(flow->bits >> 63) || !flow->returns.incomplete) {
		sift_pt_flow_fail(flow, SIFT_PT_MISMATCH);
		return;
	}
	/* It returns from a call that an earlier error hid. */
	sift_pt_output_event(flow->out, SIFT_PT_GAP, 0, 0, 0);
	sift_pt_flow_lose(flow, SIFT_PT_NO_IP);
}

/* A branch to __switch_to() is never linked, so the hot loop always stops at it. */
static enum sift_pt_status mark_switch(struct sift_pt_flow *flow)
{
	if (!flow->ip || flow->ip != flow->code.switch_ip)
		return SIFT_PT_GOING;
	flow->link = NULL;
	sift_pt_output_event(flow->out, SIFT_PT_SWITCH, flow->ip, 0, 0);
	return SIFT_PT_SWITCHED;
}

static enum sift_pt_status take_target(struct sift_pt_flow *flow, struct sift_pt_block *block)
{
	struct sift_pt_branch branch = block->branch;

	if (flow->goal_ip)
		branch.to = flow->goal_ip;
	if (flow->goal == SIFT_PT_GOAL_DISABLE)
		branch.flags |= SIFT_IP_TRACE_END;
	if (block->ending == SIFT_PT_END_CALL)
		sift_pt_returns_push(&flow->returns, block);
	sift_pt_returns_follow(&flow->returns, block);
	sift_pt_flow_branch(flow, branch);
	return branch.flags & SIFT_IP_INTERRUPT ? SIFT_PT_GOING : mark_switch(flow);
}

/* Whether the block's last instruction is the one that a TIP or a TIP.PGD is about. */
static bool meets_goal(const struct sift_pt_flow *flow, const struct sift_pt_block *block)
{
	const struct sift_pt_filters *filters = &flow->clock.config->filters;

	if (block->ending > SIFT_PT_END_CONDITIONAL)
		return flow->goal == SIFT_PT_GOAL_TIP || flow->goal == SIFT_PT_GOAL_DISABLE;
	if (flow->goal != SIFT_PT_GOAL_DISABLE || block->ending == SIFT_PT_END_NOWHERE)
		return false;
	/* Any branch can leave the range of an address filter. By erratum SKL014, its target may be left out.
	 */
	if (flow->goal_ip)
		return block->branch.to == flow->goal_ip;
	return filters->count &&
	       sift_pt_filters_exclude(filters, flow->code.views[sift_pt_in_kernel(block->start)],
	                               &block->branch);
}

/* Lets the hot loop see no packets, nor the last bit before an abort, which is for correct_branch(). */
static SIFT_COLD void fast_path_for_bits(struct sift_pt_flow *flow)
{
	const uint8_t *end = flow->packets.end;
	unsigned held = flow->abort_ip && flow->bit_count > 1 ? 1 : 0;

	flow->packets.end = flow->packets.at;
	flow->bit_count -= held;
	sift_pt_fast_path(flow);
	flow->bit_count += held;
	flow->packets.end = end;
}

/* Timing packets tell when the branch after them was taken, so the time changes just before it. */
static void take_bits(struct sift_pt_flow *flow, struct sift_pt_block *block)
{
	if (flow->clock_moved) {
		sift_pt_flow_commit(flow);
		if (flow->out->time >= flow->horizon)
			return;
	}
	if (block->ending > SIFT_PT_END_RETURN)
		flow->goal = SIFT_PT_GOAL_DEFERRED;
	else if (block->ending == SIFT_PT_END_RETURN && (!(flow->bits >> 63) || !flow->returns.depth))
		stop_at_end(flow, block);
	else if (sift_unlikely(sift_pt_flow_doubts_branches(flow)))
		fast_path_for_bits(flow);
	else
		sift_pt_fast_path(flow);
}

enum sift_pt_status sift_pt_walk(struct sift_pt_flow *flow)
{
	struct sift_pt_block *block = flow->block;

	if (flow->goal >= SIFT_PT_GOAL_SUSPEND)
		return flow->goal == SIFT_PT_GOAL_SUSPEND ? suspend(flow) : resume(flow);
	/* The goal itself need not be code: the fetch of it may be what faulted. */
	if ((flow->goal == SIFT_PT_GOAL_FUP || flow->goal == SIFT_PT_GOAL_PSB) && flow->ip == flow->goal_ip)
		sift_pt_flow_arrive(flow);
	else if (!block)
		return load_block(flow);
	else if (holds_goal(flow, block))
		stop_within(flow, block);
	else if (is_last_before_abort(flow, block))
		return correct_branch(flow, block);
	else if (meets_goal(flow, block))
		return take_target(flow, block);
	else if (block->ending < SIFT_PT_END_CONDITIONAL && flow->direct_branches >= SIFT_PT_SUSPECT_RUN)
		return check_for_loop(flow);
	else if (block->ending < SIFT_PT_END_CONDITIONAL)
		pass(flow, block);
	else if (flow->goal)
		stop_at_end(flow, block);
	else
		take_bits(flow, block);
	return !flow->block && flow->link ? mark_switch(flow) : SIFT_PT_GOING;
}
