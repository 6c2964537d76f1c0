#include "reader/input/gap_finder.h"

#include "reader/header/command_line.h"
#include "reader/record/omission.h"

struct sift_buffer_losses {
	uint64_t told, in_total; /* by LOST records, and by the recorder's closing totals */
	uint64_t told_ns;        /* the time of the last LOST record */
	const struct sift_event_id *id;
};

static int add_gap(struct sift_gap_finder *finder, struct sift_found_gap found, struct sift_error *err)
{
	found.start_ns = sift_min(found.start_ns, found.gap.end_ns);
	return sift_vec_push(&finder->found, found) ? 0 : sift_no_memory(err);
}

static int add_partial(struct sift_gap_finder *finder, uint64_t start_ns, uint64_t end_ns,
                       struct sift_error *err)
{
	struct sift_gap gap = { .end_ns = end_ns, .kind = SIFT_GAP_PARTIAL, .buffer = SIFT_NO_BUFFER };

	return add_gap(finder, (struct sift_found_gap){ start_ns, gap }, err);
}

int sift_gap_finder_add_tail(struct sift_gap_finder *finder, uint64_t start_ns, struct sift_error *err)
{
	return add_partial(finder, start_ns, SIFT_TIME_RESERVED, err);
}

static int close_gap(struct sift_gap_finder *finder, uint64_t end_ns, struct sift_error *err)
{
	if (!finder->has_open_gap)
		return 0;
	finder->has_open_gap = false;
	finder->open_gap.gap.end_ns = end_ns;
	return add_gap(finder, finder->open_gap, err);
}

static uint64_t buffer_count(const struct sift_gap_finder *finder)
{
	uint64_t count = finder->buffers;

	for (size_t i = 0; !finder->buffers && i < finder->header->attrs.len; i++)
		count = sift_max(count, finder->header->attrs.at[i]->counters);
	return count;
}

/* Whether `latest` is truly by buffer. By default perf gives a command's samples neither a CPU nor an id. */
static bool knows_buffers(const struct sift_header *header)
{
	const struct sift_attr *attr = header->attrs.len ? header->attrs.at[0] : NULL;

	if (!attr || attr->counters < 2)
		return true;
	return attr->in_sample.cpu ? !sift_recorded_per_thread(header) : attr->in_sample.id;
}

static struct sift_buffer_losses *losses_of(struct sift_gap_finder *finder, const struct sift_event_id *id)
{
	size_t index = id ? sift_min(id->position, SIFT_MAX_CPUS) + 1 : 0;

	if (!sift_vec_extend(&finder->losses, index + 1))
		return NULL;
	finder->losses.at[index].id = id;
	return &finder->losses.at[index];
}

/*
 * A gap lies between its LOST record and the record before it in the buffer. A ring that is written backward
 * loses records only while it is paused to be saved, so it has nothing older. Without sample_id_all the LOST
 * record has no time, and the next one's stands in.
 */
static int take_lost(struct sift_gap_finder *finder, const struct sift_frame *frame, struct sift_stamp stamp,
                     size_t buffer, struct sift_error *err)
{
	const struct sift_header *header = finder->header;
	uint64_t lost = sift_frame_word(frame, header->swap, 1);
	struct sift_buffer_losses *losses =
		losses_of(finder, sift_map_get(&header->ids, sift_frame_word(frame, header->swap, 0)));
	struct sift_found_gap found = {
		finder->latest.at[buffer],
		{ stamp.time, sift_min(lost, UINT32_MAX), SIFT_GAP_LOST, stamp.cpu >= 0, buffer },
	};

	if (!losses)
		return sift_no_memory(err);
	if (!knows_buffers(header)) {
		found.start_ns = losses->told_ns;
		found.gap.buffer = SIFT_NO_BUFFER;
		found.gap.buffer_is_cpu = false;
	}
	losses->told += lost;
	losses->told_ns = stamp.time;
	if (sift_is_written_backward(header, frame))
		found.start_ns = 0;
	if (stamp.time)
		return add_gap(finder, found, err);
	if (close_gap(finder, header->health->end_ns, err) < 0)
		return -1;
	finder->open_gap = found;
	finder->has_open_gap = true;
	return 0;
}

static int take_lost_samples(struct sift_gap_finder *finder, const struct sift_frame *frame,
                             struct sift_stamp stamp, struct sift_error *err)
{
	const struct sift_header *header = finder->header;
	struct sift_omission omission = sift_omission_of(frame, header->swap);
	struct sift_buffer_losses *losses;

