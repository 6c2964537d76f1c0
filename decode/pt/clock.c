#include "decode/pt/clock.h"

#include <math.h>

#define TSC_WRAP (UINT64_C(1) << 56)
/* Conversions lose less than this, in nanoseconds and in ticks. */
#define ROUNDING 2
#define TMA_BITS 16
/* A rate that is this much slower than the ratio promises means that the core stood still for a while. */
#define MOST_SLOWDOWN 1.25

static uint64_t tsc_ticks_in(const struct sift_pt_config *config, uint64_t crystal_ticks)
{
	return crystal_ticks / config->crystal_ticks * config->tsc_ticks +
	       crystal_ticks % config->crystal_ticks * config->tsc_ticks / config->crystal_ticks;
}

static double nominal_ticks_per_cycle(const struct sift_pt_clock *clock)
{
	return clock->ratio ? (double)clock->config->nominal_ratio / clock->ratio : 0;
}

static void take_tsc(struct sift_pt_clock *clock, uint64_t low)
{
	uint64_t tsc = low | (clock->reference & -TSC_WRAP);

	if (tsc < clock->reference && clock->reference - tsc > TSC_WRAP / 2)
		tsc += TSC_WRAP;
	else if (tsc > clock->reference && tsc - clock->reference > TSC_WRAP / 2 && tsc >= TSC_WRAP)
		tsc -= TSC_WRAP;
	clock->last_tsc = tsc;
	clock->known_mtc_bits = 0;
	clock->now = sift_max(clock->now, tsc);
}

static void take_tma(struct sift_pt_clock *clock, const struct sift_pt_packet *packet)
{
	unsigned shift = clock->config->mtc_shift;

	if (!clock->config->crystal_ticks || !clock->last_tsc || packet->detail == SIFT_PT_TMA_CORRUPT)
		return;
	clock->crystal_base = clock->last_tsc - packet->detail -
	                      tsc_ticks_in(clock->config, packet->payload & ((1U << shift) - 1));
	clock->crystal_ticks = 0;
	clock->last_mtc = packet->payload >> shift;
	clock->known_mtc_bits = (1U << (TMA_BITS - shift)) - 1;
}

static void take_mtc(struct sift_pt_clock *clock, uint8_t mtc)
{
	uint64_t periods = ((mtc - clock->last_mtc - 1) & clock->known_mtc_bits) + 1;

	if (!clock->known_mtc_bits)
		return;
	clock->crystal_ticks += periods << clock->config->mtc_shift;
	clock->last_mtc = mtc;
	clock->known_mtc_bits = UINT8_MAX;
	clock->now =
		sift_max(clock->now, clock->crystal_base + tsc_ticks_in(clock->config, clock->crystal_ticks));
}

/* Whether the core may stop or change its speed there. */
static bool upsets_rate(const struct sift_pt_packet *packet, uint8_t ratio)
{
	switch (packet->kind) {
	case SIFT_PT_PACKET_CBR:
		return (uint8_t)packet->payload != ratio;
	case SIFT_PT_PACKET_BAD:
	case SIFT_PT_PACKET_TIP_PGD:
	case SIFT_PT_PACKET_TSC:
	case SIFT_PT_PACKET_TMA:
	case SIFT_PT_PACKET_OVF:
	case SIFT_PT_PACKET_STOP:
	case SIFT_PT_PACKET_EXSTOP ... SIFT_PT_PACKET_PWRX:
		return true;
	default:
		return false;
	}
}

/* The true rate, from the cycles between this MTC and the next that has a CYC of its own. */
static double measure_rate(const struct sift_pt_clock *clock, struct sift_pt_packets rest)
{
	struct sift_pt_clock ahead = *clock;
	double nominal = nominal_ticks_per_cycle(&ahead);
	uint64_t start = ahead.now, cycles = 0;
	struct sift_pt_packet packet;
	bool after_cyc = false;

	for (;;) {
		/* This reads the whole trace a second time, so its commonest pair of packets gets a short
		 * cut. */
		for (unsigned size; !rest.item_size && rest.end - rest.at >= SIFT_PT_TIMED_SIZE &&
		                    (size = sift_pt_cyc_before_branch(rest.at, &packet.payload));) {
			cycles += packet.payload;
			rest.at += size;
			after_cyc = false;
			if (rest.at[0] & 1)
				break;
			rest.at++;
		}
		if (!sift_pt_packet_next(&rest, &packet) || upsets_rate(&packet, ahead.ratio))
			break;
		if (packet.kind == SIFT_PT_PACKET_CYC)
			cycles += packet.payload;
		if (packet.kind == SIFT_PT_PACKET_MTC)
			take_mtc(&ahead, packet.payload);
		if (packet.kind == SIFT_PT_PACKET_MTC && after_cyc) {
			double rate = cycles ? (double)(ahead.now - start) / cycles : 0;

			return rate > 0 && (!ahead.ratio || rate <= nominal * MOST_SLOWDOWN) ? rate : nominal;
		}
		if (packet.kind != SIFT_PT_PACKET_PAD)
			after_cyc = packet.kind == SIFT_PT_PACKET_CYC;
	}
	return nominal;
}

