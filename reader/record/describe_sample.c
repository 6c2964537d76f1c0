#include "reader/record/describe.h"

static struct sift_value hex_list(struct sift_words words, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	for (uint32_t i = 0; i < words.count; i++)
		sift_tree_add(tree, NULL, sift_hex(sift_word(words, i)));
	return sift_tree_list(tree, begin);
}

static void add_if(struct sift_tree *tree, bool present, const char *name, struct sift_value value)
{
	if (present)
		sift_tree_add(tree, name, value);
}

void sift_counters_describe(const struct sift_counters *counters, uint64_t read_format,
                            struct sift_tree *tree)
{
	size_t list;

	add_if(tree, read_format & SIFT_READ_TIME_ENABLED, "time_enabled", sift_uint(counters->time_enabled));
	add_if(tree, read_format & SIFT_READ_TIME_RUNNING, "time_running", sift_uint(counters->time_running));
	list = sift_tree_begin(tree);
	for (uint32_t i = 0; i < counters->count; i++) {
		struct sift_counter counter = sift_counter_at(counters, i);
		size_t begin = sift_tree_begin(tree);

		sift_tree_add(tree, "value", sift_uint(counter.value));
		add_if(tree, counters->id_at, "id", sift_uint(counter.id));
		add_if(tree, counters->lost_at, "lost", sift_uint(counter.lost));
		sift_tree_add(tree, NULL, sift_tree_object(tree, begin));
	}
	sift_tree_add(tree, "counters", sift_tree_list(tree, list));
}

static struct sift_value branch_list(const struct sift_branches *branches, struct sift_tree *tree)
{
	size_t list = sift_tree_begin(tree);

	for (uint32_t i = 0; i < branches->count; i++) {
		struct sift_branch branch = sift_branch_at(branches, i);
		size_t begin = sift_tree_begin(tree);

		sift_tree_add(tree, "from", sift_hex(branch.from));
		sift_tree_add(tree, "to", sift_hex(branch.to));
		add_if(tree, branch.mispredicted, "mispredicted", sift_bool(true));
		add_if(tree, branch.predicted, "predicted", sift_bool(true));
		add_if(tree, branch.in_tx, "in_tx", sift_bool(true));
		add_if(tree, branch.aborted, "aborted", sift_bool(true));
		add_if(tree, branch.cycles, "cycles", sift_uint(branch.cycles));
		add_if(tree, branch.type, "type", sift_uint(branch.type));
		add_if(tree, branch.new_type, "new_type", sift_uint(branch.new_type));
		add_if(tree, branch.speculation, "speculation", sift_uint(branch.speculation));
		add_if(tree, branch.privilege, "privilege", sift_uint(branch.privilege));
		if (branches->counters.count)
			sift_tree_add(tree, "counters", sift_hex(sift_word(branches->counters, i)));
		sift_tree_add(tree, NULL, sift_tree_object(tree, begin));
	}
	return sift_tree_list(tree, list);
}

static struct sift_value register_set(const struct sift_registers *registers, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	sift_tree_add(tree, "abi", sift_uint(registers->abi));
	sift_tree_add(tree, "mask", sift_hex(registers->mask));
	sift_tree_add(tree, "values", hex_list(registers->values, tree));
	return sift_tree_object(tree, begin);
}

struct sift_value sift_event_trace_fields(const struct sift_event *event, struct sift_tree *tree)
{
	const struct sift_tracepoint *tp = event->attr->tracepoint;
	size_t begin = sift_tree_begin(tree);

	if (!tp || !event->sample.raw.len)
		return sift_null();
	for (const struct sift_field *field = tp->fields; field < tp->fields + tp->field_count; field++)
		if (!sift_field_is_common(field))
			sift_tree_add(tree, field->name,
			              sift_field_value(field, event->sample.raw, event->swap, tree));
	return sift_tree_object(tree, begin);
}

static void describe_raw(const struct sift_event *event, struct sift_tree *tree)
{
	struct sift_value fields = sift_event_trace_fields(event, tree);

	if (fields.kind == SIFT_NULL)
		sift_tree_add(tree, "raw", sift_blob(event->sample.raw));
	else
		sift_tree_add(tree, "trace", fields);
}

void sift_sample_describe(const struct sift_event *event, struct sift_tree *tree)
{
	const struct sift_sample *sample = &event->sample;
	const struct sift_attr *attr = event->attr;
	uint64_t type = attr->sample_type;

	add_if(tree, attr->in_sample.id, "id", sift_uint(sift_sample_word(event, attr->in_sample.id)));
	add_if(tree, type & SIFT_SAMPLE_STREAM_ID, "stream_id",
	       sift_uint(sift_sample_word(event, attr->in_sample.stream_id)));
	add_if(tree, type & SIFT_SAMPLE_IP, "ip", sift_hex(sift_sample_ip(event)));
	add_if(tree, type & SIFT_SAMPLE_ADDR, "addr", sift_hex(sift_sample_addr(event)));
	add_if(tree, type & SIFT_SAMPLE_PERIOD, "period", sift_uint(sift_sample_period(event)));
	if (type & SIFT_SAMPLE_READ)
		sift_counters_describe(&sample->counters, attr->read_format, tree);
	if (type & SIFT_SAMPLE_CALLCHAIN)
		sift_tree_add(tree, "callchain", hex_list(sample->callchain, tree));
	if (type & SIFT_SAMPLE_RAW)
		describe_raw(event, tree);
	if (type & SIFT_SAMPLE_BRANCH_STACK) {
		add_if(tree, attr->branch_sample_type & SIFT_BRANCH_HW_INDEX, "hw_index",
		       sift_int(sample->branches.hw_index));
		sift_tree_add(tree, "branches", branch_list(&sample->branches, tree));
	}
	if (type & SIFT_SAMPLE_REGS_USER)
		sift_tree_add(tree, "user_regs", register_set(&sample->user_regs, tree));
	add_if(tree, type & SIFT_SAMPLE_STACK_USER, "user_stack_size", sift_uint(sample->user_stack.len));
	add_if(tree, type & (SIFT_SAMPLE_WEIGHT | SIFT_SAMPLE_WEIGHT_STRUCT), "weight",
	       sift_uint(sample->weight));
	add_if(tree, type & SIFT_SAMPLE_WEIGHT_STRUCT, "weight2", sift_uint(sample->weight2));
	add_if(tree, type & SIFT_SAMPLE_WEIGHT_STRUCT, "weight3", sift_uint(sample->weight3));
	add_if(tree, type & SIFT_SAMPLE_DATA_SRC, "data_src", sift_hex(sample->data_src));
	add_if(tree, type & SIFT_SAMPLE_TRANSACTION, "transaction", sift_hex(sample->transaction));
	if (type & SIFT_SAMPLE_REGS_INTR)
		sift_tree_add(tree, "interrupt_regs", register_set(&sample->interrupt_regs, tree));
	add_if(tree, type & SIFT_SAMPLE_PHYS_ADDR, "phys_addr", sift_hex(sample->phys_addr));
	add_if(tree, type & SIFT_SAMPLE_CGROUP, "cgroup", sift_uint(sample->cgroup));
	add_if(tree, type & SIFT_SAMPLE_DATA_PAGE_SIZE, "data_page_size", sift_uint(sample->data_page_size));
	add_if(tree, type & SIFT_SAMPLE_CODE_PAGE_SIZE, "code_page_size", sift_uint(sample->code_page_size));
	add_if(tree, type & SIFT_SAMPLE_AUX, "aux_size", sift_uint(sample->aux.len));
}
