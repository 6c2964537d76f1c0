#include "tools/record/recorder/recorder.h"

#include <inttypes.h>

#include "tools/record/capture/sampling.h"
#include "tools/record/events/table.h"

/* What is older than this has reached the file, even if the recorder is killed. */
#define FLUSH_NS (250 * SIFT_MS)
/* Long enough that a CPU which stalls between stamping a record and writing it misses no two rounds. */
#define ROUND_NS (20 * SIFT_MS)
/* For an archive, a container must be seen while it lives. */
#define WATCH_NS (50 * SIFT_MS)

/* What is held for the archives of dumps is let go this often, or once it is of this many processes. */
#define HOLD_NS (600 * SIFT_SECOND)
#define MOST_HELD_PROCESSES 65536

/* Decides on the target and on every attr. Opens nothing. */
static int plan(struct sift_recorder *r)
{
	struct sift_session *session = r->session;

	if (sift_record_settings_parse(&r->settings, session) < 0 || sift_off_cpu_load(r) < 0 ||
	    sift_triggers_load(&r->flight.triggers, &r->options->dump_on, r->options->dry_run,
	                       &session->console, &session->err) < 0)
		return -1;
	if (r->settings.sets & SIFT_SETS_OF_MACHINE)
		r->run.target.kind = SIFT_TARGET_CPUS;
	if (sift_run_plan(&r->run) < 0 || sift_sampling_choose(&r->run, &r->settings) < 0 ||
	    sift_tracer_plan(&r->tracer, &r->run, &r->settings) < 0 ||
	    sift_switchers_plan(&r->switchers, &r->run) < 0)
		return -1;
	if (sift_files_begin_late(&r->settings.files) && (r->tracer.plan.mode || r->options->kcore))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a hardware trace and --kcore cannot go with --overwrite, --switch-output "
		                 "or --dump-on; -S keeps the newest part of a trace");
	return sift_off_cpu_plan(r) < 0 ? -1 : sift_sampling_configure(&r->run, &r->settings);
}

static int show_attrs(struct sift_recorder *r)
{
	struct sift_sink *sink = sift_session_table(r->session, &sift_attrs_table);

	return sink && !sift_off_cpu_list(r) ? sift_attrs_put(sink, &r->run.events, &r->session->err) : -1;
}

static int plan_archive(struct sift_recorder *r)
{
	const char *name = r->options->archive;

	if (!name)
		return 0;
	r->run.keeps_stdout |= *name && sift_session_is_stdout(r->session, name);
	r->ledger.containers = &r->containers;
	r->ledger.held = &r->held;
	return r->destination.is_stream ? sift_fail(&r->session->err, SIFT_USAGE,
	                                            "--archive reads the recording again, so give -o a file; "
	                                            "or pipe it to `archive -i -`")
	                                : 0;
}

/* The events that tell of patches to the kernel's code are running by now, so none is missed. */
static int copy_kernel(struct sift_recorder *r)
{
	struct sift_error *err = &r->session->err;
	int fds[SIFT_KCORE_FILES];

	if (!r->options->kcore)
		return 0;
	if (sift_destination_make_folder(&r->destination, fds, err) < 0)
		return -1;
	return sift_kcore_copy("/proc", fds, err);
}

/*
 * Opening a FIFO waits for its reader. A shell starts a job in the background with SIGINT ignored, but we
 * take that signal at any later time, and so we do here.
 */
static int open_destination(struct sift_recorder *r)
{
	const char *given = r->session->args.common.output;
	struct sigaction before;
	int rc;

	sigaction(SIGINT, NULL, &before);
	if (before.sa_handler == SIG_IGN)
		signal(SIGINT, SIG_DFL);
	rc = sift_destination_open(&r->destination, r->session, given ? given : "perf.data");
	sigaction(SIGINT, &before, NULL);
	return rc;
}

