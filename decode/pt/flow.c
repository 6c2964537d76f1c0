#include "decode/pt/flow.h"

#include "decode/pt/errata.h"

/* A damaged packet may swallow this much of a PSB. */
#define LONGEST_PACKET 11
/* An item takes as much memory as this many branches. */
#define BRANCHES_PER_ITEM 4

void sift_pt_flow_start(struct sift_pt_flow *flow, const struct sift_pt_config *config,
                        const struct sift_pt_options *options, const struct sift_pt_chunk *chunk,
                        struct sift_pt_output *out)
{
	*flow = (struct sift_pt_flow){
		.chunk = *chunk,
		.packets = { chunk->bytes.at, chunk->bytes.at + chunk->bytes.len, 0 },
		.quick = sift_max(options->quick, !config->has_tnt || !config->has_branches),
		.wants_events = options->wants_events,
		.coarse_times = options->coarse_times,
		.out = out,
		.silent = chunk->continues,
		.next_width = 64,
		.clock = { .config = config, .reference = chunk->reference },
	};
	sift_pt_output_reset(out, options->counts_only);
	out->state = config->has_event_trace ? SIFT_IP_INTR_DISABLE : 0;
}

static void end_moment(struct sift_pt_flow *flow)
{
	struct sift_pt_output *out = flow->out;

	sift_pt_output_close_batch(out);
	if (!flow->code.code_map && !flow->silent &&
	    (!out->items.len || out->items.at[out->items.len - 1].time != out->time))
		sift_pt_output_event(out, SIFT_PT_MOMENT, 0, 0, 0);
}

void sift_pt_flow_set_time(struct sift_pt_flow *flow, uint64_t ns)
{
	if (ns <= flow->out->time)
		return;
	end_moment(flow);
	flow->out->time = ns;
}

static void set_tsc(struct sift_pt_flow *flow, uint64_t tsc)
{
	if (!flow->clock.config->timed || !flow->clock.now)
		return;
	sift_pt_flow_set_time(flow, sift_min(sift_pt_ns_of(flow->clock.config, tsc), SIFT_TIME_RESERVED - 1));
	flow->out->ticks = sift_max(flow->out->ticks, tsc);
}

void sift_pt_flow_commit(struct sift_pt_flow *flow)
{
	if (!flow->clock_moved)
		return;
	flow->clock_moved = false;
	sift_pt_output_close_batch(flow->out);
	flow->out->cycles = flow->clock.cycles;
	set_tsc(flow, flow->clock.now);
}

static void emit(struct sift_pt_flow *flow, enum sift_pt_kind kind, uint64_t ip, uint64_t payload,
                 uint32_t detail)
{
	sift_pt_flow_commit(flow);
	if (!flow->silent && (kind < SIFT_PT_TRANSACTION || flow->wants_events))
		sift_pt_output_event(flow->out, kind, ip, payload, detail);
}

static void emit_bound(struct sift_pt_flow *flow, uint64_t ip)
{
	for (unsigned i = 0; i < flow->bound_count; i++) {
		const struct sift_pt_bound *bound = &flow->bound[i];

		emit(flow, bound->kind, ip, bound->payload, bound->detail);
		if (bound->kind == SIFT_PT_IFLAG)
			sift_pt_output_set_state(flow->out, SIFT_IP_INTR_DISABLE, !bound->payload);
		if (bound->kind == SIFT_PT_TRANSACTION) {
			sift_pt_output_set_state(flow->out, SIFT_IP_IN_TX, bound->detail == SIFT_IP_IN_TX);
			flow->aborted = bound->detail == SIFT_IP_TX_ABORT;
		}
	}
	flow->bound_count = 0;
}

static void bind(struct sift_pt_flow *flow, enum sift_pt_kind kind, uint64_t payload, uint32_t detail)
{
	if (flow->bound_count == SIFT_COUNT(flow->bound))
		emit_bound(flow, 0);
	flow->bound[flow->bound_count++] = (struct sift_pt_bound){ kind, detail, payload };
}

static void unlink_returns(struct sift_pt_returns *returns)
{
	for (size_t i = 0; i < SIFT_COUNT(returns->ring); i++)
		returns->ring[i].link = NULL;
}

