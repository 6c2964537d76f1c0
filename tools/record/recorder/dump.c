#include "tools/record/recorder/dump.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "export/formats/plain.h"
#include "tools/record/recorder/recorder.h"

#define CPUS_IN_A_MEMO 256
/* The record that begins a stall may be stamped a little before the program times it. */
#define MARGIN_NS (10 * SIFT_MS)

/* NULL unless the ring of this @index has samples. */
static const struct sift_ring_copy *copy_of(const struct sift_dump *dump, size_t index)
{
	return dump->snapshot.copies.at[index].pieces.len ? &dump->snapshot.copies.at[index] : NULL;
}

/*
 * A dump begins with the ring that reaches back furthest. But a stall is best explained from a file that is
 * whole throughout, so its dump begins with the shortest ring, unless that would cut into the stall.
 */
static uint64_t find_start(const struct sift_recorder *r, struct sift_dump *dump)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0, start_ns;

	for (size_t i = 0; i < dump->snapshot.copies.len; i++) {
		const struct sift_ring_copy *copy = copy_of(dump, i);

		first_ns = copy ? sift_min(first_ns, copy->whole_from_ns) : first_ns;
		last_ns = copy ? sift_max(last_ns, copy->whole_from_ns) : last_ns;
	}
	start_ns = sift_max(sift_max(first_ns, dump->snapshot.since_ns), sift_chronicle_reach(&r->chronicle));
	start_ns = sift_max(start_ns, r->memos.started_ns ? r->memos.started_ns : dump->until_ns);
	if (dump->trigger.kind)
		start_ns = sift_max(start_ns, sift_min(last_ns, dump->trigger.moment_ns - MARGIN_NS));
	start_ns = sift_min(start_ns, dump->until_ns);
	dump->whole_from_ns = sift_max(last_ns, start_ns);
	return start_ns;
}

static void put_rings(struct sift_recorder *r, const struct sift_dump *dump, uint64_t start_ns)
{
	uint64_t pairs[2 * CPUS_IN_A_MEMO];
	struct sift_memo memo = { SIFT_MEMO_RINGS, .moment_ns = start_ns,
		                  .pairs.at = (const uint8_t *)pairs };
	size_t count = dump->snapshot.copies.len;

	for (size_t i = 0; i < count; i++) {
		const struct sift_ring_copy *copy = copy_of(dump, i);
		int32_t cpu = r->rings.all.at[i].owner.cpu;

		if (copy && cpu >= 0) {
			pairs[memo.pairs.count++] = cpu;
			pairs[memo.pairs.count++] = sift_max(copy->whole_from_ns, start_ns);
		}
		if (memo.pairs.count == SIFT_COUNT(pairs) || (memo.pairs.count && i + 1 == count)) {
			sift_memos_put(r, &memo, -1, -1, start_ns);
			memo.pairs.count = 0;
		}
	}
}

static void put_records(struct sift_recorder *r, const sift_agenda *agenda, uint64_t start_ns)
{
	sift_vec_each(item, agenda) {
		struct sift_bytes record = sift_record_at(item->record);

		if (item->time < start_ns || sift_machine_disowns(&r->machine, record.at))
			continue;
		sift_perf_put(&r->writer, record);
		sift_ledger_count(&r->ledger, record);
	}
}

static int write_listed(struct sift_recorder *r, struct sift_dump *dump, sift_agenda *agenda)
{
	uint64_t start_ns = find_start(r, dump);

	if (!sift_chronicle_list(&r->chronicle, start_ns, dump->until_ns + 1, agenda))
		return sift_no_memory(&r->session->err);
	sift_vec_sort(agenda, sift_agenda_order);
	sift_ledger_turn_page(&r->ledger);
	if (sift_recorder_describe(r) < 0 || sift_recorder_begin(r, start_ns) < 0)
		return -1;
	if (dump->whole_from_ns > start_ns)
		sift_gaps_put_partial(r, 0, dump->whole_from_ns);
	sift_memos_put_mark(r, SIFT_MEMO_STARTED, start_ns);
	put_rings(r, dump, start_ns);
	sift_machine_introduce(r, start_ns);
	put_records(r, agenda, start_ns);
	if (dump->trigger.kind)
		sift_memos_put(r, &dump->trigger, dump->pid, dump->tid, dump->until_ns);
	sift_memos_put_mark(r, SIFT_MEMO_STOPPED, dump->until_ns);
	sift_perf_end_round(&r->writer);
	return sift_recorder_finish(r);
}

int sift_dump_write(struct sift_recorder *r, struct sift_dump *dump)
{
	sift_agenda agenda = { 0 };
	int rc = sift_snapshot_list(&dump->snapshot, &r->rings, dump->until_ns, &agenda)
	                 ? write_listed(r, dump, &agenda)
	                 : sift_no_memory(&r->session->err);

	sift_vec_free(&agenda);
	return rc;
}

static void tell_of_stall(struct sift_recorder *r, const struct sift_dump *dump)
{
	const struct sift_memo *trigger = &dump->trigger;
	struct sift_error line = { 0 };

	sift_error_append(&line, "%.*s: %.*s (%d) stalled for %s%s", SIFT_TEXT_ARGS(trigger->name),
	                  SIFT_TEXT_ARGS(trigger->comm), dump->tid,
	                  trigger->flags & SIFT_MEMO_FINAL ? "at least " : "",
	                  sift_duration(trigger->longest_ns).text);
	if (dump->whole_from_ns > trigger->moment_ns)
		sift_warn(
			&r->session->console,
			"%s, but the dump is not whole for the first %s; a larger -m may help", line.text,
			sift_duration(sift_min(dump->whole_from_ns - trigger->moment_ns, trigger->longest_ns))
				.text);
	else if (!r->session->args.common.quiet)
		sift_note(&r->session->console, "%s", line.text);
}

/* The archive comes first, so that whoever waits for the dump finds both. */
int sift_dump_store(struct sift_recorder *r, struct sift_dump *dump, const char *name)
{
	struct sift_destination *destination = &r->destination;
	struct sift_error *err = &r->session->err;
	char path[sizeof "/proc/self/fd/2147483647"];
	int rc = sift_destination_open(destination, r->session, name) < 0 ? -1 : sift_dump_write(r, dump);

	if (dump->trigger.kind)
		tell_of_stall(r, dump);
	/* A stall may end in a reset, and some file systems find only now that they are full. */
	if (!rc && fdatasync(destination->fd) < 0 && errno != EINVAL)
		rc = sift_fail(err, SIFT_IO, "cannot write %s: %s", name, strerror(errno));
	snprintf(path, sizeof path, "/proc/self/fd/%d", destination->fd);
	if (!rc && sift_recorder_makes_archives(r))
		sift_series_archive(r, path, name);
	if (!rc) {
		sift_series_claim(r);
		rc = sift_destination_publish(destination, err);
	}
	if (!rc)
		sift_recorder_report(r, name);
	sift_destination_close(destination);
	return rc;
}