static int map_new_cpu(void *recorder, int32_t cpu)
{
	struct sift_recorder *r = recorder;

	if (sift_rings_extend(&r->rings, &r->run, cpu) < 0 ||
	    sift_tracer_map(&r->tracer, &r->run, &r->rings, cpu) < 0)
		return -1;
	if (sift_off_cpu_is_on(&r->off_cpu))
		sift_bpf_extend(&r->off_cpu.program, cpu);
	return sift_switchers_extend(&r->switchers, &r->run, cpu);
}

static int prepare_chronicle(struct sift_recorder *r)
{
	if (!r->ledger.chronicle)
		return 0;
	if (!r->memos.are_on)
		return sift_fail(&r->session->err, SIFT_IO,
		                 "cannot read the recording's clock; choose another with -k");
	r->chronicle.sample_type = r->run.events.specs.at[0].wide.attr.sample_type;
	r->released_ns = sift_clock_ns(CLOCK_MONOTONIC);
	return sift_recorder_begin_era(r);
}

/* All that can be refused comes here, before the workload runs. */
static int prepare(struct sift_recorder *r)
{
	if (open_destination(r) < 0 || plan_archive(r) < 0 || sift_series_prepare(r) < 0)
		return -1;
	r->ledger.chronicle = sift_files_begin_late(&r->settings.files) ? &r->chronicle : NULL;
	r->run.keeps_stdout |= r->destination.is_stdout;
	r->run.hotplug.client = (struct sift_hotplug_client){ r, r->settings.has_made_event, map_new_cpu,
		                                              sift_gap_begin, sift_gap_end };
	if (sift_run_open(&r->run) < 0 || sift_rings_map(&r->rings, &r->run, &r->settings) < 0 ||
	    sift_tracer_map(&r->tracer, &r->run, &r->rings, -1) < 0 || sift_recorder_describe(r) < 0 ||
	    sift_off_cpu_prepare(r) < 0 || sift_switchers_open(&r->switchers, &r->run) < 0)
		return -1;
	sift_memos_prepare(r);
	sift_machine_prepare(r);
	sift_run_listen(&r->run);
	sift_recorder_read_time_conversion(r);
	if (prepare_chronicle(r) < 0)
		return -1;
	if (r->settings.files.overwrites)
		return sift_flight_prepare(r);
	if (sift_recorder_begin(r, r->chronicle.current.surveyed_ns) < 0 || copy_kernel(r) < 0)
		return -1;
	/* A disk that is full already should not cost the earlier recording its name. */
	return r->destination.is_stream ? sift_perf_check(&r->writer, &r->session->err)
	                                : sift_perf_flush(&r->writer, &r->session->err);
}

static void enable_programs(struct sift_recorder *r, bool enabled)
{
	sift_bpf_enable(&r->off_cpu.program, enabled);
	sift_bpf_enable(&r->flight.triggers.alarm.program, enabled);
}

static int start(struct sift_recorder *r)
{
	r->is_under_way = true;
	sift_machine_launch(r);
	enable_programs(r, !r->run.delay_ns);
	sift_memos_launch(r);
	if (sift_run_start(&r->run) < 0)
		return -1;
	sift_series_restart(r);
	if (sift_recorder_file(r))
		return sift_destination_publish(&r->destination, &r->session->err);
	sift_flight_announce(r);
	return 0;
}

void sift_recorder_put(struct sift_recorder *r)
{
	if (sift_recorder_file(r)) {
		sift_perf_put_packed(&r->writer, &r->packer);
		return;
	}
	r->chronicle.no_memory |= r->packer.out.error != 0;
	sift_chronicle_add(&r->chronicle, sift_packer_take(&r->packer));
}

void sift_recorder_drain(struct sift_recorder *r)
{
	sift_flight_drain(r);
	sift_vec_each(ring, &r->rings.all)
		sift_ring_drain(ring, sift_recorder_file(r), &r->ledger);
	if (sift_off_cpu_is_on(&r->off_cpu))
		sift_bpf_drain(&r->off_cpu.program);
	sift_machine_drain(r);
	sift_tracer_drain(&r->tracer, &r->run, &r->writer);
}

