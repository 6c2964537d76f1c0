#include "decode/pt/queue.h"

/* A chunk is long enough to be worth a hand-over, and its branches still fit in a cache. */
#define CHUNK_SIZE (8 * SIFT_KIB)
#define LIVE_BRANCHES 1024
#define JOBS_PER_THREAD 3
#define MOST_POSTED 96
#define LONGEST_REST 6 /* as a power of two */
#define RELEASE_EVERY (8 * SIFT_MIB)

bool sift_pt_shop_code(struct sift_pt_shop *shop, const struct sift_task *task, struct sift_pt_code *code)
{
	const struct sift_pt_process *process = sift_pt_atlas_process(&shop->atlas, task);
	const struct sift_pt_process *kernel = sift_pt_atlas_process(&shop->atlas, NULL);

	if (!process || !kernel)
		return false;
	*code = (struct sift_pt_code){
		&shop->cache,   { process->view, kernel->view }, shop->switch_ip, &shop->atlas, task, process,
		shop->atlas.now
	};
	return true;
}

static void give_back(struct sift_pt_shop *shop, struct sift_pt_job *job)
{
	shop->posted -= job->was_posted;
	job->was_posted = false;
	job->next = shop->spare_jobs;
	shop->spare_jobs = job;
}

/* Sets *@job to one for the next chunk, or to NULL at the end. False when out of memory. */
static bool cut_job(struct sift_pt_queue *queue, struct sift_pt_shop *shop, struct sift_pt_job **job)
{
	struct sift_pt_job *spare = shop->spare_jobs ? shop->spare_jobs : sift_zalloc(1, sizeof *spare);

	*job = NULL;
	if (!spare)
		return false;
	shop->spare_jobs = spare;
	if (!sift_pt_chunker_next(&queue->chunker, shop->options.reference ? SIZE_MAX : CHUNK_SIZE,
	                          &spare->joint, &spare->chunk))
		return false;
	if (!spare->chunk.bytes.len)
		return true;
	shop->spare_jobs = spare->next;
	spare->next = NULL;
	spare->decoded = false;
	*job = spare;
	shop->unreleased += spare->chunk.bytes.len;
	if (shop->unreleased >= RELEASE_EVERY) {
		sift_recording_release(shop->recording);
		shop->unreleased = 0;
	}
	return true;
}

/* Gives the crew the queue's share of work. Where bets keep being lost, they are made ever more rarely. */
static bool post_jobs(struct sift_pt_queue *queue, struct sift_pt_shop *shop, const struct sift_pt_code *code)
{
	size_t most = JOBS_PER_THREAD * (shop->crew.threads.len + 1);
	struct sift_pt_job **link = &queue->ahead;

	if (queue->rest) {
		queue->rest--;
		return true;
	}
	while (*link)
		link = &(*link)->next;
	/* A queue that is idle keeps its jobs, so some are held back for those that have few. */
	while (queue->ahead_count < most &&
	       shop->posted < (queue->ahead_count < 2 ? MOST_POSTED : MOST_POSTED / 2)) {
		if (!cut_job(queue, shop, link))
			return false;
		if (!*link)
			break;
		(*link)->code = (struct sift_pt_code){ .views = { code->views[0], code->views[1] },
			                               .switch_ip = code->switch_ip };
		(*link)->was_posted = true;
		sift_pt_crew_post(&shop->crew, *link);
		queue->ahead_count++;
		shop->posted++;
		link = &(*link)->next;
	}
	return true;
}

static bool go_live(struct sift_pt_queue *queue, struct sift_pt_shop *shop)
{
	struct sift_pt_options options = shop->options;
	struct sift_pt_job *job = queue->job;

	options.counts_only &= !queue->alone;
	queue->live = true;
	queue->next_item = 0;
	job->decoded = false;
	if (!shop->options.reference) {
		sift_pt_flow_start(&queue->flow, &shop->config, &options, &job->chunk, &job->out);
		return true;
	}
	sift_pt_reference_free(queue->reference);
	queue->reference = sift_pt_reference_start(&shop->config, &options, &job->chunk, &job->out);
	return queue->reference;
}

static SIFT_APART bool start_chunk(struct sift_pt_queue *queue, struct sift_pt_shop *shop,
                                   const struct sift_pt_code *code)
{
	struct sift_pt_job *job = queue->ahead;

	if (job) {
		queue->ahead = job->next;
		queue->ahead_count--;
	} else if (!cut_job(queue, shop, &job)) {
		return false;
	}
	queue->job = job;
	queue->ended = !job;
	if (!job)
		return true;
	/* Until a chunk has been decoded, the views are empty. */
	if (shop->crew.threads.len && queue->flowed && !queue->alone && !post_jobs(queue, shop, code))
		return false;
	if (job->was_posted)
		sift_pt_crew_claim(&shop->crew, job, &shop->cache);
	else if (shop->crew.threads.len)
		sift_pt_output_free(&job->out); /* it may be large, and there may be thousands of queues */
	queue->next_item = 0;
	return job->decoded || go_live(queue, shop);
}

