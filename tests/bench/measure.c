/*
 * measure [--anon] REPORT COMMAND...
 *
 * Runs COMMAND and writes "microseconds peak-RSS-KiB peak-anonymous-KiB" to the file REPORT. The kernel keeps
 * no peak of anonymous memory, so --anon samples it every millisecond; otherwise that figure is 0.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static long anonymous_kib(pid_t pid)
{
	char line[256];
	FILE *status;
	long kib = 0;

	snprintf(line, sizeof line, "/proc/%d/status", pid);
	status = fopen(line, "re");
	if (!status)
		return 0;
	while (fgets(line, sizeof line, status))
		if (!strncmp(line, "RssAnon:", strlen("RssAnon:")))
			kib = strtol(line + strlen("RssAnon:"), NULL, 10);
	fclose(status);
	return kib;
}

static pid_t start(char **command)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	return pid;
}

int main(int argc, char **argv)
{
	bool sampling = argc > 1 && !strcmp(argv[1], "--anon");
	char **args = argv + 1 + sampling;
	struct rusage usage;
	long long elapsed;
	long peak = 0;
	pid_t pid, done;
	FILE *report;
	int status;

	if (argc - sampling < 3)
		errx(2, "usage: measure [--anon] REPORT COMMAND...");
	elapsed = -now_us();
	pid = start(args + 1);
	while (!(done = wait4(pid, &status, sampling ? WNOHANG : 0, &usage))) {
		long kib = anonymous_kib(pid);

		peak = kib > peak ? kib : peak;
		usleep(1000);
	}
	elapsed += now_us();
	if (done < 0)
		err(1, "wait4");

	report = fopen(args[0], "we");
	if (!report || fprintf(report, "%lld %ld %ld\n", elapsed, usage.ru_maxrss, peak) < 0 ||
	    fclose(report))
		err(1, "%s", args[0]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
