/* The text of -e, on made-up machines. */
#include <stdio.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/sysfs.h"
#include "tools/record/events/events.h"

static const char *const machines[] = { "server", "hybrid" };

/* To unpack them takes far longer than to parse, so they stay until the end. */
static const char *unpack_machines(void)
{
	const char *home = keep(getcwd(NULL, 0));
	char *folder;

	scratch_enter();
	for (size_t i = 0; i < COUNT(machines); i++) {
		fake_machine(machines[i]);
		require(!rename("sys", machines[i]), "rename");
	}
	folder = getcwd(NULL, 0);
	require(folder && !chdir(home) && !atexit(scratch_leave), "cannot keep the machines");
	return folder;
}

void try_input(struct sift_bytes input)
{
	static const char *folder;
	const char *text = keep(strndup((const char *)input.at, input.len));
	struct sift_event_list list = { 0 };
	struct sift_error err = { 0 };

	folder = folder ?: unpack_machines();
	list.sysfs = text_of("%s/%s", folder, DRAW(input, machines));
	list.tracefs = text_of("%s/tracing", folder);
	if (sift_events_parse(&list, text, &err) < 0) {
		require(*err.text && !list.specs.len, "a failure must say why, and add nothing");
		require(!list.culprit.at || (list.culprit.at >= text &&
		                             list.culprit.at + list.culprit.len <= text + strlen(text)),
		        "the culprit is not in the text");
	}
	sift_vec_each(spec, &list.specs)
		require(*spec->name && spec->members < list.specs.len - (spec - list.specs.at),
		        "a wrong event");
	sift_events_free(&list);
}
