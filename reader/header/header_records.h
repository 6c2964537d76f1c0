/* The records that add to the header. They are all that a pipe has, and a few occur in files too. */
#pragma once

#include "reader/base/frame.h"
#include "reader/header/header.h"

/* Takes in any whole record that is not the kernel's; most say nothing about the header. Returns 0 or -1. */
int sift_header_add_record(struct sift_header *header, const struct sift_frame *record, uint64_t offset,
                           struct sift_error *err);

/* The oldest recorders name tracepoints by a u64 config and a name. */
int sift_header_add_event_type(struct sift_header *header, struct sift_cursor entry, struct sift_error *err);

/* Splits the body of an ATTR record: returns the attr, and leaves the ids. */
struct sift_cursor sift_take_attr(struct sift_cursor *body);
