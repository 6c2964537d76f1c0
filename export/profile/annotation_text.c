#include "export/profile/annotation_text.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

#define PERCENT_WIDTH 8
#define PERIOD_WIDTH 14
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

static unsigned width_of_shares(const struct sift_listing_printer *p)
{
	return p->shows_period ? PERIOD_WIDTH : PERCENT_WIDTH;
}

/* Blank without samples, so that lines with some stand out. */
static void put_share(struct sift_listing_printer *p, struct sift_weight part, struct sift_weight whole)
{
	double percent = sift_weight_percent(part, whole);
	const char *color = sift_color_of_size(percent);

	if (!part.samples) {
		sift_put_repeat(p->out, ' ', width_of_shares(p));
		return;
	}
	paint(p, color ? color : "");
	if (p->shows_period || p->shows_samples)
		sift_put_decimal(p->out, p->shows_period ? part.period : part.samples, width_of_shares(p),
		                 ' ');
	else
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
	sift_putf(p->out, "\n\n%*s\n", width_of_shares(p),
	          p->shows_period    ? "Period"
	          : p->shows_samples ? "Samples"
	                             : "Percent");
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
bool sift_listing_put_source(struct sift_listing_printer *p, const char *path, uint32_t line, bool indented)
{
	const char *slash = strrchr(path, '/');
	struct sift_text text = { 0 };

	if (!sift_source_files_line(&p->files, path, line, p->built, &text))
		return false;
	if (!text.at || !p->hides_line_numbers) {
		put_name(p, text.at && slash && !p->full_paths ? slash + 1 : path);
		sift_putf(p->out, text.len ? ":%-4" PRIu32 " " : ":%" PRIu32, line);
	}
	put_without_tabs(p->out, indented ? text : sift_text_trim(text));
	return true;
}

bool sift_listing_starts_line(const struct sift_listing *listing, const struct sift_listed_instruction *at)
{
	const struct sift_source *source = at->source,
				 *last = at == listing->instructions.at ? NULL : at[-1].source;

	return source->path && source->line &&
	       (!last || !last->path || source->line != last->line || strcmp(source->path, last->path) != 0);
}

static bool put_interleaved(struct sift_listing_printer *p, const struct sift_source *source)
{
	sift_put_repeat(p->out, ' ', width_of_shares(p) + 2);
	paint(p, SIFT_DIM);
	if (!sift_listing_put_source(p, source->path, source->line, false))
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

void sift_listing_put_instruction(struct sift_listing_printer *p, const struct sift_listing *listing,
                                  const struct sift_listed_instruction *at)
{
	/* The target of a direct call or jump is its only operand. */
	const char *operand = at->target ? strrchr(at->text, ' ') : NULL;

	if (!p->shows_offsets)
		sift_putf(p->out, "%8" PRIx64 ":  %s", at->address, at->text);
	else
		sift_putf(p->out, "%4" PRIx64 ":  %.*s", at->offset,
		          (int)(operand ? (size_t)(operand - at->text) : strlen(at->text)), at->text);
	if (p->shows_offsets && at->target == listing->function->symbol) {
		sift_putf(p->out, " %" PRIx64, at->target_offset);
	} else if (at->target) {
		sift_put_string(p->out, " <");
		put_name(p, at->target->name);
		if (at->target_offset)
			sift_putf(p->out, "+0x%" PRIx64, at->target_offset);
		sift_put_char(p->out, '>');
	}
}

static bool put_disassembly(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	sift_vec_each(at, &listing->instructions) {
		if (p->with_source && sift_listing_starts_line(listing, at) &&
		    !put_interleaved(p, at->source))
			return false;
		put_share(p, at->tally, listing->function->tally);
		sift_put_string(p->out, "    ");
		sift_listing_put_instruction(p, listing, at);
		sift_put_char(p->out, '\n');
	}
	return true;
}

static bool put_line(struct sift_listing_printer *p, const struct sift_listing *listing,
                     const struct sift_listed_line *line, bool indented)
{
	put_share(p, line->tally, listing->function->tally);
	sift_put_string(p->out, "  ");
	if (!line->path)
		sift_put_string(p->out, "(no source line)");
	else if (!sift_listing_put_source(p, line->path, line->line, indented))
		return false;
	sift_put_char(p->out, '\n');
	return true;
}

static bool put_summary(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	sift_vec_each(line, &listing->hottest_lines)
		if ((*line)->tally.samples && !put_line(p, listing, *line, false))
			return false;
	sift_put_char(p->out, '\n');
	return true;
}

static bool put_lines(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	sift_vec_each(line, &listing->lines)
		if (line->path && !put_line(p, listing, line, true))
			return false;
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
	if ((p->with_summary && !put_summary(p, listing)) ||
	    !(listing->disassembled ? put_disassembly(p, listing) : put_lines(p, listing)))
		return sift_no_memory(err);
	return sift_writer_check(p->out, err);
}
