#include "reader/header/feature.h"

#include "reader/base/abi.h"
#include "reader/base/text.h"

#define STRINGS(name) ITEM_LIST(name, 4, ITEM_STRING(NULL))
#define CAPS(name) ITEM_LIST(name, 4, ITEM_STRING("name"), ITEM_STRING("value"))

void sift_build_id_describe(struct sift_cursor *body, uint16_t misc, struct sift_tree *tree)
{
	int32_t pid = sift_take_u32(body);
	struct sift_bytes id = sift_take(body, 20);
	uint8_t size = sift_take_u8(body);

	if (misc & SIFT_MISC_BUILD_ID_SIZE)
		id.len = sift_min(id.len, size);
	sift_take(body, 3);
	sift_tree_add(tree, "pid", sift_int(pid));
	sift_tree_add(tree, "cpumode", sift_uint(misc & SIFT_MISC_CPUMODE));
	sift_tree_add(tree, "build_id", sift_blob(id));
	sift_tree_add(tree, "filename", sift_text_value(sift_take_text(body, body->left)));
}

static void build_id(struct sift_cursor *c, struct sift_tree *tree)
{
	struct sift_cursor body;
	uint16_t misc;

	sift_take_u32(c);
	misc = sift_take_u16(c);
	body = sift_take_cursor(c, (uint64_t)sift_take_u16(c) - SIFT_RECORD_HEADER_SIZE);
	sift_build_id_describe(&body, misc, tree);
	c->overrun |= body.overrun;
}

static void event_descriptions(struct sift_cursor *c, struct sift_tree *tree)
{
	uint32_t count = sift_take_u32(c), attr_size = sift_take_u32(c);
	size_t events = sift_tree_begin(tree);

	for (; count && !c->overrun; count--) {
		size_t event = sift_tree_begin(tree);
		uint32_t ids;

		sift_take(c, attr_size);
		ids = sift_take_u32(c);
		sift_layout_add(c, tree, SIFT_LAYOUT(ITEM_STRING("name")));
		sift_tree_add(tree, "ids", sift_layout_repeat(c, tree, SIFT_LAYOUT(ITEM_U64(NULL)), ids));
		sift_tree_add(tree, NULL, sift_tree_object(tree, event));
	}
	sift_tree_add(tree, "events", sift_tree_list(tree, events));
}

static void memory_blocks(struct sift_cursor *c, struct sift_tree *tree)
{
	uint64_t bits = sift_take_u64(c);

	sift_tree_add(tree, "blocks", sift_layout_bitmap(c, tree, bits / 64 + (bits % 64 ? 1 : 0), 8));
}

/* perf writes the count and the entries. simpleperf writes only the entries. */
static void aux_index(struct sift_cursor *c, struct sift_tree *tree)
{
	const struct sift_item *entries =
		SIFT_LAYOUT(ITEM_LIST("records", 0, ITEM_U64("offset"), ITEM_U64("size")));

	sift_take(c, c->left % 16);
	sift_layout_add(c, tree, entries);
}

/* A struct bpf_prog_info and the arrays that it points to. */
static void bpf_program(struct sift_cursor *c, struct sift_tree *tree)
{
	uint32_t info_size = sift_take_u32(c), arrays_size = sift_take_u32(c);
	struct sift_cursor info;

	sift_take_u64(c);
	info = sift_take_cursor(c, info_size);
	sift_take(c, arrays_size);
	sift_layout_add(&info, tree,
	                SIFT_LAYOUT(ITEM_U32("type"), ITEM_U32("id"), ITEM_SKIP(8), ITEM_U32("jited_size"),
	                            ITEM_SKIP(44), ITEM_TEXT("name", 16)));
}

static void sized_data(struct sift_cursor *c, struct sift_tree *tree)
{
	sift_tree_add(tree, "size", sift_uint(sift_take(c, sift_take_u32(c)).len));
}

/* Domains have names from schedstat version 17. */
static void cpu_domains(struct sift_cursor *c, struct sift_tree *tree)
{
	uint32_t version = sift_take_u32(c);
	const struct sift_item *named =
		SIFT_LAYOUT(ITEM_LIST("cpus", 0, ITEM_U32("cpu"),
	                              ITEM_LIST("domains", 4, ITEM_U32("domain"), ITEM_STRING("name"),
	                                        ITEM_STRING("cpumask"), ITEM_STRING("cpus"))));
	const struct sift_item *nameless = SIFT_LAYOUT(ITEM_LIST(
		"cpus", 0, ITEM_U32("cpu"),
		ITEM_LIST("domains", 4, ITEM_U32("domain"), ITEM_STRING("cpumask"), ITEM_STRING("cpus"))));

	sift_tree_add(tree, "schedstat_version", sift_uint(version));
	sift_tree_add(tree, "max_domains", sift_uint(sift_take_u32(c)));
	sift_layout_add(c, tree, version >= 17 ? named : nameless);
}

static void keys_and_values(struct sift_cursor *c, struct sift_tree *tree)
{
	while (c->left) {
		const char *key = sift_tree_keep(tree, sift_take_string(c));

		sift_tree_add(tree, key, sift_text_value(sift_take_string(c)));
	}
}

