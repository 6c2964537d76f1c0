#include "tools/record/capture/sampling.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tools/record/capture/event_sets.h"
#include "tools/record/events/option.h"
#include "tools/record/events/pmu.h"
#include "tools/record/options.h"

#define DEFAULT_FREQUENCY 4000
/* The recorder is woken when a quarter of a buffer is full, or this much of a large one. */
#define MOST_WATERMARK (SIFT_LEAST_DEFAULT_BUFFER / 2)
#define SIDEBAND_WATERMARK (64 * SIFT_KIB)

/* The registers that an unwinder may need, by the numbers of <asm/perf_regs.h>. */
#if defined(__x86_64__)
#define USER_REGISTERS UINT64_C(0xff0fff) /* the kernel refuses ds, es, fs and gs */
#elif defined(__i386__) || defined(__arm__)
#define USER_REGISTERS UINT64_C(0xffff)
#elif defined(__aarch64__)
#define USER_REGISTERS UINT64_C(0x1ffffffff)
#elif defined(__riscv) || defined(__loongarch__)
#define USER_REGISTERS UINT64_C(0xffffffff)
#elif defined(__s390__)
#define USER_REGISTERS UINT64_C(0x3ffffffff)
#elif defined(__powerpc__)
#define USER_REGISTERS UINT64_C(0x7ffffffffff)
#else
#define USER_REGISTERS 0
#endif

/* A leaf that makes no frame has its caller only in the link register, where frame pointers do not lead. */
#ifdef __aarch64__
#define LEAF_REGISTERS (UINT64_C(1) << 30)
#else
#define LEAF_REGISTERS 0
#endif

/* A machine can have a PMU that does not interrupt, so only a trial is sure. A dry run may not make one. */
static bool can_sample(const struct sift_run *run, const struct sift_event_spec *spec)
{
	union sift_wide_attr wide = spec->wide;
	int error;

	wide.attr.sample_period = INT32_MAX;
	wide.attr.exclude_kernel = true;
	if (!sift_recorder_options(run->session)->dry_run) {
		error = sift_attr_try(wide);
		if (error != EACCES && error != EPERM)
			return !error;
	}
	return sift_pmus_count_cores(&run->events) > 0;
}

static int add_default_event(struct sift_run *run, struct sift_error *err)
{
	struct sift_event_list *list = &run->events;

	if (sift_pmus_load(list, err) < 0 || sift_events_parse(list, "cycles", err) < 0)
		return -1;
	if (!can_sample(run, list->specs.at)) {
		list->specs.len = 0;
		return sift_events_parse(list, "cpu-clock", err);
	}
	sift_vec_each(spec, &list->specs)
		spec->most_precise = true;
	return 0;
}

/* What the sets need besides their events. A dry run takes the kernel for a new one. */
static int suit_sets(struct sift_run *run, struct sift_record_settings *settings)
{
	const struct sift_recorder_options *options = sift_recorder_options(run->session);
	const struct sift_filter *named = &run->session->filter;

	if (options->cgroups.all.len && run->target.kind != SIFT_TARGET_CPUS)
		return sift_fail(&run->session->err, SIFT_USAGE,
		                 "the kernel follows a cgroup only on whole CPUs; give -G with -a or -C");
	/* The scheduler's tracepoints do not tell when a chosen task gets a CPU back. */
	if (settings->sets & (SIFT_SET_SYSCALLS | SIFT_SET_LOCKS) && run->target.kind != SIFT_TARGET_CPUS)
		settings->switch_events = true;
	if (settings->sets & SIFT_SET_WHY || options->dump_on.all.len)
		settings->all_cgroups |=
			options->dry_run ||
			!sift_kernel_lacks((struct perf_event_attr){ .sample_type = PERF_SAMPLE_CGROUP });
	if (!(settings->sets & SIFT_SET_WHY))
		return 0;
	if (named->pids.len || named->tids.len || named->cpus.len || options->uid || options->cgroups.all.len)
		return sift_fail(
			&run->session->err, SIFT_USAGE,
			"--why records the whole machine, since any task may cause a stall; leave out "
			"-p, -t, -C, -u and -G, and choose the tasks when you run `perfsift why`");
	return 0;
}

