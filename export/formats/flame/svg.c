#include "export/formats/flame/svg.h"

#include "decode/profile/noise.h"
#include "export/formats/flame/palette.h"
#include "export/formats/flame/words.h"
#include "export/formats/markup.h"
#include "export/formats/unicode.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	MARGIN = 16,
	GRAPH_WIDTH = WIDTH - 2 * MARGIN,
	ROW = 18,
	LABEL_INSET = 4,
	SWATCH = 12,
	FONT = 11,
	TITLE_FONT = 16,
};
#define THINNEST 0.1
#define COLUMN 6.65 /* of the fixed-width font */

/* Colours are attributes too, for the viewers that know little CSS. */
#define STYLE                                                                                                \
	"<style>\n"                                                                                          \
	"g:hover>rect{stroke:#1b2230}\n"                                                                     \
	"@media (prefers-color-scheme:dark){svg{background:#14181f}.paper{fill:#14181f}.title{fill:#e8ebf0}" \
	".note{fill:#98a2b3}.caveat{fill:#e0b060}g>rect{fill-opacity:.9}g:hover>rect{stroke:#fff}}\n"        \
	"</style>\n"
#define NOTE "class=\"note\" fill=\"#5d6879\""

struct picture {
	struct sift_writer *out;
	const struct sift_flame *flame;
	uint32_t rows;
	double x;   /* how far the legend has come in its line */
	unsigned y; /* and how far down the picture has */
	bool is_cropped;
	bool has_kind[SIFT_FRAME_KINDS];
	struct sift_draft draft;
	struct sift_ruler ruler;
};

static double share_of(const struct picture *picture, const struct sift_flame_node *node,
                       enum sift_flame_side side)
{
	return sift_flame_share(picture->flame, side, node->total[side].period);
}

static bool is_visible(const struct picture *picture, const struct sift_flame_node *node)
{
	return share_of(picture, node, SIFT_FLAME_MAIN) * GRAPH_WIDTH >= THINNEST;
}

/* The longest start of @text that fits in @columns. */
static struct sift_text fitting(struct picture *picture, struct sift_text text, size_t columns)
{
	size_t len = 0, used = 0;

	while (len < text.len) {
		uint32_t code;
		size_t size = sift_max(
			1, sift_utf8_decode((struct sift_text){ text.at + len, text.len - len }, &code));

		used += sift_ruler_measure(&picture->ruler, (struct sift_text){ text.at + len, size });
		if (used > columns)
			break;
		len += size;
	}
	return (struct sift_text){ text.at, len };
}

static bool fits(struct picture *picture, struct sift_text text, size_t columns)
{
	return fitting(picture, text, columns).len == text.len;
}

/* A name that is too long loses its parameters and template arguments, then its namespaces, then its end. */
static void put_label(struct picture *picture, const char *name, size_t columns)
{
	struct sift_text label;
	bool whole;

	sift_put_string(&picture->draft.text, name);
	label = sift_draft_take(&picture->draft);
	if (!fits(picture, label, columns)) {
		sift_put_short_name(&picture->draft.text, name);
		label = sift_draft_take(&picture->draft);
	}
	while (!(whole = fits(picture, label, columns)) && sift_text_contains(label, "::"))
		sift_text_seek(&label, "::");
	sift_put_markup(picture->out, whole ? label : fitting(picture, label, columns - 1));
	sift_put_string(picture->out, whole ? "" : "…");
}

static void put_title(struct picture *picture, const struct sift_flame_node *node)
{
	struct sift_writer *text = &picture->draft.text;
	double share = share_of(picture, node, SIFT_FLAME_MAIN),
	       base = share_of(picture, node, SIFT_FLAME_BASE);

	sift_putf(text, "%s (", node->frame->name);
	sift_flame_put_amount(text, picture->flame, node->total[SIFT_FLAME_MAIN]);
	sift_putf(text, ", %.2f%%", 100 * share);
	if (picture->flame->base_name)
		sift_putf(text, "; was %.2f%%, %+.2f points", 100 * base, 100 * (share - base));
	sift_put_string(picture->out, "<title>");
	sift_draft_put_markup(&picture->draft, ")");
	sift_put_string(picture->out, "</title>");
}

