#include "tools/record/events/option.h"

#include <stdio.h>

#include "tools/record/options.h"

/* How much of a long text is shown, and how much of that is before the fault. */
#define WIDTH 100
#define LEAD 60

static void point_at(struct sift_console *console, const char *text, struct sift_text culprit)
{
	size_t skipped = culprit.at - text > LEAD ? culprit.at - text - LEAD : 0;
	size_t indent = culprit.at - text - skipped,
	       marks = sift_max(sift_min(culprit.len, WIDTH - indent), 1);
	char shown[WIDTH + 1], line[WIDTH + 1] = "";

	/* Bytes that the console would escape, or join into one character, would shift the marks. */
	snprintf(shown, sizeof shown, "%s", text + skipped);
	for (char *c = shown; *c; c++)
		if (*c < ' ' || *c > '~' || *c == '\\')
			*c = '?';
	memset(line, ' ', indent);
	memset(line + indent, '^', marks);
	sift_note(console, "  %s", shown);
	sift_note(console, "  %s", line);
}

int sift_events_from_options(struct sift_event_list *list, struct sift_session *session)
{
	sift_vec_each(text, &sift_recorder_options(session)->events.all) {
		if (sift_events_parse(list, *text, &session->err) == 0)
			continue;
		if (list->culprit.at && session->err.code != SIFT_NO_MEMORY)
			point_at(&session->console, *text, list->culprit);
		return -1;
	}
	return 0;
}
