/* How a function's instructions are shown, by `annotate` and in the browser. */
#pragma once

#include "export/profile/annotation_text.h"
#include "tools/session.h"

/* Applies sift_listing_options[]. Returns 0 or -1. */
int sift_listing_configure(struct sift_session *session, struct sift_listing *listing,
                           struct sift_listing_printer *printer);
/* Source that is newer than this may not be the listed function's. Zero if that is unknown, or not to matter.
 */
struct timespec sift_listing_built(const struct sift_session *session, const struct sift_pass *pass,
                                   const struct sift_listing *listing);
/* Fails, saying how to supply the binary of @symbol. */
int sift_listing_lacks_code(const struct sift_symbol *symbol, struct sift_error *err);
