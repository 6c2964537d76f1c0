/* --itrace, for the commands that decode a hardware trace. */
#pragma once

#include "tools/session.h"

/* perf's defaults. For a profile they are samples with stacks, and for a bare --itrace branches instead. */
#define SIFT_ITRACE_PROFILE "iyxwpIegG"
#define SIFT_ITRACE_BARE_PROFILE "iybxwpIe"
#define SIFT_ITRACE_SCRIPT "cxwpIe"
/* The table of calls needs the returns too. */
#define SIFT_ITRACE_EXPORT "crxwpIe"

/*
 * Has @origin decode its trace, unless --no-itrace says not to. Adds to its itrace the letters of each
 * --itrace, or @bare if that has none; without the option, @otherwise.
 */
int sift_itrace_choose(struct sift_session *session, struct sift_origin *origin, const char *bare,
                       const char *otherwise);
/* As sift_session_origin(), with the trace decoded for a profile, or for tables. */
struct sift_origin *sift_profile_origin(struct sift_session *session, const char *path);
struct sift_origin *sift_tables_origin(struct sift_session *session, const char *path);

/* For a command's `suits`: whether it has samples, or a trace to make them of. */
bool sift_has_rows(const struct sift_header *header);
