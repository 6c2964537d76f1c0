#include "tools/record/recorder/flight.h"

#include <unistd.h>

#include "tools/record/recorder/recorder.h"

/* How much a dump shows of what led to its stall. */
#define LEAD_NS (2 * SIFT_SECOND)
/* A snapshot stops growing at this many times the size of all rings. */
#define MOST_TURNS 3

#define IDLE_NS SIFT_SECOND
/* A stall that goes on is noticed this much later, at most. */
#define WATCHFUL_NS (250 * SIFT_MS)
#define CAPTURING_NS (50 * SIFT_MS)

int sift_flight_prepare(struct sift_recorder *r)
{
	struct sift_alarm *alarm = &r->flight.triggers.alarm;

	r->run.is_patient = true;
	if (sift_recorder_rehearse(r) < 0)
		return -1;
	if (r->settings.files.is_series)
		sift_destination_close(&r->destination);
	if (!alarm->shared)
		return 0;
	sift_bpf_aim(&alarm->program, &r->run.target);
	if (sift_bpf_add_targets(&alarm->program, &r->run.target, &r->session->err) < 0)
		return -1;
	return sift_run_watch(&r->run, sift_alarm_fd(alarm));
}

void sift_flight_announce(struct sift_recorder *r)
{
	const struct sift_file_plan *plan = &r->settings.files;
	struct sift_error signal_hint = { 0 };

	if (!plan->is_series || r->session->args.common.quiet)
		return;
	if (plan->takes_signal)
		sift_error_append(&signal_hint, ", and `kill -USR2 %d` makes one", getpid());
	sift_note(&r->session->console, "recording into rings of %zu KiB; dumps go to %s.TIME%s",
	          r->rings.size / SIFT_KIB, r->series.base, signal_hint.text);
}

uint64_t sift_flight_timeout_ns(const struct sift_flight *flight)
{
	if (flight->is_capturing)
		return CAPTURING_NS;
	return flight->triggers.alarm.shared ? WATCHFUL_NS : IDLE_NS;
}

static bool is_full(const struct sift_recorder *r)
{
	uint64_t size = 0;

	sift_vec_each(ring, &r->rings.all)
		size += ring->is_overwritten ? ring->size : 0;
	return r->flight.dump.snapshot.size >= MOST_TURNS * size || sift_chronicle_is_overlong(&r->chronicle);
}

static void take(struct sift_recorder *r)
{
	r->flight.no_memory |= !sift_snapshot_take(&r->flight.dump.snapshot, &r->rings, r->run.stopped_ns);
}

void sift_flight_drain(struct sift_recorder *r)
{
	if (r->flight.is_capturing && !is_full(r))
		take(r);
}

static void begin_capture(struct sift_recorder *r, uint64_t since_ns)
{
	r->flight.dump = (struct sift_dump){ .snapshot = { r->chronicle.sample_type, .since_ns = since_ns } };
	r->flight.is_capturing = true;
	take(r);
}

static int store(struct sift_recorder *r, const char *name)
{
	return sift_dump_store(r, &r->flight.dump, name);
}

static uint64_t now(const struct sift_recorder *r)
{
	return r->memos.stopped_ns ? r->memos.stopped_ns : sift_recorder_now(r);
}

static int write_dump(struct sift_recorder *r)
{
	struct sift_error *err = &r->session->err;

	if (r->flight.no_memory)
		return sift_no_memory(err);
	sift_recorder_read_time_conversion(r);
	if (r->settings.files.is_series)
		return sift_series_add(r, sift_series_name(&r->series).text, store);
	return sift_dump_write(r, &r->flight.dump) < 0 ? -1 : sift_destination_publish(&r->destination, err);
}

static int end_capture(struct sift_recorder *r, uint64_t until_ns)
{
	struct sift_flight *flight = &r->flight;
	int rc;

	flight->dump.until_ns = until_ns;
	flight->is_capturing = false;
	take(r);
	sift_recorder_drain(r);
	rc = write_dump(r);
	sift_snapshot_free(&flight->dump.snapshot);
	flight->no_memory = false;
	if (!rc || !r->settings.files.is_series)
		return rc;
	sift_series_lose(r);
	return 0;
}