static void go_on_at(struct sift_pt_flow *flow, uint64_t ip)
{
	if (flow->out->width != flow->next_width) {
		sift_pt_output_close_batch(flow->out);
		flow->out->width = flow->next_width;
		unlink_returns(&flow->returns);
	}
	sift_pt_flow_move(flow, ip, NULL);
	flow->state = SIFT_PT_ON;
	flow->after_error = false;
	flow->direct_branches = 0;
}

void sift_pt_flow_branch(struct sift_pt_flow *flow, struct sift_pt_branch branch)
{
	sift_pt_flow_commit(flow);
	/* Records that the kernel wrote meanwhile must come first, even if the trace has no newer time. */
	if (branch.to && !sift_pt_in_kernel(branch.to) && (!branch.from || sift_pt_in_kernel(branch.from)))
		set_tsc(flow, sift_pt_clock_guess(&flow->clock, flow->out->executed + branch.instructions -
		                                                        flow->executed_at_tick));
	for (unsigned i = 0; i < flow->bound_count; i++) {
		if (flow->bound[i].kind == SIFT_PT_IFLAG) {
			flow->bound[i].detail = true;
			branch.flags |= SIFT_IP_INTR_TOGGLE;
		}
	}
	sift_pt_output_branch(flow->out, branch);
	go_on_at(flow, branch.to ? branch.to : branch.from);
	flow->goal = SIFT_PT_GOAL_NONE;
	emit_bound(flow, branch.from);
	if (branch.flags & SIFT_IP_TRACE_END)
		flow->state = SIFT_PT_OFF;
	else if (flow->quick)
		emit(flow, SIFT_PT_IP, branch.to, 0, 0);
}

static void begin(struct sift_pt_flow *flow, uint64_t ip)
{
	if (flow->out->executed != flow->out->branched)
		emit(flow, SIFT_PT_GAP, 0, 0, 0);
	sift_pt_flow_branch(
		flow, (struct sift_pt_branch){ .to = ip, .flags = SIFT_IP_BRANCH | SIFT_IP_TRACE_BEGIN });
}

void sift_pt_flow_lose(struct sift_pt_flow *flow, enum sift_pt_state state)
{
	flow->state = state;
	flow->after_error = true;
	flow->goal = SIFT_PT_GOAL_NONE;
	flow->bit_count = flow->bound_count = flow->returns.depth = 0;
	flow->returns.incomplete = true;
	flow->abort_ip = 0;
	flow->fup_is_alone = flow->aborted = flow->in_header = false;
	sift_pt_flow_move(flow, 0, NULL);
}

/* The flow goes on at @ip, or is off if that is 0. */
static void finish_header(struct sift_pt_flow *flow, uint64_t ip)
{
	emit(flow, SIFT_PT_PSB, flow->header_ip, flow->chunk.offset + (flow->last_psb - flow->chunk.bytes.at),
	     0);
	flow->returns.depth = 0;
	flow->returns.incomplete = false;
	if (ip && flow->after_error && flow->clock.config->has_branches) {
		begin(flow, ip);
	} else if (ip) {
		if (flow->state != SIFT_PT_ON && !flow->quick)
			emit(flow, SIFT_PT_GAP, ip, 0, 0);
		go_on_at(flow, ip);
		if (flow->quick)
			emit(flow, SIFT_PT_IP, ip, 0, 0);
	} else {
		if (flow->state == SIFT_PT_ON && !flow->quick)
			emit(flow, SIFT_PT_GAP, 0, 0, 0);
		flow->state = SIFT_PT_OFF;
		flow->after_error = false;
	}
	emit_bound(flow, flow->header_ip);
	flow->silent = false;
	if (flow->quick > 1)
		flow->state = SIFT_PT_UNSYNCED;
}

/*
 * Packets that do not fit the code may be damaged, and so may all addresses that are compressed against
 * theirs. After the other faults, the next address will do.
 */
void sift_pt_flow_fail(struct sift_pt_flow *flow, enum sift_pt_fault fault)
{
	bool has_header = flow->goal == SIFT_PT_GOAL_PSB;

	flow->silent = false;
	emit(flow, SIFT_PT_ERROR, flow->ip, 0, fault);
	sift_pt_flow_lose(flow, fault == SIFT_PT_NO_CODE ? SIFT_PT_NO_IP : SIFT_PT_UNSYNCED);
	if (fault == SIFT_PT_OVERFLOW) {
		/* It may have swallowed the PIP of a VM entry or exit. */
		flow->state = flow->has_guests ? SIFT_PT_UNSYNCED : SIFT_PT_OVERFLOWED;
		flow->executed_at_tick = flow->out->executed;
		sift_pt_output_set_state(flow->out, SIFT_IP_IN_TX, false);
	}
	if (has_header)
		finish_header(flow, flow->header_ip);
}