int sift_sampling_choose(struct sift_run *run, struct sift_record_settings *settings)
{
	struct sift_session *session = run->session;
	size_t from_sets;

	if (suit_sets(run, settings) < 0 || sift_event_sets_add(run, settings) < 0)
		return -1;
	if (!settings->sets && !sift_recorder_options(session)->events.all.len &&
	    add_default_event(run, &session->err) < 0)
		return -1;
	from_sets = run->events.specs.len;
	if (sift_events_from_options(&run->events, session) < 0)
		return -1;
	sift_event_sets_merge(&run->events, from_sets);
	return 0;
}

/* Writing out the record of a system call takes more of them. */
static bool feeds_on_recorder(const struct sift_event_spec *spec, const struct sift_run *run)
{
	return spec->system && sift_event_takes_cpus(spec, &run->target) &&
	       (!strcmp(spec->system, "raw_syscalls") || !strcmp(spec->system, "syscalls"));
}

/*
 * A filter knows pids only as the initial namespace has them; in another, our name has to do. False when out
 * of memory.
 */
static bool leave_out_recorder(struct sift_event_spec *spec, struct sift_run *run)
{
	struct sift_arena *arena = &run->events.arena;
	const char *others;
	char name[16] = "";

	if (!spec->excludes_recorder && !feeds_on_recorder(spec, run))
		return true;
	prctl(PR_GET_NAME, name);
	others = sift_pid_namespace() ? sift_arena_printf(arena, "COMM != \"%s\"", name)
	                              : sift_arena_printf(arena, "common_pid != %d", getpid());
	spec->filter = others && spec->filter ? sift_arena_printf(arena, "(%s) && %s", spec->filter, others)
	                                      : others;
	return spec->filter;
}

