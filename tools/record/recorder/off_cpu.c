#include "tools/record/recorder/off_cpu.h"

#include <errno.h>
#include <unistd.h>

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

static int configure(struct sift_recorder *r)
{
	struct sift_bpf_program *program = &r->off_cpu.program;
	struct perf_event_attr clock = { .use_clockid = r->settings.clock != SIFT_PERF_CLOCK };
	size_t pages = sift_min(r->settings.buffer_size / sysconf(_SC_PAGESIZE), MOST_PAGES);

	clock.clockid = clock.use_clockid ? r->settings.clock : 0;
	program->settings.threshold_ns = r->off_cpu.threshold_ns;
	program->settings.cgroups = r->settings.all_cgroups;
	sift_bpf_aim(program, &r->run.target);
	program->take = sift_news_take;
	program->context = r;
	return sift_bpf_configure(program, &clock, pages, &r->off_cpu.refusal);
}

static bool has_switch_samples(const struct sift_event_list *list)
{
	sift_vec_each(spec, &list->specs)
		if ((spec->tracepoint && !strcmp(spec->tracepoint, "sched_switch")) ||
		    (spec->wide.attr.type == PERF_TYPE_SOFTWARE &&
		     spec->wide.attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES))
			return true;
	return false;
}

/* Returns 1, 0 if it may not be recorded, or -1. */
static int add_switch_samples(struct sift_recorder *r, const char *name)
{
	struct sift_event_list *list = &r->run.events;
	struct sift_error *err = &r->session->err;
	size_t count = list->specs.len;
	struct sift_event_spec *spec;

	if (sift_events_parse(list, name, err) < 0)
		return err->code == SIFT_NO_MEMORY ? -1 : 0;
	spec = &list->specs.at[count];
	spec->wide.attr.sample_period = 1;
	spec->call_graph =
		r->settings.call_graph == SIFT_CALL_GRAPH_DWARF ? SIFT_CALL_GRAPH_DWARF : SIFT_CALL_GRAPH_FP;
	spec->fixed |= SIFT_FIXED_PERIOD | SIFT_FIXED_CALL_GRAPH;
	/* A tracepoint's fields take more privilege than its count does. */
	spec->wide.attr.sample_type |= spec->tracepoint ? PERF_SAMPLE_RAW : 0;
	if (r->options->dry_run || !sift_attr_try(spec->wide))
		return 1;
	list->specs.len = count;
	return 0;
}

/* Context-switch records have no stacks, but either of two events lends them. Returns 1, 0 if none can, or
 * -1. */
static int record_switches(struct sift_recorder *r)
{
	int rc;

	r->settings.switch_events = !r->tracer.switches; /* a trace has them already */
	if (has_switch_samples(&r->run.events))
		return r->settings.call_graph || r->settings.sets & SIFT_SET_WHY;
	rc = add_switch_samples(r, "sched:sched_switch");
	return rc ? rc : add_switch_samples(r, "context-switches");
}

static int fall_back(struct sift_recorder *r)
{
	int with_stacks = record_switches(r);

	sift_bpf_free(&r->off_cpu.program);
	if (with_stacks < 0)
		return -1;
	sift_warn(&r->session->console, "--off-cpu cannot use BPF: %s; recording context switches instead%s",
	          r->off_cpu.refusal.text, with_stacks ? ", with their stacks" : "");
	return 0;
}

/* The program follows only frame pointers, and its sums have no time. NULL unless an option needs more. */
static const char *option_against_bpf(const struct sift_recorder *r)
{
	if (r->settings.call_graph == SIFT_CALL_GRAPH_DWARF)
		return "--call-graph dwarf";
	if (r->settings.files.overwrites)
		return "--overwrite";
	return r->settings.files.is_series ? "--switch-output" : NULL;
}

static int do_without_bpf(struct sift_recorder *r)
{
	int with_stacks = record_switches(r);

	if (!with_stacks)
		sift_warn(&r->session->console,
		          "waits will have no stacks, since context switches may not be sampled; use `sysctl "
		          "kernel.perf_event_paranoid=1` and -g");
	else if (with_stacks > 0 && !r->session->args.common.quiet)
		sift_note(&r->session->console,
		          "with %s, --off-cpu records each context switch with its stack%s",
		          option_against_bpf(r),
		          r->options->off_cpu_thresh ? ", whatever --off-cpu-thresh says" : "");
	return with_stacks < 0 ? -1 : 0;
}

int sift_off_cpu_load(struct sift_recorder *r)
{
	if (parse_threshold(r, &r->off_cpu.threshold_ns) < 0)
		return -1;
	if (r->options->off_cpu && !r->options->dry_run && !option_against_bpf(r))
		sift_bpf_load(&r->off_cpu.program, SIFT_BPF_TIMES_WAITS, &r->off_cpu.refusal);
	return r->off_cpu.refusal.code == SIFT_NO_MEMORY ? sift_no_memory(&r->session->err) : 0;
}

int sift_off_cpu_plan(struct sift_recorder *r)
{
	if (!r->options->off_cpu)
		return 0;
	if (option_against_bpf(r))
		return do_without_bpf(r);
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

	return !r->settings.has_made_event || sift_vec_push(&r->run.events.specs, spec)
	               ? 0
	               : sift_no_memory(&r->session->err);
}

int sift_off_cpu_prepare(struct sift_recorder *r)
{
	struct sift_preface *preface = &r->writer.preface;
	struct sift_error *err = &r->session->err;
	struct perf_event_attr attr = attr_of(r);

	if (!sift_off_cpu_is_on(&r->off_cpu))
		return 0;
	if (sift_bpf_add_targets(&r->off_cpu.program, &r->run.target, err) < 0)
		return -1;
	if (!sift_wait_form_locate_scheduler(&r->off_cpu.form))
		return sift_no_memory(err);
	if (sift_preface_add_event(preface, (struct sift_bytes){ (const uint8_t *)&attr, sizeof attr },
	                           EVENT_NAME, err) < 0 ||
	    sift_preface_add_id(preface, SIFT_OFF_CPU_ID, err) < 0)
		return -1;
	return sift_run_watch(&r->run, sift_bpf_fd(&r->off_cpu.program));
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
	struct sift_bpf_losses losses;

	if (!sift_off_cpu_is_on(&r->off_cpu))
		return 0;
	sift_news_put_sums(r);
	losses = sift_bpf_losses(&r->off_cpu.program);
	warn_of_losses(&r->session->console, losses);
	if (losses.dropped) {
		sift_pack_lost(&r->packer, SIFT_RECORD_LOST_SAMPLES, losses.dropped, attr_of(r).sample_type,
		               (struct sift_trailer){ .id = SIFT_OFF_CPU_ID });
		sift_recorder_put(r);
		r->ledger.lost_samples += losses.dropped;
	}
	return r->ledger.no_memory ? sift_no_memory(&r->session->err)
	                           : sift_writer_check(&r->packer.out, &r->session->err);
}

void sift_off_cpu_free(struct sift_off_cpu *off_cpu)
{
	sift_bpf_free(&off_cpu->program);
	sift_vec_free(&off_cpu->sums.all);
	sift_map_free(&off_cpu->sums.by_key);
	sift_arena_free(&off_cpu->sums.arena);
}
