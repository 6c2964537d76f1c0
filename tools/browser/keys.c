/* The keys that mean the same on every screen, or in every list. Where perf has one, it means what it does
 * there. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/profile/diff_text.h"
#include "export/profile/report_text.h"
#include "tools/banner.h"
#include "tools/browser/state.h"

#define MOST_PRINTOUTS 1000
/* Its name goes on with where its symbols came from. */
#define KERNEL "[kernel."

const char sift_shared_help[] = "Everywhere:\n"
				"  a        annotate the function\n"
				"  b        show its callers and callees\n"
				"  f        show the flame graph\n"
				"  t        zoom into the thread, or out\n"
				"  d, k     zoom into the binary or the kernel, or out\n"
				"  /        keep the functions with some text in their names\n"
				"  T        choose a range of time\n"
				"  F        take shares of what is shown, or of everything\n"
				"  Tab      go to the next event; Shift-Tab goes back\n"
				"  s        in a diff, look into the next recording\n"
				"  m        open a menu\n"
				"  !        show the command line for this view\n"
				"  i, w     show the recording's header, or the warnings\n"
				"  Esc      go back, or undo the last zoom\n"
				"  q        go back, or quit; Ctrl-C quits at once\n";

static enum sift_outcome zoom_task(struct sift_browser *browser)
{
	const struct sift_label *label = &browser->subject.label;
	struct sift_zooms *zooms = &browser->zooms;
	int32_t tid = browser->diff ? -1 : label->tid, pid = browser->diff || tid >= 0 ? -1 : label->pid;

	if (sift_browser_is_zoomed(browser, SIFT_ZOOM_TASK))
		return sift_browser_zoom(browser, SIFT_ZOOM_TASK, false);
	if (tid < 0 && pid < 0 && !label->comm)
		return sift_browser_tell(
			browser, "This belongs to no single task. In the list, press o and sort by comm%s.",
			browser->diff ? "" : " or pid");
	zooms->tid = (struct sift_id_range){ tid, tid };
	zooms->pid = (struct sift_id_range){ pid, pid };
	zooms->comm = NULL;
	if (tid < 0 && pid < 0 &&
	    !(zooms->comm = sift_arena_text(&browser->session->arena, sift_text_of(label->comm))))
		return sift_no_memory(&browser->session->err);
	return sift_browser_zoom(browser, SIFT_ZOOM_TASK, true);
}

static enum sift_outcome zoom_dso(struct sift_browser *browser, const char *name, const char *otherwise)
{
	if (sift_browser_is_zoomed(browser, SIFT_ZOOM_DSO))
		return sift_browser_zoom(browser, SIFT_ZOOM_DSO, false);
	if (!name)
		return sift_browser_tell(browser, "%s", otherwise);
	if (!(name = sift_arena_text(&browser->session->arena, sift_text_of(name))))
		return sift_no_memory(&browser->session->err);
	browser->zooms.dso = sift_text_of(name);
	return sift_browser_zoom(browser, SIFT_ZOOM_DSO, true);
}

static const char *dso_name(const struct sift_browser *browser)
{
	const struct sift_subject *subject = &browser->subject;

	if (subject->function && !subject->function->dso)
		return NULL;
	/* Each run of a JIT has a name of its own. */
	return browser->diff && subject->label.site.in_jit ? "\\[JIT]*" : subject->label.site.dso;
}

static const char *kernel_name(const struct sift_browser *browser)
{
	sift_vec_each(site, &sift_browser_profile(browser)->paths->sites.all)
		if ((*site)->dso && (*site)->dso->is_kernel &&
		    !strncmp((*site)->dso->short_name, KERNEL, strlen(KERNEL)))
			return (*site)->dso->short_name;
	return NULL;
}

static enum sift_outcome zoom_name(struct sift_browser *browser)
{
	struct sift_answer answer = { "" };

	if (!sift_ask(&browser->terminal, "Keep functions named like (nothing for all):", &answer))
		return SIFT_TAKEN;
	browser->zooms.name = answer;
	return sift_browser_zoom(browser, SIFT_ZOOM_NAME, *answer.text);
}

static enum sift_outcome toggle_shares(struct sift_browser *browser)
{
	enum sift_shares *shares = &browser->report->request.wanted.focus.shares;
	enum sift_shares widest = browser->report->of_waits ? SIFT_SHARES_USUAL : SIFT_SHARES_ABSOLUTE;
	bool has_all_tasks = !sift_browser_is_zoomed(browser, SIFT_ZOOM_TASK) &&
	                     !sift_filter_picks_tasks(&browser->session->filter);

