#include "reader/record/describe.h"

#include "reader/header/feature.h"
#include "reader/header/header_records.h"
#include "reader/record/memo.h"

static void describe_comm(const struct sift_event *event, struct sift_tree *tree)
{
	sift_tree_add(tree, "pid", sift_int(event->comm.pid));
	sift_tree_add(tree, "tid", sift_int(event->comm.tid));
	sift_tree_add(tree, "comm", sift_text_value(event->comm.name));
	sift_tree_add(tree, "exec", sift_bool(event->frame.misc & SIFT_MISC_COMM_EXEC));
}

static void describe_lineage(const struct sift_event *event, struct sift_tree *tree)
{
	sift_tree_add(tree, "pid", sift_int(event->lineage.pid));
	sift_tree_add(tree, "tid", sift_int(event->lineage.tid));
	sift_tree_add(tree, "ppid", sift_int(event->lineage.parent_pid));
	sift_tree_add(tree, "ptid", sift_int(event->lineage.parent_tid));
}

static void describe_mmap(const struct sift_event *event, struct sift_tree *tree)
{
	const struct sift_mmap *map = &event->mmap;

	sift_tree_add(tree, "pid", sift_int(map->pid));
	sift_tree_add(tree, "tid", sift_int(map->tid));
	sift_tree_add(tree, "addr", sift_hex(map->start));
	sift_tree_add(tree, "len", sift_hex(map->len));
	sift_tree_add(tree, "pgoff", sift_hex(map->pgoff));
	if (event->frame.type == SIFT_RECORD_MMAP2) {
		if (event->frame.misc & SIFT_MISC_MMAP_BUILD_ID) {
			sift_tree_add(tree, "build_id", sift_blob(map->build_id));
		} else {
			sift_tree_add(tree, "maj", sift_uint(map->major));
			sift_tree_add(tree, "min", sift_uint(map->minor));
			sift_tree_add(tree, "ino", sift_uint(map->inode));
			sift_tree_add(tree, "ino_generation", sift_uint(map->inode_generation));
		}
		sift_tree_add(tree, "prot", sift_hex(map->prot));
		sift_tree_add(tree, "flags", sift_hex(map->flags));
	}
	sift_tree_add(tree, "filename", sift_text_value(map->path));
}

static void describe_switch(const struct sift_event *event, struct sift_tree *tree)
{
	const struct sift_switch *sw = &event->context_switch;

	sift_tree_add(tree, "out", sift_bool(sw->out));
	sift_tree_add(tree, "preempted", sift_bool(sw->preempted));
	if (event->frame.type == SIFT_RECORD_SWITCH_CPU_WIDE) {
		sift_tree_add(tree, sw->out ? "next_pid" : "prev_pid", sift_int(sw->other_pid));
		sift_tree_add(tree, sw->out ? "next_tid" : "prev_tid", sift_int(sw->other_tid));
	}
}

static void describe_read(const struct sift_event *event, struct sift_tree *tree)
{
	uint64_t format = event->attr ? event->attr->read_format : 0;
	struct sift_cursor c = event->body;
	struct sift_counters counters;

	sift_layout_add(&c, tree, SIFT_LAYOUT(ITEM_S32("pid"), ITEM_S32("tid")));
	counters = sift_take_counters(&c, format);
	sift_counters_describe(&counters, format, tree);
}

static void describe_build_id(const struct sift_event *event, struct sift_tree *tree)
{
	struct sift_cursor c = event->body;

	sift_build_id_describe(&c, event->frame.misc, tree);
}

static void attr_and_ids(struct sift_cursor *c, struct sift_tree *tree)
{
	struct sift_attr attr;

	sift_attr_read(&attr, sift_take_attr(c));
	sift_tree_add(tree, "attr", sift_attr_describe(&attr, tree));
	sift_layout_add(c, tree, SIFT_LAYOUT(ITEM_LIST("ids", 0, ITEM_U64(NULL))));
}

static void feature(struct sift_cursor *c, struct sift_tree *tree)
{
	uint64_t id = sift_take_u64(c);
	const char *name = sift_feature_name(id);

	sift_tree_add(tree, "feature", sift_uint(id));
	sift_tree_add(tree, "name", sift_string(name));
	if (name && c->left && !sift_feature_is_opaque(id))
		sift_tree_add(tree, "value", sift_feature_read(id, c, 0, tree));
}

static void poked_bytes(struct sift_cursor *c, struct sift_tree *tree)
{
	uint16_t old_len = sift_take_u16(c), new_len = sift_take_u16(c);

	sift_tree_add(tree, "old", sift_blob(sift_take(c, old_len)));
	sift_tree_add(tree, "new", sift_blob(sift_take(c, new_len)));
}

