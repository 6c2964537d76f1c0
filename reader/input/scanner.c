#include "reader/input/scanner.h"

#include <inttypes.h>
#include <stdio.h>

/* A block fits the L2 cache. In a huge file it is larger, so that the index of blocks stays small. */
#define BLOCK_SIZE (64 * SIFT_KIB)
#define MOST_BLOCKS 8192
#define ROUND_KEPT (8 * SIFT_MIB)
#define PREFETCH_DISTANCE 2048

void sift_scanner_init(struct sift_scanner *scanner, struct sift_input *input, struct sift_header *header)
{
	*scanner = (struct sift_scanner){ .input = input, .stats = { header, .gaps.header = header } };
	scanner->offset = input->parts.at[0].data.begin;
	sift_vec_each(part, &input->parts)
		scanner->total += part->map.len ? part->data.end - part->data.begin : 0;
	scanner->block_size = sift_max(BLOCK_SIZE, scanner->total / MOST_BLOCKS);
}

/* Acts on markers and compressed records. Returns whether it must be the last of its block. */
static bool ends_block(struct sift_scanner *scanner, struct sift_block *block, const struct sift_frame *frame)
{
	struct sift_header *header = scanner->stats.header;

	if (frame->type == SIFT_RECORD_FINISHED_ROUND) {
		/* A record that is cut in two belongs before the marker. Ignoring a marker is always safe. */
		block->ends_round = sift_scanner_streams(scanner) &&
		                    (block->inflated || !sift_window_bytes(&scanner->inflater.out).len);
		return block->ends_round;
	}
	if (!sift_frame_is_compressed(frame) || block->inflated)
		return false;
	header->health->compressed = true;
	scanner->compressed_at = block->offset + (frame->at - block->bytes.at);
	sift_inflater_feed(&scanner->inflater, frame, header->swap);
	return true;
}

/*
 * The hot loop: passes over usual samples from @at, for as long as their times rise from scanner->time.
 * Returns where it stopped, which is at or soon after @stop if nothing else came first.
 */
static SIFT_INLINE const uint8_t *pass_samples(struct sift_scanner *scanner, const uint8_t *at,
                                               const uint8_t *stop, const uint8_t *end, bool swap)
{
	struct sift_scan_stats *stats = &scanner->stats;
	const struct sift_shared_layout shared = stats->header->shared;
	uint64_t *const latest = stats->gaps.latest.at;
	const size_t cpus = stats->gaps.latest.len;
	const uint8_t *first = at;
	uint64_t newest = sift_max(scanner->time, 1), count = 0;

	while (at < stop && end - at >= SIFT_RECORD_HEADER_SIZE) {
		size_t size = sift_usual_size(shared, at, swap);
		uint64_t time;
		uint32_t cpu;

		if (!size || size > (size_t)(end - at))
			break;
		time = sift_load_u64(at + shared.time, swap);
		cpu = shared.cpu ? sift_load_u32(at + shared.cpu, swap) : 0;
		if (time < newest || time >= SIFT_TIME_RESERVED || cpu >= cpus)
			break;
		sift_prefetch_two_lines(at + PREFETCH_DISTANCE);
		newest = time;
		latest[cpu] = time;
		at += size;
		count++;
	}
	if (count) {
		if (!scanner->is_rescan)
			sift_scan_stats_add_samples(stats, count, sift_load_u64(first + shared.time, swap),
			                            newest);
		scanner->time = newest;
	}
	return at;
}

/* As when perf samples a command's time. All samples then count as the first buffer's. */
static bool names_no_buffer(const struct sift_header *header)
{
	return header->attrs.len == 1 && !header->attrs.at[0]->in_sample.cpu &&
	       !header->attrs.at[0]->in_sample.id;
}

static bool has_cgroups(const struct sift_attr *attr)
{
	return attr->sample_type & SIFT_SAMPLE_CGROUP;
}

static bool is_plain(const struct sift_header *header)
{
	return (header->shared.cpu || names_no_buffer(header)) && !header->has_backward_events &&
	       !(header->wants_first_cgroups && sift_header_any_event(header, has_cgroups));
}

void sift_scanner_use_threads(struct sift_scanner *scanner)
{
	const struct sift_input *input = scanner->input;
	const struct sift_header *header = scanner->stats.header;

	scanner->threaded = true;
	if (!sift_scanner_streams(scanner) && input->parts.len == 1 && input->fd < 0 && !input->never_map &&
	    !header->is_pipe && header->shared.time && is_plain(header) &&
	    !header->features[SIFT_FEATURE_AUXTRACE].present &&
	    !header->features[SIFT_FEATURE_COMPRESSED].present)
		sift_prescan_start(&scanner->prescan, &input->parts.at[0], header, scanner->block_size / 2);
}

