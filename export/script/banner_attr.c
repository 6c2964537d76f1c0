/* An attr in the words of perf's header. */
#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/script/banner.h"

#define NAME_OF(names, index) ((index) < SIFT_COUNT(names) ? (names)[index] : NULL)

static void put_cache_config(struct sift_writer *w, uint64_t config)
{
	static const char *const caches[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" };
	static const char *const ops[] = { "READ", "WRITE", "PREFETCH" };
	static const char *const results[] = { "ACCESS", "MISS" };
	const char *cache = NAME_OF(caches, config & 0xff), *op = NAME_OF(ops, config >> 8 & 0xff),
		   *result = NAME_OF(results, config >> 16 & 0xff);

	if (cache && op && result)
		sift_putf(w,
		          " (PERF_COUNT_HW_CACHE_RESULT_%s | PERF_COUNT_HW_CACHE_OP_%s | "
		          "PERF_COUNT_HW_CACHE_%s)",
		          result, op, cache);
}

static void put_config(struct sift_page *page, const struct sift_attr *attr)
{
	/* clang-format off */
	static const char *const hardware[] = {
		"CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES", "CACHE_MISSES", "BRANCH_INSTRUCTIONS",
		"BRANCH_MISSES", "BUS_CYCLES", "STALLED_CYCLES_FRONTEND", "STALLED_CYCLES_BACKEND",
		"REF_CPU_CYCLES",
	};
	static const char *const software[] = {
		"CPU_CLOCK", "TASK_CLOCK", "PAGE_FAULTS", "CONTEXT_SWITCHES", "CPU_MIGRATIONS",
		"PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS", "EMULATION_FAULTS", "DUMMY",
		"BPF_OUTPUT", "CGROUP_SWITCHES",
	};
	/* clang-format on */
	struct sift_writer *w = page->out;

	sift_putf(w, ", config = %#" PRIx64, attr->config);
	if (attr->type == SIFT_TYPE_HARDWARE && attr->config < SIFT_COUNT(hardware)) {
		sift_putf(w, " (PERF_COUNT_HW_%s)", hardware[attr->config]);
	} else if (attr->type == SIFT_TYPE_SOFTWARE && attr->config < SIFT_COUNT(software)) {
		sift_putf(w, " (PERF_COUNT_SW_%s)", software[attr->config]);
	} else if (attr->type == SIFT_TYPE_HW_CACHE) {
		put_cache_config(w, attr->config);
	} else if (attr->tracepoint) {
		sift_put_string(w, " (");
		sift_page_name(page, w, sift_text_of(attr->tracepoint->system));
		sift_put_char(w, ':');
		sift_page_name(page, w, sift_text_of(attr->tracepoint->name));
		sift_put_char(w, ')');
	}
}

/* perf names a PMU as the machine that it runs on does. We ask the recording. */
static void put_type(struct sift_page *page, const struct sift_header *header, uint64_t type)
{
	static const char *const types[] = { "PERF_TYPE_HARDWARE", "software",      "tracepoint",
		                             "PERF_TYPE_HW_CACHE", "PERF_TYPE_RAW", "breakpoint" };
	struct sift_text name = sift_header_pmu_name(header, type);

	if (!name.len && type < SIFT_COUNT(types))
		name = sift_text_of(types[type]);
	sift_putf(page->out, ", type = %" PRIu64 "%s", type, name.len ? " (" : "");
	sift_page_name(page, page->out, name);
	sift_put_string(page->out, name.len ? ")" : "");
}

/* perf names both members of a union. */
static const char *perfs_name(const char *name)
{
	static const char *const unions[] = { "{ sample_period, sample_freq }",
		                              "{ wakeup_events, wakeup_watermark }", "{ bp_addr, config1 }",
		                              "{ bp_len, config2 }" };

	for (size_t i = 0; i < SIFT_COUNT(unions); i++) {
		const char *at = strstr(unions[i], name);

		if (at && at[-1] == ' ' && strchr(", ", at[strlen(name)]))
			return unions[i];
	}
	return name;
}

void sift_banner_put_attr(struct sift_page *page, const struct sift_header *header,
                          const struct sift_attr *attr, struct sift_tree *tree)
{
	struct sift_value fields = sift_attr_describe(attr, tree);

	for (uint32_t i = 0; !tree->failed && i < fields.len; i++) {
		const struct sift_member *field = &fields.members[i];

		if (!strcmp(field->name, "type")) {
			put_type(page, header, attr->type);
		} else if (!strcmp(field->name, "config")) {
			put_config(page, attr);
		} else {
			sift_putf(page->out, ", %s = ", perfs_name(field->name));
			sift_put_plain(page->out, field->value);
		}
	}
}
