/* What the recorder learns from records as they pass, so that it never has to read its file again. */
#pragma once

#include "decode/symbols/containers.h"
#include "reader/base/cursor.h"
#include "tools/record/capture/build_ids.h"
#include "tools/record/capture/chronicle.h"
#include "tools/record/capture/held.h"

struct sift_ledger_thread {
	int32_t pid, tid;
	int32_t lives; /* its FORKs less its EXITs, which may come through different buffers in any order */
};

/* All zeros is empty. */
struct sift_ledger {
	size_t time_at; /* in every sample; 0 if some have no time */
	uint64_t samples, first_ns, last_ns;
	uint64_t lost_records, lost_samples; /* for lack of room in a buffer, and inside a PMU */
	uint64_t trace_gaps;                 /* how often an AUX buffer was full */
	struct sift_build_ids *build_ids;    /* NULL if none are wanted */
	struct sift_containers *containers;  /* NULL unless an archive is to be made */
	struct sift_held *held;              /* likewise */
	struct sift_chronicle *chronicle;    /* NULL unless a file may have to begin later */
	bool follows_threads, no_memory;
	struct sift_map threads; /* those that were born or have exited, but not both, if they are followed */
	uint64_t joined[(UINT16_MAX + 1) / 8]; /* for a record that cannot be used where it is */
};

void sift_ledger_enter_other(struct sift_ledger *ledger, struct sift_bytes record);
/* Only notes the binary and the container of an MMAP2 record, and passes over any other. */
void sift_ledger_enter_mapping(struct sift_ledger *ledger, struct sift_bytes record);
/* For a record that goes into a dump: counts it and notes its binary, but learns nothing of tasks. */
void sift_ledger_count(struct sift_ledger *ledger, struct sift_bytes record);
/* Forgets the samples and losses so far, for a new file. */
void sift_ledger_turn_page(struct sift_ledger *ledger);
void sift_ledger_free(struct sift_ledger *ledger);

/* One whole record of the kernel's. */
static inline void sift_ledger_enter(struct sift_ledger *ledger, struct sift_bytes record)
{
	uint64_t time;

	if (sift_unlikely(sift_load_u32(record.at, false) != SIFT_RECORD_SAMPLE)) {
		sift_ledger_enter_other(ledger, record);
		return;
	}
	ledger->samples++;
	if (!ledger->time_at)
		return;
	time = sift_load_u64(record.at + ledger->time_at, false);
	ledger->first_ns = ledger->first_ns ? sift_min(ledger->first_ns, time) : time;
	ledger->last_ns = sift_max(ledger->last_ns, time);
}
