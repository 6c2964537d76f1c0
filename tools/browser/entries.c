/* The first screen of `report`: its entries, which unfold into call trees. */
#include "tools/browser/folds.h"
#include "tools/browser/state.h"

#define INDENT 2
#define TIME_WIDTH 9

struct entries {
	struct sift_folds folds;
	struct sift_scroll scroll;
	bool hides_headings, is_verbose;
	/* Of the entry that the cursor was last in. */
	const struct sift_site *site;
	const char *comm;
};

static int list_top(const struct entries *entries, const struct sift_browser *browser)
{
	return browser->top + !entries->hides_headings;
}

static int list_height(const struct entries *entries, const struct sift_browser *browser)
{
	return browser->height - !entries->hides_headings;
}

static const struct sift_outline_row *row_at(const struct entries *entries, size_t line)
{
	return &entries->folds.outline->rows.at[sift_fold_at(&entries->folds, line)->row];
}

/* The cursor stays with its entry, unless it was at the top. */
static enum sift_outcome update(void *state, struct sift_browser *browser)
{
	struct entries *entries = state;
	struct sift_report *report = browser->report;
	bool follows = entries->scroll.at;

	entries->folds.callers_first = sift_report_has_callers_first(report);
	entries->scroll = (struct sift_scroll){ 0 };
	sift_key_columns_reset(&report->request.columns);
	if (sift_outline_make(&report->outline, browser->event, &browser->session->err) < 0)
		return SIFT_FAILED;
	if (!sift_folds_reset(&entries->folds))
		return sift_no_memory(&browser->session->err);
	for (size_t line = 0; follows && line < entries->folds.shown.len; line++) {
		const struct sift_entry *entry = row_at(entries, line)->entry;

		if (entry->site == entries->site && entry->context->comm == entries->comm) {
			sift_scroll_jump(&entries->scroll, line, list_height(entries, browser));
			break;
		}
	}
	return SIFT_TAKEN;
}

static void draw_headings(const struct entries *entries, struct sift_browser *browser)
{
	const struct sift_report *report = browser->report;
	struct sift_pen pen = sift_pen_at(&browser->terminal, browser->top);

	pen.x = -entries->scroll.shift;
	sift_figures_each(figure, sift_figures_of(report->profile, report->figures))
		for (size_t i = 0; i < report->outline.events.len; i++)
			sift_draw(&pen, SIFT_INK_BOLD, "  %*.*s", sift_figure_width(figure),
			          sift_figure_width(figure),
			          i ? report->outline.events.at[i]->name
			            : sift_figure_heading(report->profile, figure));
	if (report->of_waits)
		sift_draw(&pen, SIFT_INK_BOLD, "  %*s", TIME_WIDTH, "Time");
	if (!report->outline.level_count)
		sift_draw_key_headings(&pen, browser);
	for (size_t i = 0; i < report->outline.level_count; i++)
		sift_draw(&pen, SIFT_INK_BOLD, "%s%.*s", i ? " / " : "  ",
		          SIFT_TEXT_ARGS(sift_text_trim(
				  sift_text_of(sift_key_columns_heading(&report->request.columns, i)))));
}

static char mark_of(const struct sift_fold *fold)
{
	return (char)(!fold->can_open ? ' ' : fold->is_open ? '-' : '+');
}

static void draw_row(struct sift_pen *pen, struct sift_browser *browser, const struct sift_fold *fold)
{
	struct sift_report *report = browser->report;
	const struct sift_outline_row *row = &report->outline.rows.at[fold->row];
	struct sift_label label = sift_label_of(row->entry);
	struct sift_pen mark;

	sift_draw(pen, SIFT_INK_PLAIN, "%*s", INDENT * (int)fold->indent, "");
	mark = *pen;
	sift_figures_each(figure, sift_figures_of(report->profile, report->figures))
		for (size_t i = 0; i < report->outline.events.len; i++)
			sift_draw_figure(pen, sift_figure_text(report->profile, row, i, figure),
			                 sift_figure_width(figure));
	sift_draw(&mark, SIFT_INK_PLAIN, "%c", mark_of(fold));
	if (report->of_waits)
		sift_draw(pen, SIFT_INK_PLAIN, "  %*s", TIME_WIDTH,
		          sift_period_phrase(browser, sift_entry_weight(report->profile, row->entry).period)
		                  .text);
	if (!report->outline.level_count) {
		sift_draw_keys(pen, browser, &label);
		return;
	}
	sift_draw(pen, SIFT_INK_PLAIN, "  ");
	sift_draw_cell(pen, SIFT_INK_PLAIN,
	               sift_key_columns_cell(&report->request.columns, row->depth, &label),
	               pen->end - pen->x);
}

