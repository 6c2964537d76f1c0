#include "export/inject/build_ids.h"

#include <limits.h>
#include <stdio.h>

#include "decode/symbols/same_path.h"

static void add(struct sift_new_ids *ids, const struct sift_binary *binary, struct sift_bytes id)
{
	const char *path = binary->kind == SIFT_BINARY_KERNEL ? SIFT_KERNEL_NAME : binary->path;

	if (id.len && strlen(path) < PATH_MAX) {
		sift_pack_build_id(&ids->records, binary->dso.is_kernel ? SIFT_MISC_KERNEL : SIFT_MISC_USER,
		                   id, sift_text_of(path));
		ids->added++;
	} else if (!ids->missing++) {
		snprintf(ids->first_missing, sizeof ids->first_missing, "%s", path);
	}
}

/* The running kernel, and each of its modules, tells its own. */
static bool add_running(struct sift_new_ids *ids, const struct sift_binary *binary)
{
	const char *name = binary->dso.short_name, *bare = *name == '[' ? name + 1 : name;
	struct sift_contents notes = { 0 };
	char path[PATH_MAX] = "/sys/kernel/notes";
	int rc;

	if (binary->kind == SIFT_BINARY_MODULE)
		snprintf(path, sizeof path, "/sys/module/%.*s/notes/.note.gnu.build-id",
		         (int)strcspn(bare, "]/"), bare);
	rc = sift_contents_read(&notes, path);
	add(ids, binary, sift_build_id_in_notes(sift_contents_bytes(&notes), false));
	sift_contents_free(&notes);
	return rc >= 0;
}

static bool holds_code(const struct sift_binary *binary)
{
	return binary->kind == SIFT_BINARY_FILE
	               ? binary->has_base
	               : binary->kind == SIFT_BINARY_VDSO || binary->kind == SIFT_BINARY_KERNEL ||
	                         binary->kind == SIFT_BINARY_MODULE;
}

static bool find(struct sift_new_ids *ids, struct sift_resolver *resolver, struct sift_binary *binary,
                 bool is_same_host)
{
	if (!sift_same_path_identify(&resolver->catalog, &resolver->finder, binary))
		return false;
	if (binary->dso.build_id.len)
		return true;
	/* The list goes by path, and would give this file's id to the other too. */
	if (!sift_binary_shares_path(binary) && !sift_finder_search(&resolver->finder, binary))
		return false;
	if (!binary->dso.build_id.len && binary->dso.is_kernel && is_same_host)
		return add_running(ids, binary);
	add(ids, binary, binary->dso.build_id);
	return true;
}

int sift_new_ids_find(struct sift_new_ids *ids, struct sift_inventory *inventory, bool all,
                      struct sift_error *err)
{
	struct sift_resolver *resolver = &inventory->resolver;
	bool is_same_host = sift_finder_is_same_host(&resolver->finder);

	ids->records.swap = resolver->finder.header->swap;
	sift_vec_each(binary, &resolver->catalog.binaries)
		if (holds_code(*binary) && (all || inventory->needs.at[(*binary)->dso.index].is_needed) &&
		    !find(ids, resolver, *binary, is_same_host))
			return sift_no_memory(err);
	return sift_writer_check(&ids->records.out, err);
}
