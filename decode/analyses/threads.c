#include "decode/analyses/threads.h"

#include "decode/profile/frame_name.h"

struct sift_thread_entry {
	bool used;
	uint32_t nameless_comm_id; /* if it was used before it had a name */
};

struct sift_comm_entry {
	const struct sift_name *name; /* NULL for the time before the task had one */
	const struct sift_task *task;
	bool has_calls;
};

struct sift_comm_link {
	uint32_t comm_id;
	const struct sift_task *task;
};

/* These return a comm_id, or 0 when out of memory. */

static uint32_t use_name(struct sift_threads *threads, const struct sift_task *task,
                         const struct sift_name *name)
{
	uint32_t *id;

	if (name && !sift_vec_extend(&threads->comm_ids, name->index + (size_t)1))
		return 0;
	id = name ? &threads->comm_ids.at[name->index] : &threads->by_task.at[task->index].nameless_comm_id;
	if (!*id && sift_vec_push(&threads->comms, (struct sift_comm_entry){ name, task, false }))
		*id = threads->comms.len;
	return *id;
}

static uint32_t add_link(struct sift_threads *threads, uint32_t comm_id, const struct sift_task *task)
{
	return sift_vec_push(&threads->links, (struct sift_comm_link){ comm_id, task }) ? comm_id : 0;
}

/* A row's comm is that of the program, so that all threads of a process go together whatever their names. */
uint32_t sift_threads_use(struct sift_threads *threads, const struct sift_task *task, bool marks_exec)
{
	const struct sift_task *leader = task->leader ? task->leader : task;
	size_t known = threads->comms.len;
	uint32_t id;

	if (!sift_vec_extend(&threads->by_task, sift_max(task->index, leader->index) + 1))
		return 0;
	id = use_name(threads, leader, marks_exec ? leader->program : leader->name);
	if (id > known)
		id = add_link(threads, id, leader);
	threads->by_task.at[leader->index].used = true;
	if (id && !threads->by_task.at[task->index].used)
		id = add_link(threads, id, task);
	threads->by_task.at[task->index].used = true;
	return use_name(threads, task, task->name) ? id : 0;
}

void sift_threads_note_calls(struct sift_threads *threads, uint32_t comm_id)
{
	threads->has_calls = threads->comms.at[comm_id - 1].has_calls = true;
}

static int put_threads(const struct sift_threads *threads, const struct sift_tasks *tasks,
                       struct sift_sink *sink, struct sift_error *err)
{
	if (SIFT_ROW(sink, err, sift_int(0), sift_int(0), sift_int(0), sift_int(-1), sift_int(-1)) < 0)
		return -1;
	for (size_t i = 0; i < threads->by_task.len; i++) {
		const struct sift_task *task = tasks->all.at[i];

		if (threads->by_task.at[i].used &&
		    SIFT_ROW(sink, err, sift_task_id(task), sift_int(SIFT_HOST_ID),
		             sift_task_id(task->leader ? task->leader : task), sift_int(task->pid),
		             sift_int(task->tid)) < 0)
			return -1;
	}
	return 0;
}

static int put_comms(const struct sift_threads *threads, struct sift_sink *sink, struct sift_error *err)
{
	if (SIFT_ROW(sink, err, sift_int(0), sift_string("unknown"), sift_int(0), sift_int(0), sift_int(0),
	             sift_if(threads->has_calls, sift_int(1))) < 0)
		return -1;
	sift_vec_each(comm, &threads->comms) {
		const struct sift_name *name = comm->name;
		struct sift_frame_name room;

		if (SIFT_ROW(sink, err, sift_int(comm - threads->comms.at + 1),
		             sift_string(sift_thread_name(&room, comm->task, name ? name->text : NULL)),
		             sift_task_id(comm->task), sift_uint(name ? name->since_ns : 0),
		             sift_int(name && name->by_exec), sift_if(comm->has_calls, sift_int(1))) < 0)
			return -1;
	}
	return 0;
}

int sift_threads_put(const struct sift_threads *threads, struct sift_pass *pass)
{
	struct sift_sink *links = sift_pass_sink(pass, &sift_comm_threads_table);
	struct sift_error *err = pass->err;

	if (put_threads(threads, &pass->tasks, sift_pass_sink(pass, &sift_threads_table), err) < 0 ||
	    put_comms(threads, sift_pass_sink(pass, &sift_comms_table), err) < 0)
		return -1;
	sift_vec_each(link, &threads->links)
		if (SIFT_ROW(links, err, sift_int(link - threads->links.at + 1), sift_int(link->comm_id),
		             sift_task_id(link->task)) < 0)
			return -1;
	return 0;
}

void sift_threads_free(struct sift_threads *threads)
{
	sift_vec_free(&threads->by_task);
	sift_vec_free(&threads->comm_ids);
	sift_vec_free(&threads->comms);
	sift_vec_free(&threads->links);
}