void sift_pt_flow_arrive(struct sift_pt_flow *flow)
{
	enum sift_pt_goal goal = flow->goal;

	flow->goal = SIFT_PT_GOAL_NONE;
	flow->direct_branches = 0;
	if (goal == SIFT_PT_GOAL_PSB) {
		finish_header(flow, flow->header_ip);
		return;
	}
	emit_bound(flow, flow->ip);
	if (!flow->fup_is_alone)
		flow->state = SIFT_PT_INTERRUPTED;
	flow->fup_is_alone = false;
}

static void set_goal(struct sift_pt_flow *flow, enum sift_pt_goal goal, uint64_t ip)
{
	flow->goal = goal;
	flow->goal_ip = ip;
}

/* 0 if the packet has none. */
static uint64_t take_ip(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	return packet->detail ? flow->last_ip = sift_pt_packet_ip(packet, flow->last_ip) : 0;
}

void sift_pt_flow_interrupt(struct sift_pt_flow *flow, uint64_t to, uint16_t flags)
{
	flags |= flow->aborted ? SIFT_IP_TX_ABORT
	                       : SIFT_IP_ASYNC | (to ? SIFT_IP_CALL | SIFT_IP_INTERRUPT : 0);
	flow->aborted = false;
	sift_pt_flow_branch(
		flow, (struct sift_pt_branch){ .from = flow->ip, .to = to, .flags = flags | SIFT_IP_BRANCH });
}

static void take_tip(struct sift_pt_flow *flow, uint64_t ip)
{
	if (flow->state == SIFT_PT_INTERRUPTED && ip) {
		sift_pt_flow_interrupt(flow, ip, 0);
	} else if (flow->quick) {
		if (!ip)
			return;
		go_on_at(flow, ip);
		emit(flow, SIFT_PT_IP, ip, 0, 0);
	} else if (flow->state == SIFT_PT_OFF || !ip) {
		sift_pt_flow_fail(flow, SIFT_PT_MISMATCH);
	} else {
		set_goal(flow, flow->state == SIFT_PT_ON ? SIFT_PT_GOAL_TIP : SIFT_PT_GOAL_RESUME, ip);
	}
}

static void take_disable(struct sift_pt_flow *flow, uint64_t ip)
{
	if (flow->state == SIFT_PT_INTERRUPTED && sift_pt_in_kernel(flow->ip) && !flow->aborted &&
	    !flow->quick)
		set_goal(flow, SIFT_PT_GOAL_SUSPEND, ip);
	else if (flow->state == SIFT_PT_INTERRUPTED)
		sift_pt_flow_interrupt(flow, ip, SIFT_IP_TRACE_END);
	else if (flow->state == SIFT_PT_ON && !flow->quick)
		set_goal(flow, SIFT_PT_GOAL_DISABLE, ip);
	else
		flow->state = SIFT_PT_OFF;
}

static void take_fup(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	uint64_t ip = take_ip(flow, packet);
	bool has_branches = flow->clock.config->has_branches;

	if (flow->in_header) {
		flow->header_ip = ip;
		return;
	}
	if (flow->after_mode == flow->packets.at - packet->size || !has_branches)
		flow->fup_is_alone = true;
	if (ip && flow->state == SIFT_PT_ON) {
		set_goal(flow, SIFT_PT_GOAL_FUP, ip);
		if (!flow->quick)
			return;
		flow->ip = ip;
		emit(flow, SIFT_PT_IP, ip, 0, 0);
		sift_pt_flow_arrive(flow);
		return;
	}
	if (ip && flow->state == SIFT_PT_OVERFLOWED && has_branches && sift_pt_proves_off(flow->packets))
		flow->state = SIFT_PT_OFF;
	else if (ip && flow->state == SIFT_PT_OVERFLOWED && has_branches)
		begin(flow, ip);
	else if (ip && flow->quick)
		emit(flow, SIFT_PT_IP, ip, 0, 0);
	emit_bound(flow, ip);
	flow->fup_is_alone = flow->aborted = false;
}