/* The topology has grown twice. s390 once wrote more per CPU, so a tail that does not fit is no error. */
static struct sift_value cpu_topology(struct sift_cursor *c, uint64_t cpus, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);
	struct sift_value value;
	struct sift_cursor tail;

	sift_layout_add(c, tree, SIFT_LAYOUT(STRINGS("sockets"), STRINGS("threads")));
	tail = *c;
	value = sift_layout_repeat(&tail, tree, SIFT_LAYOUT(ITEM_S32("core"), ITEM_S32("socket")), cpus);
	if (cpus && !tail.overrun)
		sift_tree_add(tree, "cpus", value);
	value = sift_layout_read(&tail, tree, SIFT_LAYOUT(STRINGS(NULL)));
	if (value.len && !tail.overrun)
		sift_tree_add(tree, "dies", value);
	return sift_tree_object(tree, begin);
}

/* hiperf writes one string where perf has a list. Its size is too large to be a count of strings. */
static bool is_one_string(struct sift_cursor c)
{
	uint32_t size = sift_take_u32(&c);

	return size && size == c.left;
}

static struct sift_value words_of_string(struct sift_cursor *c, struct sift_tree *tree)
{
	struct sift_text line = sift_text_trim(sift_take_text(c, sift_take_u32(c)));
	size_t begin = sift_tree_begin(tree);

	while (line.len) {
		struct sift_text word = sift_text_split(&line, ' ');

		if (word.len)
			sift_tree_add(tree, NULL, sift_text_value(word));
	}
	return sift_tree_list(tree, begin);
}

