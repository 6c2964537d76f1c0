#include "tools/record/archive/gather.h"

#include "decode/symbols/jit_files.h"
#include "decode/symbols/relocate.h"
#include "decode/symbols/same_path.h"
#include "decode/symbols/split.h"
#include "decode/symbols/tar.h"

static struct sift_finder *finder_of(const struct sift_gathering *gathering)
{
	return &gathering->inventory->resolver.finder;
}

static bool miss(struct sift_gathering *gathering, const struct sift_binary *binary)
{
	return sift_vec_push(&gathering->missing, binary);
}

/* NULL when out of memory. */
static const char *path_in_index(struct sift_gathering *gathering, const struct sift_binary *binary)
{
	const struct sift_first_mapping *mapping = &binary->first_mapping;

	if (!sift_binary_shares_path(binary))
		return binary->path;
	return sift_arena_printf(&gathering->bundle.arena, "%s",
	                         sift_archived_path(binary->path, mapping->inode, mapping->generation).text);
}

/* The first file that was packed for @binary of this very recording before; or NULL. */
static const struct sift_archived *packed_before(const struct sift_gathering *gathering,
                                                 const struct sift_binary *binary, enum sift_role role)
{
	const struct sift_archived *file = NULL;
	bool found = sift_archives_next(&finder_of(gathering)->archives, role, binary->dso.build_id,
	                                binary->path, &file);

	return found && file->match >= SIFT_MATCH_PRESUMED ? file : NULL;
}

static bool add(struct sift_gathering *gathering, const struct sift_binary *binary, struct sift_bundled file)
{
	uint64_t size = file.bytes.len; /* a size_t may be too narrow to compare */

	file.path = path_in_index(gathering, binary);
	if (!file.path)
		return false;
	if (size > SIFT_TAR_MOST_BYTES)
		return miss(gathering, binary);
	return sift_bundle_add(&gathering->bundle, &file);
}

static bool add_image(struct sift_gathering *gathering, const struct sift_binary *binary,
                      const struct sift_image *image, const char *suffix)
{
	return !image || add(gathering, binary,
	                     (struct sift_bundled){ SIFT_ROLE_ELF, image->build_id, NULL, suffix,
	                                            sift_contents_bytes(&image->contents) });
}

static bool add_split_unit(struct sift_gathering *gathering, struct sift_split_search *search,
                           const struct sift_unit *skeleton)
{
	const struct sift_image *packed = search->package;
	struct sift_split_unit found;
	int rc = sift_split_find(search, skeleton, &found);
	bool is_package;

	if (rc <= 0 || found.image == packed)
		return rc >= 0;
	is_package = found.role == SIFT_ROLE_DWP;
	return add(gathering, search->binary,
	           (struct sift_bundled){ found.role,
	                                  is_package ? search->binary->dso.build_id
	                                             : (struct sift_bytes){ found.id, sizeof found.id },
	                                  NULL, is_package ? ".dwp" : ".dwo",
	                                  sift_contents_bytes(&found.image->contents) });
}

static bool add_split_dwarf(struct sift_gathering *gathering, const struct sift_binary *binary)
{
	struct sift_split_search search = { .finder = finder_of(gathering), .binary = binary };
	struct sift_image *debug = binary->files.debug;
	struct sift_debug_sections sections;
	struct sift_unit unit;

	/* Split units keep their addresses there, so most files need not be unpacked. */
	if (!debug || !(sift_image_has(debug, ".debug_addr") || sift_image_has(debug, ".zdebug_addr")))
		return true;
	if ((binary->kind == SIFT_BINARY_MODULE && sift_relocate_dwarf(debug) < 0) ||
	    !sift_debug_sections_read(&sections, debug, SIFT_HALF_LINKED))
		return false;
	for (uint64_t at = 0; sift_unit_read(&unit, &sections, at); at = unit.end)
		if (sift_unit_is_skeleton(&unit) && !add_split_unit(gathering, &search, &unit))
			return false;
	return true;
}

/* MiniDebugInfo is within the code's file already. */
static bool add_images(struct sift_gathering *gathering, const struct sift_binary *binary)
{
	const struct sift_files *files = &binary->files;
	bool symbols_apart = !files->symbols_are_partial && files->symbols != files->code &&
	                     files->symbols != files->debug;

	return add_image(gathering, binary, files->code, "") &&
	       (!symbols_apart || add_image(gathering, binary, files->symbols, ".sym")) &&
	       (files->debug == files->code || add_image(gathering, binary, files->debug, ".debug")) &&
	       add_split_dwarf(gathering, binary);
}

