#include "export/waits/offcpu_text.h"

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/waits/words.h"

static void put_keys(struct sift_writer *w, const struct sift_wait_group *group)
{
	const struct sift_wait_group_key *key = &group->key;

	sift_put_string(w, ", by ");
	sift_put_printable(w, sift_text_of(group->comm      ? group->comm
	                                   : group->tid < 0 ? "several tasks"
	                                                    : "a task"));
	if (group->tid >= 0)
		sift_putf(w, " (%d)", group->tid);
	if (key->state && key->state != SIFT_ASLEEP)
		sift_putf(w, ", in state %c", key->state);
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
	uint64_t total_ns = summary->total.sums.total_ns;

	sift_put_string(w, color ? SIFT_BOLD : "");
	sift_put_duration(w, sums->total_ns);
	sift_putf(w, " (%.1f%%) in ", total_ns ? 100.0 * sums->total_ns / total_ns : 0);
	if (sums->waits)
		sift_put_counted(w, sums->waits, "wait");
	if (sums->accumulations)
		sift_put_string(w, sums->waits ? " and more that were accumulated" : "accumulated waits");
	put_keys(w, group);
	sift_put_string(w, color ? SIFT_RESET "\n" : "\n");
	for (const struct sift_path *path = group->key.path ? sift_telling_frame(group->key.path) : NULL;
	     path; path = path->caller) {
		sift_put_string(w, "    ");
		sift_put_frame_name(w, &path->frame);
		sift_put_char(w, '\n');
	}
	sift_put_string(w, !group->key.path       ? "    [no stack]\n\n"
	                   : group->key.cut_short ? "    [truncated]\n\n"
	                                          : "\n");
}

static void put_apart(struct sift_writer *w, uint64_t waits, uint64_t ns, const char *why)
{
	if (!waits)
		return;
	sift_put_string(w, "Not counted:  ");
	sift_put_counted(w, waits, "wait");
	sift_putf(w, " %s (", why);
	sift_put_duration(w, ns);
	sift_put_string(w, ")\n");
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

	sift_putf(w, "Source:       %s (%s)\n", sift_source_name(source), meanings[source]);
	if (total->splits && unsplit_ns) {
		sift_put_string(w, "Not split:    ");
		sift_put_duration(w, unsplit_ns);
		sift_put_string(w, " in waits whose wakeup is not in the trace\n");
	}
	put_apart(w, total->open_waits, total->open_ns, "open at an end of the trace");
	put_apart(w, total->gap_waits, total->gap_ns, "across missing switches");
}
