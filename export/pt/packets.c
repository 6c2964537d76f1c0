#include "export/pt/packets.h"

#include "decode/pass/columns.h"
#include "export/formats/digits.h"
#include "export/pt/packet_words.h"
#include "reader/header/aux_data.h"

enum {
	/* As in perf, PADs go with the packet before them, until it has this many bytes. */
	PADDED_SIZE = 8,
	BYTES_WIDTH = 3 * SIFT_PT_PSB_SIZE,
};

const struct sift_table sift_packets_table = {
	"packets",
	"an Intel PT packet",
	SIFT_COLUMNS(SIFT_COLUMN("offset", UINT, "that of the record which holds it", .title = "Offset"),
	             COLUMN_CPU(.title = "CPU"), COLUMN_TID(.title = "TID"),
	             SIFT_COLUMN("position", UINT, "where it is in that record's trace", .title = "Position"),
	             SIFT_COLUMN("bytes", TEXT, "in hex, with any padding after it", .title = "Bytes"),
	             SIFT_COLUMN("kind", TEXT, "such as TNT or TIP.PGE; or Bad packet", SIFT_HIDDEN),
	             SIFT_COLUMN("text", TEXT, "all that it says", .title = "Packet"), ),
};

/* A listing goes on from the next byte after any that starts no whole packet. */
static SIFT_INLINE bool next_entry(struct sift_pt_packets *packets, struct sift_pt_packet *packet)
{
	struct sift_pt_packets before = *packets;

	if (!sift_pt_packet_next(packets, packet))
		return false;
	if (packet->kind == SIFT_PT_PACKET_BAD || packet->kind == SIFT_PT_PACKET_CUT) {
		*packet = (struct sift_pt_packet){ .kind = SIFT_PT_PACKET_BAD, .size = 1 };
		*packets = before;
		packets->at++;
		return true;
	}
	for (; packet->size < PADDED_SIZE && packets->at < packets->end && !*packets->at; packets->at++)
		packet->size++;
	return true;
}

static char *write_line(char *at, uint64_t position, const uint8_t *bytes,
                        const struct sift_pt_packet *packet)
{
	at = mempcpy(at, ".  ", 3);
	at = position >> 32 ? sift_write_hex(at, position)
	                    : sift_write_last(at, sift_eight_hex_characters(position), 8);
	at = mempcpy(at, ": ", 2);
	memset(at, ' ', BYTES_WIDTH + 1);
	for (size_t i = 0; i < packet->size; i++)
		sift_write_byte(at + 3 * i + 1, bytes[i]);
	at = sift_write_packet(at + BYTES_WIDTH + 1, packet);
	*at = '\n';
	return at + 1;
}

int sift_packets_put_lines(struct sift_writer *out, struct sift_bytes trace, struct sift_error *err)
{
	struct sift_pt_packets packets = { .at = trace.at, .end = trace.at + trace.len };
	struct sift_pt_packet packet;

	sift_putf(out, ". ... Intel Processor Trace data: size %zu bytes\n", trace.len);
	for (const uint8_t *at = trace.at; !out->error && next_entry(&packets, &packet); at = packets.at)
		sift_writer_done(out, write_line(sift_writer_room(out), at - trace.at, at, &packet));
	return sift_writer_check(out, err);
}

int sift_packets_put_rows(struct sift_sink *sink, struct sift_bytes trace, const struct sift_event *event,
                          struct sift_place place, struct sift_error *err)
{
	struct sift_pt_packets packets = { .at = trace.at, .end = trace.at + trace.len };
	struct sift_pt_packet packet;
	int32_t tid = event->tid, cpu = event->cpu;
	struct sift_aux_buffer buffer;
	int rc = 0;

	/* An AUXTRACE record has no trailer. Beside a CPU, its thread is merely the one that perf started. */
	if (event->frame.type == SIFT_RECORD_AUXTRACE &&
	    sift_aux_buffer_read(&buffer, &event->frame, event->swap)) {
		cpu = buffer.cpu;
		tid = cpu >= 0 ? -1 : buffer.tid;
	}
	for (const uint8_t *at = trace.at; !rc && next_entry(&packets, &packet); at = packets.at) {
		char bytes[2 * SIFT_PT_PSB_SIZE + 1] = "", text[SIFT_PACKET_WORDS_ROOM];

		for (size_t i = 0; i < packet.size; i++)
			sift_write_byte(bytes + 2 * i, at[i]);
		*sift_write_packet(text, &packet) = '\0';
		rc = SIFT_ROW(sink, err, sift_uint(place.offset), sift_id(cpu), sift_id(tid),
		              sift_uint(at - trace.at), sift_string(bytes),
		              sift_string(sift_pt_packet_name(packet.kind)), sift_string(text));
	}
	return rc;
}
