/* Samples of instructions and of cycles, one for each period. */
#include "decode/pt/synth/state.h"

uint64_t sift_synth_ticks_in(const struct sift_synth *synth, uint64_t ns)
{
	uint64_t multiplier = sift_max(synth->config->time_multiplier, 1), shift = synth->config->time_shift;

	return (ns / multiplier << shift) + (ns % multiplier << shift) / multiplier;
}

static bool goes_by_time(const struct sift_synth *synth)
{
	return synth->itrace.unit != SIFT_PERIOD_INSTRUCTIONS;
}

/* As in perf, a time is rounded down to a power of two ticks. */
void sift_synth_set_period(struct sift_synth *synth)
{
	struct sift_itrace *itrace = &synth->itrace;

	synth->period =
		itrace->unit == SIFT_PERIOD_NS ? sift_synth_ticks_in(synth, itrace->period) : itrace->period;
	if (!synth->period) {
		itrace->unit = SIFT_PERIOD_INSTRUCTIONS;
		synth->period = 1;
	} else if (goes_by_time(synth)) {
		synth->period = UINT64_C(1) << (63 - __builtin_clzll(synth->period));
	}
}

void sift_synth_tick(struct sift_synth *synth)
{
	const struct sift_pt_item *item = synth->item;
	struct sift_queue *queue = synth->queue;

	if (item->ticks != queue->ticks)
		queue->elapsed = 0;
	queue->ticks = item->ticks;
	if (item->kind != SIFT_PT_BRANCHES || item->branches->flags & SIFT_IP_TRACE_BEGIN)
		queue->continuous = false;
}

/* How many instructions from here the next sample is; 1 for the very next. */
static uint64_t until_due(struct sift_synth *synth)
{
	struct sift_queue *queue = synth->queue;
	uint64_t now = queue->ticks + queue->elapsed + !queue->continuous, start = now & -synth->period;

	if (!goes_by_time(synth))
		return synth->period - queue->since_sample;
	if (start > queue->period_start) {
		if (queue->continuous)
			return 1;
		/* The periods that passed while nothing was traced get no samples. */
		queue->period_start = start;
		queue->continuous = true;
	}
	return queue->period_start + synth->period - now;
}

static void advance(struct sift_queue *queue, uint64_t count)
{
	queue->since_sample += count;
	queue->elapsed += count;
}

static void begin_period(struct sift_synth *synth)
{
	struct sift_queue *queue = synth->queue;

	queue->since_sample = 0;
	queue->period_start = sift_max((queue->ticks + queue->elapsed) & -synth->period,
	                               queue->period_start + synth->period);
}

bool sift_synth_pass(struct sift_synth *synth, uint64_t count)
{
	if (count && until_due(synth) <= count)
		return false;
	advance(synth->queue, count);
	return true;
}

/* Any branch within a run is a conditional one that was not taken. */
static bool is_conditional(const struct sift_pt_instruction *instruction)
{
	static const char prefixes[] = { 0x2e, 0x3e, 0x66, 0x67, (char)0xf2 };
	const uint8_t *at = instruction->bytes, *last = at + instruction->len - 1;

	while (at < last && memchr(prefixes, *at, sizeof prefixes))
		at++;
	return at < last && (*at >> 4 == 7 || *at >> 2 == 0xe0 >> 2 || (*at == 0x0f && at[1] >> 4 == 8));
}

int sift_synth_find_timed(struct sift_synth *synth, struct sift_error *err)
{
	uint64_t count = synth->item->branches->instructions, ip = synth->queue->ip;
	struct sift_pt_instruction instruction;

	/* Other branches than these have a packet to themselves. */
	synth->timed_at = synth->item->branches->flags & (SIFT_IP_CONDITIONAL | SIFT_IP_RETURN)
	                          ? 1
	                          : sift_max(count, 1);
	for (; ip && synth->timed_at < count; synth->timed_at++, ip += instruction.len) {
		int rc = sift_pt_instruction(synth->pt, ip, &instruction, err);

		if (rc <= 0 || is_conditional(&instruction))
			return rc < 0 ? -1 : 0;
	}
	return 0;
}

