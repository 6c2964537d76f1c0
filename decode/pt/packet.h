/* The packets of Intel Processor Trace, as volume 3 of Intel's manual defines them. */
#pragma once

#include "reader/base/cursor.h"

#define SIFT_PT_PSB_SIZE 16
#define SIFT_PT_ESCAPE 0x02   /* the first byte of each packet with a longer opcode */
#define SIFT_PT_NEAR_TIP 0x2d /* it changes the low 16 bits of the address */

/* Beside each kind: what a packet's `payload` holds; and its `detail`. */
enum sift_pt_packet_kind {
	SIFT_PT_PACKET_BAD, /* one byte that starts no packet */
	SIFT_PT_PACKET_CUT, /* all the remaining bytes, which are only the start of one */
	SIFT_PT_PACKET_PAD,
	SIFT_PT_PACKET_TNT, /* a bit for each branch, the oldest at the top of the word; how many */
	SIFT_PT_PACKET_TIP, /* for these four: the address as stored; its compression, 0 if there is none */
	SIFT_PT_PACKET_TIP_PGE,
	SIFT_PT_PACKET_TIP_PGD,
	SIFT_PT_PACKET_FUP,
	SIFT_PT_PACKET_TSC, /* the low 56 bits of the counter */
	SIFT_PT_PACKET_TMA, /* the low 16 bits of the crystal clock; the fast counter, or SIFT_PT_TMA_CORRUPT
	                     */
	SIFT_PT_PACKET_MTC, /* 8 bits of the crystal clock */
	SIFT_PT_PACKET_CYC, /* cycles since the last */
	SIFT_PT_PACKET_CBR, /* the ratio of core to bus, in the low byte of two */
	SIFT_PT_PACKET_MODE_EXEC, /* 16, 32 or 64; the whole byte, which has SIFT_PT_MODE_INTERRUPTS */
	SIFT_PT_PACKET_MODE_TSX,  /* SIFT_PT_TSX_... */
	SIFT_PT_PACKET_PIP,       /* its 48 bits, of which the lowest says that a guest is running */
	SIFT_PT_PACKET_VMCS,      /* its 40 bits */
	SIFT_PT_PACKET_PSB,
	SIFT_PT_PACKET_PSBEND,
	SIFT_PT_PACKET_OVF,
	SIFT_PT_PACKET_STOP,
	SIFT_PT_PACKET_MNT,     /* its 64 bits */
	SIFT_PT_PACKET_PTWRITE, /* the operand; 0 if that has 4 bytes, 1 if 8 */
	SIFT_PT_PACKET_EXSTOP,
	SIFT_PT_PACKET_MWAIT, /* its 64 bits */
	SIFT_PT_PACKET_PWRE,  /* its 16 bits */
	SIFT_PT_PACKET_PWRX,  /* its 40 bits */
	SIFT_PT_PACKET_BBP,   /* the type of the block; 1 if its items have 4 bytes, 0 if 8 */
	SIFT_PT_PACKET_BIP,   /* the value; the item's id */
	SIFT_PT_PACKET_BEP,
	SIFT_PT_PACKET_CFE, /* the vector; the type of the event */
	SIFT_PT_PACKET_EVD, /* the data; its type */
	SIFT_PT_PACKET_KINDS
};

enum {
	SIFT_PT_TSX_INSIDE = 1,
	SIFT_PT_TSX_ABORTED = 2,
	SIFT_PT_MODE_INTERRUPTS = 4,
	SIFT_PT_TMA_CORRUPT = UINT16_MAX,
};

struct sift_pt_packet {
	uint64_t payload;
	uint16_t detail;
	uint8_t size;
	bool has_fup; /* a PTWRITE, EXSTOP, BEP or CFE whose address follows in a FUP */
	enum sift_pt_packet_kind kind;
};

/* Set `at` and `end`, and leave the rest zero. */
struct sift_pt_packets {
	const uint8_t *at, *end;
	uint8_t item_size; /* within a PEBS block, where some bytes mean another packet; else 0 */
};

/* The highest bit that is set only marks where the branches start. */
static inline void sift_pt_packet_set_tnt(struct sift_pt_packet *packet, uint64_t bits)
{
	packet->detail = bits ? 63 - __builtin_clzll(bits) : 0;
	packet->payload = packet->detail ? bits << (64 - packet->detail) : 0;
}

/* A short cut for the commonest packets: a short TNT, a CYC of one byte, and a TIP to a place nearby. */
static inline bool sift_pt_packet_take_common(struct sift_pt_packets *packets, struct sift_pt_packet *packet)
{
	uint8_t byte = *packets->at;

	if ((byte & 7) == 3) {
		*packet = (struct sift_pt_packet){ .kind = SIFT_PT_PACKET_CYC,
			                           .size = 1,
			                           .payload = byte >> 3 };
	} else if (!(byte & 1) && byte > SIFT_PT_ESCAPE && !packets->item_size) {
		*packet = (struct sift_pt_packet){ .kind = SIFT_PT_PACKET_TNT, .size = 1 };
		sift_pt_packet_set_tnt(packet, byte >> 1);
	} else if (byte == SIFT_PT_NEAR_TIP && packets->end - packets->at >= 3 && !packets->item_size) {
		*packet = (struct sift_pt_packet){ .kind = SIFT_PT_PACKET_TIP,
			                           .size = 3,
			                           .detail = 1,
			                           .payload = sift_load_u16(packets->at + 1,
			                                                    SIFT_HOST_BIG_ENDIAN) };
	} else {
		return false;
	}
	packets->at += packet->size;
	return true;
}

static inline bool sift_pt_is_tip(uint8_t byte)
{
	return (byte & 0x1f) == 0x0d;
}

/* The call below reads so many bytes. */
#define SIFT_PT_TIMED_SIZE 3

/* The size of the CYC packet at @at, if it has one or two bytes and a short TNT or a TIP follows; else 0. */
static inline unsigned sift_pt_cyc_before_branch(const uint8_t *at, uint64_t *cycles)
{
	unsigned is_long = at[0] >> 2 & 1, more = at[1] & -is_long, next = at[1 + is_long];

	*cycles = at[0] >> 3 | more >> 1 << 5;
	if ((at[0] & 3) != 3 || more & 1)
		return 0;
	return (next & 1 ? sift_pt_is_tip(next) : next > SIFT_PT_ESCAPE) ? 1 + is_long : 0;
}

/* The general case of sift_pt_packet_next(). There must be a byte left. */
void sift_pt_packet_take_any(struct sift_pt_packets *packets, struct sift_pt_packet *packet);

/* Takes the next packet, which may be a bad one. False at the end. */
static inline bool sift_pt_packet_next(struct sift_pt_packets *packets, struct sift_pt_packet *packet)
{
	if (packets->at == packets->end)
		return false;
	if (!sift_pt_packet_take_common(packets, packet))
		sift_pt_packet_take_any(packets, packet);
	return true;
}

/* As perf spells it: "TIP.PGE", "MODE.Exec". */
const char *sift_pt_packet_name(enum sift_pt_packet_kind kind);

/* The address in a TIP or FUP that has one, given the last such address. */
uint64_t sift_pt_packet_ip(const struct sift_pt_packet *packet, uint64_t last_ip);

/* Whether most of the 16 bytes from @at on are those of a PSB. */
bool sift_pt_resembles_psb(const uint8_t *at, const uint8_t *end);

/* The first whole PSB from @at on; or @end. */
const uint8_t *sift_pt_find_psb(const uint8_t *at, const uint8_t *end);
