#include "decode/tasks/tasks.h"

#include "reader/record/memo.h"

/* It starts all other kernel threads. */
#define KTHREADD "kthreadd"

/*
 * A task's id is its tid, plus a step for each earlier task with that tid. So it does not depend on which
 * other tasks a command has met. Tasks that no tid stands for have ranges of their own.
 */
#define ID_PER_REUSE UINT64_C(100000000000)
#define ID_OF_KERNEL_TID UINT64_C(10000000000)
#define ID_OF_EXITING_PID UINT64_C(20000000000)
#define ID_OF_IDLE UINT64_C(30000000000)
#define ID_OF_OUTSIDER (ID_OF_IDLE + 1)
#define ID_OF_IDLE_OR_OUTSIDER (ID_OF_IDLE + 2)

static struct sift_lately_traced *lately_traced(struct sift_tasks *tasks, int32_t tid)
{
	return &tasks->lately_traced[tid & (SIFT_LATELY_TRACED - 1)];
}

static bool set_name(struct sift_tasks *tasks, struct sift_task *task, struct sift_text text, uint64_t time,
                     bool by_exec)
{
	struct sift_name *name = sift_arena_new(&tasks->arena, *name);
	const char *comm = sift_intern_text(&tasks->texts, text);

	if (!name || !comm)
		return false;
	*name = (struct sift_name){ comm, time, tasks->name_count++, by_exec };
	task->comm = comm;
	task->name = name;
	if (!task->first)
		task->first = name;
	task->has_traced_comm = false;
	lately_traced(tasks, task->tid)->tid = 0;
	/* For a task older than the recording, the recorder makes up a FORK and then tells the real name. */
	if (by_exec || !task->program || (!time && !task->program->by_exec))
		task->program = name;
	return true;
}

static uint64_t next_id(const struct sift_tasks *tasks, const struct sift_tid_table *table, int32_t pid,
                        int32_t tid)
{
	const struct sift_task *earlier = sift_tid_table_get(table, pid, tid);
	uint64_t reuses = earlier ? earlier->id / ID_PER_REUSE + 1 : 0, id = reuses * ID_PER_REUSE;

	if (table == &tasks->by_kernel_tid)
		return id + ID_OF_KERNEL_TID + (uint32_t)tid;
	if (tid == -1)
		return id + ID_OF_EXITING_PID + (uint32_t)pid;
	return id + (tid ? (uint32_t)tid : ID_OF_IDLE);
}

bool sift_tasks_give_slot(struct sift_tasks *tasks, struct sift_task *task)
{
	if (tasks->spare_slots.len)
		task->slot = tasks->spare_slots.at[--tasks->spare_slots.len];
	else if (sift_vec_reserve(&tasks->spare_slots, tasks->last_slot + (size_t)1))
		task->slot = ++tasks->last_slot;
	return task->slot;
}

void sift_tasks_retire(struct sift_tasks *tasks, struct sift_task *task)
{
	tasks->spare_slots.at[tasks->spare_slots.len++] = task->slot;
	task->slot = 0;
}

static struct sift_task *new_task(struct sift_tasks *tasks, uint64_t id, int32_t tid)
{
	struct sift_task *task = sift_arena_new(&tasks->arena, *task);

	if (!task)
		return NULL;
	*task = (struct sift_task){
		.id = id, .index = tasks->all.len, .tid = tid, .pid = -1, .parent_tid = -1
	};
	return sift_tasks_give_slot(tasks, task) && sift_vec_push(&tasks->all, task) ? task : NULL;
}

static struct sift_task *add_task(struct sift_tasks *tasks, struct sift_tid_table *table, int32_t pid,
                                  int32_t tid)
{
	struct sift_task *task = new_task(tasks, next_id(tasks, table, pid, tid), tid);

	lately_traced(tasks, tid)->tid = 0;
	if (!task || !sift_tid_table_put(table, pid, tid, task))
		return NULL;
	return tid || set_name(tasks, task, sift_text_of("swapper"), 0, false) ? task : NULL;
}

struct sift_task *sift_tasks_find(const struct sift_tasks *tasks, int32_t tid)
{
	return sift_tid_table_get(&tasks->by_tid, -1, tid);
}

