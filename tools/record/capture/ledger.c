#include "tools/record/capture/ledger.h"

#include <sys/mman.h>

#include "reader/base/frame.h"
#include "reader/header/aux_data.h"

static void enter_mapping(struct sift_ledger *ledger, const struct sift_frame *frame)
{
	struct sift_cursor c = sift_frame_body(frame, false), file;
	struct sift_mapping mapping = { .pid = sift_take_u32(&c) };

	/* A process that enters a container goes on to map a program there. */
	if (ledger->containers)
		sift_containers_note(ledger->containers, mapping.pid);
	sift_take_u32(&c);
	mapping.start = sift_take_u64(&c);
	mapping.end = mapping.start + sift_take_u64(&c);
	mapping.offset = sift_take_u64(&c);
	file = sift_take_cursor(&c, SIFT_MAPPING_FILE_SIZE);
	mapping.prot = sift_take_u32(&c);
	mapping.flags = sift_take_u32(&c);
	mapping.path = sift_take_text(&c, c.left);
	if (!(mapping.prot & PROT_EXEC))
		return;
	if (frame->misc & SIFT_MISC_MMAP_BUILD_ID) {
		uint8_t size = sift_take_u8(&file);

		sift_take(&file, 3);
		if (ledger->build_ids)
			sift_build_ids_add(ledger->build_ids, SIFT_MISC_USER, mapping.path,
			                   sift_take(&file, size));
	} else {
		/* No id was asked for, the kernel is too old, or the file's first page was not in memory. */
		mapping.major = sift_take_u32(&file);
		mapping.minor = sift_take_u32(&file);
		mapping.inode = sift_take_u64(&file);
		if (ledger->build_ids)
			sift_build_ids_find(ledger->build_ids, &mapping);
	}
	if (ledger->held)
		sift_held_add(ledger->held, &mapping);
}

static void enter_lineage(struct sift_ledger *ledger, struct sift_cursor body, bool is_birth)
{
	struct sift_ledger_thread ids = { .pid = sift_take_u32(&body) }, *thread;
	uint64_t key;

	sift_take_u32(&body);
	ids.tid = sift_take_u32(&body);
	key = (uint64_t)ids.pid << 32 | (uint32_t)ids.tid;
	thread = sift_map_get(&ledger->threads, key);
	if (!thread) {
		thread = sift_alloc(1, sizeof *thread);
		if (!thread || !sift_map_put(&ledger->threads, key, thread)) {
			sift_free(thread);
			ledger->no_memory = true;
			return;
		}
		*thread = ids;
	}
	thread->lives += is_birth ? 1 : -1;
	if (!thread->lives) {
		sift_map_remove(&ledger->threads, key);
		sift_free(thread);
	}
}

void sift_ledger_enter_mapping(struct sift_ledger *ledger, struct sift_bytes record)
{
	struct sift_frame frame;

	if (sift_frame_read(record, false, &frame) == SIFT_FRAME_WHOLE && frame.type == SIFT_RECORD_MMAP2)
		enter_mapping(ledger, &frame);
}

void sift_ledger_enter_other(struct sift_ledger *ledger, struct sift_bytes record)
{
	struct sift_frame frame;
	struct sift_cursor body;

	if (sift_frame_read(record, false, &frame) != SIFT_FRAME_WHOLE)
		return;
	body = sift_frame_body(&frame, false);
	if (ledger->chronicle)
		sift_chronicle_enter(ledger->chronicle, record);
	if (frame.type == SIFT_RECORD_LOST)
		ledger->lost_records += sift_frame_word(&frame, false, 1);
	else if (frame.type == SIFT_RECORD_LOST_SAMPLES)
		ledger->lost_samples += sift_take_u64(&body);
	else if (frame.type == SIFT_RECORD_AUX)
		ledger->trace_gaps += sift_frame_word(&frame, false, 2) & SIFT_AUX_TRUNCATED;
	else if (frame.type == SIFT_RECORD_MMAP2)
		enter_mapping(ledger, &frame);
	else if ((frame.type == SIFT_RECORD_FORK || frame.type == SIFT_RECORD_EXIT) &&
	         ledger->follows_threads)
		enter_lineage(ledger, body, frame.type == SIFT_RECORD_FORK);
}

void sift_ledger_count(struct sift_ledger *ledger, struct sift_bytes record)
{
	if (sift_record_type(record.at) == SIFT_RECORD_SAMPLE ||
	    sift_record_type(record.at) == SIFT_RECORD_LOST_SAMPLES)
		sift_ledger_enter(ledger, record);
	else
		sift_ledger_enter_mapping(ledger, record);
}

void sift_ledger_turn_page(struct sift_ledger *ledger)
{
	ledger->samples = ledger->first_ns = ledger->last_ns = ledger->lost_records = ledger->lost_samples =
		0;
}

void sift_ledger_free(struct sift_ledger *ledger)
{
	sift_map_each(slot, &ledger->threads)
		sift_free(slot->value);
	sift_map_free(&ledger->threads);
}