static void restart_cycles(struct sift_pt_clock *clock, double ticks_per_cycle)
{
	clock->cycle_base = clock->now;
	clock->cycles_since = 0;
	clock->ticks_per_cycle = ticks_per_cycle;
}

/* Erratum SKL168: if the first CYC after a PSB's TSC does not even reach that time, one was dropped. */
static SIFT_COLD uint64_t dropped_cycles(struct sift_pt_clock *clock, uint64_t cycles)
{
	double due = 0, counted = (double)clock->cycles_since + cycles;

	clock->may_lack_cyc = false;
	if (clock->ticks_per_cycle && clock->last_tsc > clock->cycle_base)
		due = (clock->last_tsc - clock->cycle_base) / clock->ticks_per_cycle;
	return due > counted && due < (double)TSC_WRAP ? (uint64_t)due - clock->cycles_since : 0;
}

void sift_pt_clock_take_cyc(struct sift_pt_clock *clock, uint64_t cycles, bool tracing)
{
	double ticks;

	if (sift_unlikely(clock->may_lack_cyc))
		cycles += dropped_cycles(clock, cycles);
	clock->cycles += tracing ? cycles : 0;
	clock->cycles_since += cycles;
	ticks = clock->cycles_since * clock->ticks_per_cycle;
	if (clock->cycle_base && ticks < (double)TSC_WRAP)
		clock->now = sift_max(clock->now, clock->cycle_base + (int64_t)ticks);
}

void sift_pt_clock_take_other(struct sift_pt_clock *clock, const struct sift_pt_packet *packet,
                              const struct sift_pt_packets *rest, bool tracing)
{
	bool after_cyc = clock->after_cyc == rest->at - packet->size;
	uint64_t before = clock->now;

	switch (packet->kind) {
	case SIFT_PT_PACKET_TSC:
		take_tsc(clock, packet->payload);
		if (after_cyc || !before)
			restart_cycles(clock, nominal_ticks_per_cycle(clock));
		else
			clock->may_lack_cyc = tracing && clock->config->errata.skl168;
		break;
	case SIFT_PT_PACKET_MTC:
		take_mtc(clock, packet->payload);
		if (after_cyc && clock->known_mtc_bits)
			restart_cycles(clock, measure_rate(clock, *rest));
		break;
	case SIFT_PT_PACKET_TMA:
		take_tma(clock, packet);
		return;
	case SIFT_PT_PACKET_CBR:
		if (clock->ratio == (uint8_t)packet->payload)
			return;
		clock->ratio = packet->payload;
		restart_cycles(clock, nominal_ticks_per_cycle(clock));
		return;
	default:
		clock->after_cyc = after_cyc ? rest->at : NULL;
		return;
	}
	if (tracing && before && !clock->config->has_cyc && clock->config->nominal_ratio)
		clock->cycles += (clock->now - before) * clock->ratio / clock->config->nominal_ratio;
}

uint64_t sift_pt_clock_cycles_within(const struct sift_pt_clock *clock, uint64_t ns)
{
	const struct sift_pt_config *config = clock->config;
	double ticks;

	if (clock->may_lack_cyc || ns <= ROUNDING)
		return 0;
	if (!config->timed || !clock->ticks_per_cycle)
		return TSC_WRAP;
	ticks = (double)(ns - ROUNDING) * (UINT64_C(1) << config->time_shift) / config->time_multiplier -
	        ROUNDING;
	return fmin(fmax(ticks / clock->ticks_per_cycle, 0), TSC_WRAP);
}

uint64_t sift_pt_clock_next(const struct sift_pt_clock *clock, struct sift_pt_packets rest)
{
	struct sift_pt_clock ahead = *clock;
	struct sift_pt_packet packet;

	while (ahead.now == clock->now && sift_pt_packet_next(&rest, &packet)) {
		if (packet.kind == SIFT_PT_PACKET_TSC)
			take_tsc(&ahead, packet.payload);
		else if (packet.kind == SIFT_PT_PACKET_MTC)
			take_mtc(&ahead, packet.payload);
	}
	return ahead.now == clock->now ? UINT64_MAX : ahead.now;
}

uint64_t sift_pt_clock_guess(const struct sift_pt_clock *clock, uint64_t instructions)
{
	uint64_t cycles = 2 * instructions, nominal = clock->config->nominal_ratio;

	return clock->now + (clock->ratio && nominal ? cycles * nominal / clock->ratio : cycles);
}