/* A reader of a stream holds records back for two rounds, so that many end even if nothing more comes. */
static void end_round(struct sift_recorder *r)
{
	if (sift_perf_taken(&r->writer) > r->round_end)
		r->rounds_owed = 2;
	if (!r->rounds_owed)
		return;
	r->rounds_owed--;
	sift_perf_end_round(&r->writer);
	r->round_end = sift_perf_taken(&r->writer);
}

static int keep_up_file(struct sift_recorder *r)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC), most_size = r->settings.files.most_size;
	struct sift_error *err = &r->session->err;

	if (r->writer.is_pipe && sift_recorder_save_build_ids(r) < 0)
		return -1;
	if (now - r->round_ns >= ROUND_NS) {
		r->round_ns = now;
		end_round(r);
	}
	if (now - r->flush_ns >= FLUSH_NS) {
		r->flush_ns = now;
		sift_perf_flush(&r->writer, &(struct sift_error){ 0 });
	}
	r->series.is_complete |= most_size && r->writer.size >= most_size && !r->writer.out.error;
	return r->settings.files.is_series ? sift_rotation_keep_up(r) : sift_perf_check(&r->writer, err);
}

/* A file that is being written needs all that is held for its archive. A dump needs only the recent. */
static int keep_up_chronicle(struct sift_recorder *r)
{
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);
	bool holds_too_much =
		r->ledger.held && !sift_recorder_file(r) &&
		(now - r->released_ns >= HOLD_NS || r->containers.processes.len > MOST_HELD_PROCESSES);

	if (r->chronicle.no_memory || r->ledger.no_memory)
		return sift_no_memory(&r->session->err);
	if (r->flight.is_capturing ||
	    !(holds_too_much || sift_chronicle_is_long(&r->chronicle, now - r->era_ns)))
		return 0;
	if (holds_too_much)
		sift_recorder_release_binaries(r);
	return sift_recorder_begin_era(r);
}

static int keep_up(struct sift_recorder *r)
{
	enable_programs(r, r->run.enabled_ns && !r->run.stopped_ns);
	sift_memos_keep_up(r);
	sift_machine_keep_up(r, !sift_recorder_file(r) && !r->flight.is_capturing);
	sift_rings_rewatch(&r->rings, &r->run);
	sift_recorder_drain(r);
	sift_series_collect(r, false);
	if ((sift_recorder_file(r) ? keep_up_file(r) : sift_flight_keep_up(r)) < 0)
		return -1;
	return r->ledger.chronicle ? keep_up_chronicle(r) : 0;
}

/* It writes nothing, since an order may bring it about in the middle of a write. */
static void stop(void *recorder)
{
	struct sift_recorder *r = recorder;

	sift_memos_stop(&r->memos);
	enable_programs(r, false);
	sift_run_stop(&r->run);
}

static uint64_t timeout_ns(struct sift_recorder *r)
{
	uint64_t ns = r->ledger.containers ? WATCH_NS : FLUSH_NS, now = sift_clock_ns(CLOCK_MONOTONIC);

	if (!sift_recorder_file(r))
		ns = sift_flight_timeout_ns(&r->flight);
	if (!r->series.due_ns || !sift_series_has_room(&r->series) || r->flight.is_capturing)
		return ns;
	return r->series.due_ns > now ? sift_min(ns, r->series.due_ns - now) : 1;
}

static int follow(struct sift_recorder *r)
{
	enum sift_run_wakeup wakeup;
	int rc = 0;

	r->flush_ns = r->round_ns = sift_clock_ns(CLOCK_MONOTONIC);
	r->run.orders->obey = stop;
	r->run.orders->context = r;
	sift_memos_keep_up(r);
	r->series.opening_size = r->writer.size;
	while (!rc && !r->series.is_complete &&
	       (wakeup = sift_run_wait(&r->run, timeout_ns(r))) != SIFT_RUN_OVER) {
		if (wakeup == SIFT_RUN_SIGUSR2) {
			sift_tracer_snapshot(&r->tracer, &r->run, &r->writer);
			r->series.is_asked |= r->settings.files.takes_signal;
		}
		rc = keep_up(r);
	}
	if (r->series.is_complete && !r->session->args.common.quiet)
		sift_note(&r->session->console, "stopping, since a file has reached --max-size %s",
		          r->options->max_size);
	return rc;
}

