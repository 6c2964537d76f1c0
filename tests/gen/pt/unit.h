/*
 * A processor's trace unit: turns what happens into packets, by the rules in the Intel PT chapter of Intel's
 * Software Developer's Manual, volume 3. libipt encodes them.
 */
#pragma once

#include "tests/gen/pt/pt.h"

enum {
	TICKS_PER_NS = 2,
	BUS_RATIO = 20,     /* times 100 MHz */
	TICKS_PER_CTC = 50, /* the crystal clock, which MTC counts */
	RETURN_STACK_SIZE = 64,
	MAX_DEFERRED_TIPS = 4,
};

struct unit {
	const struct pt_options *options;
	struct pt_encoder *encoder;
	uint8_t packet[32];
	struct bytes out; /* the caller takes from the front */
	uint64_t size;    /* of all that was ever emitted */
	uint64_t psb_at;  /* where the last PSB starts */

	uint64_t tsc; /* now; the caller moves it on */
	uint64_t mtc_ticks, mtc_due, cyc_tsc;
	uint64_t last_ip;
	unsigned bits; /* of the code, as last announced */
	bool in_transaction, in_guest;

	uint64_t tnt, tnt_tsc;
	unsigned tnt_count;
	uint64_t deferred[MAX_DEFERRED_TIPS];
	unsigned deferred_count;
	uint64_t returns[RETURN_STACK_SIZE];
	unsigned return_top, return_depth;
};

void unit_init(struct unit *u, const struct pt_options *options);
void unit_free(struct unit *u);

/* Emits the MTCs up to @u->tsc. */
void unit_tick(struct unit *u);
/* Emits what is held back, and pads the trace to a multiple of 8 bytes. */
void unit_drain(struct unit *u);
/* PSB+. @ip is the next instruction, or 0 if that is not traced. */
void unit_synchronize(struct unit *u, uint64_t ip, unsigned bits);

void unit_condition(struct unit *u, bool taken);
void unit_indirect(struct unit *u, uint64_t to);
void unit_push_return(struct unit *u, uint64_t address);
void unit_return(struct unit *u, uint64_t to);
void unit_forget_returns(struct unit *u);

void unit_enable(struct unit *u, uint64_t ip, unsigned bits);
/* A far transfer. With @to 0 it leaves the traced code. */
void unit_far(struct unit *u, uint64_t to, unsigned bits);
/* An interrupt before the instruction at @ip. unit_far() must follow. */
void unit_interrupt(struct unit *u, uint64_t ip);
/*
 * Ends an overflow; the instruction at @ip is the first that is traced again. If a return has just led there,
 * erratum SKD010 can strike.
 */
void unit_overflow(struct unit *u, uint64_t ip, bool after_return);
/* A branch to @to that the address filter excludes. */
void unit_leave_filter(struct unit *u, uint64_t to, bool is_direct);
/* A VM entry or exit. unit_far() must follow. */
void unit_cross(struct unit *u, bool to_guest);
/* What a buffer may hold before its first PSB: timing packets, and the ends of others. */
void unit_lead_in(struct unit *u);

/* A transaction begins, commits or aborts at @ip. unit_far() must follow an abort. */
void unit_transaction(struct unit *u, uint64_t ip, bool inside, bool aborted);
void unit_ptwrite(struct unit *u, uint64_t ip, uint64_t value, bool wide);
/* A visit to a C-state: by an MWAIT at @ip, or if that is 0 outside the traced code. */
void unit_sleep(struct unit *u, uint64_t ip);