	*shares = *shares == widest || (*shares == SIFT_SHARES_USUAL && has_all_tasks) ? SIFT_SHARES_RELATIVE
	                                                                               : widest;
	return sift_browser_regroup(browser);
}

/* A row of a diff has only names. Its function may be in just one of the recordings. */
static const struct sift_site *function_of_subject(struct sift_browser *browser)
{
	const struct sift_browsed_diff *diff = browser->diff;
	const struct sift_site *function = browser->subject.function;

	for (size_t tried = 0; diff && !function && tried < diff->settings.sides; tried++)
		if (!(function = sift_browser_find(browser, &browser->subject.label.site)))
			sift_browser_choose_recording(browser, browser->side + 1);
	return function;
}

static enum sift_outcome open_screen(struct sift_browser *browser, int key)
{
	const struct sift_site *function = key == 'f' ? NULL : function_of_subject(browser);

	if (key != 'a' && !browser->has_stacks)
		return sift_browser_tell(
			browser, "That needs stacks. Record with -g, and leave out -b and -g none here.");
	if (key == 'f')
		return sift_show_flames(browser);
	if (!function || (!function->nameless && !function->symbol))
		return sift_browser_tell(browser,
		                         "This is not a function. In the list, press o and sort by sym.");
	if (key == 'b')
		return sift_show_neighbours(browser, function);
	if (function->nameless)
		return sift_browser_tell(
			browser,
			"This code has no symbol, so its extent is unknown. Press w for how to supply some.");
	return sift_show_code(browser, function->symbol);
}

static enum sift_outcome show_header(struct sift_browser *browser)
{
	if (!browser->pass)
		return sift_browser_tell(browser,
		                         "Each recording has a header of its own; see perfsift info.");
	if (sift_session_put_banner(browser->session, browser->pass->recording,
	                            sift_browser_scratch(browser)) < 0)
		return SIFT_FAILED;
	sift_show_page(&browser->terminal, sift_browser_name(browser), sift_writer_text(&browser->scratch));
	return SIFT_TAKEN;
}

static enum sift_outcome show_menu(struct sift_browser *browser)
{
	const struct sift_label *label = &browser->subject.label;
	const struct sift_menu_item items[] = {
		{ 'b', "Show the function's callers and callees" },
		{ 'a', "Annotate it" },
		{ 't', sift_browser_is_zoomed(browser, SIFT_ZOOM_TASK) ? "Zoom out of the thread"
		                                                       : "Zoom into the thread" },
		{ 'd', sift_browser_is_zoomed(browser, SIFT_ZOOM_DSO) ? "Zoom out of the binary"
		                                                      : "Zoom into the binary" },
		{ 'f', "Show the flame graph" },
		{ 'T', "Choose a range of time" },
		{ 'i', "Show the recording's header" },
	};

	return sift_browser_take(browser, sift_show_menu(&browser->terminal,
	                                                 label->site.sym ? label->site.sym : "Menu", items,
	                                                 SIFT_COUNT(items)));
}

enum sift_outcome sift_browser_take(struct sift_browser *browser, int key)
{
	switch (key) {
	case 'q':
	case SIFT_KEY_ESCAPE:
		return SIFT_LEAVE;
	case 'a':
	case 'b':
	case 'f':
		return open_screen(browser, key);
	case 't':
		return zoom_task(browser);
	case 'd':
		return zoom_dso(browser, dso_name(browser), "This is in no single binary.");
	case 'k':
		return zoom_dso(browser, kernel_name(browser), "There are no samples in the kernel.");
	case '/':
		return zoom_name(browser);
	case 'T':
		return sift_strip_begin_picking(browser);
	case 'F':
		return toggle_shares(browser);
	case SIFT_KEY_TAB:
	case SIFT_KEY_BACK_TAB:
		return sift_browser_switch_event(browser, key == SIFT_KEY_TAB ? 1 : -1);
	case 'm':
	case SIFT_KEY_ENTER:
		return show_menu(browser);
	case 'i':
		return show_header(browser);
	case 'w':
		sift_show_page(&browser->terminal,
		               browser->session->caveats.len ? "Warnings" : "There are no warnings",
		               sift_writer_text(&browser->session->caveats));
		return SIFT_TAKEN;
	case 's':
		if (!browser->diff)
			return sift_browser_tell(
				browser, "To switch between recordings, run perfsift diff --tui A B.");
		sift_browser_choose_recording(browser, browser->side + 1);
		return SIFT_TAKEN;
	case 'S':
		return sift_browser_tell(browser, "To see one socket, start again with its CPUs in --cpu.");
	case 'r':
		return sift_browser_tell(
			browser,
			"perfsift runs no scripts. Press ! for this view's filters, which script takes too.");
	default:
		return SIFT_TAKEN;
	}
}

