/* The reference engine: libipt's instruction flow decoder, behind flow.h. Nothing else uses libipt. */
#pragma once

#include "decode/pt/flow.h"

struct sift_pt_reference;

#ifndef SIFT_NO_LIBIPT
#define SIFT_HAS_LIBIPT true

/* As sift_pt_flow_start(), for a chunk that continues no other. NULL when out of memory. */
struct sift_pt_reference *sift_pt_reference_start(const struct sift_pt_config *config,
                                                  const struct sift_pt_options *options,
                                                  const struct sift_pt_chunk *chunk,
                                                  struct sift_pt_output *out);
enum sift_pt_status sift_pt_reference_run(struct sift_pt_reference *reference,
                                          const struct sift_pt_code *code, uint64_t horizon, size_t most);
/* NULL is fine. */
void sift_pt_reference_free(struct sift_pt_reference *reference);

#else
/* The engine cannot be chosen, so there is never a reference to start, to run or to free. */
#define SIFT_HAS_LIBIPT false
#define sift_pt_reference_start(config, options, chunk, out) NULL
#define sift_pt_reference_run(reference, code, horizon, most) ((void)(code), (void)(horizon), SIFT_PT_ENDED)
#define sift_pt_reference_free(reference) ((void)(reference))
#endif
