#include "export/waits/story_text.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/waits/words.h"

#define INDENT "   "
#define STACK_INDENT (strlen(INDENT) + 2)
#define DURATION_WIDTH 10
#define MOST_HOLDERS 8
#define MOST_NODES 40
#define MOST_INDENT 16

/* Starts a line of a list, with a duration in a column of its own. */
static void put_lead(struct sift_writer *w, uint64_t ns, unsigned depth)
{
	sift_putf(w, INDENT "%*s  %*s", DURATION_WIDTH, sift_duration(ns).text,
	          2 * (int)sift_min(depth, MOST_INDENT), "");
}

static uint64_t length_of(const struct sift_path_node *node)
{
	return node->window.end_ns - node->window.start_ns;
}

static void put_node(struct sift_writer *w, const struct sift_story *story, const struct sift_path_node *node)
{
	struct sift_wait wait = sift_story_wait_of(story, node);
	const struct sift_verdict_of_sleep *verdict = &node->verdict;

	put_lead(w, length_of(node), node->window.depth);
	sift_put_task(w, node->window.task);
	if (node->doing == SIFT_DOING_LINK) {
		sift_put_string(w,
		                wait.kind == SIFT_WAIT_FIRST ? " had yet to be forked by " : " waited for ");
		sift_put_task(w, verdict->task);
	} else if (node->doing == SIFT_DOING_BLOCKED && verdict->cause == SIFT_WHY_UNKNOWN) {
		sift_put_string(w, " slept until ");
		sift_put_waker(w, &wait.readying);
	} else if (node->doing == SIFT_DOING_BLOCKED) {
		sift_put_string(w, " was ");
		sift_put_cause(w, verdict->cause, verdict->evidence, verdict->detail, verdict->task);
	} else {
		sift_put_string(w, node->doing == SIFT_DOING_RUNNING ? " ran"
		                   : node->doing == SIFT_DOING_RUNNABLE
		                           ? " waited for a CPU"
		                           : ": unknown, as the trace does not tell");
	}
	sift_put_char(w, '\n');
	if (node->doing != SIFT_DOING_RUNNABLE)
		sift_put_stack_line(
			w, STACK_INDENT + DURATION_WIDTH + 2 + 2 * sift_min(node->window.depth, MOST_INDENT),
			"in ", wait.stack.path);
}

/* A long path is shown by its largest parts. No node is larger than the link above it, so the tree holds. */
static uint64_t least_shown(const sift_critical_path *path, uint64_t length)
{
	for (uint64_t least = 0;; least = least ? 2 * least : sift_max(length / 1024, 1)) {
		size_t shown = 0;

		sift_vec_each(node, path)
			shown += length_of(node) >= least;
		if (shown <= MOST_NODES)
			return least;
	}
}

static void put_path(struct sift_writer *w, const struct sift_story *story)
{
	uint64_t least = least_shown(&story->path, sift_wait_length(&story->wait)), hidden = 0, hidden_ns = 0;

	sift_put_string(w, INDENT "The critical path, in time order:\n");
	sift_vec_each(node, &story->path) {
		if (length_of(node) >= least) {
			put_node(w, story, node);
		} else if (node->doing != SIFT_DOING_LINK) {
			hidden++;
			hidden_ns += length_of(node);
		}
	}
	if (!hidden)
		return;
	put_lead(w, hidden_ns, 0);
	sift_putf(w, "%s, which --table segments lists\n", sift_counted(hidden, "shorter segment").text);
}

static void put_cause(struct sift_writer *w, const struct sift_wait *wait)
{
	if (wait->readying.cause == SIFT_CAUSE_PREEMPT) {
		sift_put_string(w, INDENT "It was preempted, or it yielded.\n");
		sift_put_stack_line(w, STACK_INDENT, "in ", wait->stack.path);
		return;
	}
	sift_put_string(w, wait->readying.cause == SIFT_CAUSE_NEW ? INDENT "It was new, and forked by "
	                                                          : INDENT "It was woken by ");
	sift_put_waker(w, &wait->readying);
	sift_put_string(w, wait->readying.waker_kind ? ".\n" : "; record sched:sched_waking to name it.\n");
	sift_put_stack_line(w, STACK_INDENT, "from ", wait->waker_stack.path);
}

