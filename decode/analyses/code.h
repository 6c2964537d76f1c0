/* Fills perf's dsos, symbols and call_paths, with each row put when another first refers to it. */
#pragma once

#include "decode/analyses/perf_tables.h"
#include "decode/pass/pass.h"

struct sift_code_rows {
	struct sift_sink *dsos, *symbols, *call_paths;
	SIFT_VEC(uint32_t) dso_ids;                 /* by dso; 0 until it is put */
	SIFT_VEC(struct sift_code_ids) by_function; /* likewise, by sift_frame_function() */
	uint32_t dso_count, symbol_count;
	bool has_guest;           /* its row of `machines` is in use */
	struct sift_paths *paths; /* a frame that has a symbol may have no location */
	size_t paths_put;
};

/* All 0 for an address where nothing is mapped. */
struct sift_code_place {
	uint32_t dso, symbol;
	uint64_t offset; /* into the symbol */
};

/* Its state is a struct sift_code_rows. */
extern const struct sift_analysis sift_code_analysis;

/* The id of the machine whose code runs in @cpumode. */
int sift_code_rows_use_machine(struct sift_code_rows *rows, unsigned cpumode);
/* A @location of NULL stands for the failure to allocate one. */
int sift_code_rows_use(struct sift_code_rows *rows, const struct sift_location *location,
                       struct sift_code_place *place, struct sift_error *err);
/* Sets *@id to that of @path, which is one of `paths` or else NULL for id 0. */
int sift_code_rows_use_path(struct sift_code_rows *rows, const struct sift_path *path, uint64_t *id,
                            struct sift_error *err);
/* That of the root, if @path is NULL. */
uint64_t sift_call_path_id(const struct sift_path *path);
