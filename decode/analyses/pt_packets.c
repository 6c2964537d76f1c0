#include "decode/analyses/pt.h"

struct counts {
	uint64_t packets[SIFT_PT_PACKET_KINDS], bytes[SIFT_PT_PACKET_KINDS];
};

const struct sift_table sift_pt_packets_table = {
	"pt_packets",
	"a kind of packet",
	.short_name = "packets",
	SIFT_COLUMNS(SIFT_COLUMN("kind", TEXT, "its name, as in `dump`", .title = "Packet"),
	             SIFT_COLUMN("packets", UINT, "how many the file has", .title = "Count"),
	             SIFT_COLUMN("size", UINT, "their bytes", .title = "Size"), ),
};

/* Bytes that make no whole packet count as bad ones. */
static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct counts *counts = state;
	struct sift_bytes trace = sift_aux_data(event);
	struct sift_pt_packets packets = { trace.at, trace.len ? trace.at + trace.len : trace.at, 0 };

	for (struct sift_pt_packet packet; sift_pt_packet_next(&packets, &packet);) {
		enum sift_pt_packet_kind kind =
			packet.kind == SIFT_PT_PACKET_CUT ? SIFT_PT_PACKET_BAD : packet.kind;

		counts->packets[kind]++;
		counts->bytes[kind] += packet.size;
	}
	return 0;
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct counts *counts = state;

	for (int kind = 0; kind < SIFT_PT_PACKET_KINDS; kind++)
		if (counts->packets[kind] &&
		    SIFT_ROW(sink, pass->err, sift_string(sift_pt_packet_name(kind)),
		             sift_uint(counts->packets[kind]), sift_uint(counts->bytes[kind])) < 0)
			return -1;
	return 0;
}

const struct sift_analysis sift_pt_packets_analysis = {
	.size = sizeof(struct counts),
	SIFT_TABLES(&sift_pt_packets_table),
	.runs_alone = true,
	.require = sift_require_trace,
	.take_event = take_event,
	.put = put,
};
