#include "tools/record/pt/tracer.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/record/options.h"
#include "tools/record/run/refusal.h"

/* The trace is the first event of the list. */
#define TRACE 0

/* NULL on failure. It is open on every CPU, since a task may map its code on one that is not traced. */
static struct perf_event_attr *add_sideband(struct sift_run *run, bool for_all_tasks)
{
	struct sift_event_spec *spec;

	if (sift_events_parse(&run->events, "dummy:u", &run->session->err) < 0)
		return NULL;
	spec = &run->events.specs.at[run->events.specs.len - 1];
	spec->is_sideband = true;
	spec->for_all_tasks = for_all_tasks;
	return &spec->wide.attr;
}

/*
 * A CPU's trace needs its context switches, to tell whose it is. Kernel code needs those of all tasks, since
 * a switch happens within it, and needs to know how anyone patches it.
 */
static int plan_sideband(struct sift_tracer *tracer, struct sift_run *run)
{
	bool of_cpus = run->target.kind == SIFT_TARGET_CPUS;
	bool of_kernel = !run->events.specs.at[TRACE].wide.attr.exclude_kernel &&
	                 (!geteuid() || sift_kernel_setting("perf_event_paranoid", 2) <= 0);
	struct perf_event_attr *attr = add_sideband(run, false);

	if (!attr || !tracer->plan.is_timed)
		return attr ? 0 : -1;
	if (of_kernel && !of_cpus && !(attr = add_sideband(run, true)))
		return -1;
	attr->text_poke = attr->ksymbol = of_kernel;
	if (!run->target.per_thread) {
		attr->context_switch = true;
		tracer->switches =
			of_cpus || of_kernel ? SIFT_PT_SWITCHES_OF_CPUS : SIFT_PT_SWITCHES_OF_TASKS;
	}
	return 0;
}

int sift_tracer_plan(struct sift_tracer *tracer, struct sift_run *run, struct sift_record_settings *settings)
{
	struct sift_session *session = run->session;
	const struct sift_recorder_options *options = sift_recorder_options(session);

	tracer->plan.ring_size = settings->aux_size;
	if (sift_pt_plan_make(&tracer->plan, &run->events, session) < 0)
		return -1;
	if (!tracer->plan.mode)
		return 0;
	if (options->clockid && settings->clock != SIFT_PERF_CLOCK)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a trace's time can be turned only into perf's own clock; leave out -k");
	if (!tracer->plan.is_timed && !run->target.per_thread)
		sift_warn(&session->console,
		          "with tsc=0, a decoder cannot tell the threads on a CPU apart; add "
		          "--per-thread");
	if (plan_sideband(tracer, run) < 0)
		return -1;
	/* JIT agents cannot read that clock, but stamp their dumps with the TSC when they see this. */
	if (setenv("JITDUMP_USE_ARCH_TIMESTAMP", "1", true) < 0)
		return sift_no_memory(&session->err);
	settings->clock = SIFT_PERF_CLOCK;
	settings->sample_cpu |= !run->target.per_thread;
	settings->switch_events &= !tracer->switches;
	/* Anyone may lock 512 KiB for each CPU, which the two buffers have to share. */
	if (tracer->plan.is_constrained && settings->buffer_is_default)
		settings->buffer_size = SIFT_LEAST_DEFAULT_BUFFER / 2;
	return 0;
}

/* The kernel overwrites a buffer that is mapped read-only, and otherwise stops when it is full. */
static int map_ring(struct sift_tracer *tracer, const struct sift_ring *ring, uint32_t number,
                    struct sift_error *err)
{
	const struct sift_pt_plan *plan = &tracer->plan;
	struct perf_event_mmap_page *control = ring->control;
	void *data;

	control->aux_offset = ring->data + ring->size - (const uint8_t *)control;
	control->aux_size = plan->ring_size;
	data = mmap(NULL, plan->ring_size, PROT_READ | (plan->mode == SIFT_PT_WHOLE ? PROT_WRITE : 0),
	            MAP_SHARED, ring->owner.fd, (off_t)control->aux_offset);
	if (data == MAP_FAILED) {
		control->aux_size = 0; /* which says that it has none */
		sift_refusal_explain_buffer(plan->ring_size, errno, err);
		sift_error_append(err, " for the trace, as in -m ,64K");
		return -1;
	}
	tracer->rings.at[tracer->rings.len++] = (struct sift_aux_ring){
		control, data, plan->ring_size,
		.origin = { .ring = number, .tid = ring->owner.tid, .cpu = ring->owner.cpu }
	};
	return 0;
}

