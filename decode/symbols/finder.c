#include "decode/symbols/finder.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "decode/symbols/beside.h"
#include "decode/symbols/debuglink.h"
#include "decode/symbols/identity.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* One search. Running out of memory sticks. */
struct search {
	struct sift_finder *finder;
	struct sift_files *files;
	struct sift_bytes build_id; /* the recording's, or else that of the first file found */
	const char *root;           /* --symfs, or "" */
	bool failed;
	const struct sift_binary *to_fit; /* for now, whose mapping a file without a build id must fit */
};

/* A build id as the caches spell it: "ab/cdef...". */
struct id_path {
	char text[2 * SIFT_BUILD_ID_SIZE + 2];
};

static struct id_path id_path(struct sift_bytes id)
{
	struct id_path path = { "" };

	for (size_t i = 0, at = 0; i < sift_min(id.len, SIFT_BUILD_ID_SIZE); i++)
		at += snprintf(path.text + at, sizeof path.text - at, i ? "%02x" : "%02x/", id.at[i]);
	return path;
}

/* As in perf, --symfs moves the cache too. */
struct sift_filename sift_finder_cache_path(const struct sift_finder *finder, const char *name)
{
	const char *cache = finder->options.symfs ? NULL : getenv("PERF_BUILDID_DIR");
	const char *home = finder->options.symfs ? finder->options.symfs : getenv("HOME");

	if (cache)
		return sift_filename("%s%s", cache, name);
	return home ? sift_filename("%s/.debug%s", home, name) : SIFT_NO_FILENAME;
}

struct sift_filename sift_finder_cache_entry(const struct sift_finder *finder, struct sift_bytes id,
                                             const char *name)
{
	if (!id.len)
		return SIFT_NO_FILENAME;
	return sift_finder_cache_path(finder, sift_filename("/.build-id/%s%s", id_path(id).text, name).text);
}

static int check_path(const char *option, const char *path, struct sift_error *err)
{
	if (path && access(path, R_OK))
		return sift_fail(err, SIFT_IO, "cannot read --%s %s: %s", option, path, strerror(errno));
	return 0;
}

void *sift_finder_take(struct sift_finder *finder, uint64_t key, size_t size, void (*free)(void *item))
{
	struct sift_stocked *item;

	if (!sift_vec_reserve(&finder->taken, finder->taken.len + 1) ||
	    !(item = sift_stock_take(finder->options.reading.stock, key, size, free)))
		return NULL;
	return finder->taken.at[finder->taken.len++] = item;
}

bool sift_finder_index_paths(struct sift_finder *finder)
{
	const struct sift_symbol_options *options = &finder->options;
	struct sift_path_index *index;

	if (finder->path_index)
		return true;
	index = sift_finder_take(finder, sift_stock_key("paths", 0), sizeof *index, sift_path_index_free);
	if (!index)
		return false;
	if (!index->stocked.is_loaded)
		index->stocked.is_loaded =
			sift_path_index_fill(index, options->paths, options->path_count, options->reading);
	if (index->stocked.is_loaded)
		finder->path_index = index;
	sift_stocked_unlock(&index->stocked);
	return finder->path_index;
}

int sift_finder_open(struct sift_finder *finder, struct sift_error *err)
{
	const struct sift_symbol_options *options = &finder->options;

	finder->archives = (struct sift_archives){ .header = finder->header,
		                                   .input = options->input,
		                                   .reading = options->reading };
	for (size_t i = 0; i < options->path_count; i++)
		if (check_path("symbol-path", options->paths[i], err) < 0 ||
		    sift_archives_add(&finder->archives, options->paths[i], SIFT_MATCH_NONE, err) < 0)
			return -1;
	if (!sift_archives_add_beside(&finder->archives))
		return sift_no_memory(err);
	/* An output must spare the binaries in these folders, even if no name is asked for. */
	if (options->reading.reads && !sift_finder_index_paths(finder))
		return sift_no_memory(err);
	return check_path("symfs", options->symfs, err);
}

