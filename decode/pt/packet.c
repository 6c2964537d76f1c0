#include "decode/pt/packet.h"

#define OVF 0xf3
#define TMA_SIZE 7
#define LONGEST_CYC 10

static const uint8_t psb[SIFT_PT_PSB_SIZE] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
	                                       2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

/* A packet of fixed size, which is a header and then a payload in little-endian order. */
struct shape {
	uint8_t kind, size, header;
};

/* By the byte that follows the escape. */
static const struct shape escaped[256] = {
	[0x03] = { SIFT_PT_PACKET_CBR, 4, 2 },     [0x12] = { SIFT_PT_PACKET_PTWRITE, 6, 2 },
	[0x13] = { SIFT_PT_PACKET_CFE, 4, 3 },     [0x22] = { SIFT_PT_PACKET_PWRE, 4, 2 },
	[0x23] = { SIFT_PT_PACKET_PSBEND, 2, 2 },  [0x32] = { SIFT_PT_PACKET_PTWRITE, 10, 2 },
	[0x33] = { SIFT_PT_PACKET_BEP, 2, 2 },     [0x43] = { SIFT_PT_PACKET_PIP, 8, 2 },
	[0x53] = { SIFT_PT_PACKET_EVD, 11, 3 },    [0x62] = { SIFT_PT_PACKET_EXSTOP, 2, 2 },
	[0x63] = { SIFT_PT_PACKET_BBP, 3, 2 },     [0x73] = { SIFT_PT_PACKET_TMA, 7, 2 },
	[0x82] = { SIFT_PT_PACKET_PSB, 16, 16 },   [0x83] = { SIFT_PT_PACKET_STOP, 2, 2 },
	[0x92] = { SIFT_PT_PACKET_PTWRITE, 6, 2 }, [0xa2] = { SIFT_PT_PACKET_PWRX, 7, 2 },
	[0xa3] = { SIFT_PT_PACKET_TNT, 8, 2 },     [0xb2] = { SIFT_PT_PACKET_PTWRITE, 10, 2 },
	[0xb3] = { SIFT_PT_PACKET_BEP, 2, 2 },     [0xc2] = { SIFT_PT_PACKET_MWAIT, 10, 2 },
	[0xc3] = { SIFT_PT_PACKET_MNT, 11, 3 },    [0xc8] = { SIFT_PT_PACKET_VMCS, 7, 2 },
	[0xe2] = { SIFT_PT_PACKET_EXSTOP, 2, 2 },  [0xf3] = { SIFT_PT_PACKET_OVF, 2, 2 },
};

static struct shape shape_of_ip(enum sift_pt_packet_kind kind, uint8_t first)
{
	static const uint8_t sizes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };

	return (struct shape){ sizes[first >> 5] ? kind : SIFT_PT_PACKET_BAD, sizes[first >> 5], 1 };
}

static struct shape shape_of_cyc(const uint8_t *at, size_t left)
{
	uint8_t size = 1;

	/* Erratum SKD007: an OVF takes the place of all but the first byte. Two short CYCs never adjoin. */
	if (at[0] & 4 && left >= 3 && at[1] == SIFT_PT_ESCAPE && at[2] == OVF)
		return (struct shape){ SIFT_PT_PACKET_OVF, 3, 3 };
	for (bool more = at[0] & 4; more && size <= left; size++) {
		if (size == LONGEST_CYC)
			return (struct shape){ SIFT_PT_PACKET_BAD, 0, 0 };
		more = size < left && at[size] & 1;
	}
	return (struct shape){ SIFT_PT_PACKET_CYC, size, size };
}

static struct shape shape_of_escaped(const uint8_t *at, size_t left)
{
	struct shape shape = left < 2 ? (struct shape){ SIFT_PT_PACKET_CUT, 2, 2 } : escaped[at[1]];

	/* Erratum SKZ84: in a guest, a TMA may be corrupt and a byte too long. Its reserved bits show that.
	 */
	if (shape.kind == SIFT_PT_PACKET_TMA && left >= TMA_SIZE && (at[4] || at[6] > 1))
		shape.size++;
	return shape;
}