/* As pass_samples(), but skips what the prescan has summed up. */
static const uint8_t *pass_or_skip(struct sift_scanner *scanner, const struct sift_block *block,
                                   const uint8_t *at, const uint8_t *stop, const uint8_t *end)
{
	struct sift_scan_stats *stats = &scanner->stats;

	for (;;) {
		const struct sift_sample_run *run =
			block->mapped ? sift_prescan_next(&scanner->prescan, at) : NULL;
		const uint8_t *until = run && run->begin < stop ? run->begin : stop;

		at = stats->header->swap ? pass_samples(scanner, at, until, end, true)
		                         : pass_samples(scanner, at, until, end, false);
		if (!run || at != run->begin || at >= stop || run->first_ns < scanner->time ||
		    run->cpu >= stats->gaps.latest.len)
			return at;
		sift_scan_stats_add_samples(stats, run->count, run->first_ns, run->last_ns);
		stats->gaps.latest.at[run->cpu] = scanner->time = run->last_ns;
		at = run->end;
	}
}

/* Adds any one record to the end of @block. */
static int add_record(struct sift_scanner *scanner, struct sift_block *block, const struct sift_frame *frame,
                      struct sift_stamp stamp, struct sift_error *err)
{
	uint64_t offset = block->offset + (block->inflated ? 0 : block->bytes.len);
	struct sift_header *header = scanner->stats.header;

	if (stamp.time) {
		if (stamp.time < scanner->time && block->bytes.len)
			block->sorted = false;
		scanner->time = stamp.time;
	}
	block->min_time = sift_min(block->min_time, scanner->time);
	block->bytes.len += sift_frame_length(frame);
	if (scanner->is_rescan)
		return 0;
	if (frame->type >= SIFT_RECORD_FIRST_USER &&
	    sift_aux_data_add(&header->aux, frame, header->swap, block->mapped, err) < 0)
		return -1;
	return sift_scan_stats_add(&scanner->stats, frame, stamp, offset, err);
}

/*
 * Shortens block->bytes to the whole records at its start that make a block, perhaps none, and adds them
 * to the stats. Returns the state of the last record looked at, or -1.
 */
static int cut(struct sift_scanner *scanner, struct sift_block *block, struct sift_error *err)
{
	const struct sift_header *header = scanner->stats.header;
	enum sift_frame_state state = SIFT_FRAME_PARTIAL;
	const uint8_t *at = block->bytes.at, *stop, *end;
	struct sift_frame frame;

	if (!block->bytes.len)
		return state;
	stop = at + sift_min(block->bytes.len, scanner->block_size);
	end = at + block->bytes.len;
	block->bytes.len = 0;
	block->first_time = scanner->time;
	block->min_time = UINT64_MAX;
	block->sorted = true;
	while (at < stop && (state = sift_frame_read((struct sift_bytes){ at, end - at }, header->swap,
	                                             &frame)) == SIFT_FRAME_WHOLE) {
		struct sift_stamp stamp = sift_ordering_stamp(header, &frame);

		/* A block that is one run need not be read again to be split. */
		if (stamp.time && stamp.time < scanner->time && block->bytes.len >= scanner->block_size / 16)
			break;
		if (add_record(scanner, block, &frame, stamp, err) < 0)
			return -1;
		if (ends_block(scanner, block, &frame))
			break;
		at = block->bytes.at + block->bytes.len;
		if (is_plain(header) && !scanner->stats.gaps.has_open_gap)
			at = pass_or_skip(scanner, block, at, stop, end);
		block->bytes.len = at - block->bytes.at;
	}
	block->rank = scanner->rank;
	scanner->rank += block->bytes.len;
	return !scanner->is_rescan && sift_scan_stats_settle(&scanner->stats, err) < 0 ? -1 : (int)state;
}

static struct sift_part *this_part(const struct sift_scanner *scanner)
{
	return &scanner->input->parts.at[scanner->part];
}

/* A folder has a file for each buffer. A hole in their numbers shows at once, a missing last one only now. */
static int check_parts(struct sift_scanner *scanner, struct sift_error *err)
{
	const struct sift_input *input = scanner->input;
	struct sift_scan_stats *stats = &scanner->stats;
	size_t files = input->parts.len - 1;

	if (files && !input->lacks_parts && stats->gaps.buffers > files &&
	    sift_health_note(stats->header->health, err, SIFT_FLAW_CUT, 0,
	                     "%s has %zu data.N file%s, but its recorder had %" PRIu64
	                     " buffers; the records of the other CPUs are missing",
	                     input->name, files, sift_plural(files), stats->gaps.buffers) < 0)
		return -1;
	return files && (input->lacks_parts || stats->gaps.buffers > files)
	               ? sift_gap_finder_add_tail(&stats->gaps, 0, err)
	               : 0;
}

