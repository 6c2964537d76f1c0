#include "offcpu/why/sums.h"

/* clang-format off */
#define PARTY(prefix, whose, name) \
	SIFT_COLUMN(prefix "comm", TEXT, whose " last name; by process, its main thread's", .title = (name)), \
	SIFT_COLUMN(prefix "tid", INT, whose " thread id, by task", .title = "TID"), \
	SIFT_COLUMN(prefix "pid", INT, whose " process id, by task or process", .title = "PID"), \
	SIFT_COLUMN(prefix "cgroup", TEXT, whose " cgroup, by cgroup", .title = (name))

const struct sift_table sift_harm_table = {
	"sums", "the time that a task, a process or a cgroup lost to one cause and culprit; the same as --by",
	SIFT_COLUMNS(
		PARTY("", "the sufferer's", "Who"),
		SIFT_COLUMN("cause", TEXT, "as in the table causes", .title = "Cause"),
		SIFT_COLUMN("dur_ns", UINT, "the time, which counts once for each thread that waited", SIFT_SHOWN("Lost", DURATION)),
		SIFT_COLUMN("share", REAL, "its percentage of all rows", SIFT_SHOWN("Share", PERCENT)),
		PARTY("culprit_", "the culprit's", "Because of"),
		SIFT_COLUMN("detail", TEXT, "the device, the interrupt, the quota's cgroup, or what to record", .title = "Detail")),
};
/* clang-format on */

/* A task, the leader of a process or the name of a cgroup; NULL if unknown. */
typedef const void *party;

struct sift_harm_sum {
	struct sum_key {
		party sufferer, culprit;
		const char *detail;
		uint64_t cause;
		const struct sift_tag *tag; /* if many recordings are kept apart */
	} key;
	uint64_t ns;
	size_t index; /* from 1, in order of arrival */
};

struct sums {
	struct sift_harm_meter *meter;
	struct sift_history *history;
	enum sift_harm_key by;
	bool counts_running; /* time on a CPU may count too */
	struct sift_harm_sums *result;
};

static party party_of(const struct sums *sums, const struct sift_task *task, uint64_t time)
{
	if (!task || sums->by == SIFT_HARM_BY_CAUSE)
		return NULL;
	if (sums->by == SIFT_HARM_BY_CGROUP)
		return sift_history_cgroup(sums->history, task, time);
	return sums->by == SIFT_HARM_BY_PROCESS && task->leader ? task->leader : task;
}

static bool add_time(struct sift_harm_sums *sums, struct sum_key key, uint64_t ns)
{
	struct sift_harm_sum *sum = sift_keyed_get(&sums->rows, &key, sizeof key, sizeof *sum);

	if (!sum)
		return false;
	if (!sum->index)
		sum->index = sums->rows.all.len;
	sum->ns += ns;
	sums->total_ns += ns;
	return true;
}

static bool add_row(struct sums *sums, party sufferer, const struct sift_tally_row *row)
{
	const struct sift_blame *blame = &row->blame;
	struct sum_key key = { sufferer, party_of(sums, blame->culprit, row->longest_start_ns), blame->detail,
		               blame->cause, NULL };

	if (blame->cause == SIFT_WHY_UNKNOWN && sums->by != SIFT_HARM_BY_CAUSE)
		key.detail = sift_lack_words(blame->evidence);
	return add_time(sums->result, key, row->ns);
}

static bool add_window(struct sums *sums, struct sift_stretch window, bool all_counts)
{
	struct sift_explainer *explainer = sums->meter->explainer;
	struct sift_accountant *accountant =
		sums->by == SIFT_HARM_BY_CAUSE ? &explainer->coarse : &explainer->fine;
	party sufferer = party_of(sums, window.task, window.start_ns);

	if (sift_account(accountant, window) < 0)
		return false;
	sift_vec_each(row, &accountant->tally.rows)
		if (row->ns && (all_counts || sift_harm_counts(sums->meter, &row->blame)) &&
		    !add_row(sums, sufferer, row))
			return sift_no_memory_null(sums->history->pass->err);
	return true;
}

/* Adds the time on a CPU that ends at @end_ns, before the task's wait number @next. */
static bool add_running(struct sums *sums, const struct sift_task *task, size_t next, uint64_t end_ns)
{
	struct sift_stretch window = { task, sift_max(sums->history->first_ns, task->born_ns), end_ns, 0 };
	int32_t cpu = sift_history_of(sums->history, task)->first_cpu - 1;

	if (next) {
		struct sift_past_wait before = sift_history_wait(sums->history, task, next - 1);

		window.start_ns = before.end_ns;
		cpu = sift_past_cpu(before.cpu);
	}
	return cpu < 0 || !sift_harm_selects(sums->meter, &window, cpu) || add_window(sums, window, false);
}

