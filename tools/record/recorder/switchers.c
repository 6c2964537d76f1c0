#include "tools/record/recorder/switchers.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tools/record/events/option.h"
#include "tools/record/options.h"

int sift_switchers_plan(struct sift_switchers *switchers, struct sift_run *run)
{
	switchers->counters = (struct sift_counter_set){ &switchers->events, .target = &run->target };
	sift_vec_each(text, &sift_recorder_options(run->session)->switch_output_events.all)
		if (sift_events_from_option(&switchers->events, *text, run->session) < 0)
			return -1;
	sift_vec_each(spec, &switchers->events.specs) {
		struct perf_event_attr *attr = &spec->wide.attr;

		if (!(spec->fixed & SIFT_FIXED_PERIOD))
			attr->sample_period = 1;
		/* So a tracepoint that adds more than 1 to its count still overflows only once. */
		attr->sample_type = attr->sample_period == 1 ? PERF_SAMPLE_PERIOD : 0;
		attr->inherit = run->target.inherits && !sift_event_takes_cpus(spec, &run->target);
		attr->disabled = attr->enable_on_exec =
			!spec->is_member && run->target.kind == SIFT_TARGET_WORKLOAD;
	}
	return 0;
}

static int ask_for_signals(const struct sift_switchers *switchers, size_t first, struct sift_error *err)
{
	for (size_t i = first; i < switchers->counters.open.len; i++) {
		int fd = switchers->counters.open.at[i].fd;

		if (fd >= 0 && (fcntl(fd, F_SETSIG, SIGUSR2) < 0 || fcntl(fd, F_SETOWN, getpid()) < 0 ||
		                fcntl(fd, F_SETFL, O_ASYNC) < 0))
			return sift_fail(err, SIFT_IO, "cannot watch the events of --switch-output-event: %s",
			                 strerror(errno));
	}
	return 0;
}

int sift_switchers_open(struct sift_switchers *switchers, struct sift_run *run)
{
	struct sift_session *session = run->session;

	if (sift_counters_open(&switchers->counters, &session->console, &session->err) < 0)
		return -1;
	return ask_for_signals(switchers, 0, &session->err);
}

int sift_switchers_extend(struct sift_switchers *switchers, struct sift_run *run, int32_t cpu)
{
	size_t first = switchers->counters.open.len;

	if (!first || run->target.kind != SIFT_TARGET_CPUS)
		return 0;
	sift_counters_end(&switchers->counters, cpu);
	if (sift_counters_reopen(&switchers->counters, cpu, &run->session->err) < 0)
		return -1;
	return ask_for_signals(switchers, first, &run->session->err);
}

/* A process that writes a dump has the descriptors too, so to close them would not stop the signals. */
void sift_switchers_free(struct sift_switchers *switchers)
{
	sift_vec_each(counter, &switchers->counters.open)
		if (counter->fd >= 0)
			fcntl(counter->fd, F_SETFL, 0);
	sift_counters_close(&switchers->counters);
	sift_events_free(&switchers->events);
}
