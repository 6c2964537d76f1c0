#include "export/waits/why_text.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/waits/words.h"

#define INDENT "   "
/* Under a finding's words. */
#define UNDER INDENT "                               "
#define MOST_IN_ANSWER 3
#define MOST_FINDINGS 6
#define MOST_LINKS 8
/* A finding is worth words of its own from this part of the window on, and one in the answer from that. */
#define LEAST_SHARE 100
#define LEAST_ANSWER_SHARE 20

static uint64_t length_of(const struct sift_explainer *explainer)
{
	return explainer->window.end_ns - explainer->window.start_ns;
}

static bool is_worth_words(const struct sift_explainer *explainer, size_t place, size_t most, uint64_t share)
{
	return place < sift_min(explainer->findings.len, most) &&
	       (!place || explainer->findings.at[place].row.ns >= length_of(explainer) / share);
}

static void put_link(struct sift_writer *w, const struct sift_verdict_of_sleep *link)
{
	static const char *const phrases[SIFT_LINKS] = {
		[SIFT_LINK_WAKEUP] = "waiting for ",
		[SIFT_LINK_LOCK] = "waiting for a lock held by ",
		[SIFT_LINK_KERNEL_LOCK] = "waiting for a kernel lock held by ",
		[SIFT_LINK_FILE_LOCK] = "waiting for a file lock held by ",
		[SIFT_LINK_FUTEX] = "waiting on a futex for ",
		[SIFT_LINK_CONDITION] = "waiting on a condition for ",
		[SIFT_LINK_PIPE] = "waiting on a pipe for ",
		[SIFT_LINK_SOCKET] = "waiting on a socket for ",
		[SIFT_LINK_EVENTFD] = "waiting on an eventfd for ",
		[SIFT_LINK_POLL] = "polling for ",
		[SIFT_LINK_SIGNAL] = "waiting for a signal from ",
		[SIFT_LINK_CHILD] = "waiting for its child ",
		[SIFT_LINK_FORK] = "yet to be forked by ",
		[SIFT_LINK_WORKER] = "waiting for the kernel's worker ",
	};

	sift_put_string(w, phrases[link->link]);
	sift_put_task(w, link->task);
}

static void put_cause(struct sift_writer *w, const struct sift_finding *finding)
{
	const struct sift_blame *blame = &finding->row.blame;
	const struct sift_symbol *hottest =
		finding->samples ? sift_path_frame(finding->hottest->path)->symbol : NULL;

	sift_put_cause(w, blame->cause, blame->evidence,
	               hottest && 2 * finding->hottest->samples > finding->samples ? hottest->name
	                                                                           : blame->detail,
	               blame->culprit);
	if ((blame->cause == SIFT_WHY_CPU || blame->cause == SIFT_WHY_IRQ) && finding->row.cpu >= 0)
		sift_putf(w, " on CPU %d", finding->row.cpu);
}

bool sift_is_in_answer(const struct sift_explainer *explainer, size_t place)
{
	return is_worth_words(explainer, place, MOST_IN_ANSWER, LEAST_ANSWER_SHARE);
}

void sift_put_reason(struct sift_writer *w, const struct sift_circumstances *more,
                     const struct sift_finding *finding)
{
	if (more->chain.len > 1)
		put_link(w, &more->chain.at[0].verdict);
	if (more->chain.len > 2) {
		sift_put_string(w, " and through it for ");
		sift_put_task(w, finding->row.blame.task);
	}
	sift_put_string(w, more->chain.len > 1 ? ", which was " : "");
	put_cause(w, finding);
	sift_put_string(w, more->is_inversion ? " (a priority inversion)" : "");
	if (more->stolen_ns > finding->row.ns / 2)
		sift_put_string(w, " (a hypervisor may have stolen much of that time)");
}

int sift_put_answer(struct sift_writer *w, struct sift_explainer *explainer, const char *separator)
{
	for (size_t i = 0; sift_is_in_answer(explainer, i); i++) {
		const struct sift_finding *finding = &explainer->findings.at[i];

		if (sift_look_into(explainer, finding) < 0)
			return -1;
		sift_putf(w, "%s%s ", i ? separator : "", sift_duration(finding->row.ns).text);
		sift_put_reason(w, &explainer->circumstances, finding);
	}
	return 0;
}

