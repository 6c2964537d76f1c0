/* The inputs that a command line names. An output spares them even if they turn out not to be needed. */
#pragma once

#include "reader/base/reads.h"
#include "tools/cli/args.h"

/* Notes the files that options name; and those of a workload, or of the processes that are measured. */
void sift_note_named_inputs(struct sift_reads *reads, const struct sift_args *args);
