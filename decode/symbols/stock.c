#include "decode/symbols/stock.h"

/* Call these two with the stock's lock held. They give NULL when out of memory. */

static struct sift_shelf *shelf_for(struct sift_stock *stock, const struct sift_stock_key *key)
{
	struct sift_shelf *shelf;

	sift_vec_each(known, &stock->shelves)
		if (!memcmp(&(*known)->key, key, sizeof *key))
			return *known;
	if (!sift_vec_reserve(&stock->shelves, stock->shelves.len + 1) ||
	    !(shelf = sift_zalloc(1, sizeof *shelf)))
		return NULL;
	shelf->key = *key;
	return stock->shelves.at[stock->shelves.len++] = shelf;
}

static struct sift_stocked *idle_on(struct sift_shelf *shelf)
{
	struct sift_stocked *stocked;

	sift_vec_each(known, &shelf->stocked)
		if (!(*known)->is_lent)
			return *known;
	if (!sift_vec_reserve(&shelf->stocked, shelf->stocked.len + 1) ||
	    !(stocked = sift_zalloc(1, sizeof *stocked)))
		return NULL;
	stocked->shelf = shelf;
	return shelf->stocked.at[shelf->stocked.len++] = stocked;
}

/* NULL when out of memory. */
static struct sift_stocked *borrow(struct sift_stock *stock, const struct sift_stock_key *key)
{
	struct sift_stocked *stocked = NULL;
	struct sift_shelf *shelf;

	pthread_mutex_lock(&stock->lock);
	if ((shelf = shelf_for(stock, key)) && (stocked = idle_on(shelf))) {
		shelf->last_used = stock->returns;
		stocked->is_lent = true;
	}
	pthread_mutex_unlock(&stock->lock);
	return stocked;
}

/* Waits for any other that is loading. If it gives false, the caller has the turn, and holds `loading`. */
static bool await_load(struct sift_shelf *shelf)
{
	pthread_mutex_lock(&shelf->loading);
	if (!shelf->is_loaded)
		return false;
	pthread_mutex_unlock(&shelf->loading);
	return true;
}

/* False if nothing tells the files from others. */
static bool make_key(struct sift_stock_key *key, const struct sift_binary *binary)
{
	const struct sift_image *images[] = { binary->files.code, binary->files.symbols,
		                              binary->files.debug };
	const struct sift_image *layout = sift_files_layout(&binary->files);

	if (!layout || (!layout->build_id.len && !layout->path))
		return false;
	key->source = layout->build_id.len ? sift_hash_bytes(layout->build_id.at, layout->build_id.len)
	                                   : sift_hash_bytes(layout->path, strlen(layout->path));
	/* Without its code, a file's segments follow from where it was mapped. */
	key->variant = sift_hash_mix(key->variant, binary->files.code ? 0 : binary->base);
	for (size_t i = 0; i < SIFT_COUNT(images); i++) {
		struct timespec modified = images[i] ? images[i]->contents.modified : (struct timespec){ 0 };

		key->files[i].len = images[i] ? images[i]->contents.len : 0;
		key->files[i].modified_ns =
			layout->build_id.len ? 0 : modified.tv_sec * SIFT_SECOND + modified.tv_nsec;
	}
	return true;
}

/* The finder is left with closed images. */
static void take_over_images(struct sift_stocked *stocked, const struct sift_files *files)
{
	struct sift_image *found[] = { files->code, files->symbols, files->debug };
	struct sift_image **kept[] = { &stocked->files.code, &stocked->files.symbols, &stocked->files.debug };

	for (size_t i = 0; i < SIFT_COUNT(found); i++) {
		size_t first = 0;

		while (found[first] != found[i])
			first++;
		*kept[i] = found[i] ? &stocked->images[first] : NULL;
		if (found[i] && first == i) {
			stocked->images[i] = *found[i];
			*found[i] = (struct sift_image){ 0 };
		}
	}
}

/* In place of whatever *@to has. False when out of memory. */
static bool copy_table(struct sift_symtab *to, const struct sift_symtab *from)
{
	if (!sift_vec_reserve(&to->entries, from->entries.len) ||
	    !sift_vec_reserve(&to->before, from->before.len))
		return false;
	to->entries.len = from->entries.len;
	to->before.len = from->before.len;
	to->bucket_bits = from->bucket_bits;
	if (from->entries.len)
		memcpy(to->entries.at, from->entries.at, from->entries.len * sizeof *from->entries.at);
	if (from->before.len)
		memcpy(to->before.at, from->before.at, from->before.len * sizeof *from->before.at);
	return true;
}

/* Fills the empty *@to. False when out of memory. */
static bool lend_table(struct sift_stocked *stocked, struct sift_symtab *to, const struct sift_symtab *from)
{
	*to = stocked->room;
	stocked->room = (struct sift_symtab){ 0 };
	return copy_table(to, from);
}

