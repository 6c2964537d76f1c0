#include "decode/analyses/summary.h"

#include <stdio.h>
#include <time.h>

#include "decode/pass/columns.h"
#include "reader/base/clock.h"

static const struct sift_column columns[] = {
	SIFT_COLUMN("file", TEXT, "the input's name"),
	SIFT_COLUMN("form", TEXT, "file, pipe or folder"),
	SIFT_COLUMN("size", UINT, "its bytes"),
	SIFT_COLUMN("compressed", BOOL, "whether it has zstd records"),
	SIFT_COLUMN("big_endian", BOOL, "whether the recorder was big-endian"),
	SIFT_COLUMN("hostname", TEXT, "the recorded machine's name"),
	SIFT_COLUMN("os_release", TEXT, "its kernel's release"),
	SIFT_COLUMN("arch", TEXT, "its architecture"),
	SIFT_COLUMN("cpu_model", TEXT, "its processor"),
	SIFT_COLUMN("cpus", UINT, "how many of its CPUs were online"),
	SIFT_COLUMN("memory_kb", UINT, "its memory"),
	SIFT_COLUMN("recorder_version", TEXT, "the version of the program that made the recording"),
	SIFT_COLUMN("command_line", LIST, "that program's arguments"),
	SIFT_COLUMN("events", LIST, "the names of the recorded events"),
	SIFT_COLUMN("start_ns", UINT,
	            "the time of the first sample or context switch; without any, of any record"),
	SIFT_COLUMN("end_ns", UINT, "that of the last"),
	SIFT_COLUMN("dur_ns", UINT, "the time between them"),
	SIFT_COLUMN("start_utc", TEXT, "the start as a date, if the recording has clock data"),
	SIFT_COLUMN("records", UINT, "all records, with compressed ones and those inside them"),
	SIFT_COLUMN("samples", UINT, "sample records"),
	SIFT_COLUMN("lost_records", UINT, "the sum of the LOST records' counts"),
	SIFT_COLUMN("gaps", UINT, "the places where those were lost"),
	SIFT_COLUMN("lost_samples", UINT,
	            "losses that no LOST record reports: in the PMU, or at the very end"),
	SIFT_COLUMN("lost_aux", UINT, "times that hardware trace data was dropped"),
	SIFT_COLUMN("throttles", UINT, "times that the kernel paused an event for sampling too often"),
	SIFT_COLUMN("late_records", UINT, "records of a stream that came after newer ones had been used"),
	SIFT_COLUMN("late_gaps", UINT, "gaps of a stream that became known after they had begun"),
	SIFT_COLUMN("bad_records", UINT, "records that could not be decoded"),
	SIFT_COLUMN("unknown_records", UINT, "records of a type newer than this program"),
	SIFT_COLUMN("unknown_features", UINT, "likewise, header features"),
	SIFT_COLUMN("truncated", BOOL, "whether it is cut, unfinished, or unreadable from some point on"),
	SIFT_COLUMN("warnings", LIST, "what could not be read"),
	SIFT_COLUMN("started_ns", UINT,
	            "when perfsift's recorder had all events on; null for other recorders"),
	SIFT_COLUMN("stopped_ns", UINT, "when it stopped or, if it was killed, last said that it had not"),
	SIFT_COLUMN("trigger", TEXT, "in a dump of the flight recorder, the condition that set it off"),
	SIFT_COLUMN("trigger_tid", INT, "the thread that met it"),
	SIFT_COLUMN("trigger_comm", TEXT, "that thread's name"),
	SIFT_COLUMN("trigger_start_ns", UINT, "when its stall began"),
	SIFT_COLUMN("trigger_dur_ns", UINT, "how long that took, or had taken when the dump was made"),
	SIFT_COLUMN("trigger_ended", BOOL, "whether it was over by then"),
	SIFT_COLUMN("other_triggers", UINT, "stalls since the dump before that had no dump of their own"),
	SIFT_COLUMN("whole_from_ns", LIST, "for each CPU, the time from which a dump has all its records"),
};

const struct sift_table sift_summary_table = { "summary", "the recording's header and health", columns,
	                                       .width = SIFT_COUNT(columns) };

static struct sift_value event_names(const struct sift_header *header, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	sift_vec_each(attr, &header->attrs)
		sift_tree_add(tree, NULL, sift_string((*attr)->name));
	return sift_tree_list(tree, begin);
}

static struct sift_value flaw_texts(const struct sift_health *health, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	sift_vec_each(flaw, &health->flaws)
		sift_tree_add(tree, NULL, sift_string(flaw->text));
	return sift_tree_list(tree, begin);
}

