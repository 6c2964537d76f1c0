#include "export/schema/schema.h"

#include <strings.h>

#include "export/tables/columns.h"

/* SQLite allows 2,000 columns. */
#define MOST_FIELDS 1000

#define START(what) SIFT_COLUMN("start_ns", UINT, "when " what)
#define PRIO SIFT_COLUMN("prio", INT, "the kernel's priority: below 100 is real time, and 120 is nice 0")

static const struct sift_table own_tables[SIFT_FIRST_PERF_TABLE] = {
	[SIFT_METADATA] = { "metadata",
	                    "a figure of the header or of the recording's health, as `info` gives it",
	                    SIFT_COLUMNS(SIFT_COLUMN("key", TEXT, "its name"),
	                                 SIFT_COLUMN("value", NULL, "a number, text, or a JSON list"), ) },
	[SIFT_TRACE_ERRORS] = { "trace_errors", "a gap, or something that could not be decoded",
	                        SIFT_COLUMNS(
					SIFT_COLUMN(
						"kind", TEXT,
						"lost, partial, bad_record, truncated, unfinished, garbage "
						"or bad_header; in a hardware trace, overflow, lost_trace, "
						"no_code, mismatch, bad_packet or endless_loop"),
					COLUMN_TIME(), SIFT_COLUMN("dur_ns", UINT, "the length of a gap"),
					COLUMN_CPU(),
					SIFT_COLUMN("records", UINT, "how many records it cost"),
					SIFT_COLUMN("file_offset", UINT, "where it is in the file"),
					SIFT_COLUMN("message", TEXT, "what happened"), COLUMN_TID(),
					SIFT_COLUMN("ip", HEX, "where a hardware trace breaks off"), ) },
	[SIFT_TASKS] = { "tasks", "a task", .keyed = true,
	                 SIFT_COLUMNS(
				 COLUMN_TASK_ID(), COLUMN_TID(), COLUMN_PID(),
				 SIFT_COLUMN("comm", TEXT, "its last name"),
				 SIFT_COLUMN("runtime_ns", UINT,
	                                     "its time on a CPU; null without scheduler events"),
				 SIFT_COLUMN(
					 "unmeasured", UINT,
					 "its switch-ins whose delay cannot be known; null likewise"), ) },
	[SIFT_SCHED_SLICES] = { "sched_slices", "a task's stay on a CPU, from a switch-in to the switch-out",
	                        SIFT_COLUMNS(COLUMN_TASK_ID(), COLUMN_TID(), COLUMN_CPU(),
	                                     START("it was switched in"),
	                                     SIFT_COLUMN("dur_ns", UINT, "how long it ran"), PRIO,
	                                     SIFT_COLUMN("end_state", TEXT,
	                                                 "how it left: R if still runnable, else S, D, I, Z "
	                                                 "and so on"), ) },
	[SIFT_SCHED_DELAYS] = { "sched_delays", "a measured wait for a CPU",
	                        SIFT_COLUMNS(
					COLUMN_TASK_ID(), COLUMN_TID(),
					SIFT_COLUMN("cpu", INT, "the CPU that it got"),
					START("it became runnable"),
					SIFT_COLUMN("dur_ns", UINT, "how long until it was switched in"),
					PRIO, SIFT_COLUMN("cause", TEXT, "wakeup, preempt (or yield) or new"),
					SIFT_COLUMN("waker_kind", TEXT,
	                                            "task, irq or softirq; null if it was preempted, or if "
	                                            "unknown"),
					SIFT_COLUMN("waker_tid", INT,
	                                            "the task that woke it; null unless a task did"), ) },
	[SIFT_OFFCPU] = { "offcpu",
	                  "a whole wait, from a switch-out to the next switch-in; or a sum of waits that the "
	                  "recorder made",
	                  SIFT_COLUMNS(
				  COLUMN_TASK_ID(), COLUMN_TID(),
				  START("it was switched out; null for a sum"),
				  SIFT_COLUMN("total_ns", UINT, "the time off the CPU"),
				  SIFT_COLUMN("blocked_ns", UINT,
	                                      "the part before the wakeup; null if that is unknown"),
				  SIFT_COLUMN("runnable_ns", UINT, "the part after it"),
				  SIFT_COLUMN("state", TEXT,
	                                      "how it left: R if still runnable, else S, D, I and so on"),
				  SIFT_COLUMN("waker_kind", TEXT, "task, irq or softirq"),
				  SIFT_COLUMN("waker_tid", INT,
	                                      "the task that woke it; null unless a task did"),
				  SIFT_COLUMN(
					  "call_path_id", UINT,
					  "where it left the CPU: a row of call_paths; null if unknown"), ) },
	[SIFT_BRANCH_STACKS] = { "branch_stacks", "one of the last branches before a sample",
	                         SIFT_COLUMNS(
					 SIFT_COLUMN("sample_id", UINT, "the sample's row in samples"),
					 SIFT_COLUMN("position", UINT, "0 for the latest branch"),
					 SIFT_COLUMN("from_ip", HEX, "the branch's address"),
					 SIFT_COLUMN("from_symbol_id", UINT, "its row in symbols"),
					 SIFT_COLUMN("to_ip", HEX, "its target"),
					 SIFT_COLUMN("to_symbol_id", UINT, "the target's row in symbols"),
					 SIFT_COLUMN("mispredicted", BOOL, "1 if it was mispredicted"),
					 SIFT_COLUMN("cycles", UINT,
	                                             "the cycles since the branch before"), ) },
};

