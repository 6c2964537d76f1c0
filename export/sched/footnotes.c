#include "export/sched/footnotes.h"

#include "export/formats/plain.h"

static void put_note(struct sift_writer *w, const char *label, uint64_t count, const char *noun,
                     const char *rest)
{
	if (!count)
		return;
	sift_putf(w, "%-12s", label);
	sift_put_counted(w, count, noun);
	sift_putf(w, " %s\n", rest);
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
