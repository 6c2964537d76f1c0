/* Takes the decoder's items, and steps through the branches of each batch. */
#include "decode/pt/synth/state.h"
#include "decode/x86/x86.h"

/* An interrupt handler takes fewer branches than this before it has recorded its sample. */
#define HANDLER_BRANCHES 1024

static bool samples_instructions(const struct sift_synth *synth)
{
	return synth->itrace.instructions || synth->itrace.cycles;
}

static bool keeps_calls(const struct sift_itrace *itrace)
{
	return itrace->stacks || itrace->adds_stacks || itrace->wants_depth;
}

static uint32_t ring_size(const struct sift_synth *synth)
{
	const struct sift_attr *attr = synth->config->attr;
	uint32_t size = synth->itrace.branch_stack_size;

	if (synth->itrace.adds_branch_stacks)
		size += attr && attr->flags & SIFT_ATTR_EXCLUDE_KERNEL ? 1 : HANDLER_BRANCHES;
	return size > 1 ? 2U << (31 - __builtin_clz(size - 1)) : size;
}

static uint32_t branch_mask(const struct sift_itrace *itrace)
{
	uint32_t mask = (itrace->calls ? SIFT_IP_CALL | SIFT_IP_ASYNC | SIFT_IP_TRACE_END : 0) |
	                (itrace->returns ? SIFT_IP_RETURN | SIFT_IP_TRACE_BEGIN : 0);

	return mask || !itrace->branches ? mask : UINT32_MAX;
}

struct sift_synth *sift_synth_open(struct sift_recording *recording, struct sift_tasks *tasks,
                                   struct sift_resolver *resolver, const struct sift_itrace *itrace,
                                   unsigned jobs, struct sift_error *err)
{
	struct sift_synth *synth;
	struct sift_pt_options options = {
		.jobs = jobs,
		.quick = itrace->quick,
		.reference = itrace->by_libipt,
		.counts_only = !(itrace->branches || itrace->instructions || itrace->cycles ||
		                 keeps_calls(itrace) || itrace->branch_stack_size),
		.coarse_times = !(itrace->branches || itrace->calls || itrace->returns ||
		                  itrace->instructions || itrace->cycles || itrace->wants_items),
		.wants_events =
			itrace->transactions || itrace->ptwrites || itrace->power || itrace->interrupts,
	};

	if (!SIFT_HAS_ZYDIS) {
		sift_error_set(
			err, SIFT_WRONG_INPUT,
			"the Intel PT trace in %s cannot be decoded, since this perfsift was built without "
			"Zydis; use its other events with --no-itrace, or read it on another machine",
			recording->header.name);
		return NULL;
	}
	synth = sift_zalloc(1, sizeof *synth);
	if (!synth)
		return sift_no_memory_null(err);
	synth->itrace = *itrace;
	synth->recording = recording;
	synth->resolver = resolver;
	if ((synth->pt = sift_pt_open(recording, tasks, resolver, &options, err))) {
		synth->config = sift_pt_config(synth->pt);
		synth->branch_mask = branch_mask(itrace);
		synth->ring_size = ring_size(synth);
		sift_synth_set_period(synth);
		if (sift_synth_add_events(synth, err) == 0)
			return synth;
	}
	sift_synth_close(synth);
	return NULL;
}

void sift_synth_close(struct sift_synth *synth)
{
	if (!synth)
		return;
	sift_pt_close(synth->pt);
	sift_map_each(slot, &synth->threads)
		sift_vec_free(&((struct sift_traced_thread *)slot->value)->stack.calls);
	sift_map_free(&synth->threads);
	sift_vec_free(&synth->queues);
	sift_arena_free(&synth->arena);
	sift_free(synth);
}

const struct sift_itrace *sift_synth_itrace(const struct sift_synth *synth)
{
	return &synth->itrace;
}

struct sift_pt *sift_synth_stream(const struct sift_synth *synth)
{
	return synth->pt;
}

static SIFT_COLD struct sift_traced_thread *add_thread(struct sift_synth *synth, uint64_t key)
{
	struct sift_traced_thread *thread = sift_arena_new(&synth->arena, *thread);

	if (!thread)
		return NULL;
	thread->stack.keeps_calls = keeps_calls(&synth->itrace);
	thread->stack.ring_size = synth->ring_size;
	if (synth->ring_size && !(thread->stack.ring = sift_arena_alloc(&synth->arena, synth->ring_size,
	                                                                sizeof *thread->stack.ring)))
		return NULL;
	return sift_map_put(&synth->threads, key, thread) ? thread : NULL;
}

