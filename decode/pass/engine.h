/* What the files of the pass share. Only they include this. */
#pragma once

#include "decode/pass/pass.h"

/* pass.c: after the last event. */
int sift_pass_finish(struct sift_pass *pass);

/* trace.c: starts to decode any hardware trace, if the source or an analysis wants that; and warns of its
 * errors. */
int sift_pass_start_trace(struct sift_pass *pass);
void sift_pass_review_trace(struct sift_pass *pass);
/* Whether that names @dso. */
bool sift_trace_review_names(const struct sift_pass *pass, const struct sift_dso *dso);

/* advice.c: what to do about missing names and broken stacks. */
void sift_advise_on_symbols(struct sift_pass *pass);
void sift_advise_on_stacks(struct sift_pass *pass);