/*
 * Erratum SKD010: code has run since an OVF, so the FUP that should have followed that was dropped. No later
 * one stands in for it, and addresses may be compressed against the one that it held.
 */
static void miss_fup(struct sift_pt_flow *flow)
{
	if (flow->state != SIFT_PT_OVERFLOWED || flow->quick)
		return;
	flow->state = SIFT_PT_NO_IP;
	flow->last_ip = 0;
}

static void look_for_abort(struct sift_pt_flow *flow)
{
	if (sift_pt_flow_doubts_branches(flow))
		flow->abort_ip = sift_pt_abort_ahead(flow->packets, flow->last_ip);
}

/* A guest's code is not at hand, and the host may have other code at its addresses, so it counts as untraced.
 */
static void take_in_guest(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	take_ip(flow, packet);
	if (packet->kind == SIFT_PT_PACKET_FUP) {
		emit_bound(flow, 0);
		flow->fup_is_alone = false;
	} else {
		take_disable(flow, 0);
	}
}

static void take_pip(struct sift_pt_flow *flow, bool in_guest)
{
	/* The TIP of the VM exit will say where the host goes on. */
	if (flow->in_guest && !in_guest && !flow->in_header)
		flow->state = SIFT_PT_NO_IP;
	if (in_guest && !flow->has_guests)
		sift_pt_output_event(flow->out, SIFT_PT_GUEST, 0, 0, 0);
	flow->in_guest = in_guest;
	flow->has_guests |= in_guest;
}

static void take_exec_mode(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	bool enabled = packet->detail & SIFT_PT_MODE_INTERRUPTS;
	bool was_enabled = !(flow->out->state & SIFT_IP_INTR_DISABLE);

	flow->next_width = packet->payload;
	flow->after_mode = flow->packets.at;
	if (!flow->clock.config->has_event_trace)
		return;
	if (flow->in_header)
		sift_pt_output_set_state(flow->out, SIFT_IP_INTR_DISABLE, !enabled);
	else if (enabled != was_enabled)
		bind(flow, SIFT_PT_IFLAG, enabled, false);
}

static void take_tsx_mode(struct sift_pt_flow *flow, uint64_t mode)
{
	flow->abort_ip = 0;
	if (mode & SIFT_PT_TSX_ABORTED && !flow->in_header)
		miss_fup(flow);
	if (flow->in_header || flow->state != SIFT_PT_ON) {
		sift_pt_output_set_state(flow->out, SIFT_IP_IN_TX, mode & SIFT_PT_TSX_INSIDE);
		return;
	}
	if (mode & SIFT_PT_TSX_ABORTED)
		bind(flow, SIFT_PT_TRANSACTION, 0, SIFT_IP_TX_ABORT);
	else
		bind(flow, SIFT_PT_TRANSACTION, 0, mode ? SIFT_IP_IN_TX : 0);
	flow->fup_is_alone = !(mode & SIFT_PT_TSX_ABORTED);
}

static void take_event(struct sift_pt_flow *flow, const struct sift_pt_packet *packet, enum sift_pt_kind kind,
                       uint32_t detail, bool waits)
{
	flow->fup_is_alone |= packet->has_fup;
	if (packet->has_fup || waits)
		bind(flow, kind, packet->payload, detail);
	else
		emit(flow, kind, flow->ip, packet->payload, detail);
}

static void take_timing(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	uint8_t ratio = flow->clock.ratio;

	sift_pt_clock_take(&flow->clock, packet, &flow->packets,
	                   flow->state == SIFT_PT_ON || flow->state == SIFT_PT_INTERRUPTED);
	if (packet->kind == SIFT_PT_PACKET_CBR && ratio != flow->clock.ratio && flow->wants_events) {
		take_event(flow, packet, SIFT_PT_CBR, 0, flow->in_header);
	} else if (packet->kind != SIFT_PT_PACKET_CBR && packet->kind != SIFT_PT_PACKET_PAD) {
		flow->clock_moved = true;
		flow->executed_at_tick = flow->out->executed;
	}
}

