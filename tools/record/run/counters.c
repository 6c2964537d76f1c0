#include "tools/record/run/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tools/record/events/pmu.h"
#include "tools/record/run/refusal.h"

/* The kernel counts its ids up from 1, and never gets here. */
#define FIRST_MADE_UP_ID (UINT64_C(1) << 48)

struct opener {
	struct sift_counter_set *counters;
	struct sift_event_list *list;
	const struct sift_target *target;
	struct sift_error *err;
	bool is_strict; /* no attr may be weakened */
	bool left_out_kernel;

	/* The last refusal that could not be helped. */
	struct sift_counter_fd refused;
	int error;
};

/* The kernel writes to an attr that it finds too large, so it is given a copy. */
int sift_attr_open(union sift_wide_attr wide, int32_t tid, int32_t cpu, int group_fd)
{
	return syscall(SYS_perf_event_open, &wide, tid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

static int open_in_cgroup(union sift_wide_attr wide, const char *folder, int32_t cpu, int group_fd)
{
	int cgroup_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), fd, error;

	if (cgroup_fd < 0)
		return -1;
	fd = syscall(SYS_perf_event_open, &wide, cgroup_fd, cpu, group_fd,
	             PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
	error = errno;
	close(cgroup_fd);
	errno = error;
	return fd;
}

int sift_attr_try(union sift_wide_attr wide)
{
	int fd;

	wide.attr.disabled = true;
	fd = sift_attr_open(wide, 0, -1, -1);
	return fd < 0 ? errno : (close(fd), 0);
}

bool sift_event_takes_cpus(const struct sift_event_spec *spec, const struct sift_target *target)
{
	return target->kind == SIFT_TARGET_CPUS || spec->is_uncore || spec->for_all_tasks;
}

static bool kernel_lacks(union sift_wide_attr feature)
{
	feature.attr.type = PERF_TYPE_SOFTWARE;
	feature.attr.config = PERF_COUNT_SW_CPU_CLOCK;
	feature.attr.size = sizeof feature.attr;
	feature.attr.exclude_kernel = true;
	return sift_attr_try(feature) == EINVAL;
}

bool sift_kernel_lacks(struct perf_event_attr feature)
{
	return kernel_lacks((union sift_wide_attr){ .attr = feature });
}

/* Drops what a recording can do without, and an older kernel does not know. Each is tried by itself. */
static bool suit_old_kernel(union sift_wide_attr *wide)
{
	const uint64_t deferral = wide->words[SIFT_FLAGS_WORD] & (SIFT_DEFER_CALLCHAIN | SIFT_DEFER_OUTPUT);
	struct perf_event_attr *attr = &wide->attr;
	const struct perf_event_attr before = *attr;

	if (deferral && kernel_lacks((union sift_wide_attr){ .words[SIFT_FLAGS_WORD] = deferral }))
		wide->words[SIFT_FLAGS_WORD] &= ~deferral; /* since Linux 6.19 */
	if (attr->read_format & SIFT_READ_LOST &&
	    sift_kernel_lacks((struct perf_event_attr){ .read_format = SIFT_READ_LOST }))
		attr->read_format &= ~(uint64_t)SIFT_READ_LOST; /* 6.0 */
	if (attr->build_id && sift_kernel_lacks((struct perf_event_attr){ .build_id = true }))
		attr->build_id = false; /* 5.12 */
	if (attr->text_poke && sift_kernel_lacks((struct perf_event_attr){ .text_poke = true }))
		attr->text_poke = false; /* 5.9 */
	if (attr->ksymbol && sift_kernel_lacks((struct perf_event_attr){ .ksymbol = true }))
		attr->ksymbol = false; /* 5.1 */
	if (attr->use_clockid &&
	    sift_kernel_lacks((struct perf_event_attr){ .use_clockid = true, .clockid = CLOCK_MONOTONIC })) {
		attr->use_clockid = false; /* 4.1 */
		attr->clockid = 0;
	}
	return memcmp(&before, attr, sizeof before) != 0;
}

/* Tracepoints are in the kernel, and would never fire. */
static bool leave_out_kernel(struct opener *o, struct sift_event_spec *spec)
{
	struct perf_event_attr *attr = &spec->wide.attr;
	bool has_modifiers = strchr(spec->name, ':') || strchr(spec->name, '/');
	const char *name;

	if (attr->exclude_kernel || spec->fixed & SIFT_FIXED_LEVELS || attr->type == PERF_TYPE_TRACEPOINT ||
	    sift_event_takes_cpus(spec, o->target) || sift_kernel_setting("perf_event_paranoid", 0) < 2)
		return false;
	name = sift_arena_printf(&o->list->arena, "%s%su", spec->name, has_modifiers ? "" : ":");
	if (!name)
		return false;
	spec->name = name;
	attr->exclude_kernel = attr->exclude_hv = true;
	o->left_out_kernel |= !sift_event_is_dummy(spec);
	return true;
}

/* Changes something so that another try may succeed, or returns false. */
static bool weaken_attr(struct opener *o, struct sift_event_spec *spec, int error)
{
	struct perf_event_attr *attr = &spec->wide.attr;

	if (error == EMFILE || error == ESRCH || o->is_strict)
		return false;
	if ((error == EACCES && leave_out_kernel(o, spec)) ||
	    (error == EINVAL && suit_old_kernel(&spec->wide)))
		return true;
	if (spec->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		return true;
	}
	/* Some PMUs cannot tell a guest from its host. */
	if ((error == EINVAL || error == EOPNOTSUPP) && attr->exclude_guest) {
		attr->exclude_guest = false;
		return true;
	}
	return false;
}

/* Returns 1 if it was opened, 0 if the kernel refused, or -1. So do the others. */
static int open_counter(struct opener *o, struct sift_counter_fd counter, int group_fd)
{
	struct sift_event_spec *spec = &o->list->specs.at[counter.event];

	if (!sift_vec_reserve(&o->counters->open, o->counters->open.len + 1))
		return sift_no_memory(o->err);
	while ((counter.fd = spec->cgroup
	                             ? open_in_cgroup(spec->wide, spec->cgroup, counter.cpu, group_fd)
	                             : sift_attr_open(spec->wide, counter.tid, counter.cpu, group_fd)) < 0) {
		o->error = errno;
		o->refused = counter;
		if (!weaken_attr(o, spec, o->error))
			return 0;
	}
	if (spec->filter && ioctl(counter.fd, PERF_EVENT_IOC_SET_FILTER, spec->filter) < 0) {
		sift_error_set(o->err, SIFT_IO, "the kernel refuses the filter '%s' for %s: %s", spec->filter,
		               spec->name, strerror(errno));
		close(counter.fd);
		return -1;
	}
	ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
	counter.is_live = true;
	o->counters->open.at[o->counters->open.len++] = counter;
	return 1;
}

static void close_from(struct sift_counter_set *counters, size_t first)
{
	while (counters->open.len > first)
		if (counters->open.at[--counters->open.len].fd >= 0)
			close(counters->open.at[counters->open.len].fd);
}

static bool may_skip(const struct opener *o)
{
	return o->counters->skips_unsupported && sift_refusal_is_lack(o->error);
}

static int explain_refusal(const struct opener *o)
{
	return sift_refusal_explain(&o->list->specs.at[o->refused.event], &o->refused, o->error, o->err);
}

static int open_group_at(struct opener *o, uint32_t leader, int32_t cpu, int32_t tid)
{
	const struct sift_event_spec *specs = o->list->specs.at;
	size_t first = o->counters->open.len;

	for (uint32_t event = leader; event <= leader + specs[leader].members; event++) {
		int rc = sift_event_runs_on(&specs[event], cpu)
		                 ? open_counter(o, (struct sift_counter_fd){ -1, event, cpu, .tid = tid },
		                                event == leader ? -1 : o->counters->open.at[first].fd)
		                 : 1;

		/* Threads come and go. */
		if (!rc && o->error == ESRCH) {
			close_from(o->counters, first);
			return 1;
		}
		if (rc < 0 || (!rc && (event == leader || specs[leader].weak || !may_skip(o))))
			return rc;
	}
	return 1;
}

static int open_group_for_tasks(struct opener *o, uint32_t leader, int32_t cpu)
{
	int rc = 1;

	for (size_t t = 0; rc > 0 && t < o->target->threads.len; t++)
		if (sift_event_runs_on(&o->list->specs.at[leader], cpu))
			rc = open_group_at(o, leader, cpu, o->target->threads.at[t].tid);
	return rc;
}

static bool is_unreached(const struct sift_counter_set *counters, int32_t cpu)
{
	sift_vec_each(unreached, &counters->unreached)
		if (*unreached == cpu)
			return true;
	return false;
}

/* With several kinds of core, nothing tells of which kind an offline one is. */
static int open_group_ahead(struct opener *o, uint32_t leader, int32_t cpu)
{
	const struct sift_event_spec *spec = &o->list->specs.at[leader];
	sift_cpu_list *unreached = &o->counters->unreached;
	size_t first = o->counters->open.len;
	bool was_strict = o->is_strict;
	int rc;

	o->is_strict = true;
	rc = sift_event_runs_on(spec, cpu) ? open_group_for_tasks(o, leader, cpu) : 0;
	o->is_strict = was_strict;
	if (rc)
		return rc;
	close_from(o->counters, first);
	return is_unreached(o->counters, cpu) || sift_vec_push(unreached, cpu) ? 1 : sift_no_memory(o->err);
}

/* A recording must list its ids from the start. The units of an uncore PMU are served by other CPUs
 * meanwhile. */
static int add_placeholders(struct opener *o, uint32_t leader, int32_t cpu)
{
	const struct sift_event_spec *spec = &o->list->specs.at[leader];

	for (uint32_t event = leader; !spec->is_uncore && event <= leader + spec->members; event++) {
		struct sift_counter_fd place = { -1, event, cpu, -1,
			                         .id = FIRST_MADE_UP_ID + o->counters->open.len };

		if (!sift_vec_push(&o->counters->open, place))
			return sift_no_memory(o->err);
	}
	return 1;
}

static const sift_cpu_list *cpus_of(const struct sift_event_spec *spec, const struct sift_target *target)
{
	if (!sift_event_takes_cpus(spec, target))
		return &target->likely;
	return spec->is_sideband || spec->for_all_tasks ? &target->possible : &target->cpus;
}

static int open_group_on(struct opener *o, uint32_t leader, int32_t cpu)
{
	const struct sift_event_spec *spec = &o->list->specs.at[leader];
	bool is_online = sift_cpus_have(&o->target->online, cpu);

	if (!sift_event_takes_cpus(spec, o->target))
		return is_online ? open_group_for_tasks(o, leader, cpu) : open_group_ahead(o, leader, cpu);
	if (!is_online)
		return add_placeholders(o, leader, cpu);
	return sift_event_runs_on(spec, cpu) ? open_group_at(o, leader, cpu, -1) : 1;
}

static int open_group(struct opener *o, uint32_t leader)
{
	const struct sift_event_spec *spec = &o->list->specs.at[leader];
	const sift_cpu_list *cpus = cpus_of(spec, o->target);
	int rc = 1;

	if (o->target->per_thread && !sift_event_takes_cpus(spec, o->target))
		return open_group_for_tasks(o, leader, -1);
	for (size_t i = 0; rc > 0 && i < cpus->len; i++)
		rc = open_group_on(o, leader, cpus->at[i]);
	return rc;
}

static void break_up_group(struct sift_event_spec *leader)
{
	for (struct sift_event_spec *member = leader + 1; member <= leader + leader->members; member++) {
		member->is_member = false;
		member->wide.attr.disabled = leader->wide.attr.disabled;
		member->wide.attr.enable_on_exec = leader->wide.attr.enable_on_exec;
	}
	leader->members = 0;
}

int sift_counters_open(struct sift_counter_set *counters, struct sift_console *console,
                       struct sift_error *err)
{
	struct sift_event_list *list = counters->list;
	struct opener o = { counters, list, counters->target, .err = err };

	for (uint32_t leader = 0; leader < list->specs.len;) {
		struct sift_event_spec *spec = &list->specs.at[leader];
		size_t first = counters->open.len;
		int rc = open_group(&o, leader);

		if (rc < 0)
			return -1;
		if (!rc)
			close_from(counters, first);
		if (!rc && spec->weak && o.refused.event != leader)
			break_up_group(spec);
		else if (!rc && !may_skip(&o))
			return explain_refusal(&o);
		else
			leader += 1 + spec->members;
	}
	if (!counters->open.len && o.error == ESRCH)
		return sift_fail(err, SIFT_IO, "the tasks to measure have exited");
	if (o.left_out_kernel)
		sift_refusal_warn_of_kernel(console);
	return 0;
}

int sift_counters_add_thread(struct sift_counter_set *counters, struct sift_target_thread thread,
                             struct sift_error *err)
{
	struct sift_event_list *list = counters->list;
	struct sift_target alone = *counters->target;
	struct opener o = { counters, list, &alone, err, .is_strict = true };

	alone.threads.at = &thread;
	alone.threads.len = 1;
	for (uint32_t leader = 0; leader < list->specs.len; leader += 1 + list->specs.at[leader].members) {
		int rc = sift_event_takes_cpus(&list->specs.at[leader], &alone) ? 1 : open_group(&o, leader);

		if (rc < 0)
			return -1;
		if (!rc && !may_skip(&o))
			return explain_refusal(&o);
	}
	return 0;
}

void sift_counters_drop_thread(struct sift_counter_set *counters, int32_t tid)
{
	size_t kept = 0;

	sift_vec_each(counter, &counters->open) {
		if (counter->tid == tid || (tid == SIFT_EVERY_THREAD && counter->tid > 0))
			close(counter->fd);
		else
			counters->open.at[kept++] = *counter;
	}
	counters->open.len = kept;
}

static int compare_counters(const void *a, const void *b)
{
	const struct sift_counter_fd *x = a, *y = b;

	if (x->event != y->event)
		return sift_compare(x->event, y->event);
	return x->cpu != y->cpu ? sift_compare(x->cpu, y->cpu) : sift_compare(x->tid, y->tid);
}

void sift_counters_sort(struct sift_counter_set *counters)
{
	sift_vec_sort(&counters->open, compare_counters);
}

bool sift_counters_reach(const struct sift_counter_set *counters, int32_t cpu)
{
	if (counters->target->kind == SIFT_TARGET_CPUS || counters->target->per_thread)
		return true;
	return sift_cpus_have(&counters->target->likely, cpu) && !is_unreached(counters, cpu);
}

/* The kernel moves those of an uncore PMU to another CPU. */
void sift_counters_end(struct sift_counter_set *counters, int32_t cpu)
{
	sift_vec_each(counter, &counters->open) {
		if (counter->is_live && counter->cpu == cpu && counter->tid < 0 &&
		    !counters->list->specs.at[counter->event].is_uncore) {
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
			counter->is_live = false;
		}
	}
}

/* An uncore event may have been on other CPUs only. */
static void take_over_id(const struct sift_counter_set *counters, struct sift_counter_fd *late)
{
	const struct sift_counter_fd *model = NULL;

	for (const struct sift_counter_fd *earlier = counters->open.at; earlier < late; earlier++)
		if (earlier->event == late->event && (!model || earlier->cpu == late->cpu))
			model = earlier;
	late->own_id = late->id;
	late->id = model ? model->id : late->id;
}

int sift_counters_reopen(struct sift_counter_set *counters, int32_t cpu, struct sift_error *err)
{
	const struct sift_target *target = counters->target;
	struct sift_event_list *list = counters->list;
	struct opener o = { counters, list, target, err, .is_strict = true };
	size_t first = counters->open.len;

	if (sift_pmus_refresh(list, cpu, err) < 0)
		return -1;
	for (uint32_t leader = 0; leader < list->specs.len; leader += 1 + list->specs.at[leader].members) {
		const struct sift_event_spec *spec = &list->specs.at[leader];
		int rc;

		if (!sift_event_takes_cpus(spec, target) || !sift_cpus_have(cpus_of(spec, target), cpu) ||
		    !sift_event_runs_on(spec, cpu))
			continue;
		rc = open_group_at(&o, leader, cpu, -1);
		if (rc > 0 || (!rc && may_skip(&o)))
			continue;
		close_from(counters, first);
		return rc < 0 ? -1 : explain_refusal(&o);
	}
	for (size_t i = first; i < counters->open.len; i++)
		take_over_id(counters, &counters->open.at[i]);
	return 0;
}

void sift_counters_close(struct sift_counter_set *counters)
{
	close_from(counters, 0);
	sift_vec_free(&counters->open);
	sift_vec_free(&counters->unreached);
}

bool sift_counter_read_lost(const struct sift_counter_fd *counter, const struct sift_event_list *list,
                            uint64_t *lost)
{
	struct {
		uint64_t value, id, lost;
	} counts;

	if (counter->fd < 0 ||
	    list->specs.at[counter->event].wide.attr.read_format != (SIFT_READ_ID | SIFT_READ_LOST) ||
	    read(counter->fd, &counts, sizeof counts) != sizeof counts)
		return false;
	*lost = counts.lost;
	return true;
}
