/* Merges the queues by time, and tells each which task it is running. */
#include "decode/pt/stream.h"

#include "decode/pt/sampled.h"
#include "reader/base/heap.h"

struct sift_pt {
	struct sift_pt_shared shared;
	struct sift_tasks *tasks;
	SIFT_VEC(struct sift_pt_queue *) queues;
	struct sift_map by_owner; /* queues, by their CPU or else their thread */
	sift_heap due;            /* those that have not ended and await no switch, by their time */
	struct sift_pt_sampled sampled;
	bool seeks_switch_ip, records_ended;

	struct sift_pt_item item;
	bool item_is_loss; /* and has yet to be given */
	uint64_t errors, overflows;
	struct sift_binder switches;
};

static uint64_t owner_key(int32_t cpu, int32_t tid)
{
	return cpu >= 0 ? (uint64_t)cpu << 32 | UINT32_MAX : (uint32_t)tid;
}

static bool make_due(struct sift_pt *pt, struct sift_pt_queue *queue)
{
	queue->awaits_switch = false;
	return sift_heap_push(
		&pt->due, (struct sift_heap_entry){ queue->time, owner_key(queue->cpu, queue->tid), queue });
}

static struct sift_pt_queue *add_queue(struct sift_pt *pt, const struct sift_aux_buffer *buffer)
{
	struct sift_pt_queue *queue = sift_zalloc(1, sizeof *queue);

	if (!queue || !sift_vec_push(&pt->queues, queue)) {
		sift_free(queue);
		return NULL;
	}
	queue->number = pt->queues.len - 1;
	queue->cpu = buffer->cpu >= 0 ? buffer->cpu : -1;
	queue->tid = buffer->tid;
	if (!sift_map_put(&pt->by_owner, owner_key(queue->cpu, queue->tid), queue) || !make_due(pt, queue))
		return NULL;
	return queue;
}

static bool add_buffers(struct sift_pt *pt, const struct sift_aux_data *aux)
{
	sift_vec_each(buffer, &aux->buffers) {
		struct sift_pt_queue *queue =
			sift_map_get(&pt->by_owner, owner_key(buffer->cpu, buffer->tid));

		if ((!queue && !(queue = add_queue(pt, buffer))) ||
		    !sift_pt_chunker_add(&queue->chunker, buffer, aux, pt->shared.config.snapshots))
			return false;
		if (pt->shared.config.snapshots)
			sift_recording_release(pt->shared.recording);
	}
	return true;
}

struct sift_pt *sift_pt_open(struct sift_recording *recording, struct sift_tasks *tasks,
                             struct sift_resolver *resolver, const struct sift_pt_options *options,
                             struct sift_error *err)
{
	struct sift_pt *pt = sift_zalloc(1, sizeof *pt);
	struct sift_pt_shared *shared;

	if (!pt)
		return sift_no_memory_null(err);
	shared = &pt->shared;
	shared->recording = recording;
	shared->config = sift_pt_config_read(&recording->header);
	shared->options = *options;
	if (options->quick || !shared->config.has_tnt || !shared->config.has_branches)
		shared->options.reference = false;
	shared->code_map = (struct sift_pt_code_map){ .resolver = resolver, .timed = shared->config.timed };
	pt->tasks = tasks;
	pt->seeks_switch_ip = shared->config.per_cpu && shared->config.timed &&
	                      (recording->health.cpu_switches || shared->config.switches_are_samples) &&
	                      shared->config.attr && !(shared->config.attr->flags & SIFT_ATTR_EXCLUDE_KERNEL);
	if (!add_buffers(pt, &recording->header.aux)) {
		sift_pt_close(pt);
		return sift_no_memory_null(err);
	}
	/* A worker cannot know when the next event comes, so it would have to stop at every CYC packet. */
	shared->options.coarse_times &= shared->config.has_cyc;
	if (options->jobs > 1 && !shared->options.reference && !shared->options.coarse_times &&
	    pt->queues.len)
		sift_workers_start(&shared->workers, options->jobs - 1, 1);
	return pt;
}

