/* An entry of a profile in plain names and numbers, which mean the same in another recording. */
#pragma once

#include "decode/profile/profile.h"

/* What is unknown, or not among the profile's keys, is NULL or -1. Neither struct has padding. */
struct sift_site_label {
	const char *dso, *sym, *srcline;
	uint64_t addr;     /* within the binary, if `nameless` */
	uint16_t nameless; /* the symbol is among the keys, but unknown */
	uint16_t inlined;
	uint8_t in_kernel, in_jit;
	uint16_t foreign_mode; /* as in its dso */
};

struct sift_label {
	const char *event, *comm, *cgroup, *parent;
	const struct sift_access *access;       /* it means nothing in another recording */
	const char *thread_name, *process_name; /* their last */
	int32_t pid, tid, cpu, mispredicted, cycles, parallelism;
	int64_t unused;
	struct sift_site_label site, target;
};

struct sift_label sift_label_of(const struct sift_entry *entry);
struct sift_site_label sift_label_function(const struct sift_site *site);
/* Makes the strings those of @texts, so that equal labels have equal bytes. False when out of memory. */
bool sift_label_intern(struct sift_label *label, struct sift_intern *texts);