static bool enable_follows(const struct sift_pt_flow *flow)
{
	if (flow->packets.at == flow->packets.end)
		return flow->chunk.enable_follows;
	return sift_pt_sequel_of_header(flow->packets) == SIFT_PT_SEQUEL_ENABLE;
}

static void take_psb_end(struct sift_pt_flow *flow)
{
	if (!flow->in_header)
		return;
	flow->in_header = false;
	if (flow->header_ip && !flow->quick && enable_follows(flow))
		finish_header(flow, 0);
	else if (flow->state == SIFT_PT_ON && flow->header_ip && !flow->quick)
		set_goal(flow, SIFT_PT_GOAL_PSB, flow->header_ip);
	else
		finish_header(flow, flow->header_ip);
}

/* Whether the packet cannot come at this point in a sound trace. */
static bool is_out_of_place(const struct sift_pt_flow *flow, enum sift_pt_packet_kind kind)
{
	if (flow->in_header)
		return kind >= SIFT_PT_PACKET_TNT && kind <= SIFT_PT_PACKET_TIP_PGD;
	if (flow->state == SIFT_PT_INTERRUPTED || flow->goal == SIFT_PT_GOAL_DEFERRED)
		return kind == SIFT_PT_PACKET_TNT || kind == SIFT_PT_PACKET_FUP ||
		       kind == SIFT_PT_PACKET_PSB || kind == SIFT_PT_PACKET_TIP_PGE ||
		       (kind == SIFT_PT_PACKET_TIP_PGD && flow->bit_count);
	return kind == SIFT_PT_PACKET_TNT && flow->state == SIFT_PT_OFF && !flow->quick && !flow->in_guest;
}

/* The packets that say nothing of where the code went. */
static void take_other(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	switch (packet->kind) {
	case SIFT_PT_PACKET_MODE_EXEC:
		take_exec_mode(flow, packet);
		break;
	case SIFT_PT_PACKET_MODE_TSX:
		take_tsx_mode(flow, packet->payload);
		break;
	case SIFT_PT_PACKET_PIP:
		take_pip(flow, packet->payload & 1);
		break;
	case SIFT_PT_PACKET_PTWRITE:
		take_event(flow, packet, SIFT_PT_PTWRITE, packet->has_fup, false);
		break;
	case SIFT_PT_PACKET_EXSTOP:
		take_event(flow, packet, SIFT_PT_EXSTOP, packet->has_fup, false);
		break;
	case SIFT_PT_PACKET_MWAIT:
		take_event(flow, packet, SIFT_PT_MWAIT, 0, true);
		flow->fup_is_alone = true;
		break;
	case SIFT_PT_PACKET_PWRE:
		take_event(flow, packet, SIFT_PT_PWRE, 0, flow->bound_count);
		break;
	case SIFT_PT_PACKET_PWRX:
		take_event(flow, packet, SIFT_PT_PWRX, 0, false);
		break;
	case SIFT_PT_PACKET_CFE:
		take_event(flow, packet, SIFT_PT_EVENT,
		           packet->detail |
		                   (packet->has_fup || flow->state == SIFT_PT_ON ? SIFT_PT_EVENT_HAS_IP : 0),
		           flow->state == SIFT_PT_ON);
		break;
	case SIFT_PT_PACKET_EVD:
		if (flow->wants_events)
			sift_pt_output_event(flow->out, SIFT_PT_EVENT_DATA, 0, packet->payload,
			                     packet->detail);
		break;
	default:
		flow->fup_is_alone |= packet->has_fup;
	}
}

static void take_tnt(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	if (flow->state != SIFT_PT_ON || flow->quick) {
		miss_fup(flow);
		return;
	}
	flow->bits = packet->payload;
	flow->bit_count = packet->detail;
	look_for_abort(flow);
}

static void take_address(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	if (flow->in_guest) {
		take_in_guest(flow, packet);
	} else if (packet->kind == SIFT_PT_PACKET_TIP) {
		miss_fup(flow);
		take_tip(flow, take_ip(flow, packet));
		look_for_abort(flow);
	} else if (packet->kind == SIFT_PT_PACKET_FUP) {
		take_fup(flow, packet);
	} else if (packet->kind == SIFT_PT_PACKET_TIP_PGD) {
		take_disable(flow, take_ip(flow, packet));
	} else if (take_ip(flow, packet)) {
		begin(flow, flow->last_ip);
	}
}

