#include "decode/spans/tables.h"

/* A row in the making. */
struct row {
	const struct sift_table *table;
	struct sift_value cells[SIFT_MOST_SPAN_COLUMNS];
	size_t count;
};

#define ADD(row, ...)                                        \
	add(row, (const struct sift_value[]){ __VA_ARGS__ }, \
	    sizeof((const struct sift_value[]){ __VA_ARGS__ }) / sizeof(struct sift_value))

static void add(struct row *row, const struct sift_value *cells, size_t count)
{
	memcpy(row->cells + row->count, cells, count * sizeof *cells);
	row->count += count;
}

static void begin(struct row *row, const struct sift_spans *spans, enum sift_span_table table)
{
	row->table = &spans->family->tables[table];
	row->count = 0;
}

/* In the list, only the stack follows them. */
const struct sift_column *sift_span_own_columns(const struct sift_span_family *family)
{
	const struct sift_table *list = &family->tables[SIFT_SPAN_LIST];

	return &list->columns[list->width - 1 - family->figures - family->labels];
}

struct sift_value sift_span_label_cell(const struct sift_column *column, const char *label)
{
	return label && column->kind == SIFT_INT ? sift_int(strtoll(label, NULL, 10)) : sift_string(label);
}

static void add_label(struct row *row, const char *label)
{
	ADD(row, sift_span_label_cell(&row->table->columns[row->count], label));
}

static void add_own(struct row *row, const struct sift_span_family *family, const struct sift_span *span)
{
	for (unsigned i = 0; i < family->labels; i++)
		add_label(row, span->labels[i]);
	for (unsigned i = 0; i < family->figures; i++) {
		struct sift_value cell = { .kind = row->table->columns[row->count].kind,
			                   .u = span->figures[i] };

		ADD(row, sift_if(sift_span_knows(span, i), cell));
	}
}

/* The idle task is in no row of `tasks`. */
static struct sift_value task_id(const struct sift_task *task)
{
	return sift_if(task && task->tid > 0, sift_task_id(task));
}

int sift_span_put_row(struct sift_spans *spans, const struct sift_span *span, struct sift_error *err)
{
	uint64_t path_id;
	struct row row;

	if (sift_code_rows_use_path(spans->code, span->path, &path_id, err) < 0)
		return -1;
	begin(&row, spans, SIFT_SPAN_ROWS);
	ADD(&row, sift_string(span->name), task_id(span->task), sift_tid_of(span->task), sift_id(span->cpu),
	    sift_uint(span->start_ns), sift_uint(sift_span_length(span)),
	    sift_if(path_id, sift_uint(path_id)));
	add_own(&row, spans->family, span);
	ADD(&row, sift_if(span->task, sift_string(span->task->cgroup)));
	return sift_sink_put(spans->rows, row.cells, row.count, err);
}

int sift_span_put_listed(struct sift_sink *sink, const struct sift_spans *spans,
                         const struct sift_kept_span *kept, struct sift_value stack, struct sift_error *err)
{
	const struct sift_span *span = &kept->span;
	struct row row;

	begin(&row, spans, SIFT_SPAN_LIST);
	ADD(&row, sift_string(span->name), sift_string(kept->comm), sift_tid_of(span->task),
	    sift_if(span->task, sift_id(span->task->pid)), task_id(span->task), sift_id(span->cpu),
	    sift_uint(span->start_ns), sift_uint(sift_span_length(span)), sift_string(kept->cgroup));
	add_own(&row, spans->family, span);
	ADD(&row, stack);
	sink->tag = sink->time_tag = kept->tag;
	return sift_sink_put(sink, row.cells, row.count, err);
}

