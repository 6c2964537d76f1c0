#include "tools/passes.h"

#include "tools/itrace.h"
#include "tools/warnings.h"

struct sift_pass {
	struct sift_dataset dataset;
	struct sift_profiling profiling;
};

static bool has_switches(const struct sift_dataset *dataset)
{
	const struct sift_health *health = &dataset->recording->health;

	return !dataset->sched.by_records || health->task_switches || health->cpu_switches;
}

/* A query can ask for a table that the recording has nothing for, or only a part. */
static void explain_tables(struct sift_console *console, const struct sift_dataset *dataset)
{
	const struct sift_header *header = &dataset->recording->header;
	struct sift_error lack;

	if (dataset->sinks[SIFT_OFFCPU]) {
		if (dataset->waits.source == SIFT_SOURCE_BPF)
			sift_warn(console,
			          "%s: offcpu comes from offcpu-time samples, which cover only waits that "
			          "began asleep",
			          header->name);
		else if (sift_source_require(header, dataset->waits.source, &lack) < 0)
			sift_warn(console, "%s", lack.text);
	} else if (!has_switches(dataset) && sift_sched_require(header, &lack) < 0) {
		sift_warn(console, "%s", lack.text);
	} else if (dataset->sinks[SIFT_SCHED_DELAYS]) {
		sift_warn_of_wakeups(console, header);
	}
}

/* However many passes there are, each thing is said once. */
static bool is_first_read(struct sift_passes *passes, const struct sift_dataset *dataset,
                          enum sift_table_id id)
{
	if (!passes->explains_tables || !dataset->sinks[id] || passes->explained[id])
		return false;
	return passes->explained[id] = true;
}

static void warn_of_scheduler(struct sift_passes *passes, const struct sift_dataset *dataset)
{
	for (enum sift_table_id id = SIFT_SCHED_SLICES; id <= SIFT_OFFCPU; id++) {
		if (!dataset->sinks[id])
			continue;
		if (is_first_read(passes, dataset, id))
			explain_tables(&passes->session->console, dataset);
		if (!passes->warned_of_switches && (dataset->ended || dataset->sched.mismatches)) {
			sift_warn_of_switches(&passes->session->console, &dataset->sched);
			passes->warned_of_switches = true;
		}
	}
}

static void warn_of_branches(struct sift_passes *passes, const struct sift_dataset *dataset)
{
	const struct sift_header *header = &dataset->recording->header;
	uint64_t types = 0;

	sift_vec_each(attr, &header->attrs)
		types |= (*attr)->sample_type | (*attr)->added_type;
	if (is_first_read(passes, dataset, SIFT_BRANCH_STACKS) && !(types & SIFT_SAMPLE_BRANCH_STACK))
		sift_warn(&passes->session->console,
		          "%s has no branch stacks; record with -b, or make them of an Intel PT trace with "
		          "--itrace=i1000il",
		          header->name);
	if (is_first_read(passes, dataset, SIFT_CALLS) && !dataset->perf.pairs_calls)
		sift_warn(&passes->session->console,
		          "%s gives no calls: they come from an Intel PT trace, with b or cr in --itrace; "
		          "for the stacks of samples, use stack(call_path_id)",
		          header->name);
}

/* A pass that skips the samples can speak only of the tasks that ran. */
static void warn_of_filters(struct sift_passes *passes, const struct sift_dataset *dataset)
{
	const struct sift_header *header = &dataset->recording->header;
	const struct sift_sampler *sampler = dataset->sampler;

	if (passes->warned_of_filters || !dataset->ended || !sift_filter_is_set(dataset->filter) ||
	    sampler->selected || dataset->selected.len)
		return;
	if (!sampler->skips_hits && sift_sampler_missed_all(sampler))
		sift_warn_of_no_samples(&passes->session->console, header);
	else if (has_switches(dataset))
		sift_warn_of_no_tasks(&passes->session->console, header, dataset->filter);
	else
		return;
	passes->warned_of_filters = true;
}

