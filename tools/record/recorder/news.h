/* Writes what the BPF program has to tell, as samples and memos. Lack of memory sticks in the ledger. */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/map.h"
#include "reader/base/vec.h"
#include "tools/record/offcpu/program.h"

struct sift_recorder;

struct sift_known_sum {
	struct sift_bpf_key key;
	uint64_t number;
	uint64_t ns, saved_ns;
	bool is_retired; /* its task is gone, and the kernel no longer has it */
};

/* All zeros is empty. */
struct sift_known_sums {
	SIFT_VEC(struct sift_known_sum *) all; /* by number */
	size_t retired;
	struct sift_map by_key;
	struct sift_arena arena;
};

/* Its context is the recorder. */
sift_bpf_taker sift_news_take;
/* False if the kernel would not list them. */
bool sift_news_put_open_waits(struct sift_recorder *r);
/* Writes how the sums have grown, in case the recorder is killed before it writes their samples. */
void sift_news_put_totals(struct sift_recorder *r);
/* Writes those samples. */
void sift_news_put_sums(struct sift_recorder *r);
