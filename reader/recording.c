#include "reader/recording.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "reader/record/describe.h"

static int borrow_formats(struct sift_header *header, const struct sift_open_options *options,
                          struct sift_error *err)
{
	struct sift_open_options others = { .path = options->tracing_data,
		                            .stdin_fd = options->stdin_fd,
		                            .streaming = SIFT_STREAM_LIVE,
		                            .never_map = options->never_map,
		                            .reads = options->reads };
	struct sift_recording *lender = sift_recording_open(&others, err);

	if (!lender)
		return -1;
	header->lent = lender->header.tracing;
	lender->header.tracing = (struct sift_tracing){ 0 };
	sift_recording_close(lender);
	if (header->lent.tracepoints.len)
		return 0;
	return sift_fail(
		err, SIFT_WRONG_INPUT,
		"%s has no tracepoint formats to lend; give --tracing-data a finished recording of the "
		"same events on the same kernel",
		options->tracing_data);
}

/* Samples of events that cannot be told apart all count as the first event's, which the user must know. */
static int check_ids(struct sift_header *header, struct sift_error *err)
{
	if (header->attrs.len < 2 || !header->health->samples || (header->sample_id_at && header->ids.len))
		return 0;
	return sift_health_note(
		header->health, err, SIFT_FLAW_HEADER, 0,
		"%s has %zu events but no ids that tell their samples apart, so all count as %s",
		header->name, header->attrs.len, header->attrs.at[0]->name);
}

/* It must be possible to start again, and the header must say all that matters before the records do. */
static bool allows_single_pass(const struct sift_recording *recording,
                               const struct sift_open_options *options)
{
	const struct sift_header *header = &recording->header;
	struct stat st;

	sift_vec_each(attr, &header->attrs)
		if ((*attr)->flags & (SIFT_ATTR_CONTEXT_SWITCH | SIFT_ATTR_WRITE_BACKWARD))
			return false;
	return !header->is_pipe && !header->wants_first_cgroups &&
	       !header->features[SIFT_FEATURE_AUXTRACE].present && strcmp(options->path, "-") != 0 &&
	       !stat(options->path, &st) && S_ISREG(st.st_mode) && recording->input.parts.len == 1 &&
	       !(options->tracing_data && (stat(options->tracing_data, &st) < 0 || !S_ISREG(st.st_mode)));
}

static int start(struct sift_recording *recording, const struct sift_open_options *options,
                 struct sift_error *err)
{
	struct sift_header *header = &recording->header;

	if ((options->tracing_data && borrow_formats(header, options, err) < 0) ||
	    sift_input_open(&recording->input, options->path, options->stdin_fd, options->copy_fd, header,
	                    err) < 0 ||
	    sift_header_settle(header, err) < 0)
		return -1;
	sift_scanner_init(&recording->scanner, &recording->input, header);
	recording->scanner.single_pass = options->single_pass && allows_single_pass(recording, options);
	if (options->threaded)
		sift_scanner_use_threads(&recording->scanner);
	if (sift_merger_start(&recording->merger, &recording->scanner, options->file_order, err) < 0)
		return -1;
	/* The decoder of a hardware trace has its own threads, and adds events to the header. */
	recording->wants_thread = options->threaded && !header->aux.present;
	return check_ids(header, err);
}

struct sift_recording *sift_recording_open(const struct sift_open_options *options, struct sift_error *err)
{
	struct sift_recording *recording = sift_zalloc(1, sizeof *recording);

	if (!recording)
		return sift_no_memory_null(err);
	recording->header.health = &recording->health;
	recording->header.is_pinned = options->is_pinned;
	recording->header.wants_first_cgroups = options->wants_first_cgroups;
	recording->header.shared = SIFT_NOTHING_SHARED;
	recording->input.watcher = options->watcher;
	recording->input.never_map = options->never_map;
	recording->input.streaming = options->streaming;
	if (start(recording, options, err) < 0) {
		sift_recording_close(recording);
		return NULL;
	}
	sift_vec_each(part, &recording->input.parts)
		if (part->file)
			sift_reads_note_path(options->reads, part->path);
	return recording;
}

static SIFT_COLD int skip_bad_record(struct sift_recording *recording, const char *reason,
                                     struct sift_error *err)
{
	struct sift_event *event = &recording->event;
	struct sift_place place = sift_recording_place(recording);

