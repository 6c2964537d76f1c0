#include "tools/record/recorder/news.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include "tools/record/recorder/recorder.h"

#define TOTALS_IN_A_MEMO 1024

static void put_sample(struct sift_recorder *r, const struct sift_bpf_wait *wait, uint64_t time, uint32_t cpu)
{
	struct sift_bytes sample;

	sift_pack_wait(&r->packer, &r->off_cpu.form, wait, time, cpu);
	sample = sift_packer_take(&r->packer);
	if (!sample.len)
		return;
	sift_perf_put(&r->writer, sample);
	if (time < SIFT_TIME_RESERVED)
		sift_ledger_enter(&r->ledger, sample);
	else
		r->ledger.samples++;
}

static void put_memo(struct sift_recorder *r, struct sift_memo memo, const struct sift_bpf_key *key,
                     const struct sift_bpf_stack *stack, uint64_t time)
{
	struct sift_wait_chain chain;

	memo.cgroup = key->cgroup;
	memo.callchain = sift_wait_chain_fill(&chain, &r->off_cpu.form, stack);
	sift_memos_put(r, &memo, key->pid, key->tid, time);
}

static struct sift_known_sum *find_sum(const struct sift_recorder *r, const struct sift_bpf_key *key)
{
	return sift_map_get(&r->off_cpu.sums.by_key, sift_hash_bytes(key, sizeof *key));
}

/* A sum's sample comes at the end, when its tid and its addresses may be another's. This says whose they are.
 */
static struct sift_known_sum *begin_sum(struct sift_recorder *r, const struct sift_bpf_key *key,
                                        const struct sift_bpf_stack *stack, uint64_t time)
{
	struct sift_known_sums *sums = &r->off_cpu.sums;
	struct sift_known_sum *sum = sift_arena_new(&sums->arena, *sum);

	if (sum)
		*sum = (struct sift_known_sum){ *key, .number = sums->all.len };
	if (!sum || !sift_vec_push(&sums->all, sum) ||
	    !sift_map_put(&sums->by_key, sift_hash_bytes(key, sizeof *key), sum)) {
		r->ledger.no_memory = true;
		return NULL;
	}
	put_memo(r, (struct sift_memo){ SIFT_MEMO_SUM, .number = sum->number }, key, stack, time);
	return sum;
}

static void put_open_wait(struct sift_recorder *r, const struct sift_bpf_key *key,
                          const struct sift_bpf_past *past, const struct sift_bpf_stack *stack)
{
	uint64_t age_ns = sift_clock_ns(CLOCK_MONOTONIC) - past->since_ns, time = sift_recorder_now(r);
	struct sift_memo memo = { SIFT_MEMO_WAITING,
		                  r->off_cpu.program.settings.stopped ? SIFT_MEMO_FINAL : 0,
		                  past->since_ns ? time - age_ns : 0,
		                  (char)past->state,
		                  .number = past->waits,
		                  .longest_ns = past->longest_ns };

	put_memo(r, memo, key, stack, time);
}

void sift_news_take(void *context, const struct sift_bpf_wait *wait, uint64_t time, uint32_t cpu)
{
	struct sift_recorder *r = context;

	if (wait->news == SIFT_BPF_ENDED)
		put_sample(r, wait, time - wait->ago_ns, cpu);
	else if (wait->news == SIFT_BPF_RESUMED)
		put_memo(r, (struct sift_memo){ SIFT_MEMO_RESUMED, .moment_ns = time - wait->ago_ns },
		         &wait->key, &wait->stack, time);
	else if (wait->news == SIFT_BPF_OUTLASTED)
		put_open_wait(r, &wait->key, &wait->past, &wait->stack);
	else if (!find_sum(r, &wait->key))
		begin_sum(r, &wait->key, &wait->stack, time);
}

static void take_open_wait(void *context, const struct sift_bpf_open_wait *wait)
{
	put_open_wait(context, &wait->waiter.key, &wait->waiter.past, &wait->stack);
}

bool sift_news_put_open_waits(struct sift_recorder *r)
{
	return sift_bpf_take_open_waits(&r->off_cpu.program, take_open_wait);
}

/* The news of its beginning may not have fitted in the buffer. */
static void take_total(void *context, const struct sift_bpf_key *key, uint64_t ns)
{
	struct sift_recorder *r = context;
	struct sift_known_sum *sum = find_sum(r, key);
	struct sift_bpf_stack stack;

	if (!sum) {
		sift_bpf_stack_of(&r->off_cpu.program, key, &stack);
		sum = begin_sum(r, key, &stack, sift_recorder_now(r));
	}
	if (sum)
		sum->ns = ns;
}

/* So that tasks which come and go never fill the kernel's maps. */
static void retire_sums(struct sift_recorder *r)
{
	struct sift_known_sums *sums = &r->off_cpu.sums;

	if (sums->all.len - sums->retired < SIFT_BPF_SPARE_SUMS / 4)
		return;
	for (size_t i = 0; i < sums->all.len; i++) {
		struct sift_known_sum *sum = sums->all.at[i];

		if (sum->is_retired || !kill((pid_t)sum->key.tid, 0) || errno != ESRCH)
			continue;
		sum->ns = sift_bpf_retire_sum(&r->off_cpu.program, &sum->key);
		sum->is_retired = true;
		sums->retired++;
	}
}

void sift_news_put_totals(struct sift_recorder *r)
{
	const struct sift_known_sums *sums = &r->off_cpu.sums;
	uint64_t pairs[2 * TOTALS_IN_A_MEMO];
	struct sift_memo memo = { SIFT_MEMO_TOTALS, .pairs.at = (const uint8_t *)pairs };

	sift_bpf_take_sums(&r->off_cpu.program, take_total);
	retire_sums(r);
	for (size_t i = 0; i < sums->all.len; i++) {
		struct sift_known_sum *sum = sums->all.at[i];

		if (sum->ns > sum->saved_ns) {
			pairs[memo.pairs.count++] = sum->number;
			pairs[memo.pairs.count++] = sum->saved_ns = sum->ns;
		}
		if (memo.pairs.count == SIFT_COUNT(pairs) || (memo.pairs.count && i + 1 == sums->all.len)) {
			sift_memos_put(r, &memo, -1, -1, sift_recorder_now(r));
			memo.pairs.count = 0;
		}
	}
}

void sift_news_put_sums(struct sift_recorder *r)
{
	sift_bpf_take_sums(&r->off_cpu.program, take_total);
	sift_vec_each(sum, &r->off_cpu.sums.all) {
		struct sift_bpf_wait wait = { (*sum)->key, .ns = (*sum)->ns };

		sift_bpf_stack_of(&r->off_cpu.program, &wait.key, &wait.stack);
		put_sample(r, &wait, SIFT_TIME_RESERVED + (*sum)->number, 0);
	}
}
