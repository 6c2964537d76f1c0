#include "decode/pt/reference.h"

#include <intel-pt.h>

#include "decode/pt/filters.h"

/* libipt would follow a jump to itself for ever. */
#define ENDLESS 1000000
/* The uses of an address range, as the processor numbers them. */
#define RANGE_FILTERS 1
#define RANGE_STOPS 2

struct sift_pt_reference {
	struct pt_insn_decoder *decoder;
	const struct sift_pt_config *config;
	struct sift_pt_output *out;
	struct sift_pt_code code;
	bool out_of_memory;
	bool blind, in_guest; /* either way, it gets no code for now */

	/* Its own times overshoot in traces with CYC packets, so ours follow it through the packets. */
	struct sift_pt_clock clock;
	struct sift_pt_packets timed;
	const uint8_t *begin;

	int status; /* of libipt's last call; negative if it needs a PSB */
	bool ended, switched, aborted;
	bool flowing, announces; /* whether the place is known; and if not, whether finding it is a branch */
	/* A branch's target comes with the next instruction or event. Its flags are 0 if none waits. */
	struct sift_pt_branch waiting;
	uint64_t ip, offset, stalled;
};

/* libipt needs the filters for erratum SKL014, as addresses, and those change with the process and the file.
 */
static void place_filters(struct sift_pt_reference *reference, uint64_t ip)
{
	struct pt_conf_addr_filter *ranges =
		&((struct pt_config *)pt_insn_get_config(reference->decoder))->addr_filter;
	uint64_t *firsts[] = { &ranges->addr0_a, &ranges->addr1_a, &ranges->addr2_a, &ranges->addr3_a };
	uint64_t *lasts[] = { &ranges->addr0_b, &ranges->addr1_b, &ranges->addr2_b, &ranges->addr3_b };
	struct sift_pt_filters filters = sift_pt_filters_at(&reference->config->filters,
	                                                    reference->code.views[sift_pt_in_kernel(ip)], ip);

	ranges->config.addr_cfg = 0;
	for (unsigned i = 0; i < filters.count; i++) {
		ranges->config.addr_cfg |= (uint64_t)(filters.at[i].stops ? RANGE_STOPS : RANGE_FILTERS)
		                           << 4 * i;
		*firsts[i] = filters.at[i].start;
		*lasts[i] = filters.at[i].start + filters.at[i].size - 1;
	}
}

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid SIFT_UNUSED, uint64_t ip,
                     void *context)
{
	struct sift_pt_reference *reference = context;
	size_t have = 0;

	reference->code.time = reference->config->timed ? reference->out->time : reference->code.time;
	while (have < size && !reference->blind && !reference->in_guest) {
		struct sift_bytes bytes;
		enum sift_pt_found found = sift_pt_code_bytes(&reference->code, ip + have, &bytes);

		if (found == SIFT_PT_FOUND_NO_MEMORY)
			reference->out_of_memory = true;
		if (found != SIFT_PT_FOUND)
			break;
		bytes.len = sift_min(bytes.len, size - have);
		memcpy(buffer + have, bytes.at, bytes.len);
		have += bytes.len;
	}
	if (have && reference->config->filters.count)
		place_filters(reference, ip);
	return have ? (int)have : -pte_nomap;
}

struct sift_pt_reference *sift_pt_reference_start(const struct sift_pt_config *config,
                                                  const struct sift_pt_options *options,
                                                  const struct sift_pt_chunk *chunk,
                                                  struct sift_pt_output *out)
{
	struct sift_pt_reference *reference = sift_alloc(1, sizeof *reference);
	struct pt_config settings = {
		.size = sizeof settings,
		.begin = (uint8_t *)chunk->bytes.at,
		.end = (uint8_t *)chunk->bytes.at + chunk->bytes.len,
		.errata = { .bdm70 = 1,
		            .bdm64 = config->errata.bdm64,
		            .skd007 = 1,
		            .skd010 = 1,
		            .skd022 = 1,
		            .skl014 = 1,
		            .apl11 = 1,
		            .apl12 = 1,
		            .skz84 = 1 },
	};