	if (omission.kind == SIFT_OMITS_SOME_CPUS) {
		/* One with an end is from rings that wrapped, as they are meant to. */
		if (omission.value >= SIFT_TIME_RESERVED)
			header->health->partial = true;
		return add_partial(finder, stamp.time, sift_min(omission.value, SIFT_TIME_RESERVED), err);
	}
	if (stamp.time || frame->misc & SIFT_MISC_LOST_BY_FILTER)
		return 0;
	losses = losses_of(finder, sift_record_id(header, frame));
	if (!losses)
		return sift_no_memory(err);
	losses->in_total += sift_frame_word(frame, header->swap, 0);
	return 0;
}

int sift_gap_finder_add(struct sift_gap_finder *finder, const struct sift_frame *frame,
                        struct sift_stamp stamp, struct sift_error *err)
{
	const struct sift_header *header = finder->header;
	size_t buffer = sift_buffer_of(header, frame, stamp.cpu);

	if (!sift_vec_extend(&finder->latest, buffer + 1))
		return sift_no_memory(err);
	if ((stamp.time && close_gap(finder, stamp.time, err) < 0) ||
	    (frame->type == SIFT_RECORD_LOST && take_lost(finder, frame, stamp, buffer, err) < 0) ||
	    (frame->type == SIFT_RECORD_LOST_SAMPLES && take_lost_samples(finder, frame, stamp, err) < 0))
		return -1;
	if (!stamp.time || stamp.time >= SIFT_TIME_RESERVED)
		return 0;
	if (sift_is_written_backward(header, frame))
		sift_overwriting_add(&finder->overwriting, header, frame, stamp);
	else if (!sift_omission_of(frame, header->swap).kind || stamp.cpu >= 0)
		finder->latest.at[buffer] = stamp.time;
	return 0;
}

void sift_gap_finder_end_round(struct sift_gap_finder *finder, uint64_t newest_ns)
{
	finder->round_ns[1] = finder->round_ns[0];
	finder->round_ns[0] = newest_ns;
}

/* The time up to which each of at least @count buffers has records; 0 if that is not known. */
static uint64_t reach_of_all(const struct sift_gap_finder *finder, uint64_t count)
{
	uint64_t reach_ns = UINT64_MAX, seen = 0;

	sift_vec_each(latest, &finder->latest) {
		if (*latest) {
			reach_ns = sift_min(reach_ns, *latest);
			seen++;
		}
	}
	return seen && seen >= count && knows_buffers(finder->header) ? reach_ns : 0;
}

/*
 * Buffers are drained in turn, so some reach further than others. A marker promises only that all have been
 * drained of what is older than the marker before it.
 */
int sift_gap_finder_note_cut(struct sift_gap_finder *finder, struct sift_error *err)
{
	uint64_t count = buffer_count(finder);

	if (count < 2 && finder->latest.len < 2)
		return 0;
	return sift_gap_finder_add_tail(finder, sift_max(finder->round_ns[1], reach_of_all(finder, count)),
	                                err);
}

/* The time after which a buffer may have lost records with no word of it. */
static uint64_t last_heard(const struct sift_gap_finder *finder, const struct sift_buffer_losses *losses)
{
	const struct sift_header *header = finder->header;
	size_t buffer = SIZE_MAX;

	if (!knows_buffers(header))
		return losses->told_ns;
	if (losses->id)
		buffer = losses->id->attr->in_sample.cpu ? (size_t)losses->id->cpu : losses->id->position;
	return buffer < finder->latest.len ? finder->latest.at[buffer] : reach_of_all(finder, 1);
}

/* The kernel tells of a loss with the buffer's next record, so it never tells of one at the buffer's end. */
static int add_untold_losses(struct sift_gap_finder *finder, struct sift_error *err)
{
	uint64_t start_ns = UINT64_MAX;

	sift_vec_each(losses, &finder->losses)
		if (losses->in_total > losses->told)
			start_ns = sift_min(start_ns, last_heard(finder, losses));
	return start_ns == UINT64_MAX ? 0 : sift_gap_finder_add_tail(finder, start_ns, err);
}

int sift_gap_finder_finish(struct sift_gap_finder *finder, bool has_untold_losses, struct sift_error *err)
{
	uint64_t whole_from_ns = sift_overwriting_finish(&finder->overwriting);

	if (close_gap(finder, finder->header->health->end_ns, err) < 0 ||
	    (has_untold_losses && add_untold_losses(finder, err) < 0))
		return -1;
	return whole_from_ns ? add_partial(finder, 0, whole_from_ns, err) : 0;
}

void sift_gap_finder_free(struct sift_gap_finder *finder)
{
	sift_vec_free(&finder->found);
	sift_vec_free(&finder->latest);
	sift_vec_free(&finder->losses);
}
