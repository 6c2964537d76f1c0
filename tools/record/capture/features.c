#include "tools/record/capture/features.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "reader/base/clock.h"
#include "reader/base/intern.h"
#include "reader/base/limits.h"
#include "tools/record/events/pmu.h"
#include "tools/record/host/probe.h"

#define CPUS "/sys/devices/system/cpu"
#define NODES "/sys/devices/system/node"
#define TOPOLOGY CPUS "/cpu%u/topology/%s"

struct describer {
	struct sift_packer p;
	struct sift_event_list *list;
	char *const *argv;
	struct sift_small_file file;
	struct sift_arena arena;
	uint32_t cpus; /* one more than the highest that is present */
	bool no_memory;
};

#define READ(d, ...) (sift_small_file_read(&(d)->file, __VA_ARGS__) ? (d)->file.text : sift_text_of(""))

static void pack_string(struct describer *d, const char *string)
{
	sift_pack_string(&d->p, sift_text_of(string));
}

/* Each of these packs a feature, and returns whether the recording is to have it. */

static bool cpu_counts(struct describer *d)
{
	sift_pack_u32(&d->p, d->cpus);
	sift_pack_u32(&d->p, sysconf(_SC_NPROCESSORS_ONLN));
	return true;
}

static bool cpu_description(struct describer *d)
{
	static const char *const keys[] = { "model name", "Model Name", "cpu model",
		                            "cpu",        "uarch",      "vendor_id" };
	struct sift_text lines = READ(d, "/proc/cpuinfo"), name = { 0 };

	for (size_t i = 0; i < SIFT_COUNT(keys) && !name.len; i++)
		name = sift_keyed_value(lines, keys[i]);
	sift_pack_string(&d->p, name);
	return name.len;
}

/* Decoders of Intel PT work around errata by it. */
static bool cpu_id(struct describer *d)
{
	struct sift_text lines = READ(d, "/proc/cpuinfo"), family = sift_keyed_value(lines, "cpu family");
	struct sift_text vendor = sift_keyed_value(lines, "vendor_id"),
			 model = sift_keyed_value(lines, "model");
	struct sift_text id;
	char x86[128];

	snprintf(x86, sizeof x86, "%.*s,%.*s,%.*s,%d", SIFT_TEXT_ARGS(vendor), SIFT_TEXT_ARGS(family),
	         SIFT_TEXT_ARGS(model), (int)sift_leading_number(sift_keyed_value(lines, "stepping"), 0));
	id = family.len ? sift_text_of(x86) : READ(d, CPUS "/cpu0/regs/identification/midr_el1");
	sift_pack_string(&d->p, id);
	return id.len;
}

static uint64_t kilobytes(struct sift_text lines, const char *label)
{
	return sift_text_seek(&lines, label) ? sift_leading_number(sift_text_trim(lines), 0) : 0;
}

static bool total_memory(struct describer *d)
{
	uint64_t total = kilobytes(READ(d, "/proc/meminfo"), "MemTotal:");

	sift_pack_u64(&d->p, total);
	return total;
}

static bool command_line(struct describer *d)
{
	size_t place = sift_pack_later(&d->p), count = 0;

	while (d->argv[count])
		pack_string(d, d->argv[count++]);
	sift_pack_settle(&d->p, place, count);
	return true;
}

/* The different lists that the CPUs have in a file. */
static void pack_siblings(struct describer *d, const char *file)
{
	size_t place = sift_pack_later(&d->p);
	struct sift_intern seen = { 0 };

	for (unsigned cpu = 0; cpu < d->cpus; cpu++) {
		struct sift_text list = READ(d, TOPOLOGY, cpu, file);
		uint32_t known = seen.count;

		d->no_memory |= list.len && !sift_intern_text(&seen, list);
		if (seen.count > known)
			sift_pack_string(&d->p, list);
	}
	sift_pack_settle(&d->p, place, seen.count);
	sift_intern_free(&seen);
}

