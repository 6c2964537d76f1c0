/* What more there is to say of a finding, and its row in the table. */
#include "decode/pass/stack_cells.h"
#include "offcpu/why/delay.h"
#include "offcpu/why/explanation.h"

/* To look at every CPU is worth it only for the largest findings. */
#define CLOSELY_SEEN 5
#define MOST_LINKS_NAMED 8

const struct sift_table sift_causes_table = {
	"why_causes",
	"a cause within a window, whose rows add up to its length exactly",
	.short_name = "causes",
	SIFT_COLUMNS(
		SIFT_COLUMN("rank", UINT, "the window's number, from 1; for a stall, its rank",
	                    .title = "Rank"),
		SIFT_COLUMN("cause", TEXT, "one of: " SIFT_WHY_NAMES, .title = "Cause"),
		SIFT_COLUMN("dur_ns", UINT, "how much of the window it took", SIFT_SHOWN("Took", DURATION)),
		SIFT_COLUMN("tid", INT, "the thread at the end of the chain", .title = "TID"),
		SIFT_COLUMN("comm", TEXT, "its last name", .title = "Task"),
		SIFT_COLUMN("culprit_tid", INT, "the thread that had its CPU, or that stopped it",
	                    .title = "Its TID"),
		SIFT_COLUMN("culprit_comm", TEXT, "that one's last name", .title = "Culprit"),
		SIFT_COLUMN("detail", TEXT,
	                    "such as the device, the interrupt, the cgroup, or what to record",
	                    .title = "Detail"),
		SIFT_COLUMN(
			"via", TEXT,
			"the links that lead to the thread in its longest stretch; null if there are none",
			.title = "Via"),
		SIFT_COLUMN("evidence", TEXT, "how the cause is known", .title = "Evidence"),
		SIFT_COLUMN("place", UINT, "1 for the window's largest row, and so on", SIFT_HIDDEN),
		SIFT_COLUMN("stretches", UINT, "how many stretches the row sums", SIFT_HIDDEN),
		COLUMN_FRAMES("stack", "where the thread waited or, while running, its commonest stack",
	                      SIFT_HIDDEN)),
};

static bool is_inversion(const sift_critical_path *chain, const struct sift_blame *blame)
{
	const struct sift_sleep *last = chain->at[chain->len - 1].sleep;

	if (blame->cause != SIFT_WHY_CPU || blame->prio == SIFT_NO_PRIO || !last || last->prio <= blame->prio)
		return false;
	for (size_t i = 0; i + 1 < chain->len; i++)
		if (chain->at[i].sleep->prio != INT16_MIN && chain->at[i].sleep->prio < blame->prio)
			return true;
	return false;
}

static int32_t find_idle_cpu(struct sift_history *history, const struct sift_tally_row *row)
{
	uint64_t most_ns = row->longest_ns / 2, start_ns = row->longest_start_ns;
	int32_t idlest = -1;

	for (int32_t cpu = 0; (size_t)cpu < history->cpus.len; cpu++) {
		uint64_t idle_ns = sift_cpu_idle_ns(history, cpu, start_ns, start_ns + row->longest_ns);

		if (idle_ns > most_ns && cpu != row->cpu) {
			most_ns = idle_ns;
			idlest = cpu;
		}
	}
	return idlest;
}

/* Between the two readings around its longest stretch, or as much of that as the readings cover. */
static uint64_t find_stolen(struct sift_history *history, const struct sift_tally_row *row)
{
	struct sift_log_store *store = &history->store;
	const struct sift_log *log = &sift_history_cpu(history, row->longest_cpu)->steal;
	size_t first = sift_log_after(store, log, struct sift_past_mark, row->longest_start_ns);
	size_t last =
		sift_log_after(store, log, struct sift_past_mark, row->longest_start_ns + row->longest_ns);
	uint64_t before_ns, after_ns;

	if (!log->len)
		return 0;
	before_ns = sift_log_at(store, log, struct sift_past_mark, first ? first - 1 : 0).value;
	after_ns = sift_log_at(store, log, struct sift_past_mark, sift_min(last, log->len - 1)).value;
	return after_ns - sift_min(before_ns, after_ns);
}

/* Adds @more to a list in *@text. False when out of memory, as for a @more of NULL. */
static bool append(struct sift_arena *arena, const char **text, const char *separator, const char *more)
{
	*text = *text && more ? sift_arena_printf(arena, "%s%s%s", *text, separator, more) : more;
	return *text;
}

