/* The packets in a piece of Intel PT trace, in perf's words: as its lines, or as rows. */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/writer.h"
#include "reader/record/event.h"

extern const struct sift_table sift_packets_table;

int sift_packets_put_lines(struct sift_writer *out, struct sift_bytes trace, struct sift_error *err);
/* A row for each packet in @trace, the AUX data of @event, which is stored at @place. */
int sift_packets_put_rows(struct sift_sink *sink, struct sift_bytes trace, const struct sift_event *event,
                          struct sift_place place, struct sift_error *err);