int sift_stock_take(const struct sift_symbol_options *options, struct sift_binary *binary, uint64_t variant)
{
	struct sift_stock_key key = { .variant = variant };
	struct sift_stocked *stocked;
	struct sift_shelf *shelf;

	if (!options->stock || !make_key(&key, binary))
		return 0;
	if (!(stocked = borrow(options->stock, &key)))
		return -1;
	shelf = stocked->shelf;
	if (!sift_files_layout(&stocked->files))
		take_over_images(stocked, &binary->files);
	binary->stocked = stocked;
	binary->files.code = stocked->files.code;
	binary->files.symbols = stocked->files.symbols;
	binary->files.debug = stocked->files.debug;
	if (!await_load(shelf))
		return 0;
	binary->go = shelf->go;
	return lend_table(stocked, &binary->table, &shelf->table) && copy_table(&binary->stubs, &shelf->stubs)
	               ? 1
	               : -1;
}

bool sift_stock_keep(struct sift_binary *binary, bool is_loaded)
{
	struct sift_shelf *shelf = binary->stocked ? binary->stocked->shelf : NULL;

	if (!shelf)
		return is_loaded;
	is_loaded = is_loaded && copy_table(&shelf->table, &binary->table) &&
	            copy_table(&shelf->stubs, &binary->stubs);
	shelf->go = binary->go;
	shelf->is_loaded = is_loaded;
	pthread_mutex_unlock(&shelf->loading);
	return is_loaded;
}

bool sift_stock_take_kallsyms(const struct sift_symbol_options *options, const char *path,
                              struct sift_kallsyms *kallsyms)
{
	struct sift_stock_key key = { .source = sift_hash_bytes(path, strlen(path)) };

	kallsyms->stocked = options->stock ? borrow(options->stock, &key) : NULL;
	if (!kallsyms->stocked || !await_load(kallsyms->stocked->shelf))
		return false;
	kallsyms->contents = kallsyms->stocked->shelf->kallsyms.contents;
	return true;
}

int sift_stock_keep_kallsyms(struct sift_kallsyms *kallsyms, int rc)
{
	struct sift_stocked *stocked = kallsyms->stocked;
	bool is_loaded = rc >= 0 && kallsyms->contents.len;

	if (!stocked)
		return rc;
	stocked->shelf->is_loaded = is_loaded;
	if (is_loaded)
		stocked->shelf->kallsyms.contents = kallsyms->contents;
	pthread_mutex_unlock(&stocked->shelf->loading);
	if (!is_loaded) {
		kallsyms->stocked = NULL;
		stocked->is_lent = false;
	}
	return rc;
}

bool sift_stock_parse_kallsyms(struct sift_kallsyms *kallsyms, const char *anchor_name)
{
	uint64_t anchor_hash = sift_hash_bytes(anchor_name, strlen(anchor_name));
	struct sift_shelf *shelf = kallsyms->stocked ? kallsyms->stocked->shelf : NULL;
	bool ok = true, fits;

	if (!shelf)
		return sift_kallsyms_parse(kallsyms, anchor_name);
	pthread_mutex_lock(&shelf->loading);
	if (!shelf->kallsyms.table.entries.len) {
		shelf->anchor_hash = anchor_hash;
		if (!(ok = sift_kallsyms_parse(&shelf->kallsyms, anchor_name)))
			sift_symtab_free(&shelf->kallsyms.table);
	}
	fits = shelf->kallsyms.table.entries.len && shelf->anchor_hash == anchor_hash;
	pthread_mutex_unlock(&shelf->loading);
	if (!fits)
		return ok && sift_kallsyms_parse(kallsyms, anchor_name);
	kallsyms->start = shelf->kallsyms.start;
	kallsyms->end = shelf->kallsyms.end;
	kallsyms->anchor = shelf->kallsyms.anchor;
	return lend_table(kallsyms->stocked, &kallsyms->table, &shelf->kallsyms.table);
}

void sift_stocked_return(struct sift_stocked *stocked, struct sift_symtab *table)
{
	if (!stocked->room.entries.cap) {
		sift_symtab_free(&stocked->room);
		stocked->room = *table;
		*table = (struct sift_symtab){ 0 };
	}
	stocked->is_lent = false;
}

bool sift_stock_index_paths(const struct sift_symbol_options *options, struct sift_path_index *index)
{
	struct sift_stock *stock = options->stock;
	bool ok;

	pthread_mutex_lock(&stock->lock);
	if (stock->paths == SIFT_PATHS_UNREAD)
		stock->paths = sift_path_index_fill(&stock->path_index, options->paths, options->path_count,
		                                    options->reading)
		                       ? SIFT_PATHS_INDEXED
		                       : SIFT_PATHS_FAILED;
	*index = stock->path_index;
	ok = stock->paths == SIFT_PATHS_INDEXED;
	pthread_mutex_unlock(&stock->lock);
	return ok;
}
