/* What a recording says about itself, and how that is laid out around its records. */
#pragma once

#include "export/formats/perf_data/packer.h"
#include "reader/base/abi.h"
#include "reader/base/arena.h"
#include "reader/base/vec.h"

struct sift_preface_event {
	struct sift_bytes attr;
	const char *name;
	SIFT_VEC(uint64_t) ids;
};

/* All zeros is empty. Attrs and features are bytes in the order of the file, which `swap` gives. */
struct sift_preface {
	bool swap;
	SIFT_VEC(struct sift_preface_event) events;
	struct sift_bytes features[SIFT_FEATURE_LIMIT]; /* absent while `at` is NULL */
	struct sift_arena arena;
};

/* These copy what they are given, and return 0 or -1. */

/* Attrs may differ in size. They are written in the smallest that holds every field in use. */
int sift_preface_add_event(struct sift_preface *preface, struct sift_bytes attr, const char *name,
                           struct sift_error *err);
/* To the last event. */
int sift_preface_add_id(struct sift_preface *preface, uint64_t id, struct sift_error *err);
/* Adds or replaces a feature, which may be empty. EVENT_DESC is made from the events. */
int sift_preface_set(struct sift_preface *preface, enum sift_feature_id id, struct sift_bytes bytes,
                     struct sift_error *err);
/* The same with what @p holds, which is left empty. */
int sift_preface_set_packed(struct sift_preface *preface, enum sift_feature_id id, struct sift_packer *p,
                            struct sift_error *err);
void sift_preface_free(struct sift_preface *preface);

/* The rest is for the writer. */

int sift_preface_describe_events(struct sift_preface *preface, struct sift_packer *p, struct sift_error *err);
/* All that comes before the first record of a pipe. */
int sift_preface_pack_pipe(const struct sift_preface *preface, struct sift_packer *p, struct sift_error *err);
/* All that lies between a file's header and its records. */
void sift_preface_pack_front(const struct sift_preface *preface, struct sift_packer *p);
/* A file's header. With a @data_size of 0 it says that the file is unfinished. */
void sift_preface_pack_header(const struct sift_preface *preface, struct sift_packer *p, uint64_t data_at,
                              uint64_t data_size);
/* The features of a file, which follow its records at @offset. */
void sift_preface_pack_back(const struct sift_preface *preface, struct sift_packer *p, uint64_t offset);

#define SIFT_FILE_HEADER_SIZE 104