static bool add_wait(void *context, const struct sift_task *task, size_t index,
                     const struct sift_past_wait *wait)
{
	struct sift_stretch window = { task, wait->start_ns, wait->end_ns, 0 };
	struct sums *sums = context;
	uint64_t harm_ns;

	if (sums->counts_running && sift_sleep_of(sums->history, wait)->kind != SIFT_WAIT_FIRST &&
	    !add_running(sums, task, index, wait->start_ns))
		return false;
	if (!sift_harm_selects(sums->meter, &window, sift_past_cpu(wait->cpu)))
		return true;
	if (sift_harm_measure(sums->meter, wait, &window, &harm_ns) < 0)
		return false;
	return !harm_ns || add_window(sums, window, harm_ns == window.end_ns - window.start_ns);
}

static bool add_all(struct sums *sums)
{
	struct sift_history *history = sums->history;

	if (!sift_history_each_wait(history, add_wait, sums))
		return false;
	for (size_t i = 0; sums->counts_running && i < history->tasks.len; i++) {
		const struct sift_task_history *known = &history->tasks.at[i];

		if (!add_running(sums, history->pass->tasks.all.at[i], known->waits.len,
		                 known->ended_ns ? known->ended_ns : history->last_ns))
			return false;
	}
	return true;
}

static int compare_sums(const void *left, const void *right)
{
	const struct sift_harm_sum *a = *(void *const *)left, *b = *(void *const *)right;

	return a->ns != b->ns ? sift_compare(b->ns, a->ns) : sift_compare(a->index, b->index);
}

#define PARTY_CELLS(task, cgroup, by)                                              \
	sift_comm_of(task), sift_if((by) == SIFT_HARM_BY_TASK, sift_tid_of(task)), \
		sift_if(task, sift_id((task)->pid)), sift_string(cgroup)

static int put_sum(const struct sift_harm_sums *sums, const struct sift_harm_sum *sum, struct sift_sink *sink,
                   struct sift_error *err)
{
	bool by_cgroup = sums->by == SIFT_HARM_BY_CGROUP;
	const struct sift_task *sufferer = by_cgroup ? NULL : sum->key.sufferer,
			       *culprit = by_cgroup ? NULL : sum->key.culprit;
	const char *cgroup = by_cgroup ? sum->key.sufferer : NULL,
		   *culprit_cgroup = by_cgroup ? sum->key.culprit : NULL;

	sink->tag = sum->key.tag;
	return SIFT_ROW(sink, err, PARTY_CELLS(sufferer, cgroup, sums->by),
	                sift_string(sift_why_name(sum->key.cause)), sift_uint(sum->ns),
	                sift_real(100.0 * sum->ns / sums->total_ns),
	                PARTY_CELLS(culprit, culprit_cgroup, sums->by), sift_string(sum->key.detail));
}

int sift_harm_sum(struct sift_harm_sums *result, struct sift_harm_meter *meter, enum sift_harm_key by)
{
	struct sift_history *history = meter->explainer->history;
	struct sums sums = { meter, history, by,
		             meter->causes & SIFT_WHY_BIT(RUNNING) || history->interrupts ||
		                     history->sleeps.activity,
		             .result = result };

	result->by = by;
	return add_all(&sums) ? 0 : -1;
}

static party party_in_pool(party own, enum sift_harm_key by, struct sift_pool *pool)
{
	return by == SIFT_HARM_BY_CGROUP ? (party)sift_pool_text(pool, own) : sift_pool_task(pool, own);
}

void sift_harm_merge(struct sift_harm_sums *all, const struct sift_harm_sums *part, struct sift_pool *pool)
{
	all->by = part->by;
	sift_keyed_each(sum, struct sift_harm_sum, &part->rows) {
		const struct sum_key *own = &sum->key;
		struct sum_key key = { party_in_pool(own->sufferer, all->by, pool),
			               party_in_pool(own->culprit, all->by, pool),
			               sift_pool_text(pool, own->detail), own->cause, pool->tag };

		pool->failed |= !add_time(all, key, sum->ns);
	}
}

int sift_harm_put_sums(struct sift_harm_sums *sums, size_t most, struct sift_sink *sink,
                       struct sift_error *err)
{
	sift_vec_sort(&sums->rows.all, compare_sums);
	for (size_t i = 0; i < sift_min(sums->rows.all.len, most); i++)
		if (put_sum(sums, sums->rows.all.at[i], sink, err) < 0)
			return -1;
	return 0;
}

void sift_harm_sums_free(void *sums)
{
	sift_keyed_free(&((struct sift_harm_sums *)sums)->rows);
}
