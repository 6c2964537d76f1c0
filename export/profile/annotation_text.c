#include "export/profile/annotation_text.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

#define PERCENT_WIDTH 8
#define TAB_WIDTH 8

static void paint(struct sift_listing_printer *p, const char *color)
{
	if (p->color)
		sift_put_string(p->out, color);
}

static void put_name(struct sift_listing_printer *p, const char *name)
{
	sift_put_printable(p->out, sift_text_of(name));
}

static void put_percent(struct sift_listing_printer *p, double percent, unsigned width)
{
	uint64_t hundredths = (uint64_t)(percent * 100 + 0.5);

	sift_put_decimal(p->out, hundredths / 100, width > 3 ? width - 3 : 0, ' ');
	sift_put_char(p->out, '.');
	sift_put_decimal(p->out, hundredths % 100, 2, '0');
}

/* Blank without samples, so that lines with some stand out. */
static void put_share(struct sift_listing_printer *p, struct sift_weight part, struct sift_weight whole)
{
	double percent = sift_weight_percent(part, whole);
	const char *color = sift_color_of_size(percent);

	if (!part.samples) {
		sift_put_repeat(p->out, ' ', PERCENT_WIDTH);
		return;
	}
	paint(p, color ? color : "");
	put_percent(p, percent, PERCENT_WIDTH);
	paint(p, color ? SIFT_RESET : "");
}

static void put_heading(struct sift_listing_printer *p, const struct sift_annotated *function)
{
	paint(p, SIFT_BOLD);
	put_name(p, function->symbol->name);
	paint(p, SIFT_RESET);
	sift_put_string(p->out, " in ");
	put_name(p, function->symbol->dso->name);
	sift_put_string(p->out, ": ");
	sift_put_counted(p->out, function->tally.samples, "sample");
	sift_put_string(p->out, ", ");
	put_percent(p, sift_weight_percent(function->tally, function->of_event), 0);
	sift_put_string(p->out, "% of ");
	put_name(p, function->attr->name);
	sift_put_string(p->out, "\n\n Percent\n");
}

static void put_without_tabs(struct sift_writer *w, struct sift_text text)
{
	while (text.len) {
		struct sift_text piece = sift_text_split(&text, '\t');

		sift_put_printable(w, piece);
		if (text.len)
			sift_put_repeat(w, ' ', TAB_WIDTH - piece.len % TAB_WIDTH);
	}
}

/* "file.c:12  text", or the whole path and the number if the text cannot be had. */
static bool put_source(struct sift_listing_printer *p, const char *path, uint32_t line, bool indented)
{
	const char *slash = strrchr(path, '/');
	struct sift_text text = { 0 };

	if (!sift_source_files_line(&p->files, path, line, p->built, &text))
		return false;
	put_name(p, text.at && slash ? slash + 1 : path);
	sift_putf(p->out, ":%-*" PRIu32, text.len ? 4 : 0, line);
	if (text.len) {
		sift_put_char(p->out, ' ');
		put_without_tabs(p->out, indented ? text : sift_text_trim(text));
	}
	return true;
}

static bool same_line(const struct sift_source *a, const struct sift_source *b)
{
	return b && b->path && a->line == b->line && !strcmp(a->path, b->path);
}

static bool put_interleaved(struct sift_listing_printer *p, const struct sift_source *source)
{
	sift_put_repeat(p->out, ' ', PERCENT_WIDTH + 2);
	paint(p, SIFT_DIM);
	if (!put_source(p, source->path, source->line, false))
		return false;
	if (source->caller && source->symbol) {
		sift_put_string(p->out, "  (inlined ");
		put_name(p, source->symbol->name);
		sift_put_char(p->out, ')');
	}
	paint(p, SIFT_RESET);
	sift_put_char(p->out, '\n');
	return true;
}

static void put_instruction(struct sift_listing_printer *p, const struct sift_listed_instruction *at,
                            struct sift_weight whole)
{
	put_share(p, at->tally, whole);
	sift_putf(p->out, "    %8" PRIx64 ":  %s", at->address, at->text);
	if (at->target) {
		sift_put_string(p->out, " <");
		put_name(p, at->target->name);
		if (at->target_offset)
			sift_putf(p->out, "+0x%" PRIx64, at->target_offset);
		sift_put_char(p->out, '>');
	}
	sift_put_char(p->out, '\n');
}

static bool put_disassembly(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	const struct sift_source *last = NULL;

	sift_vec_each(at, &listing->instructions) {
		if (p->with_source && at->source->path && at->source->line && !same_line(at->source, last) &&
		    !put_interleaved(p, at->source))
			return false;
		last = at->source;
		put_instruction(p, at, listing->function->tally);
	}
	return true;
}

static bool put_lines(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	sift_vec_each(line, &listing->lines) {
		if (!line->path)
			continue;
		put_share(p, line->tally, listing->function->tally);
		sift_put_string(p->out, "  ");
		if (!put_source(p, line->path, line->line, true))
			return false;
		sift_put_char(p->out, '\n');
	}
	/* Samples that have no line are at least told apart by their addresses. */
	sift_vec_each(at, &listing->instructions) {
		if (at->source->path)
			continue;
		put_share(p, at->tally, listing->function->tally);
		sift_putf(p->out, "  %" PRIx64 " <+0x%" PRIx64 ">\n", at->address, at->offset);
	}
	return true;
}

int sift_listing_print(struct sift_listing_printer *p, const struct sift_listing *listing,
                       struct sift_error *err)
{
	if (p->has_printed)
		sift_put_char(p->out, '\n');
	p->has_printed = true;
	put_heading(p, listing->function);
	if (!(listing->disassembled ? put_disassembly(p, listing) : put_lines(p, listing)))
		return sift_no_memory(err);
	return sift_writer_check(p->out, err);
}