static void draw_function(struct sift_pen *pen, const struct entries *entries, struct sift_browser *browser,
                          const struct sift_fold *fold)
{
	double percent = sift_profile_percent(entries->folds.profile,
	                                      entries->folds.outline->rows.at[fold->row].entry, fold->period);
	bool continues = fold[-1].function && fold[-1].depth < fold->depth && fold[-1].indent == fold->indent;

	sift_draw_to(pen, SIFT_INK_PLAIN, pen->x + INDENT * (int)fold->indent);
	sift_draw(pen, SIFT_INK_PLAIN, "%c", mark_of(fold));
	sift_draw(pen, sift_ink_of_size(percent), "%7s ",
	          continues ? "" : sift_figure_of_share(percent).text);
	sift_function_text(browser, fold->function);
	if (entries->is_verbose && fold->function->dso)
		sift_putf(&browser->scratch, "  (%s)", fold->function->dso->name);
	sift_draw_cell(pen, SIFT_INK_PLAIN, sift_writer_text(&browser->scratch), pen->end - pen->x);
}

/* Above the last level of a hierarchy, a row stands for only some of its entry's keys. */
static struct sift_subject subject_of_row(const struct sift_browser *browser,
                                          const struct sift_outline_row *row)
{
	const struct sift_outline *outline = &browser->report->outline;
	struct sift_profile *profile = sift_browser_profile(browser);
	struct sift_grouping by = outline->level_count ? (struct sift_grouping){ 0 } : profile->options.by;
	struct sift_subject subject = { .label = sift_label_of(row->entry) };

	for (size_t i = 0; i < outline->level_count && i <= row->depth; i++)
		sift_grouping_add(&by, outline->levels[i]->reads);
	subject.label.comm = by.context & SIFT_BY_COMM ? subject.label.comm : NULL;
	subject.label.pid = by.context & SIFT_BY_PID ? subject.label.pid : -1;
	subject.label.tid = by.context & SIFT_BY_TID ? subject.label.tid : -1;
	subject.label.site = by.site ? subject.label.site : (struct sift_site_label){ 0 };
	if (by.site & SIFT_BY_FUNCTION)
		subject.function =
			sift_site_widen(&profile->paths->sites, row->entry->site, SIFT_BY_FUNCTION);
	return subject;
}

static void note_subject(struct entries *entries, struct sift_browser *browser)
{
	const struct sift_fold *fold = sift_fold_at(&entries->folds, entries->scroll.at);
	const struct sift_outline_row *row = row_at(entries, entries->scroll.at);

	entries->site = row->entry->site;
	entries->comm = row->entry->context->comm;
	browser->subject = subject_of_row(browser, row);
	if (fold->function) {
		browser->subject.function = fold->function;
		browser->subject.label.site = sift_label_function(fold->function);
	}
}

/* After E, trees are grown as their entries come into sight. */
static bool grow_trees_in_sight(struct entries *entries, int height)
{
	struct sift_folds *folds = &entries->folds;
	struct sift_scroll *scroll = &entries->scroll;

	for (size_t line = scroll->top; (int)(line - scroll->top) < height && line < folds->shown.len;
	     line++) {
		size_t before = folds->shown.len;

		if (!sift_fold_at(folds, line)->is_open || !sift_fold_at(folds, line)->awaits_tree)
			continue;
		if (!sift_folds_set(folds, line, true, true))
			return false;
		if (line < scroll->at) {
			scroll->at += folds->shown.len - before;
			sift_scroll_fit(scroll, folds->shown.len, height);
			line = sift_max(line + 1, scroll->top) - 1;
		}
	}
	return true;
}

static int draw(void *state, struct sift_browser *browser)
{
	struct entries *entries = state;
	const struct sift_folds *folds = &entries->folds;
	struct sift_scroll *scroll = &entries->scroll;
	int top = list_top(entries, browser), height = list_height(entries, browser);
	struct sift_pen pen = sift_pen_at(&browser->terminal, top);
	size_t end;

	if (!folds->shown.len) {
		sift_draw(&pen, SIFT_INK_PLAIN, "Nothing is selected.%s",
		          browser->zooms.count ? " Esc undoes the last zoom." : "");
		return 0;
	}
	sift_scroll_fit(scroll, folds->shown.len, height);
	if (!grow_trees_in_sight(entries, height))
		return sift_no_memory(&browser->session->err);
	end = sift_min(folds->shown.len, scroll->top + (height > 0 ? height : 0));
	for (size_t line = scroll->top; line < end; line++) {
		struct sift_label label = sift_label_of(row_at(entries, line)->entry);

		sift_fit_keys(browser, &label, entries->is_verbose);
	}
	if (!entries->hides_headings)
		draw_headings(entries, browser);
	for (size_t line = scroll->top; line < end; line++) {
		pen = sift_line_pen(browser, scroll, top, line);
		if (sift_fold_at(folds, line)->function)
			draw_function(&pen, entries, browser, sift_fold_at(folds, line));
		else
			draw_row(&pen, browser, sift_fold_at(folds, line));
	}
	note_subject(entries, browser);
	return 0;
}

/* The line that opens and closes @line: itself, or the nearest above that it is below. */
static size_t hinge_of(const struct sift_folds *folds, size_t line, bool wants_entry)
{
	uint32_t depth = sift_fold_at(folds, line)->depth + 1;

	for (;; line--) {
		const struct sift_fold *fold = sift_fold_at(folds, line);

		if (!fold->function || (!wants_entry && fold->can_open && fold->depth < depth))
			return line;
		depth = sift_min(depth, fold->depth);
	}
}