static struct sift_task *set_pid(struct sift_tasks *tasks, struct sift_task *task, int32_t pid)
{
	if (!task || task->pid != -1 || pid == -1)
		return task;
	task->pid = pid;
	task->leader = pid == task->tid ? task : sift_tasks_get(tasks, pid, pid);
	if (!task->leader)
		return NULL;
	task->leader->has_threads |= task->leader != task;
	return task;
}

struct sift_task *sift_tasks_get(struct sift_tasks *tasks, int32_t pid, int32_t tid)
{
	struct sift_task *task = sift_tid_table_get(&tasks->by_tid, pid, tid);

	if (task && task->pid == pid)
		return task;
	if (!task || (task->exited && task->pid > 0 && pid > 0))
		task = add_task(tasks, &tasks->by_tid, pid, tid);
	return set_pid(tasks, task, pid);
}

static struct sift_task *get_placeholder(struct sift_tasks *tasks, struct sift_task **kept, uint64_t id,
                                         const char *name)
{
	struct sift_task *task = *kept;

	if (task)
		return task;
	task = set_pid(tasks, new_task(tasks, id, 0), 0);
	if (!task || !set_name(tasks, task, sift_text_of(name), 0, false))
		return NULL;
	return *kept = task;
}

/* The idle task has no user space, and runs no guest. */
static bool shows_user_space(const struct sift_event *event)
{
	unsigned mode = event->frame.misc & SIFT_MISC_CPUMODE;
	struct sift_words chain = event->sample.callchain;

	if (mode == SIFT_MISC_USER || sift_mode_is_guest(mode))
		return true;
	for (uint32_t i = 0; i + 1 < chain.count; i++)
		if (sift_word(chain, i) == SIFT_CONTEXT_USER && sift_word(chain, i + 1))
			return true;
	return false;
}

int32_t sift_traced_tid(const struct sift_event *sample)
{
	const size_t common_pid_at = 4;

	return sample->attr->type == SIFT_TYPE_TRACEPOINT && sample->sample.raw.len >= common_pid_at + 4
	               ? (int32_t)sift_load_u32(sample->sample.raw.at + common_pid_at, sample->swap)
	               : -1;
}

struct sift_task *sift_tasks_get_unnumbered(struct sift_tasks *tasks, const struct sift_event *sample)
{
	int32_t tid = sift_traced_tid(sample);

	if (tid > 0 || (tid && shows_user_space(sample))) {
		/* A precise sample proves nothing: it may be written after its task has left the CPU. */
		if (!(sample->attr->flags >> SIFT_ATTR_PRECISE_SHIFT & 3))
			tasks->has_outsiders = true;
		if (tasks->has_outsiders)
			return get_placeholder(tasks, &tasks->outsider, ID_OF_OUTSIDER, SIFT_OUTSIDER_NAME);
	}
	if (tid && tasks->has_outsiders)
		return get_placeholder(tasks, &tasks->idle_or_outsider, ID_OF_IDLE_OR_OUTSIDER,
		                       SIFT_IDLE_OR_OUTSIDER_NAME);
	return sift_tasks_get(tasks, sample->pid, 0);
}

/* Whether news of a birth means another task than @task, which has that tid. */
static bool is_tid_reused(const struct sift_task *task, enum sift_birth birth)
{
	return task->exited || task->dead || task->births & birth || task->active;
}

static bool take_fork(struct sift_tasks *tasks, const struct sift_event *event)
{
	const struct sift_lineage *fork = &event->lineage;
	struct sift_task *parent = sift_tasks_find(tasks, fork->parent_tid);
	struct sift_task *task = sift_tasks_find(tasks, fork->tid);
	bool is_birth = event->timed || fork->time;

	if (is_birth && !fork->tid) {
		tasks->has_outsiders = true;
		return true;
	}
	/* The idle task has no children, so this is the child of some outsider. */
	if (is_birth && !fork->parent_tid)
		parent = NULL;
	/* A FORK with no time is the recorder's way to list a task that exists, and is no birth. */
	if (!task || (is_birth ? is_tid_reused(task, SIFT_BIRTH_RECORD) : task->exited) ||
	    (task->pid != -1 && task->pid != fork->pid))
		task = add_task(tasks, &tasks->by_tid, fork->pid, fork->tid);
	if (!set_pid(tasks, task, fork->pid))
		return false;
	task->births |= is_birth ? SIFT_BIRTH_RECORD : 0;
	task->born_ns = is_birth ? event->time : task->born_ns;
	task->is_kernel = parent && parent->is_kernel;
	task->parent_tid = fork->parent_tid;
	/* Who started a thread that was there before the recording is not known. */
	if (fork->parent_tid > 0 && (is_birth || fork->tid == fork->pid))
		task->parent = parent;
	if (parent && is_birth && !task->cgroup)
		task->cgroup = parent->cgroup;
	if (task->name || !parent || !parent->name)
		return true;
	return set_name(tasks, task, sift_text_of(parent->name->text), event->timed ? event->time : 0, false);
}

