/* What the screens of the browser share. Calls that return an int give 0, or -1 with the session's error set.
 */
#pragma once

#include "decode/analyses/profile_views.h"
#include "decode/profile/call_tree.h"
#include "export/formats/plain.h"
#include "tools/browser/browser.h"
#include "tools/browser/dialogs.h"

enum sift_zoom {
	SIFT_ZOOM_TASK,
	SIFT_ZOOM_DSO,
	SIFT_ZOOM_NAME,
	SIFT_ZOOM_TIME,
	SIFT_ZOOMS
};

/* How the user has narrowed what the command line asked for. */
struct sift_zooms {
	enum sift_zoom order[SIFT_ZOOMS]; /* those in force, the latest last */
	size_t count;

	const char *comm; /* of the task, unless it has one of these two */
	struct sift_id_range pid, tid;
	struct sift_text dso;
	struct sift_answer name;
	size_t first_slot, last_slot;
};

/* What the cursor is on. Any part may be unknown. */
struct sift_subject {
	struct sift_label label;
	const struct sift_site *function;
};

/* The choice of a range on the strip of time. */
struct sift_picker {
	bool is_active, has_anchor;
	int column, anchor;
};

struct sift_browser {
	struct sift_session *session;
	struct sift_report *report; /* its profile is that of `pass` */
	const struct sift_browsed_diff *diff;
	size_t side;            /* of that, which is shown */
	struct sift_pass *pass; /* NULL if the profile is of many recordings */
	struct sift_terminal terminal;
	bool has_stacks;

	/* The view. Whatever changes it calls sift_browser_regroup(), or at least counts a new version. */
	struct sift_zooms zooms;
	size_t event; /* its index in the profile */
	size_t compared_event;
	unsigned version;

	/* These follow the view. */
	struct sift_comparison comparison;
	struct sift_activity_by_slot activity;
	struct sift_forest forest; /* see sift_browser_forest() */
	struct sift_weight whole;  /* that shares of that are of */
	unsigned forest_version;

	struct sift_subject subject; /* each screen sets it as it draws */
	struct sift_picker picker;
	struct sift_error notice;   /* shown until the next key */
	struct sift_writer command; /* the last that was shown */
	struct sift_writer scratch;
	int top, height; /* of the rows that a screen draws in */
};

enum sift_outcome {
	SIFT_FAILED = -1,
	SIFT_TAKEN,
	SIFT_PASSED_ON, /* to the keys that all screens share */
	SIFT_LEAVE,
};

/* Each function is given the screen's state. */
struct sift_screen {
	const char *hints; /* for the last row */
	const char *help;  /* on its own keys */
	/* At the start, and whenever the view has changed. It may leave, with a notice of why. */
	enum sift_outcome (*update)(void *state, struct sift_browser *browser);
	int (*draw)(void *state, struct sift_browser *browser);
	enum sift_outcome (*take)(void *state, struct sift_browser *browser, int key);
	/* The command that gives the same, and its own options. Both are NULL for the list of `report` or
	 * `diff`. */
	const char *command;
	void (*spell)(void *state, struct sift_browser *browser, struct sift_writer *w);
};

/* browser.c */

/* Shows @screen until the user leaves it. */
int sift_browser_show(struct sift_browser *browser, const struct sift_screen *screen, void *state);

#define sift_browser_tell(browser, ...) (sift_error_set(&(browser)->notice, SIFT_OK, __VA_ARGS__), SIFT_TAKEN)

static inline struct sift_profile *sift_browser_profile(const struct sift_browser *browser)
{
	return browser->report->profile;
}

/* Of the recording that is shown. */
static inline const char *sift_browser_name(const struct sift_browser *browser)
{
	return browser->pass ? browser->pass->header->name : browser->report->inputs.sides->name;
}

/* An empty writer, whose text lasts until the next call. */
static inline struct sift_writer *sift_browser_scratch(struct sift_browser *browser)
{
	browser->scratch.len = 0;
	return &browser->scratch;
}

/* view.c */

