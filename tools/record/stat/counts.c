#include "tools/record/stat/counts.h"

#include "tools/record/events/pmu.h"

const struct sift_table sift_counts_table = {
	"counts",
	"an event",
	SIFT_COLUMNS(
		SIFT_COLUMN("event", TEXT, "its name", .title = "Event"),
		SIFT_COLUMN("count", UINT, "how often it happened; null if that is unknown",
	                    .title = "Count"),
		SIFT_COLUMN("value", REAL, "the count in the event's unit; null if it has none",
	                    .title = "Value"),
		SIFT_COLUMN("unit", TEXT, "that unit", .title = "Unit"),
		SIFT_COLUMN("status", TEXT, "exact, scaled, partial, not counted or not supported",
	                    .title = "Status"),
		SIFT_COLUMN("raw_count", UINT, "what its counters read, before scaling", SIFT_HIDDEN),
		SIFT_COLUMN("enabled_ns", UINT, "for how long they should have counted, summed",
	                    SIFT_SHOWN("Enabled", DURATION)),
		SIFT_COLUMN("running_ns", UINT, "for how long they did", SIFT_SHOWN("Running", DURATION)), ),
};

const struct sift_table sift_count_times_table = {
	"times",
	"the measurement",
	SIFT_COLUMNS(SIFT_COLUMN("elapsed_ns", UINT, "for how long the events were enabled",
	                         SIFT_SHOWN("Elapsed", DURATION)),
	             SIFT_COLUMN("user_ns", UINT,
	                         "the command's time in user space; null unless all of it was measured",
	                         SIFT_SHOWN("User", DURATION)),
	             SIFT_COLUMN("system_ns", UINT, "and in the kernel", SIFT_SHOWN("System", DURATION)), ),
};

/* The units of one event come in the order of their names, so an event that is named twice stays two. */
static bool is_next_unit(const struct sift_event_spec *last, const struct sift_event_spec *spec)
{
	return last->pmu && last->pmu->is_uncore && spec->pmu && spec->pmu->is_uncore &&
	       !strcmp(last->name, spec->name) && last->scale == spec->scale &&
	       strverscmp(last->pmu->name, spec->pmu->name) < 0;
}

int sift_counts_start(struct sift_counts *counts, const struct sift_event_list *list, struct sift_error *err)
{
	counts->list = list;
	sift_vec_each(spec, &list->specs) {
		size_t row = 0;

		while (row < counts->rows.len && !is_next_unit(counts->rows.at[row].spec, spec))
			row++;
		if (!sift_vec_extend(&counts->rows, row + 1) || !sift_vec_push(&counts->row_of_event, row))
			return sift_no_memory(err);
		counts->rows.at[row].spec = spec;
	}
	return 0;
}

/* Each counter is scaled by itself, since a busy CPU says nothing about an idle one. */
void sift_counts_add(struct sift_counts *counts, size_t event, const struct sift_counter_reading *reading)
{
	struct sift_count *row = &counts->rows.at[counts->row_of_event.at[event]];

	row->has_counter = true;
	row->has_failed |= !reading;
	if (!reading)
		return;
	row->sum.value += reading->value;
	row->sum.enabled_ns += reading->enabled_ns;
	row->sum.running_ns += reading->running_ns;
	if (reading->running_ns) {
		row->estimate += (long double)reading->value * reading->enabled_ns / reading->running_ns;
		row->estimated_ns += reading->enabled_ns;
	}
}

/* What follows the PMU in a name such as "cpu_atom/cycles/u". */
static const char *without_pmu(const struct sift_count *row)
{
	return strchrnul(row->spec->name, '/');
}

/*
 * A task's counter for one kind of core also stands still while the task is on another kind, where nothing
 * is missed. So it is scaled by the time for which the event was counted on no kind at all. That is known
 * only if the event is there for every kind; otherwise this gives 0.
 */
