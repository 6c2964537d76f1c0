#include "decode/symbols/stocked_symbols.h"

#include "decode/symbols/elf_symbols.h"
#include "decode/symbols/go.h"
#include "decode/symbols/plt.h"

/* Of a binary, or of kallsyms. Once it is loaded, only the spares change. */
struct stocked_symbols {
	struct sift_stocked stocked;
	struct sift_symtab table, stubs;
	struct sift_pclntab *go;
	uint64_t start, end, anchor;         /* as in struct sift_kallsyms */
	SIFT_VEC(struct sift_symtab) spares; /* room for copies, since fresh pages cost more than copying */
	struct sift_arena arena;
};

struct sift_table_copy {
	struct stocked_symbols *of;
	struct sift_symtab *table;
};

static void free_symbols(void *item)
{
	struct stocked_symbols *symbols = item;

	sift_symtab_free(&symbols->table);
	sift_symtab_free(&symbols->stubs);
	sift_vec_each(spare, &symbols->spares)
		sift_symtab_free(spare);
	sift_vec_free(&symbols->spares);
	sift_arena_free(&symbols->arena);
}

/* In place of whatever *@to has. */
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

/* Unlocks @symbols, and copies their table to the empty *@to. */
static bool give_copy(struct sift_finder *finder, struct stocked_symbols *symbols, struct sift_symtab *to)
{
	bool is_loaded = symbols->stocked.is_loaded;

	if (symbols->spares.len)
		*to = symbols->spares.at[--symbols->spares.len];
	/* The table, and one spare. */
	symbols->stocked.bytes = 2 * symbols->table.entries.len * sizeof *to->entries.at;
	sift_stocked_unlock(&symbols->stocked);
	return is_loaded && copy_table(to, &symbols->table) &&
	       sift_vec_push(&finder->copies, (struct sift_table_copy){ symbols, to });
}

void sift_symbols_give_back(struct sift_finder *finder)
{
	sift_vec_each(copy, &finder->copies) {
		sift_stocked_lock(&copy->of->stocked);
		if (copy->table->entries.cap && sift_vec_push(&copy->of->spares, *copy->table))
			*copy->table = (struct sift_symtab){ 0 };
		sift_stocked_unlock(&copy->of->stocked);
	}
	sift_vec_free(&finder->copies);
}

static bool load_binary(struct sift_binary *binary, struct sift_demangler *demangler,
                        struct sift_arena *arena)
{
	if (binary->dso.is_kernel)
		return sift_elf_symbols_load(binary);
	return sift_go_load(binary, arena) && sift_elf_symbols_load(binary) &&
	       sift_plt_load(binary, demangler, arena);
}

static bool stock_binary(struct stocked_symbols *symbols, struct sift_binary binary,
                         struct sift_demangler *demangler)
{
	bool ok = load_binary(&binary, demangler, &symbols->arena) &&
	          sift_image_hold(binary.files.code, &symbols->stocked.needs) &&
	          sift_image_hold(binary.files.symbols, &symbols->stocked.needs);

	symbols->table = binary.table;
	symbols->stubs = binary.stubs;
	symbols->go = binary.go;
	if (!ok)
		free_symbols(symbols);
	return ok;
}

static uint64_t binary_key(const struct sift_binary *binary)
{
	const struct sift_files *files = &binary->files;
	/* Without its code, a file's segments follow from where it was mapped. */
	uint64_t base = !files->code && binary->has_base ? binary->base : 0;

	return sift_stock_key("symbols", sift_image_key(files->code), sift_image_key(files->symbols),
	                      files->symbols_are_partial, binary->kind, binary->elf_bias, base);
}

bool sift_symbols_load_once(struct sift_finder *finder, struct sift_binary *binary,
                            struct sift_demangler *demangler)
{
	struct stocked_symbols *symbols;

	if (!binary->files.code && !binary->files.symbols)
		return true;
	if (!finder->options.reading.stock)
		return load_binary(binary, demangler, &finder->arena);
	symbols = sift_finder_take(finder, binary_key(binary), sizeof *symbols, free_symbols);
	if (!symbols)
		return false;
	if (!symbols->stocked.is_loaded)
		symbols->stocked.is_loaded = stock_binary(symbols, *binary, demangler);
	if (!give_copy(finder, symbols, &binary->table))
		return false;
	binary->go = symbols->go;
	return copy_table(&binary->stubs, &symbols->stubs);
}

static bool stock_kallsyms(struct stocked_symbols *symbols, struct sift_kallsyms kallsyms,
                           const char *anchor_name)
{
	bool ok = sift_kallsyms_parse(&kallsyms, anchor_name) &&
	          sift_holds_add(&symbols->stocked.needs, &kallsyms.contents.owner->stocked);

	symbols->table = kallsyms.table;
	symbols->start = kallsyms.start;
	symbols->end = kallsyms.end;
	symbols->anchor = kallsyms.anchor;
	if (!ok)
		free_symbols(symbols);
	return ok;
}

bool sift_kallsyms_parse_once(struct sift_finder *finder, struct sift_kallsyms *kallsyms,
                              const char *anchor_name)
{
	struct stocked_symbols *symbols;
	uint64_t key;

	if (!finder->options.reading.stock || !kallsyms->contents.len)
		return sift_kallsyms_parse(kallsyms, anchor_name);
	key = sift_stock_key("kallsyms", kallsyms->contents.owner->stocked.key,
	                     sift_hash_bytes(anchor_name, strlen(anchor_name)));
	symbols = sift_finder_take(finder, key, sizeof *symbols, free_symbols);
	if (!symbols)
		return false;
	if (!symbols->stocked.is_loaded)
		symbols->stocked.is_loaded = stock_kallsyms(symbols, *kallsyms, anchor_name);
	if (!give_copy(finder, symbols, &kallsyms->table))
		return false;
	kallsyms->start = symbols->start;
	kallsyms->end = symbols->end;
	kallsyms->anchor = symbols->anchor;
	return true;
}
