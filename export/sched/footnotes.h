/* What the figures about delays leave out, in the lines that follow them. */
#pragma once

#include "export/formats/writer.h"
#include "sched/machine.h"

/* @verdicts counts the switch-ins of each enum sift_verdict. */
void sift_put_unmeasured(struct sift_writer *w, const uint64_t *verdicts);
/* The records that were lost, late or missing; or that there were none. */
void sift_put_losses(struct sift_writer *w, const struct sift_health *health, uint64_t mismatches);
