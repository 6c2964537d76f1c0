/*
 * What many resolvers load, kept from one to the next: a binary's symbols and DWARF, the kernel's symbols,
 * and the index of --symbol-path. Each resolver still finds its own files, so what it names does not depend
 * on those before it. It borrows an item whole, so one is loaded again only for resolvers that are open at
 * the same time.
 */
#pragma once

#include "decode/symbols/finder.h"
#include "decode/symbols/kallsyms.h"

/* What was loaded of a binary's files, or of a list of the kernel's symbols. */
struct sift_stocked {
	/* It has no padding. */
	struct sift_stock_key {
		uint64_t source; /* a hash of the build id; or else of the path */
		uint64_t variant;
		struct {
			uint64_t len, modified_ns;
		} files[3];
	} key;
	uint64_t last_used; /* the stock's `returns` by then */

	struct sift_image images[3];
	struct sift_files files; /* among those */
	struct sift_symtab table, stubs;
	struct sift_pclntab *go;
	struct sift_lines *lines; /* NULL until a resolver wants them; all zeros unless it `has_lines` */
	bool is_loaded, has_lines;
	struct sift_kallsyms kallsyms;
	struct sift_arena arena;
};

/* All zeros is empty. Any thread may use it. */
struct sift_stock {
	pthread_mutex_t lock;
	SIFT_VEC(struct sift_stocked *) idle;
	uint64_t returns; /* how many resolvers have given back what they had */
	struct sift_path_index path_index;
	enum {
		SIFT_PATHS_UNREAD,
		SIFT_PATHS_INDEXED,
		SIFT_PATHS_FAILED,
	} paths;
};

/* These do nothing if the options have no stock. They give false when out of memory. */

/*
 * Once its files are found: sets the binary's `stocked`, if they can be told from others. If that
 * `is_loaded`, the binary has its tables now. @variant stands for whatever else those depend on.
 */
bool sift_stock_take(const struct sift_symbol_options *options, struct sift_binary *binary, uint64_t variant);
/* Fills the empty @kallsyms if the file at @path has been read before. If not, the caller reads it. */
void sift_stock_take_kallsyms(const struct sift_symbol_options *options, const char *path,
                              struct sift_kallsyms *kallsyms);
/* Makes *@index a copy of the stock's, which is not to be freed. */
bool sift_stock_index_paths(const struct sift_symbol_options *options, struct sift_path_index *index);

/* These are in stock_return.c, since they need libdw. */

/* Takes back what a resolver has borrowed or loaded. That is not @is_sound if it ran out of memory. */
void sift_stock_return(struct sift_resolver *resolver, bool is_sound);
void sift_stock_free(struct sift_stock *stock);
