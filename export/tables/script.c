#include "export/tables/script.h"

#include "decode/pass/columns.h"
#include "decode/pt/stream.h"
#include "export/script/names.h"
#include "reader/base/clock.h"
#include "reader/record/describe.h"

/* Each field has the column of its own number. These follow; the first two go with the ip. */
enum {
	STACK = SIFT_F_COUNT,
	STACK_CUT_SHORT,
	ERROR,
	COLUMN_COUNT
};

const struct sift_table sift_script_table = {
	"samples",
	"a sample, or one counter of a sample that read a group",
	SIFT_COLUMNS([SIFT_F_COMM] = SIFT_COLUMN("comm", TEXT, "the task's name at the time"),
	             [SIFT_F_PID] = COLUMN_PID(), [SIFT_F_TID] = COLUMN_TID(), [SIFT_F_CPU] = COLUMN_CPU(),
	             [SIFT_F_TOD] = SIFT_COLUMN("tod", TEXT, "its date and time of day, in UTC"),
	             [SIFT_F_TIME] = COLUMN_TIME(SIFT_SHOWN("time", TIME)),
	             [SIFT_F_PERIOD] = SIFT_COLUMN("period", UINT, "how many events it stands for"),
	             [SIFT_F_EVENT] = COLUMN_EVENT(),
	             [SIFT_F_FLAGS] = SIFT_COLUMN("flags", TEXT, "the kind of branch, such as call or jcc"),
	             [SIFT_F_CALLINDENT] = SIFT_COLUMN("depth", UINT, "how many calls are open at a branch"),
	             [SIFT_F_SYNTH] =
	                     SIFT_COLUMN("synth", OBJECT, "the fields of an event in a hardware trace"),
	             [SIFT_F_INSNLEN] = SIFT_COLUMN("insnlen", UINT, "the length of the instruction"),
	             [SIFT_F_INSN] = SIFT_COLUMN("insn", BLOB, "its bytes"),
	             [SIFT_F_IPC] = SIFT_COLUMN("ipc", REAL,
	                                        "instructions per cycle, since the last row that has it"),
	             [SIFT_F_TRACE] = SIFT_COLUMN("trace", OBJECT, "a tracepoint's fields"),
	             [SIFT_F_ADDR] =
	                     SIFT_COLUMN("addr", HEX, "the address of the data, or a branch's target"),
	             [SIFT_F_DATA_SRC] = SIFT_COLUMN("data_src", HEX, "where the data came from"),
	             [SIFT_F_WEIGHT] = SIFT_COLUMN("weight", UINT, "its cost, usually in cycles"),
	             [SIFT_F_INS_LAT] = SIFT_COLUMN("ins_lat", UINT, "the instruction's latency"),
	             [SIFT_F_RETIRE_LAT] = SIFT_COLUMN("retire_lat", UINT, "the latency of its retirement"),
	             [SIFT_F_CGROUP] = SIFT_COLUMN("cgroup", TEXT, "the path of the task's cgroup"),
	             [SIFT_F_IP] = SIFT_COLUMN("ip", HEX, "the address of the instruction"),
	             [SIFT_F_SYM] = SIFT_COLUMN("sym", TEXT, "the function"),
	             [SIFT_F_SYMOFF] = SIFT_COLUMN("symoff", HEX, "the ip's offset in the function"),
	             [SIFT_F_DSO] = SIFT_COLUMN("dso", TEXT, "the binary"),
	             [SIFT_F_SRCLINE] = SIFT_COLUMN("srcline", TEXT, "the source, as path:line"),
	             [SIFT_F_IREGS] = SIFT_COLUMN("iregs", OBJECT, "the registers at the interrupt"),
	             [SIFT_F_UREGS] = SIFT_COLUMN("uregs", OBJECT, "the registers in user space"),
	             [SIFT_F_BRSTACK] = SIFT_COLUMN("brstack", LIST, "the latest branches, newest first"),
	             [SIFT_F_BRSTACKSYM] =
	                     SIFT_COLUMN("brstacksym", LIST, "the same, with frames for their ends"),
	             [SIFT_F_BPF_OUTPUT] = SIFT_COLUMN("bpf_output", BLOB, "what a BPF program wrote"),
	             [SIFT_F_PHYS_ADDR] = SIFT_COLUMN("phys_addr", HEX, "the physical address of the data"),
	             [SIFT_F_DATA_PAGE_SIZE] =
	                     SIFT_COLUMN("data_page_size", UINT, "the size of the data's page"),
	             [SIFT_F_CODE_PAGE_SIZE] =
	                     SIFT_COLUMN("code_page_size", UINT, "the size of the ip's page"),
	             [STACK] = SIFT_COLUMN("stack", LIST, "its frames, innermost first"),
	             [STACK_CUT_SHORT] =
	                     SIFT_COLUMN("stack_cut_short", BOOL, "whether outer frames are missing"),
	             [ERROR] = SIFT_COLUMN("error", TEXT,
	                                   "in a row that is no sample, why a hardware trace breaks off"), ),
};

