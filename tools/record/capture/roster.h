/* Works out from a chronicle which tasks, mappings and cgroups there were at a moment. */
#pragma once

#include "export/formats/perf_data/packer.h"
#include "tools/record/capture/chronicle.h"

/*
 * Packs the records that a survey would have made just before @ns, and that of the last loss that may have
 * spoilt them. False when out of memory.
 */
bool sift_roster_pack(const struct sift_chronicle *chronicle, uint64_t ns, struct sift_packer *p);
