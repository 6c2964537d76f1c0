#include "tools/record/capture/settings.h"

#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "tools/cli/numbers.h"
#include "tools/record/capture/event_sets.h"
#include "tools/record/host/probe.h"
#include "tools/record/options.h"

#define DEFAULT_STACK_SIZE 8192
/* For the sets of events and for copies of stacks, which come by the hundred megabytes a second. */
#define LARGE_BUFFER (4 * SIFT_MIB)
#define MOST_BUFFER (1024 * SIFT_MIB)

const struct sift_option sift_record_options[] = {
	{ "event", 'e', "EVENTS", "what to sample (default cycles, or cpu-clock where there are no counters)",
	  SIFT_RECORDER(events) },
	{ "filter", 0, "FILTER", "have the kernel filter the tracepoints of the -e before it",
	  SIFT_RECORDER(filters) },
	{ "exclude-perf", 0, NULL, "leave the recorder's own hits out of the tracepoints of the -e before it",
	  SIFT_RECORDER(exclude_perf) },
	{ "cgroup", 'G', "LIST", "count the events before it only in a cgroup, or each in its own",
	  SIFT_RECORDER(cgroups) },
	{ "uid", 'u', "USER", "the processes of this user, and the tasks that they start",
	  SIFT_RECORDER(uid) },
	{ "sched", 0, NULL, "the scheduler's events, on all CPUs", SIFT_RECORDER(sched) },
	{ "syscalls", 0, NULL, "system calls, and the context switches within them",
	  SIFT_RECORDER(syscalls) },
	{ "irq", 0, NULL, "interrupts, softirqs and work items, on all CPUs", SIFT_RECORDER(irq) },
	{ "io", 0, NULL, "block requests, on all CPUs", SIFT_RECORDER(io) },
	{ "locks", 0, NULL, "waits for kernel locks and futexes, with stacks", SIFT_RECORDER(locks) },
	{ "kvm", 0, NULL, "the exits of virtual machines", SIFT_RECORDER(kvm) },
	{ "why", 0, NULL, "all that explains a stall, on all CPUs, with the kernel's symbols",
	  SIFT_RECORDER(why) },
	{ "freq", 'F', "HZ", "samples a second, or max (default 4000)", SIFT_RECORDER(freq) },
	{ "count", 'c', "N", "a sample for every N events (default 1 for tracepoints)",
	  SIFT_RECORDER(count) },
	{ "frame-pointers", 'g', NULL, "record stacks, by frame pointers", SIFT_RECORDER(frame_pointers) },
	{ "call-graph", 0, "HOW",
	  "record stacks by fp[,DEPTH][,defer], lbr, or dwarf[,BYTES] (default 8192 bytes)",
	  SIFT_RECORDER(call_graph) },
	{ "branch-any", 'b', NULL, "record the last branches with each sample", SIFT_RECORDER(branch_any) },
	{ "data", 'd', NULL, "record data addresses with each sample", SIFT_RECORDER(data) },
	{ "sample-cpu", 0, NULL, "record the CPU with each sample, even of a command",
	  SIFT_RECORDER(sample_cpu) },
	{ "switch-events", 0, NULL, "record context switches", SIFT_RECORDER(switch_events) },
	{ "all-cgroups", 0, NULL, "record the cgroup with each sample", SIFT_RECORDER(all_cgroups) },
	{ "per-thread", 0, NULL, "a buffer for each thread instead of each CPU; follows no new tasks",
	  SIFT_RECORDER(per_thread) },
	{ "clockid", 'k', "CLOCK", "monotonic (the default), monotonic_raw, boottime, realtime, tai or perf",
	  SIFT_RECORDER(clockid) },
	{ "mmap-pages", 'm', "PAGES[,AUX]", "the size of each buffer, in pages or with B, K, M or G",
	  SIFT_RECORDER(mmap_pages) },
	{ "compression-level", 'z', "[LEVEL]", "compress with zstd, at a level from 1 (the default) to 22",
	  SIFT_RECORDER(compression_level) },
	{ "output", 'o', "FILE", "the recording, or - for standard output (default perf.data)",
	  SIFT_COMMON(output) },
	{ "archive", 0, "[FILE]",
	  "then pack its symbols, for another machine (default: its name and .symbols.tar)",
	  SIFT_RECORDER(archive) },
	{ "no-buildid", 'B', NULL, "record no build ids", SIFT_RECORDER(no_buildid) },
	{ "buildid-mmap", 0, NULL, "put build ids in the records of mappings, which is the default",
	  SIFT_RECORDER(buildid_mmap) },
	{ "no-bpf-event", 0, NULL, "accepted for perf's sake: no BPF program's code is ever recorded",
	  SIFT_NOWHERE },
	{ "no-buildid-cache", 'N', NULL, "accepted for perf's sake: nothing is ever copied to ~/.debug",
	  SIFT_NOWHERE },
	{ "quiet", 'q', NULL, "leave out the closing line", SIFT_COMMON(quiet) },
	{ "dry-run", 0, NULL, "show the events' attrs as a table, and open nothing", SIFT_RECORDER(dry_run) },
	{ 0 },
};

