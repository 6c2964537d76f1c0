/* Kernels and PMUs that this machine does not have: perf_event_open() passes through a filter that plays
 * them. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "reader/base/abi.h"
#include "tests/support/test.h"
#include "tools/program.h"

/* Returns the errno to refuse with, or 0. It may change the attr. */
static int (*filter)(struct perf_event_attr *attr, int group_fd);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long arguments[4];
	va_list list;
	void *first;

	va_start(list, number);
	first = va_arg(list, void *);
	for (size_t i = 0; i < COUNT(arguments); i++)
		arguments[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open && filter && (errno = filter(first, arguments[2])))
		return -1;
	return real(number, first, arguments[0], arguments[1], arguments[2], arguments[3]);
}

static struct result record_on(int (*machine)(struct perf_event_attr *, int), const char *options)
{
	struct result result;

	use_program(sift_recorder_main);
	filter = NULL;
	if (sift("record -e dummy:u -o /dev/null true").status)
		skip();
	filter = machine;
	result = sift("record %s true", options);
	filter = NULL;
	use_program(sift_main);
	return result;
}

static int linux_4_0(struct perf_event_attr *attr, int group_fd)
{
	(void)group_fd;
	return attr->read_format & SIFT_READ_LOST || attr->build_id || attr->ksymbol || attr->use_clockid
	               ? EINVAL
	               : 0;
}

static const char *build_ids(const char *input)
{
	return field(assert_row(sift_rows("info --table features -i %s", input), "feature=\"build_id\""),
	             "value");
}

TEST(an_old_kernel_gets_what_it_knows_and_build_ids_come_from_the_files)
{
	assert_int_equal(record_on(NULL, "-e dummy:u -o new.data").status, 0);
	assert_int_equal(record_on(linux_4_0, "-e dummy:u,cpu-clock:u").status, 0);
	assert_null(strstr(sift_ok("evlist -v").out, "build_id"));
	assert_fields(only_row(sift_rows("info")), "start_utc=null");
	assert_contains(build_ids("perf.data"), "/true");
	assert_number(strlen(build_ids("perf.data")), strlen(build_ids("new.data")),
	              "the length of the build ids");
}

static int somewhat_precise_pmu(struct perf_event_attr *attr, int group_fd)
{
	(void)group_fd;
	if (attr->type != PERF_TYPE_HARDWARE)
		return 0;
	if (attr->precise_ip > 1 || attr->branch_sample_type)
		return EOPNOTSUPP;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	return 0;
}

TEST(the_default_is_cycles_as_precise_as_the_pmu_allows)
{
	const char *attrs;

	assert_int_equal(record_on(somewhat_precise_pmu, "").status, 0);
	attrs = sift_ok("evlist -v").out;
	assert_contains(attrs, "cycles");
	assert_contains(attrs, "precise_ip: 1");
	assert_refused(record_on(somewhat_precise_pmu, "-e cycles:upp"), 1, "cannot be that precise");
	assert_refused(record_on(somewhat_precise_pmu, "-e cycles:u -b"), 1, "cannot record branches");
}

static int no_pmu(struct perf_event_attr *attr, int group_fd)
{
	(void)group_fd;
	return attr->type == PERF_TYPE_HARDWARE ? ENOENT : 0;
}

TEST(without_counters_the_default_is_the_clock)
{
	assert_int_equal(record_on(no_pmu, "").status, 0);
	assert_contains(sift_ok("evlist").out, "cpu-clock");
	assert_refused(record_on(no_pmu, "-e cycles"), 1, "no such counter");
}

static int no_groups(struct perf_event_attr *attr, int group_fd)
{
	(void)attr;
	return group_fd >= 0 ? EINVAL : 0;
}

TEST(only_a_weak_group_falls_apart)
{
	assert_refused(record_on(no_groups, "-e {cpu-clock,page-faults}:u"), 1, "does not fit in its group");
	assert_int_equal(record_on(no_groups, "-e {cpu-clock,page-faults}:uW -c 1").status, 0);
	assert_contains(sift_ok("script").out, "page-faults");
}

static int seccomp(struct perf_event_attr *attr, int group_fd)
{
	(void)attr;
	(void)group_fd;
	return EPERM;
}

TEST(a_refusal_leaves_no_file)
{
	assert_refused(record_on(seccomp, ""), 1, "perf_event_paranoid");
	assert_text(list_folder("."), "fixtures tmp");
}
