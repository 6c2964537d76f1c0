#include <inttypes.h>

#include "tools/record/capture/features.h"
#include "tools/record/capture/roster.h"
#include "tools/record/capture/survey.h"
#include "tools/record/recorder/recorder.h"

#define IDS_IN_A_RECORD 1024

static int add_events(struct sift_recorder *r, struct sift_error *err)
{
	struct sift_preface *preface = &r->writer.preface;

	sift_vec_each(spec, &r->run.events.specs) {
		union sift_wide_attr wide = spec->wide;

		/* A dump has its records in the order of time. */
		wide.attr.write_backward = false;
		if (sift_preface_add_event(preface,
		                           (struct sift_bytes){ (const uint8_t *)&wide, wide.attr.size },
		                           spec->name, err) < 0)
			return -1;
	}
	sift_vec_each(counter, &r->run.counters.open)
		if (!counter->own_id && !sift_vec_push(&preface->events.at[counter->event].ids, counter->id))
			return sift_no_memory(err);
	return 0;
}

static size_t place_of_time(const struct sift_event_list *list)
{
	sift_vec_each(spec, &list->specs)
		if (!(spec->wide.attr.sample_type & PERF_SAMPLE_TIME))
			return 0;
	return sift_sample_time_at(list->specs.at[0].wide.attr.sample_type);
}

int sift_recorder_describe(struct sift_recorder *r)
{
	struct sift_error *err = &r->session->err;

	r->writer.out = sift_writer_to(r->destination.fd, r->destination.name);
	r->writer.out.outlet = r->destination.is_stream ? r->session->io->outlet : NULL;
	r->writer.is_pipe = r->destination.is_stream;
	r->writer.level = r->settings.level;
	r->ledger.time_at = place_of_time(&r->run.events);
	r->ledger.build_ids = r->settings.build_ids ? &r->build_ids : NULL;
	if (add_events(r, err) < 0 || sift_tracer_describe(&r->tracer, &r->writer, err) < 0 ||
	    sift_features_describe(&r->writer.preface, &r->run.events, r->session->argv, err) < 0)
		return -1;
	return sift_features_add_tracing_data(&r->writer.preface, &r->run.events, err);
}

/* Which buffer, CPU and thread each id belongs to. */
static void pack_id_index(const struct sift_recorder *r, struct sift_packer *p)
{
	const struct sift_counter_fd *counter = r->run.counters.open.at;
	size_t left = r->run.counters.open.len;

	/* Those that were opened late come last, and go by the ids of others. */
	while (left && counter[left - 1].own_id)
		left--;
	for (size_t count; (count = sift_min(left, IDS_IN_A_RECORD)); left -= count) {
		sift_pack_begin(p, SIFT_RECORD_ID_INDEX, 0);
		sift_pack_u64(p, count);
		for (size_t i = 0; i < count; i++, counter++) {
			sift_pack_u64(p, counter->id);
			sift_pack_u64(p, sift_ring_of(&r->rings, counter) - r->rings.all.at);
			sift_pack_u64(p, counter->cpu);
			sift_pack_u64(p, counter->tid);
		}
		sift_pack_end(p);
	}
}

void sift_recorder_read_time_conversion(struct sift_recorder *r)
{
	sift_vec_each(ring, &r->rings.all) {
		if (ring->control) {
			r->time_conversion = sift_time_conversion_read(ring->control);
			return;
		}
	}
}

static int put_counters(struct sift_recorder *r)
{
	sift_time_conversion_pack(r->time_conversion, &r->packer);
	pack_id_index(r, &r->packer);
	sift_tracer_pack_info(&r->tracer, &r->run, &r->packer);
	sift_perf_put_plain(&r->writer, sift_packer_take(&r->packer));
	return sift_writer_check(&r->packer.out, &r->session->err);
}

static void survey_kernel(struct sift_recorder *r, struct sift_survey *survey)
{
	bool is_sampled = r->settings.has_made_event;

	sift_vec_each(spec, &r->run.events.specs)
		is_sampled |= !spec->wide.attr.exclude_kernel && !sift_event_is_dummy(spec);
	if (!sift_survey_kernel(survey) && is_sampled && !r->is_under_way)
		sift_warn(&r->session->console,
		          "the kernel's addresses are hidden (kernel.kptr_restrict is %" PRId64
		          "), so its functions will have no names; "
		          "use `sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`, or run with "
		          "CAP_SYSLOG",
		          sift_kernel_setting("kptr_restrict", 0));
	if (is_sampled)
		sift_survey_bpf(survey);
	if (survey->build_ids)
		sift_build_ids_add_vdso(survey->build_ids);
}

bool sift_recorder_list_target(const struct sift_recorder *r, sift_thread_list *threads)
{
	sift_vec_each(thread, &r->run.target.threads)
		if (!sift_vec_push(threads, *thread))
			return false;
	/* A birth is recorded whether or not the new thread is. */
	sift_map_each(slot, &r->ledger.threads) {
		const struct sift_ledger_thread *thread = slot->value;

		if (r->run.target.inherits && thread->lives > 0 &&
		    !sift_vec_push(threads, (struct sift_target_thread){ thread->pid, thread->tid }))
			return false;
	}
	return true;
}

