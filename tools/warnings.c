#include "tools/warnings.h"

#include <inttypes.h>

#include "export/formats/plain.h"

#define COUNTED "%" PRIu64 " %s%s"
#define COUNT_OF(count, noun) (count), (noun), sift_plural(count)

static void warn_of_losses(struct sift_console *console, const char *name, const struct sift_health *health)
{
	if (health->gaps && !health->lost_records)
		sift_warn(console, "%s has " COUNTED ", in which a CPU was not recorded", name,
		          COUNT_OF(health->gaps, "gap"));
	else if (health->gaps)
		sift_warn(console, "%s lost " COUNTED " in " COUNTED "; record with larger buffers (-m)",
		          name, COUNT_OF(health->lost_records, "record"), COUNT_OF(health->gaps, "gap"));
	if (health->lost_samples)
		sift_warn(console, "%s lost " COUNTED " at unknown times", name,
		          COUNT_OF(health->lost_samples, "sample"));
	if (health->lost_aux)
		sift_warn(console,
		          "%s lost hardware trace data " COUNTED
		          "; record with a larger AUX buffer (-m ,SIZE)",
		          name, COUNT_OF(health->lost_aux, "time"));
}

static void warn_of_health(struct sift_console *console, const struct sift_header *header)
{
	const struct sift_health *health = header->health;

	sift_vec_each(flaw, &health->flaws)
		sift_warn(console, "%s", flaw->text);
	if (health->partial)
		sift_warn(console,
		          "%s is a copy of an incomplete recording, and lacks the last records of some CPUs",
		          header->name);
	if (health->bad_records > 1)
		sift_warn(console, "%s: skipped " COUNTED " in all that could not be decoded", header->name,
		          COUNT_OF(health->bad_records, "record"));
	warn_of_losses(console, header->name, health);
	if (health->late_records)
		sift_warn(console,
		          "%s: " COUNTED
		          " came too late to be put in order, for the lines that a live pipe gives; "
		          "save it to a file to list it in exact order",
		          header->name, COUNT_OF(health->late_records, "record"));
	if (health->late_gaps)
		sift_warn(console,
		          "%s: " COUNTED " came to light after lines from within had been listed; "
		          "save the pipe to a file to list it without them",
		          header->name, COUNT_OF(health->late_gaps, "gap"));
	if (health->unknown_records)
		sift_warn(console, "%s: skipped " COUNTED " of a type that this version does not know",
		          header->name, COUNT_OF(health->unknown_records, "record"));
}

static void warn_of_formats(struct sift_console *console, const struct sift_header *header)
{
	uint64_t count = 0;

	sift_vec_each(attr, &header->attrs)
		count += (*attr)->type == SIFT_TYPE_TRACEPOINT && (*attr)->sample_type & SIFT_SAMPLE_RAW &&
		         !(*attr)->tracepoint;
	if (count)
		sift_warn(console,
		          "%s has no format for " COUNTED
		          ", whose fields cannot be decoded; borrow the formats of a "
		          "finished recording from the same kernel with --tracing-data OTHER.data",
		          header->name, COUNT_OF(count, "tracepoint"));
}

void sift_warn_of_recording(struct sift_console *console, const struct sift_header *header,
                            const struct sift_filter *filter)
{
	const struct sift_health *health = header->health;
	uint64_t last_ns = sift_health_last_ns(health);
	bool has_cpus = false, reaches_back = false;

	warn_of_health(console, header);
	if (!filter)
		return;
	warn_of_formats(console, header);
	/* A direct off-CPU sample covers time before it. */
	sift_vec_each(attr, &header->attrs) {
		has_cpus |= !!((*attr)->sample_type & SIFT_SAMPLE_CPU);
		reaches_back |= (*attr)->is_off_cpu;
	}
	if (filter->cpus.len && !has_cpus)
		sift_warn(console,
		          "--cpu selects nothing: %s does not say its CPUs; record with --sample-cpu",
		          header->name);
	if (filter->start_ns > last_ns ||
	    (filter->end_ns && filter->end_ns < sift_health_first_ns(health) && !reaches_back))
		sift_warn(console, "--time selects nothing: %s runs from %s to %s, that is from +0s to +%ss",
		          header->name, sift_seconds(health->start_ns, 6).text, sift_seconds(last_ns, 6).text,
		          sift_seconds(last_ns - health->start_ns, 6).text);
}
