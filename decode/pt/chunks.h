/*
 * The trace of one CPU or thread, cut at PSBs into chunks that can be decoded apart. The cuts depend on the
 * bytes alone. A chunk ends with the PSB+ that the next one starts with, since that says how far its code
 * ran.
 */
#pragma once

#include "decode/pt/stream.h"

struct sift_pt_chunk {
	struct sift_bytes bytes;
	uint64_t offset, reference; /* as in struct sift_aux_buffer */
	bool continues;             /* its first PSB+ is the last of the chunk before */
	bool opens;                 /* tracing began here */
	bool enable_follows;        /* a TIP.PGE comes next after its last PSB+ */
};

/* All zeros is empty. */
struct sift_pt_chunker {
	/* Of buffers. Here `continues` means that no byte is missing. */
	SIFT_VEC(struct sift_pt_chunk) pieces;
	struct sift_bytes last_buffer;
	size_t piece, position;
	bool amid_run;
};

typedef SIFT_VEC(uint8_t) sift_pt_copy;

/* How much of the start of a snapshot was in the one before. */
struct sift_pt_overlap {
	size_t len;
	const uint8_t *seam; /* where the rest follows on in that one; NULL if some is missing between */
};

struct sift_pt_overlap sift_pt_overlap(struct sift_bytes before, struct sift_bytes snapshot);

/* These give false when out of memory. */

bool sift_pt_chunker_add(struct sift_pt_chunker *chunker, const struct sift_aux_buffer *buffer,
                         const struct sift_aux_data *aux, bool is_snapshot);
/*
 * The next chunk, which has at least @size bytes unless the trace breaks off; or an empty one at the end. One
 * that spans buffers is copied to @joined.
 */
bool sift_pt_chunker_next(struct sift_pt_chunker *chunker, size_t size, sift_pt_copy *joined,
                          struct sift_pt_chunk *chunk);