static enum sift_outcome fold(struct entries *entries, struct sift_browser *browser, int key)
{
	struct sift_folds *folds = &entries->folds;
	size_t *at = &entries->scroll.at;
	bool ok;

	if (!folds->shown.len || (key == SIFT_KEY_ENTER && !sift_fold_at(folds, *at)->can_open))
		return SIFT_PASSED_ON;
	*at = hinge_of(folds, *at, key == 'e' || key == 'E' || key == 'C');
	if (key == 'E' || key == 'C') {
		uint32_t index = folds->shown.at[*at];

		ok = sift_folds_set_all(folds, key == 'E');
		for (*at = 0; ok && *at + 1 < folds->shown.len && folds->shown.at[*at + 1] <= index; ++*at)
			continue;
		entries->scroll.top = *at;
	} else {
		ok = sift_folds_set(folds, *at, key != '-' && !sift_fold_at(folds, *at)->is_open, key == 'e');
	}
	return ok ? SIFT_TAKEN : sift_no_memory(&browser->session->err);
}

static enum sift_outcome toggle_children(struct sift_browser *browser)
{
	struct sift_profile_options *wanted = &browser->report->request.wanted;

	if (!browser->has_stacks || wanted->of_memory || browser->report->outline.level_count)
		return sift_browser_tell(
			browser, "Children need stacks, and go with neither --mem-mode nor --hierarchy.");
	wanted->children = !wanted->children;
	browser->report->figures |= SIFT_SHARE_FIGURES;
	return sift_browser_regroup(browser);
}

static enum sift_outcome choose_limit(struct sift_browser *browser)
{
	struct sift_report *report = browser->report;
	struct sift_answer answer = { "" };

	if (!sift_ask(&browser->terminal, "Hide what is below this percentage:", &answer) ||
	    sift_parse_percent(sift_text_trim(sift_text_of(answer.text)), "percent-limit",
	                       &report->outline.percent_limit, &browser->notice) < 0)
		return SIFT_TAKEN;
	report->profile->options.tree_percent = report->request.wanted.tree_percent =
		report->outline.percent_limit;
	browser->version++;
	return SIFT_TAKEN;
}

static enum sift_outcome turn_trees(struct sift_browser *browser)
{
	bool callers_first = !sift_report_has_callers_first(browser->report);

	browser->report->callers_first = callers_first ? SIFT_ON : SIFT_OFF;
	browser->version++;
	return sift_browser_tell(browser, "Entries now unfold from %s.",
	                         callers_first ? "callers to callees" : "callees to callers");
}

static enum sift_outcome take(void *state, struct sift_browser *browser, int key)
{
	struct entries *entries = state;

	if (sift_scroll_take(&entries->scroll, key, entries->folds.shown.len, list_height(entries, browser)))
		return SIFT_TAKEN;
	switch (key) {
	case SIFT_KEY_ENTER:
	case '+':
	case '-':
	case 'e':
	case 'E':
	case 'C':
		return fold(entries, browser, key);
	case 'c':
		return toggle_children(browser);
	case 'g':
		return turn_trees(browser);
	case 'L':
		return choose_limit(browser);
	case 'n':
		browser->report->figures ^= 1U << SIFT_FIGURE_SAMPLES;
		return SIFT_TAKEN;
	case 'H':
		entries->hides_headings = !entries->hides_headings;
		return SIFT_TAKEN;
	case 'V':
		entries->is_verbose = !entries->is_verbose;
		return SIFT_TAKEN;
	case '0' ... '9':
		if ((size_t)(key - '0') >= browser->report->outline.events.len ||
		    !browser->report->outline.joins_groups)
			return sift_browser_tell(browser,
			                         "Digits sort by an event of a group, which --group shows.");
		browser->report->outline.sorting_member = key - '0';
		browser->version++;
		return SIFT_TAKEN;
	default:
		return sift_browser_take_in_list(browser, key);
	}
}

int sift_show_entries(struct sift_browser *browser)
{
	static const struct sift_screen screen = {
		"? help  Enter unfold  a annotate  b callers  f flames  / search  T time  q quit",
		"In the list:\n"
		"  arrows   move, and scroll sideways; also PgUp, PgDn, Space, Home and End\n"
		"  Enter, + unfold or fold one level; - folds\n"
		"  e        unfold or fold all of the entry\n"
		"  E, C     unfold or fold all entries\n"
		"  g        turn the trees round, between callers and callees\n"
		"  c        count children, or only self time\n"
		"  o        choose the sort keys\n"
		"  L        hide what is below a percentage\n"
		"  n, H, V  show numbers of samples; headings; whole names and binaries\n"
		"  0-9      with --group, sort by that event\n"
		"  P        print the list to perf.hist.N\n",
		update,
		draw,
		.take = take,
	};
	struct entries entries = { .folds = { &browser->report->outline,
		                              .profile = sift_browser_profile(browser) } };
	int rc = sift_browser_show(browser, &screen, &entries);

	sift_folds_free(&entries.folds);
	return rc;
}