static const struct sift_column lead_columns[SIFT_TRACEPOINT_LEAD] = {
	SIFT_COLUMN("sample_id", UINT, "its row in samples"),
	COLUMN_TIME(),
	COLUMN_CPU(),
	SIFT_COLUMN("tid", INT, "the thread that was running"),
};

const struct sift_table sift_any_tracepoint_table = { "tp_", "a sample of this tracepoint", lead_columns,
	                                              SIFT_TRACEPOINT_LEAD, .keyed = true };

static enum sift_kind kind_of(const struct sift_field *field)
{
	static const enum sift_kind kinds[] = {
		[SIFT_FIELD_NUMBER] = SIFT_UINT, [SIFT_FIELD_POINTER] = SIFT_HEX,
		[SIFT_FIELD_TEXT] = SIFT_TEXT,   [SIFT_FIELD_NUMBERS] = SIFT_LIST,
		[SIFT_FIELD_BYTES] = SIFT_BLOB,
	};

	return field->shape == SIFT_FIELD_NUMBER && field->is_signed ? SIFT_INT : kinds[field->shape];
}

/* SQL does not tell names apart by case. */
static const char *free_column_name(struct sift_schema *schema, const struct sift_table *table,
                                    const char *name)
{
	for (size_t i = 0; name && i < table->width; i++)
		if (!strcasecmp(table->columns[i].name, name) || !strcasecmp(SIFT_RECORDING_ID, name))
			return free_column_name(schema, table,
			                        sift_arena_printf(&schema->arena, "%s_", name));
	return name;
}

static const char *free_table_name(struct sift_schema *schema, const char *name)
{
	sift_vec_each(table, &schema->tables)
		if (name && !strcasecmp((*table)->name, name))
			return free_table_name(schema, sift_arena_printf(&schema->arena, "%s_", name));
	return name;
}

static const char *name_table(struct sift_schema *schema, const struct sift_tracepoint *tp)
{
	bool has_system = !strncmp(tp->name, tp->system, strlen(tp->system));
	char *name = sift_arena_printf(&schema->arena, "tp_%s%s%s", has_system ? "" : tp->system,
	                               has_system ? "" : "_", tp->name);

	for (char *c = name; c && *c; c++)
		*c = *c > ' ' && *c <= '~' ? *c : '_';
	return free_table_name(schema, name);
}