/* A trace that is opened anew goes on in the buffer that it had. */
int sift_tracer_map(struct sift_tracer *tracer, struct sift_run *run, const struct sift_rings *rings,
                    int32_t cpu)
{
	struct sift_error *err = &run->session->err;

	if (!tracer->plan.mode)
		return 0;
	if (!sift_vec_reserve(&tracer->rings, rings->all.len))
		return sift_no_memory(err);
	sift_vec_each(ring, &rings->all) {
		if (cpu >= 0 && ring->owner.cpu != cpu)
			continue;
		if (ring->control && ring->owner.event == TRACE && !ring->control->aux_size &&
		    map_ring(tracer, ring, ring - rings->all.at, err) < 0)
			return -1;
	}
	return 0;
}

/* perf looks for a trace only in a file that has an index of it, be that empty. */
int sift_tracer_describe(const struct sift_tracer *tracer, struct sift_perf_writer *w, struct sift_error *err)
{
	static const uint8_t no_entries[8];

	if (!tracer->rings.len || w->is_pipe)
		return 0;
	return sift_preface_set(&w->preface, SIFT_FEATURE_AUXTRACE,
	                        (struct sift_bytes){ no_entries, sizeof no_entries }, err);
}

void sift_tracer_pack_info(const struct sift_tracer *tracer, struct sift_run *run, struct sift_packer *p)
{
	struct sift_pt_info info;

	if (!tracer->rings.len)
		return;
	info = (struct sift_pt_info){ &run->events.specs.at[TRACE], tracer->switches,
		                      .snapshots = tracer->plan.mode == SIFT_PT_SNAPSHOTS,
		                      .per_cpu = !run->target.per_thread,
		                      .time = sift_time_conversion_read(tracer->rings.at->control) };
	if (tracer->plan.is_timed && !info.time.known)
		sift_warn(&run->session->console,
		          "the kernel does not say how the TSC relates to its clock, so the trace will have "
		          "no times%s",
		          info.per_cpu ? ", nor can its threads be told apart; add --per-thread" : "");
	sift_pt_info_read_crystal(&info);
	sift_pt_info_pack(&info, p);
}

/* To the counters that write to @ring, or to all if that is NULL; but only while they are meant to run. */
static void send(const struct sift_run *run, const struct sift_aux_ring *ring, unsigned long request)
{
	if (!run->enabled_ns || run->stopped_ns)
		return;
	sift_vec_each(counter, &run->counters.open)
		if (counter->event == TRACE && counter->is_live &&
		    (!ring || (counter->cpu >= 0 ? counter->cpu == ring->origin.cpu
		                                 : counter->tid == ring->origin.tid)))
			ioctl(counter->fd, request, 0);
}

void sift_tracer_drain(struct sift_tracer *tracer, const struct sift_run *run, struct sift_perf_writer *w)
{
	if (tracer->plan.mode != SIFT_PT_WHOLE)
		return;
	/* The kernel disables a trace whose buffer is full. */
	sift_vec_each(ring, &tracer->rings)
		if (sift_aux_ring_drain(ring, w, sift_tsc()))
			send(run, ring, PERF_EVENT_IOC_ENABLE);
}

/* Only when the trace is disabled does the CPU flush it, and the kernel move the head. */
void sift_tracer_snapshot(struct sift_tracer *tracer, const struct sift_run *run, struct sift_perf_writer *w)
{
	if (tracer->plan.mode != SIFT_PT_SNAPSHOTS)
		return;
	send(run, NULL, PERF_EVENT_IOC_DISABLE);
	sift_vec_each(ring, &tracer->rings)
		sift_aux_ring_snapshot(ring, w, sift_tsc(), tracer->plan.snapshot_size);
	send(run, NULL, PERF_EVENT_IOC_ENABLE);
	tracer->snapshots++;
}

void sift_tracer_finish(struct sift_tracer *tracer, const struct sift_run *run, struct sift_perf_writer *w)
{
	if (tracer->plan.snapshot_at_exit)
		sift_tracer_snapshot(tracer, run, w);
	if (tracer->plan.mode == SIFT_PT_SNAPSHOTS && !tracer->snapshots)
		sift_warn(&run->session->console,
		          "no snapshot was taken, so there is no trace; send the recorder "
		          "SIGUSR2 for one, or give -Se for one at the end");
}

void sift_tracer_free(struct sift_tracer *tracer)
{
	sift_vec_each(ring, &tracer->rings)
		munmap((void *)ring->data, ring->size);
	sift_vec_free(&tracer->rings);
}