static void put_survey(struct sift_recorder *r, struct sift_survey *survey)
{
	if (r->ledger.chronicle)
		sift_chronicle_add_survey(&r->chronicle, sift_packer_take(&survey->records));
	else
		sift_perf_put(&r->writer, sift_packer_take(&survey->records));
}

/* Returns 1 if its mappings are hidden. */
static unsigned put_process(struct sift_recorder *r, struct sift_survey *survey, int32_t pid)
{
	bool is_seen = sift_survey_process(survey, pid);

	put_survey(r, survey);
	if (r->ledger.containers)
		sift_containers_note(r->ledger.containers, pid);
	if (r->is_under_way)
		sift_recorder_drain(r);
	return !is_seen;
}

static void survey_tasks(struct sift_recorder *r, struct sift_survey *survey)
{
	const struct sift_target *target = &r->run.target;
	sift_thread_list threads = { 0 };
	unsigned hidden = 0;

	if (r->settings.all_cgroups && !sift_survey_cgroups(survey) && !r->is_under_way)
		sift_warn(&r->session->console, "cgroups will have no names, since none are mounted; use "
		                                "`mount -t cgroup2 none /sys/fs/cgroup`");
	survey->probe.no_memory |= target->kind == SIFT_TARGET_CPUS ? !sift_threads_add_leaders(&threads)
	                                                            : !sift_recorder_list_target(r, &threads);
	sift_threads_sort(&threads);
	sift_vec_each(thread, &threads) {
		if (target->kind == SIFT_TARGET_WORKLOAD && !r->is_under_way)
			sift_pack_name(&survey->records, survey->sample_type, thread->pid, thread->tid,
			               sift_text_of("perfsift-exec"));
		else if (thread == threads.at || thread->pid != thread[-1].pid)
			hidden += put_process(r, survey, thread->pid);
	}
	sift_vec_free(&threads);
	put_survey(r, survey);
	if (hidden && !r->is_under_way)
		sift_warn(&r->session->console,
		          "the mappings of %u process%s may not be read, so the functions there will have no "
		          "names; run as root or with CAP_SYS_PTRACE",
		          hidden, hidden == 1 ? "" : "es");
}

static struct sift_survey new_survey(const struct sift_recorder *r, struct sift_build_ids *build_ids)
{
	struct sift_survey survey = { .sample_type = r->run.events.specs.at[0].wide.attr.sample_type,
		                      .build_ids = r->settings.build_ids ? build_ids : NULL,
		                      .held = r->ledger.held };

	sift_vec_each(spec, &r->run.events.specs)
		survey.maps_data |= spec->wide.attr.mmap_data;
	return survey;
}

/* Frees it, and fails if @rc says so or memory has run out. */
static int end_survey(struct sift_survey *survey, int rc, struct sift_error *err)
{
	if (!rc &&
	    (sift_writer_check(&survey->records.out, err) < 0 || sift_probe_check(&survey->probe, err) < 0))
		rc = -1;
	sift_survey_free(survey);
	return rc;
}

int sift_recorder_begin_era(struct sift_recorder *r)
{
	struct sift_build_ids build_ids = { 0 };
	struct sift_survey survey = new_survey(r, &build_ids);

	if (r->is_under_way)
		sift_recorder_drain(r);
	r->era_ns = sift_clock_ns(CLOCK_MONOTONIC);
	sift_chronicle_begin_era(&r->chronicle, sift_recorder_now(r));
	survey_tasks(r, &survey);
	r->chronicle.current.surveyed_ns = sift_recorder_now(r);
	survey.probe.no_memory |= build_ids.records.out.error || r->chronicle.no_memory;
	sift_build_ids_free(&build_ids);
	return end_survey(&survey, 0, &r->session->err);
}

static void put_roster(struct sift_recorder *r, struct sift_survey *survey, uint64_t ns)
{
	struct sift_bytes records;

	survey->probe.no_memory |= !sift_roster_pack(&r->chronicle, ns, &survey->records);
	records = sift_packer_take(&survey->records);
	sift_perf_put(&r->writer, records);
	for (size_t at = 0; at < records.len; at += sift_record_at(records.at + at).len)
		sift_ledger_enter_mapping(&r->ledger, sift_record_at(records.at + at));
}

int sift_recorder_begin(struct sift_recorder *r, uint64_t ns)
{
	struct sift_survey survey = new_survey(r, &r->build_ids);
	struct sift_error *err = &r->session->err;

	/* Its build ids go into the preface, which even an unfinished file has. */
	survey_kernel(r, &survey);
	if (sift_recorder_save_build_ids(r) < 0 || sift_perf_begin(&r->writer, err) < 0 ||
	    put_counters(r) < 0)
		return end_survey(&survey, -1, err);
	if (r->ledger.chronicle)
		put_roster(r, &survey, ns);
	else
		survey_tasks(r, &survey);
	return end_survey(&survey, 0, err);
}

int sift_recorder_rehearse(struct sift_recorder *r)
{
	struct sift_survey survey = new_survey(r, NULL);

	survey_kernel(r, &survey);
	sift_recorder_drop_file(r);
	return end_survey(&survey, 0, &r->session->err);
}
