#include "decode/pt/errata.h"

#include "reader/base/text.h"

struct sift_pt_errata sift_pt_errata_of(struct sift_text cpuid)
{
	uint64_t model;

	if (!sift_text_skip(&cpuid, "GenuineIntel,6,") || !sift_text_number(&cpuid, 10, &model))
		return (struct sift_pt_errata){ 0 };
	switch (model) {
	case 0x3d: /* Broadwell */
	case 0x47:
	case 0x4f:
	case 0x56:
		return (struct sift_pt_errata){ .bdm64 = true };
	case 0x4e: /* Skylake, Kaby Lake and Comet Lake */
	case 0x5e:
	case 0x8e:
	case 0x9e:
	case 0xa5:
	case 0xa6:
		return (struct sift_pt_errata){ .skl168 = true };
	default:
		return (struct sift_pt_errata){ 0 };
	}
}

static bool is_timing(enum sift_pt_packet_kind kind)
{
	return kind == SIFT_PT_PACKET_PAD || kind == SIFT_PT_PACKET_MNT ||
	       (kind >= SIFT_PT_PACKET_TSC && kind <= SIFT_PT_PACKET_CBR);
}

/* Takes packets up to the first that is about more than time. False if there is none. */
static bool pass_timing(struct sift_pt_packets *rest, struct sift_pt_packet *packet)
{
	while (sift_pt_packet_next(rest, packet))
		if (!is_timing(packet->kind))
			return packet->kind != SIFT_PT_PACKET_CUT;
	return false;
}

enum sift_pt_sequel sift_pt_sequel_of_header(struct sift_pt_packets rest)
{
	struct sift_pt_packet packet;

	while (pass_timing(&rest, &packet)) {
		if (packet.kind == SIFT_PT_PACKET_TIP_PGE)
			return SIFT_PT_SEQUEL_ENABLE;
		if (packet.kind < SIFT_PT_PACKET_MODE_EXEC || packet.kind > SIFT_PT_PACKET_VMCS)
			return SIFT_PT_SEQUEL_OTHER;
	}
	return SIFT_PT_SEQUEL_UNKNOWN;
}

bool sift_pt_proves_off(struct sift_pt_packets rest)
{
	struct sift_pt_packet packet;
	bool in_header = false;

	while (pass_timing(&rest, &packet)) {
		switch (packet.kind) {
		case SIFT_PT_PACKET_TIP_PGE:
		case SIFT_PT_PACKET_STOP:
		case SIFT_PT_PACKET_PSBEND:
			return true;
		case SIFT_PT_PACKET_BAD:
		case SIFT_PT_PACKET_TNT:
		case SIFT_PT_PACKET_TIP:
		case SIFT_PT_PACKET_TIP_PGD:
		case SIFT_PT_PACKET_OVF:
			return false;
		case SIFT_PT_PACKET_PSB:
			in_header = true;
			break;
		case SIFT_PT_PACKET_FUP:
			if (in_header)
				return false;
			break;
		default:
			break;
		}
	}
	return false;
}

uint64_t sift_pt_abort_ahead(struct sift_pt_packets rest, uint64_t last_ip)
{
	struct sift_pt_packet packet;

	if (!pass_timing(&rest, &packet) || packet.kind != SIFT_PT_PACKET_MODE_TSX ||
	    !(packet.payload & SIFT_PT_TSX_ABORTED))
		return 0;
	if (!pass_timing(&rest, &packet) || packet.kind != SIFT_PT_PACKET_FUP || !packet.detail)
		return 0;
	return sift_pt_packet_ip(&packet, last_ip);
}
