/* Places in the code, as finely as a profile tells them apart. Each is kept once. */
#pragma once

#include "decode/profile/hash_index.h"
#include "decode/unwind/stack.h"

/* What tells sites apart: a bit for each. A function implies its binary. */
enum sift_detail {
	SIFT_BY_DSO = 1,
	SIFT_BY_FUNCTION = 2,
	SIFT_BY_SRCLINE = 4,
};

/* What its detail leaves out is zero. */
struct sift_site {
	const struct sift_dso *dso; /* without a function, the first seen of that short name */
	union {
		const struct sift_symbol *symbol;
		uint64_t offset; /* if `nameless` */
	};
	const char *srcline;
	bool nameless;      /* the symbol is unknown, so the address stands for a function of its own */
	bool is_truncation; /* it is no code, but stands for the callers that a truncated stack lacks */
	uint32_t index;
};

/* Set the resolver, and leave the rest zero. */
struct sift_sites {
	struct sift_resolver *resolver;
	SIFT_VEC(const struct sift_site *) all;
	bool has_addresses; /* some are known only by where they were in memory */

	struct sift_hash_index by_content;
	const struct sift_site *unknown;              /* of which nothing is known; NULL until it is needed */
	SIFT_VEC(const struct sift_site *) by_symbol; /* those with no source line */
	SIFT_VEC(const struct sift_dso *) first_dsos; /* by dso */
	struct sift_map dsos_by_name, jit_functions, srclines_by_source;
	struct sift_intern texts;
	struct sift_arena arena;
};

/* These give NULL when out of memory. */

/* The frame's location may be transient. @detail 0 gives the site of which nothing is known. */
const struct sift_site *sift_site_of(struct sift_sites *sites, const struct sift_stack_frame *frame,
                                     unsigned detail);
/* The outermost frame of every truncated stack. It belongs to no entry. */
const struct sift_site *sift_site_of_truncation(struct sift_sites *sites);
/* A frame that is no code, but a remark that has the name of @mark. */
const struct sift_site *sift_site_of_mark(struct sift_sites *sites, const struct sift_symbol *mark);
/* The site that holds @site, which has at least that much detail. */
const struct sift_site *sift_site_reduce(struct sift_sites *sites, const struct sift_site *site,
                                         unsigned detail);

/* The same, but quick for a kept site that has no detail to lose. */
static inline const struct sift_site *sift_site_widen(struct sift_sites *sites, const struct sift_site *site,
                                                      unsigned detail)
{
	return detail & SIFT_BY_FUNCTION && !site->srcline ? site : sift_site_reduce(sites, site, detail);
}

/* NULL if it is unknown. */
static inline const struct sift_symbol *sift_site_symbol(const struct sift_site *site)
{
	return site->nameless ? NULL : site->symbol;
}

void sift_sites_free(struct sift_sites *sites);