/* The worker's output was right so far. Decodes that much again, with its code, to go on from there. */
static SIFT_APART bool take_over(struct sift_pt_queue *queue, struct sift_pt_shop *shop)
{
	struct sift_pt_output *out = &queue->job->out;
	struct sift_pt_code code = queue->job->code;
	uint64_t time = out->items.at[queue->next_item].time;
	enum sift_pt_status status = SIFT_PT_SWITCHED;
	size_t switches = 0;

	for (size_t i = 0; i < queue->next_item; i++)
		switches += out->items.at[i].kind == SIFT_PT_SWITCH;
	code.cache = &shop->cache;
	queue->lost_bets += queue->lost_bets < LONGEST_REST;
	queue->rest = (1U << queue->lost_bets) - 2;
	go_live(queue, shop);
	for (; switches && status == SIFT_PT_SWITCHED; switches--)
		status = sift_pt_flow_run(&queue->flow, &code, SIFT_PT_TIMELESS, SIZE_MAX);
	queue->next_item = out->items.len;
	if (status == SIFT_PT_SWITCHED)
		status = sift_pt_flow_run(&queue->flow, &code, time, SIZE_MAX);
	while (queue->next_item < out->items.len && out->items.at[queue->next_item].time < time)
		queue->next_item++;
	return status != SIFT_PT_NO_MEMORY;
}

static SIFT_APART bool decode_more(struct sift_pt_queue *queue, struct sift_pt_code *code, uint64_t until)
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
static SIFT_APART bool end_chunk(struct sift_pt_queue *queue, struct sift_pt_shop *shop,
                                 struct sift_pt_item *item)
{
	const struct sift_pt_chunker *chunker = &queue->chunker;
	struct sift_pt_job *job = queue->job;
	bool continues = queue->ahead ? queue->ahead->chunk.continues : chunker->amid_run;
	bool breaks = !continues && (queue->ahead || chunker->piece < chunker->pieces.len);

	queue->instructions += job->out.executed - job->out.reported;
	queue->cycles += job->out.cycles;
	if (job->decoded)
		queue->lost_bets = 0;
	queue->flowed = true;
	*item = (struct sift_pt_item){ .kind = SIFT_PT_GAP, .width = job->out.width };
	if (breaks)
		hand_over(queue, item);
	give_back(shop, job);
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

int sift_pt_queue_step(struct sift_pt_queue *queue, struct sift_pt_shop *shop, uint64_t until,
                       struct sift_pt_item *item)
{
	struct sift_pt_job *job = queue->job;
	bool has_item = job && queue->next_item < job->out.items.len;
	uint64_t time = has_item ? job->out.items.at[queue->next_item].time : job ? job->out.time : 0;
	struct sift_pt_code code;

	if (time > queue->time) {
		queue->time = time;
		return 0;
	}
	if (job && !has_item && !queue->live)
		return end_chunk(queue, shop, item);
	if (!has_item || job->decoded) {
		if (!sift_pt_shop_code(shop, queue->task, &code))
			return -1;
		if (!has_item)
			return (job ? decode_more(queue, &code, until) : start_chunk(queue, shop, &code))
			               ? 0
			               : -1;
		if (code.views[0] != job->code.views[0] || code.views[1] != job->code.views[1])
			return take_over(queue, shop) ? 0 : -1;
	}
	*item = job->out.items.at[queue->next_item++];
	shop->has_guests |= item->kind == SIFT_PT_GUEST;
	if (item->kind == SIFT_PT_MOMENT || item->kind == SIFT_PT_GUEST)
		return 0;
	if (item->kind == SIFT_PT_SWITCH) {
		queue->awaits_switch = !queue->next_task;
		queue->task = queue->next_task ? queue->next_task : queue->task;
		queue->next_task = NULL;
		return 0;
	}
	hand_over(queue, item);
	return is_news(queue, item);
}

void sift_pt_queue_free(struct sift_pt_queue *queue, struct sift_pt_shop *shop)
{
	if (queue->job)
		give_back(shop, queue->job);
	for (struct sift_pt_job *job; (job = queue->ahead); give_back(shop, job))
		queue->ahead = job->next;
	sift_pt_reference_free(queue->reference);
	sift_vec_free(&queue->chunker.pieces);
}

void sift_pt_shop_free(struct sift_pt_shop *shop)
{
	for (struct sift_pt_job *job; (job = shop->spare_jobs); sift_free(job)) {
		shop->spare_jobs = job->next;
		sift_vec_free(&job->joint);
		sift_pt_output_free(&job->out);
	}
	sift_pt_cache_free(&shop->cache);
	sift_pt_atlas_free(&shop->atlas);
}
