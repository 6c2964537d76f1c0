#include "offcpu/why/account.h"

#include "offcpu/why/delay.h"

/* A block is so many waits of one task, times a power of GROWTH, and starts at a multiple of its size. */
#define SMALLEST_BLOCK 16
#define GROWTH 4
#define MOST_BLOCK_BYTES (16 * SIFT_MIB)
/* On an idle CPU, a shorter interrupt is just part of waking up. */
#define LEAST_WAKING_INTERRUPT_NS SIFT_MS

struct block {
	struct block_key {
		const struct sift_task *task;
		uint64_t first, size;
	} key;
	size_t count;
	struct sift_tally_row rows[];
};

struct account {
	struct sift_accountant *accountant;
	struct sift_history *history;
	struct sift_tally *tally;
	const struct sift_task *task; /* of the delay that is being walked */
};

static bool account_for(const struct account *account, struct sift_stretch window);

static inline bool add(const struct account *account, struct sift_blame blame, uint64_t start_ns, uint64_t ns,
                       int32_t cpu)
{
	if (account->accountant->is_coarse)
		blame = (struct sift_blame){ .cause = blame.cause,
			                     .evidence = sift_lack_is_in_delay(blame.evidence)
			                                         ? SIFT_LACKS_HOLDER
			                                         : 0 };
	return !ns || sift_tally_add(account->tally,
	                             &(struct sift_tally_row){ blame, ns, 1, ns, start_ns, cpu, cpu });
}

/*
 * Adds a stretch on @cpu, with the interrupts in it that last at least @least_ns taken out. What is left
 * counts as one stretch, which begins where its longest piece does.
 */
static bool add_on_cpu(const struct account *account, struct sift_blame blame, uint64_t start_ns,
                       uint64_t end_ns, int32_t cpu, uint64_t least_ns)
{
	struct sift_log_store *store = &account->history->store;
	const struct sift_log *log = &sift_history_cpu(account->history, cpu)->interrupts;
	uint64_t left_ns = end_ns - start_ns, piece_ns = 0, piece_start_ns = start_ns;

	if (log->last_ns <= start_ns)
		return add(account, blame, start_ns, left_ns, cpu);
	for (size_t i = sift_log_after(store, log, struct sift_past_span, start_ns); i < log->len; i++) {
		struct sift_past_span span = sift_log_at(store, log, struct sift_past_span, i);
		struct sift_blame irq = { blame.task, .detail = span.name, SIFT_WHY_IRQ,
			                  SIFT_BY_INTERRUPT_EVENTS, 0 };
		uint64_t from_ns = sift_max(span.start_ns, start_ns), to_ns = sift_min(span.end_ns, end_ns);

		if (from_ns >= to_ns)
			break;
		if (span.end_ns - span.start_ns < least_ns)
			continue;
		if (!add(account, irq, from_ns, to_ns - from_ns, cpu))
			return false;
		if (from_ns - start_ns > piece_ns) {
			piece_ns = from_ns - start_ns;
			piece_start_ns = start_ns;
		}
		left_ns -= to_ns - from_ns;
		start_ns = to_ns;
	}
	return add(account, blame, end_ns - start_ns > piece_ns ? start_ns : piece_start_ns, left_ns, cpu);
}

static bool add_samples(const struct account *account, const struct sift_log *log, struct sift_stretch window)
{
	struct sift_log_store *store = &account->history->store;

	for (size_t i = sift_log_after(store, log, struct sift_past_sample, window.start_ns); i < log->len;
	     i++) {
		struct sift_past_sample sample = sift_log_at(store, log, struct sift_past_sample, i);

		if (sample.time > window.end_ns)
			break;
		if (!sift_tally_add(account->tally,
		                    &(struct sift_tally_row){ .blame = { window.task, .sample = sample.path },
		                                              .count = 1 }))
			return false;
	}
	return true;
}