/* Adds to the binary's files, and to *@shared, what @container has; or this machine, if that is NULL. */
static bool search_in(struct sift_finder *finder, const struct sift_container *container,
                      struct sift_binary *binary, struct sift_image **shared)
{
	const char *own_root = finder->options.symfs;
	bool ok;

	if (container)
		finder->options.symfs = container->root;
	finder->in_container = container;
	ok = sift_finder_search(finder, binary) &&
	     (!binary->files.debug || *shared || sift_finder_shared_debug(finder, binary, shared));
	finder->options.symfs = own_root;
	finder->in_container = false;
	return ok;
}

/* With a build id, any copy will do. Without one, only the file that the process itself saw. */
static bool search(struct sift_gathering *gathering, const struct sift_container *container,
                   struct sift_binary *binary, struct sift_image **shared)
{
	struct sift_finder *finder = finder_of(gathering);

	if (!search_in(finder, container, binary, shared))
		return false;
	if (!binary->dso.build_id.len)
		return true;
	if (container && !search_in(finder, NULL, binary, shared))
		return false;
	sift_vec_each(other, &gathering->containers->all)
		if (!binary->files.code && *other != container && !search_in(finder, *other, binary, shared))
			return false;
	return true;
}

static bool add_shared_debug(struct sift_gathering *gathering, const struct sift_image *shared)
{
	return add_image(gathering, &(struct sift_binary){ .path = "" }, shared, "shared.debug");
}

static bool gather_file(struct sift_gathering *gathering, struct sift_binary *binary, int32_t pid)
{
	const struct sift_container_process *process = sift_containers_process(gathering->containers, pid);
	struct sift_image *shared = NULL;

	for (const struct sift_held_file *file =
	             gathering->held ? sift_held_by_path(gathering->held, binary->path) : NULL;
	     file; file = file->same_path)
		if (!sift_finder_offer(finder_of(gathering), binary, file->link))
			return false;
	return search(gathering, process ? process->container : NULL, binary, &shared) &&
	       (sift_files_layout(&binary->files) ? add_images(gathering, binary)
	                                          : miss(gathering, binary)) &&
	       add_shared_debug(gathering, shared);
}

/*
 * A JIT only appends. A file that does not begin as the one packed before is of another process with the same
 * pid. Returns 1, 0 if so, or -1 when out of memory.
 */
static int continues(const struct sift_archived *before, const struct sift_contents *now)
{
	struct sift_contents old = { 0 };
	int rc = before ? sift_archived_read(before, &old) : 0;

	if (rc >= 0)
		rc = !rc || (old.len <= now->len && !memcmp(old.at, now->at, old.len));
	sift_contents_free(&old);
	return rc;
}

/*
 * Anyone can put a link in /tmp, and must not get some other file packed by that. The file is copied, since
 * the JIT may still be at work on it. Returns 1 if it was added, 0 if not, or -1 when out of memory.
 */
static int gather_jit_file(struct sift_gathering *gathering, struct sift_binary *binary, enum sift_role role)
{
	struct sift_reading how = { .never_map = true,
		                    .no_links = true,
		                    .reads = finder_of(gathering)->options.reading.reads };
	struct sift_contents contents = { 0 };
	int rc;

	if (!sift_vec_reserve(&gathering->copies, gathering->copies.len + 1) ||
	    !sift_jit_file_find(&gathering->inventory->resolver, gathering->containers, binary, role, how,
	                        &contents))
		return -1;
	if (!contents.len)
		return 0;
	gathering->copies.at[gathering->copies.len++] = contents;
	if ((rc = continues(packed_before(gathering, binary, role), &contents)) <= 0)
		return rc;
	return add(gathering, binary,
	           (struct sift_bundled){ role,
	                                  { 0 },
	                                  NULL,
	                                  role == SIFT_ROLE_JITDUMP ? ".dump" : "",
	                                  sift_contents_bytes(&contents) })
	               ? 1
	               : -1;
}

/* Both files are listed under the name that the recording has for the map. */
static bool gather_jit(struct sift_gathering *gathering, struct sift_binary *binary)
{
	int map = gather_jit_file(gathering, binary, SIFT_ROLE_JIT_MAP);
	int dump = binary->process.dump_path ? gather_jit_file(gathering, binary, SIFT_ROLE_JITDUMP) : 0;

	return map >= 0 && dump >= 0 &&
	       (map || dump || packed_before(gathering, binary, SIFT_ROLE_JIT_MAP) ||
	        packed_before(gathering, binary, SIFT_ROLE_JITDUMP) || miss(gathering, binary));
}

