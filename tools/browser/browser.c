#include <limits.h>
#include <unistd.h>

#include "tools/browser/state.h"
#include "tools/caveats.h"
#include "tools/profile/listing.h"

int sift_browser_is_wanted(struct sift_session *session, bool tui, bool stdio)
{
	const struct sift_common_options *common = &session->args.common;
	bool wants_text = stdio || common->format || common->table || common->output || common->separator;

	if (tui && wants_text)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--tui opens the browser, so it cannot go with --stdio, -o, -t, --format or --table");
	return !wants_text && (tui || isatty(session->io->in)) && sift_terminal_is_usable(session);
}

int sift_browser_prepare(struct sift_report *report)
{
	struct sift_profile_options *wanted = &report->request.wanted;
	unsigned code = SIFT_BY_DSO | SIFT_BY_FUNCTION;

	/* Times and ids mean nothing in another recording. */
	wanted->keeps_times = !report->session->has_many;
	wanted->later = (struct sift_grouping){ SIFT_BY_COMM | SIFT_BY_CPU | SIFT_BY_CGROUP, .site = code };
	if (!report->session->has_many)
		wanted->later.context |= SIFT_BY_PID | SIFT_BY_TID;
	if (wanted->of_branches)
		sift_grouping_add(&wanted->later, (struct sift_grouping){ SIFT_BY_MISPREDICT | SIFT_BY_CYCLES,
		                                                          .target = code });
	if (wanted->of_memory && !report->session->has_many)
		wanted->later.access = UINT_MAX;
	if (!report->of_waits)
		wanted->tasks = &report->session->filter;
	report->request.columns.has_short_addresses = true;
	sift_caveats_begin(report->session, false);
	/* A mistake in these should not wait until a function is annotated. */
	return sift_listing_configure(report->session, &(struct sift_listing){ 0 },
	                              &(struct sift_listing_printer){ 0 });
}

static enum sift_outcome show_help(struct sift_browser *browser, const struct sift_screen *screen)
{
	struct sift_writer *w = sift_browser_scratch(browser);

	sift_putf(w, "%s\n", screen->help);
	sift_put_string(w, sift_shared_help);
	sift_show_page(&browser->terminal, "Keys", sift_writer_text(w));
	return SIFT_TAKEN;
}

static enum sift_outcome show_command(struct sift_browser *browser, const struct sift_screen *screen,
                                      void *state)
{
	browser->command.len = 0;
	sift_put_command_line(&browser->command, browser, screen, state);
	sift_show_page(&browser->terminal, "The command for this view; it is printed when you leave",
	               sift_writer_text(&browser->command));
	return SIFT_TAKEN;
}

static enum sift_outcome take(struct sift_browser *browser, const struct sift_screen *screen, void *state,
                              int key)
{
	enum sift_outcome outcome;

	if (key == SIFT_KEY_NONE || key == SIFT_KEY_GONE)
		return key == SIFT_KEY_GONE ? SIFT_LEAVE : SIFT_TAKEN;
	*browser->notice.text = '\0';
	if (browser->picker.is_active)
		return sift_strip_take(browser, key);
	if (key == '?' || key == 'h' || key == SIFT_KEY_HELP)
		return show_help(browser, screen);
	if (key == '!')
		return show_command(browser, screen, state);
	outcome = screen->take(state, browser, key);
	return outcome == SIFT_PASSED_ON ? sift_browser_take(browser, key) : outcome;
}

int sift_browser_show(struct sift_browser *browser, const struct sift_screen *screen, void *state)
{
	enum sift_outcome outcome = SIFT_TAKEN;

	for (unsigned version = 0; outcome != SIFT_FAILED && outcome != SIFT_LEAVE;) {
		sift_terminal_clear(&browser->terminal);
		sift_draw_frame(browser, screen);
		if (version != browser->version) {
			version = browser->version;
			if ((outcome = screen->update(state, browser)) != SIFT_TAKEN)
				break;
		}
		browser->subject = sift_subject_of(NULL);
		if (screen->draw(state, browser) < 0 ||
		    sift_writer_check(&browser->scratch, &browser->session->err) < 0)
			return -1;
		sift_draw_notice(&browser->terminal, sift_text_of(browser->notice.text));
		outcome = take(browser, screen, state, sift_terminal_key(&browser->terminal));
	}
	return outcome == SIFT_FAILED ? -1 : 0;
}

static int start(struct sift_browser *browser)
{
	const struct sift_browsed_diff *diff = browser->diff;
	struct sift_report *report = browser->report;

	/* The browser hides standard error, so it needs all warnings now. */
	for (struct sift_side *side = report->inputs.sides; side; side = side->next)
		if (side->pass.header)
			sift_pass_review(&side->pass);
	if (sift_caveats_complete(browser->session) < 0)
		return -1;
	sift_caveats_begin(browser->session, false);
	sift_console_clear(&browser->session->console);
	if (diff)
		sift_browser_choose_recording(browser, sift_max(diff->settings.order, 1));
	browser->has_stacks = report->profile->options.children || report->profile->options.trees;
	report->request.wanted.children &= browser->has_stacks;
	while (browser->event + 1 < report->profile->events.len &&
	       !sift_report_names_event(report, browser->event))
		browser->event++;
	if ((diff && sift_browser_regroup(browser) < 0) || sift_browser_switch_event(browser, 0) < 0)
		return -1;
	return sift_terminal_open(&browser->terminal, browser->session);
}

int sift_browse(struct sift_report *report, const struct sift_browsed_diff *diff)
{
	struct sift_browser browser = { report->session, report, diff, .pass = report->pass };
	int rc = start(&browser);

	if (!rc)
		rc = diff ? sift_show_changes(&browser) : sift_show_entries(&browser);
	sift_terminal_close(&browser.terminal);
	if (browser.command.len) {
		sift_put_text(sift_session_text(report->session), sift_writer_text(&browser.command));
		sift_put_char(&report->session->out, '\n');
	}
	sift_comparison_free(&browser.comparison);
	sift_forest_free(&browser.forest);
	sift_writer_free(&browser.command);
	sift_writer_free(&browser.scratch);
	return rc;
}
