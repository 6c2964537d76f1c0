#include "tools/record/run/refusal.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define PRIVILEGED "or run as root or with CAP_PERFMON"

bool sift_refusal_is_lack(int error)
{
	return error == ENOENT || error == ENXIO || error == ENODEV || error == EOPNOTSUPP || error == EINVAL;
}

/* The highest perf_event_paranoid that allows it. */
static int paranoia_allowed(const struct perf_event_attr *attr, const struct sift_counter_fd *counter)
{
	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW)
		return -1;
	if (counter->tid < 0)
		return 0;
	return attr->exclude_kernel ? 2 : 1;
}

/* Levels above 2 are the distributions' own, and make no exception for CAP_PERFMON. */
static void explain_denial(const struct perf_event_attr *attr, const struct sift_counter_fd *counter,
                           struct sift_error *err)
{
	int64_t paranoia = sift_kernel_setting("perf_event_paranoid", 2);
	int allowed = paranoia_allowed(attr, counter);

	if (counter->tid > 0 && kill(counter->tid, 0) < 0 && errno == EPERM)
		sift_error_append(err, "task %d belongs to another user; run as that user, " PRIVILEGED,
		                  counter->tid);
	else if (paranoia > allowed)
		sift_error_append(err,
		                  "kernel.perf_event_paranoid is %" PRId64 "; allow it with `sysctl "
		                  "kernel.perf_event_paranoid=%d`, %s",
		                  paranoia, allowed, paranoia > 2 ? "or run as root" : PRIVILEGED);
	if (counter->tid < 0 && paranoia > allowed)
		sift_error_append(err, " (measuring whole CPUs needs more rights than measuring a command)");
	if (paranoia <= allowed || !geteuid())
		sift_error_append(
			err,
			"%skernel.perf_event_paranoid is not all that can forbid it: so can lockdown, "
			"SELinux, or a container's seccomp filter (Docker needs --cap-add PERFMON)",
			paranoia > allowed ? "; " : "");
}

static const char *explain_settings(const struct sift_event_spec *spec)
{
	const struct perf_event_attr *attr = &spec->wide.attr;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "it cannot record branches on this machine; leave out -b, or use --call-graph fp or "
		       "dwarf";
	if (attr->precise_ip)
		return "it cannot be that precise on this machine; use fewer p modifiers, or P";
	if (spec->cgroup)
		return "the kernel does not take these settings; -G needs CONFIG_CGROUP_PERF, and one cgroup "
		       "for a whole group";
	if (attr->sample_type & PERF_SAMPLE_CGROUP)
		return "the kernel does not take these settings; --all-cgroups needs Linux 5.7 with "
		       "CONFIG_CGROUP_PERF";
	if (spec->is_member)
		return "it does not fit in its group; make the group smaller, or weak with :W";
	if (attr->sample_period && attr->type >= PERF_TYPE_MAX)
		return "its PMU does not take these settings, or cannot sample at all; try `perfsift stat`";
	return "the kernel does not take these settings; check its terms and modifiers";
}

static const char *explain(const struct sift_event_spec *spec, int error)
{
	if (spec->cgroup && error == ENOENT)
		return "this machine has no such counter, or the cgroup lacks the perf_event controller, "
		       "which comes with any other that the root's cgroup.subtree_control enables";
	switch (error) {
	case ENOENT:
	case ENXIO:
	case ENODEV:
		return "this machine has no such counter, as is usual in a virtual one; use cpu-clock, or "
		       "see `perfsift list`";
	case EINVAL:
	case EOPNOTSUPP:
		return explain_settings(spec);
	case E2BIG:
		return "it uses a field that this kernel does not have";
	case EMFILE:
		return "too many files are open, one for each event, CPU and thread; raise `ulimit -Hn`, or "
		       "use -a";
	case EBUSY:
		return "another program has the PMU to itself; stop that one first";
	case ENOSPC:
		return "all the hardware's breakpoints are in use";
	case EOVERFLOW:
		return "its stacks are deeper than kernel.perf_event_max_stack allows; raise that with "
		       "sysctl";
	case ENOSYS:
		return "this kernel has no perf events; it needs CONFIG_PERF_EVENTS";
	default:
		return strerror(error);
	}
}

int sift_refusal_explain(const struct sift_event_spec *spec, const struct sift_counter_fd *counter, int error,
                         struct sift_error *err)
{
	if (error != EACCES && error != EPERM)
		return sift_fail(err, SIFT_IO, "cannot open %s: %s", spec->name, explain(spec, error));
	sift_error_set(err, SIFT_IO, "no permission to open %s: ", spec->name);
	explain_denial(&spec->wide.attr, counter, err);
	return -1;
}

int sift_refusal_explain_buffer(size_t size, int error, struct sift_error *err)
{
	struct rlimit locked = { 0 };

	if (error != EPERM)
		return sift_fail(err, SIFT_IO, "cannot map a buffer of %zu KiB: %s; give -m a smaller size",
		                 size / SIFT_KIB, strerror(error));
	getrlimit(RLIMIT_MEMLOCK, &locked);
	return sift_fail(
		err, SIFT_IO,
		"buffers of %zu KiB are past the locked-memory limit, which is kernel.perf_event_mlock_kb "
		"(%" PRId64
		") for each CPU and then `ulimit -l` (%ju); raise either, or give -m a smaller size",
		size / SIFT_KIB, sift_kernel_setting("perf_event_mlock_kb", 0),
		(uintmax_t)locked.rlim_cur / SIFT_KIB);
}

void sift_refusal_warn_of_kernel(struct sift_console *console)
{
	sift_warn(console,
	          "only user space is measured, since kernel.perf_event_paranoid is %" PRId64
	          "; for the kernel too, use `sysctl kernel.perf_event_paranoid=1`, " PRIVILEGED,
	          sift_kernel_setting("perf_event_paranoid", 2));
}