/* @rc is what following the run ended with. */
static int finish_file(struct sift_recorder *r, int rc)
{
	sift_memos_look(r);
	stop(r);
	/* What a reader did not take is still gathered, to tell how much that is. */
	if (rc < 0 && r->writer.out.error != SIFT_GAVE_UP)
		return -1;
	sift_hotplug_finish(&r->run);
	sift_recorder_drain(r);
	sift_gaps_finish(r);
	sift_tracer_finish(&r->tracer, &r->run, &r->writer);
	sift_off_cpu_list_open_waits(r);
	if (sift_machine_finish(r) < 0 || sift_memos_finish(r) < 0)
		return -1;
	end_round(r);
	if (sift_off_cpu_finish(r) < 0)
		return -1;
	return r->settings.files.is_series ? sift_rotation_end_file(r) : sift_recorder_finish(r);
}

static int finish_flight(struct sift_recorder *r, int rc)
{
	if (!rc)
		rc = sift_flight_wind_up(r);
	stop(r);
	if (rc < 0)
		return -1;
	sift_hotplug_finish(&r->run);
	return sift_flight_finish(r);
}

static void tell_what_is_left(struct sift_recorder *r)
{
	const struct sift_perf_writer *w = &r->writer;
	struct sift_error *err = &r->session->err;

	if (w->out.error == SIFT_GAVE_UP)
		sift_error_append(err, "; the last %" PRIu64 " of the recording's %" PRIu64 " bytes are lost",
		                  w->size - w->out.sent, w->size);
	else if (r->run.stopped_ns && !r->destination.is_stream && !r->settings.files.overwrites)
		sift_error_append(err, "; the recording ends there, and what it holds can be analysed");
}

static int record(struct sift_recorder *r)
{
	if (prepare(r) < 0 || start(r) < 0 ||
	    (r->settings.files.overwrites ? finish_flight : finish_file)(r, follow(r)) < 0) {
		tell_what_is_left(r);
		return -1;
	}
	if (!r->settings.files.is_series)
		sift_recorder_report(r, r->destination.name);
	return 0;
}

/* It comes when signals have their usual effect again, so that Ctrl-C can cut it short. */
static int conclude(struct sift_recorder *r, int rc)
{
	const char *archive = r->options->archive;

	sift_series_collect(r, true);
	/* As in perf, a command that we ended for --max-size has not failed. */
	if (r->series.is_complete && r->session->workload_status == 128 + SIGTERM)
		r->session->workload_status = 0;
	if (rc < 0 || r->options->dry_run)
		return rc;
	if (r->settings.files.is_series)
		sift_series_report(r);
	else if (sift_recorder_makes_archives(r))
		return sift_recorder_archive(r, r->destination.name, archive && *archive ? archive : NULL);
	return 0;
}

int sift_record(struct sift_session *session, unsigned sets)
{
	struct sift_recorder *r = sift_zalloc(1, sizeof *r);
	int rc;

	if (!r)
		return sift_no_memory(&session->err);
	r->session = r->run.session = session;
	r->options = sift_recorder_options(session);
	r->settings.sets = sets;
	rc = plan(r) < 0 ? -1 : r->options->dry_run ? show_attrs(r) : record(r);
	sift_off_cpu_free(&r->off_cpu);
	sift_memos_free(&r->memos);
	sift_machine_free(&r->machine);
	sift_ledger_free(&r->ledger);
	sift_tracer_free(&r->tracer);
	sift_rings_unmap(&r->rings);
	sift_switchers_free(&r->switchers);
	sift_run_free(&r->run);
	rc = conclude(r, rc);
	sift_flight_free(&r->flight);
	sift_series_free(&r->series);
	sift_chronicle_free(&r->chronicle);
	sift_recorder_release_binaries(r);
	sift_recorder_drop_file(r);
	sift_destination_close(&r->destination);
	sift_packer_free(&r->packer);
	sift_free(r);
	return rc;
}