static bool add_running(const struct account *account, struct sift_stretch window, int32_t cpu)
{
	const struct sift_task_extras *extras = sift_history_of(account->history, window.task)->extras;
	struct sift_blame running = { window.task, .cause = SIFT_WHY_RUNNING,
		                      .evidence = SIFT_BY_SWITCH_EVENTS };
	struct sift_blame memory = { window.task, .cause = SIFT_WHY_MEMORY, .evidence = SIFT_BY_SAMPLES };
	struct sift_log_store *store = &account->history->store;

	if (!extras)
		return add_on_cpu(account, running, window.start_ns, window.end_ns, cpu, 0);
	if (!account->accountant->is_coarse && !add_samples(account, &extras->samples, window))
		return false;
	if (sift_activity_sees_reclaim(account->history->sleeps.activity))
		memory.evidence = SIFT_BY_RECLAIM_EVENTS;
	for (size_t i = sift_log_after(store, &extras->reclaims, struct sift_past_span, window.start_ns);
	     i < extras->reclaims.len; i++) {
		struct sift_past_span span = sift_log_at(store, &extras->reclaims, struct sift_past_span, i);
		uint64_t from_ns = sift_max(span.start_ns, window.start_ns),
			 to_ns = sift_min(span.end_ns, window.end_ns);

		if (from_ns >= to_ns)
			break;
		if (!add_on_cpu(account, running, window.start_ns, from_ns, cpu, 0) ||
		    !add_on_cpu(account, memory, from_ns, to_ns, cpu, 0))
			return false;
		window.start_ns = to_ns;
	}
	return add_on_cpu(account, running, window.start_ns, window.end_ns, cpu, 0);
}

/* The task that an interrupt happened to stop is not to blame for that time. */
static bool add_delay_part(void *context, const struct sift_delay_part *part)
{
	const struct account *account = context;
	struct sift_blame blame = { account->task, part->culprit,  .detail = part->quota,
		                    part->cause,   part->evidence, part->prio };

	if (part->cause != SIFT_WHY_CPU && part->cause != SIFT_WHY_WAKEUP)
		return add(account, blame, part->start_ns, part->end_ns - part->start_ns, part->cpu);
	return add_on_cpu(account, blame, part->start_ns, part->end_ns, part->cpu,
	                  part->culprit ? 0 : LEAST_WAKING_INTERRUPT_NS);
}

static bool add_node(void *context, const struct sift_path_node *node)
{
	const struct sift_verdict_of_sleep *verdict = &node->verdict;
	struct sift_stretch window = node->window;
	struct account *account = context;

	switch (node->doing) {
	case SIFT_DOING_RUNNING:
		return add_running(account, window, node->cpu);
	case SIFT_DOING_RUNNABLE:
		if (account->accountant->lumps_delays)
			return add(account, (struct sift_blame){ window.task, .cause = SIFT_WHY_CPU },
			           window.start_ns, window.end_ns - window.start_ns, -1);
		account->task = window.task;
		return sift_delay_walk(account->history, window, &node->wait, add_delay_part, account);
	case SIFT_DOING_LINK:
		return account_for(account, sift_stretch_beyond(node));
	default:
		return add(account,
		           (struct sift_blame){ window.task, verdict->task, .detail = verdict->detail,
		                                verdict->cause, verdict->evidence, 0 },
		           window.start_ns, window.end_ns - window.start_ns, -1);
	}
}

static bool walk(const struct account *account, struct sift_stretch window, size_t first)
{
	struct account own = *account;

	return window.start_ns >= window.end_ns ||
	       sift_path_walk_from(account->history, window, first, add_node, &own);
}

/* From the end of the wait before @first to the end of the one before @end. */
static struct sift_stretch between(const struct account *account, struct sift_stretch window, size_t first,
                                   size_t end)
{
	window.start_ns = sift_history_wait(account->history, window.task, first - 1).end_ns;
	window.end_ns = sift_history_wait(account->history, window.task, end - 1).end_ns;
	return window;
}

