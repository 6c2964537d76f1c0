/* What goes back to the stock, and what the stock lets go. */
#include "decode/symbols/lines.h"
#include "decode/symbols/state.h"
#include "decode/symbols/stock.h"

/*
 * A shelf is stale once so many resolvers in a row had no use for it. Stale ones stay up to a total size, for
 * a fleet whose programs take turns; but not all, or a thousand builds would.
 */
#define MOST_UNUSED 8
#define MOST_STALE_BYTES (64 * SIFT_MIB)
/* What libelf and libdw allocate for even the smallest file. */
#define LEAST_BYTES (256 * SIFT_KIB)

static void discard(struct sift_shelf *shelf)
{
	sift_vec_each(each, &shelf->stocked) {
		struct sift_stocked *stocked = *each;

		if (stocked->has_lines)
			sift_lines_close(stocked->lines);
		for (size_t i = 0; i < SIFT_COUNT(stocked->images); i++)
			sift_image_close(&stocked->images[i]);
		sift_symtab_free(&stocked->room);
		sift_arena_free(&stocked->arena);
		sift_free(stocked);
	}
	sift_vec_free(&shelf->stocked);
	sift_symtab_free(&shelf->table);
	sift_symtab_free(&shelf->stubs);
	sift_kallsyms_free(&shelf->kallsyms);
	sift_free(shelf);
}

static size_t size_of(const struct sift_shelf *shelf)
{
	size_t entries = shelf->table.entries.len + shelf->kallsyms.table.entries.len;
	size_t size = LEAST_BYTES + shelf->kallsyms.contents.len + entries * sizeof(struct sift_symtab_entry);

	sift_vec_each(stocked, &shelf->stocked) {
		size += (*stocked)->room.entries.len * sizeof(struct sift_symtab_entry);
		for (size_t i = 0; i < SIFT_COUNT((*stocked)->images); i++) {
			size += (*stocked)->images[i].contents.len;
			sift_vec_each(section, &(*stocked)->images[i].unpacked)
				size += section->len;
		}
	}
	return size;
}

static bool is_stale(const struct sift_stock *stock, const struct sift_shelf *shelf)
{
	sift_vec_each(stocked, &shelf->stocked)
		if ((*stocked)->is_lent)
			return false;
	return stock->returns - shelf->last_used > MOST_UNUSED;
}

/* The one to let go next, or NULL. */
static struct sift_shelf **find_surplus(const struct sift_stock *stock)
{
	struct sift_shelf **oldest = NULL;
	size_t size = 0;

	sift_vec_each(shelf, &stock->shelves) {
		if (!is_stale(stock, *shelf))
			continue;
		size += size_of(*shelf);
		if (!oldest || (*shelf)->last_used < (*oldest)->last_used)
			oldest = shelf;
	}
	return size > MOST_STALE_BYTES ? oldest : NULL;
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

static void return_binary(struct sift_binary *binary, bool is_sound)
{
	struct sift_stocked *stocked = binary->stocked;

	if (binary->lines)
		keep_lines(stocked, binary);
	/* What may be half made is not lent again. It stays, since the shelf's names may be in it. */
	if (is_sound)
		sift_stocked_return(stocked, &binary->table);
}

void sift_stock_return(struct sift_resolver *resolver, bool is_sound)
{
	struct sift_stock *stock = resolver->finder.options.stock;
	struct sift_shelf **surplus;

	if (!stock)
		return;
	pthread_mutex_lock(&stock->lock);
	/* One that loaded nothing says nothing of what is still of use. */
	stock->returns += resolver->symbols.len > 0;
	sift_vec_each(binary, &resolver->catalog.binaries)
		if ((*binary)->stocked)
			return_binary(*binary, is_sound);
	while ((surplus = find_surplus(stock))) {
		discard(*surplus);
		*surplus = stock->shelves.at[--stock->shelves.len];
	}
	pthread_mutex_unlock(&stock->lock);
}

void sift_stock_free(struct sift_stock *stock)
{
	sift_vec_each(shelf, &stock->shelves)
		discard(*shelf);
	sift_vec_free(&stock->shelves);
	sift_path_index_free(&stock->path_index);
}
