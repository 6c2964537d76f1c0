#include "decode/analyses/flat_samples.h"

#include "decode/profile/frame_name.h"

/* clang-format off */
const struct sift_table sift_flat_samples_table = {
	"flat_samples", "a sample, with names in place of ids; a tracepoint's is here only if it was recorded with stacks",
	.keyed = true, .is_long = true, .is_redundant = true,
	SIFT_COLUMNS(
		SIFT_COLUMN("sample_id", UINT, "its row in samples", .floor = SIFT_FLOOR_SAMPLE),
		COLUMN_TIME(.floor = SIFT_FLOOR_TIME),
		SIFT_COLUMN("host", TEXT, "the name of the recorded machine"),
		COLUMN_EVENT(),
		SIFT_COLUMN("period", UINT, "how many events it stands for; for a clock, nanoseconds"),
		COLUMN_CPU(), COLUMN_PID(), COLUMN_TID(), COLUMN_TASK_ID(),
		SIFT_COLUMN("comm", TEXT, "the task's name at the time"),
		COLUMN_CGROUP(),
		SIFT_COLUMN("dso", TEXT, "the binary's file name", .needs_symbols = true),
		SIFT_COLUMN("sym", TEXT, "the function", .needs_symbols = true),
		SIFT_COLUMN("stack", LIST, "the functions as a flame graph names them, innermost first; null if none was recorded",
			.item_kind = SIFT_TEXT, .needs_symbols = true),
		SIFT_COLUMN("stack_cut_short", BOOL, "whether outer frames are missing", .needs_symbols = true)),
};
/* clang-format on */

/* NULL when out of memory. */
static const char *name_of(struct sift_flat_rows *rows, const struct sift_stack_frame *frame)
{
	/* A frame that has a symbol may have no location. */
	const struct sift_dso *dso = frame->symbol ? NULL : frame->location->dso;
	struct sift_frame_name room;
	const char *name = sift_frame_name(&room, frame, dso ? basename(dso->name) : "unknown");

	return name == room.text ? sift_intern_text(&rows->names, sift_text_of(name)) : name;
}

int sift_flat_rows_put(struct sift_flat_rows *rows, const struct sift_hit *hit, const struct sift_path *path,
                       bool cut_short, struct sift_error *err)
{
	const struct sift_location *at = hit->location;

	/* It would tell nothing of the code, and the tracepoint's own table has the rest. */
	if (hit->attr->type == SIFT_TYPE_TRACEPOINT && !sift_attr_has_stacks(hit->attr))
		return 0;
	rows->frames.len = 0;
	for (const struct sift_path *frame = path; frame; frame = sift_path_caller(frame)) {
		const char *name = name_of(rows, sift_path_frame(frame));

		if (!name || !sift_vec_push(&rows->frames, sift_string(name)))
			return sift_no_memory(err);
	}
	return SIFT_ROW(rows->sink, err, sift_uint(hit->number),
	                sift_if(hit->event->timed && !sift_hit_is_accumulated(hit), sift_uint(hit->time)),
	                sift_if(rows->host.len, sift_text_value(rows->host)), sift_string(hit->attr->name),
	                sift_uint(hit->period), sift_if(!sift_hit_is_accumulated(hit), sift_id(hit->cpu)),
	                sift_id(hit->pid), sift_id(hit->tid), sift_task_id(hit->task),
	                sift_string(hit->task->comm), sift_string(hit->task->cgroup),
	                sift_if(at && at->dso, sift_string(at->dso->short_name)),
	                sift_if(at && at->symbol, sift_string(at->symbol->name)),
	                sift_if(path, sift_list(rows->frames.at, rows->frames.len)),
	                sift_if(path, sift_bool(cut_short)));
}

void sift_flat_rows_free(struct sift_flat_rows *rows)
{
	sift_vec_free(&rows->frames);
	sift_intern_free(&rows->names);
}
