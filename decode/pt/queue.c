#include "decode/pt/queue.h"

/* A chunk is long enough to be worth a hand-over, and its branches still fit in a cache. */
#define CHUNK_SIZE (8 * SIFT_KIB)
#define LIVE_BRANCHES 1024
#define JOBS_PER_THREAD 3
#define MOST_POSTED 96
#define MOST_MISSES 6 /* each doubles the backoff */
/* A chunk that has more is left to its queue, which needs no room for all of them at once. */
#define MOST_BRANCHES 200000
#define RELEASE_EVERY (8 * SIFT_MIB)

bool sift_pt_shared_code(struct sift_pt_shared *shared, const struct sift_task *task,
                         struct sift_pt_code *code)
{
	const struct sift_pt_process *process = sift_pt_code_map_process(&shared->code_map, task);
	const struct sift_pt_process *kernel = sift_pt_code_map_process(&shared->code_map, NULL);

	if (!process || !kernel)
		return false;
	*code = (struct sift_pt_code){ &shared->caches[0],
		                       { process->view, kernel->view },
		                       shared->switch_ip,
		                       &shared->code_map,
		                       task,
		                       process,
		                       shared->code_map.now };
	return true;
}

static void give_back(struct sift_pt_shared *shared, struct sift_pt_job *job)
{
	if (job->was_posted)
		shared->posted--;
	job->was_posted = false;
	job->next = shared->spare_jobs;
	shared->spare_jobs = job;
}

/* Sets *@job to one for the next chunk, or to NULL at the end. False when out of memory. */
static bool cut_job(struct sift_pt_queue *queue, struct sift_pt_shared *shared, struct sift_pt_job **job)
{
	struct sift_pt_job *spare = shared->spare_jobs ? shared->spare_jobs : sift_zalloc(1, sizeof *spare);

	*job = NULL;
	if (!spare)
		return false;
	shared->spare_jobs = spare;
	if (!sift_pt_chunker_next(&queue->chunker, shared->options.reference ? SIZE_MAX : CHUNK_SIZE,
	                          &spare->joined, &spare->chunk))
		return false;
	if (!spare->chunk.bytes.len)
		return true;
	shared->spare_jobs = spare->next;
	spare->next = NULL;
	spare->decoded = false;
	*job = spare;
	shared->unreleased += spare->chunk.bytes.len;
	if (shared->unreleased >= RELEASE_EVERY) {
		sift_recording_release(shared->recording);
		shared->unreleased = 0;
	}
	return true;
}

/* A worker that lacks code or memory leaves the chunk to its queue. */
static void decode_ahead(struct sift_job *work, unsigned thread)
{
	struct sift_pt_job *job = sift_container(work, struct sift_pt_job, work);
	struct sift_pt_code code = job->code;
	enum sift_pt_status status;
	struct sift_pt_flow flow;

	sift_pt_flow_start(&flow, &job->shared->config, &job->shared->options, &job->chunk, &job->out);
	code.cache = &job->shared->caches[thread];
	do
		status = sift_pt_flow_run(&flow, &code, SIFT_PT_TIMELESS, MOST_BRANCHES);
	while (status == SIFT_PT_SWITCHED);
	job->decoded = status == SIFT_PT_ENDED;
}

/* Gives the workers the queue's share of work. After wrong speculations, it backs off. */
static bool post_jobs(struct sift_pt_queue *queue, struct sift_pt_shared *shared,
                      const struct sift_pt_code *code)
{
	size_t most = JOBS_PER_THREAD * (shared->workers.count + 1);
	struct sift_pt_job **link = &queue->ahead;

	if (queue->backoff) {
		queue->backoff--;
		return true;
	}
	while (*link)
		link = &(*link)->next;
	/* A queue that is idle keeps its jobs, so some are held back for those that have few. */
	while (queue->ahead_count < most &&
	       shared->posted < (queue->ahead_count < 2 ? MOST_POSTED : MOST_POSTED / 2)) {
		if (!cut_job(queue, shared, link))
			return false;
		if (!*link)
			break;
		(*link)->code = (struct sift_pt_code){ .views = { code->views[0], code->views[1] },
			                               .switch_ip = code->switch_ip };
		(*link)->was_posted = true;
		(*link)->shared = shared;
		(*link)->work.run = decode_ahead;
		sift_workers_post(&shared->workers, &(*link)->work);
		queue->ahead_count++;
		shared->posted++;
		link = &(*link)->next;
	}
	return true;
}