/* Makes the entries again, after a change to the zooms or to the request. */
int sift_browser_regroup(struct sift_browser *browser);
/* Goes on to the next event that has samples, or with -1 back to the one before. */
int sift_browser_switch_event(struct sift_browser *browser, int step);
/* In a diff, chooses the recording that the other screens show. After the last comes the first. */
void sift_browser_choose_recording(struct sift_browser *browser, size_t index);
bool sift_browser_is_zoomed(const struct sift_browser *browser, enum sift_zoom zoom);
/* Puts in force the zoom whose value has been set, or lifts it; and regroups. */
int sift_browser_zoom(struct sift_browser *browser, enum sift_zoom zoom, bool is_on);
/* All stacks of the view, whatever code it is narrowed to. NULL on failure. */
const struct sift_forest *sift_browser_forest(struct sift_browser *browser);
/* The function of that name in the recording that is shown; NULL if it has none. */
const struct sift_site *sift_browser_find(const struct sift_browser *browser,
                                          const struct sift_site_label *name);
/* The share of a @period in that forest. */
double sift_browser_percent(const struct sift_browser *browser, uint64_t period);

/* keys.c: those that all screens share. */
enum sift_outcome sift_browser_take(struct sift_browser *browser, int key);
/* Those that lists of entries share. */
enum sift_outcome sift_browser_take_in_list(struct sift_browser *browser, int key);
extern const char sift_shared_help[];
/* Returns 0, or -1 with a notice. */
typedef int sift_printout(void *state, struct sift_browser *browser, struct sift_writer *w);
/* Into the first of the files @name.0, @name.1 and so on that does not exist. */
enum sift_outcome sift_browser_print(struct sift_browser *browser, const char *name, sift_printout *put,
                                     void *state);

/* frame.c: draws all but the screen's own rows, and says where those are. */
void sift_draw_frame(struct sift_browser *browser, const struct sift_screen *screen);

/* strip.c */
bool sift_browser_has_strip(const struct sift_browser *browser);
void sift_draw_strip(struct sift_browser *browser, int y);
/* While a range is being picked, this takes every key. */
int sift_strip_take(struct sift_browser *browser, int key);
int sift_strip_begin_picking(struct sift_browser *browser);
/* Such as "+1.200 s to +1.500 s". */
void sift_put_slots(struct sift_writer *w, const struct sift_browser *browser, size_t first, size_t last);

/* command_line.c */
void sift_put_command_line(struct sift_writer *w, struct sift_browser *browser,
                           const struct sift_screen *screen, void *state);
/* With a blank before it, and quoted for a shell. @value is NULL for a flag. */
void sift_put_option(struct sift_writer *w, const char *name, const char *value);
/* The same for an option that takes a list, of which this is the one item. */
void sift_put_name_option(struct sift_writer *w, const char *name, const char *item);
/* The filters among the options that the program was given. */
void sift_put_given_filters(struct sift_writer *w, const struct sift_browser *browser);

/* cells.c */
void sift_draw_key_headings(struct sift_pen *pen, struct sift_browser *browser);
/* Widens the columns of keys for @label, as far as they may go. */
void sift_fit_keys(struct sift_browser *browser, const struct sift_label *label, bool is_verbose);
void sift_draw_keys(struct sift_pen *pen, struct sift_browser *browser, const struct sift_label *label);
/* After two blanks. */
void sift_draw_figure(struct sift_pen *pen, struct sift_figure_text figure, int width);
/* Its name, or for want of one its address or its binary. It lasts until the scratch writer is used. */
struct sift_text sift_function_text(struct sift_browser *browser, const struct sift_site *function);
/* As a duration if the event is a clock, and else as a count. */
struct sift_phrase sift_period_phrase(const struct sift_browser *browser, uint64_t period);
struct sift_subject sift_subject_of(const struct sift_site *function);
/* The pen for the line @line of a list, which begins at the row @top. */
struct sift_pen sift_line_pen(const struct sift_browser *browser, const struct sift_scroll *scroll, int top,
                              size_t line);

/* The screens, each in a file of its own. */
int sift_show_entries(struct sift_browser *browser);
int sift_show_changes(struct sift_browser *browser);
int sift_show_neighbours(struct sift_browser *browser, const struct sift_site *function);
int sift_show_flames(struct sift_browser *browser);
int sift_show_code(struct sift_browser *browser, const struct sift_symbol *symbol);