static bool has_column(const struct sift_script_rows *rows, uint64_t fields, size_t column)
{
	if (column == ERROR)
		return rows->has_errors;
	return column < SIFT_F_COUNT ? fields >> column & 1
	                             : fields & SIFT_F(IP) && !rows->fields->hide_stacks;
}

const struct sift_table *sift_script_rows_table(struct sift_script_rows *rows)
{
	uint64_t fields = 0;

	/* The types that -F left alone add their defaults only if the recording has them. */
	sift_vec_each(attr, &rows->header->attrs)
		if (!sift_attr_is_dummy(*attr))
			fields |= sift_fields_chosen(rows->fields, *attr);
	if (!fields)
		fields = rows->fields->types[SIFT_TYPE_OTHER].chosen;
	rows->table = sift_script_table;
	rows->table.columns = rows->columns;
	rows->table.width = 0;
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (has_column(rows, fields, i)) {
			rows->sources[rows->table.width] = i;
			rows->columns[rows->table.width++] = sift_script_table.columns[i];
		}
	}
	return &rows->table;
}

static struct sift_value srcline_of(struct sift_script_rows *rows, const struct sift_stack_frame *frame)
{
	const struct sift_source *source =
		frame->source ? frame->source : sift_resolver_source(rows->stack->resolver, frame->location);
	const char *text = source && source->path
	                           ? sift_arena_printf(&rows->tree.arena, "%s:%u", source->path, source->line)
	                           : NULL;

	rows->tree.failed |= !source || (source->path && !text);
	return sift_string(text);
}

/* For the fields from SIFT_F_IP to SIFT_F_SRCLINE. */
static struct sift_value frame_cell(struct sift_script_rows *rows, const struct sift_stack_frame *frame,
                                    size_t field)
{
	const struct sift_location *location = frame->location;

	switch (field) {
	case SIFT_F_IP:
		return sift_hex(frame->ip);
	case SIFT_F_SYM:
		return sift_if(frame->symbol, sift_string(frame->symbol->name));
	case SIFT_F_SYMOFF:
		return sift_if(location->symbol, sift_hex(sift_symbol_offset(location)));
	case SIFT_F_DSO:
		return sift_if(location->dso, sift_string(location->dso->name));
	default:
		return srcline_of(rows, frame);
	}
}

static struct sift_value frame_object(struct sift_script_rows *rows, const struct sift_stack_frame *frame,
                                      uint64_t fields)
{
	size_t begin = sift_tree_begin(&rows->tree);

	for (size_t field = SIFT_F_IP; field <= SIFT_F_SRCLINE; field++)
		if (fields >> field & 1)
			sift_tree_add(&rows->tree, sift_script_table.columns[field].name,
			              frame_cell(rows, frame, field));
	sift_tree_add(&rows->tree, "inlined", sift_bool(frame->symbol && frame->symbol->inlined));
	return sift_tree_object(&rows->tree, begin);
}

static struct sift_value stack_cell(struct sift_script_rows *rows, uint64_t fields)
{
	size_t begin = sift_tree_begin(&rows->tree);

	sift_vec_each(frame, &rows->stack->frames)
		sift_tree_add(&rows->tree, NULL, frame_object(rows, frame, fields));
	return sift_tree_list(&rows->tree, begin);
}

