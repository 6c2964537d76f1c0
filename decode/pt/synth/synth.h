/*
 * Makes samples of a hardware trace, as --itrace asks. It is the one consumer of the decoder's stream, and
 * owns all that crosses a PSB: the call stacks, the last branches and the period. The sampler drives it.
 */
#pragma once

#include "decode/pt/itrace.h"
#include "decode/pt/stream.h"
#include "decode/symbols/hits.h"

struct sift_synth;

enum sift_synthesised {
	SIFT_SYNTHESISED_HIT = 1,
	SIFT_SYNTHESISED_ERROR, /* the hit tells who, where and when, and has `traced.error` */
	SIFT_SYNTHESISED_ITEM,  /* of the hit, only `traced.item` and `traced.resumes` are set */
};

/*
 * The recording must have Intel PT. Adds the events that it will make samples of to the recording's header.
 * The recording, the tasks and the resolver must outlive it.
 */
struct sift_synth *sift_synth_open(struct sift_recording *recording, struct sift_tasks *tasks,
                                   struct sift_resolver *resolver, const struct sift_itrace *itrace,
                                   unsigned jobs, struct sift_error *err);
/* NULL is fine. */
void sift_synth_close(struct sift_synth *synth);
const struct sift_itrace *sift_synth_itrace(const struct sift_synth *synth);
/* Its decoder. Feed that each event but samples, after sift_synth_next(), the tasks and the resolver. */
struct sift_pt *sift_synth_stream(const struct sift_synth *synth);

/*
 * The next thing that happened before @event or is in its own AUX data; or, if that is NULL, at all. Returns
 * its kind, 0 if there is none, or -1. A hit gets all but its number, and must stay as it is until the next
 * call.
 */
int sift_synth_next(struct sift_synth *synth, const struct sift_event *event, struct sift_hit *hit,
                    struct sift_error *err);
/* Gives a hit of the file's own the stacks that G and L ask for. They last until any next call. */
void sift_synth_add_stacks(struct sift_synth *synth, struct sift_hit *hit);