void sift_pt_close(struct sift_pt *pt)
{
	if (!pt)
		return;
	sift_workers_stop(&pt->shared.workers);
	sift_vec_each(queue, &pt->queues) {
		sift_pt_queue_free(*queue, &pt->shared);
		sift_free(*queue);
	}
	sift_pt_sampled_free(&pt->sampled, &pt->shared);
	sift_pt_shared_free(&pt->shared);
	sift_vec_free(&pt->queues);
	sift_vec_free(&pt->due);
	sift_map_free(&pt->by_owner);
	sift_binder_free(&pt->switches);
	sift_free(pt);
}

const struct sift_pt_config *sift_pt_config(const struct sift_pt *pt)
{
	return &pt->shared.config;
}

struct sift_pt_totals sift_pt_totals(const struct sift_pt *pt)
{
	return (struct sift_pt_totals){ pt->errors, pt->overflows, pt->shared.code_map.missing.at,
		                        pt->shared.code_map.missing.len, pt->shared.has_guests };
}

static SIFT_COLD bool count_error(struct sift_pt *pt)
{
	pt->errors++;
	if (pt->item.detail == SIFT_PT_OVERFLOW)
		pt->overflows++;
	pt->shared.recording->health.trace_errors++;
	return pt->item.detail != SIFT_PT_NO_CODE ||
	       sift_pt_code_map_note_missing(&pt->shared.code_map, pt->item.task, pt->item.ip,
	                                     sift_max(pt->item.time, pt->shared.code_map.now), true);
}

/* A buffer's thread and the kernel's symbols are looked up late, so that their records have come. */
static SIFT_INLINE int step(struct sift_pt *pt, struct sift_pt_queue *queue, uint64_t until)
{
	int rc;

	if (!queue->task && !(queue->task = sift_tasks_find(pt->tasks, queue->tid)) &&
	    !(queue->task = sift_tasks_get(pt->tasks, -1, queue->tid)))
		return -1;
	if (sift_unlikely(pt->seeks_switch_ip) && queue->time) {
		pt->seeks_switch_ip = false;
		if (!sift_resolver_kernel_function(pt->shared.code_map.resolver, "__switch_to",
		                                   &pt->shared.switch_ip))
			return -1;
	}
	rc = sift_pt_queue_step(queue, &pt->shared, until, &pt->item);
	return rc > 0 && pt->item.kind == SIFT_PT_ERROR && !count_error(pt) ? -1 : rc;
}

static int drain(struct sift_pt *pt, struct sift_pt_queue *queue)
{
	int rc = 0;

	while (!rc && queue && !queue->ended)
		rc = step(pt, queue, SIFT_PT_TIMELESS);
	return rc;
}

static int next_due(struct sift_pt *pt, uint64_t until)
{
	int rc = 0;

	while (!rc && pt->due.len && pt->due.at->time < until) {
		struct sift_pt_queue *queue = pt->due.at->item;

		if (pt->shared.config.timed)
			pt->shared.code_map.now = sift_max(pt->shared.code_map.now, queue->time);
		rc = queue->ended ? 0 : step(pt, queue, pt->shared.config.timed ? until : SIFT_PT_TIMELESS);
		if (pt->records_ended)
			queue->awaits_switch = false;
		if (queue->ended || queue->awaits_switch)
			sift_heap_pop(&pt->due);
		else if (queue->time != pt->due.at->time)
			sift_heap_replace(&pt->due, queue->time, pt->due.at->rank, queue);
	}
	return rc;
}

/* No record is left to wait for. */
static bool stop_waiting(struct sift_pt *pt)
{
	sift_vec_each(queue, &pt->queues)
		if ((*queue)->awaits_switch && !make_due(pt, *queue))
			return false;
	pt->records_ended = true;
	return true;
}

int sift_pt_next(struct sift_pt *pt, const struct sift_event *event, const struct sift_pt_item **item,
                 struct sift_error *err)
{
	int rc = 0;

