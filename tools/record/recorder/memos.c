#include "tools/record/recorder/memos.h"

#include "tools/record/recorder/recorder.h"

/* How much of a hang is lost if the recorder is killed. */
#define ALIVE_NS SIFT_SECOND
/* The buffers go on filling while threads are examined. */
#define THREADS_BETWEEN_DRAINS 16

static void pack_words(struct sift_packer *p, struct sift_words words)
{
	sift_pack_u64(p, words.count);
	sift_pack_bytes(p, (struct sift_bytes){ words.at, words.count * sizeof(uint64_t) });
}

static void pack_name(struct sift_packer *p, struct sift_text name, size_t size)
{
	sift_pack_fixed(p, (struct sift_bytes){ (const uint8_t *)name.at, name.len }, size);
}

void sift_memos_put(struct sift_recorder *r, const struct sift_memo *memo, int32_t pid, int32_t tid,
                    uint64_t time)
{
	const uint64_t fields[] = { memo->state,      memo->cgroup, memo->number,
		                    memo->longest_ns, memo->sp,     memo->pc };
	uint64_t sample_type = r->run.events.specs.at[0].wide.attr.sample_type;
	struct sift_packer *p = &r->packer;

	if (!r->memos.are_on)
		return;
	sift_pack_begin(p, SIFT_RECORD_BPF_EVENT, 0);
	sift_pack_u16(p, 0);
	sift_pack_u16(p, memo->kind);
	sift_pack_u32(p, memo->flags);
	sift_put_string(&p->out, SIFT_MEMO_TAG);
	sift_pack_fixed(p, (struct sift_bytes){ 0 }, SIFT_MEMO_ZEROS);
	sift_pack_u64(p, memo->moment_ns);
	if (!sift_memo_is_mark(memo)) {
		sift_put(&p->out, fields, sizeof fields);
		pack_words(p, memo->callchain);
		pack_words(p, memo->pairs);
	}
	if (sift_memo_has_name(memo))
		pack_name(p, memo->name, SIFT_MEMO_NAME_SIZE);
	if (memo->kind == SIFT_MEMO_TRIGGER)
		pack_name(p, memo->comm, SIFT_MEMO_COMM_SIZE);
	sift_pack_trailer(p, sample_type, (struct sift_trailer){ pid, tid, time, .cpu = -1 });
	sift_recorder_put(r);
}

static void put_mark(struct sift_recorder *r, enum sift_memo_kind kind, uint64_t moment_ns, uint64_t time)
{
	struct sift_memo memo = { kind, r->run.target.kind == SIFT_TARGET_CPUS ? SIFT_MEMO_OF_MACHINE : 0,
		                  .moment_ns = moment_ns };

	sift_memos_put(r, &memo, -1, -1, time);
}

void sift_memos_put_mark(struct sift_recorder *r, enum sift_memo_kind kind, uint64_t time)
{
	put_mark(r, kind, time, time);
}

/* A dump gets marks of its own, for the stretch that it covers. */
static void mark(struct sift_recorder *r, enum sift_memo_kind kind)
{
	uint64_t now = sift_recorder_now(r);

	r->memos.marked_ns = sift_clock_ns(CLOCK_MONOTONIC);
	if (kind == SIFT_MEMO_STARTED)
		r->memos.started_ns = now;
	if (sift_recorder_file(r))
		put_mark(r, kind, kind == SIFT_MEMO_STOPPED ? r->memos.stopped_ns : now, now);
}

static bool has_all_cpus(const struct sift_target *target)
{
	sift_vec_each(cpu, &target->online)
		if (!sift_cpus_have(&target->cpus, *cpu))
			return false;
	return true;
}

/* A thread that is not seen to wake must be one that did not, and its tid must mean what tracepoints mean. */
static bool records_all_switches(const struct sift_recorder *r)
{
	const struct sift_target *target = &r->run.target;

	if (!has_all_cpus(target) || r->run.is_partial)
		return false;
	sift_vec_each(spec, &r->run.events.specs)
		if (target->kind == SIFT_TARGET_CPUS && spec->tracepoint &&
		    !strcmp(spec->tracepoint, "sched_switch") && !spec->filter && !spec->cgroup)
			return !sift_pid_namespace();
	return r->settings.switch_events;
}

