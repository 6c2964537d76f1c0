#include "tests/gen/pt/unit.h"

#include <err.h>
#include <intel-pt.h>

#define EMIT(u, kind, ...) emit(u, &(struct pt_packet){ .type = (kind), __VA_ARGS__ })

void unit_init(struct unit *u, const struct pt_options *options)
{
	struct pt_config config = { .size = sizeof config,
		                    .begin = u->packet,
		                    .end = u->packet + sizeof u->packet };

	*u = (struct unit){ .options = options, .encoder = pt_alloc_encoder(&config), .mtc_due = UINT64_MAX };
	u->mtc_ticks = (uint64_t)TICKS_PER_CTC << options->mtc_period;
	if (!u->encoder)
		errx(1, "libipt gave no encoder");
}

void unit_free(struct unit *u)
{
	pt_free_encoder(u->encoder);
	bytes_free(&u->out);
}

static void emit_bytes(struct unit *u, const void *bytes, size_t len)
{
	memcpy(bytes_extend(&u->out, len), bytes, len);
	u->size += len;
}

static void emit(struct unit *u, const struct pt_packet *packet)
{
	int len;

	pt_enc_sync_set(u->encoder, 0);
	len = pt_enc_next(u->encoder, packet);
	if (len < 0)
		errx(1, "packet of type %d: %s", packet->type, pt_errstr(pt_errcode(len)));
	emit_bytes(u, u->packet, len);
}

static void emit_cycles(struct unit *u, uint64_t tsc)
{
	if (u->options->cyc && tsc > u->cyc_tsc) {
		EMIT(u, ppt_cyc, .payload.cyc.value = tsc - u->cyc_tsc);
		u->cyc_tsc = tsc;
	}
}

static void emit_ip(struct unit *u, enum pt_packet_type type, uint64_t ip)
{
	uint64_t changed = ip ^ u->last_ip;
	enum pt_ip_compression form = !ip             ? pt_ipc_suppressed
	                              : changed >> 32 ? pt_ipc_sext_48
	                              : changed >> 16 ? pt_ipc_update_32
	                                              : pt_ipc_update_16;

	EMIT(u, type, .payload.ip = { form, ip });
	u->last_ip = ip ?: u->last_ip;
}

/* A CYC before a TNT gives the time of its first branch. */
static void flush(struct unit *u)
{
	if (!u->tnt_count)
		return;
	emit_cycles(u, u->tnt_tsc);
	EMIT(u, u->tnt_count > 6 ? ppt_tnt_64 : ppt_tnt_8, .payload.tnt = { u->tnt_count, u->tnt });
	for (unsigned i = 0; i < u->deferred_count; i++)
		emit_ip(u, ppt_tip, u->deferred[i]);
	u->tnt = u->tnt_count = u->deferred_count = 0;
}

/* What precedes a packet that has its own place in the flow and in time. */
static void prepare(struct unit *u)
{
	flush(u);
	emit_cycles(u, u->tsc);
}

void unit_tick(struct unit *u)
{
	for (; u->mtc_due <= u->tsc; u->mtc_due += u->mtc_ticks) {
		flush(u);
		emit_cycles(u, u->mtc_due);
		EMIT(u, ppt_mtc, .payload.mtc.ctc = u->mtc_due / u->mtc_ticks);
	}
}

void unit_drain(struct unit *u)
{
	flush(u);
	while (u->size % 8)
		EMIT(u, ppt_pad);
}

static void emit_mode(struct unit *u, unsigned bits)
{
	EMIT(u, ppt_mode,
	     .payload.mode = { pt_mol_exec, .bits.exec = { .csl = bits == 64, .csd = bits == 32 } });
	u->bits = bits;
}

void unit_lead_in(struct unit *u)
{
	EMIT(u, ppt_mtc, .payload.mtc.ctc = 1);
	EMIT(u, ppt_tsc, .payload.tsc.tsc = u->tsc);
	EMIT(u, ppt_tnt_8, .payload.tnt = { 3, 5 });
	emit_bytes(u, "\x05\x02\x23", 3);
}

static void emit_tma(struct unit *u)
{
	/* Erratum SKZ84: wrong values, a reserved bit, and one more byte. */
	static const uint8_t corrupt[] = { 0x02, 0x73, 0x55, 0xaa, 0x00, 0x77, 0x42, 0x06 };

	if (u->options->skz84)
		emit_bytes(u, corrupt, sizeof corrupt);
	else
		EMIT(u, ppt_tma, .payload.tma = { u->tsc / TICKS_PER_CTC, u->tsc % TICKS_PER_CTC });
}

static void emit_pip(struct unit *u)
{
	EMIT(u, ppt_pip, .payload.pip = { 0x1234000, u->in_guest });
}

void unit_synchronize(struct unit *u, uint64_t ip, unsigned bits)
{
	flush(u);
	u->psb_at = u->size;
	u->last_ip = u->bits = 0;
	unit_forget_returns(u);
	EMIT(u, ppt_psb);
	if (ip && !u->options->skl168)
		emit_cycles(u, u->tsc);
	u->cyc_tsc = u->tsc;
	if (!u->options->no_tsc)
		EMIT(u, ppt_tsc, .payload.tsc.tsc = u->tsc);
	if (u->options->mtc) {
		emit_tma(u);
		u->mtc_due = (u->tsc / u->mtc_ticks + 1) * u->mtc_ticks;
	}
	EMIT(u, ppt_cbr, .payload.cbr.ratio = BUS_RATIO);
	if (u->options->kernel)
		emit_pip(u);
	if (ip && !u->options->no_branches) {
		EMIT(u, ppt_mode, .payload.mode = { pt_mol_tsx, .bits.tsx.intx = u->in_transaction });
		emit_mode(u, bits);
		emit_ip(u, ppt_fup, ip);
	}
	EMIT(u, ppt_psbend);
}

