/* What all synthesised hits have in common, and the stacks of the file's own. */
#include "decode/pt/synth/state.h"

/* A thread that runs takes branches more often than this. */
#define LONGEST_SILENCE SIFT_MS

static const struct sift_location *locate(struct sift_synth *synth, uint64_t address)
{
	return sift_resolver_locate(synth->resolver, synth->item->task, sift_pt_in_kernel(address), address,
	                            synth->item->time);
}

static int add_code(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err)
{
	int rc = sift_pt_instruction(synth->pt, hit->ip, &synth->instruction, err);

	if (rc > 0) {
		hit->traced.insn = synth->instruction.bytes;
		hit->traced.insn_len = synth->instruction.len;
	}
	return rc;
}

static void add_stacks(struct sift_synth *synth, const struct sift_thread_stack *stack, uint64_t type,
                       bool late, struct sift_hit *hit)
{
	if (type & SIFT_SAMPLE_CALLCHAIN)
		hit->callchain =
			sift_thread_stack_chain(stack, hit->ip, late, synth->chain, synth->itrace.stack_size);
	if (type & SIFT_SAMPLE_BRANCH_STACK)
		hit->branches = sift_thread_stack_branches(stack, hit->ip, late, synth->branch_words,
		                                           synth->itrace.branch_stack_size);
}

int sift_synth_make_hit(struct sift_synth *synth, const struct sift_attr *attr,
                        const struct sift_pt_branch *place, struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_pt_item *item = synth->item;

	/* Member by member, since to clear the whole hit first takes as long as the rest. */
	hit->event = &synth->blank;
	hit->attr = attr;
	hit->task = item->task;
	hit->time = item->time;
	hit->ip = place->from;
	hit->addr = place->to;
	hit->period = 1;
	hit->cgroup = 0;
	hit->pid = item->task->pid;
	hit->tid = item->task->tid;
	hit->cpu = item->cpu;
	hit->cpumode =
		sift_pt_in_kernel(place->from ? place->from : place->to) ? SIFT_MISC_KERNEL : SIFT_MISC_USER;
	hit->callchain.count = hit->branches.count = 0;
	hit->traced = (struct sift_traced){ .item = item,
		                            .flags = place->flags,
		                            .depth = synth->thread->stack.calls.len,
		                            .insn_len = place->len };
	if (!(hit->location = locate(synth, place->from)) ||
	    (attr == synth->attrs[SIFT_MADE_BRANCHES] && !(hit->traced.target = locate(synth, place->to))))
		return sift_no_memory(err);
	if (attr->sample_type & (SIFT_SAMPLE_CALLCHAIN | SIFT_SAMPLE_BRANCH_STACK))
		add_stacks(synth, &synth->thread->stack, attr->sample_type, false, hit);
	return synth->itrace.wants_code && place->from && add_code(synth, hit, err) < 0
	               ? -1
	               : SIFT_SYNTHESISED_HIT;
}

/* Between snapshots, and between samples that have their own AUX data, a thread runs untraced. */
static bool is_current(const struct sift_synth *synth, const struct sift_traced_thread *thread,
                       const struct sift_hit *hit)
{
	if (thread->program != hit->task->program || thread->breaks != synth->queues.at[thread->queue].breaks)
		return false;
	return !synth->config->snapshots || hit->event->sample.aux.len ||
	       hit->time < thread->time + LONGEST_SILENCE;
}

void sift_synth_add_stacks(struct sift_synth *synth, struct sift_hit *hit)
{
	static const struct sift_thread_stack unknown;
	const struct sift_traced_thread *thread =
		sift_map_get(&synth->threads, sift_thread_key(hit->task, hit->cpu));

	add_stacks(synth, thread && is_current(synth, thread, hit) ? &thread->stack : &unknown,
	           hit->attr->added_type, true, hit);
}