/* A feature with no layout is opaque. */
static const struct {
	const char *name;
	const struct sift_item *layout;
} features[SIFT_FEATURE_LIMIT] = {
	[SIFT_FEATURE_TRACING_DATA] = { "tracing_data", NULL },
	[SIFT_FEATURE_BUILD_ID] = { "build_id", SIFT_LAYOUT(ITEM_LIST(NULL, 0, ITEM_CUSTOM(build_id))) },
	[SIFT_FEATURE_HOSTNAME] = { "hostname", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_OSRELEASE] = { "osrelease", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_VERSION] = { "version", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_ARCH] = { "arch", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_NRCPUS] = { "nrcpus", SIFT_LAYOUT(ITEM_U32("available"), ITEM_U32("online")) },
	[SIFT_FEATURE_CPUDESC] = { "cpudesc", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_CPUID] = { "cpuid", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_TOTAL_MEM] = { "total_mem", SIFT_LAYOUT(ITEM_U64("kb")) },
	[SIFT_FEATURE_CMDLINE] = { "cmdline", SIFT_LAYOUT(STRINGS(NULL)) },
	[SIFT_FEATURE_EVENT_DESC] = { "event_desc", SIFT_LAYOUT(ITEM_CUSTOM(event_descriptions)) },
	[SIFT_FEATURE_CPU_TOPOLOGY] = { "cpu_topology", NULL },
	[SIFT_FEATURE_NUMA_TOPOLOGY] = { "numa_topology",
	                                 SIFT_LAYOUT(ITEM_LIST(NULL, 4, ITEM_U32("node"),
	                                                       ITEM_U64("total_kb"), ITEM_U64("free_kb"),
	                                                       ITEM_STRING("cpus"))) },
	[SIFT_FEATURE_BRANCH_STACK] = { "branch_stack", NULL },
	[SIFT_FEATURE_PMU_MAPPINGS] = { "pmu_mappings", SIFT_LAYOUT(ITEM_LIST(NULL, 4, ITEM_U32("type"),
	                                                                      ITEM_STRING("name"))) },
	[SIFT_FEATURE_GROUP_DESC] = { "group_desc",
	                              SIFT_LAYOUT(ITEM_LIST(NULL, 4, ITEM_STRING("name"), ITEM_U32("leader"),
	                                                    ITEM_U32("members"))) },
	[SIFT_FEATURE_AUXTRACE] = { "auxtrace", SIFT_LAYOUT(ITEM_CUSTOM(aux_index)) },
	[SIFT_FEATURE_STAT] = { "stat", NULL },
	[SIFT_FEATURE_CACHE] = { "cache", SIFT_LAYOUT(ITEM_U32("version"),
	                                              ITEM_LIST("caches", 4, ITEM_U32("level"),
	                                                        ITEM_U32("line_size"), ITEM_U32("sets"),
	                                                        ITEM_U32("ways"), ITEM_STRING("type"),
	                                                        ITEM_STRING("size"), ITEM_STRING("cpus"))) },
	[SIFT_FEATURE_SAMPLE_TIME] = { "sample_time",
	                               SIFT_LAYOUT(ITEM_U64("first_ns"), ITEM_U64("last_ns")) },
	[SIFT_FEATURE_MEM_TOPOLOGY] = { "mem_topology",
	                                SIFT_LAYOUT(ITEM_U64("version"), ITEM_U64("block_size"),
	                                            ITEM_LIST("nodes", 8, ITEM_U64("node"), ITEM_SKIP(8),
	                                                      ITEM_CUSTOM(memory_blocks))) },
	[SIFT_FEATURE_CLOCKID] = { "clockid", SIFT_LAYOUT(ITEM_U64("resolution_ns")) },
	[SIFT_FEATURE_DIR_FORMAT] = { "dir_format", SIFT_LAYOUT(ITEM_U64("version")) },
	[SIFT_FEATURE_BPF_PROG_INFO] = { "bpf_prog_info",
	                                 SIFT_LAYOUT(ITEM_LIST(NULL, 4, ITEM_CUSTOM(bpf_program))) },
	[SIFT_FEATURE_BPF_BTF] = { "bpf_btf",
	                           SIFT_LAYOUT(ITEM_LIST(NULL, 4, ITEM_U32("id"), ITEM_CUSTOM(sized_data))) },
	[SIFT_FEATURE_COMPRESSED] = { "compressed",
	                              SIFT_LAYOUT(ITEM_U32("version"), ITEM_U32("type"), ITEM_U32("level"),
	                                          ITEM_U32("ratio"), ITEM_U32("mmap_len")) },
	[SIFT_FEATURE_CPU_PMU_CAPS] = { "cpu_pmu_caps", SIFT_LAYOUT(CAPS(NULL)) },
	[SIFT_FEATURE_CLOCK_DATA] = { "clock_data",
	                              SIFT_LAYOUT(ITEM_U32("version"), ITEM_U32("clockid"),
	                                          ITEM_U64("wall_clock_ns"), ITEM_U64("time_ns")) },
	[SIFT_FEATURE_HYBRID_TOPOLOGY] = { "hybrid_topology",
	                                   SIFT_LAYOUT(ITEM_LIST(NULL, 4, ITEM_STRING("pmu"),
	                                                         ITEM_STRING("cpus"))) },
	[SIFT_FEATURE_PMU_CAPS] = { "pmu_caps",
	                            SIFT_LAYOUT(ITEM_LIST(NULL, 4, CAPS("caps"), ITEM_STRING("pmu"))) },
	[SIFT_FEATURE_CPU_DOMAIN_INFO] = { "cpu_domain_info", SIFT_LAYOUT(ITEM_CUSTOM(cpu_domains)) },
	[SIFT_FEATURE_E_MACHINE] = { "e_machine",
	                             SIFT_LAYOUT(ITEM_U32("machine"), ITEM_OPTIONAL, ITEM_HEX("flags", 4)) },
	[SIFT_FEATURE_CLN_SIZE] = { "cln_size", SIFT_LAYOUT(ITEM_U32("bytes")) },
	[SIFT_FEATURE_SIMPLEPERF_FILE] = { "simpleperf_file", NULL },
	[SIFT_FEATURE_SIMPLEPERF_META_INFO] = { "simpleperf_meta_info",
	                                        SIFT_LAYOUT(ITEM_CUSTOM(keys_and_values)) },
	[SIFT_FEATURE_SIMPLEPERF_DEBUG_UNWIND] = { "simpleperf_debug_unwind", NULL },
	[SIFT_FEATURE_SIMPLEPERF_DEBUG_UNWIND_FILE] = { "simpleperf_debug_unwind_file", NULL },
	[SIFT_FEATURE_SIMPLEPERF_FILE2] = { "simpleperf_file2", NULL },
	[SIFT_FEATURE_SIMPLEPERF_ETM_BRANCH_LIST] = { "simpleperf_etm_branch_list", NULL },
	[SIFT_FEATURE_SIMPLEPERF_INIT_MAP] = { "simpleperf_init_map", NULL },
	[SIFT_FEATURE_HIPERF_SYMBOLS] = { "hiperf_symbols", NULL },
	[SIFT_FEATURE_HIPERF_WORKLOAD] = { "hiperf_workload", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_HIPERF_RECORD_TIME] = { "hiperf_record_time", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_HIPERF_CPU_OFF] = { "hiperf_cpu_off", NULL },
	[SIFT_FEATURE_HIPERF_DEVHOST] = { "hiperf_devhost", SIFT_LAYOUT(ITEM_STRING(NULL)) },
	[SIFT_FEATURE_HIPERF_STACKS] = { "hiperf_stacks", NULL },
	[SIFT_FEATURE_HIPERF_ADD_COUNTER] = { "hiperf_add_counter", SIFT_LAYOUT(ITEM_STRING(NULL)) },
};

const char *sift_feature_name(uint64_t id)
{
	return id < SIFT_FEATURE_LIMIT ? features[id].name : NULL;
}

bool sift_feature_is_opaque(uint64_t id)
{
	return !features[id].layout && id != SIFT_FEATURE_CPU_TOPOLOGY;
}

struct sift_value sift_feature_read(uint64_t id, struct sift_cursor *c, uint64_t cpus, struct sift_tree *tree)
{
	if (id == SIFT_FEATURE_CPU_TOPOLOGY)
		return cpu_topology(c, cpus, tree);
	if (id == SIFT_FEATURE_CMDLINE && is_one_string(*c))
		return words_of_string(c, tree);
	return sift_layout_read(c, tree, features[id].layout);
}