static bool cpu_topology(struct describer *d)
{
	pack_siblings(d, "core_siblings_list");
	pack_siblings(d, "thread_siblings_list");
	for (unsigned cpu = 0; cpu < d->cpus; cpu++) {
		sift_pack_u32(&d->p, sift_leading_number(READ(d, TOPOLOGY, cpu, "core_id"), -1));
		sift_pack_u32(&d->p, sift_leading_number(READ(d, TOPOLOGY, cpu, "physical_package_id"), -1));
	}
	pack_siblings(d, "die_cpus_list");
	for (unsigned cpu = 0; cpu < d->cpus; cpu++)
		sift_pack_u32(&d->p, sift_leading_number(READ(d, TOPOLOGY, cpu, "die_id"), -1));
	return true;
}

static bool numa_topology(struct describer *d)
{
	size_t place = sift_pack_later(&d->p), count = 0;
	struct sift_names entries = { 0 };

	d->no_memory |= !sift_names_read(&entries, &d->arena, NODES);
	for (size_t i = 0; i < entries.len; i++) {
		struct sift_text name = sift_text_of(entries.at[i]), memory;

		if (!sift_text_skip(&name, "node"))
			continue;
		memory = READ(d, NODES "/%s/meminfo", entries.at[i]);
		sift_pack_u32(&d->p, sift_leading_number(name, 0));
		sift_pack_u64(&d->p, kilobytes(memory, "MemTotal:"));
		sift_pack_u64(&d->p, kilobytes(memory, "MemFree:"));
		sift_pack_string(&d->p, READ(d, NODES "/%s/cpulist", entries.at[i]));
		count++;
	}
	sift_pack_settle(&d->p, place, count);
	return count;
}

/* It makes perf's report show branches in place of samples, which does not suit call stacks in the LBR. */
static bool branch_stack(struct describer *d)
{
	sift_vec_each(spec, &d->list->specs)
		if (spec->wide.attr.branch_sample_type && spec->call_graph != SIFT_CALL_GRAPH_LBR)
			return true;
	return false;
}

static bool pmu_mappings(struct describer *d)
{
	sift_pack_u32(&d->p, d->list->pmus.len);
	sift_vec_each(pmu, &d->list->pmus) {
		sift_pack_u32(&d->p, (*pmu)->type);
		pack_string(d, (*pmu)->name);
	}
	return d->list->pmus.len;
}

static bool groups(struct describer *d)
{
	size_t place = sift_pack_later(&d->p), count = 0;

	sift_vec_each(spec, &d->list->specs) {
		if (!spec->members)
			continue;
		pack_string(d, spec->group_name ? spec->group_name : "{anon_group}");
		sift_pack_u32(&d->p, spec - d->list->specs.at);
		sift_pack_u32(&d->p, 1 + spec->members);
		count++;
	}
	sift_pack_settle(&d->p, place, count);
	return count;
}

static bool clock_resolution(struct describer *d)
{
	const struct perf_event_attr *attr = &d->list->specs.at[0].wide.attr;
	struct timespec resolution = { 0 };

	clock_getres(attr->clockid, &resolution);
	sift_pack_u64(&d->p, resolution.tv_sec * SIFT_SECOND + resolution.tv_nsec);
	return attr->use_clockid;
}

static bool clock_data(struct describer *d)
{
	const struct perf_event_attr *attr = &d->list->specs.at[0].wide.attr;
	uint64_t wall_ns = sift_clock_ns(CLOCK_REALTIME), trace_ns = sift_clock_ns(attr->clockid);

	sift_pack_u32(&d->p, 1); /* the version */
	sift_pack_u32(&d->p, attr->clockid);
	sift_pack_u64(&d->p, wall_ns);
	sift_pack_u64(&d->p, trace_ns);
	return attr->use_clockid;
}

