#include "tests/gen/recorder.h"

#include <stdlib.h>

#include "tests/gen/rng.h"

struct entry {
	uint64_t time;
	size_t size;
};

struct buffer {
	struct bytes records;
	struct bytes entries; /* a struct entry for each record */
};

struct recorder {
	struct writer *writer;
	struct recorder_options options;
	struct rng rng;
	unsigned cpus, parts;
	struct buffer *buffers;
	unsigned *order;
	size_t fresh_bytes; /* taken in since the last round */
	uint64_t newest;    /* the latest time that has been written, or at first the earliest taken in */
};

static void drain_buffer(struct recorder *r, unsigned cpu, uint64_t until)
{
	struct buffer *buffer = &r->buffers[cpu];
	const struct entry *entries = (const void *)buffer->entries.at;
	size_t count = buffer->entries.len / sizeof *entries, taken = 0, size = 0;

	while (taken < count && entries[taken].time <= until)
		size += entries[taken++].size;
	if (!taken)
		return;
	if (r->newest < entries[taken - 1].time)
		r->newest = entries[taken - 1].time;
	if (r->parts)
		writer_select_part(r->writer, cpu % r->parts);
	write_data(r->writer, buffer->records.at, size);
	bytes_drop_front(&buffer->records, size);
	bytes_drop_front(&buffer->entries, taken * sizeof *entries);
}

/* Returns the time of the oldest record that is left, if any was overwritten; else 0. */
static uint64_t save_ring(struct recorder *r, unsigned cpu)
{
	const struct buffer *buffer = &r->buffers[cpu];
	const struct entry *entries = (const void *)buffer->entries.at;
	size_t count = buffer->entries.len / sizeof *entries, size = 0;

	if (r->parts)
		writer_select_part(r->writer, cpu % r->parts);
	for (; count && size + entries[count - 1].size <= r->options.ring_bytes; count--) {
		size += entries[count - 1].size;
		write_data(r->writer, buffer->records.at + buffer->records.len - size,
		           entries[count - 1].size);
	}
	return count ? entries[count].time : 0;
}

/* Deals the CPUs anew for every round. */
static void shuffle(struct recorder *r)
{
	for (unsigned i = 0; i < r->cpus; i++) {
		unsigned other = rng_below(&r->rng, i + 1);

		r->order[i] = r->order[other];
		r->order[other] = i;
	}
}

static void end_round(struct recorder *r)
{
	if (!r->options.no_markers && !r->parts)
		write_round(r->writer);
	r->fresh_bytes = 0;
}

/* A marker promises that nothing after it is older than what the round before its own had reached. */
static void drain_round(struct recorder *r, uint64_t now)
{
	uint64_t promised = r->newest;

	shuffle(r);
	for (unsigned i = 0; i < r->cpus; i++)
		if (!r->options.break_promise || rng_one_in(&r->rng, 3))
			drain_buffer(r, r->order[i], promised + rng_below(&r->rng, now - promised + 1));
	end_round(r);
}

static void take(void *context, struct origin at, const struct bytes *record)
{
	struct recorder *r = context;
	struct buffer *buffer = &r->buffers[at.cpu];

	put_data(&buffer->records, record->at, record->len);
	put_data(&buffer->entries, &(struct entry){ at.time, record->len }, sizeof(struct entry));
	r->newest = r->newest ?: at.time;
	r->fresh_bytes += record->len;
	if (r->fresh_bytes >= r->options.round_bytes && !r->options.ring_bytes)
		drain_round(r, at.time);
}

struct recorder *recorder_start(struct writer *w, const struct writer_options *file,
                                const struct recorder_options *options, uint64_t seed)
{
	struct recorder *r = must_calloc(1, sizeof *r);

	r->writer = w;
	r->options = *options;
	r->options.round_bytes = options->round_bytes ?: 512 << 10;
	r->rng.state = seed;
	r->cpus = file->cpus ?: 1;
	r->parts = file->parts;
	r->buffers = must_calloc(r->cpus, sizeof *r->buffers);
	r->order = must_calloc(r->cpus, sizeof *r->order);
	writer_divert(w, take, r);
	return r;
}

uint64_t recorder_stop(struct recorder *r)
{
	uint64_t whole_from = 0;

	shuffle(r);
	for (unsigned i = 0; i < r->cpus; i++) {
		uint64_t oldest = 0;

		if (r->options.ring_bytes)
			oldest = save_ring(r, r->order[i]);
		else
			drain_buffer(r, r->order[i], UINT64_MAX);
		whole_from = oldest > whole_from ? oldest : whole_from;
	}
	end_round(r);
	writer_divert(r->writer, NULL, NULL);
	for (unsigned cpu = 0; cpu < r->cpus; cpu++) {
		bytes_free(&r->buffers[cpu].records);
		bytes_free(&r->buffers[cpu].entries);
	}
	free(r->buffers);
	free(r->order);
	free(r);
	return whole_from;
}