static void put_lead(struct sift_writer *w, const struct sift_explainer *explainer, uint64_t ns,
                     const char *cause)
{
	sift_putf(w, INDENT "%10s  %5.1f%%  %-9s  ", sift_duration(ns).text,
	          100.0 * ns / length_of(explainer), cause);
}

static void put_finding(struct sift_writer *w, const struct sift_explainer *explainer,
                        const struct sift_finding *finding)
{
	const struct sift_circumstances *more = &explainer->circumstances;
	const struct sift_blame *blame = &finding->row.blame;

	put_lead(w, explainer, finding->row.ns, sift_why_name(blame->cause));
	sift_put_task(w, blame->task);
	sift_put_string(w, " was ");
	put_cause(w, finding);
	if (finding->row.count > 1 && blame->cause != SIFT_WHY_RUNNING)
		sift_putf(w, ", %" PRIu64 " times", finding->row.count);
	if (more->idle_cpu >= 0)
		sift_putf(w, ", while CPU %d sat idle", more->idle_cpu);
	sift_put_char(w, '\n');
	if (more->stolen_ns)
		sift_putf(w, UNDER "a hypervisor stole %.0f ms from its CPU at about that time\n",
		          more->stolen_ns / 1e6);
	if (blame->cause == SIFT_WHY_UNKNOWN)
		sift_putf(w, UNDER "%s\n", sift_lack_words(blame->evidence));
	else if (blame->evidence != SIFT_BY_SWITCH_EVENTS && blame->evidence != SIFT_BY_INTERRUPT_EVENTS)
		sift_putf(w, UNDER "known from %s\n", sift_evidence_words(blame->evidence));
}

void sift_put_chain(struct sift_writer *w, const struct sift_circumstances *more,
                    const struct sift_finding *finding, const char *indent)
{
	size_t links = more->chain.len - 1;

	for (size_t i = 0; i <= links; i++) {
		const struct sift_path_node *node = &more->chain.at[i];

		if (i == MOST_LINKS && i < links) {
			sift_putf(w, "%sand so on, through %zu more\n", indent, links - i);
			node = &more->chain.at[i = links];
		}
		sift_put_string(w, indent);
		sift_put_task(w, node->window.task);
		sift_put_string(w, " was ");
		if (i < links)
			put_link(w, &node->verdict);
		else
			put_cause(w, finding);
		sift_put_char(w, '\n');
		if (node->sleep)
			sift_put_stack_line(w, strlen(indent) + 4, "in ", node->sleep->stack);
	}
	for (size_t i = 0; i < SIFT_HOTTEST_STACKS && finding->hottest[i].path; i++) {
		sift_putf(w, "%s    %" PRIu64 " of %" PRIu64 " samples ", indent, finding->hottest[i].samples,
		          finding->samples);
		sift_put_stack_line(w, 0, "in ", finding->hottest[i].path);
	}
}

int sift_put_findings(struct sift_writer *w, struct sift_explainer *explainer)
{
	uint64_t left_ns = length_of(explainer);
	size_t shown = 0;

	for (; is_worth_words(explainer, shown, MOST_FINDINGS, LEAST_SHARE); shown++) {
		if (sift_look_into(explainer, &explainer->findings.at[shown]) < 0)
			return -1;
		put_finding(w, explainer, &explainer->findings.at[shown]);
		left_ns -= explainer->findings.at[shown].row.ns;
	}
	if (left_ns) {
		put_lead(w, explainer, left_ns, "");
		sift_putf(w, "%zu smaller, which --table causes lists\n", explainer->findings.len - shown);
	}
	if (sift_look_into(explainer, explainer->findings.at) < 0)
		return -1;
	if (explainer->circumstances.chain.len > 1 || explainer->circumstances.stack) {
		sift_put_char(w, '\n');
		sift_put_chain(w, &explainer->circumstances, explainer->findings.at, INDENT);
	}
	return 0;
}