	if (!reference)
		return NULL;
	/* It must know that there are filters before it asks for any code. */
	if (config->filters.count)
		settings.addr_filter = (struct pt_conf_addr_filter){ .config.addr_cfg = RANGE_FILTERS,
			                                             .addr0_b = UINT64_MAX };
	*reference = (struct sift_pt_reference){ pt_insn_alloc_decoder(&settings),
		                                 config,
		                                 out,
		                                 .clock = { .config = config, .reference = chunk->reference },
		                                 .timed = { settings.begin, settings.end, 0 },
		                                 .begin = settings.begin,
		                                 .status = -pte_nosync };
	if (!reference->decoder) {
		sift_free(reference);
		return NULL;
	}
	pt_image_set_callback(pt_insn_get_image(reference->decoder), read_code, reference);
	sift_pt_output_reset(out, options->counts_only);
	return reference;
}

/* Takes timing packets up to @stop, or the first packet of kind @last, but none past a change of state. */
static void follow_time(struct sift_pt_reference *reference, const uint8_t *stop,
                        enum sift_pt_packet_kind last)
{
	struct sift_pt_output *out = reference->out;
	struct sift_pt_packets next = reference->timed;
	struct sift_pt_packet packet = { 0 };

	while (packet.kind != last && next.at < stop && sift_pt_packet_next(&next, &packet)) {
		if (last != SIFT_PT_PACKET_TIP_PGE &&
		    (packet.kind == SIFT_PT_PACKET_TIP_PGE || packet.kind == SIFT_PT_PACKET_TIP_PGD))
			break;
		reference->timed = next;
		if (packet.kind >= SIFT_PT_PACKET_TSC && packet.kind <= SIFT_PT_PACKET_CBR)
			sift_pt_clock_take(&reference->clock, &packet, &next, false);
	}
	if (reference->config->timed && reference->clock.now > out->ticks) {
		sift_pt_output_close_batch(out);
		out->ticks = reference->clock.now;
		out->time = sift_max(out->time, sift_min(sift_pt_ns_of(reference->config, out->ticks),
		                                         SIFT_TIME_RESERVED - 1));
	}
}

/* libipt's classes do not tell a system call from an interrupt, so the opcode must. */
static uint16_t far_flags(const struct pt_insn *insn)
{
	const uint8_t *end = insn->raw + insn->size;

	if (insn->size >= 2 && end[-2] == 0x0f)
		return SIFT_IP_SYSCALL;
	if (insn->size >= 3 && end[-3] == 0x0f && end[-2] == 0x01)
		return end[-1] <= 0xc3 ? SIFT_IP_VM_ENTRY
		                       : SIFT_IP_INTERRUPT; /* else ERETS, ERETU or UIRET */
	return insn->raw[0] == 0xcc || insn->raw[0] == 0xcd || end[-1] == 0xcf ? SIFT_IP_INTERRUPT : 0;
}

static uint16_t flags_of(const struct pt_insn *insn)
{
	/* It does not count a call of the next instruction as a branch. */
	static const uint8_t call_next[] = { 0xe8, 0, 0, 0, 0 };

	switch (insn->iclass) {
	case ptic_call:
		return SIFT_IP_BRANCH | SIFT_IP_CALL;
	case ptic_return:
		return SIFT_IP_BRANCH | SIFT_IP_RETURN;
	case ptic_jump:
	case ptic_far_jump:
		return SIFT_IP_BRANCH;
	case ptic_cond_jump:
		return SIFT_IP_BRANCH | SIFT_IP_CONDITIONAL;
	case ptic_far_call:
		return SIFT_IP_BRANCH | SIFT_IP_CALL | far_flags(insn);
	case ptic_far_return:
		/* To libipt a VM entry is a return, and to perf a call. */
		return SIFT_IP_BRANCH | far_flags(insn) |
		       (far_flags(insn) == SIFT_IP_VM_ENTRY ? SIFT_IP_CALL : SIFT_IP_RETURN);
	default:
		return insn->size == sizeof call_next && !memcmp(insn->raw, call_next, sizeof call_next)
		               ? SIFT_IP_BRANCH | SIFT_IP_CALL
		               : 0;
	}
}

