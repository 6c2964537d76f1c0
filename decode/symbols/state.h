/* The inside of the resolver, for the files that make it up. */
#pragma once

#include "decode/symbols/foreign.h"
#include "decode/symbols/jit.h"
#include "decode/symbols/kernel.h"

#define SIFT_RECENT_BITS 14
#define SIFT_RECENT_RANGES 256

/* A location, with what only the resolver needs. */
struct sift_location_entry {
	struct sift_location location;
	const struct sift_source *source;   /* NULL until it is asked for */
	struct sift_jit_function *function; /* in JIT code; else NULL */
};

/* A recent answer, which holds for every space of that version. */
struct sift_recent {
	uint64_t address, version;
	const struct sift_location *location;
};

/* The same for a mapping, or for a hole between two. */
struct sift_recent_range {
	struct sift_range range;
	uint64_t version;
};

struct sift_resolver {
	SIFT_VEC(struct sift_space) spaces; /* of processes, by the slot of their leader */
	struct sift_space_pool pool;
	struct sift_kernel kernel;
	struct sift_foreign foreign;
	struct sift_catalog catalog;
	struct sift_finder finder;
	struct sift_demangler demangler;
	struct sift_jit_clock jit_clock;
	bool has_build_ids;     /* the header's list has been read */
	bool has_recorded_jits; /* those whose symbols it embeds have been mapped */

	SIFT_VEC(struct sift_symbol *) symbols;
	struct sift_map unmapped; /* locations, by address */
	uint32_t location_count;
	uint64_t samples;
	bool kernel_sampled;
	struct sift_arena arena;

	struct sift_recent_range recent_ranges[SIFT_RECENT_RANGES];
	struct sift_recent recent[1 << SIFT_RECENT_BITS];
};

/* Frees the spaces, the binaries and their files: all that a resolver has which has located nothing. */
void sift_resolver_free_mappings(struct sift_resolver *resolver);

/* The entry of a location, which is made now if that is transient. NULL when out of memory. */
struct sift_location_entry *sift_resolver_entry(struct sift_resolver *resolver,
                                                const struct sift_location *location);

/* NULL unless it is in a function of JIT code, where none is transient. */
static inline struct sift_jit_function *sift_jit_function_at(const struct sift_location *location)
{
	return location->index == SIFT_TRANSIENT_INDEX
	               ? NULL
	               : sift_container(location, struct sift_location_entry, location)->function;
}

static inline uint32_t sift_space_index(const struct sift_task *task)
{
	return (task->leader ? task->leader : task)->slot;
}

static inline const struct sift_space *sift_user_space(const struct sift_resolver *resolver,
                                                       const struct sift_task *task)
{
	static const struct sift_space empty;

	return task && sift_space_index(task) < resolver->spaces.len
	               ? &resolver->spaces.at[sift_space_index(task)]
	               : &empty;
}

/* A new symbol with a copy of @name. NULL when out of memory. */
struct sift_symbol *sift_resolver_add_symbol(struct sift_resolver *resolver, struct sift_symbol model,
                                             struct sift_text name, const char *suffix);