static struct sift_value ring_starts(const struct sift_health *health, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	if (!health->whole_from_ns.len)
		return sift_null();
	sift_vec_each(ns, &health->whole_from_ns)
		sift_tree_add(tree, NULL, sift_time(*ns));
	return sift_tree_list(tree, begin);
}

static struct sift_value start_date(const struct sift_header *header, struct sift_tree *tree)
{
	uint64_t ns = header->health->start_ns;
	char date[SIFT_UTC_SIZE];
	int64_t offset;

	if (!ns || !sift_header_clock_offset(header, &offset))
		return sift_null();
	return sift_string(sift_tree_keep(tree, sift_text_of(sift_format_utc(date, ns + offset, false))));
}

static uint64_t size_of(const struct sift_input *input)
{
	uint64_t size = 0;

	sift_vec_each(part, &input->parts)
		size += part->map.len;
	return size ? size : input->received;
}

static struct sift_value text_feature(const struct sift_header *header, enum sift_feature_id id)
{
	struct sift_value value = sift_header_feature(header, id);

	return sift_if(value.len, value);
}

struct sift_value sift_summary_describe(const struct sift_recording *recording, struct sift_tree *tree)
{
	const struct sift_header *header = &recording->header;
	const struct sift_health *health = &recording->health;
	const struct sift_trigger *trigger = &health->trigger;
	const bool is_triggered = *trigger->condition;
	const struct sift_value cells[] = {
		sift_string(header->name),
		sift_string(recording->input.folder ? "folder"
		            : header->is_pipe       ? "pipe"
		                                    : "file"),
		sift_uint(size_of(&recording->input)),
		sift_bool(health->compressed),
		sift_bool(header->swap != SIFT_HOST_BIG_ENDIAN),
		text_feature(header, SIFT_FEATURE_HOSTNAME),
		text_feature(header, SIFT_FEATURE_OSRELEASE),
		text_feature(header, SIFT_FEATURE_ARCH),
		text_feature(header, SIFT_FEATURE_CPUDESC),
		sift_member(sift_header_feature(header, SIFT_FEATURE_NRCPUS), "online"),
		sift_member(sift_header_feature(header, SIFT_FEATURE_TOTAL_MEM), "kb"),
		text_feature(header, SIFT_FEATURE_VERSION),
		sift_header_feature(header, SIFT_FEATURE_CMDLINE),
		event_names(header, tree),
		sift_time(health->start_ns),
		sift_time(health->end_ns),
		sift_if(health->end_ns, sift_uint(health->end_ns - health->start_ns)),
		start_date(header, tree),
		sift_uint(health->records),
		sift_uint(health->samples),
		sift_uint(health->lost_records),
		sift_uint(health->gaps),
		sift_uint(health->lost_samples),
		sift_uint(health->lost_aux),
		sift_uint(health->throttles),
		sift_uint(health->late_records),
		sift_uint(health->late_gaps),
		sift_uint(health->bad_records),
		sift_uint(health->unknown_records),
		sift_uint(health->unknown_features),
		sift_bool(health->truncated),
		flaw_texts(health, tree),
		sift_time(health->started_ns),
		sift_time(health->stopped_ns),
		sift_if(is_triggered, sift_string(trigger->condition)),
		sift_if(is_triggered, sift_id(trigger->tid)),
		sift_if(is_triggered, sift_string(trigger->comm)),
		sift_if(is_triggered, sift_uint(trigger->start_ns)),
		sift_if(is_triggered, sift_uint(trigger->end_ns - trigger->start_ns)),
		sift_if(is_triggered, sift_bool(!trigger->is_unended)),
		sift_if(is_triggered, sift_uint(trigger->others)),
		ring_starts(health, tree),
	};
	size_t begin = sift_tree_begin(tree);

	_Static_assert(SIFT_COUNT(cells) == SIFT_COUNT(columns), "each column has a cell");
	for (size_t i = 0; i < SIFT_COUNT(cells); i++)
		sift_tree_add(tree, columns[i].name, cells[i]);
	return sift_tree_object(tree, begin);
}

int sift_summary_put(struct sift_sink *sink, struct sift_value summary, struct sift_error *err)
{
	struct sift_value cells[SIFT_COUNT(columns)];

	for (size_t i = 0; i < SIFT_COUNT(cells); i++)
		cells[i] = sift_member(summary, columns[i].name);
	return sift_sink_put(sink, cells, SIFT_COUNT(cells), err);
}
