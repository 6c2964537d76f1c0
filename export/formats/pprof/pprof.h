/*
 * A profile in pprof's format, which is profile.proto, gzipped. It holds no pointer into a pass. Running out
 * of memory sticks, and is reported when the profile is written.
 */
#pragma once

#include "decode/symbols/resolver.h"
#include "export/formats/writer.h"

/* Messages that are each put once, and are referred to by a number from 1. */
struct sift_pprof_set {
	struct sift_intern known;
	struct sift_writer message; /* the one being made */
};

/* It is as long as the addresses that were seen in it. */
struct sift_pprof_mapping {
	uint64_t file, build_id; /* strings */
	uint64_t bias; /* from an offset in the file to an address in the first process that had it */
	uint64_t first, last;
	bool is_program, has_lines;
};

/* All zeros is empty. */
struct sift_pprof {
	uint64_t start_ns, end_ns; /* since 1970; or from 0 if that is unknown */

	struct sift_writer out, packed, inner, sample;
	struct sift_intern strings, mapping_keys;
	struct sift_pprof_set functions, locations;
	SIFT_VEC(struct sift_pprof_mapping) mappings;
	bool failed;
};

/* Says what the second of each sample's values is. The first is a count. @period may be 0. */
void sift_pprof_set_type(struct sift_pprof *pprof, const char *name, const char *unit, uint64_t period);

/* The id of the code at @location, which was seen at @ip. @source has its functions, innermost first. */
uint64_t sift_pprof_location(struct sift_pprof *pprof, const struct sift_location *location, uint64_t ip,
                             const struct sift_source *source);
/* The id of a frame that is no code, such as "[truncated]". */
uint64_t sift_pprof_mark(struct sift_pprof *pprof, const char *name);

/* Push a sample's locations, innermost first, and then end it. Null, empty and 0 make no label. */
void sift_pprof_push(struct sift_pprof *pprof, uint64_t location);
void sift_pprof_end_sample(struct sift_pprof *pprof, uint64_t count, uint64_t weight,
                           const struct sift_member *labels, size_t label_count);

/* Call it once. Returns 0 or -1. */
int sift_pprof_write(struct sift_pprof *pprof, struct sift_writer *w, struct sift_error *err);
void sift_pprof_free(struct sift_pprof *pprof);
