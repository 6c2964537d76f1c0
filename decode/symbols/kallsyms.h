/* The kernel's own list of its symbols, as in /proc/kallsyms. All zeros is empty. */
#pragma once

#include "decode/symbols/contents.h"
#include "decode/symbols/symtab.h"

struct sift_kallsyms {
	struct sift_contents contents;
	struct sift_symtab table;
	uint64_t start, end; /* of the kernel proper, without its modules */
	uint64_t anchor;     /* the address of the symbol that was asked for; 0 if it is not there */
	uint64_t slide; /* for the caller: from a recorded address to that here, which may be of another boot
	                 */
};

/* Makes the table from the contents, without hidden addresses, which are 0. False when out of memory. */
bool sift_kallsyms_parse(struct sift_kallsyms *kallsyms, const char *anchor_name);
void sift_kallsyms_free(struct sift_kallsyms *kallsyms);

bool sift_kallsyms_is_code(const struct sift_symtab_entry *entry);
struct sift_text sift_kallsyms_name(const struct sift_symtab_entry *entry);
/* Such as "[ext4]"; empty for the kernel proper. */
struct sift_text sift_kallsyms_module(const struct sift_symtab_entry *entry);