static uint32_t color_of(const struct picture *picture, const struct sift_flame_node *node)
{
	const struct sift_flame *flame = picture->flame;

	if (!flame->base_name)
		return sift_frame_color(node->frame);
	if (flame->is_sampled &&
	    sift_change_evidence(node->total[SIFT_FLAME_MAIN].samples, flame->total[SIFT_FLAME_MAIN].samples,
	                         node->total[SIFT_FLAME_BASE].samples,
	                         flame->total[SIFT_FLAME_BASE].samples) < SIFT_LEAST_EVIDENCE)
		return sift_change_color(1, 1);
	return sift_change_color(share_of(picture, node, SIFT_FLAME_MAIN),
	                         share_of(picture, node, SIFT_FLAME_BASE));
}

/* @before is the weight to its left. */
static void put_node(struct picture *picture, const struct sift_flame_node *node, uint64_t before)
{
	struct sift_writer *w = picture->out;
	double share = share_of(picture, node, SIFT_FLAME_MAIN), width = share * GRAPH_WIDTH,
	       x = MARGIN + sift_flame_share(picture->flame, SIFT_FLAME_MAIN, before) * GRAPH_WIDTH;
	unsigned y = picture->y + (picture->rows - 1 - node->depth) * ROW;
	int columns = (width - 2 * LABEL_INSET) / COLUMN;

	sift_put_string(w, "<g>");
	put_title(picture, node);
	sift_putf(w, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\"%s fill=\"#%06x\"/>", x, y,
	          width > 3 ? width - 1 : width, ROW - 1, width > 6 ? " rx=\"2\"" : "",
	          color_of(picture, node));
	if (columns >= 3) {
		sift_putf(w, "<text x=\"%.2f\" y=\"%u.5\">", x + LABEL_INSET, y + ROW - 6);
		put_label(picture, node->frame->name, columns);
		sift_put_string(w, "</text>");
	}
	sift_put_string(w, "</g>\n");
}

/* What a node spent itself goes to the right of its children. @before is for the next node of each row. */
static void put_nodes(struct picture *picture, uint64_t *before)
{
	for (struct sift_flame_node node = { 0 }; sift_flame_next(picture->flame, &node);) {
		if (node.depth >= picture->rows)
			continue;
		if (is_visible(picture, &node))
			put_node(picture, &node, before[node.depth]);
		before[node.depth + 1] = before[node.depth];
		before[node.depth] += node.total[SIFT_FLAME_MAIN].period;
	}
}

/* Wraps the draft at its spaces, or anywhere in a word that is longer than a line. */
static void put_paragraph(struct picture *picture, const char *attributes, int font)
{
	struct sift_text rest = sift_draft_take(&picture->draft);

	while (rest.len) {
		struct sift_text line = fitting(picture, rest, GRAPH_WIDTH / (COLUMN * font / FONT));
		const char *space = line.len < rest.len ? memrchr(line.at, ' ', line.len) : NULL;

		line.len = space ? (size_t)(space + 1 - line.at) : line.len;
		picture->y += font * 3 / 2;
		sift_putf(picture->out, "<text %s x=\"%d\" y=\"%u\" font-size=\"%d\">", attributes, MARGIN,
		          picture->y, font);
		sift_put_markup(picture->out, line);
		sift_put_string(picture->out, "</text>\n");
		rest = (struct sift_text){ rest.at + line.len, rest.len - line.len };
	}
}

static void put_heading(struct picture *picture)
{
	picture->y = MARGIN / 2;
	sift_put_string(&picture->draft.text, picture->flame->title);
	put_paragraph(picture, "class=\"title\" font-weight=\"600\"", TITLE_FONT);
	sift_flame_put_summary(&picture->draft.text, picture->flame);
	put_paragraph(picture, NOTE, FONT);
	for (struct sift_text lines = picture->flame->caveats; lines.len;) {
		sift_put_text(&picture->draft.text, sift_text_split(&lines, '\n'));
		put_paragraph(picture, "class=\"caveat\" fill=\"#9a5b00\"", FONT);
	}
	picture->y += MARGIN;
}

