#include "tests/support/sysfs.h"

#include <sys/stat.h>

#include "tests/support/test.h"

#define DEVICES "sys/bus/event_source/devices"

static void put_file(const char *folder, const char *name, const char *contents)
{
	const char *path = text_of("%s/%s", folder, name), *line = text_of("%s\n", contents);

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		mkdir(text_of("%.*s", (int)(slash - path), path), 0755);
	write_text(path, line);
}

static void unpack(const char *fixture, const char *folder)
{
	char *rest = read_file(text_of("fixtures/sysfs/%s", fixture)).at;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");

		if (line && *name != '#')
			put_file(folder, name, line);
	}
}

void fake_machine(const char *machine)
{
	remove_tree("sys");
	unpack(machine, DEVICES);
	unpack("tracepoints", "tracing/events");
	setenv("SYSFS_PATH", "sys", 1);
	setenv("TRACEFS_PATH", "tracing", 1);
}

void fake_tracepoints(const char *names)
{
	char *rest = (char *)text_of("%s", names);
	unsigned id = 1000;

	remove_tree("tracing");
	for (const char *name; (name = strsep(&rest, " "));)
		put_file("tracing/events", text_of("%s/id", name), text_of("%u", id++));
	setenv("TRACEFS_PATH", "tracing", 1);
}

void fake_pmu_file(const char *path, const char *contents)
{
	put_file(DEVICES, path, contents);
}
