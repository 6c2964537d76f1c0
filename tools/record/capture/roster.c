#include "tools/record/capture/roster.h"

#include "reader/base/map.h"
#include "tools/record/capture/survey.h"

/* A task is still sampled for a while after its EXIT record. */
#define AFTERLIFE_NS SIFT_SECOND

/* Newest first, so that a child can share those that it has from its parent. */
struct mapping {
	const uint8_t *record;
	const struct mapping *older;
};

struct process {
	int32_t pid, parent;
	const struct mapping *mappings;
	bool is_replaced; /* by an exec, which ends all its threads, or by the next to have its pid */
	bool lives;       /* else it runs no more code of its own, and needs no mappings */
};

struct thread {
	int32_t tid;
	struct process *process;
	struct sift_text comm;
	const uint8_t *exit; /* its EXIT record, or NULL */
	bool is_surveyed;
};

struct roster {
	uint64_t sample_type;
	const struct sift_era *era;
	struct sift_packer *p;
	struct sift_map threads, processes;
	const uint8_t *loss; /* the last record of one */
	struct sift_arena arena;
};

static struct sift_cursor body_of(const struct roster *roster, const uint8_t *record)
{
	return (struct sift_cursor){ .at = record + SIFT_RECORD_HEADER_SIZE,
		                     .left = sift_record_at(record).len - SIFT_RECORD_HEADER_SIZE -
		                             sift_trailer_size(roster->sample_type) };
}

static uint16_t misc_of(const uint8_t *record)
{
	return sift_load_u16(record + 4, false);
}

/* These four give NULL when out of memory. */

static struct process *add_process(struct roster *roster, struct process model)
{
	struct process *process = sift_arena_new(&roster->arena, *process);
	struct process *earlier = sift_map_get(&roster->processes, model.pid);

	if (!process || !sift_map_put(&roster->processes, model.pid, process))
		return NULL;
	if (earlier)
		earlier->is_replaced = true;
	*process = model;
	return process;
}

static struct process *get_process(struct roster *roster, int32_t pid)
{
	struct process *process = sift_map_get(&roster->processes, pid);

	return process ? process : add_process(roster, (struct process){ .pid = pid });
}

static struct thread *add_thread(struct roster *roster, struct process *process, int32_t tid)
{
	struct thread *thread = process ? sift_arena_new(&roster->arena, *thread) : NULL;

	if (!thread || !sift_map_put(&roster->threads, tid, thread))
		return NULL;
	*thread = (struct thread){ tid, .process = process };
	return thread;
}

static struct thread *get_thread(struct roster *roster, int32_t pid, int32_t tid)
{
	struct thread *thread = sift_map_get(&roster->threads, tid);

	if (thread && thread->process->pid == pid && !thread->process->is_replaced)
		return thread;
	return add_thread(roster, get_process(roster, pid), tid);
}

/* These take a record, and give false when out of memory. A survey's have no time. */

static bool take_fork(struct roster *roster, struct sift_cursor body, uint64_t time)
{
	int32_t pid = sift_take_u32(&body), parent_pid = sift_take_u32(&body), tid = sift_take_u32(&body);
	const struct thread *parent =
		time ? sift_map_get(&roster->threads, (int32_t)sift_take_u32(&body)) : NULL;
	struct thread *thread = sift_map_get(&roster->threads, tid);
	struct process born = { pid, parent_pid, .mappings = parent ? parent->process->mappings : NULL };

	/* If it was born during the survey and found by it, that knows better: the parent may have changed.
	 */
	if (thread && thread->is_surveyed && time && time <= roster->era->surveyed_ns)
		return true;
	thread = add_thread(roster, tid == pid ? add_process(roster, born) : get_process(roster, pid), tid);
	if (!thread)
		return false;
	thread->is_surveyed = !time;
	thread->comm = parent ? parent->comm : thread->comm;
	return true;
}

static bool take_comm(struct roster *roster, struct sift_cursor body, bool is_exec)
{
	int32_t pid = sift_take_u32(&body), tid = sift_take_u32(&body);
	struct thread *thread = get_thread(roster, pid, tid);

	if (thread && is_exec)
		thread = add_thread(
			roster,
			add_process(roster, (struct process){ pid, .parent = thread->process->parent }), tid);
	if (thread)
		thread->comm = sift_take_text(&body, body.left);
	return thread;
}

static bool take_exit(struct roster *roster, struct sift_cursor body, const uint8_t *record)
{
	struct thread *thread;

	sift_take_u64(&body);
	thread = sift_map_get(&roster->threads, (int32_t)sift_take_u32(&body));
	if (thread)
		thread->exit = record;
	return true;
}

static bool take_mapping(struct roster *roster, struct sift_cursor body, const uint8_t *record)
{
	struct process *process = get_process(roster, sift_take_u32(&body));
	struct mapping *mapping = sift_arena_new(&roster->arena, *mapping);

	if (!process || !mapping)
		return false;
	*mapping = (struct mapping){ record, process->mappings };
	process->mappings = mapping;
	return true;
}