	*item = &pt->item;
	if (sift_unlikely(pt->item_is_loss)) {
		pt->item_is_loss = false;
		rc = count_error(pt) ? 1 : -1;
	} else if (!event) {
		rc = pt->records_ended || stop_waiting(pt) ? next_due(pt, SIFT_TIME_RESERVED) : -1;
	} else if (pt->shared.config.timed) {
		rc = next_due(pt, sift_min(event->time, SIFT_TIME_RESERVED));
	} else {
		pt->shared.code_map.now = sift_max(pt->shared.code_map.now, event->time);
		if (event->frame.type == SIFT_RECORD_EXIT)
			rc = drain(pt, sift_map_get(&pt->by_owner, owner_key(-1, event->lineage.tid)));
	}
	return rc < 0 ? sift_no_memory(err) : rc;
}

static struct sift_pt_queue *queue_of_cpu(const struct sift_pt *pt, int32_t cpu)
{
	return cpu >= 0 ? sift_map_get(&pt->by_owner, owner_key(cpu, -1)) : NULL;
}

/*
 * Without times and switches, a CPU's trace has a known task only if it follows chosen tasks, and just one of
 * those has been on it.
 */
static bool is_only_visitor(struct sift_pt_queue *queue, int32_t tid)
{
	queue->visitor = !queue->visitor || queue->visitor == tid ? tid : -1;
	return queue->tid != -1 && queue->visitor == tid;
}

static bool switch_to(struct sift_pt *pt, int32_t cpu, int32_t pid, int32_t tid)
{
	const struct sift_pt_config *config = &pt->shared.config;
	struct sift_pt_queue *queue = queue_of_cpu(pt, cpu);

	if (!queue || tid == -1)
		return true;
	if (!(config->timed && config->has_switches) && !is_only_visitor(queue, tid))
		pid = tid = -1;
	queue->next_task = NULL;
	queue->task = sift_tasks_get(pt->tasks, pid, tid);
	return queue->task;
}

/*
 * Where the kernel is traced, the trace shows the very branch at which the task changes. Its time is too
 * coarse to say whether that comes before the record, so whichever is first waits for the other.
 */
static bool switch_out(struct sift_pt *pt, const struct sift_event *event, int32_t next_pid, int32_t next_tid)
{
	struct sift_pt_queue *queue = queue_of_cpu(pt, event->cpu);

	if (queue && pt->shared.switch_ip && !queue->awaits_switch) {
		queue->next_task = sift_tasks_get(pt->tasks, next_pid, next_tid);
		return queue->next_task;
	}
	if (queue && queue->awaits_switch) {
		queue->time = sift_max(queue->time, sift_min(event->time, SIFT_TIME_RESERVED - 1));
		if (!make_due(pt, queue))
			return false;
	}
	return switch_to(pt, event->cpu, next_pid, next_tid);
}

static bool take_switch_sample(struct sift_pt *pt, const struct sift_event *sample)
{
	static const struct sift_binding bindings[] = {
		{ "sched", "sched_switch", .fields = { { "next_pid", .type = SIFT_AS_INT32 } } },
		{ 0 },
	};
	const struct sift_bound *bound;

	pt->switches.bindings = bindings;
	if (!sample->attr || !sample->sample.raw.len)
		return true;
	bound = sift_binder_get(&pt->switches, sample->attr);
	if (!bound || !bound->binding)
		return bound;
	return switch_out(pt, sample, -1, sift_bound_int32(bound, 0, sift_payload_of(sample), -1));
}

static bool take_loss(struct sift_pt *pt, const struct sift_event *event)
{
	const struct sift_pt_queue *queue = queue_of_cpu(pt, event->cpu);

	if (!queue)
		queue = sift_map_get(&pt->by_owner, owner_key(-1, event->tid));
	pt->item = (struct sift_pt_item){
		.kind = SIFT_PT_ERROR,
		.queue = queue ? queue->number : pt->queues.len,
		.task = sift_tasks_get(pt->tasks, event->pid, event->tid),
		.cpu = event->cpu,
		.width = 64,
		.time = event->time,
		.detail = SIFT_PT_LOST,
	};
	pt->item_is_loss = pt->item.task;
	return pt->item.task;
}