static void take_packet(struct sift_pt_flow *flow, const struct sift_pt_packet *packet)
{
	switch (packet->kind) {
	case SIFT_PT_PACKET_BAD:
		sift_pt_flow_fail(flow, SIFT_PT_BAD_PACKET);
		break;
	case SIFT_PT_PACKET_PAD:
	case SIFT_PT_PACKET_TSC ... SIFT_PT_PACKET_CBR:
		take_timing(flow, packet);
		break;
	case SIFT_PT_PACKET_TNT:
		take_tnt(flow, packet);
		break;
	case SIFT_PT_PACKET_TIP ... SIFT_PT_PACKET_FUP:
		take_address(flow, packet);
		break;
	case SIFT_PT_PACKET_PSB:
		flow->last_psb = flow->packets.at - packet->size;
		flow->last_ip = flow->header_ip = 0;
		flow->in_header = true;
		break;
	case SIFT_PT_PACKET_PSBEND:
		take_psb_end(flow);
		break;
	case SIFT_PT_PACKET_OVF:
		sift_pt_flow_fail(flow, SIFT_PT_OVERFLOW);
		break;
	case SIFT_PT_PACKET_STOP:
		flow->state = SIFT_PT_OFF;
		break;
	default:
		take_other(flow, packet);
	}
}

/* Goes to the first PSB after the last that was read, even if that is a little way back. */
static void seek_psb(struct sift_pt_flow *flow)
{
	const uint8_t *from = flow->last_psb ? flow->last_psb + SIFT_PT_PSB_SIZE : flow->chunk.bytes.at;

	if (flow->packets.at - from > SIFT_PT_PSB_SIZE + LONGEST_PACKET)
		from = flow->packets.at - (SIFT_PT_PSB_SIZE + LONGEST_PACKET);
	flow->packets.at = sift_pt_find_psb(from, flow->packets.end);
	flow->packets.item_size = 0;
	/* Anything may come before the first PSB. But if that itself is damaged, the start of the trace is
	 * lost. */
	if (flow->chunk.opens && !flow->last_psb && sift_pt_resembles_psb(from, flow->packets.at))
		sift_pt_flow_fail(flow, SIFT_PT_BAD_PACKET);
	flow->state = SIFT_PT_OFF;
}

static enum sift_pt_status read_packet(struct sift_pt_flow *flow)
{
	struct sift_pt_packet packet;

	if (flow->state == SIFT_PT_UNSYNCED)
		seek_psb(flow);
	if (!sift_pt_packet_next(&flow->packets, &packet))
		return SIFT_PT_ENDED;
	if (is_out_of_place(flow, packet.kind))
		sift_pt_flow_fail(flow, SIFT_PT_MISMATCH);
	else
		take_packet(flow, &packet);
	return SIFT_PT_GOING;
}

static void use_code(struct sift_pt_flow *flow, const struct sift_pt_code *code)
{
	sift_pt_cache_trim(code->cache);
	if (code->cache != flow->code.cache || code->cache->epoch != flow->epoch ||
	    memcmp(code->views, flow->code.views, sizeof code->views) != 0) {
		sift_pt_flow_move(flow, flow->ip, NULL);
		unlink_returns(&flow->returns);
	}
	flow->code = *code;
	flow->epoch = code->cache->epoch;
}

enum sift_pt_status sift_pt_flow_run(struct sift_pt_flow *flow, const struct sift_pt_code *code,
                                     uint64_t horizon, size_t most)
{
	struct sift_pt_output *out = flow->out;
	enum sift_pt_status status = SIFT_PT_GOING;

	use_code(flow, code);
	flow->horizon = horizon;
	while (status == SIFT_PT_GOING) {
		if (!sift_pt_output_prepare(out))
			return SIFT_PT_NO_MEMORY;
		if (out->time >= flow->horizon || out->items.len >= most / BRANCHES_PER_ITEM ||
		    (!out->counts_only && out->branches.len + out->open >= most))
			status = SIFT_PT_PAUSED;
		else if (flow->goal > SIFT_PT_GOAL_DEFERRED || (flow->bit_count && !flow->goal))
			status = sift_pt_walk(flow);
		else
			status = read_packet(flow);
	}
	sift_pt_output_close_batch(out);
	if (status == SIFT_PT_ENDED)
		end_moment(flow);
	return status;
}
