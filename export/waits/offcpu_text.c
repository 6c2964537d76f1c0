#include "export/waits/offcpu_text.h"

#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/waits/words.h"

#define MOST_HANGS 5

static void put_keys(struct sift_writer *w, const struct sift_wait_group *group)
{
	const struct sift_wait_group_key *key = &group->key;

	sift_put_string(w, ", by ");
	if (!group->comm && group->tid < 0)
		sift_put_string(w, "several tasks");
	else
		sift_put_task(w, &(struct sift_task){ .tid = group->tid, .comm = group->comm });
	if (key->state && key->state != SIFT_ASLEEP)
		sift_putf(w, ", in state %c", key->state);
	if (key->cause)
		sift_putf(w, ", with the cause %s", sift_why_name(key->cause));
	if (key->cgroup) {
		sift_put_string(w, ", in ");
		sift_put_printable(w, sift_text_of(key->cgroup));
	}
	if (key->waker_kind) {
		sift_put_string(w, ", woken by ");
		sift_put_waker(w,
		               &(struct sift_readying){ .waker = key->waker, .waker_kind = key->waker_kind });
	}
}

void sift_wait_group_put_text(struct sift_writer *w, const struct sift_wait_summary *summary,
                              const struct sift_wait_group *group, bool color)
{
	const struct sift_wait_sums *sums = &group->sums;
	uint64_t ns = sift_sums_at_least_ns(sums), total_ns = sift_sums_at_least_ns(&summary->total.sums);
	uint64_t singles = sums->waits + sift_sums_bounds(sums);

	sift_put_string(w, color ? SIFT_BOLD : "");
	sift_put_string(w, sift_sums_bounds(sums) ? "at least " : "");
	sift_putf(w, "%s (%.1f%%) in ", sift_duration(ns).text, total_ns ? 100.0 * ns / total_ns : 0);
	if (singles)
		sift_put_counted(w, singles, "wait");
	if (sums->accumulations)
		sift_put_string(w, singles ? " and more that were accumulated" : "accumulated waits");
	if (sums->unended.waits)
		sift_putf(w, ", %" PRIu64 " not ended", sums->unended.waits);
	if (sums->resumed.waits)
		sift_putf(w, ", %" PRIu64 " begun earlier", sums->resumed.waits);
	put_keys(w, group);
	sift_put_string(w, color ? SIFT_RESET "\n" : "\n");
	for (const struct sift_path *path = group->key.path ? sift_telling_frame(group->key.path) : NULL;
	     path; path = sift_path_caller(path)) {
		sift_put_string(w, "    ");
		sift_put_frame_name(w, sift_path_frame(path));
		sift_put_char(w, '\n');
	}
	sift_put_string(w, !group->key.path       ? "    [no stack]\n\n"
	                   : group->key.cut_short ? "    [truncated]\n\n"
	                                          : "\n");
}

static bool are_alike(const struct sift_wait *a, const struct sift_wait *b)
{
	return a->stack.path == b->stack.path && a->kind == b->kind && a->task->pid == b->task->pid &&
	       a->state == b->state;
}

static void put_hang(struct sift_writer *w, const struct sift_ranked_wait *ranked, uint64_t alike, bool color)
{
	const struct sift_wait *wait = &ranked->wait;

	if (ranked->tag) {
		sift_put_tag(w, ranked->tag);
		sift_put_string(w, ": ");
	}
	sift_put_string(w, color ? SIFT_BOLD : "");
	sift_put_absence(w, wait);
	sift_putf(w, ".%s The wait %s.\n", color ? SIFT_RESET : "", sift_openness_words(wait));
	sift_put_stack_line(w, 4, "in ", wait->stack.path);
	if (alike)
		sift_putf(w, "    like %s of its process\n", sift_counted(alike, "other thread").text);
}

void sift_hangs_put_text(struct sift_writer *w, const struct sift_longest *hangs, bool color)
{
	struct {
		const struct sift_ranked_wait *wait;
		uint64_t alike;
	} shown[MOST_HANGS];
	size_t count = 0, others = 0;

	sift_vec_each(ranked, &hangs->waits) {
		size_t i = 0;

		while (i < count &&
		       (shown[i].wait->tag != ranked->tag || !are_alike(&shown[i].wait->wait, &ranked->wait)))
			i++;
		if (i < count) {
			shown[i].alike++;
		} else if (count < MOST_HANGS) {
			shown[count].wait = ranked;
			shown[count++].alike = 0;
		} else {
			others++;
		}
	}
	for (size_t i = 0; i < count; i++)
		put_hang(w, shown[i].wait, shown[i].alike, color);
	if (others)
		sift_putf(w, "--list has these, and %zu more.\n", others);
	sift_put_string(w, count ? "\n" : "");
}

static void put_apart(struct sift_writer *w, const char *label, uint64_t waits, uint64_t ns, const char *why)
{
	if (waits)
		sift_putf(w, "%-14s%s %s (%s)\n", label, sift_counted(waits, "wait").text, why,
		          sift_duration(ns).text);
}

void sift_waits_put_footnotes(struct sift_writer *w, enum sift_source_kind source,
                              const struct sift_wait_sums *total)
{
	static const char *const meanings[] = {
		[SIFT_SOURCE_BPF] = "offcpu-time samples, which cover only waits that began asleep",
		[SIFT_SOURCE_SCHED] = "sched_switch events",
		[SIFT_SOURCE_SWITCH] = "context-switch records",
	};
	uint64_t unsplit_ns = total->total_ns - total->blocked_ns - total->runnable_ns;
	uint64_t bound_ns = total->resumed.ns + total->unended.ns;

	sift_putf(w, "Source:       %s (%s)\n", sift_source_name(source), meanings[source]);
	if (total->splits && unsplit_ns)
		sift_putf(w, "Not split:    %s in waits whose wakeup is not in the trace\n",
		          sift_duration(unsplit_ns).text);
	put_apart(w, "At least:", sift_sums_bounds(total), bound_ns, "open at an end of the trace");
	put_apart(w, "Not counted:", total->open_waits - sift_sums_bounds(total), total->open_ns - bound_ns,
	          "of idle tasks, open at an end of the trace");
	put_apart(w, "Not counted:", total->gap_waits, total->gap_ns, "across missing switches");
}
