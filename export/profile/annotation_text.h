/* An annotated function as a person reads it. */
#pragma once

#include "decode/analyses/annotation_listing.h"
#include "export/formats/writer.h"
#include "export/profile/annotation_sources.h"

/* Set the members before the first blank line, and leave the rest zero. Free `files` at the end. */
struct sift_listing_printer {
	struct sift_writer *out;
	bool color, with_source;
	struct timespec built; /* source that is newer than this is not shown; zero to show any */

	struct sift_source_files files;
	bool has_printed;
};

/* A heading, and then the disassembly with its source in between; or else the source alone. */
int sift_listing_print(struct sift_listing_printer *printer, const struct sift_listing *listing,
                       struct sift_error *err);
