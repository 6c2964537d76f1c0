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
#include "export/formats/timeline/viewer/search.js.inc"
#include "export/formats/timeline/viewer/stories.js.inc"
};

/* clang-format off */
#define KIND(name) [SIFT_SLICE_##name] = #name
#define CAUSE(name) [SIFT_CAUSE_##name] = #name
#define WAKER(name) [SIFT_WAKER_##name] = #name

static const char *const kinds[] = {
	KIND(RUNNING), KIND(RUNNABLE), KIND(BLOCKED), KIND(OFF_CPU), KIND(UNKNOWN), KIND(SAMPLE), KIND(CALL),
	KIND(LOST), KIND(UNDECODABLE), KIND(PARTIAL), KIND(TRACE_ERROR), KIND(MERGED), KIND(IDLE), KIND(SYSCALL),
	KIND(VM_EXIT), KIND(WORK), KIND(INTERRUPT), KIND(SOFTIRQ), KIND(LOCK_WAIT), KIND(REQUEST),
};
static const char *const causes[] = { CAUSE(WAKEUP), CAUSE(PREEMPT), CAUSE(NEW) };
static const char *const wakers[] = { WAKER(NONE), WAKER(TASK), WAKER(IRQ), WAKER(SOFTIRQ) };
/* clang-format on */

_Static_assert(SIFT_COUNT(kinds) == SIFT_SLICE_KINDS, "the page lacks a kind of slice");

static void put_enum(struct sift_writer *w, const char *name, const char *const *members, size_t count)
{
	sift_putf(w, "const %s = {", name);
	for (size_t i = 0; i < count; i++) {
		assert(members[i]);
		sift_putf(w, " %s: %zu,", members[i], i);
	}
	sift_put_string(w, " };\n");
}

/* The scripts take every number that they share with C from here. viewer/constants.d.ts has the types. */
static void put_constants(struct sift_writer *w)
{
	put_enum(w, "Kind", kinds, SIFT_COUNT(kinds));
	put_enum(w, "Cause", causes, SIFT_COUNT(causes));
	put_enum(w, "Waker", wakers, SIFT_COUNT(wakers));
	sift_putf(w, "const STATES = %d, SAMPLES = %d, GAPS = %d, CALLS = %d;\n", SIFT_LANE_STATES,
	          SIFT_LANE_SAMPLES, SIFT_LANE_GAPS, SIFT_LANE_CALLS);
	sift_putf(w, "const CLIPPED_START = %d, CLIPPED_END = %d, WHOLE = %d;\n", SIFT_CLIPPED_START,
	          SIFT_CLIPPED_END, SIFT_WHOLE_SHARE);
}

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
	sift_put_string(w, "</script>\n<script>\n(() => {\n'use strict';\n"
	                   "const { button, caveatList, countedText, durationText, element, mount, "
	                   "percentText } = siftFlame;\n");
	put_constants(w);
	sift_put(w, script, sizeof script);
	sift_put_string(w, "showPage(JSON.parse(document.getElementById('data').textContent));\n"
	                   "})();\n</script>\n</body>\n</html>\n");
	return 0;
}
