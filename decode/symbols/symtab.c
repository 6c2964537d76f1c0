#include "decode/symbols/symtab.h"

#include <elf.h>

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
/* How many symbols may lie within another, whose later part is still found. */
#define MOST_NESTED 32

static void sort_by_digit(const struct sift_symtab_entry *from, struct sift_symtab_entry *to, size_t count,
                          unsigned shift)
{
	uint32_t next[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

bool sift_symtab_sort(struct sift_symtab *table)
{
	struct sift_symtab_entry *from = table->entries.at, *to;
	size_t count = table->entries.len;
	uint64_t varying = 0;
	bool in_order = true;

	for (size_t i = 1; i < count; i++) {
		varying |= from[i].start ^ from[0].start;
		in_order &= from[i].start >= from[i - 1].start;
	}
	if (in_order)
		return true;
	to = sift_alloc(count, sizeof *to);
	if (!to)
		return false;
	while (varying) {
		unsigned shift = __builtin_ctzll(varying);

		sort_by_digit(from, to, count, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		table->entries.at = to;
		to = from;
		from = table->entries.at;
	}
	table->entries.cap = count;
	sift_free(to);
	return true;
}

/* To end where they do in perf, the symbols of .symtab take no notice of those of .dynsym. */
static void fill_gaps(struct sift_symtab *table)
{
	const struct sift_symtab_entry *next = NULL, *next_static = NULL;

	for (size_t i = table->entries.len; i--;) {
		struct sift_symtab_entry *entry = &table->entries.at[i];
		const struct sift_symtab_entry *bound =
			entry->origin == SIFT_FROM_SYMTAB ? next_static : next;

		if (entry->end == entry->start)
			entry->end = bound ? bound->start : sift_last_symbol_end(entry->start);
		next = entry;
		if (entry->origin == SIFT_FROM_SYMTAB)
			next_static = entry;
	}
}

static uint64_t bucket_of(const struct sift_symtab *table, uint64_t address)
{
	return (address - table->entries.at[0].start) >> table->bucket_bits;
}

bool sift_symtab_index(struct sift_symtab *table)
{
	size_t count = table->entries.len;
	uint64_t reach = 0;

	if (!count)
		return true;
	while (bucket_of(table, table->entries.at[count - 1].start) >= count)
		table->bucket_bits++;
	if (!sift_vec_extend(&table->before, bucket_of(table, table->entries.at[count - 1].start) + 2))
		return false;
	sift_vec_each(entry, &table->entries) {
		table->before.at[bucket_of(table, entry->start) + 1]++;
		entry->outermost = entry->end >= reach;
		reach = sift_max(reach, entry->end);
	}
	for (size_t i = 1; i < table->before.len; i++)
		table->before.at[i] += table->before.at[i - 1];
	return true;
}

bool sift_symtab_finish(struct sift_symtab *table)
{
	if (!sift_symtab_sort(table))
		return false;
	fill_gaps(table);
	return sift_symtab_index(table);
}

void sift_symtab_free(struct sift_symtab *table)
{
	sift_vec_free(&table->entries);
	sift_vec_free(&table->before);
}

static unsigned rank(const struct sift_symtab_entry *entry)
{
	return (entry->end > entry->start) << 2 | (entry->binding != STB_WEAK) << 1 |
	       (entry->binding == STB_GLOBAL);
}

/* Fewer leading underscores are better, and then a longer name. */
static int64_t name_rank(const struct sift_symtab_entry *entry, struct sift_demangler *demangler)
{
	const char *name = sift_demangle(demangler, entry->name);

	return (int64_t)strlen(name) - ((int64_t)strspn(name, "_") << 32);
}

static bool is_better(const struct sift_symtab_entry *a, const struct sift_symtab_entry *b,
                      struct sift_demangler *demangler)
{
	if (rank(a) != rank(b))
		return rank(a) > rank(b);
	return a->origin != SIFT_FROM_KALLSYMS && name_rank(a, demangler) > name_rank(b, demangler);
}

/* How many entries start at or before @address. */
static inline size_t count_up_to(const struct sift_symtab *table, uint64_t address)
{
	size_t low = 0, high = table->entries.len;

	if (!high || address < table->entries.at[0].start)
		return 0;
	/* So it is with nearly every address in a table of PLT stubs. */
	if (address >= table->entries.at[high - 1].start)
		return high;
	if (table->before.len) {
		uint64_t bucket = bucket_of(table, address);

		low = table->before.at[bucket];
		high = table->before.at[bucket + 1];
	}
	/* Without a branch on the comparison, which is a coin toss. */
	for (size_t left = high - low; left; left /= 2)
		low += (left - left / 2) & -(size_t)(table->entries.at[low + left / 2].start <= address);
	return low;
}

/* The best of the entries that start where @last, the last of them, does. */
static struct sift_symtab_entry *best_alias(const struct sift_symtab *table, struct sift_symtab_entry *last,
                                            struct sift_demangler *demangler)
{
	struct sift_symtab_entry *best = last;

	while (!best->chosen && best > table->entries.at && best[-1].start == last->start)
		best--;
	if (best->chosen)
		return best;
	for (struct sift_symtab_entry *alias = best + 1; alias <= last; alias++)
		if (is_better(alias, best, demangler))
			best = alias;
	best->chosen = true;
	return best;
}

static bool covers(const struct sift_symtab_entry *entry, uint64_t address)
{
	return address < entry->end || address == entry->start;
}

struct sift_symtab_entry *sift_symtab_find(const struct sift_symtab *table, uint64_t address,
                                           struct sift_demangler *demangler)
{
	size_t count = count_up_to(table, address);
	struct sift_symtab_entry *last_alias = NULL;

	for (size_t back = 1; back <= sift_min(count, MOST_NESTED); back++) {
		struct sift_symtab_entry *entry = &table->entries.at[count - back];

		if (!last_alias || last_alias->start != entry->start)
			last_alias = entry;
		if (covers(entry, address)) {
			entry = best_alias(table, last_alias, demangler);
			if (covers(entry, address))
				return entry;
		} else if (entry->outermost) {
			break;
		}
	}
	return NULL;
}