static struct search begin(struct sift_finder *finder, struct sift_files *files, struct sift_bytes build_id)
{
	return (struct search){ finder, files, build_id, finder->options.symfs ? finder->options.symfs : "",
		                .failed = !sift_finder_index_paths(finder) };
}

static bool is_over(const struct search *search)
{
	return search->failed || (search->files->code && search->files->symbols && search->files->debug);
}

struct sift_image *sift_finder_keep(struct sift_finder *finder, struct sift_image *image)
{
	struct sift_image *kept = sift_arena_new(&finder->arena, *kept);

	if (!kept || !sift_vec_push(&finder->images, kept))
		return NULL;
	*kept = *image;
	*image = (struct sift_image){ 0 };
	return kept;
}

static struct sift_image *keep(struct search *search, struct sift_image *image)
{
	struct sift_image *kept = sift_finder_keep(search->finder, image);

	search->failed |= !kept;
	return kept;
}

static bool is_match(const struct search *search, const struct sift_image *image)
{
	if (search->build_id.len)
		return sift_build_id_equal(search->build_id, image->build_id);
	if (search->files->code && !sift_debug_file_belongs(search->files->code, image))
		return false;
	if (search->to_fit && sift_image_has(image, ".text") &&
	    !sift_mapping_fits_image(search->to_fit, image))
		return false;
	return sift_image_suits(image, sift_header_text(search->finder->header, SIFT_FEATURE_ARCH));
}

/* Takes from @image, for which opening gave @rc, what the search still lacks. */
static void consider(struct search *search, struct sift_image *image, int rc)
{
	struct sift_files *files = search->files;
	bool code, symbols, debug;
	struct sift_image *kept;

	search->failed |= rc < 0;
	if (rc <= 0)
		return;
	if (!is_match(search, image)) {
		files->mismatched = true;
		return;
	}
	code = !files->code && sift_image_section(image, ".text").header.sh_type != SHT_NOBITS &&
	       (sift_image_has(image, ".text") || (!image->header.e_shnum && image->segments.len));
	symbols = !files->symbols && sift_image_has(image, ".symtab");
	debug = !files->debug &&
	        (sift_image_has(image, ".debug_info") || sift_image_has(image, ".zdebug_info"));
	if (!(code || symbols || debug) || !(kept = keep(search, image)))
		return;
	files->code = code ? kept : files->code;
	files->symbols = symbols ? kept : files->symbols;
	files->debug = debug ? kept : files->debug;
	if (kept->build_id.len)
		search->build_id = kept->build_id;
}

static void try_file(struct search *search, const char *path)
{
	struct sift_image image = { 0 };

	if (!is_over(search))
		consider(search, &image, sift_image_open(&image, path, search->finder->options.reading));
	sift_image_close(&image);
}

#define try_path(search, ...) try_file(search, sift_filename(__VA_ARGS__).text)

static void try_remote(struct search *search, enum sift_remote_file which)
{
	if (!search->failed && search->finder->fetch)
		try_file(search,
		         search->finder->fetch(&search->finder->remote, which, search->build_id).text);
}

/* Without a build id, @path must be the one that the file was packed for. */
static void try_archives(struct search *search, const char *path)
{
	const struct sift_archived *file = NULL;

	while (!is_over(search) &&
	       sift_archives_next(&search->finder->archives, SIFT_ROLE_ELF, search->build_id, path, &file)) {
		struct sift_image image = { 0 };
		int rc = sift_archived_read(file, &image.contents);

		search->files->damaged |= !rc;
		consider(search, &image, rc > 0 ? sift_image_parse(&image) : rc);
		sift_image_close(&image);
	}
}

static void try_name(struct search *search, const char *name)
{
	for (const struct sift_indexed_file *file = sift_path_index_by_name(search->finder->path_index, name);
	     file; file = file->same_name) {
		/* Without a build id, nothing shows that two files of one name belong together. */
		if (!strcmp(file->name, name) && (search->build_id.len || !search->files->symbols))
			try_file(search, file->path);
	}
}

/* The user has vouched for these. Of several that have the name, one that fits the mapping goes first. */
static void try_supplied(struct search *search, const struct sift_binary *binary)
{
	search->to_fit = binary;
	try_name(search, sift_base_name(binary->file_path));
	search->to_fit = NULL;
	if (!sift_files_layout(search->files))
		try_name(search, sift_base_name(binary->file_path));
}

