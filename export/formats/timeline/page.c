#include "export/formats/timeline/page.h"

#include "export/formats/flame/page.h"

/* The Makefile turns each file into a list of its bytes. */
static const unsigned char style[] = {
#include "export/formats/timeline/viewer/page.css.inc"
};

static const unsigned char script[] = {
#include "export/formats/timeline/viewer/cards.js.inc"
#include "export/formats/timeline/viewer/chart.js.inc"
#include "export/formats/timeline/viewer/model.js.inc"
#include "export/formats/timeline/viewer/overview.js.inc"
#include "export/formats/timeline/viewer/page.js.inc"
#include "export/formats/timeline/viewer/painter.js.inc"
#include "export/formats/timeline/viewer/rows.js.inc"
#include "export/formats/timeline/viewer/stories.js.inc"
};

int sift_timeline_put_page(struct sift_writer *w, const struct sift_timeline_page *page,
                           struct sift_error *err)
{
	if (sift_flame_put_head(w, page->title, err) < 0)
		return -1;
	sift_put_string(w, "<style>\n");
	sift_put(w, style, sizeof style);
	sift_put_string(w, "</style>\n</head>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n"
	                   "<script type=\"application/json\" id=\"data\">");
	if (sift_timeline_put_data(w, page, err) < 0)
		return -1;
	sift_put_string(
		w, "</script>\n<script>\n(() => {\n'use strict';\n"
		   "const { button, countedText, durationText, element, mount, percentText } = siftFlame;\n");
	sift_put(w, script, sizeof script);
	sift_put_string(w, "showPage(JSON.parse(document.getElementById('data').textContent));\n"
	                   "})();\n</script>\n</body>\n</html>\n");
	return 0;
}
