/* Intel PT packets: how they are cut and worded, and how two snapshots overlap. */
#include "decode/pt/chunks.h"
#include "export/pt/packets.h"
#include "tests/fuzz/fuzz.h"

static void cut_into_packets(struct sift_bytes trace)
{
	struct sift_pt_packets packets = { trace.at, trace.at + trace.len, 0 };
	struct sift_pt_packet packet;
	size_t len = 0;

	while (sift_pt_packet_next(&packets, &packet)) {
		require(packet.size, "a packet of no size");
		len += packet.size;
	}
	assert_number(len, trace.len, "bytes in packets");
}

void try_input(struct sift_bytes input)
{
	struct sift_bytes before = { input.at, input.len / 2 };
	struct sift_bytes snapshot = { input.at + before.len, input.len - before.len };
	struct sift_writer lines = { 0 };
	struct sift_error err;

	cut_into_packets(input);
	require(!sift_packets_put_lines(&lines, input, &err), "%s", err.text);
	sift_writer_free(&lines);
	require(sift_pt_overlap(before, snapshot).len <= snapshot.len, "the overlap is too long");
}
