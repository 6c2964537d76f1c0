/*
 * The errata of Intel's processors that change a trace, by the names that libipt gives them. Most leave
 * packets that no sound trace has, so they are recognised on any processor.
 * doc/contributing/pt-decoder.md lists them all.
 */
#pragma once

#include "decode/pt/stream.h"

/* Those that only the model can tell, for a @cpuid such as "GenuineIntel,6,61,4". */
struct sift_pt_errata sift_pt_errata_of(struct sift_text cpuid);

/* The rest look ahead through the packets that follow. */

enum sift_pt_sequel {
	SIFT_PT_SEQUEL_UNKNOWN, /* the packets end too soon */
	SIFT_PT_SEQUEL_ENABLE,
	SIFT_PT_SEQUEL_OTHER,
};

/* BDM70: if TIP.PGE comes next after a PSB+, tracing was off there, even if it has a FUP. */
enum sift_pt_sequel sift_pt_sequel_of_header(struct sift_pt_packets rest);

/* APL12: whether tracing proves to be off, in spite of the FUP that has just followed an OVF. */
bool sift_pt_proves_off(struct sift_pt_packets rest);

/* BDM64: if the next thing that happens is a transaction's abort, its address; else 0. */
uint64_t sift_pt_abort_ahead(struct sift_pt_packets rest, uint64_t last_ip);
