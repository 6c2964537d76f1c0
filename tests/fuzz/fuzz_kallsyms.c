/* A copy of /proc/kallsyms, perhaps compressed. */
#include "decode/symbols/kallsyms.h"
#include "reader/base/text.h"
#include "tests/fuzz/fuzz.h"

static void find(const struct sift_kallsyms *kallsyms, uint64_t address)
{
	struct sift_demangler demangler = { 0 };
	const struct sift_symtab_entry *found = sift_symtab_find(&kallsyms->table, address, &demangler);

	if (!found)
		return;
	require(found->start == address || (found->start < address && address < found->end),
	        "a wrong symbol");
	text_of("%d %.*s %.*s", sift_kallsyms_is_code(found), SIFT_TEXT_ARGS(sift_kallsyms_name(found)),
	        SIFT_TEXT_ARGS(sift_kallsyms_module(found)));
}

void try_input(struct sift_bytes input)
{
	struct sift_kallsyms kallsyms = { 0 };

	require(sift_contents_copy(&kallsyms.contents, input) >= 0 &&
	                sift_contents_unpack(&kallsyms.contents) >= 0 &&
	                sift_kallsyms_parse(&kallsyms, "_text"),
	        "out of memory");
	sift_vec_each(entry, &kallsyms.table.entries) {
		find(&kallsyms, entry->start);
		find(&kallsyms, entry->start - 1);
		find(&kallsyms, entry->end);
	}
	sift_kallsyms_free(&kallsyms);
}
