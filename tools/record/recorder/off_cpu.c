#include "tools/record/recorder/off_cpu.h"

#include <errno.h>
#include <unistd.h>

#include "tools/record/capture/survey.h"
#include "tools/record/recorder/recorder.h"

#define EVENT_NAME "offcpu-time"
#define DEFAULT_THRESHOLD_NS (500 * SIFT_MS)
#define MOST_PAGES 64

const struct sift_option sift_off_cpu_options[] = {
	{ "off-cpu", 0, NULL, "time the waits that begin asleep, with their stacks", SIFT_RECORDER(off_cpu) },
	{ "off-cpu-thresh", 0, "DURATION",
	  "a longer wait is a sample of its own, and others are summed (default 500ms; a bare number is in "
	  "us)",
	  SIFT_RECORDER(off_cpu_thresh) },
	{ 0 },
};

static int parse_threshold(struct sift_recorder *r, uint64_t *ns)
{
	struct sift_session *session = r->session;
	const char *given = r->options->off_cpu_thresh;
	uint64_t us;

	*ns = DEFAULT_THRESHOLD_NS;
	if (!given)
		return 0;
	if (!r->options->off_cpu)
		return sift_fail(&session->err, SIFT_USAGE, "--off-cpu-thresh is for --off-cpu; add that");
	if (!*given || given[strspn(given, "0123456789")])
		return sift_option_duration("off-cpu-thresh", given, ns, &session->err);
	if (sift_option_number("off-cpu-thresh", given, 0, INT64_MAX / SIFT_US, &us, &session->err) < 0)
		return -1;
	*ns = us * SIFT_US;
	if (us)
		sift_note(&session->console,
		          "--off-cpu-thresh %s is read as microseconds, so %.9g ms; a unit, as in 500ms, "
		          "leaves no doubt",
		          given, (double)*ns / SIFT_MS);
	return 0;
}

static struct sift_bpf_settings settings_for(const struct sift_recorder *r)
{
	const struct sift_target *target = &r->run.target;
	struct sift_bpf_settings settings = {
		.threshold_ns = r->off_cpu.threshold_ns,
		.pid_namespace = sift_pid_namespace(),
		.own_pid = getpid(),
		.everyone = target->kind == SIFT_TARGET_CPUS,
		.inherits = target->kind != SIFT_TARGET_CPUS && target->inherits,
		.cgroups = r->settings.all_cgroups,
	};

	sift_vec_each(cpu, &target->cpus)
		if (*cpu < SIFT_BPF_CPUS)
			settings.cpus[*cpu / 8] |= 1 << *cpu % 8;
	return settings;
}

static int configure(struct sift_recorder *r)
{
	struct sift_bpf_program *program = &r->off_cpu.program;
	struct perf_event_attr clock = { .use_clockid = r->settings.clock != SIFT_PERF_CLOCK };
	size_t pages = sift_min(r->settings.buffer_size / sysconf(_SC_PAGESIZE), MOST_PAGES);

	clock.clockid = clock.use_clockid ? r->settings.clock : 0;
	program->settings = settings_for(r);
	program->take = sift_news_take;
	program->context = r;
	return sift_bpf_configure(program, &clock, pages, &r->off_cpu.refusal);
}

/* Context-switch records have no stacks, but the tracepoint lends them. Returns 1, 0 if it may not, or -1. */
static int add_switch_stacks(struct sift_event_list *list, struct sift_error *err)
{
	size_t count = list->specs.len;

	sift_vec_each(spec, &list->specs)
		if (spec->tracepoint && !strcmp(spec->tracepoint, "sched_switch"))
			return 0;
	if (sift_events_parse(list, "sched:sched_switch/call-graph=fp,period=1/", err) < 0)
		return err->code == SIFT_NO_MEMORY ? -1 : 0;
	list->specs.at[count].name = "sched:sched_switch";
	/* Its fields take more privilege than its count does. */
	list->specs.at[count].wide.attr.sample_type |= PERF_SAMPLE_RAW;
	if (!sift_attr_try(list->specs.at[count].wide))
		return 1;
	list->specs.len = count;
	return 0;
}

static int fall_back(struct sift_recorder *r)
{
	int with_stacks = add_switch_stacks(&r->run.events, &r->session->err);

	sift_bpf_free(&r->off_cpu.program);
	if (with_stacks < 0)
		return -1;
	r->settings.switch_events = !r->tracer.switches; /* a trace has them already */
	sift_warn(&r->session->console, "--off-cpu cannot use BPF: %s; recording context switches instead%s",
	          r->off_cpu.refusal.text, with_stacks ? ", with their stacks" : "");
	return 0;
}

int sift_off_cpu_load(struct sift_recorder *r)
{
	if (parse_threshold(r, &r->off_cpu.threshold_ns) < 0)
		return -1;
	if (r->options->off_cpu && !r->options->dry_run)
		sift_bpf_load(&r->off_cpu.program, &r->off_cpu.refusal);
	return 0;
}

