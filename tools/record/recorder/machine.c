#include "tools/record/recorder/machine.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/record/host/files.h"
#include "tools/record/recorder/recorder.h"

#define MINOR_BITS 20
#define STEAL_PERIOD_NS (200 * SIFT_MS)
/* Between dumps, since on a large machine /proc/stat takes a millisecond to read. */
#define IDLE_STEAL_PERIOD_NS (2 * SIFT_SECOND)
/* Of a CPU's figures in /proc/stat, from 1. */
#define STEAL_COLUMN 8
#define CPUS_IN_A_MEMO 256

static void put_at(struct sift_recorder *r, struct sift_memo memo, uint64_t time)
{
	memo.moment_ns = memo.moment_ns ? memo.moment_ns : time;
	sift_memos_put(r, &memo, -1, -1, time);
}

/* @entry, such as "8:0", is a link to the device's folder. */
static void name_device(struct sift_recorder *r, const char *entry, uint64_t time)
{
	struct sift_machine *machine = &r->machine;
	struct sift_text numbers = sift_text_of(entry);
	char path[PATH_MAX], target[PATH_MAX] = "";
	uint64_t major, minor, dev;

	if (!sift_text_number(&numbers, 10, &major) || !sift_text_skip(&numbers, ":") ||
	    !sift_text_number(&numbers, 10, &minor))
		return;
	dev = major << MINOR_BITS | minor;
	snprintf(path, sizeof path, "%s/dev/block/%s", sift_events_sysfs(&r->run.events), entry);
	if (sift_map_get(&machine->named, dev) || readlink(path, target, sizeof target - 1) <= 0)
		return;
	machine->probe.no_memory |= !sift_map_put(&machine->named, dev, machine);
	put_at(r, (struct sift_memo){ SIFT_MEMO_DEVICE, .dev = dev, .name = sift_text_of(basename(target)) },
	       time);
}

static void name_devices(struct sift_recorder *r, uint64_t time)
{
	struct sift_names entries = { 0 };
	struct sift_arena arena = { 0 };

	if (!r->machine.names_devices)
		return;
	r->machine.probe.no_memory |=
		!sift_names_read(&entries, &arena, "%s/dev/block", sift_events_sysfs(&r->run.events));
	for (size_t i = 0; i < entries.len; i++)
		name_device(r, entries.at[i], time);
	sift_arena_free(&arena);
}

/* False for a line of /proc/stat that is not a single CPU's. */
static bool parse_steal(struct sift_text line, uint64_t *cpu, uint64_t *ns)
{
	uint64_t ticks = 0;

	if (!sift_text_skip(&line, "cpu") || !sift_text_number(&line, 10, cpu))
		return false;
	for (int column = 1; column <= STEAL_COLUMN; column++)
		if (!sift_text_skip(&line, " ") || !sift_text_number(&line, 10, &ticks))
			return false;
	*ns = ticks * (SIFT_SECOND / sysconf(_SC_CLK_TCK));
	return true;
}

static void tell_steal(struct sift_recorder *r)
{
	uint64_t pairs[2 * CPUS_IN_A_MEMO];
	struct sift_memo memo = { SIFT_MEMO_STEAL, .pairs.at = (const uint8_t *)pairs };
	struct sift_text lines;

	if (!r->machine.tells_steal)
		return;
	r->machine.steal_ns = sift_clock_ns(CLOCK_MONOTONIC);
	memo.moment_ns = sift_recorder_now(r);
	lines = sift_probe_read(&r->machine.probe, "/proc/stat");
	while (lines.len) {
		uint64_t *pair = &pairs[memo.pairs.count];

		if (parse_steal(sift_text_split(&lines, '\n'), &pair[0], &pair[1]))
			memo.pairs.count += 2;
		if (memo.pairs.count == SIFT_COUNT(pairs) || (!lines.len && memo.pairs.count)) {
			put_at(r, memo, sift_recorder_now(r));
			memo.pairs.count = 0;
		}
	}
}

static void take_throttle(void *recorder, const struct sift_bpf_throttle *change, uint64_t time)
{
	struct sift_recorder *r = recorder;
	struct sift_memo memo = { SIFT_MEMO_THROTTLE, change->is_throttled ? SIFT_MEMO_ON : 0, time,
		                  .cgroup = change->cgroup, .cpu = change->cpu };

	if (!r->memos.stopped_ns || time <= r->memos.stopped_ns)
		sift_memos_put(r, &memo, -1, -1, time);
}

/* With cgroup v1, each controller numbers its cgroups by itself, and the samples have those of perf_event. */
static bool cgroup_ids_agree(struct sift_probe *probe)
{
	struct sift_text lines = sift_probe_read(probe, "/proc/self/cgroup");

	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n'), controllers;

		sift_text_split(&line, ':');
		for (controllers = sift_text_split(&line, ':'); controllers.len;) {
			struct sift_text name = sift_text_split(&controllers, ',');

			if (sift_text_is(name, "cpu") || sift_text_is(name, "perf_event"))
				return false;
		}
	}
	return true;
}