static bool take(struct sift_pt *pt, const struct sift_event *event)
{
	const struct sift_switch *change = &event->context_switch;
	struct sift_cursor body = event->body;
	int32_t pid;

	switch (event->frame.type) {
	case SIFT_RECORD_SAMPLE:
		return !pt->shared.config.switches_are_samples || take_switch_sample(pt, event);
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		return change->out ? switch_out(pt, event, change->other_pid, change->other_tid)
		                   : switch_to(pt, event->cpu, event->pid, event->tid);
	case SIFT_RECORD_ITRACE_START:
		pid = sift_take_u32(&body);
		return switch_to(pt, event->cpu, pid, sift_take_u32(&body));
	case SIFT_RECORD_AUX:
		sift_take_words(&body, 2);
		return !(sift_take_u64(&body) & SIFT_AUX_TRUNCATED) || take_loss(pt, event);
	default:
		return sift_pt_code_map_feed(&pt->shared.code_map, pt->tasks, event);
	}
}

int sift_pt_feed(struct sift_pt *pt, const struct sift_event *event, struct sift_error *err)
{
	return take(pt, event) ? 0 : sift_no_memory(err);
}

int sift_pt_begin_sample(struct sift_pt *pt, const struct sift_event *sample, struct sift_error *err)
{
	struct sift_pt_item model = { .queue = pt->queues.len,
		                      .cpu = sample->cpu,
		                      .task = sift_tasks_get(pt->tasks, sample->pid, sample->tid) };
	uint64_t owner = owner_key(pt->shared.config.per_cpu ? sample->cpu : -1, sample->tid);

	pt->shared.code_map.now = sift_max(pt->shared.code_map.now, sample->time);
	return model.task && sift_pt_sampled_begin(&pt->sampled, &pt->shared, &model, owner, sample)
	               ? 0
	               : sift_no_memory(err);
}

int sift_pt_next_in_sample(struct sift_pt *pt, const struct sift_pt_item **item, struct sift_error *err)
{
	int rc = sift_pt_sampled_next(&pt->sampled, &pt->shared, &pt->item);

	*item = &pt->item;
	if (rc > 0 && pt->item.kind == SIFT_PT_ERROR && !pt->item.repeated && !count_error(pt))
		rc = -1;
	return rc < 0 ? sift_no_memory(err) : rc;
}

int sift_pt_instruction(struct sift_pt *pt, uint64_t ip, struct sift_pt_instruction *instruction,
                        struct sift_error *err)
{
	enum sift_pt_found found = SIFT_PT_FOUND_NO_MEMORY;
	struct sift_pt_code code;

	if (sift_pt_shared_code(&pt->shared, pt->item.task, &code))
		found = sift_pt_code_instruction(&code, ip, pt->item.width, instruction);
	return found == SIFT_PT_FOUND_NO_MEMORY ? sift_no_memory(err) : found == SIFT_PT_FOUND;
}

struct sift_fault_words sift_fault_words(enum sift_pt_fault fault)
{
	static const struct sift_fault_words words[] = {
		[SIFT_PT_BAD_PACKET] = { "bad_packet", "Bad packet" },
		[SIFT_PT_NO_CODE] = { "no_code", "Failed to get instruction" },
		[SIFT_PT_MISMATCH] = { "mismatch", "Trace doesn't match instruction" },
		[SIFT_PT_OVERFLOW] = { "overflow", "Overflow packet" },
		[SIFT_PT_LOST] = { "lost_trace", "Lost trace data" },
		[SIFT_PT_ENDLESS_LOOP] = { "endless_loop", "Never-ending loop" },
	};

	return words[fault];
}