static void try_build_id(struct search *search)
{
	/* The oldest caches have the file itself in place of a folder. */
	static const char *const cached[] = { "/elf", "/debug", "/vdso", "" };

	if (!search->build_id.len)
		return;
	for (const struct sift_indexed_file *file =
	             sift_path_index_by_id(search->finder->path_index, search->build_id);
	     file; file = file->same_id)
		try_file(search, file->path);
	try_path(search, "%s" DEBUG_ROOT "/.build-id/%s.debug", search->root, id_path(search->build_id).text);
	for (size_t i = 0; i < SIFT_COUNT(cached); i++)
		try_file(search, sift_finder_cache_entry(search->finder, search->build_id, cached[i]).text);
}

/* The places where gdb looks, for the file that .gnu_debuglink names. */
static void try_debuglink(struct search *search, const char *path)
{
	uint32_t crc;
	const char *name = sift_debuglink_read(search->files->code, &crc);
	int folder = (int)(sift_base_name(path) - path);

	if (!name)
		return;
	search->files->mismatched = false;
	try_name(search, name);
	try_path(search, "%s%.*s%s", search->root, folder, path, name);
	try_path(search, "%s%.*s.debug/%s", search->root, folder, path, name);
	try_path(search, "%s" DEBUG_ROOT "%.*s%s", search->root, folder, path, name);
	search->files->stale_debug |= search->files->mismatched;
}

/* MiniDebugInfo is a compressed ELF file within the binary, and so needs no check. */
static void try_embedded(struct search *search)
{
	struct sift_files *files = search->files;
	struct sift_image image = { 0 };
	int rc = sift_image_open_copy(&image, search->finder->options.reading.stock,
	                              sift_image_bytes_of(files->code, ".gnu_debugdata"));

	search->failed |= rc < 0;
	if (rc > 0 && sift_image_has(&image, ".symtab")) {
		files->symbols = keep(search, &image);
		files->symbols_are_partial = true;
	}
	sift_image_close(&image);
}