static int dump_stall(struct sift_recorder *r)
{
	struct sift_triggers *triggers = &r->flight.triggers;
	const struct sift_bpf_stall *stall = &triggers->stall;
	const struct sift_condition *condition;
	uint64_t start_ns, until_ns;
	struct sift_dump *dump = &r->flight.dump;
	bool has_ended;

	/* Whoever it waits for may have slept since before the dump. */
	if (!stall->end_ns)
		sift_memos_look(r);
	until_ns = now(r);
	sift_alarm_drain(&triggers->alarm);
	condition = &triggers->alarm.conditions.all.at[stall->condition];
	start_ns = sift_trace_clock_at(&r->memos.clock, stall->start_ns);
	has_ended = stall->end_ns && start_ns + (stall->end_ns - stall->start_ns) <= until_ns;
	dump->pid = (int32_t)stall->pid;
	dump->tid = (int32_t)stall->tid;
	dump->trigger = (struct sift_memo){
		SIFT_MEMO_TRIGGER,
		(has_ended ? 0 : SIFT_MEMO_FINAL) |
			(condition->kind == SIFT_STALL_SYSCALL ? SIFT_MEMO_IN_CALL : 0),
		start_ns,
		.cgroup = r->settings.all_cgroups ? stall->cgroup : 0,
		.number = sift_triggers_rest(triggers),
		.longest_ns =
			has_ended ? stall->end_ns - stall->start_ns : until_ns - sift_min(start_ns, until_ns),
		.name = sift_text_of(condition->name),
		.comm = sift_text_of(stall->comm),
	};
	return end_capture(r, until_ns);
}

/* Returns whether a stall is being captured. */
static bool follow_stall(struct sift_recorder *r)
{
	struct sift_flight *flight = &r->flight;
	uint64_t start_ns;

	if (!sift_triggers_keep_up(&flight->triggers, sift_series_has_room(&r->series), &r->session->console))
		return false;
	start_ns = sift_trace_clock_at(&r->memos.clock, flight->triggers.stall.start_ns);
	if (!flight->is_capturing)
		begin_capture(r, start_ns - sift_min(start_ns, LEAD_NS));
	return true;
}

/* As in perf, such a dump has nothing that the one before it had. */
static void begin_switch(struct sift_recorder *r)
{
	sift_series_restart(r);
	begin_capture(r, r->flight.switched_ns);
	sift_memos_look(r);
}

static int end_switch(struct sift_recorder *r)
{
	uint64_t until_ns = now(r);

	r->flight.switched_ns = until_ns + 1;
	return end_capture(r, until_ns);
}

int sift_flight_keep_up(struct sift_recorder *r)
{
	while (follow_stall(r)) {
		if (!sift_triggers_are_settled(&r->flight.triggers) && !is_full(r))
			return 0;
		if (dump_stall(r) < 0)
			return -1;
	}
	if (!sift_series_is_due(&r->series) || r->series.is_complete)
		return 0;
	begin_switch(r);
	return end_switch(r);
}

int sift_flight_wind_up(struct sift_recorder *r)
{
	const struct sift_file_plan *plan = &r->settings.files;

	if (r->series.is_complete)
		return 0;
	if (follow_stall(r) && dump_stall(r) < 0)
		return -1;
	if (plan->switches || !plan->is_series || r->series.is_asked)
		begin_switch(r);
	return 0;
}

int sift_flight_finish(struct sift_recorder *r)
{
	return r->flight.is_capturing && !r->series.is_complete ? end_switch(r) : 0;
}

void sift_flight_free(struct sift_flight *flight)
{
	sift_snapshot_free(&flight->dump.snapshot);
	sift_alarm_free(&flight->triggers.alarm);
}
