#include "reader/input/census.h"

#include "reader/header/header_records.h"
#include "reader/record/describe.h"

static void widen(struct sift_time_range *range, uint64_t time)
{
	if (!time || time >= SIFT_TIME_RESERVED)
		return;
	range->first = range->first ? sift_min(range->first, time) : time;
	range->last = sift_max(range->last, time);
}

static uint64_t word_of(const struct sift_header *header, const struct sift_frame *frame, unsigned index)
{
	struct sift_cursor body = sift_frame_body(frame, header->swap);

	sift_take_words(&body, index);
	return sift_take_u64(&body);
}

/* A count from a file can be anything, and a sum that wrapped would hide the loss. */
static void add_count(uint64_t *sum, uint64_t count)
{
	*sum = sift_min(*sum + sift_min(count, INT64_MAX), INT64_MAX);
}

/* The ring buffer that a record came through: its CPU's or, if it names none, the one that its id shows. */
static size_t buffer_of(const struct sift_header *header, const struct sift_frame *frame, int32_t cpu)
{
	const struct sift_event_id *id;

	if (cpu >= 0)
		return cpu;
	id = frame->type == SIFT_RECORD_LOST ? sift_map_get(&header->ids, word_of(header, frame, 0))
	                                     : sift_record_id(header, frame);
	return id ? sift_min(id->position, SIFT_MAX_CPUS) : 0;
}

static int add_gap(struct sift_census *census, struct sift_found_gap found, struct sift_error *err)
{
	found.start_ns = sift_min(found.start_ns, found.gap.end_ns);
	return sift_vec_push(&census->gaps, found) ? 0 : sift_no_memory(err);
}

static bool is_written_backward(const struct sift_header *header)
{
	return header->attrs.len && header->attrs.at[0]->flags & SIFT_ATTR_WRITE_BACKWARD;
}

static int close_gap(struct sift_census *census, uint64_t time, struct sift_error *err)
{
	struct sift_found_gap *found = &census->open_gap;

	if (!census->has_open_gap)
		return 0;
	census->has_open_gap = false;
	*(found->gap.end_ns ? &found->start_ns : &found->gap.end_ns) = time;
	return add_gap(census, *found, err);
}

/*
 * A gap lies between its LOST record and the record before it in the buffer. That is the next in the file if
 * the buffer was written backward. Without sample_id_all the LOST record has no time, and the next one's
 * stands in.
 */
static int take_lost(struct sift_census *census, const struct sift_frame *frame, struct sift_stamp stamp,
                     uint64_t latest, struct sift_error *err)
{
	struct sift_health *health = census->header->health;
	uint64_t lost = word_of(census->header, frame, 1);
	struct sift_found_gap found = {
		latest, { stamp.time, sift_min(lost, UINT32_MAX), SIFT_GAP_LOST, stamp.cpu }
	};

	health->gaps++;
	add_count(&health->lost_records, lost);
	if (stamp.time && !is_written_backward(census->header))
		return add_gap(census, found, err);
	if (close_gap(census, census->activity.last, err) < 0)
		return -1;
	census->open_gap = found;
	census->has_open_gap = true;
	return 0;
}

int sift_census_add_tail(struct sift_census *census, uint64_t start_ns, struct sift_error *err)
{
	return add_gap(census,
	               (struct sift_found_gap){ start_ns, { SIFT_TIME_RESERVED, 0, SIFT_GAP_PARTIAL, -1 } },
	               err);
}

/* Overwriting buffers reach back to different times. With so few samples, none can have wrapped. */
int sift_census_finish(struct sift_census *census, struct sift_error *err)
{
	const uint64_t samples_in_a_page = 32;
	uint64_t all_from_ns = 0;

	if (close_gap(census, census->activity.last, err) < 0 ||
	    sift_aux_data_finish(&census->header->aux, err) < 0)
		return -1;
	if (!is_written_backward(census->header) || census->header->health->samples < samples_in_a_page)
		return 0;
	sift_vec_each(oldest, &census->latest)
		all_from_ns = sift_max(all_from_ns, *oldest);
	return add_gap(census, (struct sift_found_gap){ 0, { all_from_ns, 0, SIFT_GAP_PARTIAL, -1 } }, err);
}

static void count_buffers(struct sift_census *census, struct sift_cursor index)
{
	enum {
		ID,
		BUFFER,
		CPU,
		TID,
		ENTRY_WORDS
	};

	for (uint64_t count = sift_take_u64(&index); count && index.left >= 8 * ENTRY_WORDS; count--)
		census->buffers = sift_max(census->buffers,
		                           sift_word(sift_take_words(&index, ENTRY_WORDS), BUFFER) + 1);
}