static bool describe_tracepoint(struct sift_schema *schema, struct sift_tracepoint_table *described)
{
	const struct sift_tracepoint *tp = described->tracepoint;
	struct sift_table *table = &described->table;
	size_t count = sift_min(tp->field_count, MOST_FIELDS);
	struct sift_column *columns =
		sift_arena_alloc(&schema->arena, SIFT_TRACEPOINT_LEAD + count, sizeof *columns);

	described->fields = sift_arena_alloc(&schema->arena, count, sizeof *described->fields);
	*table = sift_any_tracepoint_table;
	table->name = name_table(schema, tp);
	table->columns = columns;
	if (!columns || !described->fields || !table->name)
		return false;
	memcpy(columns, lead_columns, sizeof lead_columns);
	for (const struct sift_field *field = tp->fields; field < tp->fields + count; field++) {
		const char *name;

		if (sift_field_is_common(field))
			continue;
		name = free_column_name(schema, table, field->name);
		if (!name)
			return false;
		described->fields[table->width - SIFT_TRACEPOINT_LEAD] = field;
		columns[table->width++] = (struct sift_column){ name, kind_of(field), .doc = SIFT_FIELD_DOC };
	}
	return true;
}

/* Events that record the same tracepoint share its table. */
static struct sift_tracepoint_table *table_for(struct sift_schema *schema, const struct sift_tracepoint *tp)
{
	struct sift_tracepoint_table *described;

	sift_vec_each(other, &schema->by_event)
		if (*other && (*other)->tracepoint == tp)
			return *other;
	described = sift_arena_new(&schema->arena, *described);
	if (!described)
		return NULL;
	*described = (struct sift_tracepoint_table){ .tracepoint = tp, .id = schema->tables.len };
	return describe_tracepoint(schema, described) && sift_vec_push(&schema->tables, &described->table)
	               ? described
	               : NULL;
}

const struct sift_table *sift_fixed_table(enum sift_table_id id)
{
	return id < SIFT_FIRST_PERF_TABLE ? &own_tables[id] : sift_perf_table(id);
}

bool sift_table_is_long(size_t id)
{
	return (id >= SIFT_SCHED_SLICES && id <= SIFT_BRANCH_STACKS) || id == SIFT_SAMPLES ||
	       id >= SIFT_CALLS;
}

bool sift_columns_need_symbols(size_t id, sift_column_set columns)
{
	if (id == SIFT_DSOS || id == SIFT_SYMBOLS || id == SIFT_CALL_PATHS || id == SIFT_CALLS)
		return true;
	for (size_t i = 0; id < SIFT_FIXED_TABLES && i < sift_fixed_table(id)->width; i++) {
		const char *name = sift_fixed_table(id)->columns[i].name;

		if (sift_column_set_has(columns, i) &&
		    (strstr(name, "dso_id") || strstr(name, "sym") || !strcmp(name, "call_path_id")))
			return true;
	}
	return false;
}

int sift_schema_build(struct sift_schema *schema, const struct sift_header *header, struct sift_error *err)
{
	for (enum sift_table_id id = 0; id < SIFT_FIXED_TABLES; id++)
		if (!sift_vec_push(&schema->tables, sift_fixed_table(id)))
			return sift_no_memory(err);
	sift_vec_each(attr, &header->attrs) {
		const struct sift_tracepoint *tp = (*attr)->tracepoint;
		struct sift_tracepoint_table *described = tp ? table_for(schema, tp) : NULL;

		if ((tp && !described) || !sift_vec_push(&schema->by_event, described))
			return sift_no_memory(err);
	}
	return 0;
}

void sift_schema_free(struct sift_schema *schema)
{
	sift_vec_free(&schema->tables);
	sift_vec_free(&schema->by_event);
	sift_arena_free(&schema->arena);
}
