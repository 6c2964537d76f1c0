/*
 * A tracepoint's print format, compiled into steps. Plain conversions of fields are read by offset. Each of
 * the others goes to libtraceevent as a format of its own, and where it depends on one number alone, as the
 * state in sched_switch does, the answer is remembered.
 */
#pragma once

#include "decode/symbols/hits.h"
#include "export/formats/page.h"

struct sift_trace_format;

/* @resolver names the kernel's functions. Any format compiles: this gives NULL only when out of memory. */
struct sift_trace_format *sift_trace_format_compile(const struct sift_tracepoint *tracepoint, bool swap,
                                                    struct sift_resolver *resolver);
/* Returns 0 or -1. */
int sift_trace_format_put(struct sift_trace_format *format, struct sift_page *page,
                          const struct sift_hit *hit, struct sift_error *err);
/* NULL is fine. */
void sift_trace_format_free(struct sift_trace_format *format);