static void put_swatch(struct picture *picture, uint32_t color)
{
	sift_putf(picture->out,
	          "<rect x=\"%.0f\" y=\"%u\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>\n",
	          picture->x, picture->y - SWATCH + 2, SWATCH, SWATCH, color);
	picture->x += SWATCH + 2;
}

static void put_caption(struct picture *picture, const char *text, int gap)
{
	sift_putf(picture->out, "<text " NOTE " x=\"%.0f\" y=\"%u\">%s</text>\n", picture->x + 4, picture->y,
	          text);
	picture->x += 4 + strlen(text) * COLUMN + gap;
}

static void put_kinds(struct picture *picture)
{
	for (int kind = 0; kind < SIFT_FRAME_KINDS; kind++) {
		const char *label = sift_frame_looks[kind].label;

		if (!picture->has_kind[kind] || kind == SIFT_FRAME_MARK)
			continue;
		if (picture->x + 2 * SWATCH + strlen(label) * COLUMN > WIDTH - MARGIN) {
			picture->x = MARGIN;
			picture->y += ROW;
		}
		put_swatch(picture, sift_frame_kind_color(kind));
		put_caption(picture, label, 16);
	}
}

static void put_legend(struct picture *picture)
{
	picture->x = MARGIN;
	picture->y += picture->rows * ROW + 2 * SWATCH;
	if (picture->flame->base_name) {
		put_caption(picture, "share of the total: halved", 6);
		for (int step = 0; step < SIFT_CHANGE_STEPS; step++)
			put_swatch(picture, sift_change_colors[step]);
		put_caption(picture, "doubled or new", 0);
	} else {
		put_kinds(picture);
	}
	if (picture->is_cropped)
		sift_putf(&picture->draft.text, "towers under %d%% go on above the top",
		          SIFT_FLAME_TOWER_PERCENT);
	put_paragraph(picture, NOTE, FONT);
	picture->y += MARGIN;
}

static void choose_rows(struct picture *picture)
{
	uint32_t wanted = 0, allowed = SIFT_FLAME_SURE_ROWS;

	for (struct sift_flame_node node = { 0 }; sift_flame_next(picture->flame, &node);) {
		if (!is_visible(picture, &node))
			continue;
		picture->has_kind[node.frame->kind] = true;
		wanted = sift_max(wanted, node.depth + 1);
		if (100 * share_of(picture, &node, SIFT_FLAME_MAIN) >= SIFT_FLAME_TOWER_PERCENT)
			allowed = sift_max(allowed, node.depth + 1);
	}
	picture->rows = sift_min(wanted, allowed);
	picture->is_cropped = wanted > allowed;
}

int sift_flame_put_svg(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err)
{
	struct sift_writer body = { 0 }; /* the height comes first, and is known last */
	struct picture picture = { .out = &body, .flame = flame, .draft.out = &body };
	uint64_t *before;
	int rc;

	choose_rows(&picture);
	if (!(before = sift_zalloc(picture.rows + (size_t)1, sizeof *before)))
		return sift_no_memory(err);
	put_heading(&picture);
	put_nodes(&picture, before);
	put_legend(&picture);
	sift_putf(
		w,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
		"font-family=\"Menlo,Consolas,'DejaVu Sans Mono',monospace\" font-size=\"%d\" "
		"fill=\"#1b2230\">\n",
		WIDTH, picture.y, WIDTH, picture.y, FONT);
	sift_put_string(w, STYLE "<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
	sift_put_text(w, sift_writer_text(&body));
	sift_put_string(w, "</svg>\n");
	rc = sift_draft_close(&picture.draft, err) < 0 ? -1 : sift_writer_check(&body, err);
	sift_free(before);
	sift_ruler_free(&picture.ruler);
	sift_writer_free(&body);
	return rc;
}