static bool take(struct roster *roster, const uint8_t *record, uint64_t time)
{
	struct sift_cursor body = body_of(roster, record);

	switch (sift_record_type(record)) {
	case SIFT_RECORD_FORK:
		return take_fork(roster, body, time);
	case SIFT_RECORD_COMM:
		return take_comm(roster, body, misc_of(record) & SIFT_MISC_COMM_EXEC);
	case SIFT_RECORD_EXIT:
		return take_exit(roster, body, record);
	case SIFT_RECORD_MMAP2:
		return take_mapping(roster, body, record);
	case SIFT_RECORD_CGROUP:
		sift_pack_begin(roster->p, SIFT_RECORD_CGROUP, 0);
		sift_pack_bytes(roster->p, sift_take(&body, body.left));
		sift_pack_trailer(roster->p, roster->sample_type, (struct sift_trailer){ 0 });
		return true;
	case SIFT_RECORD_LOST_SAMPLES:
		if (sift_take_u64(&body))
			roster->loss = record;
		return true;
	default:
		return true;
	}
}

static bool replay(struct roster *roster, const struct sift_chronicle *chronicle, uint64_t ns)
{
	const sift_record_list *survey = &roster->era->survey;
	sift_agenda log = { 0 };
	bool ok = sift_chronicle_list(chronicle, roster->era->begun_ns, ns, &log);

	for (size_t at = 0; ok && at < survey->len; at += sift_record_at(survey->at + at).len)
		ok = take(roster, survey->at + at, 0);
	sift_vec_sort(&log, sift_agenda_order);
	sift_vec_each(item, &log)
		ok = ok && take(roster, item->record, item->time);
	sift_vec_free(&log);
	return ok;
}

/* A JIT maps the same addresses again and again, and only the last time counts. */
static bool pack_mappings(struct roster *roster, const struct process *process)
{
	SIFT_VEC(const uint8_t *) kept = { 0 };
	struct sift_map ranges = { 0 };
	bool ok = true;

	for (const struct mapping *mapping = process->mappings; ok && mapping; mapping = mapping->older) {
		const uint8_t *range = mapping->record + SIFT_RECORD_HEADER_SIZE + 8;
		uint64_t hash = sift_hash_bytes(range, 16);

		if (!sift_map_find(&ranges, &hash, range, 16))
			ok = sift_map_put(&ranges, hash, (void *)range) &&
			     sift_vec_push(&kept, mapping->record);
	}
	while (kept.len--) {
		struct sift_cursor body = body_of(roster, kept.at[kept.len]);

		sift_take_u64(&body);
		sift_pack_begin(roster->p, SIFT_RECORD_MMAP2, misc_of(kept.at[kept.len]));
		sift_pack_u32(roster->p, process->pid);
		sift_pack_u32(roster->p, process->pid);
		sift_pack_bytes(roster->p, sift_take(&body, body.left));
		sift_pack_trailer(roster->p, roster->sample_type,
		                  (struct sift_trailer){ process->pid, .tid = process->pid });
	}
	sift_vec_free(&kept);
	sift_map_free(&ranges);
	return ok;
}

static void pack_thread(struct roster *roster, const struct thread *thread)
{
	const struct process *process = thread->process;

	sift_pack_thread(roster->p, roster->sample_type, process->pid, thread->tid,
	                 thread->tid == process->pid ? process->parent : process->pid);
	if (thread->comm.len)
		sift_pack_name(roster->p, roster->sample_type, process->pid, thread->tid, thread->comm);
}

/* Its first thread is named even if that is long gone, since the process goes by its name. */
static bool pack_process(struct roster *roster, const struct process *process)
{
	const struct thread *leader = sift_map_get(&roster->threads, process->pid);

	if (leader && leader->process == process)
		pack_thread(roster, leader);
	return !process->lives || pack_mappings(roster, process);
}

static int by_ids(const void *a, const void *b)
{
	const struct thread *x = *(const struct thread *const *)a, *y = *(const struct thread *const *)b;

	return x->process != y->process ? sift_compare(x->process->pid, y->process->pid)
	                                : sift_compare(x->tid, y->tid);
}

static bool pack_tasks(struct roster *roster, uint64_t ns)
{
	SIFT_VEC(const struct thread *) threads = { 0 };
	bool ok = true;

	sift_map_each(slot, &roster->threads) {
		const struct thread *thread = slot->value;

		thread->process->lives |= !thread->exit;
		if (thread->tid > 0 && !thread->process->is_replaced &&
		    (!thread->exit ||
		     sift_record_time(thread->exit, roster->sample_type) + AFTERLIFE_NS >= ns))
			ok = ok && sift_vec_push(&threads, thread);
	}
	sift_vec_sort(&threads, by_ids);
	sift_vec_each(each, &threads) {
		const struct thread *thread = *each;

		if (each == threads.at || each[-1]->process != thread->process)
			ok = ok && pack_process(roster, thread->process);
		if (thread->tid != thread->process->pid)
			pack_thread(roster, thread);
	}
	/* These have times, and a record without one would be put behind them. */
	sift_vec_each(thread, &threads)
		if ((*thread)->exit)
			sift_pack_bytes(roster->p, sift_record_at((*thread)->exit));
	sift_vec_free(&threads);
	return ok;
}

bool sift_roster_pack(const struct sift_chronicle *chronicle, uint64_t ns, struct sift_packer *p)
{
	struct roster roster = { chronicle->sample_type, sift_chronicle_era_at(chronicle, ns), .p = p };
	bool ok = replay(&roster, chronicle, ns) && pack_tasks(&roster, ns);

	if (roster.loss)
		sift_pack_bytes(p, sift_record_at(roster.loss));
	sift_map_free(&roster.threads);
	sift_map_free(&roster.processes);
	sift_arena_free(&roster.arena);
	return ok && !p->out.error;
}