static bool spell_via(struct sift_circumstances *more, struct sift_arena *arena)
{
	size_t links = more->chain.len - 1;

	for (size_t i = 0; i < links; i++) {
		const struct sift_verdict_of_sleep *link = &more->chain.at[i].verdict;

		if (i == MOST_LINKS_NAMED - 1 && links > MOST_LINKS_NAMED) {
			if (!append(arena, &more->via, ", ",
			            sift_arena_printf(arena, "%zu more", links - MOST_LINKS_NAMED)))
				return false;
			link = &more->chain.at[i = links - 1].verdict;
		}
		if (!append(arena, &more->via, ", ",
		            sift_arena_printf(arena, "%s to %s (%d)", sift_link_name(link->link),
		                              link->task->comm ? link->task->comm : "a task",
		                              link->task->tid)))
			return false;
	}
	return true;
}

static bool spell_detail(struct sift_circumstances *more, const struct sift_finding *finding,
                         struct sift_arena *arena)
{
	const struct sift_blame *blame = &finding->row.blame;
	const struct sift_symbol *hottest =
		finding->samples ? sift_path_frame(finding->hottest->path)->symbol : NULL;

	more->detail = blame->cause == SIFT_WHY_UNKNOWN ? sift_lack_words(blame->evidence) : blame->detail;
	if (blame->evidence == SIFT_BY_GIVING_WAY)
		more->detail = "the limit on real-time tasks";
	if (hottest)
		more->detail = hottest->name;
	if (more->is_inversion && !append(arena, &more->detail, "; ", "a priority inversion"))
		return false;
	if (more->idle_cpu >= 0 &&
	    !append(arena, &more->detail, "; ", sift_arena_printf(arena, "CPU %d sat idle", more->idle_cpu)))
		return false;
	return !more->stolen_ns ||
	       append(arena, &more->detail, "; ",
	              sift_arena_printf(arena, "a hypervisor stole %.0f ms from its CPU at about that time",
	                                more->stolen_ns / 1e6));
}

int sift_look_into(struct sift_explainer *explainer, const struct sift_finding *finding)
{
	struct sift_circumstances *more = &explainer->circumstances;
	struct sift_history *history = explainer->history;
	const struct sift_tally_row *row = &finding->row;
	struct sift_stretch moment = { explainer->window.task, row->longest_start_ns,
		                       row->longest_start_ns + 1, 0 };
	bool is_large = finding - explainer->findings.at < CLOSELY_SEEN;

	*more = (struct sift_circumstances){ .chain = { more->chain.at, 0, more->chain.cap },
		                             .idle_cpu = -1 };
	sift_arena_reset(&explainer->texts);
	if (moment.task && sift_critical_path_trace(&more->chain, history, moment) < 0)
		return -1;
	if (more->chain.len) {
		const struct sift_sleep *sleep = more->chain.at[more->chain.len - 1].sleep;

		more->is_inversion = is_inversion(&more->chain, &row->blame);
		more->stack = sleep ? sleep->stack : finding->hottest->path;
	}
	if (is_large && row->blame.cause == SIFT_WHY_CPU)
		more->idle_cpu = find_idle_cpu(history, row);
	if (row->blame.cause != SIFT_WHY_THROTTLED)
		more->stolen_ns = find_stolen(history, row);
	if ((more->chain.len && !spell_via(more, &explainer->texts)) ||
	    !spell_detail(more, finding, &explainer->texts))
		return sift_no_memory(history->pass->err);
	return history->store.failed ? -1 : 0;
}

int sift_finding_cells(struct sift_explainer *explainer, const struct sift_finding *finding, uint64_t rank,
                       struct sift_tree *tree, struct sift_value cells[static SIFT_CAUSE_CELLS])
{
	const struct sift_circumstances *more = &explainer->circumstances;
	const struct sift_blame *blame = &finding->row.blame;

	if (sift_look_into(explainer, finding) < 0)
		return -1;
	sift_tree_reset(tree);
	memcpy(cells,
	       (struct sift_value[SIFT_CAUSE_CELLS]){
		       sift_uint(rank), sift_string(sift_why_name(blame->cause)), sift_uint(finding->row.ns),
		       sift_tid_of(blame->task), sift_comm_of(blame->task), sift_tid_of(blame->culprit),
		       sift_comm_of(blame->culprit), sift_string(more->detail), sift_string(more->via),
		       sift_string(sift_evidence_words(blame->evidence)),
		       sift_uint(finding - explainer->findings.at + 1), sift_uint(finding->row.count),
		       sift_stack_cell(more->stack, tree) },
	       SIFT_CAUSE_CELLS * sizeof *cells);
	return tree->failed ? sift_no_memory(explainer->history->pass->err) : 0;
}
