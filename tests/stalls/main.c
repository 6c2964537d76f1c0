/*
 * stalls SCENARIO...: runs each [LINK/]...CAUSE[+NEIGHBOUR], and prints a line for each planted part.
 * It needs the machine that machine.sh sets up.
 */
#include "tests/stalls/stalls.h"

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_LINKS 4

/* The task at the far end of a link. */
struct hop {
	struct link link;
	struct gate ready;
};

static struct {
	const struct cause *cause;
	struct gate start;
	struct hop hops[MAX_LINKS], *end;
} * chain;

static const struct cause *find_cause(const char *name)
{
	const struct cause *const tables[] = { cpu_causes,   quota_causes, disk_causes,  memory_causes,
		                               sleep_causes, stop_causes,  wakeup_causes };

	for (size_t i = 0; i < COUNT(tables); i++)
		for (const struct cause *cause = tables[i]; cause->name; cause++)
			if (!strcmp(cause->name, name))
				return cause;
	errx(1, "no cause is called %s", name);
}

static const struct link_kind *find_link(const char *name)
{
	const struct link_kind *const tables[] = { link_kinds, mutex_link_kinds };

	for (size_t i = 0; i < COUNT(tables); i++)
		for (const struct link_kind *kind = tables[i]; kind->name; kind++)
			if (!strcmp(kind->name, name))
				return kind;
	errx(1, "no link is called %s", name);
}

static void parse_chain(char *text)
{
	chain = shared_memory(sizeof *chain);
	chain->end = chain->hops;
	for (char *slash; (slash = strchr(text, '/')); text = slash + 1) {
		if (chain->end == chain->hops + MAX_LINKS)
			errx(1, "more than %d links", MAX_LINKS);
		*slash = 0;
		chain->end++->link = (struct link){ .kind = find_link(text), .start = &chain->start };
	}
	chain->cause = find_cause(text);
}

static void take_step(void (*step)(struct link *), struct link *link)
{
	if (step)
		step(link);
}

static void *serve(void *argument);

static void start_process(struct hop *hop, int flags)
{
	/* Without CLONE_VM, a vfork's child may do anything that a fork's may. */
	pid_t pid = MUST(flags ? syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0) : fork());

	if (!pid)
		serve(hop);
	hop->link.child = pid;
}

/* Readies all of the chain from NEXT on. */
static void prepare(struct hop *next)
{
	if (next == chain->end) {
		if (chain->cause->prepare)
			chain->cause->prepare();
		return;
	}
	take_step(next->link.kind->open, &next->link);
	if (next->link.kind->far_task == VFORK_CHILD)
		return;
	if (next->link.kind->far_task == CHILD || (next + 1 == chain->end && chain->cause->own_process))
		start_process(next, 0);
	else
		start_thread(serve, next);
	gate_wait(&next->ready);
}

static void handle_request(struct hop *next)
{
	if (next == chain->end)
		chain->cause->stall();
	else if (next->link.kind->far_task == VFORK_CHILD)
		start_process(next, CLONE_VFORK);
	else
		next->link.kind->wait(&next->link);
}

static void *serve(void *argument)
{
	struct hop *hop = argument;
	struct link *link = &hop->link;
	bool holder = hop + 1 == chain->end;
	int64_t delayed;

	name_and_pin(holder ? "holder" : "middle", holder ? HOLDER_CPU : OTHER_CPU);
	prepare(hop + 1);
	take_step(link->kind->hold, link);
	gate_open(&hop->ready);
	delayed = run_delay();
	gate_wait(&chain->start);
	take_step(link->kind->accept, link);
	handle_request(hop + 1);
	truth_runnable_since(delayed);
	take_step(link->kind->release, link);
	if (link->kind->far_task != ANY_TASK)
		_exit(0);
	for (;;)
		pause();
}

static void be_victim(char *scenario)
{
	char *neighbour = strchr(scenario, '+');
	int64_t start, delayed;

	if (neighbour) {
		*neighbour++ = 0;
		if (!start_neighbour(neighbour))
			errx(1, "no neighbour is called %s", neighbour);
	}
	parse_chain(scenario);
	/* What it waits for until then is no planted stall. */
	name_and_pin("preparing", chain->end == chain->hops ? HOLDER_CPU : OTHER_CPU);
	prepare(chain->hops);
	MUST(prctl(PR_SET_NAME, "victim"));
	if (chain->cause->realtime_victim)
		make_realtime(50);
	gate_open(&chain->start);
	sleep_ns(HEAD_START_NS);
	delayed = run_delay();
	start = now();
	handle_request(chain->hops);
	truth_window(start, now());
	truth_runnable_since(delayed);
	/* The holder of a kernel lock notes its part only after the lock is free. */
	sleep_ns(20 * MS);
}

/* Runs BODY in a new process group, whose id is returned once BODY has. */
static pid_t run_group(void (*body)(char *), char *argument)
{
	pid_t group;

	fflush(stdout);
	group = MUST(fork());
	if (!group) {
		MUST(setpgid(0, 0));
		alarm(15);
		body(argument);
		_exit(0);
	}
	MUST(waitpid(group, NULL, 0));
	return group;
}

static void end_group(pid_t group)
{
	kill(-group, SIGKILL);
	while (waitpid(-group, NULL, 0) > 0)
		continue;
}

static void leave_bystanders(char *unused)
{
	(void)unused;
	start_bystanders();
}

int main(int argc, char **argv)
{
	pid_t bystanders;
	int status = 0;

	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	name_and_pin("stalls", OTHER_CPU);
	truth_print_header();
	bystanders = run_group(leave_bystanders, NULL);
	start_idlers();
	for (int i = 1; i < argc; i++) {
		truth_begin();
		end_group(run_group(be_victim, argv[i]));
		if (!truth_print(argv[i])) {
			warnx("%s went wrong", argv[i]);
			status = 1;
		}
	}
	end_idlers();
	end_group(bystanders);
	return status;
}
