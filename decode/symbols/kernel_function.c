/* Look-ups that only the kernel's symbols need. */
#include "decode/symbols/state.h"
#include "reader/base/text.h"

bool sift_resolver_kernel_function(struct sift_resolver *resolver, const char *name, uint64_t *address)
{
	const struct sift_kernel *kernel = &resolver->kernel;

	*address = 0;
	if (!kernel->binary)
		return true;
	if (!sift_resolver_locate(resolver, NULL, true, kernel->start, 0))
		return false;
	sift_vec_each(entry, &kernel->binary->table.entries)
		if (!strcmp(entry->name, name))
			*address = sift_kernel_address(kernel->binary, entry->start);
	if (kernel->binary->wants_files)
		return true;
	sift_vec_each(entry, &kernel->kallsyms.table.entries)
		if (sift_text_is(sift_kallsyms_name(entry), name) && !entry->in_module)
			*address = entry->start - kernel->kallsyms.slide;
	return true;
}

bool sift_resolver_names_data(const struct sift_resolver *resolver, const struct sift_location *location)
{
	const struct sift_symtab_entry *entry =
		location->symbol
			? sift_kernel_find(&resolver->kernel, sift_binary_of(location->dso), location->offset)
			: NULL;

	return entry ? !sift_kallsyms_is_code(entry) : location->symbol != NULL;
}