static bool take_comm(struct sift_tasks *tasks, const struct sift_event *event)
{
	const struct sift_comm *comm = &event->comm;
	bool by_exec = event->frame.misc & SIFT_MISC_COMM_EXEC;
	struct sift_task *task;

	/* One outsider's name is not that of the others, nor of the idle task. */
	if (!comm->tid && event->timed) {
		tasks->has_outsiders |= by_exec;
		return true;
	}
	task = sift_tasks_get(tasks, comm->pid, comm->tid);
	/* A thread that calls exec takes the tid of its leader, which has exited. */
	if (task && (task->exited || task->dead))
		task = set_pid(tasks, add_task(tasks, &tasks->by_tid, comm->pid, comm->tid), comm->pid);
	if (task && by_exec)
		task->is_kernel = false;
	else if (task && task->tid == 2)
		task->is_kernel = sift_text_is(comm->name, KTHREADD);
	return task && set_name(tasks, task, comm->name, event->timed ? event->time : 0, by_exec);
}

static bool take_cgroup(struct sift_tasks *tasks, struct sift_cursor body)
{
	uint64_t id = sift_take_u64(&body);
	const char *path = sift_intern_text(&tasks->texts, sift_take_text(&body, body.left));

	return path && sift_map_put(&tasks->cgroups, id, (void *)path);
}

static bool take_memo(struct sift_tasks *tasks, const struct sift_event *event)
{
	struct sift_memo memo;
	struct sift_task *task;

	if (!sift_memo_read(&memo, event) || event->tid <= 0)
		return true;
	task = sift_tasks_get(tasks, event->pid, event->tid);
	if (!task)
		return false;
	task->found = true;
	if (memo.cgroup)
		task->cgroup = sift_tasks_cgroup(tasks, memo.cgroup);
	return memo.kind != SIFT_MEMO_SUM ||
	       sift_map_put(&tasks->sum_owners, SIFT_TIME_RESERVED + memo.number, task);
}

bool sift_tasks_feed_record(struct sift_tasks *tasks, const struct sift_event *event)
{
	struct sift_task *task;

	switch (event->frame.type) {
	case SIFT_RECORD_FORK:
		return take_fork(tasks, event);
	case SIFT_RECORD_COMM:
		return take_comm(tasks, event);
	case SIFT_RECORD_SAMPLE:
		task = sift_tasks_get(tasks, event->pid, event->tid);
		if (task)
			task->cgroup = sift_tasks_cgroup(tasks, event->sample.cgroup);
		return task;
	case SIFT_RECORD_BPF_EVENT:
		return take_memo(tasks, event);
	case SIFT_RECORD_CGROUP:
		return take_cgroup(tasks, event->body);
	case SIFT_RECORD_EXIT:
		task = sift_tasks_get(tasks, event->lineage.pid, event->lineage.tid);
		if (task && task->tid > 0) {
			task->exited = true;
			task->exited_ns = event->timed ? event->time : event->lineage.time;
		}
		return task;
	default:
		return true;
	}
}

static struct sift_tid_table *traced_table(struct sift_tasks *tasks)
{
	return tasks->namespaced ? &tasks->by_kernel_tid : &tasks->by_tid;
}

static struct sift_task *set_traced_name(struct sift_tasks *tasks, struct sift_task *task,
                                         struct sift_bytes comm)
{
	struct sift_text text = sift_text_in(comm);
	struct sift_lately_traced *lately;

