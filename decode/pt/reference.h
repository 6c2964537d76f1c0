/* The reference engine: libipt's instruction flow decoder, behind the calls of flow.h. Nothing else uses
 * libipt. */
#pragma once

#include "decode/pt/flow.h"

struct sift_pt_reference;

/* As sift_pt_flow_start(), for a chunk that continues no other. NULL when out of memory. */
struct sift_pt_reference *sift_pt_reference_start(const struct sift_pt_config *config,
                                                  const struct sift_pt_options *options,
                                                  const struct sift_pt_chunk *chunk,
                                                  struct sift_pt_output *out);
enum sift_pt_status sift_pt_reference_run(struct sift_pt_reference *reference,
                                          const struct sift_pt_code *code, uint64_t horizon, size_t most);
/* NULL is fine. */
void sift_pt_reference_free(struct sift_pt_reference *reference);
