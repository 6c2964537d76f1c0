/*
 * The time within a trace, in ticks of the TSC. A TSC packet gives it outright. MTC packets count ticks of
 * the slower crystal clock, which a TMA packet ties to the TSC, and CYC packets count core cycles in between.
 */
#pragma once

#include "decode/pt/config.h"

/* Set the first two members, and leave the rest zero. */
struct sift_pt_clock {
	const struct sift_pt_config *config;
	uint64_t reference; /* a TSC value from about then, for the top byte that packets lack; or 0 */

	uint64_t now;    /* it never goes back; 0 until the first TSC packet */
	uint64_t cycles; /* that passed while tracing was on */
	uint8_t ratio;   /* of core to bus; 0 if unknown */

	uint64_t last_tsc;
	uint64_t crystal_base, crystal_ticks; /* the TSC at an MTC boundary, and crystal ticks since */
	uint8_t last_mtc, known_mtc_bits;     /* the latter is a mask, and 0 until a TMA packet */

	uint64_t cycle_base, cycles_since; /* likewise for CYC packets */
	double ticks_per_cycle;            /* 0 if unknown */
	bool may_lack_cyc;                 /* a TSC has come without one, on a processor that can drop it */
	const uint8_t *after_cyc;          /* the end of the latest CYC packet, and of any padding after it */
};

/* The two cases of sift_pt_clock_take(). CYC packets are far more frequent, and need far less work. */
void sift_pt_clock_take_cyc(struct sift_pt_clock *clock, uint64_t cycles, bool tracing);
void sift_pt_clock_take_other(struct sift_pt_clock *clock, const struct sift_pt_packet *packet,
                              const struct sift_pt_packets *rest, bool tracing);

/* Takes a TSC, TMA, MTC, CYC, CBR or PAD packet, which @rest follow. */
static inline void sift_pt_clock_take(struct sift_pt_clock *clock, const struct sift_pt_packet *packet,
                                      const struct sift_pt_packets *rest, bool tracing)
{
	if (packet->kind == SIFT_PT_PACKET_CYC) {
		sift_pt_clock_take_cyc(clock, packet->payload, tracing);
		clock->after_cyc = rest->at;
	} else {
		sift_pt_clock_take_other(clock, packet, rest, tracing);
	}
}

/* How many more cycles are sure to take less than @ns. */
uint64_t sift_pt_clock_cycles_within(const struct sift_pt_clock *clock, uint64_t ns);

/* The time that the next TSC or MTC among @rest gives; UINT64_MAX if there is none. */
uint64_t sift_pt_clock_next(const struct sift_pt_clock *clock, struct sift_pt_packets rest);

/* perf's guess at the time after so many instructions: two cycles for each. */
uint64_t sift_pt_clock_guess(const struct sift_pt_clock *clock, uint64_t instructions);