static enum sift_outcome sort_by(struct sift_browser *browser, const char *list)
{
	struct sift_profile_request *request = &browser->report->request;
	struct sift_key_columns columns = { .of_branches = request->columns.of_branches };
	struct sift_sort_keys keys = { &columns, request->wanted.of_memory, .of_report = !browser->diff };

	if (sift_sort_keys_add(&keys, "sort", sift_text_of(list), &browser->notice) < 0)
		return SIFT_TAKEN;
	if (!columns.count)
		return sift_browser_tell(browser, "Those are figures; name a key too, such as sym.");
	if (!sift_grouping_holds(sift_browser_profile(browser)->sampled, sift_sort_keys_grouping(&columns)))
		return sift_browser_tell(
			browser, "That was not kept while reading. Start again with --sort %s.", list);
	memcpy(request->columns.keys, columns.keys, sizeof columns.keys);
	request->columns.count = columns.count;
	request->wanted.by = sift_sort_keys_grouping(&columns);
	if (browser->report->outline.level_count)
		browser->report->outline.level_count = columns.count;
	return sift_browser_regroup(browser);
}

static enum sift_outcome choose_keys(struct sift_browser *browser)
{
	static const struct sift_menu_item items[] = {
		{ '1', "comm,dso,sym" }, { '2', "dso,sym" },    { '3', "sym" },     { '4', "dso" },
		{ '5', "comm" },         { '6', "pid" },        { '7', "pid,sym" }, { '8', "cpu" },
		{ '9', "cgroup" },       { 'o', "other keys" },
	};
	int key = sift_show_menu(&browser->terminal, "Sort by", items, SIFT_COUNT(items));
	struct sift_answer answer = { "" };

	if (key == 'o')
		return sift_ask(&browser->terminal, "Sort by:", &answer) ? sort_by(browser, answer.text)
		                                                         : SIFT_TAKEN;
	return key == SIFT_KEY_NONE ? SIFT_TAKEN : sort_by(browser, items[key - '1'].text);
}

static int put_printout(void *state SIFT_UNUSED, struct sift_browser *browser, struct sift_writer *w)
{
	struct sift_report *report = browser->report;
	int rc = 0;

	if (!browser->diff)
		rc = sift_report_put(
			&(struct sift_report_text){ w, &report->request.columns, report->profile,
		                                    report->figures,
		                                    .callers_first = sift_report_has_callers_first(report) },
			&report->outline, &browser->notice);
	else
		sift_diff_put_text(&(struct sift_diff_text){
			w, &report->request.columns, &browser->comparison, .files = browser->diff->files });
	sift_key_columns_reset(&report->request.columns);
	return rc;
}

/* It may show addresses, so it is as private as a recording. */
enum sift_outcome sift_browser_print(struct sift_browser *browser, const char *name, sift_printout *put,
                                     void *state)
{
	char path[32];
	struct sift_writer w = sift_writer_to(-1, path);
	int rc;

	errno = EEXIST;
	for (int i = 0; w.fd < 0 && errno == EEXIST && i < MOST_PRINTOUTS; i++) {
		snprintf(path, sizeof path, "%s.%d", name, i);
		w.fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	}
	if (w.fd < 0)
		return sift_browser_tell(browser, "Cannot make %s: %s.", path, strerror(errno));
	rc = put(state, browser, &w);
	sift_writer_flush(&w);
	if (rc < 0 || sift_writer_check(&w, &browser->notice) < 0)
		unlink(path);
	else
		sift_error_set(&browser->notice, SIFT_OK, "Wrote %s.", path);
	close(w.fd);
	sift_writer_free(&w);
	return SIFT_TAKEN;
}

enum sift_outcome sift_browser_take_in_list(struct sift_browser *browser, int key)
{
	const struct sift_zooms *zooms = &browser->zooms;

	if (key == 'o')
		return choose_keys(browser);
	if (key == 'P')
		return sift_browser_print(browser, "perf.hist", put_printout, NULL);
	if (key != SIFT_KEY_ESCAPE)
		return SIFT_PASSED_ON;
	/* One Esc too many should not cost the time that loading took. */
	return zooms->count ? sift_browser_zoom(browser, zooms->order[zooms->count - 1], false)
	                    : sift_browser_tell(browser, "Press q to quit.");
}