static void count(struct sift_census *census, const struct sift_frame *frame, struct sift_stamp stamp)
{
	const struct sift_header *header = census->header;
	struct sift_health *health = header->health;

	switch (frame->type) {
	case SIFT_RECORD_SAMPLE:
		health->samples++;
		widen(&census->activity, stamp.time);
		return;
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		++*(frame->type == SIFT_RECORD_SWITCH ? &health->task_switches : &health->cpu_switches);
		widen(&census->activity, stamp.time);
		return;
	case SIFT_RECORD_LOST_SAMPLES:
		if (!(frame->misc & SIFT_MISC_LOST_BY_FILTER))
			add_count(stamp.time ? &census->lost_in_pmu : &census->lost_in_total,
			          word_of(header, frame, 0));
		break;
	case SIFT_RECORD_FINISHED_ROUND:
		census->round_end_ns = census->activity.last;
		census->records_by_round = health->records;
		break;
	case SIFT_RECORD_ID_INDEX:
		count_buffers(census, sift_frame_body(frame, header->swap));
		break;
	case SIFT_RECORD_CALLCHAIN_DEFERRED:
		health->deferred_chains++;
		break;
	case SIFT_RECORD_THROTTLE:
		health->throttles++;
		break;
	default:
		health->unknown_records += !sift_record_name(frame->type);
	}
	widen(&census->sideband, stamp.time);
}

static bool take_aux(struct sift_header *header, const struct sift_frame *frame)
{
	struct sift_event event = { .frame = *frame };

	if (!(word_of(header, frame, 2) & SIFT_AUX_TRUNCATED))
		return true;
	header->health->lost_aux++;
	return sift_event_decode(&event, header) ||
	       sift_vec_push(&header->aux.losses,
	                     (struct sift_aux_loss){ word_of(header, frame, 0) + word_of(header, frame, 1),
	                                             event.tid, event.cpu });
}

static SIFT_COLD int note_cpu_limit(struct sift_census *census, uint64_t offset, struct sift_error *err)
{
	census->passed_cpu_limit = true;
	return sift_health_note(census->header->health, err, SIFT_FLAW_HEADER, offset,
	                        "%s has samples from past the limit of %d CPUs; their CPU counts as unknown",
	                        census->header->name, SIFT_MAX_CPUS);
}

int sift_census_add(struct sift_census *census, const struct sift_frame *frame, struct sift_stamp stamp,
                    uint64_t offset, struct sift_error *err)
{
	size_t buffer;

	census->header->health->records++;
	count(census, frame, stamp);
	if (frame->type >= SIFT_RECORD_FIRST_USER && census->header_is_final) {
		census->missed_header |= frame->type != SIFT_RECORD_FINISHED_ROUND;
		return 0;
	}
	if (frame->type >= SIFT_RECORD_FIRST_USER)
		return sift_header_add_record(census->header, frame, offset, err);
	if (stamp.past_cpu_limit && frame->type == SIFT_RECORD_SAMPLE && !census->passed_cpu_limit &&
	    note_cpu_limit(census, offset, err) < 0)
		return -1;
	buffer = buffer_of(census->header, frame, stamp.cpu);
	if (!sift_vec_extend(&census->latest, buffer + 1) ||
	    (frame->type == SIFT_RECORD_AUX && !take_aux(census->header, frame)))
		return sift_no_memory(err);
	if (stamp.time && close_gap(census, stamp.time, err) < 0)
		return -1;
	if (frame->type == SIFT_RECORD_LOST &&
	    take_lost(census, frame, stamp, census->latest.at[buffer], err) < 0)
		return -1;
	if (stamp.time && stamp.time < SIFT_TIME_RESERVED)
		census->latest.at[buffer] = stamp.time;
	return 0;
}

void sift_census_add_samples(struct sift_census *census, uint64_t count, uint64_t first_ns, uint64_t last_ns)
{
	census->header->health->records += count;
	census->header->health->samples += count;
	widen(&census->activity, first_ns);
	widen(&census->activity, last_ns);
}

int sift_census_settle(struct sift_census *census, struct sift_error *err)
{
	struct sift_health *health = census->header->health;
	struct sift_time_range range = census->activity.last ? census->activity : census->sideband;

	/* Another thread may be reading it, so it is left alone once it is right. */
	if (health->start_ns != range.first)
		health->start_ns = range.first;
	health->end_ns = range.last;
	/* The recorder's closing totals repeat what LOST records told. Only an excess is news. */
	health->lost_samples = census->lost_in_pmu;
	add_count(&health->lost_samples,
	          census->lost_in_total - sift_min(census->lost_in_total, health->lost_records));
	return sift_header_settle(census->header, err);
}

void sift_census_free(struct sift_census *census)
{
	sift_vec_free(&census->latest);
	sift_vec_free(&census->gaps);
}
