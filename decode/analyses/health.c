/* What the header says, and all that is missing from a recording or could not be decoded, as rows. */
#include "decode/analyses/summary.h"
#include "decode/pass/pass.h"

/* clang-format off */
static const struct sift_table metadata_table = {
	"metadata", "a figure of the header or of the recording's health, as `info` gives it",
	SIFT_COLUMNS(
		SIFT_COLUMN("key", TEXT, "its name"),
		SIFT_COLUMN("value", NULL, "a number, text, or a JSON list")),
};

static const struct sift_table errors_table = {
	"trace_errors", "a gap, or something that could not be decoded",
	SIFT_COLUMNS(
		SIFT_COLUMN("kind", TEXT, "lost, partial, bad_record, truncated, unfinished, garbage or bad_header; "
			"in a hardware trace, overflow, lost_trace, no_code, mismatch, bad_packet or endless_loop"),
		COLUMN_TIME(),
		SIFT_COLUMN("dur_ns", UINT, "the length of a gap"),
		COLUMN_CPU(),
		SIFT_COLUMN("records", UINT, "how many records it cost"),
		SIFT_COLUMN("file_offset", UINT, "where it is in the file"),
		SIFT_COLUMN("message", TEXT, "what happened"),
		COLUMN_TID(),
		SIFT_COLUMN("ip", HEX, "where a hardware trace breaks off")),
};
/* clang-format on */

const struct sift_fault_words sift_gap_words[] = {
	[SIFT_GAP_LOST] = { "lost", "the kernel's buffer was full" },
	[SIFT_GAP_UNDECODABLE] = { "bad_record", "a record could not be decoded" },
	[SIFT_GAP_PARTIAL] = { "partial", "the records of some CPUs are not in the file" },
};

static int take_record(void *state SIFT_UNUSED, struct sift_pass *pass, const struct sift_event *event)
{
	const struct sift_gap *gap = &event->gap;

	if (event->frame.type != SIFT_RECORD_GAP)
		return 0;
	return SIFT_ROW(sift_pass_sink(pass, &errors_table), pass->err,
	                sift_string(sift_gap_words[gap->kind].name), sift_time(event->time),
	                sift_if(gap->end_ns < SIFT_TIME_RESERVED, sift_uint(gap->end_ns - event->time)),
	                sift_id(event->cpu), sift_if(gap->lost, sift_uint(gap->lost)),
	                sift_if(gap->kind == SIFT_GAP_UNDECODABLE,
	                        sift_uint(sift_recording_place(pass->recording).offset)),
	                sift_string(sift_gap_words[gap->kind].message), sift_null(), sift_null());
}

static int take_trace_error(void *state SIFT_UNUSED, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_fault_words words = sift_fault_words(hit->traced.error);

	return SIFT_ROW(sift_pass_sink(pass, &errors_table), pass->err, sift_string(words.name),
	                sift_time(hit->time), sift_null(), sift_id(hit->cpu), sift_null(), sift_null(),
	                sift_string(words.message), sift_id(hit->tid), sift_if(hit->ip, sift_hex(hit->ip)));
}

static int put_metadata(struct sift_pass *pass, struct sift_sink *sink)
{
	struct sift_tree tree = { 0 };
	struct sift_value summary = sift_summary_describe(pass->recording, &tree);
	int rc = tree.failed ? sift_no_memory(pass->err) : 0;

	for (uint32_t i = 0; !rc && i < summary.len; i++)
		rc = SIFT_ROW(sink, pass->err, sift_string(summary.members[i].name),
		              summary.members[i].value);
	sift_tree_free(&tree);
	return rc;
}

/* Bad records have been listed one by one. */
static int put_flaws(struct sift_pass *pass, struct sift_sink *sink)
{
	sift_vec_each(flaw, &pass->header->health->flaws)
		if (flaw->kind != SIFT_FLAW_RECORD &&
		    SIFT_ROW(sink, pass->err, sift_string(sift_flaw_name(flaw->kind)), sift_null(),
		             sift_null(), sift_null(), sift_null(), sift_uint(flaw->offset),
		             sift_string(flaw->text), sift_null(), sift_null()) < 0)
			return -1;
	return 0;
}

static int put(void *state SIFT_UNUSED, struct sift_pass *pass, struct sift_sink *sink)
{
	return sink->table == &metadata_table ? put_metadata(pass, sink) : put_flaws(pass, sink);
}

const struct sift_analysis sift_health_analysis = {
	SIFT_TABLES(&metadata_table, &errors_table),
	.take_record = take_record,
	.take_trace_error = take_trace_error,
	.put = put,
};