/* Of a plain direct jump or call; else 0. */
static uint64_t target_of(const struct pt_insn *insn)
{
	bool is_direct = insn->raw[0] == 0xe8 || insn->raw[0] == 0xe9 || insn->raw[0] == 0xeb;

	return is_direct ? insn->ip + insn->size +
	                           sift_load_int(insn->raw + 1, insn->size - 1, SIFT_HOST_BIG_ENDIAN)
	                 : 0;
}

/* The flow has reached @ip. */
static void arrive(struct sift_pt_reference *reference, uint64_t ip)
{
	struct sift_pt_branch branch = reference->waiting;

	if (!reference->flowing && reference->announces)
		branch = (struct sift_pt_branch){ .flags = SIFT_IP_BRANCH | SIFT_IP_TRACE_BEGIN };
	else if (!reference->flowing)
		sift_pt_output_event(reference->out, SIFT_PT_GAP, ip, 0, 0);
	branch.to = ip;
	if (branch.flags && !(branch.flags & SIFT_IP_CONDITIONAL && ip == branch.from + branch.len))
		sift_pt_output_branch(reference->out, branch);
	reference->switched = ip && ip == reference->code.switch_ip && reference->waiting.flags &&
	                      !(branch.flags & SIFT_IP_INTERRUPT);
	if (reference->switched)
		sift_pt_output_event(reference->out, SIFT_PT_SWITCH, ip, 0, 0);
	reference->waiting.flags = 0;
	reference->flowing = true;
	reference->ip = ip;
}

static void fail(struct sift_pt_reference *reference, enum sift_pt_fault fault)
{
	sift_pt_output_event(reference->out, SIFT_PT_ERROR, reference->ip, 0, fault);
	reference->waiting.flags = 0;
	reference->flowing = false;
	reference->announces = true;
}

static void interrupt(struct sift_pt_reference *reference, uint64_t from, uint64_t to, uint16_t flags)
{
	arrive(reference, from);
	flags |= SIFT_IP_BRANCH |
	         (reference->aborted ? SIFT_IP_TX_ABORT
	                             : SIFT_IP_ASYNC | (to ? SIFT_IP_CALL | SIFT_IP_INTERRUPT : 0));
	reference->aborted = false;
	sift_pt_output_branch(reference->out,
	                      (struct sift_pt_branch){ .from = from, .to = to, .flags = flags });
}

static void take_event(struct sift_pt_reference *reference, const struct pt_event *event)
{
	switch (event->type) {
	case ptev_enabled:
		if (event->status_update)
			break;
		follow_time(reference, reference->timed.end, SIFT_PT_PACKET_TIP_PGE);
		reference->flowing = false;
		reference->announces = true;
		arrive(reference, event->variant.enabled.ip);
		break;
	case ptev_disabled:
		reference->waiting.flags |= reference->waiting.flags ? SIFT_IP_TRACE_END : 0;
		if (reference->flowing)
			arrive(reference,
			       event->ip_suppressed ? reference->waiting.to : event->variant.disabled.ip);
		break;
	case ptev_async_disabled:
		interrupt(reference, event->variant.async_disabled.at,
		          event->ip_suppressed ? 0 : event->variant.async_disabled.ip, SIFT_IP_TRACE_END);
		break;
	case ptev_async_branch:
		interrupt(reference, event->variant.async_branch.from, event->variant.async_branch.to, 0);
		break;
	case ptev_tsx:
		if (reference->waiting.flags && !event->ip_suppressed && !event->status_update)
			arrive(reference, event->variant.tsx.ip);
		reference->aborted = event->variant.tsx.aborted && !event->status_update;
		sift_pt_output_set_state(reference->out, SIFT_IP_IN_TX, event->variant.tsx.speculative);
		break;
	case ptev_paging:
		reference->in_guest = event->variant.paging.non_root;
		break;
	case ptev_async_paging:
		reference->in_guest = event->variant.async_paging.non_root;
		break;
	case ptev_overflow:
		fail(reference, SIFT_PT_OVERFLOW);
		break;
	default:
		break;
	}
}

