/*
 * The writer of perf.data, in its file form or its pipe form.
 *
 *	struct sift_perf_writer w = { .out = sift_writer_to(fd, name), .is_pipe = ... };
 *
 * Fill in w.preface, begin, put records, and finish. A file can be read at any moment as far as it has been
 * flushed, with the features that it had at its beginning.
 */
#pragma once

#include "export/formats/perf_data/preface.h"
#include "reader/header/aux_data.h"

struct sift_perf_writer {
	struct sift_writer out; /* unless it is a pipe, an empty file */
	bool is_pipe;
	int level;                   /* of zstd; 0 for no compression */
	struct sift_preface preface; /* a feature that is set after the beginning reaches only a file */

	uint64_t size;            /* of the output so far */
	uint64_t data_at;         /* where the records begin */
	uint64_t raw, compressed; /* the bytes that went into zstd, and came out */

	struct sift_packer scratch;
	struct sift_packer trace_index;
	struct sift_perf_compressor *compressor;
};

/* Those that return an int give 0 or -1. The others cannot fail, but leave a failure for those to find. */

int sift_perf_begin(struct sift_perf_writer *w, struct sift_error *err);
/*
 * Records of the kernel's types, which are compressed if that was asked for. A record may be split between
 * calls. They are bytes in the order of the file.
 */
void sift_perf_put(struct sift_perf_writer *w, struct sift_bytes records);
/* The same for what @p holds, which is left empty. */
void sift_perf_put_packed(struct sift_perf_writer *w, struct sift_packer *p);
/* Records of perf's own types, which are never compressed. Not for AUXTRACE, nor what the preface holds. */
void sift_perf_put_plain(struct sift_perf_writer *w, struct sift_bytes records);
/*
 * An AUXTRACE record with its entry in the index. Its data go on in @more, where a ring buffer wraps. A file
 * that may have none, but has AUXTRACE_INFO, needs an empty AUXTRACE feature in its preface.
 */
void sift_perf_put_trace(struct sift_perf_writer *w, const struct sift_aux_buffer *buffer,
                         struct sift_bytes more);
/* Promises that no later record is older than the newest one of the round before this. */
void sift_perf_end_round(struct sift_perf_writer *w);
int sift_perf_flush(struct sift_perf_writer *w, struct sift_error *err);
/* If it fails, a file stays readable as an unfinished one. */
int sift_perf_finish(struct sift_perf_writer *w, struct sift_error *err);
/* The size of the output so far, with what has yet to be compressed. */
uint64_t sift_perf_taken(const struct sift_perf_writer *w);
/* Leaves the descriptor open. */
void sift_perf_free(struct sift_perf_writer *w);

static inline int sift_perf_check(const struct sift_perf_writer *w, struct sift_error *err)
{
	return sift_writer_check(&w->out, err);
}
