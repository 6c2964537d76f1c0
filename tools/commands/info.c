/* `info`: what is in this file, and can I trust it? */
#include "decode/analyses/contents.h"
#include "decode/analyses/summary.h"
#include "export/formats/plain.h"
#include "export/schema/registry.h"
#include "tools/session.h"

#define LABEL_WIDTH 12

struct page {
	struct sift_writer *w;
	struct sift_value summary;
	bool color;
	const char *label; /* of the line that is yet to begin */
};

static uint64_t figure(const struct page *page, const char *name)
{
	return sift_member(page->summary, name).u;
}

/* Starts the next item of a line. A line with no items is left out. */
static struct sift_writer *item(struct page *page)
{
	if (page->label)
		sift_putf(page->w, "%s%-*s%s", page->color ? SIFT_BOLD : "", LABEL_WIDTH, page->label,
		          page->color ? SIFT_RESET : "");
	else
		sift_put_string(page->w, ", ");
	page->label = NULL;
	return page->w;
}

static void new_line(struct page *page, const char *label)
{
	if (!page->label)
		sift_put_char(page->w, '\n');
	page->label = label;
}

static void show_value(struct page *page, const char *before, const char *name)
{
	struct sift_value value = sift_member(page->summary, name);

	if (value.kind == SIFT_NULL)
		return;
	sift_put_string(item(page), before);
	sift_put_plain(page->w, value);
}

static void show_count(struct page *page, const char *name, const char *noun)
{
	if (figure(page, name))
		sift_put_counted(item(page), figure(page, name), noun);
}

static void show_size(struct page *page, double bytes, const char *after)
{
	static const char *const units[] = { "bytes", "kB", "MB", "GB", "TB" };
	size_t unit = 0;

	for (; bytes >= 999.95 && unit + 1 < SIFT_COUNT(units); unit++)
		bytes /= 1000;
	if (bytes > 0)
		sift_putf(item(page), "%.*f %s%s", unit ? 1 : 0, bytes, units[unit], after);
}

static void show_origin(struct page *page)
{
	struct sift_value words = sift_member(page->summary, "command_line");

	show_value(page, "", "file");
	show_size(page, figure(page, "size"), "");
	if (sift_text_is(sift_value_text(sift_member(page->summary, "form")), "folder"))
		sift_put_string(item(page), "directory");
	else
		show_value(page, "", "form");
	sift_put_string(page->w, figure(page, "compressed") ? " format, compressed" : " format");
	sift_put_string(page->w, figure(page, "big_endian") ? ", big-endian" : "");
	new_line(page, "Machine");
	show_value(page, "", "hostname");
	show_value(page, "Linux ", "os_release");
	show_value(page, "", "arch");
	show_count(page, "cpus", "CPU");
	show_size(page, figure(page, "memory_kb") * 1024.0, " of memory");
	new_line(page, "Processor");
	show_value(page, "", "cpu_model");
	new_line(page, "Recorder");
	show_value(page, "version ", "recorder_version");
	new_line(page, "Command");
	for (uint32_t i = 0; i < words.len; i++) {
		sift_put_string(i ? page->w : item(page), i ? " " : "");
		sift_put_plain(page->w, words.items[i]);
	}
}

static void show_extent(struct page *page)
{
	uint64_t first_ns = figure(page, "start_ns"),
		 last_ns = sift_max(figure(page, "end_ns"), figure(page, "stopped_ns"));

	new_line(page, "Duration");
	if (figure(page, "started_ns"))
		first_ns = sift_min(first_ns, figure(page, "started_ns"));
	if (last_ns)
		sift_putf(item(page), "%s, from %s to %s", sift_duration(last_ns - first_ns).text,
		          sift_seconds(first_ns, 6).text, sift_seconds(last_ns, 6).text);
	if (first_ns < figure(page, "start_ns"))
		sift_putf(item(page), "first event at %s", sift_seconds(figure(page, "start_ns"), 6).text);
	show_value(page, first_ns < figure(page, "start_ns") ? "on " : "starting ", "start_utc");
	new_line(page, "Contents");
	sift_putf(item(page), "%s among %s", sift_counted(figure(page, "samples"), "sample").text,
	          sift_counted(figure(page, "records"), "record").text);
}

static void show_foreign_samples(struct page *page, const struct sift_record_tally *tally)
{
	uint64_t in_guests = 0, in_hypervisor = 0;

	sift_vec_each(samples, &tally->samples) {
		in_guests += samples->in_guests;
		in_hypervisor += samples->in_hypervisor;
	}
	if (in_guests)
		sift_put_counted(item(page), in_guests, "guest sample");
	if (in_hypervisor)
		sift_put_counted(item(page), in_hypervisor, "hypervisor sample");
}