static int take_instruction(struct sift_pt_reference *reference)
{
	struct pt_insn insn = { 0 };
	int status = pt_insn_next(reference->decoder, &insn, sizeof insn);
	uint8_t width = insn.mode == ptem_64bit ? 64 : insn.mode == ptem_32bit ? 32 : 16;
	uint64_t offset = 0;

	if (insn.iclass == ptic_error && status != -pte_nomap)
		return status;
	arrive(reference, insn.ip);
	if (insn.iclass == ptic_error)
		return status;
	if (reference->out->width != width) {
		sift_pt_output_close_batch(reference->out);
		reference->out->width = width;
	}
	reference->out->executed++;
	reference->waiting = (struct sift_pt_branch){
		.from = insn.ip, .to = target_of(&insn), .flags = flags_of(&insn), .len = insn.size
	};
	pt_insn_get_offset(reference->decoder, &offset);
	reference->stalled = offset == reference->offset ? reference->stalled + 1 : 0;
	/* It reads ahead, so the packets that it has used are those that it had read before. */
	if (!reference->stalled)
		follow_time(reference, reference->begin + reference->offset, SIFT_PT_PACKET_OVF);
	reference->offset = offset;
	return reference->stalled > ENDLESS ? -pte_bad_query : status;
}

/* libipt tells where it is only with an instruction. If it cannot read that, it stays there. */
static uint64_t peek_ip(struct sift_pt_reference *reference)
{
	struct pt_insn insn = { 0 };

	reference->blind = true;
	pt_insn_next(reference->decoder, &insn, sizeof insn);
	reference->blind = false;
	return insn.ip;
}

static int step(struct sift_pt_reference *reference)
{
	struct pt_event event;
	uint64_t offset, ip;
	int status;

	if (reference->status < 0) {
		reference->stalled = 0;
		status = pt_insn_sync_forward(reference->decoder);
		if (status >= 0 && pt_insn_get_sync_offset(reference->decoder, &offset) >= 0) {
			reference->timed.at = reference->begin + offset;
			follow_time(reference, reference->timed.end, SIFT_PT_PACKET_PSBEND);
		}
		return status;
	}
	if (!(reference->status & pts_event_pending))
		return take_instruction(reference);
	ip = reference->waiting.flags ? peek_ip(reference) : 0;
	status = pt_insn_event(reference->decoder, &event, sizeof event);
	/* Newer versions stay at the branch before an overflow, and so do not tell where it led. */
	if (status >= 0 && event.type == ptev_overflow && ip && ip != reference->waiting.from)
		arrive(reference, ip);
	if (status >= 0)
		take_event(reference, &event);
	return status;
}

static enum sift_pt_fault fault_of(int status)
{
	if (status == -pte_nomap || status == -pte_bad_insn)
		return SIFT_PT_NO_CODE;
	return status == -pte_bad_opc || status == -pte_bad_packet ? SIFT_PT_BAD_PACKET : SIFT_PT_MISMATCH;
}

enum sift_pt_status sift_pt_reference_run(struct sift_pt_reference *reference,
                                          const struct sift_pt_code *code, uint64_t horizon, size_t most)
{
	struct sift_pt_output *out = reference->out;

	reference->code = *code;
	reference->switched = false;
	while (!reference->ended && !reference->switched && out->time < horizon &&
	       out->items.len + out->branches.len + out->open < most) {
		uint64_t before = 0, after = 0;
		bool syncing = reference->status < 0;

		if (!sift_pt_output_prepare(out))
			return SIFT_PT_NO_MEMORY;
		if (pt_insn_get_sync_offset(reference->decoder, &before) < 0)
			syncing = false;
		reference->status = step(reference);
		if (reference->out_of_memory || reference->status == -pte_nomem)
			return SIFT_PT_NO_MEMORY;
		pt_insn_get_sync_offset(reference->decoder, &after);
		if (reference->status < 0 && reference->status != -pte_eos)
			fail(reference, fault_of(reference->status));
		reference->ended = reference->status == -pte_eos || (syncing && after <= before);
		if (horizon != SIFT_PT_TIMELESS)
			horizon = sift_min(horizon, code->process->next_load_ns);
	}
	sift_pt_output_close_batch(out);
	return reference->ended ? SIFT_PT_ENDED : reference->switched ? SIFT_PT_SWITCHED : SIFT_PT_PAUSED;
}

void sift_pt_reference_free(struct sift_pt_reference *reference)
{
	if (reference)
		pt_insn_free_decoder(reference->decoder);
	sift_free(reference);
}