void sift_memos_prepare(struct sift_recorder *r)
{
	const struct perf_event_attr *attr = &r->run.events.specs.at[0].wide.attr;
	struct sift_memos *memos = &r->memos;

	memos->has_clock = sift_trace_clock_open(&memos->clock, attr);
	memos->are_on = memos->has_clock && attr->sample_type & PERF_SAMPLE_TIME;
	memos->has_switches = memos->are_on && records_all_switches(r);
	memos->has_waits = memos->has_switches || (memos->are_on && sift_off_cpu_is_on(&r->off_cpu));
	if (memos->has_waits)
		sift_sleeper_prepare(&memos->sleeper);
	memos->sleeper.spares_memory = r->settings.files.overwrites;
	r->ledger.follows_threads =
		(memos->has_waits || r->ledger.chronicle) && r->run.target.kind != SIFT_TARGET_CPUS;
}

static bool list_machine(sift_thread_list *threads)
{
	sift_thread_list leaders = { 0 };
	bool ok = sift_threads_add_leaders(&leaders);

	sift_vec_each(leader, &leaders)
		ok = ok && sift_threads_add(threads, leader->pid);
	sift_vec_free(&leaders);
	return ok;
}

/* It is done while the events are on, so that the recording shows any thread that wakes meanwhile. */
static void find_sleepers(struct sift_recorder *r)
{
	struct sift_memos *memos = &r->memos;
	sift_thread_list threads = { 0 };

	if (!memos->has_waits || !has_all_cpus(&r->run.target))
		return;
	sift_recorder_drain(r);
	if (!(r->run.target.kind == SIFT_TARGET_CPUS ? list_machine(&threads)
	                                             : sift_recorder_list_target(r, &threads)))
		memos->sleeper.probe.no_memory = true;
	sift_threads_sort(&threads);
	memos->sleeper.pid = 0;
	for (size_t i = 0; i < threads.len && !memos->stopped_ns; i++) {
		const struct sift_target_thread *thread = &threads.at[i];
		struct sift_memo memo = { SIFT_MEMO_ASLEEP, memos->has_switches ? SIFT_MEMO_FOLLOWED : 0,
			                  .moment_ns = sift_recorder_now(r) };

		if (sift_sleeper_examine(&memos->sleeper, thread->pid, thread->tid, &memo))
			sift_memos_put(r, &memo, thread->pid, thread->tid, sift_recorder_now(r));
		if ((i + 1) % THREADS_BETWEEN_DRAINS == 0)
			sift_recorder_drain(r);
	}
	sift_vec_free(&threads);
}

/* A command has done nothing before it is let go, and may be over before we next run. */
void sift_memos_launch(struct sift_recorder *r)
{
	if (r->memos.are_on && r->run.target.kind == SIFT_TARGET_WORKLOAD && !r->run.delay_ns)
		mark(r, SIFT_MEMO_STARTED);
}

void sift_memos_keep_up(struct sift_recorder *r)
{
	struct sift_memos *memos = &r->memos;
	uint64_t now = sift_clock_ns(CLOCK_MONOTONIC);

	if (!memos->are_on || !r->run.enabled_ns || memos->stopped_ns)
		return;
	if (!memos->marked_ns) {
		mark(r, SIFT_MEMO_STARTED);
		if (sift_recorder_file(r))
			find_sleepers(r);
	} else if (memos->has_waits && now - memos->marked_ns >= ALIVE_NS) {
		memos->marked_ns = now;
		if (sift_off_cpu_save(r) && !memos->stopped_ns)
			mark(r, SIFT_MEMO_ALIVE);
	}
}

void sift_memos_look(struct sift_recorder *r)
{
	if (r->memos.marked_ns)
		find_sleepers(r);
}

void sift_memos_stop(struct sift_memos *memos)
{
	if (memos->marked_ns && !memos->stopped_ns)
		memos->stopped_ns = sift_trace_clock_now(&memos->clock);
}

int sift_memos_finish(struct sift_recorder *r)
{
	struct sift_error *err = &r->session->err;

	if (r->memos.stopped_ns)
		mark(r, SIFT_MEMO_STOPPED);
	if (r->ledger.no_memory)
		return sift_no_memory(err);
	if (sift_writer_check(&r->packer.out, err) < 0)
		return -1;
	return sift_probe_check(&r->memos.sleeper.probe, err);
}

void sift_memos_free(struct sift_memos *memos)
{
	sift_trace_clock_close(&memos->clock);
	sift_sleeper_free(&memos->sleeper);
}