static void bpf_tag(struct sift_cursor *c, struct sift_tree *tree)
{
	sift_tree_add(tree, "tag", sift_blob(sift_take(c, 8)));
}

static void cpu_map(struct sift_cursor *c, struct sift_tree *tree)
{
	enum {
		LIST,
		MASK,
		RANGE
	};
	uint16_t form = sift_take_u16(c), words, word_size;

	switch (form) {
	case LIST:
		sift_layout_add(c, tree, SIFT_LAYOUT(ITEM_LIST("cpus", 2, SIFT_ITEM(NULL, INT, 2))));
		break;
	case MASK:
		words = sift_take_u16(c);
		word_size = sift_take_u16(c) == 4 ? 4 : 8;
		sift_take(c, word_size - 4);
		sift_tree_add(tree, "cpus", sift_layout_bitmap(c, tree, words, word_size));
		break;
	case RANGE:
		sift_layout_add(c, tree,
		                SIFT_LAYOUT(ITEM_U8("any_cpu"), ITEM_SKIP(1), ITEM_U16("first_cpu"),
		                            ITEM_U16("last_cpu")));
		break;
	default:
		sift_tree_add(tree, "form", sift_uint(form));
	}
}

static void event_update(struct sift_cursor *c, struct sift_tree *tree)
{
	enum {
		UNIT,
		SCALE,
		NAME,
		CPUS
	};
	uint64_t what = sift_take_u64(c);

	sift_tree_add(tree, "id", sift_uint(sift_take_u64(c)));
	if (what == UNIT || what == NAME)
		sift_tree_add(tree, what == UNIT ? "unit" : "name",
		              sift_text_value(sift_take_text(c, c->left)));
	else if (what == SCALE)
		sift_tree_add(tree, "scale", (struct sift_value){ .kind = SIFT_REAL, .u = sift_take_u64(c) });
	else if (what == CPUS)
		cpu_map(c, tree);
}

static void data_size(struct sift_cursor *c, struct sift_tree *tree)
{
	sift_tree_add(tree, "data_size", sift_uint(sift_take(c, c->left).len));
}

