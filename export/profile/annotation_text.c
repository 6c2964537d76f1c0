#include "export/profile/annotation_text.h"

#include <inttypes.h>
#include <stdio.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

#define PERCENT_WIDTH 8
#define PERIOD_WIDTH 14
#define CYCLES_WIDTH 7
#define CYCLE_RANGE_WIDTH 19
#define COUNTER_WIDTH 7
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

static bool shows_blocks(const struct sift_listing *listing)
{
	return listing->disassembled && listing->function->has_blocks;
}

static int width_of_cycles(const struct sift_listing_printer *p)
{
	return p->shows_cycle_range ? CYCLE_RANGE_WIDTH : CYCLES_WIDTH;
}

static void put_cycles(struct sift_listing_printer *p, const struct sift_block_cost *block)
{
	char range[CYCLE_RANGE_WIDTH] = "";

	if (p->shows_cycle_range)
		snprintf(range, sizeof range, "(%u/%u)", block->least_cycles, block->most_cycles);
	sift_putf(p->out, "%*" PRIu64 "%s", width_of_cycles(p) - (int)strlen(range),
	          block->cycles / block->runs, range);
}

static void put_counter(struct sift_listing_printer *p, const struct sift_block_cost *block, unsigned index)
{
	if (block->counts[index])
		sift_putf(p->out, " %*.2f", COUNTER_WIDTH - 2,
		          (double)block->counts[index] / (double)block->runs);
	else
		sift_putf(p->out, "%*c", COUNTER_WIDTH - 1, '-');
	sift_put_char(p->out, block->saturated >> index & 1 ? '+' : ' ');
}

void sift_listing_put_block(struct sift_listing_printer *p, const struct sift_listing *listing,
                            const struct sift_block_cost *block)
{
	if (!shows_blocks(listing))
		return;
	if (!block) {
		sift_put_repeat(p->out, ' ', width_of_cycles(p) + listing->counters.count * COUNTER_WIDTH);
		return;
	}
	put_cycles(p, block);
	for (unsigned i = 0; i < listing->counters.count; i++)
		put_counter(p, block, i);
}

void sift_listing_put_block_headings(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	if (!shows_blocks(listing))
		return;
	sift_putf(p->out, "%*s", width_of_cycles(p), p->shows_cycle_range ? "Cycles(min/max)" : "Cycles");
	for (unsigned i = 0; i < listing->counters.count; i++)
		sift_putf(p->out, "%*c", i ? COUNTER_WIDTH : COUNTER_WIDTH - 1, 'A' + i);
}

void sift_listing_put_counters(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	for (unsigned i = 0; i < listing->counters.count; i++) {
		sift_putf(p->out, "%c = ", 'A' + i);
		put_name(p, listing->counters.events[i]->name);
		sift_put_char(p->out, '\n');
	}
}

void sift_listing_put_count(struct sift_listing_printer *p, const struct sift_annotated *function)
{
	sift_put_counted(p->out, function->tally.samples, p->of_branches ? "branch record" : "sample");
}

static void put_heading(struct sift_listing_printer *p, const struct sift_listing *listing)
{
	const struct sift_annotated *function = listing->function;

	paint(p, SIFT_BOLD);
	put_name(p, function->symbol->name);
	paint(p, SIFT_RESET);
	sift_put_string(p->out, " in ");
	put_name(p, function->symbol->dso->name);
	sift_put_string(p->out, ": ");
	sift_listing_put_count(p, function);
	sift_put_string(p->out, ", ");
	put_percent(p, sift_weight_percent(function->tally, function->of_event), 0);
	sift_put_string(p->out, "% of ");
	put_name(p, function->attr->name);
	sift_put_char(p->out, '\n');
	if (shows_blocks(listing))
		sift_listing_put_counters(p, listing);
	sift_putf(p->out, "\n%*s", width_of_shares(p),
	          p->shows_period    ? "Period"
	          : p->shows_samples ? "Samples"
	                             : "Percent");
	sift_listing_put_block_headings(p, listing);
	sift_put_char(p->out, '\n');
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

static bool put_interleaved(struct sift_listing_printer *p, const struct sift_listing *listing,
                            const struct sift_source *source)
{
	sift_listing_put_block(p, listing, NULL);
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

static void put_offset(struct sift_listing_printer *p, const struct sift_annotated *function,
                       const struct sift_listed_instruction *at)
{
	int width = function->symbol->end - function->symbol->start > UINT16_MAX ? 8 : 4;

	if (p->offset_level == SIFT_OFFSETS_OF_ALL || at->jumps ||
	    (at->is_call && p->offset_level == SIFT_OFFSETS_OF_TARGETS_AND_CALLS))
		sift_putf(p->out, "%*" PRIx64 ":", width, at->offset);
	else
		sift_put_repeat(p->out, ' ', width + 1);
}

void sift_listing_put_instruction(struct sift_listing_printer *p, const struct sift_listing *listing,
                                  const struct sift_listed_instruction *at)
{
	/* The target of a direct call or jump is its only operand. */
	const char *operand = at->target ? strrchr(at->text, ' ') : NULL;

	if (p->shows_offsets) {
		put_offset(p, listing->function, at);
		sift_putf(p->out, "  %.*s", (int)(operand ? (size_t)(operand - at->text) : strlen(at->text)),
		          at->text);
	} else {
		sift_putf(p->out, "%8" PRIx64 ":  %s", at->address, at->text);
	}
	if (p->shows_offsets && at->target == listing->function->symbol && !at->is_call) {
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
		    !put_interleaved(p, listing, at->source))
			return false;
		put_share(p, at->tally, listing->function->tally);
		sift_listing_put_block(p, listing, at->block);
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
		if (at->source->path || !at->tally.samples)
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
	put_heading(p, listing);
	if ((p->with_summary && !put_summary(p, listing)) ||
	    !(listing->disassembled ? put_disassembly(p, listing) : put_lines(p, listing)))
		return sift_no_memory(err);
	return sift_writer_check(p->out, err);
}