/* Finds the item's queue and thread. False when out of memory. */
static bool find_owners(struct sift_synth *synth, const struct sift_pt_item *item)
{
	uint64_t key = sift_thread_key(item->task, item->cpu);
	struct sift_traced_thread *thread = sift_map_get(&synth->threads, key);

	if ((!thread && !(thread = add_thread(synth, key))) ||
	    !sift_vec_extend(&synth->queues, item->queue + (size_t)1))
		return false;
	synth->queue = &synth->queues.at[item->queue];
	synth->thread = thread;
	synth->sample_queue = synth->in_sample ? item->queue + 1 : 0;
	if (thread->program != item->task->program ||
	    thread->breaks != synth->queues.at[thread->queue].breaks)
		sift_thread_stack_forget(&thread->stack);
	thread->program = item->task->program;
	thread->queue = item->queue;
	thread->breaks = synth->queue->breaks;
	thread->time = item->time;
	return true;
}

static void end_run(struct sift_queue *queue, uint64_t instructions, uint64_t next_ip)
{
	queue->total.instructions += instructions;
	queue->ip = next_ip;
	queue->walked = queue->counted = 0;
}

/* Makes the batch's branches the next to step through, unless no sample comes of any. */
static int begin_batch(struct sift_synth *synth, const struct sift_pt_item *item, struct sift_error *err)
{
	const struct sift_pt_branch *branches = item->branches;
	struct sift_queue *queue = synth->queue;
	bool has_moved = item->time != queue->time || item->cycles != queue->cycles;

	queue->time = item->time;
	queue->cycles = item->cycles;
	if (synth->branch_mask ||
	    (samples_instructions(synth) && !sift_synth_pass(synth, item->instructions))) {
		synth->next = branches;
		synth->end = branches + item->count;
		return has_moved && (samples_instructions(synth) || (synth->itrace.wants_ipc && item->cycles))
		               ? sift_synth_find_timed(synth, err)
		               : 0;
	}
	/* A later sample may still take the count of an MTC packet, which is rough anyway. */
	if (!synth->config->has_cyc)
		queue->total.cycles = item->cycles;
	end_run(queue, item->instructions, branches[item->count - 1].to);
	return sift_thread_stack_follow_all(&synth->thread->stack, branches, item->count)
	               ? 0
	               : sift_no_memory(err);
}

static void tell_of_gap(struct sift_synth *synth, struct sift_hit *hit)
{
	hit->traced.resumes = synth->thread->stack.forgot;
	synth->thread->stack.forgot = false;
}

static int next_in_batch(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err)
{
	struct sift_queue *queue = synth->queue;

	while (synth->next != synth->end) {
		const struct sift_pt_branch *branch = synth->next;
		bool has_cycles;
		int rc;

		if (samples_instructions(synth) &&
		    (rc = sift_synth_sample_run(synth, branch, branch->instructions, hit, err)))
			return rc;
		has_cycles = sift_synth_reads_cycles(synth, sift_max(branch->instructions, 1));
		synth->timed_at = 0;
		synth->next++;
		end_run(queue, branch->instructions, branch->to);
		if (!sift_thread_stack_follow(&synth->thread->stack, branch))
			return sift_no_memory(err);
		if (!(branch->flags & synth->branch_mask) || sift_synth_skips(synth))
			continue;
		rc = sift_synth_make_hit(synth, synth->attrs[SIFT_MADE_BRANCHES], branch, hit, err);
		tell_of_gap(synth, hit);
		if (has_cycles)
			sift_take_ipc(hit, &queue->at_branch, queue->total);
		return rc;
	}
	return 0;
}

static bool shows_error(const struct sift_itrace *itrace, enum sift_pt_fault fault)
{
	return itrace->errors && !(fault == SIFT_PT_OVERFLOW && itrace->hides_overflows) &&
	       !(fault == SIFT_PT_LOST && itrace->hides_losses);
}

/* After an error or a gap, nothing is known of the thread; after a long one, nor of any that ran here. */
static void break_off(struct sift_synth *synth)
{
	const struct sift_pt_item *item = synth->item;

	end_run(synth->queue, item->instructions, item->kind == SIFT_PT_GAP ? item->ip : 0);
	sift_thread_stack_forget(&synth->thread->stack);
	synth->queue->breaks += item->kind == SIFT_PT_GAP || item->detail == SIFT_PT_LOST;
}

