/* What the commands that decode a hardware trace share: --itrace, and the warnings about the trace. */
#pragma once

#include "tools/profiling.h"

extern const struct sift_option sift_itrace_options[];

/* perf's defaults. For a profile they are samples with stacks, and for a bare --itrace branches instead. */
#define SIFT_ITRACE_PROFILE "iyxwpIegG"
#define SIFT_ITRACE_BARE_PROFILE "iybxwpIe"
#define SIFT_ITRACE_SCRIPT "cxwpIe"
/* The table of calls needs the returns too. */
#define SIFT_ITRACE_EXPORT "crxwpIe"

/* Adds to @itrace the letters of each --itrace, or @bare if it has none; without the option, @otherwise. */
int sift_itrace_choose(struct sift_session *session, const char *bare, const char *otherwise,
                       struct sift_itrace *itrace);
/* If the recording that has just been opened has Intel PT, makes its sampler decode that. */
int sift_itrace_start(struct sift_profiling *profiling, struct sift_session *session,
                      const struct sift_itrace *itrace);
/* Both, as for a profile. */
int sift_itrace_start_profile(struct sift_profiling *profiling, struct sift_session *session);

/* Opens the input, which must have Intel PT, so that its sampler gives only the decoder's items. */
int sift_itrace_open_items(struct sift_profiling *profiling, struct sift_session *session,
                           bool with_branches);

/* For sift_profiling_close(): tells of the errors and of the missing code. */
void sift_itrace_review(const struct sift_synth *synth, struct sift_session *session);
/* Whether that names @dso. */
bool sift_itrace_has_named(const struct sift_synth *synth, const struct sift_dso *dso);

/* For a command's `suits`. */
bool sift_has_trace(const struct sift_header *header);
/* Fails unless the open recording has Intel PT. */
int sift_require_trace(struct sift_session *session);