static void add_keys(struct row *row, const struct sift_spans *spans, const struct sift_span_group *group)
{
	const struct sift_span *span = &group->first.span;
	const struct sift_task *task = sift_group_agrees(group, SIFT_SPANS_BY_TASK) ? span->task : NULL;
	const struct sift_task *member = sift_group_agrees(group, SIFT_SPANS_BY_PROCESS) ? span->task : NULL;
	const char *comm = sift_group_agrees(group, SIFT_SPANS_BY_COMM) ? group->first.comm
	                   : task                                       ? task->comm
	                                                                : NULL;

	if ((group->keys & (SIFT_BY(PROCESS) | SIFT_BY(TASK) | SIFT_BY(COMM))) == SIFT_BY(PROCESS) &&
	    member && member->leader && member->leader->comm)
		comm = member->leader->comm;
	ADD(row, sift_if(sift_group_agrees(group, SIFT_SPANS_BY_NAME), sift_string(span->name)));
	for (unsigned i = 0; i < spans->family->labels; i++)
		add_label(row, sift_group_agrees(group, SIFT_SPANS_BY_LABEL + i) ? span->labels[i] : NULL);
	ADD(row, sift_string(comm), sift_tid_of(task), sift_if(member, sift_id(member->pid)), task_id(task),
	    sift_if(sift_group_agrees(group, SIFT_SPANS_BY_CGROUP), sift_string(group->first.cgroup)),
	    sift_if(sift_group_agrees(group, SIFT_SPANS_BY_CPU), sift_id(span->cpu)));
}

size_t sift_span_key_cells(const struct sift_spans *spans, const struct sift_span_group *group,
                           struct sift_value *cells)
{
	struct row row;

	begin(&row, spans, SIFT_SPAN_SUMS);
	add_keys(&row, spans, group);
	memcpy(cells, row.cells, row.count * sizeof *cells);
	return row.count;
}

static struct sift_value total_of(const struct sift_span_group *group, struct sift_span_total total)
{
	struct sift_figure_sum figure = group->figures[total.figure];

	if (!figure.count)
		return sift_null();
	if (total.how == SIFT_TOTAL_REAL_MEAN)
		return sift_real((uint64_t)(100.0 * figure.sum / figure.count + 0.5) / 100.0);
	return sift_uint(total.how == SIFT_TOTAL_SUM    ? figure.sum
	                 : total.how == SIFT_TOTAL_MOST ? figure.most
	                                                : figure.sum / figure.count);
}

static int put_buckets(struct sift_sink *sink, struct row *row, const uint64_t *buckets,
                       struct sift_error *err)
{
	size_t keys = row->count;
	unsigned bucket, end;

	for (sift_buckets_used(buckets, &bucket, &end); bucket < end; bucket++) {
		row->count = keys;
		ADD(row, sift_uint(sift_bucket_least(bucket)), sift_uint(sift_bucket_most(bucket)),
		    sift_uint(buckets[bucket]));
		if (sift_sink_put(sink, row->cells, row->count, err) < 0)
			return -1;
	}
	return 0;
}

int sift_span_put_group(struct sift_sink *sink, const struct sift_spans *spans,
                        const struct sift_span_group *group, struct sift_value stack, struct sift_error *err)
{
	bool any = group->count;
	struct row row;

	begin(&row, spans, SIFT_SPAN_SUMS);
	add_keys(&row, spans, group);
	sink->period_ns = group->values[SIFT_SPANS_BY_PERIOD];
	sink->tag = group->first.tag;
	sink->time_tag = group->max_tag;
	if (group->buckets)
		return put_buckets(sink, &row, group->buckets, err);
	ADD(&row, sift_uint(group->count), sift_uint(group->unmeasured), sift_uint(group->total_ns),
	    sift_if(any, sift_uint(sift_group_average(group))), sift_if(any, sift_uint(group->p50_ns)),
	    sift_if(any, sift_uint(group->p99_ns)), sift_if(any, sift_uint(group->max_ns)),
	    sift_if(any, sift_uint(group->min_ns)), sift_if(any, sift_uint(group->max_start_ns)),
	    sift_tid_of(group->max_task));
	for (const struct sift_span_total *total = spans->family->totals; row.count + 1 < row.table->width;
	     total++)
		ADD(&row, total_of(group, *total));
	ADD(&row, stack);
	return sift_sink_put(sink, row.cells, row.count, err);
}
