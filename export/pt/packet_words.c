#include "export/pt/packet_words.h"

#include "export/formats/digits.h"

static SIFT_INLINE char *words(char *at, const char *text)
{
	return mempcpy(at, text, strlen(text));
}

static SIFT_INLINE char *hex(char *at, const char *label, uint64_t value)
{
	return sift_write_hex(words(words(at, label), " 0x"), value);
}

static inline char *hex_byte(char *at, const char *label, uint8_t value)
{
	return sift_write_last(words(words(at, label), " 0x"), sift_eight_hex_characters(value), 2);
}

static inline char *decimal(char *at, const char *label, uint64_t value)
{
	return sift_write_decimal(words(at, label), value, 1);
}

static char *write_branches(char *at, uint64_t bits, unsigned count)
{
	*at++ = ' ';
	for (unsigned done = 0; done < count; done += 8, bits <<= 8) {
		/* Spreads the top eight bits over eight bytes, with the highest bit first. */
		uint64_t taken = (bits >> 56) * UINT64_C(0x8040201008040201) >> 7 & SIFT_EACH_BYTE(1);

		sift_write_last(at + done, SIFT_EACH_BYTE('N') + taken * ('T' - 'N'), 8);
	}
	return words(decimal(at + count, " (", count), ")");
}

static char *write_power(char *at, enum sift_pt_packet_kind kind, uint64_t payload)
{
	at = hex(at, "", payload);
	if (kind == SIFT_PT_PACKET_MWAIT)
		return hex(hex(at, " Hints", payload & 0xff), " Extensions", payload >> 32 & 3);
	if (kind == SIFT_PT_PACKET_PWRE) {
		at = decimal(at, " HW:", payload >> 7 & 1);
		return decimal(decimal(at, " CState:", payload >> 12 & 15),
		               " Sub-CState:", payload >> 8 & 15);
	}
	at = decimal(decimal(at, " Last CState:", payload >> 4 & 15), " Deepest CState:", payload & 15);
	return hex(at, " Wake Reason", payload >> 8 & 15);
}

char *sift_write_packet(char *at, const struct sift_pt_packet *packet)
{
	uint64_t payload = packet->payload;
	unsigned detail = packet->detail;

	/* Most packets are TNTs and CYCs, so their names are not looked up. */
	if (packet->kind == SIFT_PT_PACKET_TNT)
		return write_branches(words(at, "TNT"), payload, detail);
	if (packet->kind == SIFT_PT_PACKET_CYC)
		return hex(at, "CYC", payload);
	at = stpcpy(at, sift_pt_packet_name(packet->kind));
	switch (packet->kind) {
	case SIFT_PT_PACKET_BAD:
		return words(at, "!");
	case SIFT_PT_PACKET_TIP ... SIFT_PT_PACKET_FUP:
		return detail ? hex(at, "", payload) : words(at, " no ip");
	case SIFT_PT_PACKET_TSC:
	case SIFT_PT_PACKET_MTC:
	case SIFT_PT_PACKET_CBR:
	case SIFT_PT_PACKET_VMCS:
	case SIFT_PT_PACKET_MNT:
		return hex(at, "", payload);
	case SIFT_PT_PACKET_TMA:
		if (detail == SIFT_PT_TMA_CORRUPT)
			return words(at, " corrupt");
		return hex(hex(at, " CTC", payload), " FC", detail);
	case SIFT_PT_PACKET_MODE_EXEC:
		return decimal(decimal(at, " IF:", !!(detail & SIFT_PT_MODE_INTERRUPTS)), " ", payload);
	case SIFT_PT_PACKET_MODE_TSX:
		at = decimal(at, " TXAbort:", !!(payload & SIFT_PT_TSX_ABORTED));
		return decimal(at, " InTX:", !!(payload & SIFT_PT_TSX_INSIDE));
	case SIFT_PT_PACKET_PIP:
		return words(decimal(hex(at, "", payload >> 1), " (NR=", payload & 1), ")");
	case SIFT_PT_PACKET_PTWRITE:
		return decimal(hex(at, "", payload), " IP:", packet->has_fup);
	case SIFT_PT_PACKET_EXSTOP:
	case SIFT_PT_PACKET_BEP:
		return decimal(at, " IP:", packet->has_fup);
	case SIFT_PT_PACKET_MWAIT ... SIFT_PT_PACKET_PWRX:
		return write_power(at, packet->kind, payload);
	case SIFT_PT_PACKET_BBP:
		return hex(decimal(at, " SZ ", detail ? 4 : 8), "-byte Type", payload);
	case SIFT_PT_PACKET_BIP:
		return hex(hex_byte(at, " ID", detail), " Value", payload);
	case SIFT_PT_PACKET_CFE:
		return hex(hex_byte(decimal(at, " IP:", packet->has_fup), " Type", detail), " Vector",
		           payload);
	case SIFT_PT_PACKET_EVD:
		return hex(hex_byte(at, " Type", detail), " Payload", payload);
	default:
		return at;
	}
}
