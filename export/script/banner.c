#include "export/script/banner.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "reader/base/clock.h"
#include "reader/header/feature.h"

/* The features from here on are newer than the lines that we follow. */
#define FIRST_UNSHOWN SIFT_FEATURE_CPU_DOMAIN_INFO

struct banner {
	struct sift_page *page;
	struct sift_writer *w;
	const struct sift_header *header;
	struct sift_tree tree;
};

static uint64_t number(struct sift_value object, const char *name)
{
	return sift_member(object, name).u;
}

static void put_text(struct banner *b, const char *before, struct sift_value text)
{
	sift_put_string(b->w, before);
	sift_page_name(b->page, b->w, sift_value_text(text));
}

static void put_feature_name(struct banner *b, unsigned id)
{
	for (const char *c = sift_feature_name(id); *c; c++)
		sift_put_char(b->w, *c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
}

static void put_cmdline(struct banner *b, struct sift_value words)
{
	sift_put_string(b->w, "# cmdline : ");
	for (uint32_t i = 0; i < words.len; i++) {
		struct sift_text rest = sift_value_text(words.items[i]);

		while (sift_text_contains(rest, "'")) {
			put_text(b, "", sift_text_value(sift_text_split(&rest, '\'')));
			sift_put_string(b->w, "\\'");
		}
		put_text(b, "", sift_text_value(rest));
		sift_put_char(b->w, ' ');
	}
	sift_put_char(b->w, '\n');
}

static void put_events(struct banner *b, struct sift_value events)
{
	for (uint32_t i = 0; i < events.len && i < b->header->attrs.len; i++) {
		struct sift_value ids = sift_member(events.items[i], "ids");

		put_text(b, "# event : name = ", sift_member(events.items[i], "name"));
		sift_put_string(b->w, ", ");
		for (uint32_t j = 0; j < ids.len; j++)
			sift_putf(b->w, "%s%" PRIu64, j ? ", " : ", id = { ", ids.items[j].u);
		sift_put_string(b->w, ids.len ? " }" : "");
		sift_banner_put_attr(b->page, b->header, b->header->attrs.at[i], &b->tree);
		sift_put_char(b->w, '\n');
	}
}

/* The rest of a line, from a list of objects with a name and the member @key. */
static void put_pairs(struct banner *b, struct sift_value list, const char *equals, const char *key)
{
	for (uint32_t i = 0; i < list.len; i++) {
		put_text(b, i ? ", " : "", sift_member(list.items[i], "name"));
		sift_put_string(b->w, equals);
		sift_put_plain(b->w, sift_member(list.items[i], key));
	}
	sift_put_string(b->w, list.len ? "\n" : "not available\n");
}

static void put_capabilities(struct banner *b, struct sift_value pmu, struct sift_value capabilities)
{
	put_text(b, "# ", pmu);
	sift_put_string(b->w, " pmu capabilities: ");
	put_pairs(b, capabilities, "=", "value");
}

static void put_groups(struct banner *b, struct sift_value groups)
{
	for (uint32_t i = 0; i < groups.len; i++) {
		struct sift_value name = sift_member(groups.items[i], "name");
		uint64_t leader = number(groups.items[i], "leader"),
			 end = sift_min(leader + number(groups.items[i], "members"), b->header->attrs.len);

		if (leader + 1 >= end)
			continue;
		put_text(b, "# group: ", sift_if(!sift_text_is(sift_value_text(name), "{anon_group}"), name));
		for (uint64_t member = leader; member < end; member++)
			put_text(b, member == leader ? "{" : ",",
			         sift_string(b->header->attrs.at[member]->name));
		sift_put_string(b->w, "}\n");
	}
}

static void put_sample_time(struct banner *b, uint64_t first_ns, uint64_t last_ns)
{
	sift_put_string(b->w, "# time of first sample : ");
	sift_put_seconds(b->w, first_ns, 0, 6);
	sift_put_string(b->w, "\n# time of last sample : ");
	sift_put_seconds(b->w, last_ns, 0, 6);
	sift_putf(b->w, "\n# sample duration : %10.3f ms\n", (double)(last_ns - first_ns) / SIFT_MS);
}

static void put_clock_data(struct banner *b, struct sift_value clock)
{
	static const char *const names[] = {
		"realtime", "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai"
	};
	uint64_t id = number(clock, "clockid"), wall_ns = number(clock, "wall_clock_ns");
	const char *name = id < SIFT_COUNT(names) && names[id] ? names[id] : "(not found)";
	char date[SIFT_UTC_SIZE];

	sift_putf(b->w, "# clockid: %s (%" PRIu64 ")\n", name, id);
	sift_putf(b->w, "# reference time: %s = ", sift_format_utc(date, wall_ns, true));
	sift_put_seconds(b->w, wall_ns, 0, 6);
	sift_put_string(b->w, " (TOD) = ");
	sift_put_seconds(b->w, number(clock, "time_ns"), 0, 9);
	sift_putf(b->w, " (%s)\n", name);
}

/* The features whose line is a label and any text that they hold. */
static const char *const labels[FIRST_UNSHOWN] = {
	[SIFT_FEATURE_HOSTNAME] = "# hostname : ",
	[SIFT_FEATURE_OSRELEASE] = "# os release : ",
	[SIFT_FEATURE_VERSION] = "# perf version : ",
	[SIFT_FEATURE_ARCH] = "# arch : ",
	[SIFT_FEATURE_CPUDESC] = "# cpudesc : ",
	[SIFT_FEATURE_CPUID] = "# cpuid : ",
	[SIFT_FEATURE_BRANCH_STACK] = "# contains samples with branch stack",
	[SIFT_FEATURE_AUXTRACE] = "# contains AUX area data (e.g. instruction trace)",
	[SIFT_FEATURE_STAT] = "# contains stat data",
};

static void put_figures(struct banner *b, unsigned id, struct sift_value value)
{
	if (id == SIFT_FEATURE_NRCPUS)
		sift_putf(b->w, "# nrcpus online : %" PRIu64 "\n# nrcpus avail : %" PRIu64 "\n",
		          number(value, "online"), number(value, "available"));
	else if (id == SIFT_FEATURE_TOTAL_MEM)
		sift_putf(b->w, "# total memory : %" PRIu64 " kB\n", number(value, "kb"));
	else if (id == SIFT_FEATURE_CLOCKID)
		sift_putf(b->w, "# clockid frequency: %" PRIu64 " MHz\n",
		          number(value, "resolution_ns") * 1000);
	else if (id == SIFT_FEATURE_DIR_FORMAT)
		sift_putf(b->w, "# directory data version : %" PRIu64 "\n", number(value, "version"));
	else if (id == SIFT_FEATURE_COMPRESSED)
		sift_putf(b->w, "# compressed : %s, level = %" PRIu64 ", ratio = %" PRIu64 "\n",
		          number(value, "type") == 1 ? "Zstd" : "Unknown", number(value, "level"),
		          number(value, "ratio"));
	else if (id == SIFT_FEATURE_SAMPLE_TIME)
		put_sample_time(b, number(value, "first_ns"), number(value, "last_ns"));
	else if (id == SIFT_FEATURE_CLOCK_DATA)
		put_clock_data(b, value);
}

static void put_feature(struct banner *b, unsigned id, struct sift_value value)
{
	switch (id) {
	case SIFT_FEATURE_CMDLINE:
		put_cmdline(b, value);
		break;
	case SIFT_FEATURE_EVENT_DESC:
		put_events(b, sift_member(value, "events"));
		break;
	case SIFT_FEATURE_PMU_MAPPINGS:
		sift_put_string(b->w, "# pmu mappings: ");
		put_pairs(b, value, " = ", "type");
		break;
	case SIFT_FEATURE_GROUP_DESC:
		put_groups(b, value);
		break;
	case SIFT_FEATURE_CPU_PMU_CAPS:
		put_capabilities(b, sift_string("cpu"), value);
		break;
	case SIFT_FEATURE_PMU_CAPS:
		for (uint32_t i = 0; i < value.len; i++)
			put_capabilities(b, sift_member(value.items[i], "pmu"),
			                 sift_member(value.items[i], "caps"));
		break;
	case SIFT_FEATURE_CPU_TOPOLOGY:
	case SIFT_FEATURE_NUMA_TOPOLOGY:
	case SIFT_FEATURE_CACHE:
	case SIFT_FEATURE_MEM_TOPOLOGY:
	case SIFT_FEATURE_HYBRID_TOPOLOGY:
		sift_put_string(b->w, "# ");
		put_feature_name(b, id);
		sift_put_string(b->w, " info available, use -I to display\n");
		break;
	default:
		put_figures(b, id, value);
	}
}

static void put_features(struct banner *b)
{
	for (unsigned id = 1; id < FIRST_UNSHOWN; id++) {
		const struct sift_feature *feature = &b->header->features[id];

		if (feature->present && labels[id]) {
			put_text(b, labels[id], feature->value);
			sift_put_char(b->w, '\n');
		} else if (feature->value.kind != SIFT_NULL) {
			put_feature(b, id, feature->value);
		}
	}
}

static void put_missing_features(struct banner *b)
{
	sift_put_string(b->w, "# missing features: ");
	for (unsigned id = 1; id < FIRST_UNSHOWN; id++) {
		if (!b->header->features[id].present) {
			put_feature_name(b, id);
			sift_put_char(b->w, ' ');
		}
	}
	sift_put_char(b->w, '\n');
}

int sift_banner_put(struct sift_page *page, const struct sift_header *header, const struct sift_part *part,
                    int64_t captured, struct sift_error *err)
{
	struct banner b = { .page = page, .w = page->out, .header = header };
	uint64_t begin = header->is_pipe ? 0 : part->data.begin,
		 end = header->is_pipe ? 0 : sift_max(part->data.claimed_end, begin);
	struct sift_cursor start = sift_cursor_over(part->map, false);
	int version = sift_text_is(sift_take_text(&start, 8), "PERFFILE") ? 0 : 1;
	struct tm tm = { 0 };
	char date[64] = "";
	bool failed;

	/* Dates are in UTC, where perf uses the local time zone. */
	gmtime_r(&(time_t){ captured }, &tm);
	strftime(date, sizeof date, "%a %b %e %T %Y", &tm);
	sift_putf(b.w, "# ========\n# captured on    : %s", date);
	sift_putf(b.w,
	          "\n# header version : %d\n# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
	          "\n# feat offset    : %" PRIu64 "\n",
	          version, begin, end - begin, end);
	if (!header->is_pipe) {
		put_features(&b);
		put_missing_features(&b);
	}
	sift_put_string(b.w, "# ========\n#\n");
	/* A pipe's features are records, and perf shows them when it comes to them. */
	if (header->is_pipe)
		put_features(&b);
	failed = b.tree.failed;
	sift_tree_free(&b.tree);
	return failed ? sift_no_memory(err) : sift_writer_check(b.w, err);
}
