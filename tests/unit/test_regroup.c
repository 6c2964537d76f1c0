/* A profile that is regrouped in memory equals one that `report --sort` makes of the file. */
#include "decode/analyses/profile.h"
#include "decode/profile/keys.h"
#include "tests/support/test.h"

#define FILES "--kallsyms fixtures/kallsyms.zst --symbol-path fixtures/load --symfs fixtures"

static const char *quoted(const char *text)
{
	return text ? text_of("\"%s\"", text) : "null";
}

static const char *cell_of(int64_t value)
{
	return value < 0 ? "null" : text_of("%" PRId64, value);
}

static void assert_entry(const struct sift_profile *profile, const struct sift_entry *entry, const char *row)
{
	struct sift_label label = sift_label_of(entry);

	assert_text(field(row, "period"), cell_of(entry->self.period));
	assert_text(field(row, "samples"), cell_of(entry->self.samples));
	assert_text(field(row, "children_period"),
	            cell_of(profile->options.children ? (int64_t)entry->children.period : -1));
	assert_text(field(row, "pid"), cell_of(label.pid));
	assert_text(field(row, "tid"), cell_of(label.tid));
	assert_text(field(row, "cpu"), cell_of(label.cpu));
	assert_text(field(row, "cgroup"), quoted(label.cgroup));
	assert_text(field(row, "dso"), quoted(label.site.dso));
	assert_text(field(row, "sym"), quoted(label.site.sym));
	assert_text(field(row, "srcline"), quoted(label.site.srcline));
	/* One thread's name needs escapes in JSON. */
	if (label.comm && !strchr(label.comm, '"'))
		assert_text(field(row, "comm"), quoted(label.comm));
}

static void assert_regroups(struct sift_profile *profile, const char *path, const struct sift_key *first,
                            const struct sift_key *second)
{
	const char *line = text_of("report -i %s " FILES " -s %s,%s %s", path, first->name, second->name,
	                           profile->options.children ? "" : "--no-children");
	struct rows rows = sift_rows("%s", line);
	struct sift_grouping by = first->reads;
	struct sift_call_tree tree = { 0 };
	struct sift_error err;
	size_t nodes = 0;

	sift_grouping_add(&by, second->reads);
	profile->options.by = by;
	require(!sift_profile_regroup(profile, &err), "%s", err.text);
	assert_number(profile->entries.len, rows.count, "entries");
	for (size_t i = 0; i < rows.count; i++) {
		assert_entry(profile, profile->entries.at[i], rows.at[i]);
		assert_true(sift_call_tree_grow(&tree, profile, profile->entries.at[i],
		                                profile->options.children));
		nodes += tree.nodes.len;
	}
	sift_call_tree_free(&tree);
	if (profile->options.trees)
		assert_number(nodes, sift_rows("%s --table tree", line).count, "nodes");
}

static void assert_every_key_regroups(const char *path, bool children)
{
	struct sift_origin origin = { .open.path = path,
		                      .symbols = { .symfs = "fixtures",
		                                   .kallsyms = "fixtures/kallsyms.zst",
		                                   .paths = (const char *[]){ "fixtures/load" },
		                                   .path_count = 1 },
		                      .max_depth = SIFT_DEFAULT_MAX_DEPTH,
		                      .inlines = true };
	struct sift_profile_options options = { .children = children, .trees = true, .tree_percent = 0.5 };
	struct sift_error err;
	struct sift_pass pass = { &origin, .err = &err };
	size_t count = 0;

	for (; !sift_keys[count].needs_branches; count++)
		sift_grouping_add(&options.later, sift_keys[count].reads);
	sift_pass_add(&pass, &sift_profile_analysis, &options);
	require(!sift_pass_run(&pass), "%s", err.text);
	for (size_t i = 0; i < count; i++) {
		assert_regroups(sift_pass_state(&pass, &sift_profile_analysis), path, &sift_keys[i],
		                &sift_keys[i]);
		assert_regroups(sift_pass_state(&pass, &sift_profile_analysis), path, &sift_keys[i],
		                &sift_keys[(i + 2) % count]);
	}
	sift_pass_free(&pass);
	sift_origin_close(&origin);
}

TEST(self_time_regroups_by_every_key)
{
	assert_every_key_regroups("fixtures/dwarf.data", false);
	assert_every_key_regroups("fixtures/switch-events.data", false);
}

TEST(children_regroup_by_every_key)
{
	assert_every_key_regroups("fixtures/dwarf.data", true);
	assert_every_key_regroups("fixtures/sched-8cpu-callchains.data", true);
}