static int next_at_break(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_pt_item *item = synth->item;
	int rc = samples_instructions(synth)
	                 ? sift_synth_sample_run(synth, NULL, item->instructions, hit, err)
	                 : 0;

	if (rc)
		return rc;
	synth->at_break = false;
	break_off(synth);
	if (item->kind == SIFT_PT_GAP || !shows_error(&synth->itrace, item->detail))
		return 0;
	if (sift_synth_make_hit(synth, &synth->error_attr, &(struct sift_pt_branch){ .from = item->ip }, hit,
	                        err) < 0)
		return -1;
	hit->traced.error = item->detail;
	return SIFT_SYNTHESISED_ERROR;
}

static void pass_time(struct sift_synth *synth, uint64_t time)
{
	synth->earlier_time = synth->latest_time;
	synth->latest_time = time;
}

static int begin_item(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_pt_item *item = synth->item;

	if (item->kind == SIFT_PT_BRANCHES && !item->branches)
		return 0;
	if (!find_owners(synth, item))
		return sift_no_memory(err);
	pass_time(synth, item->time);
	if (item->kind > SIFT_PT_GAP)
		return sift_synth_make_event(synth, hit, err);
	if (samples_instructions(synth))
		sift_synth_tick(synth);
	synth->at_break = item->kind != SIFT_PT_BRANCHES;
	return synth->at_break ? 0 : begin_batch(synth, item, err);
}

static int hand_over(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err)
{
	if (!find_owners(synth, synth->item))
		return sift_no_memory(err);
	if (synth->item->kind == SIFT_PT_BRANCHES)
		tell_of_gap(synth, hit);
	else if (synth->item->kind <= SIFT_PT_GAP)
		break_off(synth);
	hit->traced.item = synth->item;
	return SIFT_SYNTHESISED_ITEM;
}

/* What an earlier sample held too only adds to the stack. Returns 0 or -1. */
static int recall(struct sift_synth *synth, struct sift_error *err)
{
	const struct sift_pt_item *item = synth->item;

	if (!find_owners(synth, item))
		return sift_no_memory(err);
	if (item->kind == SIFT_PT_BRANCHES) {
		end_run(synth->queue, 0, item->branches[item->count - 1].to);
		return sift_thread_stack_follow_all(&synth->thread->stack, item->branches, item->count)
		               ? 0
		               : sift_no_memory(err);
	}
	if (item->kind <= SIFT_PT_GAP)
		break_off(synth);
	return 0;
}

/* The trace before the event, and then that within it. Returns 1, 0 or -1. */
static int take_item(struct sift_synth *synth, const struct sift_event *event, struct sift_error *err)
{
	int rc;

	if (!synth->in_sample) {
		/* What ran after a sample's own trace is not known. */
		if (synth->sample_queue) {
			end_run(&synth->queues.at[synth->sample_queue - 1], 0, 0);
			synth->queues.at[synth->sample_queue - 1].breaks++;
		}
		synth->sample_queue = 0;
		rc = sift_pt_next(synth->pt, event, &synth->item, err);
		if (!rc && event)
			pass_time(synth, event->time);
		if (rc || !event || event->frame.type != SIFT_RECORD_SAMPLE || !event->sample.aux.len)
			return rc;
		if (sift_pt_begin_sample(synth->pt, event, err) < 0)
			return -1;
	}
	rc = sift_pt_next_in_sample(synth->pt, &synth->item, err);
	synth->in_sample = rc > 0;
	return rc;
}

int sift_synth_next(struct sift_synth *synth, const struct sift_event *event, struct sift_hit *hit,
                    struct sift_error *err)
{
	int rc = 0;

	while (!rc) {
		if (synth->next != synth->end)
			rc = next_in_batch(synth, hit, err);
		else if (synth->at_break)
			rc = next_at_break(synth, hit, err);
		else if ((rc = take_item(synth, event, err)) <= 0)
			break;
		else if (synth->item->repeated)
			rc = recall(synth, err);
		else
			rc = synth->itrace.wants_items ? hand_over(synth, hit, err)
			                               : begin_item(synth, hit, err);
	}
	return rc;
}