#define THROTTLING SIFT_LAYOUT(ITEM_U64("time"), ITEM_U64("id"), ITEM_U64("stream_id"))
#define SCHEDSTAT ITEM_U64("timestamp"), ITEM_U32("cpu"), ITEM_U16("version")
#define OPAQUE SIFT_LAYOUT(ITEM_CUSTOM(data_size))
#define TYPED(type, function) [SIFT_RECORD_##type] = { .name = #type, .describe = (function) }
#define LAID_OUT(type, ...) [SIFT_RECORD_##type] = { .name = #type, .layout = (__VA_ARGS__) }
#define SIMPLEPERF(type, ...)            \
	[SIFT_RECORD_SIMPLEPERF_##type - \
		SIFT_RECORD_FIRST_SIMPLEPERF] = { .name = "SIMPLEPERF_" #type, .layout = (__VA_ARGS__) }

struct record_kind {
	const char *name;
	void (*describe)(const struct sift_event *event, struct sift_tree *tree);
	const struct sift_item *layout;
};

static const struct record_kind perf_kinds[] = {
	TYPED(MMAP, describe_mmap),
	LAID_OUT(LOST, SIFT_LAYOUT(ITEM_U64("id"), ITEM_U64("lost"))),
	TYPED(COMM, describe_comm),
	TYPED(EXIT, describe_lineage),
	LAID_OUT(THROTTLE, THROTTLING),
	LAID_OUT(UNTHROTTLE, THROTTLING),
	TYPED(FORK, describe_lineage),
	TYPED(READ, describe_read),
	TYPED(SAMPLE, sift_sample_describe),
	TYPED(MMAP2, describe_mmap),
	LAID_OUT(AUX, SIFT_LAYOUT(ITEM_HEX("aux_offset", 8), ITEM_U64("aux_size"), ITEM_HEX("flags", 8))),
	LAID_OUT(ITRACE_START, SIFT_LAYOUT(ITEM_S32("pid"), ITEM_S32("tid"))),
	LAID_OUT(LOST_SAMPLES, SIFT_LAYOUT(ITEM_U64("lost"))),
	TYPED(SWITCH, describe_switch),
	TYPED(SWITCH_CPU_WIDE, describe_switch),
	LAID_OUT(NAMESPACES, SIFT_LAYOUT(ITEM_S32("pid"), ITEM_S32("tid"),
	                                 ITEM_LIST("namespaces", 8, ITEM_U64("dev"), ITEM_U64("inode")))),
	LAID_OUT(KSYMBOL, SIFT_LAYOUT(ITEM_HEX("addr", 8), ITEM_U32("len"), ITEM_U16("ksym_type"),
	                              ITEM_HEX("flags", 2), ITEM_TEXT("name", 0))),
	LAID_OUT(BPF_EVENT,
	         SIFT_LAYOUT(ITEM_U16("type"), ITEM_HEX("flags", 2), ITEM_U32("id"), ITEM_CUSTOM(bpf_tag))),
	LAID_OUT(CGROUP, SIFT_LAYOUT(ITEM_U64("id"), ITEM_TEXT("path", 0))),
	LAID_OUT(TEXT_POKE, SIFT_LAYOUT(ITEM_HEX("addr", 8), ITEM_CUSTOM(poked_bytes))),
	LAID_OUT(AUX_OUTPUT_HW_ID, SIFT_LAYOUT(ITEM_HEX("hw_id", 8))),
	LAID_OUT(CALLCHAIN_DEFERRED,
	         SIFT_LAYOUT(ITEM_HEX("cookie", 8), ITEM_LIST("callchain", 8, ITEM_HEX(NULL, 8)))),

	LAID_OUT(ATTR, SIFT_LAYOUT(ITEM_CUSTOM(attr_and_ids))),
	LAID_OUT(EVENT_TYPE, SIFT_LAYOUT(ITEM_HEX("config", 8), ITEM_TEXT("name", 0))),
	LAID_OUT(TRACING_DATA, SIFT_LAYOUT(ITEM_U32("data_size"))),
	TYPED(BUILD_ID, describe_build_id),
	TYPED(FINISHED_ROUND, NULL),
	LAID_OUT(ID_INDEX, SIFT_LAYOUT(ITEM_LIST("ids", 8, ITEM_U64("id"), ITEM_U64("idx"), ITEM_S64("cpu"),
	                                         ITEM_S64("tid")),
	                               ITEM_OPTIONAL,
	                               ITEM_LIST("guests", 0, ITEM_S64("machine_pid"), ITEM_S64("vcpu")))),
	LAID_OUT(AUXTRACE_INFO,
	         SIFT_LAYOUT(ITEM_U32("type"), ITEM_SKIP(4), ITEM_LIST("private", 0, ITEM_HEX(NULL, 8)))),
	LAID_OUT(AUXTRACE,
	         SIFT_LAYOUT(ITEM_U64("data_size"), ITEM_HEX("aux_offset", 8), ITEM_HEX("reference", 8),
	                     ITEM_U32("idx"), ITEM_S32("tid"), ITEM_S32("cpu"))),
	LAID_OUT(AUXTRACE_ERROR, SIFT_LAYOUT(ITEM_U32("type"), ITEM_U32("code"), ITEM_S32("cpu"),
	                                     ITEM_S32("pid"), ITEM_S32("tid"), ITEM_U32("fmt"),
	                                     ITEM_HEX("ip", 8), ITEM_U64("time"), ITEM_TEXT("message", 0))),
	LAID_OUT(THREAD_MAP, SIFT_LAYOUT(ITEM_LIST("threads", 8, ITEM_S64("tid"), ITEM_TEXT("comm", 16)))),
	LAID_OUT(CPU_MAP, SIFT_LAYOUT(ITEM_CUSTOM(cpu_map))),
	LAID_OUT(STAT_CONFIG, SIFT_LAYOUT(ITEM_LIST("terms", 8, ITEM_U64("tag"), ITEM_U64("value")))),
	LAID_OUT(STAT, SIFT_LAYOUT(ITEM_U64("id"), ITEM_S32("cpu"), ITEM_S32("thread"), ITEM_U64("value"),
	                           ITEM_U64("time_enabled"), ITEM_U64("time_running"))),
	LAID_OUT(STAT_ROUND, SIFT_LAYOUT(ITEM_U64("type"), ITEM_U64("time"))),
	LAID_OUT(EVENT_UPDATE, SIFT_LAYOUT(ITEM_CUSTOM(event_update))),
	LAID_OUT(TIME_CONV, SIFT_LAYOUT(ITEM_U64("time_shift"), ITEM_U64("time_mult"), ITEM_U64("time_zero"),
	                                ITEM_OPTIONAL, ITEM_U64("time_cycles"), ITEM_HEX("time_mask", 8),
	                                ITEM_U8("cap_user_time_zero"), ITEM_U8("cap_user_time_short"))),
	LAID_OUT(FEATURE, SIFT_LAYOUT(ITEM_CUSTOM(feature))),
	LAID_OUT(COMPRESSED, OPAQUE),
	TYPED(FINISHED_INIT, NULL),
	LAID_OUT(COMPRESSED2, SIFT_LAYOUT(ITEM_U64("data_size"))),
	LAID_OUT(BPF_METADATA,
	         SIFT_LAYOUT(ITEM_TEXT("program", 512),
	                     ITEM_LIST("entries", 8, ITEM_TEXT("key", 64), ITEM_TEXT("value", 256)))),
	LAID_OUT(SCHEDSTAT_CPU,
	         SIFT_LAYOUT(SCHEDSTAT, ITEM_SKIP(2), ITEM_U32("yld_count"), ITEM_SKIP(4),
	                     ITEM_U32("sched_count"), ITEM_U32("sched_goidle"), ITEM_U32("ttwu_count"),
	                     ITEM_U32("ttwu_local"), ITEM_U64("rq_cpu_time"), ITEM_U64("run_delay"),
	                     ITEM_U64("pcount"))),
	/* The counters are those of a domain's line in /proc/schedstat, which differ by version. */
	LAID_OUT(SCHEDSTAT_DOMAIN,
	         SIFT_LAYOUT(SCHEDSTAT, ITEM_U16("domain"), ITEM_LIST("counters", 0, ITEM_U32(NULL)))),
};

static void dso_address(struct sift_cursor *c, struct sift_tree *tree)
{
	sift_tree_add(tree, "min_vaddr",
	              sift_dso_record_is_short(*c) ? sift_null() : sift_hex(sift_take_u64(c)));
}

static const struct record_kind simpleperf_kinds[] = {
	SIMPLEPERF(KERNEL_SYMBOL, SIFT_LAYOUT(ITEM_U32("data_size"))),
	SIMPLEPERF(DSO, SIFT_LAYOUT(ITEM_U64("dso_type"), ITEM_U64("dso_id"), ITEM_CUSTOM(dso_address),
	                            ITEM_TEXT("filename", 0))),
	SIMPLEPERF(SYMBOL, SIFT_LAYOUT(ITEM_HEX("addr", 8), ITEM_U64("len"), ITEM_U64("dso_id"),
	                               ITEM_TEXT("name", 0))),
	SIMPLEPERF(SPLIT, OPAQUE),
	SIMPLEPERF(SPLIT_END, NULL),
	SIMPLEPERF(EVENT_ID, SIFT_LAYOUT(ITEM_LIST("ids", 8, ITEM_U64("attr"), ITEM_U64("id")))),
	SIMPLEPERF(CALLCHAIN, SIFT_LAYOUT(ITEM_S32("pid"), ITEM_S32("tid"), ITEM_U64("chain_type"),
	                                  ITEM_U64("time"), ITEM_LIST("callchain", 8, ITEM_HEX(NULL, 8)))),
	SIMPLEPERF(UNWINDING_RESULT, OPAQUE),
	SIMPLEPERF(TRACING_DATA, SIFT_LAYOUT(ITEM_U32("data_size"))),
	SIMPLEPERF(DEBUG, SIFT_LAYOUT(ITEM_U64("time"), ITEM_TEXT("message", 0))),
};

static const struct record_kind unknown_kind = { .layout = OPAQUE };

static const struct record_kind *kind_of(uint32_t type)
{
	const struct record_kind *kind = NULL;

	if (type < SIFT_COUNT(perf_kinds))
		kind = &perf_kinds[type];
	else if (type - SIFT_RECORD_FIRST_SIMPLEPERF < SIFT_COUNT(simpleperf_kinds))
		kind = &simpleperf_kinds[type - SIFT_RECORD_FIRST_SIMPLEPERF];
	return kind && kind->name ? kind : &unknown_kind;
}

const char *sift_record_name(uint32_t type)
{
	return kind_of(type)->name;
}

static void describe_memo(const struct sift_memo *memo, struct sift_tree *tree)
{
	size_t begin;

	sift_tree_add(tree, "moment_ns", sift_uint(memo->moment_ns));
	if (sift_memo_is_mark(memo))
		return;
	sift_tree_add(tree, "cgroup", sift_uint(memo->cgroup));
	sift_tree_add(tree, "number", sift_uint(memo->number));
	if (sift_memo_has_name(memo))
		sift_tree_add(tree, "name", sift_text_value(memo->name));
	begin = sift_tree_begin(tree);
	for (size_t i = 0; i < memo->pairs.count; i++)
		sift_tree_add(tree, NULL, sift_uint(sift_word(memo->pairs, i)));
	sift_tree_add(tree, "pairs", sift_tree_list(tree, begin));
}

struct sift_value sift_event_describe(const struct sift_event *event, struct sift_tree *tree)
{
	const struct record_kind *kind = kind_of(event->frame.type);
	size_t begin = sift_tree_begin(tree);
	struct sift_memo memo;

	if (kind->describe) {
		kind->describe(event, tree);
	} else if (kind->layout) {
		struct sift_cursor c = event->body;

		sift_layout_add(&c, tree, kind->layout);
		if (c.overrun)
			sift_tree_add(tree, "too_short", sift_bool(true));
	}
	if (sift_memo_read(&memo, event))
		describe_memo(&memo, tree);
	return sift_tree_object(tree, begin);
}
