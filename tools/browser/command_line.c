/* The command line that gives what is on the screen: the options that were given, as the user has changed
 * them. */
#include <inttypes.h>

#include "export/formats/plain.h"
#include "tools/browser/state.h"

void sift_put_option(struct sift_writer *w, const char *name, const char *value)
{
	sift_putf(w, " --%s%s", name, value ? "=" : "");
	if (value)
		sift_put_shell_word(w, value, true);
}

/* A comma would end the item, so a pattern stands in for a name that has one. */
void sift_put_name_option(struct sift_writer *w, const char *name, const char *item)
{
	struct sift_writer pattern = { 0 };

	for (const char *at = item; *at; at++) {
		if (strchr(item, ',') && strchr("*?[\\", *at))
			sift_put_char(&pattern, '\\');
		sift_put_char(&pattern, *at == ',' ? '?' : *at);
	}
	sift_put_char(&pattern, '\0');
	sift_put_option(w, name, pattern.error ? item : pattern.at);
	sift_writer_free(&pattern);
}

static bool is_among(const char *name, const char *names)
{
	for (struct sift_text rest = sift_text_of(names); rest.len;)
		if (sift_text_is(sift_text_split(&rest, ' '), name))
			return true;
	return false;
}

static const char *option_of_zoom(const struct sift_browser *browser, enum sift_zoom zoom)
{
	static const char *const names[] = { "comms", "dsos", "symbol-filter", "time" };

	if (zoom != SIFT_ZOOM_TASK || browser->zooms.comm)
		return names[zoom];
	return browser->zooms.tid.first >= 0 ? "tid" : "pid";
}

static bool is_replaced_by_zoom(const struct sift_browser *browser, const char *name)
{
	for (size_t i = 0; i < browser->zooms.count; i++)
		if (!strcmp(name, option_of_zoom(browser, browser->zooms.order[i])))
			return true;
	return false;
}

static void put_given(struct sift_writer *w, const struct sift_arg *arg)
{
	const char *value = arg->option->value;

	sift_put_option(w, arg->option->name, value && (*value != '[' || *arg->value) ? arg->value : NULL);
}

void sift_put_given_filters(struct sift_writer *w, const struct sift_browser *browser)
{
	sift_vec_each(arg, &browser->session->args.given)
		if (is_among(arg->option->name,
		             "time cpu pid tid comms cgroup symbols dsos symbol-filter hide-unresolved "
		             "exclude-other parallelism states min") &&
		    !is_replaced_by_zoom(browser, arg->option->name))
			put_given(w, arg);
}

static void put_window(struct sift_writer *w, const struct sift_browser *browser)
{
	const struct sift_focus *focus = &sift_browser_profile(browser)->options.focus;
	const struct sift_filter *given = browser->pass->filter;

	sift_putf(
		w, " --time=%s,%s", sift_seconds(sift_max(focus->start_ns, given->start_ns), 9).text,
		sift_seconds(given->end_ns ? sift_min(focus->end_ns, given->end_ns) : focus->end_ns, 9).text);
}

static void put_zoom(struct sift_writer *w, const struct sift_browser *browser, enum sift_zoom zoom)
{
	const struct sift_zooms *zooms = &browser->zooms;
	const char *name = option_of_zoom(browser, zoom);

	if (zoom == SIFT_ZOOM_TIME)
		put_window(w, browser);
	else if (zoom == SIFT_ZOOM_NAME)
		sift_put_option(w, name, zooms->name.text);
	else if (zoom == SIFT_ZOOM_DSO || zooms->comm)
		sift_put_name_option(w, name, zoom == SIFT_ZOOM_DSO ? zooms->dso.at : zooms->comm);
	else
		sift_putf(w, " --%s=%" PRId64, name,
		          zooms->tid.first >= 0 ? zooms->tid.first : zooms->pid.first);
}