static void set_rate(struct sift_event_spec *spec, const struct sift_record_settings *settings)
{
	struct perf_event_attr *attr = &spec->wide.attr;
	bool is_rare = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (spec->fixed & SIFT_FIXED_PERIOD) {
		/* Its terms have said. */
	} else if (sift_event_is_dummy(spec) || (is_rare && !settings->period && !settings->frequency)) {
		attr->sample_period = 1;
	} else if (settings->period) {
		attr->sample_period = settings->period;
	} else {
		attr->freq = true;
		attr->sample_freq = settings->frequency ? settings->frequency : DEFAULT_FREQUENCY;
	}
	/* With a period in its samples, a tracepoint has one each time, however much it adds to its count. */
	if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void limit_rates(struct sift_run *run, bool is_default)
{
	uint64_t most = sift_kernel_setting("perf_event_max_sample_rate", INT32_MAX), wanted = 0;

	sift_vec_each(spec, &run->events.specs) {
		if (spec->wide.attr.freq && spec->wide.attr.sample_freq > most) {
			wanted = is_default && !(spec->fixed & SIFT_FIXED_PERIOD)
			                 ? wanted
			                 : spec->wide.attr.sample_freq;
			spec->wide.attr.sample_freq = most;
		}
	}
	if (wanted)
		sift_warn(&run->session->console,
		          "sampling at %" PRIu64 " Hz rather than %" PRIu64
		          ", since kernel.perf_event_max_sample_rate allows no more; raise it with sysctl",
		          most, wanted);
}

static int set_stacks(struct sift_event_spec *spec, const struct sift_record_settings *settings,
                      struct sift_error *err)
{
	struct perf_event_attr *attr = &spec->wide.attr;

	if (!(spec->fixed & SIFT_FIXED_CALL_GRAPH))
		spec->call_graph = spec->needs_stack ? settings->needed_call_graph : settings->call_graph;
	if (spec->call_graph && !(spec->fixed & SIFT_FIXED_MAX_STACK))
		attr->sample_max_stack = settings->stack_depth;
	if (settings->branches && !(spec->fixed & SIFT_FIXED_BRANCHES))
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	if (spec->call_graph == SIFT_CALL_GRAPH_LBR && attr->branch_sample_type)
		return sift_fail(err, SIFT_USAGE,
		                 "-b and --call-graph lbr need the same hardware; give only one");
	if (spec->call_graph == SIFT_CALL_GRAPH_LBR)
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
		                           PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
	attr->sample_type |= (spec->call_graph ? PERF_SAMPLE_CALLCHAIN : 0) |
	                     (attr->branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0);
	if (spec->call_graph == SIFT_CALL_GRAPH_FP && settings->defers_stacks)
		spec->wide.words[SIFT_FLAGS_WORD] |= SIFT_DEFER_CALLCHAIN;
	if (spec->call_graph == SIFT_CALL_GRAPH_FP && LEAF_REGISTERS) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = LEAF_REGISTERS;
	}
	if (spec->call_graph != SIFT_CALL_GRAPH_DWARF) {
		attr->sample_stack_user = 0;
		return 0;
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = USER_REGISTERS;
	attr->exclude_callchain_user = true;
	if (!(spec->fixed & SIFT_FIXED_STACK_SIZE))
		attr->sample_stack_user = settings->stack_size;
	if (attr->write_backward && settings->buffer_size < 2 * (size_t)attr->sample_stack_user)
		return sift_fail(err, SIFT_USAGE,
		                 "a sample with its stack would overwrite itself; give -m a larger size");
	return attr->sample_regs_user
	               ? 0
	               : sift_fail(err, SIFT_USAGE, "this architecture has no DWARF call graphs; use -g");
}

/* The fields that all events have, so that they are in the same places in every record. */
static uint64_t shared_fields(const struct sift_run *run, const struct sift_record_settings *settings)
{
	uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	bool wants_cpu =
		settings->sample_cpu || settings->switch_events || sift_files_begin_late(&settings->files);

	sift_vec_each(spec, &run->events.specs)
		wants_cpu |= spec->wide.attr.type == PERF_TYPE_TRACEPOINT ||
		             sift_event_takes_cpus(spec, &run->target);
	return fields | (wants_cpu ? PERF_SAMPLE_CPU : 0) |
	       (run->events.specs.len + settings->has_made_event > 1 ? PERF_SAMPLE_IDENTIFIER : 0) |
	       (settings->all_cgroups ? PERF_SAMPLE_CGROUP : 0);
}

static int configure(struct sift_event_spec *spec, const struct sift_record_settings *settings,
                     uint64_t fields, struct sift_error *err)
{
	struct perf_event_attr *attr = &spec->wide.attr;

	attr->sample_type |= spec->fixed & SIFT_FIXED_TIME ? fields & ~(uint64_t)PERF_SAMPLE_TIME : fields;
	attr->sample_id_all = true;
	attr->read_format = PERF_FORMAT_ID | SIFT_READ_LOST;
	attr->use_clockid = settings->clock != SIFT_PERF_CLOCK;
	attr->clockid = attr->use_clockid ? settings->clock : 0;
	attr->watermark = true;
	attr->wakeup_watermark = sift_min(settings->buffer_size / 4, MOST_WATERMARK);
	if (settings->files.overwrites) {
		attr->write_backward = !spec->is_sideband;
		attr->wakeup_watermark = spec->is_sideband ? SIDEBAND_WATERMARK : settings->buffer_size;
	}
	if (sift_files_begin_late(&settings->files) && !(attr->sample_type & PERF_SAMPLE_TIME))
		return sift_fail(
			err, SIFT_USAGE,
			"--overwrite and --switch-output need the time of each record; leave out time=0");
	if (spec->most_precise)
		attr->precise_ip = 3;
	set_rate(spec, settings);
	if (sift_event_is_dummy(spec))
		return 0;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (settings->addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	return set_stacks(spec, settings, err);
}

/* With :S, only the leader is sampled, and its samples hold the counts. Few kernels let that be inherited. */
static void read_group_in_samples(struct sift_event_spec *leader, const struct sift_run *run)
{
	if (run->target.inherits && !sift_event_takes_cpus(leader, &run->target))
		sift_warn(&run->session->console,
		          "with :S, %s is not sampled in new threads and processes; use -a for those, or say "
		          "--no-inherit",
		          leader->name);
	for (struct sift_event_spec *spec = leader; spec <= leader + leader->members; spec++) {
		struct perf_event_attr *attr = &spec->wide.attr;

		attr->sample_type = leader->wide.attr.sample_type | PERF_SAMPLE_READ;
		attr->sample_regs_user = leader->wide.attr.sample_regs_user;
		attr->sample_stack_user = leader->wide.attr.sample_stack_user;
		attr->branch_sample_type = leader->wide.attr.branch_sample_type;
		attr->read_format = PERF_FORMAT_ID | (leader->members ? PERF_FORMAT_GROUP : 0);
		attr->inherit = false;
		spec->fixed |= SIFT_FIXED_INHERIT;
		if (spec != leader)
			attr->sample_period = attr->freq = 0;
	}
}

/* Whether it is open for every task of the target, wherever that runs. */
static bool covers_target(const struct sift_event_spec *spec)
{
	return !spec->cpus && !spec->is_uncore && !spec->for_all_tasks && !spec->reads_group &&
	       !spec->cgroup && !(spec->fixed & (SIFT_FIXED_INHERIT | SIFT_FIXED_TIME));
}

/* The index of an event that can carry other records, which is added if need be; or -1. */
static ptrdiff_t find_carrier(struct sift_event_list *list, bool sideband, struct sift_error *err)
{
	sift_vec_each(spec, &list->specs)
		if (spec->is_sideband == sideband && covers_target(spec))
			return spec - list->specs.at;
	if (sift_events_parse(list, "dummy:u", err) < 0)
		return -1;
	list->specs.at[list->specs.len - 1].is_sideband = sideband;
	return list->specs.len - 1;
}

/* Tasks that exist already are described before sampling starts, and may change meanwhile. And what
 * tells of them must not be overwritten. */
static bool needs_sideband(const struct sift_run *run, const struct sift_record_settings *settings)
{
	sift_vec_each(spec, &run->events.specs)
		if (spec->is_sideband)
			return true;
	return settings->files.overwrites || run->delay_ns || run->target.kind != SIFT_TARGET_WORKLOAD;
}

static void set_tracking(struct perf_event_attr *attr, const struct sift_record_settings *settings,
                         bool maps_data)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = attr->ksymbol = true;
	attr->mmap_data = maps_data;
	attr->build_id = settings->build_ids;
	attr->cgroup = settings->all_cgroups;
}

int sift_sampling_configure(struct sift_run *run, const struct sift_record_settings *settings)
{
	struct sift_event_list *list = &run->events;
	struct sift_error *err = &run->session->err;
	bool defers_apart = settings->defers_stacks && settings->files.overwrites;
	ptrdiff_t switcher = settings->switch_events || defers_apart ? find_carrier(list, false, err) : 0;
	ptrdiff_t tracker = switcher < 0 ? -1 : find_carrier(list, needs_sideband(run, settings), err);
	uint64_t fields = shared_fields(run, settings);
	bool maps_data = settings->addresses;

	if (tracker < 0)
		return -1;
	sift_vec_each(spec, &list->specs) {
		if (configure(spec, settings, fields, err) < 0)
			return -1;
		if (!leave_out_recorder(spec, run))
			return sift_no_memory(err);
		/* perf finds the tables for unwinding by the mappings of a binary's data. */
		maps_data |= spec->call_graph == SIFT_CALL_GRAPH_DWARF;
	}
	sift_vec_each(spec, &list->specs)
		if (spec->reads_group && !spec->is_member)
			read_group_in_samples(spec, run);
	list->specs.at[switcher].wide.attr.context_switch |= settings->switch_events;
	set_tracking(&list->specs.at[tracker].wide.attr, settings, maps_data);
	/* Stacks belong with their samples. A CPU's event gets them only if it asks for some other side
	 * record. */
	list->specs.at[switcher].wide.attr.bpf_event |= defers_apart;
	if (settings->defers_stacks)
		list->specs.at[defers_apart ? switcher : tracker].wide.words[SIFT_FLAGS_WORD] |=
			SIFT_DEFER_OUTPUT;
	limit_rates(run, !settings->frequency);
	sift_run_arm(run);
	return 0;
}