static bool add_rows(const struct account *account, const struct sift_tally_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!sift_tally_add(account->tally, &rows[i]))
			return false;
	return true;
}

/* One whose rows are nearly as many as its waits is no quicker to add up than to walk. */
static bool remember(struct sift_accountant *accountant, struct block_key key, const struct sift_tally *tally)
{
	size_t size = sizeof(struct block) + tally->rows.len * sizeof *tally->rows.at;
	struct block *block;

	if (2 * tally->rows.len > key.size || sift_keyed_find(&accountant->blocks, &key, sizeof key))
		return true;
	if ((accountant->block_bytes += size) > MOST_BLOCK_BYTES) {
		sift_keyed_free(&accountant->blocks);
		accountant->block_bytes = 0;
		return true;
	}
	if (!(block = sift_keyed_get(&accountant->blocks, &key, sizeof key, size)))
		return false;
	block->count = tally->rows.len;
	if (block->count)
		memcpy(block->rows, tally->rows.at, block->count * sizeof *block->rows);
	return true;
}

static bool add_block(const struct account *account, struct sift_stretch window, size_t first, size_t size)
{
	struct block_key key = { window.task, first, size };
	const struct block *block = sift_keyed_find(&account->accountant->blocks, &key, sizeof key);
	struct sift_tally tally = { 0 };
	struct account inner = { account->accountant, account->history, .tally = &tally };
	bool ok = true;

	if (block)
		return add_rows(account, block->rows, block->count);
	if (size == SMALLEST_BLOCK)
		ok = walk(&inner, between(account, window, first, first + size), first);
	for (size_t i = 0; ok && size > SMALLEST_BLOCK && i < GROWTH; i++)
		ok = add_block(&inner, window, first + i * size / GROWTH, size / GROWTH);
	ok = ok && remember(account->accountant, key, &tally) &&
	     add_rows(account, tally.rows.at, tally.rows.len);
	sift_tally_free(&tally);
	return ok;
}

static bool account_for(const struct account *account, struct sift_stretch window)
{
	struct sift_history *history = account->history;
	size_t first = sift_history_after(history, window.task, window.start_ns), end;
	size_t next = (first / SMALLEST_BLOCK + 1) * SMALLEST_BLOCK;
	struct sift_stretch part = window;

	if (next + SMALLEST_BLOCK > sift_history_of(history, window.task)->waits.len ||
	    sift_history_wait(history, window.task, next + SMALLEST_BLOCK - 1).end_ns > window.end_ns)
		return walk(account, window, first);
	end = sift_history_after(history, window.task, window.end_ns);
	part.end_ns = sift_history_wait(history, window.task, next - 1).end_ns;
	if (!walk(account, part, first))
		return false;
	while (next + SMALLEST_BLOCK <= end) {
		size_t size = SMALLEST_BLOCK;

		while (next % (GROWTH * size) == 0 && next + GROWTH * size <= end)
			size *= GROWTH;
		if (!add_block(account, window, next, size))
			return false;
		next += size;
	}
	window.start_ns = sift_history_wait(history, window.task, next - 1).end_ns;
	return walk(account, window, next);
}

int sift_account(struct sift_accountant *accountant, struct sift_stretch window)
{
	struct account account = { accountant, accountant->history, .tally = &accountant->tally };
	struct sift_blame stranger = { .cause = SIFT_WHY_UNKNOWN, .evidence = SIFT_LACKS_LIFE };

	sift_tally_clear(&accountant->tally);
	if (window.task ? !account_for(&account, window)
	                : !add(&account, stranger, window.start_ns, window.end_ns - window.start_ns, -1))
		return sift_no_memory(accountant->history->pass->err);
	return accountant->history->store.failed ? -1 : 0;
}

void sift_accountant_free(struct sift_accountant *accountant)
{
	sift_keyed_free(&accountant->blocks);
	sift_tally_free(&accountant->tally);
}
