#include "decode/symbols/stock.h"

/* NULL if none is idle. */
static struct sift_stocked *take(struct sift_stock *stock, const struct sift_stock_key *key)
{
	struct sift_stocked *found = NULL;

	pthread_mutex_lock(&stock->lock);
	for (size_t i = stock->idle.len; !found && i--;) {
		if (memcmp(&stock->idle.at[i]->key, key, sizeof *key) != 0)
			continue;
		found = stock->idle.at[i];
		stock->idle.at[i] = stock->idle.at[--stock->idle.len];
	}
	pthread_mutex_unlock(&stock->lock);
	return found;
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

static void forget_symbols(struct sift_symtab *table)
{
	sift_vec_each(entry, &table->entries)
		entry->symbol = 0;
}

bool sift_stock_take(const struct sift_symbol_options *options, struct sift_binary *binary, uint64_t variant)
{
	struct sift_stock_key key = { .variant = variant };
	struct sift_stocked *stocked;

	if (!options->stock || !make_key(&key, binary))
		return true;
	if (!(stocked = take(options->stock, &key))) {
		if (!(stocked = sift_zalloc(1, sizeof *stocked)))
			return false;
		stocked->key = key;
		take_over_images(stocked, &binary->files);
	}
	binary->stocked = stocked;
	binary->files.code = stocked->files.code;
	binary->files.symbols = stocked->files.symbols;
	binary->files.debug = stocked->files.debug;
	binary->table = stocked->table;
	binary->stubs = stocked->stubs;
	binary->go = stocked->go;
	stocked->table = stocked->stubs = (struct sift_symtab){ 0 };
	forget_symbols(&binary->table);
	forget_symbols(&binary->stubs);
	return true;
}

void sift_stock_take_kallsyms(const struct sift_symbol_options *options, const char *path,
                              struct sift_kallsyms *kallsyms)
{
	struct sift_stock_key key = { .source = sift_hash_bytes(path, strlen(path)) };
	struct sift_stocked *stocked = options->stock ? take(options->stock, &key) : NULL;

	if (stocked) {
		*kallsyms = stocked->kallsyms;
		forget_symbols(&kallsyms->earlier);
		sift_free(stocked);
	}
	kallsyms->source = options->stock ? key.source : 0;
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
