#include "export/sched/chart.h"

#include "export/formats/bars.h"
#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/sched/footnotes.h"

static void put_subject(struct sift_writer *w, const struct sift_delay_key *key, enum sift_split split)
{
	const char *name = key->task ? key->task->comm : key->name;

	if (split == SIFT_SPLIT_NONE) {
		sift_put_string(w, "Runnable to running");
	} else if (split == SIFT_SPLIT_CPU) {
		sift_put_string(w, "CPU ");
		sift_put_plain(w, sift_id(key->cpu));
	} else {
		sift_put_printable(w, sift_text_of(name ? name : "?"));
	}
	if (key->task)
		sift_putf(w, " (%s %d)", split == SIFT_SPLIT_PROCESS && key->task->leader ? "pid" : "tid",
		          key->task->tid);
}

void sift_chart_put(struct sift_writer *w, const struct sift_delay_counts *counts, enum sift_split split,
                    bool color)
{
	uint64_t delays = counts->verdicts[SIFT_MEASURED];

	sift_put_string(w, color ? SIFT_BOLD : "");
	put_subject(w, &counts->key, split);
	sift_put_string(w, color ? SIFT_RESET ": " : ": ");
	sift_put_counted(w, delays, "delay");
	if (delays) {
		sift_put_string(w, ", average ");
		sift_put_duration(w, counts->total_ns / delays);
		sift_put_string(w, ", max ");
		sift_put_duration(w, counts->max_ns);
	}
	sift_put_char(w, '\n');
	sift_put_bars(w, counts->buckets, "Delays", color);
	sift_put_unmeasured(w, counts->verdicts);
}
