#include "offcpu/why/sums.h"

/* clang-format off */
#define PARTY(prefix, whose, name) \
	SIFT_COLUMN(prefix "comm", TEXT, whose " last name; by process, its main thread's", .title = name), \
	SIFT_COLUMN(prefix "tid", INT, whose " thread id, by task", .title = "TID"), \
	SIFT_COLUMN(prefix "pid", INT, whose " process id, by task or process", .title = "PID"), \
	SIFT_COLUMN(prefix "cgroup", TEXT, whose " cgroup, by cgroup", .title = name)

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

struct sum {
	struct sum_key {
		party sufferer, culprit;
		const char *detail;
		uint64_t cause;
	} key;
	uint64_t ns;
	size_t index;
};

struct sums {
	struct sift_harm_meter *meter;
	struct sift_history *history;
	enum sift_harm_key by;
	bool counts_running; /* time on a CPU may count too */
	uint64_t total_ns;
	SIFT_VEC(struct sum *) all;
	struct sift_map by_key;
	struct sift_tally tally;
	struct sift_arena arena;
};

static party party_of(const struct sums *sums, const struct sift_task *task, uint64_t time)
{
	if (!task || sums->by == SIFT_HARM_BY_CAUSE)
		return NULL;
	if (sums->by == SIFT_HARM_BY_CGROUP)
		return sift_history_cgroup(sums->history, task, time);
	return sums->by == SIFT_HARM_BY_PROCESS && task->leader ? task->leader : task;
}

static bool add_row(struct sums *sums, party sufferer, const struct sift_tally_row *row)
{
	const struct sift_blame *blame = &row->blame;
	struct sum_key key = { sufferer, party_of(sums, blame->culprit, row->longest_start_ns), blame->detail,
		               blame->cause };
	uint64_t hash;
	struct sum *sum;

	if (blame->cause == SIFT_WHY_UNKNOWN && sums->by != SIFT_HARM_BY_CAUSE)
		key.detail = sift_lack_words(blame->evidence);
	hash = sift_hash_mix(sift_hash_mix((uintptr_t)key.sufferer, (uintptr_t)key.culprit << 16),
	                     (uintptr_t)key.detail + key.cause);
	if (!(sum = sift_map_find(&sums->by_key, &hash, &key, sizeof key))) {
		if (!(sum = sift_arena_new(&sums->arena, *sum)) || !sift_map_put(&sums->by_key, hash, sum) ||
		    !sift_vec_push(&sums->all, sum))
			return false;
		*sum = (struct sum){ key, .index = sums->all.len };
	}
	sum->ns += row->ns;
	sums->total_ns += row->ns;
	return true;
}

static bool add_window(struct sums *sums, struct sift_stretch window, bool all_counts)
{
	struct sift_explainer *explainer = sums->meter->explainer;
	party sufferer = party_of(sums, window.task, window.start_ns);

	if (sift_account(sums->by == SIFT_HARM_BY_CAUSE ? &explainer->coarse : &explainer->fine, window,
	                 &sums->tally) < 0)
		return false;
	sift_vec_each(row, &sums->tally.rows)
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
	const struct sum *a = *(struct sum *const *)left, *b = *(struct sum *const *)right;

	return a->ns != b->ns ? sift_compare(b->ns, a->ns) : sift_compare(a->index, b->index);
}

#define PARTY_CELLS(task, cgroup, by)                                              \
	sift_comm_of(task), sift_if((by) == SIFT_HARM_BY_TASK, sift_tid_of(task)), \
		sift_if(task, sift_id((task)->pid)), sift_string(cgroup)

static int put_sum(const struct sums *sums, const struct sum *sum, struct sift_sink *sink)
{
	bool by_cgroup = sums->by == SIFT_HARM_BY_CGROUP;
	const struct sift_task *sufferer = by_cgroup ? NULL : sum->key.sufferer,
			       *culprit = by_cgroup ? NULL : sum->key.culprit;
	const char *cgroup = by_cgroup ? sum->key.sufferer : NULL,
		   *culprit_cgroup = by_cgroup ? sum->key.culprit : NULL;

	return SIFT_ROW(sink, sums->history->pass->err, PARTY_CELLS(sufferer, cgroup, sums->by),
	                sift_string(sift_why_name(sum->key.cause)), sift_uint(sum->ns),
	                sift_real(100.0 * sum->ns / sums->total_ns),
	                PARTY_CELLS(culprit, culprit_cgroup, sums->by), sift_string(sum->key.detail));
}

int sift_harm_put_sums(struct sift_harm_meter *meter, enum sift_harm_key by, size_t most,
                       struct sift_sink *sink)
{
	struct sift_history *history = meter->explainer->history;
	struct sums sums = { meter, history, by,
		             .counts_running = meter->causes & SIFT_WHY_BIT(RUNNING) || history->interrupts ||
		                               history->sleeps.activity };
	int rc = add_all(&sums) ? 0 : -1;

	if (sums.all.len)
		qsort(sums.all.at, sums.all.len, sizeof(struct sum *), compare_sums);
	for (size_t i = 0; !rc && i < sift_min(sums.all.len, most); i++)
		rc = put_sum(&sums, sums.all.at[i], sink);
	sift_vec_free(&sums.all);
	sift_map_free(&sums.by_key);
	sift_tally_free(&sums.tally);
	sift_arena_free(&sums.arena);
	return rc;
}
