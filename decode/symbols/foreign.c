#include "decode/symbols/foreign.h"

#include "decode/symbols/elf_symbols.h"
#include "decode/symbols/stocked_symbols.h"

static struct sift_bytes listed_build_id(const struct sift_header *header)
{
	struct sift_value list = sift_header_feature(header, SIFT_FEATURE_BUILD_ID);

	for (uint32_t i = 0; i < list.len; i++) {
		struct sift_value id = sift_member(list.items[i], "build_id");

		if (sift_text_is(sift_value_text(sift_member(list.items[i], "filename")),
		                 SIFT_GUEST_KERNEL_NAME))
			return (struct sift_bytes){ id.blob, id.len };
	}
	return (struct sift_bytes){ 0 };
}

static bool name_by_kallsyms(struct sift_kernel *guest, struct sift_finder *finder,
                             struct sift_binary *binary)
{
	uint64_t slide;

	if (!sift_kernel_adopt_kallsyms(guest, finder))
		return false;
	slide = guest->kallsyms.slide;
	sift_vec_each(entry, &guest->kallsyms.table.entries) {
		struct sift_symtab_entry moved = *entry;

		moved.start -= slide;
		moved.end -= slide;
		/* In another boot, the modules were elsewhere. */
		if ((!slide || !entry->in_module) && !sift_vec_push(&binary->table.entries, moved))
			return false;
	}
	return sift_symtab_sort(&binary->table) && sift_symtab_index(&binary->table);
}

static bool name_by_vmlinux(struct sift_kernel *guest, struct sift_finder *finder, struct sift_binary *binary)
{
	struct sift_image *image = &guest->vmlinux;
	uint64_t linked = 0;

	if (binary->dso.build_id.len && !sift_build_id_equal(binary->dso.build_id, image->build_id)) {
		binary->files.mismatched = true;
		return true;
	}
	if (!sift_image_has(image, ".symtab") ||
	    (guest->anchor && !sift_elf_symbol_address(image, guest->anchor_name, &linked)))
		return true;
	binary->elf_bias = linked - guest->anchor;
	binary->files.symbols = image;
	binary->files.code = sift_image_has(image, ".text") ? image : NULL;
	binary->files.debug = sift_image_has(image, ".debug_info") ? image : NULL;
	return sift_symbols_load_once(finder, binary, NULL);
}

static bool name_guest_kernel(struct sift_kernel *guest, struct sift_finder *finder,
                              struct sift_binary *binary)
{
	if (!name_by_kallsyms(guest, finder, binary))
		return false;
	binary->wants_files = !binary->table.entries.len;
	return !binary->wants_files || !guest->vmlinux.elf || name_by_vmlinux(guest, finder, binary);
}

struct sift_binary *sift_foreign_binary(struct sift_foreign *foreign, struct sift_catalog *catalog,
                                        struct sift_finder *finder, unsigned cpumode)
{
	static const char *const names[] = {
		[SIFT_MISC_HYPERVISOR] = "[hypervisor]",
		[SIFT_MISC_GUEST_KERNEL] = SIFT_GUEST_KERNEL_NAME,
		[SIFT_MISC_GUEST_USER] = "[guest.user]",
	};
	bool is_kernel = cpumode == SIFT_MISC_GUEST_KERNEL;
	struct sift_binary *binary = foreign->by_mode[cpumode];

	if (binary)
		return binary;
	binary = sift_catalog_get(catalog, SIFT_BINARY_FOREIGN, sift_text_of(names[cpumode]),
	                          is_kernel ? listed_build_id(finder->header) : (struct sift_bytes){ 0 }, 0);
	if (!binary)
		return NULL;
	binary->dso.foreign_mode = cpumode;
	binary->dso.is_kernel = is_kernel;
	binary->loaded = true;
	if (is_kernel && !name_guest_kernel(&foreign->guest, finder, binary))
		return NULL;
	return foreign->by_mode[cpumode] = binary;
}