	if (!task || !text.len)
		return task;
	if (!(task->comm && sift_text_is(text, task->comm)))
		task->comm = sift_intern_text(&tasks->texts, text);
	task->has_traced_comm = true;
	lately = lately_traced(tasks, task->tid);
	*lately = (struct sift_lately_traced){ .tid = task->tid, .task = task };
	memcpy(lately->comm, comm.at, sift_min(comm.len, SIFT_COMM_SIZE));
	return task->comm ? task : NULL;
}

/* A task does not rename itself while it exits. */
static bool is_successor(const struct sift_task *task, struct sift_bytes comm)
{
	return task->dead || (task->exited && task->has_traced_comm && comm.len &&
	                      !sift_text_is(sift_text_in(comm), task->comm));
}

/* One stray sample is enough to suggest a namespace. If both number and name agree, this task is in none. */
static struct sift_task *find_by_tid_and_comm(struct sift_tasks *tasks, int32_t tid, struct sift_bytes comm)
{
	struct sift_task *task = sift_tasks_find(tasks, tid);

	return task && task->comm && sift_text_is(sift_text_in(comm), task->comm) &&
	                       sift_tid_table_put(&tasks->by_kernel_tid, -1, tid, task)
	               ? task
	               : NULL;
}

SIFT_COLD struct sift_task *sift_tasks_get_traced_slowly(struct sift_tasks *tasks, int32_t tid,
                                                         struct sift_bytes comm)
{
	struct sift_task *task = sift_tid_table_get(traced_table(tasks), -1, tid);

	if (!task && tasks->namespaced)
		task = find_by_tid_and_comm(tasks, tid, comm);
	if (!task || is_successor(task, comm))
		task = add_task(tasks, traced_table(tasks), -1, tid);
	return set_traced_name(tasks, task, comm);
}

SIFT_COLD struct sift_task *sift_tasks_get_born(struct sift_tasks *tasks, int32_t tid, struct sift_bytes comm,
                                                enum sift_birth birth)
{
	struct sift_task *task = sift_tid_table_get(traced_table(tasks), -1, tid);

	if (!task || is_tid_reused(task, birth))
		task = add_task(tasks, traced_table(tasks), -1, tid);
	if (task)
		task->births |= birth;
	return set_traced_name(tasks, task, comm);
}

/* Tasks already named by tracepoints keep their state, by moving to the table that tracepoints use now. */
static bool enter_namespace(struct sift_tasks *tasks)
{
	tasks->namespaced = true;
	memset(tasks->lately_traced, 0, sizeof tasks->lately_traced);
	sift_vec_each(task, &tasks->all)
		if ((*task)->has_traced_comm && sift_tasks_find(tasks, (*task)->tid) == *task &&
		    !sift_tid_table_put(&tasks->by_kernel_tid, -1, (*task)->tid, *task))
			return false;
	return true;
}

SIFT_COLD bool sift_tasks_identify(struct sift_tasks *tasks, struct sift_task *task, int32_t pid, int32_t tid)
{
	struct sift_task *inside;

	if (tid == -1 || tid == task->tid)
		return (tid == -1 && tasks->namespaced) || set_pid(tasks, task, pid);
	if (!tasks->namespaced && !enter_namespace(tasks))
		return false;
	if (!tid)
		return true;
	inside = sift_tasks_get(tasks, pid, tid);
	if (!inside || !sift_vec_extend(&tasks->kernel_tids, tasks->all.len))
		return false;
	tasks->kernel_tids.at[inside->index] = task->tid;
	if (inside->leader && tasks->kernel_tids.at[inside->leader->index])
		task->pid = tasks->kernel_tids.at[inside->leader->index];
	return true;
}

void sift_tasks_free(struct sift_tasks *tasks)
{
	sift_vec_free(&tasks->all);
	sift_tid_table_free(&tasks->by_tid);
	sift_tid_table_free(&tasks->by_kernel_tid);
	sift_vec_free(&tasks->kernel_tids);
	sift_vec_free(&tasks->spare_slots);
	sift_map_free(&tasks->sum_owners);
	sift_map_free(&tasks->cgroups);
	sift_intern_free(&tasks->texts);
	sift_arena_free(&tasks->arena);
}