static bool records_system(const struct sift_recorder *r, const char *system)
{
	sift_vec_each(spec, &r->run.events.specs)
		if (spec->system && !strcmp(spec->system, system))
			return true;
	return false;
}

void sift_machine_prepare(struct sift_recorder *r)
{
	struct sift_machine *machine = &r->machine;

	if (!r->memos.are_on)
		return;
	machine->names_devices = records_system(r, "block");
	if (!(r->settings.sets & SIFT_SET_WHY))
		return;
	machine->tells_steal = true;
	machine->watch = (struct sift_throttle_watch){ .take = take_throttle, .context = r };
	if (r->settings.all_cgroups && cgroup_ids_agree(&machine->probe))
		sift_throttle_watch_load(&machine->watch, &r->run.events.specs.at[0].wide.attr);
}

static void watch_from_now(struct sift_recorder *r)
{
	sift_throttle_watch_forgive(&r->machine.watch);
	r->machine.watched_since_ns = r->machine.watched_ns = sift_recorder_now(r);
}

void sift_machine_introduce(struct sift_recorder *r, uint64_t time)
{
	struct sift_machine *machine = &r->machine;

	sift_map_free(&machine->named);
	name_devices(r, time);
	if (machine->watched_since_ns && !machine->watched_ns)
		watch_from_now(r);
	if (machine->watched_ns)
		put_at(r, (struct sift_memo){ SIFT_MEMO_THROTTLE_WATCH, .flags = SIFT_MEMO_ON },
		       sift_max(time, machine->watched_since_ns));
}

/* None is a warning, since `why` manages without. */
static void note_what_why_lacks(struct sift_recorder *r)
{
	struct sift_console *console = &r->session->console;

	if (!(r->settings.sets & SIFT_SET_WHY) || r->session->args.common.quiet)
		return;
	if (!r->settings.all_cgroups)
		sift_note(console, "cgroups are left out, and throttling will be inferred for each process; "
		                   "recording them needs Linux 5.7 with CONFIG_CGROUP_PERF");
	else if (!r->machine.watched_ns)
		sift_note(console, "throttling will be inferred; watching it needs root, cgroup v2, and a "
		                   "kernel with BTF and fentry programs");
	if (!records_system(r, "lock"))
		sift_note(console, "waits for kernel locks will be known by their stacks alone; their "
		                   "tracepoints need Linux 5.19");
}

void sift_machine_launch(struct sift_recorder *r)
{
	if (!r->memos.are_on)
		return;
	if (sift_throttle_watch_start(&r->machine.watch))
		watch_from_now(r);
	note_what_why_lacks(r);
	if (!sift_recorder_file(r))
		return;
	if (r->run.workload.pid)
		put_at(r, (struct sift_memo){ SIFT_MEMO_COMMAND, .pid = r->run.workload.pid },
		       sift_recorder_now(r));
	sift_machine_introduce(r, sift_recorder_now(r));
	tell_steal(r);
}

void sift_machine_keep_up(struct sift_recorder *r, bool is_idle)
{
	if (sift_clock_ns(CLOCK_MONOTONIC) - r->machine.steal_ns >=
	    (is_idle ? IDLE_STEAL_PERIOD_NS : STEAL_PERIOD_NS))
		tell_steal(r);
}

bool sift_machine_disowns(const struct sift_machine *machine, const uint8_t *record)
{
	struct sift_cursor body = { .at = record + SIFT_RECORD_HEADER_SIZE,
		                    .left = sift_record_at(record).len - SIFT_RECORD_HEADER_SIZE };
	struct sift_memo memo;

	return sift_record_type(record) == SIFT_RECORD_BPF_EVENT && sift_memo_parse(&memo, body) &&
	       memo.kind == SIFT_MEMO_THROTTLE && memo.moment_ns < machine->watched_since_ns;
}

void sift_machine_drain(struct sift_recorder *r)
{
	struct sift_machine *machine = &r->machine;
	uint64_t time;

	if (!machine->watched_ns)
		return;
	time = sift_recorder_now(r);
	if (sift_throttle_watch_drain(&machine->watch)) {
		machine->watched_ns = time;
	} else if (sift_recorder_file(r)) {
		put_at(r, (struct sift_memo){ SIFT_MEMO_THROTTLE_WATCH, .moment_ns = machine->watched_ns },
		       time);
		machine->watched_ns = 0;
	} else {
		watch_from_now(r);
	}
}

int sift_machine_finish(struct sift_recorder *r)
{
	name_devices(r, sift_recorder_now(r));
	tell_steal(r);
	return sift_probe_check(&r->machine.probe, &r->session->err);
}

void sift_machine_free(struct sift_machine *machine)
{
	sift_throttle_watch_free(&machine->watch);
	sift_map_free(&machine->named);
	sift_probe_free(&machine->probe);
}