static void put_layout(struct sift_writer *w, const struct sift_browser *browser)
{
	const struct sift_report *report = browser->report;
	const struct sift_profile_options *wanted = &report->request.wanted;

	for (size_t i = 0; i < report->request.columns.count; i++)
		sift_putf(w, "%s%s", i ? "," : " --sort=", report->request.columns.keys[i]->name);
	if (browser->diff)
		return;
	sift_put_string(w, wanted->of_latency ? " --latency" : "");
	sift_put_string(w, browser->has_stacks && !wanted->children ? " --no-children" : "");
	sift_put_string(w, report->figures & 1U << SIFT_FIGURE_SAMPLES ? " --show-nr-samples" : "");
	sift_put_string(w, report->figures & 1U << SIFT_FIGURE_PERIOD ? " --show-total-period" : "");
	if (report->callers_first != SIFT_UNSAID)
		sift_put_option(w, "call-graph", report->callers_first == SIFT_ON ? "caller" : "callee");
	if (report->outline.percent_limit)
		sift_putf(w, " --percent-limit=%.9g", report->outline.percent_limit);
	if (report->outline.sorting_member)
		sift_putf(w, " --group-sort-idx=%zu", report->outline.sorting_member);
	sift_put_string(w, report->outline.joins_groups ? " --group" : "");
}

static const struct sift_command *command_named(const char *name)
{
	const struct sift_command *const *command = sift_commands;

	while (strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

/* Whether an option of the program's own command line is to stand in that of @screen. */
static bool is_carried_over(const struct sift_browser *browser, const struct sift_screen *screen,
                            const struct sift_command *command, const struct sift_option *option)
{
	const struct sift_option *same = sift_command_option(command, sift_text_of(option->name), 0);

	return same && !same->value == !option->value &&
	       !is_among(
		       option->name,
		       "tui sort fields children no-children call-graph inverted show-nr-samples "
		       "show-total-period percent-limit percentage latency group no-group group-sort-idx") &&
	       (browser->report->of_waits || strcmp(option->name, "event") != 0) &&
	       !(screen->command &&
	         is_among(option->name, "symbols dsos symbol-filter hierarchy baseline")) &&
	       !(screen->command && browser->diff && !strcmp(option->name, "input"));
}

void sift_put_command_line(struct sift_writer *w, struct sift_browser *browser,
                           const struct sift_screen *screen, void *state)
{
	const struct sift_args *args = &browser->session->args;
	const struct sift_command *command = screen->command ? command_named(screen->command) : args->command;
	const struct sift_profile *profile = sift_browser_profile(browser);
	enum sift_shares shares = profile->options.focus.shares;

	sift_putf(w, "%s %s", args->program->name, command->name);
	sift_vec_each(arg, &args->given)
		if (is_carried_over(browser, screen, command, arg->option) &&
		    !is_replaced_by_zoom(browser, arg->option->name))
			put_given(w, arg);
	for (size_t i = 0; i < browser->zooms.count; i++)
		if (!screen->command ||
		    !is_among(option_of_zoom(browser, browser->zooms.order[i]), "dsos symbol-filter"))
			put_zoom(w, browser, browser->zooms.order[i]);
	if (shares && (shares != SIFT_SHARES_RELATIVE || !screen->command) &&
	    sift_command_option(command, sift_text_of("percentage"), 0))
		sift_put_option(w, "percentage", shares == SIFT_SHARES_RELATIVE ? "relative" : "absolute");
	if (profile->events.len > 1 && browser->event < profile->events.len &&
	    profile->events.at[browser->event].attr && sift_command_option(command, sift_text_of("event"), 0))
		sift_put_option(w, "event", profile->events.at[browser->event].attr->name);
	if (screen->command) {
		if (browser->diff)
			sift_put_option(w, "input", browser->diff->files[browser->side]);
		screen->spell(state, browser, w);
		return;
	}
	put_layout(w, browser);
	sift_vec_each(operand, &args->operands) {
		sift_put_char(w, ' ');
		sift_put_shell_word(w, *operand, true);
	}
}
