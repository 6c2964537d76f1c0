/* What the tasks of a scenario measured, gathered in shared memory. */
#include "tests/stalls/stalls.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

static struct {
	bool skipped;
	pid_t victim;
	int64_t start, end;
	atomic_uint count;
	struct {
		struct part part;
		char detail[64]; /* the part's own points into another process */
	} rows[24];
} * truth;

void truth_print_header(void)
{
	puts("scenario\tvictim_tid\tstart_ns\tend_ns\t"
	     "cause\ttid\tculprit_tid\tdetail\tplanted_ns\tpart_start_ns\tpart_end_ns");
}

void truth_begin(void)
{
	truth = shared_memory(sizeof *truth);
}

void truth_add(struct part part)
{
	unsigned i = truth->count++;

	if (i >= COUNT(truth->rows))
		errx(1, "too many planted parts");
	truth->rows[i].part = part;
	snprintf(truth->rows[i].detail, sizeof truth->rows[i].detail, "%s", part.detail ? part.detail : "-");
}

void truth_since(int64_t start, const char *cause, const char *detail)
{
	int64_t end = now();

	truth_add((struct part){ cause, gettid(), 0, detail, start, end, end - start });
}

void truth_off_cpu_since(int64_t start, int64_t ran, const char *cause, pid_t culprit, const char *detail)
{
	int64_t running = cpu_time() - ran, end = now();

	truth_add((struct part){ cause, gettid(), culprit, detail, start, end, end - start - running });
	truth_add((struct part){ "running", gettid(), 0, NULL, start, end, running });
}

void truth_runnable_since(int64_t delayed)
{
	truth_add((struct part){ "runnable", gettid(), .ns = run_delay() - delayed });
}

void truth_skip(void)
{
	truth->skipped = true;
	kill(0, SIGKILL);
	_exit(0);
}

void truth_not_before(int64_t start)
{
	truth->start = start;
}

void truth_window(int64_t start, int64_t end)
{
	truth->victim = gettid();
	truth->start = MAX(truth->start, start);
	truth->end = end;
}

bool truth_print(const char *scenario)
{
	bool has_part = false;

	if (truth->skipped) {
		warnx("%s cannot be planted in this guest", scenario);
		return true;
	}
	if (!truth->end)
		return false;
	for (unsigned i = 0; i < truth->count; i++) {
		const struct part *part = &truth->rows[i].part;
		int64_t start = MAX(part->start, truth->start), end = MIN(part->end, truth->end);
		double inside = part->end ? (double)(end - start) / (double)(part->end - part->start) : 1;

		if (inside <= 0)
			return false;
		has_part |= !!part->end;
		printf("%s\t%d\t%" PRId64 "\t%" PRId64 "\t%s\t%d\t%d\t%s\t%.0f\t%" PRId64 "\t%" PRId64 "\n",
		       scenario, truth->victim, truth->start, truth->end, part->cause, part->tid,
		       part->culprit, truth->rows[i].detail, inside * (double)part->ns, start, end);
	}
	return has_part;
}
