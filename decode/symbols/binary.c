#include "decode/symbols/binary.h"

/* All that tells binaries apart. It has no padding. */
struct key {
	uint64_t base, inode;
	uint32_t path, kind;
	uint32_t generation;
	uint8_t build_id[SIFT_BUILD_ID_SIZE];
};

const char *sift_module_name(struct sift_arena *arena, const char *path)
{
	const char *file = sift_base_name(path), *suffix = strstr(file, ".ko");
	char *name = suffix && file[0] != '[' ? sift_arena_printf(arena, "[%.*s]", (int)(suffix - file), file)
	                                      : sift_arena_printf(arena, "%s", file);

	for (char *dash = name; dash && file[0] != '[' && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

uint16_t sift_plain_length(const char *name)
{
	size_t len = 0;

	while (name[len] >= ' ' && name[len] <= '~')
		len++;
	return name[len] || len > UINT16_MAX ? 0 : len;
}

static bool set_names(struct sift_catalog *catalog, struct sift_binary *binary, bool listed)
{
	struct sift_dso *dso = &binary->dso;

	dso->name = binary->path;
	dso->short_name = sift_base_name(binary->path);
	if (binary->kind == SIFT_BINARY_JIT)
		dso->short_name = sift_arena_printf(&catalog->arena, "[JIT] tid %d", (int)binary->base);
	if (binary->kind == SIFT_BINARY_KERNEL && strstr(binary->path, "vmlinux"))
		dso->short_name = "[kernel.vmlinux]";
	if (binary->kind == SIFT_BINARY_MODULE) {
		dso->short_name = sift_module_name(&catalog->arena, binary->path);
		/* perf shows a module's path only if it learns of the module from the list of build ids. */
		if (!listed)
			dso->name = dso->short_name;
	}
	dso->plain_len = dso->name ? sift_plain_length(dso->name) : 0;
	return dso->short_name;
}

static bool keep_bytes(struct sift_catalog *catalog, struct sift_bytes *kept, struct sift_bytes bytes)
{
	if (!bytes.len)
		return true;
	*kept = (struct sift_bytes){ sift_arena_copy(&catalog->arena, bytes.at, bytes.len), bytes.len };
	return kept->at;
}

/* A recorder that cannot read a build id may give zeros. */
static struct sift_bytes real_id(struct sift_bytes id)
{
	id.len = sift_build_id_equal(id, (struct sift_bytes){ (const uint8_t *)"", 1 })
	                 ? 0
	                 : sift_min(id.len, SIFT_BUILD_ID_SIZE);
	return id;
}

struct sift_text sift_path_undeleted(struct sift_text path)
{
	struct sift_text mark = sift_text_of(" (deleted)");

	if (path.len > mark.len && !memcmp(path.at + path.len - mark.len, mark.at, mark.len))
		path.len -= mark.len;
	return path;
}

static bool index_by_path(struct sift_catalog *catalog, struct sift_binary *binary)
{
	struct sift_text path = sift_path_undeleted(sift_text_of(binary->path));
	const struct sift_interned *name = sift_intern(&catalog->keys, path.at, path.len);
	sift_binaries *same_path = name ? sift_map_get(&catalog->by_path, name->id) : NULL;

	if (!name)
		return false;
	if (!same_path && (!(same_path = sift_arena_new(&catalog->arena, *same_path)) ||
	                   !sift_map_put(&catalog->by_path, name->id, same_path)))
		return false;
	binary->file_path = name->bytes;
	binary->same_path = same_path;
	return sift_vec_push(same_path, binary);
}

/* @key lacks the path and the build id. */
static struct sift_binary *get(struct sift_catalog *catalog, struct key key, struct sift_text path,
                               struct sift_bytes build_id)
{
	const struct sift_interned *name = sift_intern(&catalog->keys, path.at, path.len), *unique;
	enum sift_binary_kind kind = key.kind;
	struct sift_binary *binary;

	key.path = name ? name->id : 0;
	build_id = real_id(build_id);
	if (build_id.len)
		memcpy(key.build_id, build_id.at, build_id.len);
	if (!name || !(unique = sift_intern(&catalog->keys, &key, sizeof key)))
		return NULL;
	binary = sift_map_get(&catalog->by_key, unique->id);
	if (binary)
		return binary;
	binary = sift_arena_new(&catalog->arena, *binary);
	if (!binary)
		return NULL;
	*binary = (struct sift_binary){
		.dso = { .index = catalog->binaries.len,
		         .is_kernel = kind >= SIFT_BINARY_KERNEL,
		         .is_jit = kind == SIFT_BINARY_JIT },
		.kind = kind,
		.path = name->bytes,
		.file_path = name->bytes,
		.base = key.base,
	};
	if (!set_names(catalog, binary, sift_map_get(&catalog->listed, name->id)) ||
	    !keep_bytes(catalog, &binary->dso.build_id, build_id) ||
	    !sift_vec_push(&catalog->binaries, binary) || !sift_map_put(&catalog->by_key, unique->id, binary))
		return NULL;
	return kind != SIFT_BINARY_FILE || index_by_path(catalog, binary) ? binary : NULL;
}

struct sift_binary *sift_catalog_get(struct sift_catalog *catalog, enum sift_binary_kind kind,
                                     struct sift_text path, struct sift_bytes build_id, uint64_t base)
{
	return get(catalog, (struct key){ .base = base, .kind = kind }, path, build_id);
}

struct sift_binary *sift_catalog_get_file(struct sift_catalog *catalog, const struct sift_mmap *map,
                                          uint32_t generation, uint64_t base)
{
	struct key key = {
		.base = base, .inode = map->inode, .generation = generation, .kind = SIFT_BINARY_FILE
	};
	struct sift_binary *binary = get(catalog, key, map->path, map->build_id);

	return binary && binary->same ? binary->same : binary;
}

static bool names_kernel(const char *path)
{
	return path[0] == '[' ? !strcmp(path, SIFT_KERNEL_NAME) : !strstr(sift_base_name(path), ".ko");
}

bool sift_catalog_list(struct sift_catalog *catalog, struct sift_value entry, bool in_header)
{
	struct sift_text path = sift_value_text(sift_member(entry, "filename"));
	struct sift_value id = sift_member(entry, "build_id");
	uint64_t mode = sift_member(entry, "cpumode").u;
	const struct sift_interned *name;
	struct sift_bytes *kept, *before;

	if (id.kind != SIFT_BLOB || (mode != SIFT_MISC_KERNEL && mode != SIFT_MISC_USER))
		return true;
	name = sift_intern(&catalog->keys, path.at, path.len);
	kept = sift_arena_new(&catalog->arena, *kept);
	if (!name || !kept || !keep_bytes(catalog, kept, real_id((struct sift_bytes){ id.blob, id.len })))
		return false;
	if (mode == SIFT_MISC_KERNEL && !catalog->kernel_path && names_kernel(name->bytes))
		catalog->kernel_path = name->bytes;
	before = sift_map_get(&catalog->listed, name->id);
	if (in_header && path.len && *path.at == '/' && mode == SIFT_MISC_USER && before &&
	    !sift_build_id_equal(*before, *kept))
		kept->len = 0;
	return sift_map_put(&catalog->listed, name->id, kept);
}

bool sift_catalog_identify(struct sift_catalog *catalog, struct sift_binary *binary)
{
	const char *path = binary->kind == SIFT_BINARY_KERNEL && catalog->kernel_path ? catalog->kernel_path
	                                                                              : binary->path;
	const struct sift_interned *name = sift_intern(&catalog->keys, path, strlen(path));
	const struct sift_bytes *listed = name ? sift_map_get(&catalog->listed, name->id) : NULL;

	if (listed && !binary->dso.build_id.len)
		binary->dso.build_id = *listed;
	return name;
}

void sift_catalog_free(struct sift_catalog *catalog)
{
	sift_vec_each(binary, &catalog->binaries) {
		sift_symtab_free(&(*binary)->table);
		sift_symtab_free(&(*binary)->stubs);
		sift_symtab_free(&(*binary)->recorded);
		sift_map_free(&(*binary)->locations);
		if ((*binary)->same_path)
			sift_vec_free((*binary)->same_path);
	}
	sift_vec_free(&catalog->binaries);
	sift_intern_free(&catalog->keys);
	sift_map_free(&catalog->by_key);
	sift_map_free(&catalog->by_path);
	sift_map_free(&catalog->listed);
	sift_arena_free(&catalog->arena);
}
