/* Which functions and binaries a question is about. All zeros lets everything through. */
#pragma once

#include "decode/symbols/resolver.h"

/* Each may be a pattern. Empty means any. */
typedef SIFT_VEC(struct sift_text) sift_names;

/* It borrows its texts. */
struct sift_site_filter {
	sift_names symbols, dsos;
	const char *part; /* of a function's name; NULL for any */
};

static inline bool sift_site_filter_is_set(const struct sift_site_filter *filter)
{
	return filter->symbols.len || filter->dsos.len || filter->part;
}

/* A binary goes by its path or its file name, and a C++ function needs no parameters. Either may be NULL. */
bool sift_site_filter_passes(const struct sift_site_filter *filter, const struct sift_dso *dso,
                             const struct sift_symbol *symbol);

static inline void sift_site_filter_free(struct sift_site_filter *filter)
{
	sift_vec_free(&filter->symbols);
	sift_vec_free(&filter->dsos);
}
