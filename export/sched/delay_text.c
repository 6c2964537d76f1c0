#include "export/sched/delay_text.h"

#include "export/formats/bars.h"
#include "export/formats/plain.h"
#include "export/formats/unicode.h"

static void put_note(struct sift_writer *w, const char *label, uint64_t count, const char *noun,
                     const char *rest)
{
	if (count)
		sift_putf(w, "%-12s%s %s\n", label, sift_counted(count, noun).text, rest);
}

void sift_put_unmeasured(struct sift_writer *w, const uint64_t *verdicts)
{
	put_note(w, "Unmeasured:", verdicts[SIFT_NO_START], "switch-in",
	         "with no wakeup or preemption in the trace");
	put_note(w, "Unmeasured:", verdicts[SIFT_ACROSS_GAP], "switch-in", "whose wait overlaps a gap");
}

void sift_put_losses(struct sift_writer *w, const struct sift_health *health, uint64_t mismatches)
{
	put_note(w, "Lost:", health->lost_records + health->lost_samples + health->bad_records, "record",
	         "that the kernel dropped or that could not be decoded");
	put_note(w, "Late:", health->late_records, "record", "that came after newer ones");
	put_note(w, "Missing:", mismatches, "place", "where a switch does not follow from its CPU's last");
	if (health->truncated)
		sift_put_string(w, "Truncated:  the recording could not be read to its end\n");
	if (health->partial)
		sift_put_string(w, "Partial:    the last records of some CPUs are missing\n");
	if (sift_health_is_sound(health) && !mismatches)
		sift_put_string(w, "No records were lost or late.\n");
}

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
	sift_putf(w, "%s: %s", color ? SIFT_RESET : "", sift_counted(delays, "delay").text);
	if (delays)
		sift_putf(w, ", average %s, max %s", sift_duration(counts->total_ns / delays).text,
		          sift_duration(counts->max_ns).text);
	sift_put_char(w, '\n');
	sift_put_bars(w, counts->buckets, "Delays", color);
	sift_put_unmeasured(w, counts->verdicts);
}