static struct shape shape_of(const uint8_t *at, size_t left, uint8_t item_size)
{
	uint8_t first = at[0];

	if (item_size && (first & 7) == 4)
		return (struct shape){ SIFT_PT_PACKET_BIP, 1 + item_size, 1 };
	if (first == SIFT_PT_ESCAPE)
		return shape_of_escaped(at, left);
	if (!(first & 1))
		return (struct shape){ first ? SIFT_PT_PACKET_TNT : SIFT_PT_PACKET_PAD, 1, 1 };
	if (first & 2)
		return shape_of_cyc(at, left);
	switch (first & 0x1f) {
	case 0x01:
		return shape_of_ip(SIFT_PT_PACKET_TIP_PGD, first);
	case 0x0d:
		return shape_of_ip(SIFT_PT_PACKET_TIP, first);
	case 0x11:
		return shape_of_ip(SIFT_PT_PACKET_TIP_PGE, first);
	case 0x1d:
		return shape_of_ip(SIFT_PT_PACKET_FUP, first);
	}
	switch (first) {
	case 0x19:
		return (struct shape){ SIFT_PT_PACKET_TSC, 8, 1 };
	case 0x59:
		return (struct shape){ SIFT_PT_PACKET_MTC, 2, 1 };
	case 0x99:
		return (struct shape){ SIFT_PT_PACKET_MODE_EXEC, 2, 1 };
	default:
		return (struct shape){ SIFT_PT_PACKET_BAD, 0, 0 };
	}
}

static bool finish_mode(struct sift_pt_packet *packet)
{
	static const uint8_t widths[] = { 16, 64, 32 };
	uint8_t byte = packet->payload, low = byte & 3;

	if (byte >> 5 > 1 || low == 3)
		return false;
	packet->kind = byte >> 5 ? SIFT_PT_PACKET_MODE_TSX : SIFT_PT_PACKET_MODE_EXEC;
	packet->payload = byte >> 5 ? low : widths[low];
	packet->detail = byte;
	return true;
}

/* Picks out the fields that are not simply the bytes after the header. False if they make no sense. */
static bool finish(struct sift_pt_packet *packet, const uint8_t *at)
{
	switch (packet->kind) {
	case SIFT_PT_PACKET_TNT:
		sift_pt_packet_set_tnt(packet, packet->size == 1 ? at[0] >> 1 : packet->payload);
		return true;
	case SIFT_PT_PACKET_TIP ... SIFT_PT_PACKET_FUP:
		packet->detail = at[0] >> 5;
		return true;
	case SIFT_PT_PACKET_TMA:
		packet->detail = packet->size == TMA_SIZE ? packet->payload >> 24 : SIFT_PT_TMA_CORRUPT;
		packet->payload &= 0xffff;
		return true;
	case SIFT_PT_PACKET_CYC:
		packet->payload = at[0] >> 3;
		for (unsigned i = 1; i < packet->size; i++)
			packet->payload |= (uint64_t)(at[i] >> 1) << (7 * i - 2);
		return true;
	case SIFT_PT_PACKET_MODE_EXEC:
		return finish_mode(packet);
	case SIFT_PT_PACKET_PSB:
		return !memcmp(at, psb, sizeof psb);
	case SIFT_PT_PACKET_MNT:
		return at[2] == 0x88;
	case SIFT_PT_PACKET_PTWRITE:
	case SIFT_PT_PACKET_EXSTOP:
	case SIFT_PT_PACKET_BEP:
		packet->detail = packet->size == 10;
		packet->has_fup = at[1] >> 7;
		return true;
	case SIFT_PT_PACKET_BBP:
		packet->detail = at[2] >> 7;
		packet->payload &= 0x1f;
		return true;
	case SIFT_PT_PACKET_BIP:
		packet->detail = at[0] >> 3;
		return true;
	case SIFT_PT_PACKET_CFE:
		packet->detail = at[2] & 0x1f;
		packet->has_fup = at[2] >> 7;
		return true;
	case SIFT_PT_PACKET_EVD:
		packet->detail = at[2] & 0x3f;
		return true;
	default:
		return packet->kind != SIFT_PT_PACKET_BAD;
	}
}

