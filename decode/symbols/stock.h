/*
 * What many resolvers load, kept from one to the next: a binary's symbols and DWARF, the kernel's symbols,
 * and the index of --symbol-path. Each resolver still finds its own files, so what it names does not depend
 * on those before it.
 *
 * Symbols are loaded once, and each resolver gets a copy of the tables, since it writes to them. Handles of
 * libelf and libdw serve one thread at a time, so a binary has as many of those as have been in use at once.
 */
#pragma once

#include <stdatomic.h>

#include "decode/symbols/finder.h"
#include "decode/symbols/kallsyms.h"

/* What one resolver borrows at a time. */
struct sift_stocked {
	struct sift_shelf *shelf;
	struct sift_image images[3];
	struct sift_files files;  /* among those */
	struct sift_lines *lines; /* NULL until a resolver wants them; all zeros unless it `has_lines` */
	bool has_lines;
	struct sift_symtab
		room; /* for the next copy of the table, since fresh pages cost more than copying */
	struct sift_arena arena;
	atomic_bool is_lent;
};

/* All that the stock has of one binary, or of one list of the kernel's symbols. */
struct sift_shelf {
	/* It has no padding. */
	struct sift_stock_key {
		uint64_t source; /* a hash of the build id; or else of the path */
		uint64_t variant;
		struct {
			uint64_t len, modified_ns;
		} files[3];
	} key;
	uint64_t last_used; /* the stock's `returns` by then */
	SIFT_VEC(struct sift_stocked *) stocked;

	pthread_mutex_t loading; /* guards the rest, each of which is set once */
	bool is_loaded;
	struct sift_symtab table, stubs; /* their names are in one of `stocked` */
	struct sift_pclntab *go;         /* and so is this */
	struct sift_kallsyms kallsyms;
	uint64_t anchor_hash; /* of the name with which that was parsed */
};

/* All zeros is empty. Any thread may use it. */
struct sift_stock {
	pthread_mutex_t lock;
	SIFT_VEC(struct sift_shelf *) shelves;
	uint64_t returns; /* how many resolvers have given back what they had */
	struct sift_path_index path_index;
	enum {
		SIFT_PATHS_UNREAD,
		SIFT_PATHS_INDEXED,
		SIFT_PATHS_FAILED,
	} paths;
};

/* These work without a stock too. Whoever is told to load must call the matching _keep(): others wait for it.
 */

/*
 * Once its files are found: sets the binary's `stocked`, if they can be told from others. Returns 1 if it has
 * its tables now, 0 if the caller is to load them, or -1 when out of memory. @variant stands for whatever
 * else those depend on.
 */
int sift_stock_take(const struct sift_symbol_options *options, struct sift_binary *binary, uint64_t variant);
/* False unless it @is_loaded, or when out of memory. */
bool sift_stock_keep(struct sift_binary *binary, bool is_loaded);

/* Lends the empty @kallsyms the contents of the file at @path. False if the caller is to read them. */
bool sift_stock_take_kallsyms(const struct sift_symbol_options *options, const char *path,
                              struct sift_kallsyms *kallsyms);
/* @rc is that of reading them, which is negative on failure. Returns it. */
int sift_stock_keep_kallsyms(struct sift_kallsyms *kallsyms, int rc);
/* As sift_kallsyms_parse(). */
bool sift_stock_parse_kallsyms(struct sift_kallsyms *kallsyms, const char *anchor_name);

/* Ends a loan. It may take the memory of the borrower's @table, which is then empty. */
void sift_stocked_return(struct sift_stocked *stocked, struct sift_symtab *table);

/* Makes *@index a copy of the stock's, which is not to be freed. False when out of memory. */
bool sift_stock_index_paths(const struct sift_symbol_options *options, struct sift_path_index *index);

/* These are in stock_return.c, since they need libdw. */

/* Takes back what a resolver has borrowed. That is not @is_sound if it ran out of memory. */
void sift_stock_return(struct sift_resolver *resolver, bool is_sound);
void sift_stock_free(struct sift_stock *stock);
