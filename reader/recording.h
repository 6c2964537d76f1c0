/*
 * A recording of any form, as a sequence of events in time order. This is all that the layers above need.
 *
 *	while ((rc = sift_recording_next(recording, err)) > 0)
 *		use(&recording->event);
 *
 * Damage does not fail a call. What can be read is delivered, and `health` tells what could not.
 */
#pragma once

#include "reader/base/reads.h"
#include "reader/order/readahead.h"

#define SIFT_REFS_AT_ONCE 128

struct sift_open_options {
	const char *path; /* a file, a folder, or "-" for stdin_fd */
	int stdin_fd;
	int copy_fd;              /* from sift_input_copy_stream(), to read in place of the path; or 0 */
	const char *tracing_data; /* a recording that lends its tracepoint formats; or NULL */
	bool file_order;          /* deliver records as they are stored, and announce no gaps */
	/*
	 * Read a file in one pass where that may work, by trusting its round markers as for a stream. If they
	 * turn out to lie, a call fails with SIFT_OUT_OF_ORDER. Until the end, the health is good only for
	 * its start time.
	 */
	bool single_pass;
	enum sift_streaming streaming;
	bool is_pinned, wants_first_cgroups; /* as in the header */
	bool threaded;                       /* a second thread may help */
	bool never_map;           /* read files into memory, so that none can raise SIGBUS by shrinking */
	struct sift_reads *reads; /* gets the files of a recording that is a folder; may be NULL */
	struct sift_watcher watcher;
};

struct sift_recording {
	struct sift_event event; /* the latest */
	struct sift_header header;
	struct sift_health health;

	bool wants_thread, ended;
	sift_chain chain;                         /* of the latest event, if it came from the stack table */
	const struct sift_record_ref *next, *end; /* those that are due: in `refs`, or in the readahead */
	struct sift_record_ref refs[SIFT_REFS_AT_ONCE + 2 * SIFT_READAHEAD_PREFETCH];
	struct sift_input input;
	struct sift_scanner scanner;
	struct sift_merger merger;
	char apart[128]; /* so that the two threads share no cache line */
	struct sift_readahead readahead;
	struct sift_workers worker; /* of that; a channel may share it */
};

/* On return the header and the start time are known. The options' strings must outlive the recording. */
struct sift_recording *sift_recording_open(const struct sift_open_options *options, struct sift_error *err);

/* The rarer parts of a step. */
int sift_recording_refill(struct sift_recording *recording, struct sift_error *err);
int sift_recording_decode(struct sift_recording *recording, const struct sift_record_ref *ref,
                          struct sift_error *err);

#define SIFT_PLAIN_SAMPLE 2

/* As sift_recording_next(), but gives SIFT_PLAIN_SAMPLE for what suits sift_event_decode_plain(). */
static SIFT_INLINE int sift_recording_step(struct sift_recording *recording, struct sift_error *err)
{
	const struct sift_record_ref *ref;
	int rc;

	if (sift_unlikely(recording->next == recording->end) &&
	    (rc = sift_recording_refill(recording, err)) <= 0)
		return rc;
	ref = recording->next++;
	/* Another core may have seen these last. */
	sift_prefetch_two_lines(ref[SIFT_READAHEAD_PREFETCH].at);
	__builtin_prefetch(ref + 2 * SIFT_READAHEAD_PREFETCH);
	recording->event.time = ref->time;
	if (sift_unlikely(!ref->at || !ref->attr ||
	                  !sift_event_decode_plain(&recording->event, ref->at, ref->length, ref->attr)))
		return sift_recording_decode(recording, ref, err) < 0 ? -1 : 1;
	return SIFT_PLAIN_SAMPLE;
}

/*
 * Moves on to the next event. Returns 1, 0 at the end, or -1. A record that cannot be decoded is counted, and
 * comes as a gap of no length, since whatever it said is lost.
 */
static inline int sift_recording_next(struct sift_recording *recording, struct sift_error *err)
{
	int rc = sift_recording_step(recording, err);

	return rc == SIFT_PLAIN_SAMPLE ? 1 : rc;
}

/* Where the latest event is stored. It must be a record, or the gap that stands for an undecodable one. */
static inline struct sift_place sift_recording_place(const struct sift_recording *recording)
{
	return sift_merger_place(&recording->merger, recording->event.frame.at);
}

/* Before the first event: whether none can come late, since the whole recording has been scanned. */
static inline bool sift_recording_is_exact(const struct sift_recording *recording)
{
	return recording->merger.scanned_all || recording->scanner.is_rescan;
}

/* Gives back the pages of the input that are in memory. Those that are needed again will return. */
void sift_recording_release(const struct sift_recording *recording);

/* Stops reading, so that the health stands still. Before the end, ask for no more events. */
static inline void sift_recording_halt(struct sift_recording *recording)
{
	sift_readahead_stop(&recording->readahead);
	recording->next = recording->end = NULL;
}

/* NULL is fine. */
void sift_recording_close(struct sift_recording *recording);
