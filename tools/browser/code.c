/* An annotated function: its instructions and source lines, with their samples. */
#include <inttypes.h>

#include "tools/browser/state.h"
#include "tools/profile/listing.h"

enum unit {
	PERCENT,
	PERIOD,
	SAMPLES,
	UNITS
};

/* An instruction, or else a line of source. */
struct line {
	const struct sift_listed_instruction *instruction;
	const char *path;
	uint32_t number;
	struct sift_weight weight;
};

struct code {
	const struct sift_symbol *symbol;
	const struct sift_profile *profile; /* that it belongs to */
	struct sift_annotation annotation;
	struct sift_listing listing;
	struct sift_listing_printer printer;
	SIFT_VEC(struct line) lines;
	struct sift_scroll scroll;
	enum unit unit;
	bool is_global;  /* shares are of the event, and not of the function */
	bool by_samples; /* and not by periods */
	bool hides_arrows, counts_jumps;
	struct sift_answer sought;
};

static bool jumps_within(const struct code *code, const struct sift_listed_instruction *at)
{
	return at && at->target == code->listing.function->symbol;
}

/* In a disassembly, the line of the first instruction from @offset on; or the number of lines. */
static size_t line_at(const struct code *code, uint64_t offset)
{
	size_t low = 0, high = code->lines.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		/* An instruction follows each line of source. */
		const struct line *line = &code->lines.at[middle + !code->lines.at[middle].instruction];

		if (line->instruction->offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low + (low < code->lines.len && !code->lines.at[low].instruction);
}

static bool list_lines(struct code *code)
{
	const struct sift_listing *listing = &code->listing;

	code->lines.len = 0;
	sift_vec_each(line, &listing->lines)
		if (!listing->disassembled && line->path &&
		    !sift_vec_push(&code->lines,
		                   (struct line){ NULL, line->path, line->line, .weight = line->tally }))
			return false;
	sift_vec_each(at, &listing->instructions) {
		if (listing->disassembled && code->printer.with_source &&
		    sift_listing_starts_line(listing, at) &&
		    !sift_vec_push(&code->lines,
		                   (struct line){ .path = at->source->path, .number = at->source->line }))
			return false;
		if ((listing->disassembled || (!at->source->path && at->tally.samples)) &&
		    !sift_vec_push(&code->lines, (struct line){ at, .weight = at->tally }))
			return false;
	}
	return true;
}

/* Between equals, the first counts as hotter. */
static bool is_hotter(const struct code *code, size_t a, size_t b)
{
	uint64_t left = code->lines.at[a].weight.period, right = code->lines.at[b].weight.period;

	return left != right ? left > right : a < b;
}

/* Goes to the next cooler line that has samples, or with -1 to the next hotter. With 0, or past the ends, it
 * starts again. */
static void go_by_heat(struct code *code, const struct sift_browser *browser, int step)
{
	size_t at = code->scroll.at, best = SIZE_MAX;
	bool goes_on = step && at < code->lines.len && code->lines.at[at].weight.samples;

	for (size_t i = 0; i < code->lines.len; i++) {
		if (!code->lines.at[i].weight.samples ||
		    (goes_on && (i == at || is_hotter(code, i, at) != (step < 0))))
			continue;
		if (best == SIZE_MAX || is_hotter(code, i, best) != (goes_on && step < 0))
			best = i;
	}
	if (best != SIZE_MAX)
		sift_scroll_jump(&code->scroll, best, browser->height - 2);
	else if (goes_on)
		go_by_heat(code, browser, 0);
}

/* NULL, with a notice, if the function cannot be annotated in the recording that is shown. */
static const struct sift_symbol *symbol_to_show(const struct code *code, struct sift_browser *browser)
{
	const struct sift_profile *profile = sift_browser_profile(browser);
	const struct sift_symbol *symbol = code->symbol;
	const struct sift_site *site;
	const char *reason = NULL;

	if (browser->report->of_waits)
		reason = "Only samples can be annotated, and not waits.";
	else if (!browser->pass)
		reason = "Builds may differ among recordings, so only one at a time can be annotated.";
	else if (symbol->inlined)
		reason = "This function was inlined. Annotate its caller.";
	else if (browser->event >= profile->events.len)
		reason = "This recording has no samples of that event.";
	else if (profile == code->profile)
		return symbol;
	else if ((site = sift_browser_find(browser,
	                                   &(struct sift_site_label){ .dso = symbol->dso->short_name,
	                                                              .sym = symbol->name,
	                                                              .in_jit = symbol->dso->is_jit })))
		return site->symbol;
	sift_error_set(&browser->notice, SIFT_OK, "%s",
	               reason ? reason : "That function is not in this recording.");
	return NULL;
}

static enum sift_outcome update(void *state, struct sift_browser *browser)
{
	struct code *code = state;
	const struct sift_symbol *symbol = symbol_to_show(code, browser);
	struct sift_error *err = &browser->session->err;
	int rc;

	if (!symbol)
		return SIFT_LEAVE;
	sift_annotation_free(&code->annotation);
	code->listing.resolver = browser->pass->stack.resolver;
	if (!sift_profile_annotate(sift_browser_profile(browser), browser->event, symbol, &code->annotation))
		return sift_no_memory(err);
	if ((rc = sift_listing_make(&code->listing, code->annotation.functions.all.at[0], err)) <= 0) {
		sift_listing_lacks_code(symbol, &browser->notice);
		return rc ? SIFT_FAILED : SIFT_LEAVE;
	}
	code->printer.built = sift_listing_built(browser->session, browser->pass, &code->listing);
	if (!list_lines(code))
		return sift_no_memory(err);
	if (code->annotation.functions.all.len > 1)
		sift_error_set(&browser->notice, SIFT_OK,
		               "This is the hottest of the %zu copies that the JIT made.",
		               code->annotation.functions.all.len);
	go_by_heat(code, browser, 0);
	return SIFT_TAKEN;
}

/* Leaves it in the scratch writer. False when out of memory. */
static bool spell_line(struct code *code, struct sift_browser *browser, const struct line *line)
{
	code->printer.out = sift_browser_scratch(browser);
	if (!line->instruction)
		return sift_listing_put_source(&code->printer, line->path, line->number,
		                               !code->listing.disassembled);
	if (line->instruction->text)
		sift_listing_put_instruction(&code->printer, &code->listing, line->instruction);
	else
		sift_putf(code->printer.out, "%" PRIx64 " <+0x%" PRIx64 ">", line->instruction->address,
		          line->instruction->offset);
	return true;
}

static void draw_weight(struct sift_pen *pen, const struct code *code, struct sift_weight weight, int width)
{
	const struct sift_annotated *function = code->listing.function;
	struct sift_weight whole = code->is_global ? function->of_event : function->tally;
	double percent = sift_weight_percent(
		weight, code->by_samples ? (struct sift_weight){ .samples = whole.samples } : whole);

	if (!weight.samples)
		sift_draw_to(pen, SIFT_INK_PLAIN, pen->x + width);
	else if (code->unit == PERCENT)
		sift_draw(pen, sift_ink_of_size(percent), "%*.2f", width, percent);
	else
		sift_draw(pen, sift_ink_of_size(percent), "%*" PRIu64, width,
		          code->unit == PERIOD ? weight.period : weight.samples);
}

static void draw_block(struct sift_pen *pen, struct code *code, struct sift_browser *browser,
                       const struct line *line)
{
	code->printer.out = sift_browser_scratch(browser);
	sift_listing_put_block(&code->printer, &code->listing,
	                       line->instruction ? line->instruction->block : NULL);
	sift_draw_text(pen, SIFT_INK_PLAIN, sift_writer_text(code->printer.out));
}

static void draw_headings(struct code *code, struct sift_browser *browser, int width)
{
	static const char *const units[] = { "Percent", "Period", "Samples" };
	const struct sift_annotated *function = code->listing.function;
	struct sift_pen pen = sift_pen_at(&browser->terminal, browser->top + 1);
	struct sift_writer *w = sift_browser_scratch(browser);

	code->printer.out = w;
	sift_listing_put_count(&code->printer, function);
	sift_putf(w, ", %.2f%%, in %s (%s)", sift_weight_percent(function->tally, function->of_event),
	          function->symbol->name, function->symbol->dso->name);
	sift_draw_row(&browser->terminal, browser->top, SIFT_INK_BOLD, sift_writer_text(w));
	sift_putf(sift_browser_scratch(browser), "%*s", width, units[code->unit]);
	sift_listing_put_block_headings(&code->printer, &code->listing);
	sift_draw_text(&pen, SIFT_INK_BOLD, sift_writer_text(w));
	if (code->unit == PERCENT && (code->is_global || code->by_samples))
		sift_draw(&pen, SIFT_INK_BOLD, "  (shares%s%s)", code->is_global ? " of all" : "",
		          code->by_samples ? " by samples" : "");
	if (code->printer.files.too_new)
		sift_draw(&pen, SIFT_INK_DIM, "  (source that is newer than the binary needs --source)");
}

/* Of the arrow from the jump under the cursor to the line @to, the part that is on the line @line. */
static const char *arrow_at(const struct code *code, const struct sift_terminal *terminal, size_t line,
                            size_t to)
{
	size_t from = code->scroll.at;

	if (to >= code->lines.len || line < sift_min(from, to) || line > sift_max(from, to))
		return "  ";
	if (!terminal->has_unicode)
		return line == to ? "+>" : line == from ? "+-" : "| ";
	if (line == to)
		return to < from ? "┌→" : "└→";
	return line != from ? "│ " : from < to ? "┌─" : "└─";
}

/* The line that the arrow points at; SIZE_MAX for none. */
static size_t aim_of(const struct code *code)
{
	const struct sift_listed_instruction *at =
		code->lines.len ? code->lines.at[code->scroll.at].instruction : NULL;

	return !code->hides_arrows && jumps_within(code, at) ? line_at(code, at->target_offset) : SIZE_MAX;
}

static int draw(void *state, struct sift_browser *browser)
{
	struct code *code = state;
	struct sift_scroll *scroll = &code->scroll;
	int width = code->unit == PERIOD ? 14 : 8;

	sift_scroll_fit(scroll, code->lines.len, browser->height - 2);
	for (size_t i = scroll->top; i < code->lines.len && (int)(i - scroll->top) < browser->height - 2;
	     i++) {
		struct sift_pen pen = sift_line_pen(browser, scroll, browser->top + 2, i);
		const struct line *line = &code->lines.at[i];

		draw_weight(&pen, code, line->weight, width);
		draw_block(&pen, code, browser, line);
		if (!spell_line(code, browser, line))
			return sift_no_memory(&browser->session->err);
		if (code->counts_jumps)
			sift_draw(&pen, SIFT_INK_DIM, " %3.0u",
			          line->instruction ? line->instruction->jumps : 0);
		sift_draw(&pen, SIFT_INK_PLAIN, " %s%s", arrow_at(code, &browser->terminal, i, aim_of(code)),
		          line->instruction ? " " : "");
		sift_draw_cell(&pen,
		               line->instruction || !code->listing.disassembled ? SIFT_INK_PLAIN
		                                                                : SIFT_INK_ACTIVITY,
		               sift_writer_text(&browser->scratch), pen.end - pen.x);
	}
	draw_headings(code, browser, width);
	browser->subject = sift_subject_of(
		sift_browser_find(browser, &(struct sift_site_label){ .dso = code->symbol->dso->short_name,
	                                                              .sym = code->symbol->name }));
	return 0;
}

/* Goes to the first instruction from @offset on. */
static void go_to(struct code *code, const struct sift_browser *browser, uint64_t offset)
{
	size_t line = line_at(code, offset);

	if (line < code->lines.len)
		sift_scroll_jump(&code->scroll, line, browser->height - 2);
}

static enum sift_outcome follow(struct code *code, struct sift_browser *browser)
{
	const struct sift_listed_instruction *at =
		code->lines.len ? code->lines.at[code->scroll.at].instruction : NULL;

	if (!at || !at->target)
		return sift_browser_tell(browser, "Enter follows a direct call or jump.");
	if (!jumps_within(code, at))
		return sift_show_code(browser, at->target);
	go_to(code, browser, at->target_offset);
	return SIFT_TAKEN;
}

static enum sift_outcome search(struct code *code, struct sift_browser *browser, bool backwards)
{
	size_t count = code->lines.len;

	for (size_t step = 1; *code->sought.text && step <= count; step++) {
		size_t i = (code->scroll.at + (backwards ? count - step : step)) % count;

		if (!spell_line(code, browser, &code->lines.at[i]))
			return sift_no_memory(&browser->session->err);
		if (sift_text_contains(sift_writer_text(&browser->scratch), code->sought.text)) {
			sift_scroll_jump(&code->scroll, i, browser->height - 2);
			return SIFT_TAKEN;
		}
	}
	return sift_browser_tell(browser, "No line has '%s'.", code->sought.text);
}

static enum sift_outcome toggle_source(struct code *code, struct sift_browser *browser)
{
	size_t at = code->scroll.at;
	const struct sift_listed_instruction *chosen = NULL;

	for (; !chosen && at < code->lines.len; at++)
		chosen = code->lines.at[at].instruction;
	code->printer.with_source = !code->printer.with_source;
	if (!list_lines(code))
		return sift_no_memory(&browser->session->err);
	if (chosen && code->listing.disassembled)
		go_to(code, browser, chosen->offset);
	return SIFT_TAKEN;
}

/* Shows the next of @functions that has code. Gives SIFT_LEAVE if there is none. */
static enum sift_outcome show_next(struct code *code, struct sift_browser *browser,
                                   sift_hot_functions *functions, int step)
{
	const struct sift_symbol *shown = symbol_to_show(code, browser);
	enum sift_outcome outcome = SIFT_LEAVE;
	size_t at = 0;

	while (at < functions->len && functions->at[at].symbol != shown)
		at++;
	code->profile = sift_browser_profile(browser);
	for (at += step; outcome == SIFT_LEAVE && at < functions->len; at += step) {
		if (!functions->at[at].symbol)
			continue;
		code->symbol = functions->at[at].symbol;
		*browser->notice.text = '\0';
		outcome = update(code, browser);
		/* To try each function of a binary that is missing would take seconds. */
		sift_vec_each(other, functions)
			if (other->symbol && other->symbol->dso == code->symbol->dso)
				other->symbol = NULL;
	}
	return outcome;
}

static enum sift_outcome go_to_function(struct code *code, struct sift_browser *browser, int step)
{
	const struct sift_symbol *symbol = code->symbol;
	const struct sift_profile *profile = code->profile;
	sift_hot_functions functions = { 0 };
	enum sift_outcome outcome =
		sift_profile_rank(sift_browser_profile(browser), browser->event, &functions)
			? show_next(code, browser, &functions, step)
			: sift_no_memory(&browser->session->err);

	sift_vec_free(&functions);
	if (outcome != SIFT_LEAVE)
		return outcome;
	code->symbol = symbol;
	code->profile = profile;
	browser->version++;
	return sift_browser_tell(browser, "No %s function has both samples and code.",
	                         step < 0 ? "hotter" : "cooler");
}

static int put_printout(void *state, struct sift_browser *browser, struct sift_writer *w)
{
	struct code *code = state;

	code->printer.out = w;
	code->printer.has_printed = false;
	code->printer.shows_period = code->unit == PERIOD;
	code->printer.shows_samples = code->unit == SAMPLES;
	return sift_listing_print(&code->printer, &code->listing, &browser->notice);
}

static enum sift_outcome next_offset_level(struct code *code, struct sift_browser *browser)
{
	static const char *const levels[SIFT_OFFSET_LEVELS] = {
		[SIFT_OFFSETS_OF_ALL] = "all instructions",
		[SIFT_OFFSETS_OF_TARGETS] = "the targets of jumps",
		[SIFT_OFFSETS_OF_TARGETS_AND_CALLS] = "the targets of jumps, and calls",
	};
	struct sift_listing_printer *printer = &code->printer;

	printer->shows_offsets = true;
	printer->offset_level = (printer->offset_level + 1) % SIFT_OFFSET_LEVELS;
	return sift_browser_tell(browser, "Offsets are shown for %s.", levels[printer->offset_level]);
}

static enum sift_outcome toggle_cycle_range(struct code *code, struct sift_browser *browser)
{
	if (!sift_browser_profile(browser)->blocks.all.len)
		return sift_browser_tell(browser,
		                         "This recording has no cycles of branches. Record with -b, on "
		                         "a processor that times its branches.");
	if (!code->listing.function->has_blocks)
		return sift_browser_tell(browser, "No branch of this function was timed, in this view.");
	code->printer.shows_cycle_range = !code->printer.shows_cycle_range;
	return SIFT_TAKEN;
}

static enum sift_outcome show_counters(struct code *code, struct sift_browser *browser)
{
	if (!code->listing.counters.count)
		return sift_browser_tell(
			browser, "This event has no branch counters. They need `perf record -j any,counter`, "
				 "on a processor that has them.");
	code->printer.out = sift_browser_scratch(browser);
	sift_listing_put_counters(&code->printer, &code->listing);
	sift_put_string(code->printer.out,
	                "\nA column has the mean number of its events since the branch before.\n"
	                "-  there were none\n"
	                "+  the counter was full at times, so there may have been more\n");
	sift_show_page(&browser->terminal, "Branch counters", sift_writer_text(code->printer.out));
	return SIFT_TAKEN;
}

/* These keys are about instructions. */
static enum sift_outcome take_in_disassembly(struct code *code, struct sift_browser *browser, int key)
{
	if (!code->listing.disassembled)
		return sift_browser_tell(browser,
		                         "%c is for instructions, and this code cannot be disassembled. "
		                         "`perfsift annotate --format csv` has any cycles.",
		                         key);
	if (key == 'O')
		return next_offset_level(code, browser);
	return key == 'c' ? toggle_cycle_range(code, browser) : show_counters(code, browser);
}

/* What @key turns on and off; or NULL. */
static bool *switch_of(struct code *code, int key)
{
	switch (key) {
	case 'o':
	case 'f':
		return &code->printer.shows_offsets;
	case 'k':
		return &code->printer.hides_line_numbers;
	case 'l':
		return &code->printer.full_paths;
	case 'j':
		return &code->hides_arrows;
	case 'J':
		return &code->counts_jumps;
	case 'p':
		return &code->is_global;
	case 'b':
		return &code->by_samples;
	default:
		return NULL;
	}
}

static enum sift_outcome take(void *state, struct sift_browser *browser, int key)
{
	struct code *code = state;
	bool *is_on;

	if (key == SIFT_KEY_LEFT && !code->scroll.shift)
		return SIFT_LEAVE;
	if (sift_scroll_take(&code->scroll, key, code->lines.len, browser->height - 2))
		return SIFT_TAKEN;
	if ((is_on = switch_of(code, key))) {
		*is_on = !*is_on;
		return SIFT_TAKEN;
	}
	switch (key) {
	case 'H':
	case SIFT_KEY_TAB:
	case SIFT_KEY_BACK_TAB:
		go_by_heat(code, browser, key == 'H' ? 0 : key == SIFT_KEY_TAB ? 1 : -1);
		return SIFT_TAKEN;
	case SIFT_KEY_ENTER:
		return follow(code, browser);
	case '/':
		*code->sought.text = '\0';
		return sift_ask(&browser->terminal, "Search for:", &code->sought)
		               ? search(code, browser, false)
		               : SIFT_TAKEN;
	case 'n':
	case 'N':
		return search(code, browser, key == 'N');
	case 's':
		return toggle_source(code, browser);
	case 't':
		code->unit = (code->unit + 1) % UNITS;
		return SIFT_TAKEN;
	case '<':
	case '>':
		return go_to_function(code, browser, key == '<' ? -1 : 1);
	case 'P':
		return sift_browser_print(browser, "perf.annotation", put_printout, code);
	case 'O':
	case 'c':
	case 'B':
		return take_in_disassembly(code, browser, key);
	default:
		return key == 'a' ? SIFT_LEAVE : SIFT_PASSED_ON;
	}
}

static void spell(void *state, struct sift_browser *browser SIFT_UNUSED, struct sift_writer *w)
{
	const struct code *code = state;

	sift_put_option(w, "dsos", code->listing.function->symbol->dso->short_name);
	sift_put_option(w, "symbol", code->symbol->name);
}

int sift_show_code(struct sift_browser *browser, const struct sift_symbol *symbol)
{
	static const struct sift_screen screen = {
		"? help  H hottest  Tab next hottest  Enter follow  s source  / search  q back",
		"In an annotation, these come first:\n"
		"  H        go to the hottest line\n"
		"  Tab      go to the next hottest; Shift-Tab goes back\n"
		"  Enter    follow a call or a jump\n"
		"  /, n, N  search; go to the next match, or the one before\n"
		"  <, >     go to the next hotter function, or the next cooler\n"
		"  o, f     show offsets or addresses\n"
		"  O        show offsets for the targets of jumps; for calls too; for all\n"
		"  c        show the least and most cycles of each branch, beside the mean\n"
		"  B        say which events the branch counters count\n"
		"  j, J     draw an arrow for a jump; count the jumps to each instruction\n"
		"  s, k, l  show source lines; their numbers; their whole paths\n"
		"  t        show shares, periods or samples\n"
		"  p, b     take shares of the function or of all; by periods or by samples\n"
		"  P        print the function to perf.annotation.N\n"
		"  m        open a menu, which has the callers and the flame graph\n",
		update,
		draw,
		take,
		"annotate",
		spell,
	};
	struct code code = { symbol, .profile = sift_browser_profile(browser) };
	int rc = sift_listing_configure(browser->session, &code.listing, &code.printer);

	code.printer.of_branches = code.profile->options.of_branches;
	if (!rc)
		rc = sift_browser_show(browser, &screen, &code);
	sift_vec_free(&code.lines);
	sift_source_files_free(&code.printer.files);
	sift_listing_free(&code.listing);
	sift_annotation_free(&code.annotation);
	return rc;
}
