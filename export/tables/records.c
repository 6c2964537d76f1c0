#include "export/tables/records.h"

#include "decode/pass/columns.h"
#include "reader/record/describe.h"

const struct sift_table sift_records_table = {
	"records",
	"a record of the file",
	SIFT_COLUMNS(
		SIFT_COLUMN("file", TEXT, "the file that holds it, if the recording is a directory",
	                    .title = "File"),
		SIFT_COLUMN("offset", UINT,
	                    "where it is in its file, or where the compressed record is in which it ends",
	                    .title = "Offset"),
		SIFT_COLUMN("size", UINT, "its bytes, with any payload that follows it", .title = "Size"),
		SIFT_COLUMN("compressed", BOOL, "whether it was inside a compressed record", SIFT_HIDDEN),
		COLUMN_TIME(SIFT_SHOWN("Time", TIME)), COLUMN_CPU(.title = "CPU"), COLUMN_PID(.title = "PID"),
		COLUMN_TID(.title = "TID"),
		SIFT_COLUMN("type", TEXT, "such as SAMPLE or MMAP2; UNKNOWN, or BAD_RECORD", .title = "Type"),
		SIFT_COLUMN("type_id", UINT, "the type's number", SIFT_HIDDEN),
		SIFT_COLUMN("misc", HEX, "the flags in its header", .title = "Misc"),
		COLUMN_EVENT(.title = "Event"),
		SIFT_COLUMN("fields", OBJECT, "all else that it says", .title = "Fields"), ),
};

int sift_records_put(struct sift_sink *sink, const struct sift_event *event, struct sift_place place,
                     struct sift_tree *tree, struct sift_error *err)
{
	const struct sift_frame *frame = &event->frame;
	const char *name = sift_record_name(frame->type);
	bool decoded = frame->type != SIFT_RECORD_GAP;
	struct sift_value fields;

	sift_tree_reset(tree);
	fields = sift_if(decoded, sift_event_describe(event, tree));
	if (tree->failed)
		return sift_no_memory(err);
	return SIFT_ROW(sink, err, sift_string(place.file), sift_uint(place.offset),
	                sift_uint(sift_frame_length(frame)), sift_bool(place.compressed),
	                sift_if(event->timed, sift_uint(event->time)), sift_id(event->cpu),
	                sift_id(event->pid), sift_id(event->tid),
	                sift_string(name      ? name
	                            : decoded ? "UNKNOWN"
	                                      : "BAD_RECORD"),
	                sift_if(decoded, sift_uint(frame->type)), sift_hex(frame->misc),
	                sift_if(event->attr && (event->timed || frame->type == SIFT_RECORD_SAMPLE),
	                        sift_string(event->attr->name)),
	                fields);
}
