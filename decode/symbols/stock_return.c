/* What goes back to the stock, and what the stock lets go. */
#include "decode/symbols/lines.h"
#include "decode/symbols/state.h"
#include "decode/symbols/stock.h"

/* An item that so many resolvers in a row had no use for is freed, or a thousand builds would all stay. */
#define MOST_UNUSED 8

static void discard(struct sift_stocked *stocked)
{
	if (stocked->has_lines)
		sift_lines_close(stocked->lines);
	for (size_t i = 0; i < SIFT_COUNT(stocked->images); i++)
		sift_image_close(&stocked->images[i]);
	sift_symtab_free(&stocked->table);
	sift_symtab_free(&stocked->stubs);
	sift_kallsyms_free(&stocked->kallsyms);
	sift_arena_free(&stocked->arena);
	sift_free(stocked);
}

/* Call it with the lock held. */
static void put_back(struct sift_stock *stock, struct sift_stocked *stocked)
{
	stocked->last_used = stock->returns;
	if (!sift_vec_push(&stock->idle, stocked))
		discard(stocked);
}

/* DWARF that needs other files was read with those that one recording's search found. */
static void keep_lines(struct sift_stocked *stocked, struct sift_binary *binary)
{
	stocked->has_lines = binary->files.debug == stocked->files.debug && !binary->dwarf_lack &&
	                     sift_lines_stand_alone(binary->lines);
	if (stocked->has_lines) {
		sift_map_free(&binary->lines->inlined);
	} else {
		sift_lines_close(binary->lines);
		memset(binary->lines, 0, sizeof *binary->lines);
	}
	binary->lines = NULL;
}

static void return_binary(struct sift_stock *stock, struct sift_binary *binary, bool is_sound)
{
	struct sift_stocked *stocked = binary->stocked;

	if (binary->lines)
		keep_lines(stocked, binary);
	stocked->table = binary->table;
	stocked->stubs = binary->stubs;
	stocked->go = binary->go;
	binary->table = binary->stubs = (struct sift_symtab){ 0 };
	if (is_sound && stocked->is_loaded)
		put_back(stock, stocked);
	else
		discard(stocked);
}

static void return_kallsyms(struct sift_stock *stock, struct sift_kallsyms *kallsyms)
{
	struct sift_stocked *stocked =
		kallsyms->source && kallsyms->contents.len ? sift_zalloc(1, sizeof *stocked) : NULL;

	if (!stocked)
		return;
	if (kallsyms->table.entries.len) {
		kallsyms->earlier = kallsyms->table;
		kallsyms->table = (struct sift_symtab){ 0 };
	}
	stocked->key.source = kallsyms->source;
	stocked->kallsyms = *kallsyms;
	*kallsyms = (struct sift_kallsyms){ 0 };
	put_back(stock, stocked);
}

void sift_stock_return(struct sift_resolver *resolver, bool is_sound)
{
	struct sift_stock *stock = resolver->finder.options.stock;
	size_t kept = 0;

	if (!stock)
		return;
	pthread_mutex_lock(&stock->lock);
	/* One that loaded nothing says nothing of what is still of use. */
	stock->returns += resolver->symbols.len > 0;
	sift_vec_each(binary, &resolver->catalog.binaries)
		if ((*binary)->stocked)
			return_binary(stock, *binary, is_sound);
	if (is_sound)
		return_kallsyms(stock, &resolver->kernel.kallsyms);
	sift_vec_each(stocked, &stock->idle) {
		if (stock->returns - (*stocked)->last_used > MOST_UNUSED)
			discard(*stocked);
		else
			stock->idle.at[kept++] = *stocked;
	}
	stock->idle.len = kept;
	pthread_mutex_unlock(&stock->lock);
}

void sift_stock_free(struct sift_stock *stock)
{
	sift_vec_each(stocked, &stock->idle)
		discard(*stocked);
	sift_vec_free(&stock->idle);
	sift_path_index_free(&stock->path_index);
}