static struct sift_value branch_end(struct sift_script_rows *rows, const struct sift_hit *hit,
                                    uint64_t address, bool as_frame)
{
	struct sift_stack_frame frame = { .ip = address };

	if (!as_frame)
		return sift_hex(address);
	frame.location = sift_hit_locate(hit, rows->stack->resolver, address);
	if (!frame.location) {
		rows->tree.failed = true;
		return sift_null();
	}
	frame.symbol = frame.location->symbol;
	return frame_object(rows, &frame, SIFT_F(IP) | SIFT_F(SYM) | SIFT_F(SYMOFF) | SIFT_F(DSO));
}

static struct sift_value branches_cell(struct sift_script_rows *rows, const struct sift_hit *hit,
                                       bool as_frames)
{
	struct sift_tree *tree = &rows->tree;
	size_t list = sift_tree_begin(tree);

	if (!hit->branches.count && !sift_attr_has_branches(hit->attr))
		return sift_null();
	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);
		size_t begin = sift_tree_begin(tree);

		sift_tree_add(tree, "from", branch_end(rows, hit, branch.from, as_frames));
		sift_tree_add(tree, "to", branch_end(rows, hit, branch.to, as_frames));
		sift_tree_add(tree, "mispredicted",
		              sift_if(branch.predicted || branch.mispredicted, sift_bool(!branch.predicted)));
		sift_tree_add(tree, "in_tx", sift_bool(branch.in_tx));
		sift_tree_add(tree, "aborted", sift_bool(branch.aborted));
		sift_tree_add(tree, "cycles", sift_if(branch.cycles, sift_uint(branch.cycles)));
		sift_tree_add(tree, "type", sift_string(sift_branch_type_name(branch)));
		sift_tree_add(tree, NULL, sift_tree_object(tree, begin));
	}
	return sift_tree_list(tree, list);
}

/* A register with no known name is called by its bit. */
static struct sift_value registers_cell(struct sift_script_rows *rows, const struct sift_registers *registers)
{
	size_t begin = sift_tree_begin(&rows->tree);
	uint64_t mask = registers->mask;

	if (!registers->abi)
		return sift_null();
	for (uint32_t i = 0; mask && i < registers->values.count; i++, mask &= mask - 1) {
		const char *name = sift_register_name(rows->header, __builtin_ctzll(mask));

		if (name || (name = sift_arena_printf(&rows->tree.arena, "%d", __builtin_ctzll(mask))))
			sift_tree_add(&rows->tree, name, sift_hex(sift_word(registers->values, i)));
		rows->tree.failed |= !name;
	}
	return sift_tree_object(&rows->tree, begin);
}

static struct sift_value time_of_day_cell(struct sift_script_rows *rows, uint64_t time)
{
	char date[SIFT_UTC_SIZE];
	int64_t offset_ns = 0;

	sift_header_clock_offset(rows->header, &offset_ns);
	sift_format_utc(date, time + offset_ns, false);
	return sift_string(sift_tree_keep(&rows->tree, sift_text_of(date)));
}

static struct sift_value flags_cell(struct sift_script_rows *rows, uint32_t flags)
{
	struct sift_branch_words words = sift_branch_words(flags);
	const char *text = sift_arena_printf(&rows->tree.arena, "%s%s%s", words.kind, *words.state ? " " : "",
	                                     words.state);

	rows->tree.failed |= !text;
	return sift_string(text);
}

/* What only some events record, and what only a hardware trace gives. */
static struct sift_value detail_cell(struct sift_script_rows *rows, const struct sift_hit *hit, size_t field)
{
	const struct sift_sample *sample = &hit->event->sample;
	const struct sift_traced *traced = &hit->traced;