static uint64_t running_on_any_core(const struct sift_counts *counts, const struct sift_count *row)
{
	uint64_t running_ns = 0;

	sift_vec_each(pmu, &counts->list->pmus) {
		const struct sift_count *twin = *pmu == row->spec->pmu ? row : NULL;

		sift_vec_each(other, &counts->rows)
			if (!twin && other->spec->pmu == *pmu && other->has_counter &&
			    !strcmp(without_pmu(other), without_pmu(row)))
				twin = other;
		if (!twin && (*pmu)->is_core)
			return 0;
		running_ns += twin ? twin->sum.running_ns : 0;
	}
	return running_ns;
}

static void set_estimate(struct sift_count *row, long double estimate)
{
	row->status = SIFT_COUNT_SCALED;
	row->count = estimate + 0.5L < 0x1p64L ? (uint64_t)(estimate + 0.5L) : UINT64_MAX;
}

static void settle_for_one_kind(const struct sift_counts *counts, struct sift_count *row)
{
	uint64_t running_ns = running_on_any_core(counts, row);

	if (running_ns >= row->sum.enabled_ns)
		row->status = SIFT_COUNT_EXACT;
	else if (row->sum.running_ns && running_ns)
		set_estimate(row, (long double)row->sum.value * row->sum.enabled_ns / running_ns);
	else if (row->sum.running_ns)
		row->status = SIFT_COUNT_PARTIAL;
}

void sift_counts_settle(struct sift_counts *counts, bool of_tasks)
{
	sift_vec_each(row, &counts->rows) {
		const struct sift_pmu *pmu = row->spec->pmu;

		row->status = row->has_counter ? SIFT_COUNT_MISSED : SIFT_COUNT_UNSUPPORTED;
		row->count = row->sum.value;
		if (!row->has_counter || row->has_failed)
			continue;
		if (row->sum.running_ns >= row->sum.enabled_ns)
			row->status = SIFT_COUNT_EXACT;
		else if (of_tasks && pmu && pmu->is_core && sift_pmus_are_hybrid(counts->list))
			settle_for_one_kind(counts, row);
		else if (row->sum.running_ns)
			set_estimate(row, row->estimate * row->sum.enabled_ns / row->estimated_ns);
	}
}

void sift_counts_free(struct sift_counts *counts)
{
	sift_vec_free(&counts->rows);
	sift_vec_free(&counts->row_of_event);
}

bool sift_count_is_clock(const struct sift_count *row)
{
	const struct perf_event_attr *attr = &row->spec->wide.attr;

	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

const char *sift_count_status_name(enum sift_count_status status)
{
	static const char *const names[] = { "not supported", "not counted", "partial", "scaled", "exact" };

	return names[status];
}

int sift_counts_put(struct sift_sink *sink, const struct sift_counts *counts, struct sift_error *err)
{
	sift_vec_each(row, &counts->rows) {
		const char *unit = sift_count_is_clock(row) ? "ns" : row->spec->unit;
		bool known = row->status > SIFT_COUNT_MISSED, read = row->has_counter && !row->has_failed;

		if (SIFT_ROW(sink, err, sift_string(row->spec->name), sift_if(known, sift_uint(row->count)),
		             sift_if(known && (unit || row->spec->scale != 1),
		                     sift_real((double)row->count * row->spec->scale)),
		             sift_string(unit), sift_string(sift_count_status_name(row->status)),
		             sift_if(read, sift_uint(row->sum.value)),
		             sift_if(read, sift_uint(row->sum.enabled_ns)),
		             sift_if(read, sift_uint(row->sum.running_ns))) < 0)
			return -1;
	}
	return 0;
}

int sift_count_times_put(struct sift_sink *sink, const struct sift_count_times *times, struct sift_error *err)
{
	return SIFT_ROW(sink, err, sift_uint(times->elapsed_ns),
	                sift_if(times->has_usage, sift_uint(times->user_ns)),
	                sift_if(times->has_usage, sift_uint(times->system_ns)));
}