/* Such as the depth of the LBR. */
static bool cpu_capabilities(struct describer *d)
{
	struct sift_names caps = { 0 };

	sift_vec_each(pmu, &d->list->pmus) {
		if (strcmp((*pmu)->name, "cpu") != 0)
			continue;
		d->no_memory |= !sift_names_read(&caps, &d->arena, "%s/caps", (*pmu)->folder);
		sift_pack_u32(&d->p, caps.len);
		for (size_t i = 0; i < caps.len; i++) {
			pack_string(d, caps.at[i]);
			sift_pack_string(&d->p, READ(d, "%s/caps/%s", (*pmu)->folder, caps.at[i]));
		}
	}
	return caps.len;
}

static bool hybrid_topology(struct describer *d)
{
	size_t place = sift_pack_later(&d->p), count = 0;

	sift_vec_each(pmu, &d->list->pmus) {
		if (!(*pmu)->is_core || !(*pmu)->cpus)
			continue;
		pack_string(d, (*pmu)->name);
		pack_string(d, (*pmu)->cpus);
		count++;
	}
	sift_pack_settle(&d->p, place, count);
	return count > 1;
}

static bool (*const packers[])(struct describer *d) = {
	[SIFT_FEATURE_NRCPUS] = cpu_counts,
	[SIFT_FEATURE_CPUDESC] = cpu_description,
	[SIFT_FEATURE_CPUID] = cpu_id,
	[SIFT_FEATURE_TOTAL_MEM] = total_memory,
	[SIFT_FEATURE_CMDLINE] = command_line,
	[SIFT_FEATURE_CPU_TOPOLOGY] = cpu_topology,
	[SIFT_FEATURE_NUMA_TOPOLOGY] = numa_topology,
	[SIFT_FEATURE_BRANCH_STACK] = branch_stack,
	[SIFT_FEATURE_PMU_MAPPINGS] = pmu_mappings,
	[SIFT_FEATURE_GROUP_DESC] = groups,
	[SIFT_FEATURE_CLOCKID] = clock_resolution,
	[SIFT_FEATURE_CPU_PMU_CAPS] = cpu_capabilities,
	[SIFT_FEATURE_CLOCK_DATA] = clock_data,
	[SIFT_FEATURE_HYBRID_TOPOLOGY] = hybrid_topology,
};

/* From a list such as "0-3,8-11". */
static uint32_t count_cpus(struct sift_text present)
{
	while (sift_text_seek(&present, ",") || sift_text_seek(&present, "-"))
		continue;
	return sift_min(sift_leading_number(present, sysconf(_SC_NPROCESSORS_CONF) - 1) + 1, SIFT_MAX_CPUS);
}

int sift_features_describe(struct sift_preface *preface, struct sift_event_list *list, char *const *argv,
                           struct sift_error *err)
{
	struct describer d = { .list = list, .argv = argv };
	struct utsname system;
	const char *const strings[SIFT_COUNT(packers)] = {
		[SIFT_FEATURE_HOSTNAME] = system.nodename,
		[SIFT_FEATURE_OSRELEASE] = system.release,
		[SIFT_FEATURE_VERSION] = ("perfsift " SIFT_VERSION),
		[SIFT_FEATURE_ARCH] = system.machine,
	};
	int rc = sift_pmus_load(list, err);

	uname(&system);
	d.cpus = count_cpus(READ(&d, CPUS "/present"));
	for (size_t id = 0; !rc && id < SIFT_COUNT(packers); id++) {
		if (strings[id])
			pack_string(&d, strings[id]);
		if (strings[id] || (packers[id] && packers[id](&d)))
			rc = sift_preface_set_packed(preface, id, &d.p, err);
		sift_packer_take(&d.p);
	}
	if (!rc && (d.no_memory || d.p.out.error))
		rc = sift_no_memory(err);
	sift_packer_free(&d.p);
	sift_arena_free(&d.arena);
	return rc;
}