	switch (field) {
	case SIFT_F_DATA_SRC:
		return sift_hex(sample->data_src);
	case SIFT_F_WEIGHT:
		return sift_uint(sample->weight);
	case SIFT_F_INS_LAT:
		return sift_uint(sample->weight2);
	case SIFT_F_RETIRE_LAT:
		return sift_uint(sample->weight3);
	case SIFT_F_IREGS:
		return registers_cell(rows, &sample->interrupt_regs);
	case SIFT_F_UREGS:
		return registers_cell(rows, &sample->user_regs);
	case SIFT_F_BPF_OUTPUT:
		return sift_blob(sample->raw);
	case SIFT_F_PHYS_ADDR:
		return sift_if(sample->phys_addr, sift_hex(sample->phys_addr));
	case SIFT_F_DATA_PAGE_SIZE:
		return sift_if(sample->data_page_size, sift_uint(sample->data_page_size));
	case SIFT_F_CODE_PAGE_SIZE:
		return sift_if(sample->code_page_size, sift_uint(sample->code_page_size));
	case SIFT_F_FLAGS:
		return sift_if(traced->flags, flags_cell(rows, traced->flags));
	case SIFT_F_CALLINDENT:
		return sift_uint(traced->depth);
	case SIFT_F_SYNTH:
		return traced->details;
	case SIFT_F_INSNLEN:
		return sift_if(traced->insn_len, sift_uint(traced->insn_len));
	case SIFT_F_INSN:
		return sift_if(traced->insn,
		               sift_blob((struct sift_bytes){ traced->insn, traced->insn_len }));
	default:
		return sift_if(traced->cycle_count,
		               sift_real((double)traced->insn_count / traced->cycle_count));
	}
}

static struct sift_value cell(struct sift_script_rows *rows, const struct sift_hit *hit, uint64_t fields,
                              size_t column)
{
	switch (column) {
	case SIFT_F_COMM:
		return sift_if(hit->task->name, sift_string(hit->task->name->text));
	case SIFT_F_PID:
		return sift_id(hit->pid);
	case SIFT_F_TID:
		return sift_id(hit->tid);
	case SIFT_F_CPU:
		return sift_id(hit->cpu);
	case SIFT_F_TOD:
		return sift_if(hit->event->timed && hit->time < SIFT_TIME_RESERVED,
		               time_of_day_cell(rows, hit->time));
	case SIFT_F_TIME:
		return sift_if(hit->event->timed && hit->time < SIFT_TIME_RESERVED, sift_uint(hit->time));
	case SIFT_F_PERIOD:
		return sift_if(!hit->traced.error, sift_uint(hit->period));
	case SIFT_F_EVENT:
		return sift_string(hit->attr->name);
	case SIFT_F_TRACE:
		return sift_if(hit->event->attr == hit->attr,
		               sift_event_trace_fields(hit->event, &rows->tree));
	case SIFT_F_ADDR:
		return sift_hex(hit->addr);
	case SIFT_F_CGROUP:
		return sift_string(sift_tasks_cgroup(rows->tasks, hit->cgroup));
	case SIFT_F_IP ... SIFT_F_SRCLINE:
		return frame_cell(rows,
		                  &(struct sift_stack_frame){ .ip = hit->ip,
		                                              .location = hit->location,
		                                              .symbol = hit->location->symbol },
		                  column);
	case SIFT_F_BRSTACK:
	case SIFT_F_BRSTACKSYM:
		return branches_cell(rows, hit, column == SIFT_F_BRSTACKSYM);
	case ERROR:
		return sift_if(hit->traced.error, sift_string(sift_fault_words(hit->traced.error).name));
	case STACK:
		return stack_cell(rows, fields);
	case STACK_CUT_SHORT:
		return sift_bool(rows->stack->cut_short);
	default:
		return detail_cell(rows, hit, column);
	}
}

int sift_script_rows_put(struct sift_script_rows *rows, struct sift_sink *sink, const struct sift_hit *hit,
                         struct sift_error *err)
{
	uint64_t fields = sift_fields_of_rows(rows->fields, hit->attr);
	bool has_stack =
		has_column(rows, fields, STACK) && (sift_attr_has_stacks(hit->attr) || hit->callchain.count);
	struct sift_value cells[COLUMN_COUNT];

	if (!sift_fields_chosen(rows->fields, hit->attr))
		return 0;
	if (has_stack && sift_stack_read(rows->stack, hit, err) < 0)
		return -1;
	sift_tree_reset(&rows->tree);
	for (size_t i = 0; i < rows->table.width; i++) {
		size_t column = rows->sources[i];

		cells[i] = sift_if(column == STACK || column == STACK_CUT_SHORT
		                           ? has_stack
		                           : has_column(rows, fields, column),
		                   cell(rows, hit, fields, column));
	}
	return rows->tree.failed ? sift_no_memory(err) : sift_sink_put(sink, cells, rows->table.width, err);
}

void sift_script_rows_free(struct sift_script_rows *rows)
{
	sift_tree_free(&rows->tree);
}