/* Later recordings are closed at once. What the first whole pass found is kept, to be warned of. */
static void close_pass(struct sift_passes *passes, struct sift_pass *pass)
{
	struct sift_session *session = passes->session;
	struct sift_recording *recording = pass->profiling.sampler.recording;
	bool speaks = !session->err.code && !passes->warned_of_code && pass->dataset.sampler &&
	              (pass->dataset.perf.stack || passes->has_trace);

	if (recording)
		sift_recording_halt(recording);
	if (pass->dataset.sampler && !session->err.code) {
		warn_of_scheduler(passes, &pass->dataset);
		warn_of_branches(passes, &pass->dataset);
		warn_of_filters(passes, &pass->dataset);
	}
	passes->warned_of_code |= speaks;
	sift_dataset_free(&pass->dataset);
	sift_profiling_close(&pass->profiling, session, speaks ? 0 : -1);
	if (recording && recording == passes->recording) {
		sift_recording_release(recording);
	} else if (recording) {
		if (pass->dataset.ended && !passes->findings.records) {
			passes->findings = recording->health;
			recording->health = (struct sift_health){ 0 };
		}
		sift_session_forget_one(session, recording);
	}
	sift_free(pass);
}

static struct sift_pass *open_pass(struct sift_passes *passes)
{
	struct sift_session *session = passes->session;
	struct sift_pass *pass = sift_zalloc(1, sizeof *pass);
	struct sift_itrace itrace = { .wants_ipc = true };
	bool is_first = !passes->recording;

	if (!pass)
		return sift_no_memory_null(&session->err);
	if (sift_itrace_choose(session, SIFT_ITRACE_EXPORT, SIFT_ITRACE_EXPORT, &itrace) == 0 &&
	    sift_profiling_open(&pass->profiling, session, passes->path) == 0) {
		if (is_first) {
			passes->recording = session->recording;
			passes->filter = session->filter;
		}
		pass->profiling.sampler.filter = &passes->filter;
		if ((!is_first && !passes->has_trace) ||
		    sift_itrace_start(&pass->profiling, session, &itrace) == 0)
			return pass;
	}
	close_pass(passes, pass);
	return NULL;
}

static struct sift_dataset *begin(struct sift_origin *origin, struct sift_sink *const *sinks,
                                  bool wants_symbols, struct sift_error *err)
{
	struct sift_passes *passes = sift_container(origin, struct sift_passes, origin);
	struct sift_pass *pass = passes->unused ? passes->unused : open_pass(passes);

	assert(err == &passes->session->err);
	passes->unused = NULL;
	if (!pass)
		return NULL;
	pass->dataset =
		(struct sift_dataset){ &passes->schema, &pass->profiling.sampler, &pass->profiling.stack,
		                       sinks, .wants_symbols = wants_symbols };
	if (sift_dataset_begin(&pass->dataset, err) == 0)
		return &pass->dataset;
	close_pass(passes, pass);
	return NULL;
}

static void end(struct sift_origin *origin, struct sift_dataset *dataset)
{
	close_pass(sift_container(origin, struct sift_passes, origin),
	           sift_container(dataset, struct sift_pass, dataset));
}

int sift_passes_open(struct sift_passes *passes, struct sift_session *session, const char *path)
{
	*passes = (struct sift_passes){ { &passes->schema, session->jobs > 1, begin, end },
		                        session,
		                        .path = path };
	if (!(passes->unused = open_pass(passes)))
		return -1;
	passes->has_trace = passes->unused->profiling.sampler.synth;
	return sift_schema_build(&passes->schema, &passes->recording->header, &session->err);
}

void sift_passes_close(struct sift_passes *passes)
{
	if (passes->unused)
		close_pass(passes, passes->unused);
	if (passes->findings.records) {
		sift_vec_free(&passes->recording->health.flaws);
		passes->recording->health = passes->findings;
	}
	if (passes->recording) {
		passes->session->recording = passes->recording;
		passes->session->filter = passes->filter;
	}
	sift_schema_free(&passes->schema);
}

bool sift_has_rows(const struct sift_header *header)
{
	return header->health->samples || sift_has_trace(header);
}
