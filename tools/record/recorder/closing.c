#include <inttypes.h>

#include "tools/record/archive/archive.h"
#include "tools/record/recorder/recorder.h"

int sift_recorder_save_build_ids(struct sift_recorder *r)
{
	const struct sift_writer *records = &r->build_ids.records.out;
	struct sift_bytes all = { (const uint8_t *)records->at, records->len };
	size_t sent = r->build_ids_sent;

	if (sift_writer_check(records, &r->session->err) < 0)
		return -1;
	r->build_ids_sent = all.len;
	if (all.len == sent)
		return 0;
	if (!r->writer.is_pipe || !r->writer.size)
		return sift_preface_set(&r->writer.preface, SIFT_FEATURE_BUILD_ID, all, &r->session->err);
	sift_perf_put_plain(&r->writer, (struct sift_bytes){ all.at + sent, all.len - sent });
	return 0;
}

/* The counters' totals go into the recording as perf has them. */
static void put_losses(struct sift_recorder *r)
{
	uint64_t total = 0;

	sift_vec_each(counter, &r->run.counters.open) {
		uint64_t lost;

		if (!sift_counter_read_lost(counter, &r->run.events, &lost) || !lost)
			continue;
		sift_pack_lost(&r->packer, SIFT_RECORD_LOST_SAMPLES, lost,
		               r->run.events.specs.at[counter->event].wide.attr.sample_type,
		               (struct sift_trailer){ .id = counter->id });
		total += lost;
	}
	sift_perf_put_packed(&r->writer, &r->packer);
	r->ledger.lost_records = sift_max(r->ledger.lost_records, total);
}

int sift_recorder_finish(struct sift_recorder *r)
{
	struct sift_error *err = &r->session->err;

	/* They are of the whole recording. */
	if (!r->ledger.chronicle)
		put_losses(r);
	sift_pack_u64(&r->packer, r->ledger.first_ns);
	sift_pack_u64(&r->packer, r->ledger.last_ns);
	if (sift_preface_set_packed(&r->writer.preface, SIFT_FEATURE_SAMPLE_TIME, &r->packer, err) < 0 ||
	    sift_recorder_save_build_ids(r) < 0)
		return -1;
	return sift_perf_finish(&r->writer, err);
}

void sift_recorder_drop_file(struct sift_recorder *r)
{
	sift_perf_free(&r->writer);
	sift_build_ids_free(&r->build_ids);
	r->writer = (struct sift_perf_writer){ 0 };
	r->build_ids = (struct sift_build_ids){ 0 };
	r->ledger.build_ids = NULL;
	r->build_ids_sent = r->round_end = 0;
	sift_ledger_turn_page(&r->ledger);
}

/* Other users may not read the kernel's addresses, and they change at the next boot. */
bool sift_recorder_makes_archives(const struct sift_recorder *r)
{
	return r->options->archive || (r->settings.sets & SIFT_SET_WHY && !r->destination.is_stream);
}

int sift_recorder_archive(struct sift_recorder *r, const char *recording, const char *output)
{
	struct sift_archive_request request = { recording, output, .containers = &r->containers,
		                                .held = &r->held, .only_kernel = !r->options->archive };

	if (sift_archive_make(r->session, &request) < 0) {
		sift_error_append(&r->session->err, "; the recording is whole, so try `archive`");
		return -1;
	}
	/* The closing line tells of its losses. */
	sift_session_forget(r->session);
	return 0;
}

void sift_recorder_release_binaries(struct sift_recorder *r)
{
	sift_containers_free(&r->containers);
	sift_held_free(&r->held);
	r->released_ns = sift_clock_ns(CLOCK_MONOTONIC);
}

static const char *next_command(const struct sift_recorder *r)
{
	bool has_tracepoints = false;

	if (r->options->off_cpu && !(r->settings.sets & ~SIFT_SET_SCHED))
		return "offcpu";
	if (r->tracer.plan.mode)
		return r->tracer.plan.mode == SIFT_PT_SAMPLES ? "report --itrace=L -b" : "pt stats";
	if (r->settings.sets == SIFT_SET_SCHED && r->run.target.kind != SIFT_TARGET_CPUS)
		return "script";
	if (r->settings.sets)
		return sift_event_sets_reader(r->settings.sets);
	sift_vec_each(spec, &r->run.events.specs) {
		if (spec->wide.attr.type == PERF_TYPE_TRACEPOINT)
			has_tracepoints = true;
		else if (!sift_event_is_dummy(spec) && r->ledger.samples)
			return "report";
	}
	if (r->settings.switch_events)
		return "offcpu";
	return has_tracepoints && r->ledger.samples ? "script" : "info";
}

void sift_recorder_report(struct sift_recorder *r, const char *name)
{
	const struct sift_ledger *ledger = &r->ledger;
	uint64_t lost = ledger->lost_records + ledger->lost_samples, size = r->writer.size;
	struct sift_writer line = { 0 };

	if (r->session->args.common.quiet)
		return;
	sift_putf(&line, "wrote %.1f %s to %s: %" PRIu64 " sample%s, %" PRIu64 " lost",
	          size / (size < 1e6 ? 1e3 : 1e6), size < 1e6 ? "kB" : "MB", name, ledger->samples,
	          sift_plural(ledger->samples), lost);
	if (r->tracer.plan.mode == SIFT_PT_WHOLE)
		sift_putf(&line, ", %" PRIu64 " gap%s in the trace", ledger->trace_gaps,
		          sift_plural(ledger->trace_gaps));
	if (r->tracer.plan.mode == SIFT_PT_SNAPSHOTS)
		sift_putf(&line, ", %" PRIu64 " snapshot%s", r->tracer.snapshots,
		          sift_plural(r->tracer.snapshots));
	/* Some kernels also count as lost the ticks of a clock that came too fast to be sampled. */
	if (ledger->lost_records)
		sift_put_string(&line, " (a larger -m or a lower rate may help)");
	else if (ledger->trace_gaps)
		sift_put_string(&line, " (a larger -m may help)");
	sift_putf(&line, "; next: perfsift %s", next_command(r));
	if (strcmp(name, "perf.data") != 0) {
		sift_put_string(&line, " -i ");
		sift_put_shell_word(&line, r->destination.is_stdout ? "-" : name, false);
	}
	sift_note(&r->session->console, "%.*s", SIFT_TEXT_ARGS(sift_writer_text(&line)));
	sift_writer_free(&line);
}
