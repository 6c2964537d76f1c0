/* A finished timeline as a web page that needs no other file, with all else that a bug report wants. */
#pragma once

#include "export/formats/flame/flame.h"
#include "offcpu/timeline/timeline.h"
#include "offcpu/why/explanation.h"

/* A merged slice's times go as shares of its length, in so many parts. */
#define SIFT_WHOLE_SHARE 1000

struct sift_timeline_page {
	const char *title;
	const struct sift_timeline *timeline;
	const struct sift_header *header;
	struct sift_explainer *explainer; /* of the same recording; or NULL */
	struct sift_value summary;        /* from sift_summary_describe() */
	struct sift_text caveats;         /* one a line */
	const struct sift_flame *flames;  /* finished */
	size_t flame_count;
};

int sift_timeline_put_page(struct sift_writer *w, const struct sift_timeline_page *page,
                           struct sift_error *err);
/* The TimelineData of viewer/model.js, as JSON that is safe inside a script element. */
int sift_timeline_put_data(struct sift_writer *w, const struct sift_timeline_page *page,
                           struct sift_error *err);