static bool go_live(struct sift_pt_queue *queue, struct sift_pt_shared *shared)
{
	struct sift_pt_options options = shared->options;
	struct sift_pt_job *job = queue->job;

	if (queue->alone)
		options.counts_only = false;
	queue->live = true;
	queue->next_item = 0;
	job->decoded = false;
	if (!shared->options.reference) {
		sift_pt_flow_start(&queue->flow, &shared->config, &options, &job->chunk, &job->out);
		return true;
	}
	sift_pt_reference_free(queue->reference);
	queue->reference = sift_pt_reference_start(&shared->config, &options, &job->chunk, &job->out);
	return queue->reference;
}

static bool start_chunk(struct sift_pt_queue *queue, struct sift_pt_shared *shared,
                        const struct sift_pt_code *code)
{
	struct sift_pt_job *job = queue->ahead;

	if (job) {
		queue->ahead = job->next;
		queue->ahead_count--;
	} else if (!cut_job(queue, shared, &job)) {
		return false;
	}
	queue->job = job;
	queue->ended = !job;
	if (!job)
		return true;
	/* Until a chunk has been decoded, the views are empty. */
	if (shared->workers.count && queue->flowed && !queue->alone && !post_jobs(queue, shared, code))
		return false;
	if (job->was_posted)
		sift_workers_reclaim(&shared->workers, &job->work);
	else if (shared->workers.count)
		sift_pt_output_free(&job->out); /* it may be large, and there may be thousands of queues */
	queue->next_item = 0;
	return job->decoded || go_live(queue, shared);
}

/* The worker's output was right so far. Decodes that much again, with its code, to go on from there. */
static SIFT_COLD bool take_over(struct sift_pt_queue *queue, struct sift_pt_shared *shared)
{
	struct sift_pt_output *out = &queue->job->out;
	struct sift_pt_code code = queue->job->code;
	uint64_t time = out->items.at[queue->next_item].time;
	enum sift_pt_status status = SIFT_PT_SWITCHED;
	size_t switches = 0;

	for (size_t i = 0; i < queue->next_item; i++)
		if (out->items.at[i].kind == SIFT_PT_SWITCH)
			switches++;
	code.cache = &shared->caches[0];
	if (queue->misses < MOST_MISSES)
		queue->misses++;
	queue->backoff = (1U << queue->misses) - 2;
	go_live(queue, shared);
	for (; switches && status == SIFT_PT_SWITCHED; switches--)
		status = sift_pt_flow_run(&queue->flow, &code, SIFT_PT_TIMELESS, SIZE_MAX);
	queue->next_item = out->items.len;
	if (status == SIFT_PT_SWITCHED)
		status = sift_pt_flow_run(&queue->flow, &code, time, SIZE_MAX);
	while (queue->next_item < out->items.len && out->items.at[queue->next_item].time < time)
		queue->next_item++;
	return status != SIFT_PT_NO_MEMORY;
}

static bool decode_more(struct sift_pt_queue *queue, struct sift_pt_code *code, uint64_t until)
{
	struct sift_pt_output *out = &queue->job->out;
	uint64_t horizon = until == SIFT_PT_TIMELESS ? until : sift_min(until, code->process->next_load_ns);
	enum sift_pt_status status;

	if (queue->alone)
		code->switch_ip = 0;
	out->items.len = out->branches.len = queue->next_item = 0;
	status = queue->reference ? sift_pt_reference_run(queue->reference, code, horizon, LIVE_BRANCHES)
	                          : sift_pt_flow_run(&queue->flow, code, horizon, LIVE_BRANCHES);
	queue->live = status != SIFT_PT_ENDED;
	return status != SIFT_PT_NO_MEMORY;
}

