/*
 * The symbols of one binary, by address. To load one costs little more than to sort it: names stay in their
 * file, and aliases are demangled and compared only when an address asks for them. All zeros is empty.
 */
#pragma once

#include "decode/symbols/demangle.h"

enum sift_symbol_origin {
	SIFT_FROM_SYMTAB,
	SIFT_FROM_DYNSYM,
	SIFT_FROM_PLT, /* its name lacks the "@plt" */
	SIFT_FROM_KALLSYMS,
};

struct sift_symtab_entry {
	uint64_t start, end;
	const char *name; /* one from kallsyms ends with its line, and any other with a NUL */
	uint32_t symbol;  /* for the table's user: 0 until it has been returned */
	uint8_t binding, origin;
	bool in_module : 1; /* kallsyms names one after it */
	bool chosen : 1;    /* it is known to be the best at its address */
	bool outermost : 1; /* it is known that no earlier one ends later */
};

struct sift_symtab {
	SIFT_VEC(struct sift_symtab_entry) entries;
	/* The index parts the addresses from the first entry's on into equal buckets. */
	SIFT_VEC(uint32_t) before; /* how many entries start before each bucket, and then the count of all */
	unsigned bucket_bits;
};

/* @binding is as in ELF. NULL when out of memory. */
static inline struct sift_symtab_entry *sift_symtab_add(struct sift_symtab *table, uint64_t start,
                                                        uint64_t size, const char *name, uint8_t binding,
                                                        enum sift_symbol_origin origin)
{
	struct sift_symtab_entry *entry;

	if (!sift_vec_reserve(&table->entries, table->entries.len + 1))
		return NULL;
	entry = &table->entries.at[table->entries.len++];
	*entry =
		(struct sift_symtab_entry){ start, start + size, name, .binding = binding, .origin = origin };
	return entry;
}

/* Orders the entries by start, and equal ones as they were added. False when out of memory. */
bool sift_symtab_sort(struct sift_symtab *table);
/* Makes searches quicker, once the entries are final. False when out of memory. */
bool sift_symtab_index(struct sift_symtab *table);
/* Does both, and between them makes each symbol that has no size reach the next. */
bool sift_symtab_finish(struct sift_symtab *table);
void sift_symtab_free(struct sift_symtab *table);

/* The best of the symbols that cover @address, or NULL. */
struct sift_symtab_entry *sift_symtab_find(const struct sift_symtab *table, uint64_t address,
                                           struct sift_demangler *demangler);

/* Where a symbol at @start ends if nothing follows it. */
static inline uint64_t sift_last_symbol_end(uint64_t start)
{
	return ((start + 4095) & ~UINT64_C(4095)) + 4096;
}