static void show_trigger(struct page *page)
{
	new_line(page, "Trigger");
	if (sift_member(page->summary, "trigger").kind == SIFT_NULL)
		return;
	show_value(page, "", "trigger");
	show_value(page, "by ", "trigger_comm");
	sift_put_string(page->w, " (");
	sift_put_plain(page->w, sift_member(page->summary, "trigger_tid"));
	sift_putf(page->w, ") for %s%s from %s", figure(page, "trigger_ended") ? "" : "at least ",
	          sift_duration(figure(page, "trigger_dur_ns")).text,
	          sift_seconds(figure(page, "trigger_start_ns"), 6).text);
	show_count(page, "other_triggers", "other stall");
}

/* Neighbours that begin together share an item. */
static void show_rings(struct page *page)
{
	struct sift_value starts = sift_member(page->summary, "whole_from_ns");

	new_line(page, "Whole from");
	for (uint32_t first = 0, last; first < starts.len; first = last + 1) {
		uint64_t ns = starts.items[first].u;

		for (last = first; last + 1 < starts.len && starts.items[last + 1].u == ns;)
			last++;
		if (ns && last > first)
			sift_putf(item(page), "%s on CPUs %u-%u", sift_seconds(ns, 6).text, first, last);
		else if (ns)
			sift_putf(item(page), "%s on CPU %u", sift_seconds(ns, 6).text, first);
	}
}

static void show_health(struct page *page, const struct sift_health *health)
{
	new_line(page, "Health");
	if (sift_health_is_sound(health))
		sift_put_string(item(page), "complete: nothing is lost, late or damaged");
	else if (health->flaws.len)
		sift_put_string(item(page), health->truncated ? "TRUNCATED" : "DAMAGED");
	else if (health->partial)
		sift_put_string(item(page), "PARTIAL");
	show_count(page, "lost_records", "lost record");
	show_count(page, "gaps", "gap");
	show_count(page, "lost_samples", "lost sample");
	show_count(page, "lost_aux", "hardware trace gap");
	show_count(page, "late_records", "late record");
	show_count(page, "bad_records", "undecodable record");
	show_count(page, "throttles", "throttle");
	show_count(page, "unknown_records", "unknown record");
	show_count(page, "unknown_features", "unknown header feature");
	new_line(page, NULL);
}

static void show_suggestions(struct sift_writer *w, const struct sift_header *header)
{
	struct sift_error lack;

	sift_put_string(w, "\nCommands that suit this recording:\n");
	for (const struct sift_command *const *command = sift_commands; *command; command++)
		if (((*command)->suits && (*command)->suits(header)) ||
		    ((*command)->suits_as && sift_analysis_require((*command)->suits_as, header, &lack) == 0))
			sift_putf(w, "  perfsift %-16s %s\n", (*command)->name, (*command)->summary);
	for (const struct sift_analysis *const *each = sift_analyses; *each; each++)
		if ((*each)->tracepoints && sift_analysis_require(*each, header, &lack) == 0)
			sift_putf(w, "  perfsift table %-10s a row for %s\n", (*each)->tables[0]->name,
			          (*each)->tables[0]->doc);
}

static int show_page(struct sift_session *session, struct sift_pass *pass, struct sift_value summary)
{
	const struct sift_record_tally *tally = sift_pass_state(pass, &sift_contents_analysis);
	const struct sift_header *header = pass->header;
	struct page page = { sift_session_text(session), summary, session->style.color, "File" };

	show_origin(&page);
	show_extent(&page);
	show_foreign_samples(&page, tally);
	show_trigger(&page);
	show_rings(&page);
	show_health(&page, header->health);
	sift_put_char(page.w, '\n');
	if (sift_pass_put(pass, sift_session_table(session, &sift_events_table)) < 0)
		return -1;
	show_suggestions(sift_session_text(session), header);
	return 0;
}

static int show(struct sift_session *session, struct sift_pass *pass)
{
	struct sift_value summary = sift_summary_describe(pass->recording, &session->tree);
	struct sift_sink *sink;

	if (session->tree.failed)
		return sift_no_memory(&session->err);
	if (session->table != &sift_summary_table)
		return sift_pass_put(pass, sift_session_table(session, session->table));
	if (session->style.format == SIFT_FORMAT_TEXT)
		return show_page(session, pass, summary);
	sink = sift_session_table(session, session->table);
	return sink ? sift_summary_put(sink, summary, &session->err) : -1;
}

static int run(struct sift_session *session)
{
	struct sift_pass pass = { sift_session_origin(session, NULL), .err = &session->err };

	if (!pass.origin)
		return -1;
	sift_pass_add(&pass, &sift_contents_analysis, NULL);
	return sift_pass_close(&pass, sift_pass_run(&pass) < 0 ? -1 : show(session, &pass));
}

const struct sift_command sift_info_command = {
	.name = "info",
	.summary = "what a recording holds, and whether it can be trusted",
	.example = "-i perf.data --format json",
	.options = { sift_input_options, sift_table_options },
	.tables = { &sift_summary_table, &sift_events_table, &sift_features_table, &sift_record_types_table },
	.run = run,
};
