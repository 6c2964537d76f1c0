#include "tools/record/events/table.h"

#include "reader/header/attr.h"
#include "tools/record/events/pmu.h"

const struct sift_table sift_attrs_table = {
	"attrs",
	"an event that would be opened",
	SIFT_COLUMNS(
		SIFT_COLUMN("event", TEXT, "its name", .title = "Event"),
		SIFT_COLUMN("pmu", TEXT, "its PMU in sysfs; null if its type alone says it", .title = "PMU"),
		SIFT_COLUMN("type", UINT, "its attr's type", .title = "Type"),
		SIFT_COLUMN("config", HEX, "its attr's config", .title = "Config"),
		SIFT_COLUMN("config1", HEX, "its attr's config1", .title = "Config1"),
		SIFT_COLUMN("config2", HEX, "its attr's config2", .title = "Config2"),
		SIFT_COLUMN("config3", HEX, "its attr's config3", .title = "Config3"),
		SIFT_COLUMN("sample_period", UINT, "events for each sample; null with a frequency",
	                    .title = "Period"),
		SIFT_COLUMN("sample_freq", UINT, "samples a second; null with a period", .title = "Freq"),
		SIFT_COLUMN("leader", TEXT, "the first event of its group; null if it is in none",
	                    .title = "Leader"),
		SIFT_COLUMN("cpu_list", TEXT, "the CPUs that its PMU serves; null for all", .title = "CPUs"),
		SIFT_COLUMN("scale", REAL, "what a count is multiplied by; null for 1", SIFT_HIDDEN),
		SIFT_COLUMN("unit", TEXT, "the unit of a scaled count", SIFT_HIDDEN),
		SIFT_COLUMN("attr", OBJECT, "every field of its attr that is set", SIFT_HIDDEN),
		SIFT_COLUMN("filter", TEXT, "which hits of a tracepoint the kernel keeps; null for all",
	                    SIFT_HIDDEN),
		SIFT_COLUMN("config4", HEX, "its attr's config4", SIFT_HIDDEN),
		SIFT_COLUMN("cgroup", TEXT,
	                    "the directory of the only cgroup in which it counts; null for all",
	                    SIFT_HIDDEN), ),
};

static int put_spec(struct sift_sink *sink, const struct sift_event_spec *spec, const char *leader,
                    struct sift_tree *tree, struct sift_error *err)
{
	bool is_freq = spec->wide.attr.freq;
	struct sift_attr attr = { 0 };
	struct sift_value fields;

	sift_attr_read(&attr, (struct sift_cursor){ .at = (const uint8_t *)&spec->wide,
	                                            .left = spec->wide.attr.size });
	fields = sift_attr_describe(&attr, tree);
	if (tree->failed)
		return sift_no_memory(err);
	return SIFT_ROW(
		sink, err, sift_string(spec->name), sift_string(spec->pmu ? spec->pmu->name : NULL),
		sift_uint(attr.type), sift_hex(attr.config), sift_hex(attr.config1), sift_hex(attr.config2),
		sift_hex(attr.config3), sift_if(!is_freq, sift_uint(attr.sample_period)),
		sift_if(is_freq, sift_uint(attr.sample_period)), sift_string(leader), sift_string(spec->cpus),
		sift_if(spec->scale != 1, sift_real(spec->scale)), sift_string(spec->unit), fields,
		sift_string(spec->filter), sift_hex(attr.config4), sift_string(spec->cgroup));
}

int sift_attrs_put(struct sift_sink *sink, const struct sift_event_list *list, struct sift_error *err)
{
	struct sift_tree tree = { 0 };
	const char *leader = NULL;
	int rc = 0;

	for (size_t i = 0; !rc && i < list->specs.len; i++) {
		const struct sift_event_spec *spec = &list->specs.at[i];

		if (!spec->is_member)
			leader = spec->members ? spec->name : NULL;
		rc = put_spec(sink, spec, leader, &tree, err);
	}
	sift_tree_free(&tree);
	return rc;
}