static int note_tail(struct sift_scanner *scanner, struct sift_error *err)
{
	if (scanner->part)
		return sift_gap_finder_add_tail(&scanner->stats.gaps, scanner->time, err);
	return scanner->input->parts.len > 1 ? 0 : sift_gap_finder_note_cut(&scanner->stats.gaps, err);
}

static int next_part(struct sift_scanner *scanner, struct sift_error *err)
{
	sift_inflater_free(&scanner->inflater);
	sift_prescan_free(&scanner->prescan);
	scanner->records_before = scanner->stats.header->health->records;
	scanner->part++;
	scanner->offset = scanner->time = 0;
	if (scanner->part < scanner->input->parts.len || scanner->is_rescan)
		return 0;
	return check_parts(scanner, err) < 0 ? -1 : sift_scan_stats_finish(&scanner->stats, err);
}

/* Gives up on this part. @what continues a sentence that begins with its name. */
static int stop_part(struct sift_scanner *scanner, enum sift_flaw_kind kind, uint64_t offset,
                     const char *what, struct sift_error *err)
{
	struct sift_health *health = scanner->stats.header->health;
	const struct sift_part *part = this_part(scanner);
	uint64_t records = health->records - scanner->records_before, read = offset - part->data.begin;
	char share[64] = "";

	if (scanner->is_rescan)
		return next_part(scanner, err);
	if (part->data.claimed_end > offset &&
	    (kind != SIFT_FLAW_CUT || part->data.claimed_end > part->data.end))
		snprintf(share, sizeof share, ", %u%% of the data",
		         (unsigned)(100.0 * read / (part->data.claimed_end - part->data.begin)));
	if (sift_health_note(health, err, kind, offset,
	                     "%s %s; read the %" PRIu64 " whole record%s before offset %" PRIu64 " (%" PRIu64
	                     " bytes%s)",
	                     part->path, what, records, sift_plural(records), offset, read, share) < 0 ||
	    note_tail(scanner, err) < 0)
		return -1;
	return next_part(scanner, err);
}

/* A buffer of a hardware trace can be megabytes long, and its start decodes without its end. */
static int keep_cut_trace(struct sift_scanner *scanner, struct sift_bytes rest, struct sift_error *err)
{
	struct sift_header *header = scanner->stats.header;
	struct sift_frame frame = { 0 };

	if (scanner->is_rescan || sift_frame_read(rest, header->swap, &frame) != SIFT_FRAME_PARTIAL ||
	    !frame.payload_size)
		return 0;
	frame.payload_size = rest.len - frame.size;
	return sift_aux_data_add(&header->aux, &frame, header->swap, scanner->input->fd < 0, err);
}

/* The part's bytes have run out, with @rest in no whole record. */
static int end_part(struct sift_scanner *scanner, struct sift_bytes rest, struct sift_error *err)
{
	const struct sift_part *part = this_part(scanner);
	size_t left = rest.len;

	if (part->data.end >= part->map.len && keep_cut_trace(scanner, rest, err) < 0)
		return -1;
	if (part->map.len && !part->data.claimed_end)
		return stop_part(scanner, SIFT_FLAW_UNFINISHED, scanner->offset,
		                 "is unfinished: its recorder was killed or is still running", err);
	if (left && part->data.end < part->map.len)
		return stop_part(scanner, SIFT_FLAW_GARBAGE, scanner->offset,
		                 "is damaged: a record runs past the end of the data", err);
	if (left || part->data.claimed_end > part->data.end || sift_window_bytes(&scanner->inflater.out).len)
		return stop_part(scanner, SIFT_FLAW_CUT, scanner->offset, "is cut short", err);
	return next_part(scanner, err);
}

#define LONGEST_RECORD (SIFT_MAX_STREAM_RECORD_MIB * SIFT_MIB)
#define TOO_LONG "has a record longer than the limit of " SIFT_STRING(SIFT_MAX_STREAM_RECORD_MIB) " MiB"

/* Returns 1 and a block, or 0 after some other progress, or -1. So does scan_part(). */
static int scan_inflated(struct sift_scanner *scanner, struct sift_block *block, bool *drained,
                         struct sift_error *err)
{
	struct sift_inflater *inflater = &scanner->inflater;
	const char *damage = NULL;
	unsigned excess = sift_inflater_excess(inflater);
	char what[160];
	int state;

