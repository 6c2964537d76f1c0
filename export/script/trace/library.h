/*
 * libtraceevent, kept from harm. It trusts both formats and payloads, so it gets only formats that are
 * well-formed, and a copy of each payload with zeros as far as any offset can reach. No plugin is loaded.
 */
#pragma once

#include "decode/symbols/hits.h"

/* Set the members before the first blank line, and leave the rest zero. Free `payload` at the end. */
struct sift_library {
	const struct sift_tracepoint *tracepoint;
	bool swap;
	struct sift_resolver *resolver;

	const struct sift_hit *hit; /* that is being printed */
	bool out_of_memory;
	uint8_t *payload;
};

struct sift_library_format;

/* Parses @print_format for the tracepoint's fields. Returns 1; 0 if it cannot; or -1 when out of memory. */
int sift_library_parse(struct sift_library *library, struct sift_text print_format,
                       struct sift_library_format **format);
/* The text lasts until the next call. Returns 1; 0 if the payload is not safe; or -1 when out of memory. */
int sift_library_print(struct sift_library *library, struct sift_library_format *format,
                       const struct sift_hit *hit, struct sift_text *text);

/* NULL is fine. */
void sift_library_format_free(struct sift_library_format *format);