/* Every process on a kernel has the same vdso, this one too. */
static void try_own_vdso(struct search *search)
{
	const ElfW(Ehdr) *vdso =
		(const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
	struct sift_image image = { 0 };
	struct sift_bytes bytes;

	if (!vdso || (!search->build_id.len && !sift_finder_is_same_host(search->finder)))
		return;
	bytes = (struct sift_bytes){ (const uint8_t *)vdso,
		                     vdso->e_shoff + vdso->e_shnum * sizeof(ElfW(Shdr)) };
	consider(search, &image, sift_image_open_copy(&image, search->finder->options.reading.stock, bytes));
	sift_image_close(&image);
	search->files->mismatched = false;
}

static void try_vmlinux(struct search *search)
{
	static const char *const places[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
	};
	struct sift_text release = sift_header_text(search->finder->header, SIFT_FEATURE_OSRELEASE);

	if (search->finder->options.vmlinux)
		try_file(search, search->finder->options.vmlinux);
	if (!search->build_id.len)
		try_name(search, "vmlinux");
	for (size_t i = 0; search->build_id.len && i < SIFT_COUNT(places); i++)
		try_path(search, "%s%s%.*s%s", search->root, places[i][0], SIFT_TEXT_ARGS(release),
		         places[i][1]);
}

/* Whether @file, such as "kernel/snd-hda.ko.xz", is that of the module @name, such as "[snd_hda]". */
static bool is_module_file(struct sift_text file, const char *name)
{
	const char *slash = memrchr(file.at, '/', file.len), *end = file.at + file.len;
	const char *at = slash ? slash + 1 : file.at;

	for (name++; at < end && *name && *name == (*at == '-' ? '_' : *at); name++)
		at++;
	return *name == ']' && at < end && *at == '.';
}

/* For a module recorded by name alone. Each line of modules.dep begins with a path and a colon. */
static void try_installed_module(struct search *search, const char *name)
{
	struct sift_text release = sift_header_text(search->finder->header, SIFT_FEATURE_OSRELEASE), lines,
			 cut;
	struct sift_filename folder =
		sift_filename("%s/lib/modules/%.*s", search->root, SIFT_TEXT_ARGS(release));
	struct sift_contents list = { 0 };

	search->failed |= sift_contents_map(&list, sift_filename("%s/modules.dep", folder.text).text,
	                                    search->finder->options.reading) < 0;
	for (lines = sift_contents_lines(&list, &cut); lines.len;) {
		struct sift_text line = sift_text_split(&lines, '\n'), file = sift_text_split(&line, ':');

		if (is_module_file(file, name))
			try_path(search, "%s/%.*s", folder.text, SIFT_TEXT_ARGS(file));
	}
	sift_contents_free(&list);
}

/*
 * A file that has only debug information has lost its segments' offsets. That of the code follows from where
 * it was mapped, since an offset and its address agree within a page.
 */
static void restore_layout(struct sift_image *image, uint64_t mapped_offset)
{
	sift_vec_each(segment, &image->segments) {
		if (segment->executable && segment->file_size < segment->memory_size) {
			image->segments.at[0] =
				(struct sift_segment){ segment->address,
				                       mapped_offset + segment->address % 4096,
				                       segment->memory_size, segment->memory_size, true };
			image->segments.len = 1;
		}
	}
}

/* Nobody has vouched for this file, so without a build id the rest of the mapping's record must. */
static void try_if_unchanged(struct search *search, const struct sift_binary *binary, const char *path)
{
	enum sift_file_match match =
		search->build_id.len ? SIFT_FILE_SAME : sift_binary_match_file(search->finder, binary, path);

	search->files->changed |= match == SIFT_FILE_CHANGED;
	search->files->foreign |= match == SIFT_FILE_FOREIGN;
	if (match != SIFT_FILE_SAME) {
		sift_reads_note_path(search->finder->options.reading.reads, path);
		return;
	}
	search->to_fit = binary;
	try_file(search, path);
	search->to_fit = NULL;
}

static void try_recorded_path(struct search *search, const struct sift_binary *binary)
{
	struct sift_filename path = sift_filename("%s%s", search->root, binary->file_path);

	if (!search->build_id.len && sift_files_layout(search->files))
		return;
	if (*search->root && !search->finder->in_container)
		try_file(search, path.text);
	else
		try_if_unchanged(search, binary, path.text);
}

/* A process that still runs has its files, even those that were deleted or are in a container. */
static void try_process(struct search *search, const struct sift_binary *binary)
{
	bool is_wanted = search->build_id.len
	                         ? !search->files->code
	                         : binary->first_mapping.inode && !sift_files_layout(search->files);

	if (is_wanted && sift_finder_is_same_host(search->finder))
		try_if_unchanged(search, binary, sift_binary_proc_path(binary).text);
}

bool sift_finder_search(struct sift_finder *finder, struct sift_binary *binary)
{
	struct sift_files *files = &binary->files;
	struct search search = begin(finder, files, binary->dso.build_id);

	if (search.failed)
		return false;
	if (binary->kind == SIFT_BINARY_FILE && !search.build_id.len)
		try_archives(&search, sift_archived_path(binary->path, binary->first_mapping.inode,
		                                         binary->first_mapping.generation)
		                              .text);
	if (!sift_files_layout(files) || search.build_id.len)
		try_archives(&search, binary->path);
	if (binary->kind == SIFT_BINARY_KERNEL)
		try_vmlinux(&search);
	if (binary->kind == SIFT_BINARY_MODULE && binary->path[0] == '[' && search.build_id.len)
		try_installed_module(&search, binary->path);
	if (binary->kind == SIFT_BINARY_VDSO && !strcmp(binary->path, "[vdso]"))
		try_own_vdso(&search);
	if (binary->kind == SIFT_BINARY_MODULE)
		try_name(&search, binary->dso.short_name);
	if (binary->path[0] == '/') {
		try_supplied(&search, binary);
		try_recorded_path(&search, binary);
	}
	if (binary->kind == SIFT_BINARY_FILE)
		try_process(&search, binary);
	try_build_id(&search);
	if (files->code && !is_over(&search))
		try_debuglink(&search, binary->file_path);
	if (binary->path[0] == '/' && search.build_id.len) {
		try_path(&search, "%s" DEBUG_ROOT "%s.debug", search.root, binary->file_path);
		try_path(&search, "%s" DEBUG_ROOT "%s", search.root, binary->file_path);
	}
	if (!files->code && !binary->dso.is_kernel)
		try_remote(&search, SIFT_REMOTE_CODE);
	if (!files->symbols && (!binary->dso.is_kernel || binary->wants_files))
		try_remote(&search, SIFT_REMOTE_DEBUG);
	if (files->code && !files->symbols)
		try_embedded(&search);
	if (!files->code && sift_files_layout(files) && binary->has_base)
		restore_layout(sift_files_layout(files), binary->base);
	if (!binary->dso.build_id.len)
		binary->dso.build_id = search.build_id;
	return !search.failed;
}

bool sift_finder_offer(struct sift_finder *finder, struct sift_binary *binary, const char *path)
{
	struct search search = begin(finder, &binary->files, binary->dso.build_id);

	if (!binary->files.code)
		try_if_unchanged(&search, binary, path);
	if (!binary->dso.build_id.len)
		binary->dso.build_id = search.build_id;
	return !search.failed;
}

bool sift_finder_fetch_debug(struct sift_finder *finder, struct sift_binary *binary)
{
	struct sift_files found = { 0 };
	struct search search = begin(finder, &found, binary->dso.build_id);

	if (binary->files.debug || !sift_files_layout(&binary->files))
		return !search.failed;
	try_remote(&search, SIFT_REMOTE_DEBUG);
	binary->files.debug = found.debug;
	return !search.failed;
}

bool sift_finder_shared_debug(struct sift_finder *finder, const struct sift_binary *binary,
                              struct sift_image **shared)
{
	struct sift_cursor link =
		sift_cursor_over(sift_image_bytes_of(binary->files.debug, ".gnu_debugaltlink"), false);
	const char *path = sift_take_string(&link).at;
	struct sift_files found = { 0 };
	struct search search = begin(finder, &found, sift_take(&link, link.left));

	if (search.build_id.len && !search.failed) {
		try_archives(&search, path);
		try_build_id(&search);
		try_path(&search, "%s%s", search.root, path);
		try_path(&search, "%s" DEBUG_ROOT "/.dwz/%s", search.root, sift_base_name(path));
		if (!found.debug)
			try_remote(&search, SIFT_REMOTE_DEBUG);
	}
	*shared = found.debug;
	return !search.failed;
}

bool sift_finder_unpack(const struct sift_finder *finder, struct sift_binary *binary, enum sift_role role,
                        struct sift_contents *contents)
{
	const struct sift_archived *file = NULL;
	int rc = 0;

	while (!rc &&
	       sift_archives_next(&finder->archives, role, binary->dso.build_id, binary->path, &file)) {
		/* Only a build id shows that another recording was of the same kernel. */
		if (role == SIFT_ROLE_KALLSYMS && !binary->dso.build_id.len && file->match < SIFT_MATCH_COPY)
			break;
		rc = sift_archived_read(file, contents);
		binary->files.damaged |= !rc;
	}
	return rc >= 0;
}

bool sift_finder_is_same_host(const struct sift_finder *finder)
{
	struct utsname host;

	/* A perf that was killed names no host. */
	if (!sift_header_text(finder->header, SIFT_FEATURE_HOSTNAME).len)
		return sift_recording_was_written_here(finder);
	return !uname(&host) &&
	       sift_text_is(sift_header_text(finder->header, SIFT_FEATURE_HOSTNAME), host.nodename) &&
	       sift_text_is(sift_header_text(finder->header, SIFT_FEATURE_OSRELEASE), host.release);
}

void sift_finder_free(struct sift_finder *finder)
{
	sift_vec_each(image, &finder->images)
		sift_image_close(*image);
	sift_vec_free(&finder->images);
	sift_holds_free(&finder->taken);
	sift_archives_free(&finder->archives);
	sift_arena_free(&finder->arena);
}