static void hand_over(struct sift_pt_queue *queue, struct sift_pt_item *item)
{
	item->queue = queue->number;
	item->task = queue->task;
	item->cpu = queue->cpu;
	item->time = queue->time;
	item->ticks = queue->ticks = sift_max(queue->ticks, item->ticks);
	item->cycles += queue->cycles;
	if (item->kind > SIFT_PT_GAP)
		return;
	item->instructions += queue->instructions;
	if (item->kind == SIFT_PT_BRANCHES && !queue->job->out.counts_only) {
		struct sift_pt_branch *branches = queue->job->out.branches.at + item->payload;

		branches->instructions += queue->instructions;
		item->branches = branches;
	}
	item->payload = queue->instructions = 0;
}

/* Returns whether the trace breaks off there and has more to come, which @item then says. */
static bool end_chunk(struct sift_pt_queue *queue, struct sift_pt_shared *shared, struct sift_pt_item *item)
{
	const struct sift_pt_chunker *chunker = &queue->chunker;
	struct sift_pt_job *job = queue->job;
	bool continues = queue->ahead ? queue->ahead->chunk.continues : chunker->amid_run;
	bool breaks = !continues && (queue->ahead || chunker->piece < chunker->pieces.len);

	queue->instructions += job->out.executed - job->out.reported;
	queue->cycles += job->out.cycles;
	if (job->decoded)
		queue->misses = 0;
	queue->flowed = true;
	*item = (struct sift_pt_item){ .kind = SIFT_PT_GAP, .width = job->out.width };
	if (breaks)
		hand_over(queue, item);
	give_back(shared, job);
	queue->job = NULL;
	return breaks;
}

/* Each chunk's first CBR packet is news to the one who decodes it. */
static bool is_news(struct sift_pt_queue *queue, const struct sift_pt_item *item)
{
	uint64_t before = queue->ratio;

	if (item->kind != SIFT_PT_CBR)
		return true;
	queue->ratio = item->payload & UINT8_MAX;
	return queue->ratio != before;
}

int sift_pt_queue_take(struct sift_pt_queue *queue, struct sift_pt_shared *shared, uint64_t until,
                       struct sift_pt_item *item)
{
	struct sift_pt_job *job = queue->job;
	bool has_item = job && queue->next_item < job->out.items.len;
	struct sift_pt_code code;

	if (job && !has_item && !queue->live)
		return end_chunk(queue, shared, item);
	if (!has_item || job->decoded) {
		if (!sift_pt_shared_code(shared, queue->task, &code))
			return -1;
		if (!job)
			return start_chunk(queue, shared, &code) ? 0 : -1;
		if (!has_item)
			return decode_more(queue, &code, until) ? 0 : -1;
		if (code.views[0] != job->code.views[0] || code.views[1] != job->code.views[1])
			return take_over(queue, shared) ? 0 : -1;
	}
	*item = job->out.items.at[queue->next_item++];
	if (item->kind == SIFT_PT_GUEST)
		shared->has_guests = true;
	if (item->kind == SIFT_PT_MOMENT || item->kind == SIFT_PT_GUEST)
		return 0;
	if (item->kind == SIFT_PT_SWITCH) {
		queue->awaits_switch = !queue->next_task;
		if (queue->next_task)
			queue->task = queue->next_task;
		queue->next_task = NULL;
		return 0;
	}
	hand_over(queue, item);
	return is_news(queue, item);
}

void sift_pt_queue_free(struct sift_pt_queue *queue, struct sift_pt_shared *shared)
{
	if (queue->job)
		give_back(shared, queue->job);
	for (struct sift_pt_job *job; (job = queue->ahead); give_back(shared, job))
		queue->ahead = job->next;
	sift_pt_reference_free(queue->reference);
	sift_vec_free(&queue->chunker.pieces);
}

void sift_pt_shared_free(struct sift_pt_shared *shared)
{
	for (struct sift_pt_job *job; (job = shared->spare_jobs); sift_free(job)) {
		shared->spare_jobs = job->next;
		sift_vec_free(&job->joined);
		sift_pt_output_free(&job->out);
	}
	for (size_t i = 0; i < SIFT_COUNT(shared->caches); i++)
		sift_pt_cache_free(&shared->caches[i]);
	sift_pt_code_map_free(&shared->code_map);
}
