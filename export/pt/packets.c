#include "export/pt/packets.h"

#include "decode/pass/columns.h"
#include "decode/pt/packet.h"
#include "export/formats/digits.h"
#include "reader/header/aux_data.h"

enum {
	/* As in perf, PADs go with the packet before them, until it has this many bytes. */
	PADDED_SIZE = 8,
	BYTES_WIDTH = 3 * SIFT_PT_PSB_SIZE,
	WORDS_ROOM = 128, /* more than any packet needs */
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

/* As `perf script -D` spells it: "TNT TTN (3)", "TIP 0x1345". Returns the end. */
static char *write_packet(char *at, const struct sift_pt_packet *packet)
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
	at = write_packet(at + BYTES_WIDTH + 1, packet);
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
		char bytes[2 * SIFT_PT_PSB_SIZE + 1] = "", text[WORDS_ROOM];

		for (size_t i = 0; i < packet.size; i++)
			sift_write_byte(bytes + 2 * i, at[i]);
		*write_packet(text, &packet) = '\0';
		rc = SIFT_ROW(sink, err, sift_uint(place.offset), sift_id(cpu), sift_id(tid),
		              sift_uint(at - trace.at), sift_string(bytes),
		              sift_string(sift_pt_packet_name(packet.kind)), sift_string(text));
	}
	return rc;
}
