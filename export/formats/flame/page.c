#include "export/formats/flame/page.h"

#include "export/formats/markup.h"

/* The Makefile turns each file into a list of its bytes. */
static const unsigned char style[] = {
#include "export/formats/flame/viewer/viewer.css.inc"
};

static const unsigned char script[] = {
#include "export/formats/flame/viewer/canvas.js.inc"
#include "export/formats/flame/viewer/panels.js.inc"
#include "export/formats/flame/viewer/profile.js.inc"
#include "export/formats/flame/viewer/search.js.inc"
#include "export/formats/flame/viewer/tree.js.inc"
#include "export/formats/flame/viewer/viewer.js.inc"
#include "export/formats/flame/viewer/words.js.inc"
};

int sift_flame_put_head(struct sift_writer *w, const char *title, struct sift_error *err)
{
	struct sift_draft draft = { .out = w };

	sift_put_string(
		w,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; worker-src blob:\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>");
	sift_draft_put_markup(&draft, title);
	sift_put_string(w, "</title>\n<style>\n");
	sift_put(w, style, sizeof style);
	sift_put_string(w, "</style>\n<script>\nconst siftFlame = (() => {\n'use strict';\n");
	/* viewer/constants.d.ts has the types. */
	sift_putf(w, "const FrameKind = { THREAD: %d, MARK: %d }, SURE_ROWS = %d, TOWER_PERCENT = %d;\n",
	          SIFT_FRAME_THREAD, SIFT_FRAME_MARK, SIFT_FLAME_SURE_ROWS, SIFT_FLAME_TOWER_PERCENT);
	sift_put(w, script, sizeof script);
	sift_put_string(w,
	                "return { button, caveatList, countedText, durationText, element, mount, percentText "
	                "};\n})();\n</script>\n");
	return sift_draft_close(&draft, err);
}

int sift_flame_put_page(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err)
{
	if (sift_flame_put_head(w, flame->title, err) < 0)
		return -1;
	sift_put_string(w, "</head>\n<body style=\"margin: 0\">\n<main style=\"height: 100vh\"></main>\n"
	                   "<noscript style=\"position: fixed; top: 1em; left: 1em\">"
	                   "This page needs JavaScript. A flame graph in .svg does not.</noscript>\n"
	                   "<script type=\"application/json\" id=\"data\">");
	if (sift_flame_put_data(w, flame, err) < 0)
		return -1;
	sift_put_string(w, "</script>\n<script>\nsiftFlame.mount(document.querySelector('main'), "
	                   "JSON.parse(document.getElementById('data').textContent)).focus();\n"
	                   "</script>\n</body>\n</html>\n");
	return 0;
}
