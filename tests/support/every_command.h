/*
 * Every command that reads a recording, for the fuzzers and for the tests that spoil each byte, fail each
 * allocation and fail each output. A new command adds its line here. What it writes is named out.*.
 */
#pragma once

#include "tests/support/test.h"
#include "tools/program.h"

/* These give a result for any recording of the scheduler. */
static const char *const every_command[] = {
	"info",
	"evlist -v",
	"dump",
	"dump --sorted --format json",
	"report --sort comm,pid,dso,sym,srcline",
	"flamegraph",
	"script --header --show-task-events --show-lost-events",
	"script --format json -F +srcline",
	"sched latency",
	"sched latency -p --format csv --cpu 0-1 --comms alpha,beta --sort avg",
	"why",
	"why --top 3 --causes all --format json",
	"why --by process",
	"offcpu --by cause",
	"sql 'SELECT via, stack FROM sched_delays d, why(d.tid, d.start_ns, d.dur_ns) LIMIT 9'",
	"sched why",
	"sched why --blocked --top 3 --format json",
	"offcpu --by waker,state",
	"sched timehist -SwMnV --state --show-prio",
	"sched timehist -wM --format json",
	"sched hist --by cpu --comms alpha,beta",
	"timeline --max-slices 50",
	"inject -b --comms alpha,beta -o out.db",
	"table sched_latency",
	"export -o out.db",
	"export --format csv --tables tasks,sched_* -o out.db",
	"export --format parquet --tables metadata,sched_delays,flat_samples -o out.db",
	"sql 'SELECT comm, percentile(dur_ns, 50) FROM sched_delays JOIN tasks USING (task_id) GROUP BY 1'",
};

/* These may refuse a recording that lacks what they need. */
static const char *const particular_commands[] = {
	"info --table features --format json",
	"dump --table packets --format csv",
	"script --show-mmap-events --show-switch-events -F +flags,+insn,+brstack,+brstacksym",
	"script -F +addr,+data_src,+weight,+phys_addr,+data_page_size",
	"script -F +iregs,+uregs",
	"report -g callee -n --sort cgroup,cpu,sym",
	"report -b --format json",
	"report --hierarchy --header -S '*a*' --percentage relative",
	"report --group -p a -t, --comms alpha --percentage absolute",
	"report --mem-mode",
	"report --latency --sort parallelism,sym",
	"report --wall",
	"diff -p perf.data perf.data",
	"annotate spin --symbol-path fixtures/load",
	"flamegraph --wall --by cause -o out.html",
	"flamegraph --wakers -o out.svg",
	"offcpu --by stack,cgroup --format json",
	"offcpu --list --source switch",
	"sched latency --by cgroup --baseline perf.data",
	"timeline -o out.html",
	"table offcpu_sums --format json",
	"export --format pprof -o out.db",
	"export --format pprof --wall -o out.db",
	"export --tables profile,pt_*,record* -o out.db",
	"sched latency --by process --interval 1ms",
	"sched hist --by comm --interval 1ms --format json",
	"offcpu --by process --interval 1ms --utc",
	"syscalls",
	"syscalls --list --format json",
	"irq --by task,kind --hist",
	"io --interval 1ms --by op",
	"lock contention",
	"kvm stat report --event mmio",
	"spans --begin sched_waking --end sched_switch --key pid,next_pid --by key",
	"sched latency --by comm,host",
	"sched latency --fail-above p99:+1s,max:+50% --baseline perf.data",
	"sched hist --by task,recording",
	"report --by recording --sort pid,sym,srcline",
	"offcpu --by waker,stack,host",
	"syscalls --by stack,host",
	"irq --baseline perf.data --fail-above avg:+10%",
	"flamegraph --by host --diff perf.data -o out.svg",
	"pt stats",
	"pt calls",
	"archive -o out.tar",
};

#define COMMAND_COUNT (COUNT(every_command) + COUNT(particular_commands))

/* Those of both lists in turn, round and round. */
static inline const char *command_number(size_t number)
{
	number %= COMMAND_COUNT;
	return number < COUNT(every_command) ? every_command[number]
	                                     : particular_commands[number - COUNT(every_command)];
}

/* A command line with options for the input, which a command that names perf.data itself has no use for. */
static inline const char *command_on(const char *command, const char *input)
{
	return strstr(command, "perf.data") ? command : text_of("%s %s", command, input);
}

/* For use_program(). perfsift would hand `archive` to another process. */
static inline int either_program(int argc, char **argv, const struct sift_io *io)
{
	return strcmp(argv[1], "archive") ? sift_main(argc, argv, io) : sift_recorder_main(argc, argv, io);
}

static inline void remove_outputs(void)
{
	char *names = (char *)text_of("%s", list_folder("."));

	for (const char *name; (name = strsep(&names, " "));)
		if (!strncmp(name, "out.", strlen("out.")))
			remove_tree(name);
}

/* Runs a command line, which must give a result, or fail and say why, and take less than @most_bytes. */
static inline struct result survive(const char *line, size_t most_bytes)
{
	const char *files = list_folder(".");
	struct result result;

	use_program(either_program);
	result = sift("%s", line);
	require(result.status == 0 || (result.status == 1 && *result.err), "exit status %d", result.status);
	require(result.peak_bytes < most_bytes, "it took %zu bytes", result.peak_bytes);
	if (!result.status)
		remove_outputs();
	assert_text(list_folder("."), files);
	return result;
}