/* Finds the last instruction that was counted. Returns 1, 0 if it cannot be known, or -1. */
static int walk(struct sift_synth *synth, struct sift_pt_branch *place, struct sift_error *err)
{
	struct sift_queue *queue = synth->queue;
	struct sift_pt_instruction instruction = { 0 };
	int rc = 0;

	for (; queue->ip && queue->walked < queue->counted; queue->walked++) {
		rc = sift_pt_instruction(synth->pt, queue->ip, &instruction, err);
		place->from = queue->ip;
		queue->ip = rc > 0 ? queue->ip + instruction.len : 0;
	}
	place->len = instruction.len;
	if (rc > 0 && is_conditional(&instruction))
		place->flags |= SIFT_IP_BRANCH | SIFT_IP_CONDITIONAL;
	return rc;
}

static struct sift_progress counts_now(const struct sift_queue *queue)
{
	return (struct sift_progress){ queue->total.instructions + queue->counted, queue->total.cycles };
}

/* Turns the hit of an instruction into one of the cycles since the last. */
static int sample_cycles(struct sift_synth *synth, struct sift_hit *hit)
{
	struct sift_queue *queue = synth->queue;

	synth->cycles_are_due = false;
	if (queue->total.cycles <= queue->at_cycles.cycles || sift_synth_skips(synth))
		return 0;
	sift_take_ipc(hit, &queue->at_cycles, counts_now(queue));
	hit->attr = synth->attrs[SIFT_MADE_CYCLES];
	hit->period = hit->traced.cycle_count;
	return SIFT_SYNTHESISED_HIT;
}

/* @branch is the instruction itself; or NULL if that has to be found. */
static int sample_instruction(struct sift_synth *synth, const struct sift_pt_branch *branch, uint16_t state,
                              struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_attr *attr = synth->attrs[SIFT_MADE_INSTRUCTIONS];
	struct sift_queue *queue = synth->queue;
	bool has_cycles = sift_synth_reads_cycles(synth, queue->counted);
	struct sift_progress now = counts_now(queue);
	struct sift_pt_branch place = { .flags = state };
	int rc = branch ? 1 : walk(synth, &place, err);

	if (rc > 0)
		rc = sift_synth_make_hit(synth, attr ? attr : synth->attrs[SIFT_MADE_CYCLES],
		                         branch ? branch : &place, hit, err);
	if (rc <= 0)
		return rc;
	if (queue->counted < synth->timed_at)
		hit->time = sift_min(hit->time, synth->earlier_time);
	synth->cycles_are_due = synth->itrace.cycles && has_cycles;
	if (!attr || sift_synth_skips(synth))
		return 0;
	hit->period = now.instructions - queue->sampled;
	queue->sampled = now.instructions;
	if (has_cycles)
		sift_take_ipc(hit, &queue->at_sample, now);
	return rc;
}

int sift_synth_sample_run(struct sift_synth *synth, const struct sift_pt_branch *branch, uint64_t count,
                          struct sift_hit *hit, struct sift_error *err)
{
	struct sift_queue *queue = synth->queue;
	uint16_t state = !branch ? 0
	                 : branch->flags & SIFT_IP_TX_ABORT
	                         ? SIFT_IP_IN_TX
	                         : branch->flags & SIFT_IP_STATE & ~SIFT_IP_INTR_TOGGLE;
	int rc = 0;

	while (!rc) {
		uint64_t step;

		if (synth->cycles_are_due) {
			rc = sample_cycles(synth, hit);
			continue;
		}
		if (sift_synth_pass(synth, count - queue->counted))
			return 0;
		/* Where tracing has just resumed, asking again can give one more. */
		step = sift_min(sift_max(until_due(synth), 1), count - queue->counted);
		advance(queue, step);
		queue->counted += step;
		begin_period(synth);
		rc = sample_instruction(synth,
		                        queue->counted == count && branch && branch->len ? branch : NULL,
		                        state, hit, err);
	}
	return rc;
}