static int parse_rate(struct sift_record_settings *settings, struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	const char *frequency = options->freq;

	if (frequency && options->count)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-F and -c both say how often to sample; give only one");
	if (frequency && !strcmp(frequency, "max"))
		settings->frequency = sift_kernel_setting("perf_event_max_sample_rate", 0);
	else if (sift_option_number("freq", frequency, 1, INT32_MAX, &settings->frequency, &session->err) < 0)
		return -1;
	return sift_option_number("count", options->count, 1, INT64_MAX, &settings->period, &session->err);
}

static int parse_call_graph(struct sift_record_settings *settings,
                            const struct sift_recorder_options *options, struct sift_error *err)
{
	const char *given = options->call_graph;
	struct sift_text size = sift_text_of(given ? given : options->frame_pointers ? "fp" : "no");
	int how = sift_choose("call-graph", sift_text_split(&size, ','), SIFT_CALL_GRAPHS, err);
	uint64_t number;

	if (how < 0)
		return -1;
	settings->call_graph = how;
	settings->needed_call_graph = given ? settings->call_graph : SIFT_CALL_GRAPH_FP;
	settings->stack_size = DEFAULT_STACK_SIZE;
	while (size.len) {
		struct sift_text word = sift_text_split(&size, ',');

		if (how == SIFT_CALL_GRAPH_FP && sift_text_is(word, "defer")) {
			settings->defers_stacks = true;
			continue;
		}
		if (how != SIFT_CALL_GRAPH_DWARF && how != SIFT_CALL_GRAPH_FP)
			return sift_fail(err, SIFT_USAGE,
			                 "--call-graph takes a number only with fp or dwarf");
		if (!sift_text_number(&word, 10, &number) || word.len || number - 1 >= SIFT_MOST_STACK_SIZE)
			return sift_fail(err, SIFT_USAGE, "--call-graph %s: the number is from 1 to %d%s",
			                 given, SIFT_MOST_STACK_SIZE,
			                 how == SIFT_CALL_GRAPH_FP ? ", and the only word is defer" : "");
		if (how == SIFT_CALL_GRAPH_FP)
			settings->stack_depth = number;
		else
			settings->stack_size = number + -number % 8;
	}
	return 0;
}

static int parse_clock(struct sift_record_settings *settings, const struct sift_recorder_options *options,
                       struct sift_error *err)
{
	static const int clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME,
		                      CLOCK_REALTIME,  CLOCK_TAI,           SIFT_PERF_CLOCK };
	const char *given = options->clockid;
	struct sift_text name = sift_text_of(given ? given : "");
	int choice = 0;

	sift_text_skip(&name, "CLOCK_");
	/* As the manuals of JIT agents have it. */
	if (given && !sift_text_is(name, "mono") && !sift_text_is(name, "1"))
		choice = sift_choose("clockid", name, "monotonic monotonic_raw boottime realtime tai perf",
		                     err);
	if (choice < 0)
		return -1;
	settings->clock = clocks[choice];
	return 0;
}

/* Rounds up to a power of two. Leaves *@size alone if there is no text. */
static bool parse_size(struct sift_text text, size_t *size)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	uint64_t bytes = sift_parse_size(text, page);

	if (!bytes || bytes > MOST_BUFFER)
		return !text.len;
	for (*size = page; *size < bytes;)
		*size *= 2;
	return true;
}

static int parse_buffers(struct sift_record_settings *settings, const struct sift_recorder_options *options,
                         struct sift_error *err)
{
	const char *given = options->mmap_pages;
	struct sift_text aux = sift_text_of(given ? given : ""), data = sift_text_split(&aux, ',');

	settings->buffer_is_default = !data.len;
	settings->buffer_size = settings->sets || settings->call_graph == SIFT_CALL_GRAPH_DWARF
	                                ? LARGE_BUFFER
	                                : SIFT_LEAST_DEFAULT_BUFFER;
	/* A stall must still be there when it is noticed. */
	if (options->dump_on.all.len)
		settings->buffer_size = 2 * LARGE_BUFFER;
	if (parse_size(data, &settings->buffer_size) && parse_size(aux, &settings->aux_size))
		return 0;
	return sift_fail(err, SIFT_USAGE,
	                 "--mmap-pages takes PAGES[,AUX], each a number of pages or a size such as 8M, up to "
	                 "1G, not '%s'",
	                 given);
}

int sift_record_settings_parse(struct sift_record_settings *settings, struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	const char *level = options->compression_level;
	struct sift_error *err = &session->err;

	settings->branches = options->branch_any;
	settings->addresses = options->data;
	settings->sample_cpu = options->sample_cpu;
	settings->switch_events = options->switch_events;
	settings->all_cgroups = options->all_cgroups;
	settings->sets |= sift_event_sets_given(session);
	settings->build_ids = !options->no_buildid || options->buildid_mmap;
	settings->level = !!level;
	if (sift_file_plan_parse(&settings->files, session) < 0 || parse_rate(settings, session) < 0 ||
	    parse_call_graph(settings, options, err) < 0 || parse_clock(settings, options, err) < 0 ||
	    parse_buffers(settings, options, err) < 0)
		return -1;
	return level && *level ? sift_option_number("compression-level", level, 0, ZSTD_maxCLevel(),
	                                            &settings->level, err)
	                       : 0;
}