/* Packets of time and power may come amid a PEBS block. Any other ends it. */
static uint8_t item_size_after(const struct sift_pt_packet *packet, uint8_t item_size)
{
	switch (packet->kind) {
	case SIFT_PT_PACKET_BBP:
		return packet->detail ? 4 : 8;
	case SIFT_PT_PACKET_PAD:
	case SIFT_PT_PACKET_FUP ... SIFT_PT_PACKET_CBR:
	case SIFT_PT_PACKET_MNT:
	case SIFT_PT_PACKET_EXSTOP:
	case SIFT_PT_PACKET_PWRE:
	case SIFT_PT_PACKET_PWRX:
	case SIFT_PT_PACKET_BIP:
		return item_size;
	default:
		return 0;
	}
}

void sift_pt_packet_take_any(struct sift_pt_packets *packets, struct sift_pt_packet *packet)
{
	const uint8_t *at = packets->at;
	size_t left = packets->end - at;
	struct shape shape = shape_of(at, left, packets->item_size);
	uint64_t payload = 0;

	if (shape.size > left) {
		*packet = (struct sift_pt_packet){ .kind = SIFT_PT_PACKET_CUT, .size = left };
	} else {
		for (unsigned i = shape.size; i > shape.header; i--)
			payload = payload << 8 | at[i - 1];
		*packet =
			(struct sift_pt_packet){ .kind = shape.kind, .size = shape.size, .payload = payload };
		if (!finish(packet, at))
			*packet = (struct sift_pt_packet){ .kind = SIFT_PT_PACKET_BAD, .size = 1 };
	}
	packets->at += packet->size;
	packets->item_size = item_size_after(packet, packets->item_size);
}

const char *sift_pt_packet_name(enum sift_pt_packet_kind kind)
{
	static const char *const names[] = {
		"Bad packet", "Cut packet", "PAD",    "TNT", "TIP",       "TIP.PGE",   "TIP.PGD",  "FUP",
		"TSC",        "TMA",        "MTC",    "CYC", "CBR",       "MODE.Exec", "MODE.TSX", "PIP",
		"VMCS",       "PSB",        "PSBEND", "OVF", "TraceSTOP", "MNT",       "PTWRITE",  "EXSTOP",
		"MWAIT",      "PWRE",       "PWRX",   "BBP", "BIP",       "BEP",       "CFE",      "EVD",
	};

	_Static_assert(SIFT_COUNT(names) == SIFT_PT_PACKET_KINDS, "each kind has a name");
	return names[kind];
}

uint64_t sift_pt_packet_ip(const struct sift_pt_packet *packet, uint64_t last_ip)
{
	switch (packet->detail) {
	case 1:
		return (last_ip & ~UINT64_C(0xffff)) | packet->payload;
	case 2:
		return (last_ip & ~UINT64_C(0xffffffff)) | packet->payload;
	case 3:
		return (int64_t)(packet->payload << 16) >> 16;
	case 4:
		return (last_ip & ~UINT64_C(0xffffffffffff)) | packet->payload;
	default:
		return packet->payload;
	}
}

bool sift_pt_resembles_psb(const uint8_t *at, const uint8_t *end)
{
	unsigned same = 0;

	for (ptrdiff_t i = 0; i < SIFT_PT_PSB_SIZE && i < end - at; i++)
		if (at[i] == psb[i])
			same++;
	return same >= SIFT_PT_PSB_SIZE * 3 / 4;
}

const uint8_t *sift_pt_find_psb(const uint8_t *at, const uint8_t *end)
{
	const uint8_t *found = at < end ? memmem(at, end - at, psb, sizeof psb) : NULL;

	if (!found)
		return end;
	/* The packet before it may happen to end like one. */
	for (int i = 0; i < 4 && end - found >= SIFT_PT_PSB_SIZE + 2 && !memcmp(found + sizeof psb, psb, 2);
	     i++)
		found += 2;
	return found;
}
