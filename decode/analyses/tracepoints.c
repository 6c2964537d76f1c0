#include "decode/analyses/tracepoints.h"

#include <strings.h>

/* SQLite allows 2,000 columns. */
#define MOST_FIELDS 1000
#define LEAD 4

struct rows {
	const struct sift_tracepoint_tables *tables;
	SIFT_VEC(struct sift_sink *) sinks; /* by event */
	SIFT_VEC(struct sift_value) cells;
	struct sift_tree tree;
};

static const struct sift_column lead_columns[LEAD] = {
	SIFT_COLUMN("sample_id", UINT, "its row in samples", .floor = SIFT_FLOOR_SAMPLE),
	COLUMN_TIME(.floor = SIFT_FLOOR_TIME),
	COLUMN_CPU(),
	SIFT_COLUMN("tid", INT, "the thread that was running"),
};

const struct sift_table sift_any_tracepoint_table = { SIFT_TRACEPOINT_PREFIX, "a sample of this tracepoint",
	                                              lead_columns,           LEAD,
	                                              .keyed = true,          .is_long = true };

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
static const char *free_column_name(struct sift_tracepoint_tables *tables, const struct sift_table *table,
                                    const char *name)
{
	for (size_t i = 0; name && i < table->width; i++)
		if (!strcasecmp(table->columns[i].name, name) || !strcasecmp(SIFT_RECORDING_ID, name))
			return free_column_name(tables, table,
			                        sift_arena_printf(&tables->arena, "%s_", name));
	return name;
}

static const char *free_table_name(struct sift_tracepoint_tables *tables, const char *name)
{
	sift_vec_each(table, &tables->all)
		if (name && !strcasecmp((*table)->name, name))
			return free_table_name(tables, sift_arena_printf(&tables->arena, "%s_", name));
	return name;
}

static const char *name_table(struct sift_tracepoint_tables *tables, const struct sift_tracepoint *tp)
{
	bool has_system = sift_starts_with(tp->name, tp->system);
	char *name = sift_arena_printf(&tables->arena, SIFT_TRACEPOINT_PREFIX "%s%s%s",
	                               has_system ? "" : tp->system, has_system ? "" : "_", tp->name);

	for (char *c = name; c && *c; c++)
		*c = *c > ' ' && *c <= '~' ? *c : '_';
	return free_table_name(tables, name);
}

static bool describe_tracepoint(struct sift_tracepoint_tables *tables,
                                struct sift_tracepoint_table *described)
{
	const struct sift_tracepoint *tp = described->tracepoint;
	struct sift_table *table = &described->table;
	size_t count = sift_min(tp->field_count, MOST_FIELDS);
	struct sift_column *columns = sift_arena_alloc(&tables->arena, LEAD + count, sizeof *columns);

	described->fields = sift_arena_alloc(&tables->arena, count, sizeof *described->fields);
	*table = sift_any_tracepoint_table;
	table->name = name_table(tables, tp);
	table->columns = columns;
	if (!columns || !described->fields || !table->name)
		return false;
	memcpy(columns, lead_columns, sizeof lead_columns);
	for (const struct sift_field *field = tp->fields; field < tp->fields + count; field++) {
		const char *name;

		if (sift_field_is_common(field))
			continue;
		name = free_column_name(tables, table, field->name);
		if (!name)
			return false;
		described->fields[table->width - LEAD] = field;
		columns[table->width++] = (struct sift_column){ name, kind_of(field), .doc = SIFT_FIELD_DOC,
			                                        .item_kind = SIFT_INT };
	}
	return true;
}

/* Events that record the same tracepoint share its table. */
static struct sift_tracepoint_table *table_for(struct sift_tracepoint_tables *tables,
                                               const struct sift_tracepoint *tp)
{
	struct sift_tracepoint_table *described;

	sift_vec_each(other, &tables->by_event)
		if (*other && (*other)->tracepoint == tp)
			return *other;
	described = sift_arena_new(&tables->arena, *described);
	if (!described)
		return NULL;
	*described = (struct sift_tracepoint_table){ .tracepoint = tp };
	return describe_tracepoint(tables, described) && sift_vec_push(&tables->all, &described->table)
	               ? described
	               : NULL;
}

bool sift_tracepoint_tables_build(struct sift_tracepoint_tables *tables, const struct sift_header *header)
{
	sift_vec_each(attr, &header->attrs) {
		const struct sift_tracepoint *tp = (*attr)->tracepoint;
		struct sift_tracepoint_table *described = tp ? table_for(tables, tp) : NULL;

		if ((tp && !described) || !sift_vec_push(&tables->by_event, described))
			return false;
	}
	return true;
}

void sift_tracepoint_tables_free(struct sift_tracepoint_tables *tables)
{
	sift_vec_free(&tables->all);
	sift_vec_free(&tables->by_event);
	sift_arena_free(&tables->arena);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	struct rows *rows = state;

	rows->tables = options;
	sift_vec_each(described, &rows->tables->by_event)
		if (!sift_vec_push(&rows->sinks,
		                   *described ? sift_pass_sink(pass, &(*described)->table) : NULL))
			return sift_no_memory(pass->err);
	return 0;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct rows *rows = state;
	const struct sift_event *event = hit->event;
	struct sift_sink *sink = hit->attr->index < rows->sinks.len ? rows->sinks.at[hit->attr->index] : NULL;
	const struct sift_tracepoint_table *described;
	struct sift_value *cells;

	if (!sink || hit->attr != event->attr)
		return 0;
	described = rows->tables->by_event.at[hit->attr->index];
	if (!sift_vec_extend(&rows->cells, described->table.width))
		return sift_no_memory(pass->err);
	sift_tree_reset(&rows->tree);
	cells = rows->cells.at;
	cells[0] = sift_uint(hit->number);
	cells[1] = sift_if(event->timed, sift_uint(event->time));
	cells[2] = sift_id(event->cpu);
	cells[3] = sift_id(event->tid);
	for (size_t i = LEAD; i < described->table.width; i++)
		cells[i] = sift_if(event->sample.raw.len,
		                   sift_field_value(described->fields[i - LEAD], event->sample.raw,
		                                    event->swap, &rows->tree));
	if (rows->tree.failed)
		return sift_no_memory(pass->err);
	return sift_sink_put(sink, cells, described->table.width, pass->err);
}

static void free_state(void *state)
{
	struct rows *rows = state;

	sift_vec_free(&rows->sinks);
	sift_vec_free(&rows->cells);
	sift_tree_free(&rows->tree);
}

const struct sift_analysis sift_tracepoints_analysis = {
	.size = sizeof(struct rows),
	.start = start,
	.take_sample = take_sample,
	.free = free_state,
};
