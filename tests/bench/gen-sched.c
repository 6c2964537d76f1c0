/* The scheduler simulator as a program: writes a trace, and prints its truth as `sched latency -p` should. */
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/sim.h"

static const char usage[] = "usage: gen-sched [OPTION]... TRACE >TRUTH.json\n"
			    "  --samples N      default 100000\n"
			    "  --cpus N         1 to 1024\n"
			    "  --seed N         default 0\n"
			    "  --churn N        one step in N forks, exits or renames; default 1000\n"
			    "  --long-sleep     one wait lasts the whole trace\n"
			    "  --round-kb N     default 512\n"
			    "  --no-markers     leave out the round markers\n"
			    "  --pipe           pipe format\n"
			    "  --parts N        a directory with N data files\n"
			    "  --zstd TYPE      compress into records of type 81 or 83\n";

static const struct option long_options[] = {
	{ "samples", required_argument, NULL, 'n' },
	{ "cpus", required_argument, NULL, 'c' },
	{ "churn", required_argument, NULL, 'f' },
	{ "long-sleep", no_argument, NULL, 'l' },
	{ "round-kb", required_argument, NULL, 'r' },
	{ "no-markers", no_argument, NULL, 'm' },
	{ "pipe", no_argument, NULL, 'p' },
	{ "parts", required_argument, NULL, 'd' },
	{ "zstd", required_argument, NULL, 'z' },
	{ "seed", required_argument, NULL, 's' },
	{ 0 },
};

static uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 10);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

static bool set_option(struct sim_options *o, int letter, uint64_t value)
{
	/* clang-format off */
	switch (letter) {
	case 'n': o->samples = value; break;
	case 'c': o->file.cpus = value; return value >= 1 && value <= 1024;
	case 's': o->seed = value; break;
	case 'f': o->churn = value; break;
	case 'l': o->long_sleep = true; break;
	case 'r': o->recorder.round_bytes = value << 10; break;
	case 'm': o->recorder.no_markers = true; break;
	case 'p': o->file.form = FORM_PIPE; o->file.parts = 0; break;
	case 'd': o->file.form = FORM_DIRECTORY; o->file.parts = value; break;
	case 'z': o->file.zstd = value; return value == RECORD_COMPRESSED || value == RECORD_COMPRESSED2;
	default: return false;
	}
	/* clang-format on */
	return true;
}

static void print_task(const struct true_task *task)
{
	printf("{\"tid\":%" PRIu32 ",\"pid\":%" PRIu32 ",\"comm\":\"%s\",\"runtime_ns\":%" PRIu64, task->tid,
	       task->pid, task->comm, true_runtime_ns(task));
	printf(",\"switches\":%" PRIu64 ",\"unmeasured\":%" PRIu64 ",\"total_delay_ns\":%" PRIu64,
	       task->switches, task->unmeasured, task->delay_ns);
	if (task->switches)
		printf(",\"max_delay_ns\":%" PRIu64 ",\"max_start_ns\":%" PRIu64, task->worst.dur_ns,
		       task->worst.start_ns);
	puts("}");
}

int main(int argc, char **argv)
{
	struct sim_options options = { .samples = 100000, .churn = 1000 };
	struct truth truth;
	bool ok = true;

	for (int letter; ok && (letter = getopt_long(argc, argv, "", long_options, NULL)) != -1;)
		ok = set_option(&options, letter, optarg ? number(optarg) : 0);
	if (!ok || optind != argc - 1) {
		fputs(usage, stderr);
		return 2;
	}
	truth = sim_run(argv[optind], &options);
	for (size_t i = 0; i < truth.task_count; i++)
		if (true_task_ran(&truth.tasks[i]))
			print_task(&truth.tasks[i]);
	truth_free(&truth);
	return 0;
}
