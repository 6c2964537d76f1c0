/* An annotated function as a person reads it. */
#pragma once

#include "decode/analyses/annotation_listing.h"
#include "export/formats/writer.h"
#include "export/profile/annotation_sources.h"

/* Which instructions begin with their offset. */
enum sift_offset_level {
	SIFT_OFFSETS_OF_ALL,
	SIFT_OFFSETS_OF_TARGETS, /* of jumps */
	SIFT_OFFSETS_OF_TARGETS_AND_CALLS,
	SIFT_OFFSET_LEVELS
};

/* Set the members before the first blank line, and leave the rest zero. Free `files` at the end. */
struct sift_listing_printer {
	struct sift_writer *out;
	bool color, with_source;
	bool with_summary, full_paths;
	bool shows_offsets; /* from the function's start, in place of addresses */
	enum sift_offset_level offset_level;
	bool shows_cycle_range;
	bool of_branches;                 /* they are what is counted, and not samples */
	bool hides_line_numbers;          /* where there is text to show */
	bool shows_samples, shows_period; /* in place of shares */
	struct timespec built;            /* source that is newer than this is not shown; zero to show any */

	struct sift_source_files files;
	bool has_printed;
};

/* A heading, and then the disassembly with its source in between; or else the source alone. */
int sift_listing_print(struct sift_listing_printer *printer, const struct sift_listing *listing,
                       struct sift_error *err);

/* Parts of that, with no line feed. The first gives false when out of memory. */
bool sift_listing_put_source(struct sift_listing_printer *printer, const char *path, uint32_t line,
                             bool indented);
void sift_listing_put_instruction(struct sift_listing_printer *printer, const struct sift_listing *listing,
                                  const struct sift_listed_instruction *at);
/* The columns of cycles and counters, if the function has any. A @block of NULL gives blanks. */
void sift_listing_put_block(struct sift_listing_printer *printer, const struct sift_listing *listing,
                            const struct sift_block_cost *block);
void sift_listing_put_block_headings(struct sift_listing_printer *printer,
                                     const struct sift_listing *listing);
/* Such as "3 samples". */
void sift_listing_put_count(struct sift_listing_printer *printer, const struct sift_annotated *function);
/* A line for each column of branch counters, with its event. */
void sift_listing_put_counters(struct sift_listing_printer *printer, const struct sift_listing *listing);
/* Whether the instruction @at begins a line of source. */
bool sift_listing_starts_line(const struct sift_listing *listing, const struct sift_listed_instruction *at);
