/* The kernel refuses with a bare errno. These say what is in the way, and how to move it. */
#pragma once

#include "tools/record/run/counters.h"

/* Whether @error from perf_event_open() means that the machine lacks the event. */
bool sift_refusal_is_lack(int error);
/* Sets @err for a counter that could not be opened, and returns -1. */
int sift_refusal_explain(const struct sift_event_spec *spec, const struct sift_counter_fd *counter, int error,
                         struct sift_error *err);
/* The same for a buffer of @size bytes that could not be mapped. */
int sift_refusal_explain_buffer(size_t size, int error, struct sift_error *err);
/* For events that had to leave out the kernel. */
void sift_refusal_warn_of_kernel(struct sift_console *console);