static void put_holder(struct sift_writer *w, const struct sift_holder *holder, bool with_cpu)
{
	put_lead(w, holder->ns, 0);
	if (holder->task) {
		sift_put_task(w, holder->task);
	} else if (holder->cause == SIFT_WHY_THROTTLED) {
		sift_put_string(w, "nobody to blame: the task was ");
		sift_put_cause(w, holder->cause, holder->evidence, holder->quota, NULL);
	} else if (holder->cause == SIFT_WHY_WAKEUP) {
		sift_put_string(w, "nobody: it was idle");
	} else if (holder->evidence == SIFT_LACKS_HOLDER) {
		sift_put_string(w, "unknown, as the trace does not tell");
	} else {
		sift_putf(w, "nobody to blame: %s", sift_lack_words(holder->evidence));
	}
	if (holder->prio != SIFT_NO_PRIO)
		sift_putf(w, ", at priority %d", holder->prio);
	sift_putf(w, with_cpu && holder->cpu >= 0 ? ", on CPU %d\n" : "\n", holder->cpu);
}

static void put_holders(struct sift_writer *w, const struct sift_contention *contention)
{
	uint64_t others = 0, others_ns = 0;

	sift_put_string(w, INDENT "Meanwhile its CPU went to:\n");
	for (size_t i = 0; i < contention->holders.all.len; i++) {
		const struct sift_holder *holder = contention->holders.all.at[i];

		if (i < MOST_HOLDERS || holder->cause == SIFT_WHY_UNKNOWN) {
			put_holder(w, holder, contention->migrations);
		} else {
			others++;
			others_ns += holder->ns;
		}
	}
	if (!others)
		return;
	put_lead(w, others_ns, 0);
	sift_putf(w, "%s\n", sift_counted(others, "other").text);
}

static void put_circumstances(struct sift_writer *w, const struct sift_story *story)
{
	const struct sift_contention *contention = &story->contention;

	if (story->history->interrupts)
		sift_putf(w, INDENT "Interrupts took %s of that.\n",
		          sift_duration(contention->interrupt_ns).text);
	if (contention->migrations) {
		sift_putf(w, INDENT "It migrated %s", sift_counted(contention->migrations, "time").text);
		sift_putf(w, story->wait.queued_cpu < 0 ? ". " : ", starting from CPU %d. ",
		          story->wait.queued_cpu);
	} else {
		sift_put_string(w, INDENT "It did not migrate. ");
	}
	if (contention->idle_ns)
		sift_putf(w, "CPU %d sat idle for %s of the delay.\n", contention->idle_cpu,
		          sift_duration(contention->idle_ns).text);
	else
		sift_put_string(w, "No other CPU was seen idle.\n");
}

static void put_delay(struct sift_writer *w, const struct sift_wait *wait)
{
	sift_put_string(w, sift_wait_is_unended(wait) ? " waited at least " : " waited ");
	sift_put_duration(w, wait->end_ns - wait->readying.time);
	sift_putf(w, wait->cpu < 0 ? " for a CPU" : " for CPU %d", wait->cpu);
	if (wait->prio != SIFT_NO_PRIO)
		sift_putf(w, " at priority %d", wait->prio);
}

static void put_headline(struct sift_writer *w, const struct sift_story *story, bool color)
{
	const struct sift_wait *wait = &story->wait;

	sift_putf(w, "%s%s%" PRIu64 ". ", story->rank > 1 ? "\n" : "", color ? SIFT_BOLD : "", story->rank);
	if (story->is_whole) {
		sift_put_absence(w, wait);
	} else {
		sift_put_task(w, wait->task);
		put_delay(w, wait);
	}
	sift_putf(w, ", from %s.%s\n", sift_seconds(sift_story_start(story), 9).text,
	          color ? SIFT_RESET : "");
	if (story->is_whole && sift_wait_is_open(wait))
		sift_putf(w, INDENT "The wait %s.\n", sift_openness_words(wait));
	else if (story->is_whole && wait->kind == SIFT_WAIT_ACROSS_GAP)
		sift_put_string(w, INDENT "Records are missing here, so it may have run in between.\n");
}

void sift_story_put_text(struct sift_writer *w, const struct sift_story *story, bool color)
{
	const struct sift_wait *wait = &story->wait;

	put_headline(w, story, color);
	if (sift_wait_is_unended(wait))
		sift_put_stack_line(w, STACK_INDENT, "in ", wait->stack.path);
	else if (story->is_whole)
		put_path(w, story);
	if (!wait->readying.time)
		return;
	put_cause(w, wait);
	if (story->is_whole) {
		sift_put_string(w, INDENT "Then it");
		put_delay(w, wait);
		sift_put_string(w, ".\n");
	}
	put_holders(w, &story->contention);
	put_circumstances(w, story);
}
