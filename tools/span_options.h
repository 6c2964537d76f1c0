#pragma once

#include "tools/spans.h"

/* Sets *@table to the one that is to be shown. Free the choices' patterns even after a failure. Returns 0 or
 * -1. */
int sift_span_options_parse(struct sift_span_options *options, enum sift_span_table *table, uint64_t *top,
                            struct sift_session *session, const struct sift_span_request *request);