int sift_off_cpu_plan(struct sift_recorder *r)
{
	if (!r->options->off_cpu)
		return 0;
	r->off_cpu.form.has_cgroup = r->settings.all_cgroups;
	if (r->off_cpu.refusal.code || (sift_off_cpu_is_on(&r->off_cpu) && configure(r) < 0))
		return fall_back(r);
	r->settings.has_made_event = true;
	return 0;
}

static struct perf_event_attr attr_of(const struct sift_recorder *r)
{
	return sift_wait_attr(&r->off_cpu.form, &r->run.events.specs.at[0].wide.attr);
}

int sift_off_cpu_list(struct sift_recorder *r)
{
	struct sift_event_spec spec = { .wide.attr = attr_of(r), .name = EVENT_NAME, .scale = 1 };

	return !r->options->off_cpu || sift_vec_push(&r->run.events.specs, spec)
	               ? 0
	               : sift_no_memory(&r->session->err);
}

static int add_targets(struct sift_recorder *r, struct sift_error *err)
{
	if (sift_target_refresh(&r->run.target, err) < 0)
		return -1;
	sift_vec_each(thread, &r->run.target.threads)
		if (sift_bpf_add_target(&r->off_cpu.program, thread->tid, err) < 0)
			return -1;
	return 0;
}

int sift_off_cpu_prepare(struct sift_recorder *r)
{
	struct sift_preface *preface = &r->writer.preface;
	struct sift_error *err = &r->session->err;
	struct perf_event_attr attr = attr_of(r);

	if (!sift_off_cpu_is_on(&r->off_cpu))
		return 0;
	/* Threads may have started since the counters were opened, and then while the first pass went on. */
	for (int pass = 0; pass < 2; pass++)
		if (add_targets(r, err) < 0)
			return -1;
	if (!sift_wait_form_locate_scheduler(&r->off_cpu.form))
		return sift_no_memory(err);
	if (sift_preface_add_event(preface, (struct sift_bytes){ (const uint8_t *)&attr, sizeof attr },
	                           EVENT_NAME, err) < 0 ||
	    sift_preface_add_id(preface, SIFT_OFF_CPU_ID, err) < 0)
		return -1;
	return sift_run_watch(&r->run, sift_bpf_fd(&r->off_cpu.program));
}

void sift_off_cpu_enable(struct sift_recorder *r, bool enabled)
{
	if (sift_off_cpu_is_on(&r->off_cpu) && r->off_cpu.program.settings.enabled != enabled)
		sift_bpf_enable(&r->off_cpu.program, enabled);
}

bool sift_off_cpu_save(struct sift_recorder *r)
{
	struct sift_bpf_losses losses;

	if (!sift_off_cpu_is_on(&r->off_cpu))
		return true;
	sift_bpf_drain(&r->off_cpu.program);
	sift_news_put_totals(r);
	sift_news_put_open_waits(r);
	losses = sift_bpf_losses(&r->off_cpu.program);
	return !losses.overflows && !losses.dropped && !losses.latecomers;
}

void sift_off_cpu_list_open_waits(struct sift_recorder *r)
{
	if (!r->off_cpu.program.settings.stopped)
		return;
	if (!sift_news_put_open_waits(r))
		sift_warn(&r->session->console, "the kernel would not list the waits that had not ended: %s",
		          strerror(errno));
	sift_bpf_drain(&r->off_cpu.program);
}

static void warn_of_losses(struct sift_console *console, struct sift_bpf_losses losses)
{
	if (losses.overflows)
		sift_warn(console,
		          "%llu long wait%s did not fit in the buffers, and went into the sums; raise "
		          "--off-cpu-thresh",
		          losses.overflows, sift_plural(losses.overflows));
	if (losses.stackless_ns)
		sift_warn(console,
		          "%.3f s of waits have no stack, since there were too many; record less, or for "
		          "less long",
		          (double)losses.stackless_ns / SIFT_SECOND);
	if (losses.dropped)
		sift_warn(console,
		          "the kernel had no room for, or no record of, %llu waits or tasks, so the time off "
		          "the CPU is too low",
		          losses.dropped);
}

int sift_off_cpu_finish(struct sift_recorder *r)
{
	struct sift_off_cpu *off_cpu = &r->off_cpu;
	struct sift_bpf_losses losses;

	if (!sift_off_cpu_is_on(&r->off_cpu))
		return 0;
	sift_news_put_sums(r);
	losses = sift_bpf_losses(&off_cpu->program);
	warn_of_losses(&r->session->console, losses);
	if (losses.dropped) {
		sift_pack_lost(&off_cpu->sample, SIFT_RECORD_LOST_SAMPLES, losses.dropped,
		               attr_of(r).sample_type, (struct sift_trailer){ .id = SIFT_OFF_CPU_ID });
		sift_perf_put(&r->writer, sift_packer_take(&off_cpu->sample));
		r->ledger.lost_samples += losses.dropped;
	}
	return r->ledger.no_memory ? sift_no_memory(&r->session->err)
	                           : sift_writer_check(&off_cpu->sample.out, &r->session->err);
}

void sift_off_cpu_free(struct sift_off_cpu *off_cpu)
{
	sift_bpf_free(&off_cpu->program);
	sift_packer_free(&off_cpu->sample);
	sift_known_sums_free(&off_cpu->sums);
}