	if (!recording->health.bad_records++ &&
	    sift_health_note(&recording->health, err, SIFT_FLAW_RECORD, place.offset,
	                     "%s%s%s: skipped the %s record at offset %" PRIu64 ": %s",
	                     recording->header.name, place.file ? "/" : "", place.file ? place.file : "",
	                     sift_record_name(event->frame.type), place.offset, reason) < 0)
		return -1;
	*event = (struct sift_event){
		.frame = { .type = SIFT_RECORD_GAP,
		           .at = event->frame.at,
		           .size = event->frame.size,
		           .misc = event->frame.misc },
		.time = event->time,
		.pid = -1,
		.tid = -1,
		.cpu = sift_stamp_of(&recording->header, &event->frame).cpu,
		.gap = { .end_ns = event->time, .lost = 1, .kind = SIFT_GAP_UNDECODABLE },
	};
	return 1;
}

static int look_up_chain(struct sift_recording *recording, struct sift_error *err)
{
	struct sift_event *event = &recording->event;
	sift_chain *chain = &recording->chain;

	if (!sift_stack_table_expand(&recording->header.stack_table, event->pid, event->sample.stack_id,
	                             chain))
		return sift_no_memory(err);
	event->sample.callchain = (struct sift_words){ (const uint8_t *)chain->at, chain->len, false };
	return 1;
}

SIFT_APART int sift_recording_decode(struct sift_recording *recording, const struct sift_record_ref *ref,
                                     struct sift_error *err)
{
	struct sift_event *event = &recording->event;
	const char *fault;

	if (!ref->at) {
		*event = (struct sift_event){
			.frame.type = SIFT_RECORD_GAP,
			.time = ref->time,
			.timed = true,
			.pid = -1,
			.tid = -1,
			.cpu = ref->gap.buffer_is_cpu ? (int32_t)ref->gap.buffer : -1,
			.gap = ref->gap,
		};
		return 1;
	}
	if (sift_frame_read((struct sift_bytes){ ref->at, ref->length }, recording->header.swap,
	                    &event->frame) != SIFT_FRAME_WHOLE)
		return sift_input_changed(&recording->input, err);
	fault = sift_event_decode(event, &recording->header);
	if (fault && recording->scanner.single_pass)
		return sift_fail(err, SIFT_OUT_OF_ORDER, "%s has a record that cannot be decoded",
		                 recording->header.name);
	if (fault)
		return skip_bad_record(recording, fault, err);
	return event->frame.type == SIFT_RECORD_SAMPLE && event->sample.stack_id
	               ? look_up_chain(recording, err)
	               : 1;
}

static SIFT_COLD int reach_end(struct sift_recording *recording, struct sift_error *err)
{
	if (recording->ended)
		return 0;
	recording->ended = true;
	/* Summing up, which comes next, is when most commands need most memory. */
	sift_recording_halt(recording);
	sift_recording_release(recording);
	return sift_input_check_sizes(&recording->input, &recording->health, err);
}

SIFT_APART int sift_recording_refill(struct sift_recording *recording, struct sift_error *err)
{
	int count;

	/* Not before now, so that the caller has had the header and the health to itself. */
	if (recording->wants_thread) {
		recording->wants_thread = false;
		if (sift_readahead_start(&recording->readahead, &recording->merger, &recording->worker, err) <
		    0)
			return -1;
	}
	recording->next = recording->refs;
	count = recording->readahead.batches
	                ? sift_readahead_next(&recording->readahead, &recording->next, err)
	                : sift_merger_next(&recording->merger, recording->refs, SIFT_REFS_AT_ONCE, err);
	recording->end = recording->next + (count > 0 ? count : 0);
	return count ? count : reach_end(recording, err);
}

void sift_recording_release(const struct sift_recording *recording)
{
	if (recording->input.never_map)
		return;
	sift_vec_each(part, &recording->input.parts)
		sift_part_release(part, (struct sift_extent){ 0, part->map.len });
	sift_spool_release(&recording->header.aux.spool);
}

void sift_recording_close(struct sift_recording *recording)
{
	if (!recording)
		return;
	sift_recording_halt(recording);
	sift_workers_stop(&recording->worker);
	sift_merger_free(&recording->merger);
	sift_scanner_free(&recording->scanner);
	sift_header_free(&recording->header);
	sift_input_close(&recording->input);
	sift_vec_free(&recording->chain);
	sift_vec_free(&recording->health.flaws);
	sift_vec_free(&recording->health.whole_from_ns);
	sift_free(recording);
}