	if (excess) {
		snprintf(what, sizeof what,
		         "has compressed data that expands past the limit of %u times its size", excess);
		return stop_part(scanner, SIFT_FLAW_GARBAGE, scanner->compressed_at, what, err);
	}
	*block = (struct sift_block){ sift_window_bytes(&inflater->out), this_part(scanner),
		                      scanner->compressed_at, .inflated = true };
	state = cut(scanner, block, err);
	if (state < 0)
		return -1;
	sift_inflater_take(inflater, block->bytes.len, scanner->stats.header);
	if (block->bytes.len)
		return 1;
	if (sift_window_bytes(&inflater->out).len > LONGEST_RECORD)
		return stop_part(scanner, SIFT_FLAW_GARBAGE, scanner->compressed_at, TOO_LONG, err);
	if (state == SIFT_FRAME_GARBAGE)
		damage = "it holds bytes that are no record";
	else if (!inflater->busy)
		*drained = true;
	else if (sift_inflater_step(inflater, &damage, err) < 0)
		return -1;
	if (!damage)
		return 0;
	snprintf(what, sizeof what, "has damaged compressed data (%s)", damage);
	return stop_part(scanner, SIFT_FLAW_GARBAGE, scanner->compressed_at, what, err);
}

static int scan_part(struct sift_scanner *scanner, struct sift_block *block, struct sift_error *err)
{
	struct sift_input *input = scanner->input;
	struct sift_part *part = this_part(scanner);
	struct sift_bytes rest = sift_window_bytes(&input->stream);
	bool mapped = input->fd < 0;
	bool was_plain = !scanner->inflater.taken;
	int state;

	if (part->map.len)
		rest = (struct sift_bytes){ part->map.at + scanner->offset,
			                    part->data.end - scanner->offset };
	*block = (struct sift_block){ rest, part, scanner->offset, .mapped = mapped };
	state = cut(scanner, block, err);
	if (state < 0)
		return -1;
	/* The block ended with the part's first compressed record. */
	if (was_plain && scanner->inflater.taken && mapped && scanner->threaded &&
	    !sift_unzstd_run_ahead(&scanner->inflater.unzstd,
	                           (struct sift_bytes){ part->map.at + scanner->compressed_at,
	                                                part->data.end - scanner->compressed_at },
	                           scanner->stats.header->swap))
		return sift_no_memory(err);
	if (block->bytes.len) {
		scanner->offset += block->bytes.len;
		if (mapped) {
			if (!scanner->is_rescan)
				scanner->done += block->bytes.len;
			/* In a single pass the merge follows closely, unless markers prove rare. */
			if (!scanner->single_pass || scanner->offset - scanner->round_offset > ROUND_KEPT)
				sift_input_pass(input, part, block->bytes);
			if (block->ends_round)
				scanner->round_offset = scanner->offset;
		} else {
			input->stream.used += block->bytes.len;
		}
		return 1;
	}
	if (state == SIFT_FRAME_GARBAGE)
		return stop_part(scanner, SIFT_FLAW_GARBAGE, scanner->offset,
		                 "is damaged: it has garbage in place of a record", err);
	if (mapped || input->ended)
		return end_part(scanner, rest, err);
	if (rest.len > LONGEST_RECORD)
		return stop_part(scanner, SIFT_FLAW_GARBAGE, scanner->offset, TOO_LONG, err);
	return sift_input_receive(input, err);
}

int sift_scanner_next(struct sift_scanner *scanner, struct sift_block *block, struct sift_error *err)
{
	int rc = 0;

	while (!rc && scanner->part < scanner->input->parts.len) {
		bool drained = !scanner->inflater.taken;

		if (!drained)
			rc = scan_inflated(scanner, block, &drained, err);
		if (drained)
			rc = scan_part(scanner, block, err);
	}
	return rc;
}

void sift_scanner_rewind(struct sift_scanner *scanner)
{
	scanner->is_rescan = true;
	scanner->part = 0;
	scanner->offset = scanner->input->parts.at[0].data.begin;
	scanner->rank = 0;
}

void sift_scanner_report(const struct sift_scanner *scanner, const struct sift_watcher *watcher,
                         uint64_t scanned, uint64_t delivered)
{
	/* Scanning is the lesser part of the work. */
	if (watcher->progress && scanner->total)
		watcher->progress(watcher->context, scanned + 7 * delivered, 8 * scanner->total);
}

void sift_scanner_free(struct sift_scanner *scanner)
{
	sift_gap_finder_free(&scanner->stats.gaps);
	sift_inflater_free(&scanner->inflater);
	sift_prescan_free(&scanner->prescan);
}