void unit_condition(struct unit *u, bool taken)
{
	if (u->options->no_branches || u->options->no_tnt)
		return;
	if (!u->tnt_count)
		u->tnt_tsc = u->tsc;
	u->tnt = u->tnt << 1 | taken;
	if (++u->tnt_count == (u->options->long_tnt ? 47 : 6))
		flush(u);
}

static void emit_target(struct unit *u, enum pt_packet_type type, uint64_t to, unsigned bits)
{
	if (u->options->no_branches)
		return;
	prepare(u);
	if (to && bits != u->bits)
		emit_mode(u, bits);
	emit_ip(u, type, to);
}

void unit_indirect(struct unit *u, uint64_t to)
{
	if (u->options->deferred_tips && u->tnt_count && u->deferred_count < MAX_DEFERRED_TIPS)
		u->deferred[u->deferred_count++] = to;
	else
		emit_target(u, ppt_tip, to, u->bits);
}

void unit_push_return(struct unit *u, uint64_t address)
{
	u->returns[++u->return_top % RETURN_STACK_SIZE] = address;
	u->return_depth += u->return_depth < RETURN_STACK_SIZE;
}

void unit_forget_returns(struct unit *u)
{
	u->return_depth = 0;
}

/* Decoders differ on whether a return with a TIP pops their stack, so none that follows relies on it. */
void unit_return(struct unit *u, uint64_t to)
{
	if (!u->options->no_return_compression && u->return_depth &&
	    u->returns[u->return_top-- % RETURN_STACK_SIZE] == to) {
		u->return_depth--;
		unit_condition(u, true);
	} else {
		unit_forget_returns(u);
		emit_target(u, ppt_tip, to, u->bits);
	}
}

void unit_enable(struct unit *u, uint64_t ip, unsigned bits)
{
	emit_target(u, ppt_tip_pge, ip, bits);
}

void unit_far(struct unit *u, uint64_t to, unsigned bits)
{
	emit_target(u, to ? ppt_tip : ppt_tip_pgd, to, bits);
}

void unit_interrupt(struct unit *u, uint64_t ip)
{
	/* libipt 2.0 has no CFE. This one is an interrupt with the timer's vector, and shares the FUP. */
	static const uint8_t cfe[] = { 0x02, 0x13, 0x01, 0xec };

	if (u->options->no_branches)
		return;
	prepare(u);
	if (u->options->events)
		emit_bytes(u, cfe, sizeof cfe);
	emit_ip(u, ppt_fup, ip);
}

void unit_leave_filter(struct unit *u, uint64_t to, bool is_direct)
{
	emit_target(u, ppt_tip_pgd, is_direct && u->options->skl014 ? 0 : to, u->bits);
}

void unit_cross(struct unit *u, bool to_guest)
{
	prepare(u);
	u->in_guest = to_guest;
	emit_pip(u);
}

void unit_overflow(struct unit *u, uint64_t ip, bool after_return)
{
	const struct pt_options *o = u->options;

	flush(u);
	if (o->skd007)
		emit_bytes(u, "\xf7", 1); /* the start of a long CYC */
	EMIT(u, ppt_ovf);
	u->last_ip = 0;
	unit_forget_returns(u);
	if (o->no_branches)
		return;
	/* With either of these errata, tracing went off during the overflow. */
	if (o->apl11 || o->apl12) {
		emit_ip(u, o->apl11 ? ppt_tip_pgd : ppt_fup, o->apl11 ? 0 : ip + 1);
		u->last_ip = 0; /* libipt does not compress against the stray FUP */
		unit_enable(u, ip, u->bits);
	} else {
		emit_ip(u, o->skd010 && after_return ? ppt_tip : ppt_fup, ip);
	}
}

void unit_transaction(struct unit *u, uint64_t ip, bool inside, bool aborted)
{
	prepare(u);
	EMIT(u, ppt_mode, .payload.mode = { pt_mol_tsx, .bits.tsx = { inside, aborted } });
	emit_ip(u, ppt_fup, ip);
	u->in_transaction = inside;
}

void unit_ptwrite(struct unit *u, uint64_t ip, uint64_t value, bool wide)
{
	prepare(u);
	EMIT(u, ppt_ptw, .payload.ptw = { .payload = value, .plc = wide, .ip = 1 });
	emit_ip(u, ppt_fup, ip);
}

void unit_sleep(struct unit *u, uint64_t ip)
{
	prepare(u);
	if (ip)
		EMIT(u, ppt_mwait, .payload.mwait = { .hints = 0x20, .ext = 1 });
	EMIT(u, ppt_pwre, .payload.pwre = { .state = 2 });
	EMIT(u, ppt_exstop, .payload.exstop.ip = ip != 0);
	if (ip)
		emit_ip(u, ppt_fup, ip);
	EMIT(u, ppt_pwrx, .payload.pwrx = { .last = 2, .deepest = 2, .interrupt = 1 });
}