/* It takes the very sources that an analysis here would choose. The kernel proper must come first. */
static bool gather_kernel(struct sift_gathering *gathering, struct sift_binary *binary)
{
	struct sift_kernel *kernel = &gathering->inventory->resolver.kernel;
	struct sift_bytes kallsyms;
	struct sift_image *shared = NULL;

	if (!sift_kernel_load(kernel, finder_of(gathering), binary) || !add_images(gathering, binary))
		return false;
	if (binary->wants_files && !binary->files.symbols)
		return miss(gathering, binary);
	if (binary != kernel->binary)
		return true;
	if (binary->files.debug && !sift_finder_shared_debug(finder_of(gathering), binary, &shared))
		return false;
	kallsyms = sift_contents_bytes(&kernel->kallsyms.contents);
	return add_shared_debug(gathering, shared) &&
	       (!kallsyms.len ||
	        add(gathering, binary,
	            (struct sift_bundled){ SIFT_ROLE_KALLSYMS, binary->dso.build_id, NULL, "", kallsyms }));
}

static bool gather_binary(struct sift_gathering *gathering, struct sift_binary *binary)
{
	const struct sift_need *need = &gathering->inventory->needs.at[binary->dso.index];

	if (!need->is_needed || (gathering->only_kernel && !binary->dso.is_kernel))
		return true;
	if (!sift_same_path_identify(&gathering->inventory->resolver.catalog, finder_of(gathering), binary))
		return false;
	if (binary->dso.is_kernel)
		return gather_kernel(gathering, binary);
	return binary->dso.is_jit ? gather_jit(gathering, binary) : gather_file(gathering, binary, need->pid);
}

/* All are looked for first: a process that has gone may have left its files with a neighbour that has not. */
static void find_containers(struct sift_gathering *gathering)
{
	sift_vec_each(task, &gathering->inventory->tasks.all)
		if ((*task)->pid > 0 && (*task)->leader == *task && !(*task)->exited &&
		    !sift_containers_process(gathering->containers, (*task)->pid))
			sift_containers_note(gathering->containers, (*task)->pid);
}

/* It comes after what was found today, so a reader turns to it last. */
static bool carry_over(struct sift_gathering *gathering, const struct sift_archived *file)
{
	size_t members = gathering->bundle.members.len;
	struct sift_contents contents = { 0 };
	int rc = sift_vec_reserve(&gathering->copies, gathering->copies.len + 1)
	                 ? sift_archived_read(file, &contents)
	                 : -1;

	gathering->leaves_behind |= !rc;
	if (rc > 0 && !sift_bundle_add(&gathering->bundle,
	                               &(struct sift_bundled){ file->role, file->build_id, file->path,
	                                                       file->role == SIFT_ROLE_JITDUMP ? ".dump" : "",
	                                                       sift_contents_bytes(&contents) }))
		rc = -1;
	if (gathering->bundle.members.len > members)
		gathering->copies.at[gathering->copies.len++] = contents;
	else
		sift_contents_free(&contents);
	return rc >= 0;
}

bool sift_gather(struct sift_gathering *gathering)
{
	struct sift_resolver *resolver = &gathering->inventory->resolver;

	/* Elsewhere, the recording's pids are those of other processes. */
	gathering->is_same_host = sift_finder_is_same_host(&resolver->finder);
	if (gathering->is_same_host)
		find_containers(gathering);
	if (gathering->containers->no_memory || (gathering->held && gathering->held->no_memory) ||
	    (resolver->kernel.binary && !gather_binary(gathering, resolver->kernel.binary)))
		return false;
	sift_vec_each(binary, &resolver->catalog.binaries)
		if ((*binary)->kind != SIFT_BINARY_KERNEL && !gather_binary(gathering, *binary))
			return false;
	gathering->leaves_behind = resolver->finder.archives.has_unknown_lines;
	sift_vec_each(file, &resolver->finder.archives.files)
		if (file->match >= SIFT_MATCH_PRESUMED && !carry_over(gathering, file))
			return false;
	return true;
}

void sift_gathering_free(struct sift_gathering *gathering)
{
	sift_vec_each(contents, &gathering->copies)
		sift_contents_free(contents);
	sift_vec_free(&gathering->copies);
	sift_vec_free(&gathering->missing);
	sift_bundle_free(&gathering->bundle);
	sift_inventory_free(gathering->inventory);
}
