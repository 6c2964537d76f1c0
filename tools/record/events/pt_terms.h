/* The terms of intel_pt: their defaults, and what the CPU's caps/ allow. */
#pragma once

#include "tools/record/events/parse.h"

bool sift_event_is_pt(const struct sift_event_spec *spec);
/* The value of one of its terms; 0 if the kernel has no such term. */
uint64_t sift_pt_term(const struct sift_event_spec *spec, const char *term);
void sift_pt_set_term(struct sift_event_spec *spec, const char *term, uint64_t value);

/* Before and after the user's terms are applied. */
void sift_pt_set_defaults(struct sift_event_spec *spec);
int sift_pt_check_caps(struct sift_parser *p, const struct sift_event_spec *spec,
                       const struct sift_phrase *phrase);
