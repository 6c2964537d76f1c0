#include "reader/base/health.h"

#include <stdarg.h>
#include <stdio.h>

/* Past this many, one more tells the reader nothing. */
#define MAX_FLAWS 64

int sift_health_note(struct sift_health *health, struct sift_error *err, enum sift_flaw_kind kind,
                     uint64_t offset, const char *format, ...)
{
	struct sift_flaw flaw = { .kind = kind, .offset = offset };
	va_list args;

	if (kind == SIFT_FLAW_CUT || kind == SIFT_FLAW_UNFINISHED || kind == SIFT_FLAW_GARBAGE)
		health->truncated = true;
	if (health->flaws.len == MAX_FLAWS)
		return 0;
	va_start(args, format);
	vsnprintf(flaw.text, sizeof flaw.text, format, args);
	va_end(args);
	return sift_vec_push(&health->flaws, flaw) ? 0 : sift_no_memory(err);
}

const char *sift_flaw_name(enum sift_flaw_kind kind)
{
	static const char *const names[] = {
		[SIFT_FLAW_CUT] = "truncated",     [SIFT_FLAW_UNFINISHED] = "unfinished",
		[SIFT_FLAW_GARBAGE] = "garbage",   [SIFT_FLAW_HEADER] = "bad_header",
		[SIFT_FLAW_RECORD] = "bad_record",
	};

	return names[kind];
}

bool sift_health_is_sound(const struct sift_health *health)
{
	return !health->flaws.len && !health->gaps && !health->lost_samples && !health->lost_aux &&
	       !health->late_records && !health->trace_errors && !health->partial;
}

void sift_health_add(struct sift_health *sum, const struct sift_health *more)
{
	sum->lost_records += more->lost_records;
	sum->gaps += more->gaps;
	sum->lost_samples += more->lost_samples;
	sum->lost_aux += more->lost_aux;
	sum->trace_errors += more->trace_errors;
	sum->late_records += more->late_records;
	sum->bad_records += more->bad_records;
	sum->partial |= more->partial;
}
