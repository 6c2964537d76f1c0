#include "decode/symbols/split.h"

/* The search for one unit. Once `rc` is not 0, no more is tried. */
struct attempt {
	struct sift_finder *finder;
	const struct sift_unit *skeleton;
	struct sift_split_unit *found;
	const char *root; /* --symfs, or "" */
	int rc;
};

/* In a .dwo file, each type unit may have a .debug_info of its own. */
static int select_unit(const struct attempt *attempt, struct sift_image *image)
{
	struct sift_debug_sections all, *sections = &attempt->found->sections;
	struct sift_section section;

	if (!sift_debug_sections_read(&all, image, SIFT_HALF_SPLIT))
		return -1;
	for (size_t i = 1; !all.damaged && (section = sift_image_section_at(image, i)).handle; i++) {
		if (sift_debug_section_kind(image, &section, SIFT_HALF_SPLIT) != SIFT_DEBUG_INFO)
			continue;
		*sections = all;
		if (sift_debug_section_unpack(image, &section, &sections->of[SIFT_DEBUG_INFO]) < 0)
			return -1;
		if (sift_unit_select(sections, attempt->skeleton->id, &attempt->found->offset))
			return 1;
	}
	return 0;
}

/* Keeps or closes @image, for which opening gave @rc. */
static void consider(struct attempt *attempt, struct sift_image *image, int rc)
{
	attempt->rc = rc > 0 ? select_unit(attempt, image) : rc;
	if (attempt->rc > 0 && !(attempt->found->image = sift_finder_keep(attempt->finder, image)))
		attempt->rc = -1;
	sift_image_close(image);
}

static void try_file(struct attempt *attempt, const char *path)
{
	struct sift_image image = { 0 };

	if (!attempt->rc)
		consider(attempt, &image, sift_image_open(&image, path, attempt->finder->options.reading));
}

#define try_path(attempt, ...) try_file(attempt, sift_filename(__VA_ARGS__).text)

static void try_archives(struct attempt *attempt, enum sift_role role, struct sift_bytes id, const char *path)
{
	const struct sift_archived *file = NULL;

	while (!attempt->rc && sift_archives_next(&attempt->finder->archives, role, id, path, &file)) {
		struct sift_image image = { 0 };
		int rc = sift_archived_read(file, &image.contents);

		consider(attempt, &image, rc > 0 ? sift_image_parse(&image) : rc);
	}
}

static void try_supplied(struct attempt *attempt, const char *path, const char *suffix)
{
	struct sift_filename name = sift_filename("%s%s", sift_base_name(path), suffix);

	for (const struct sift_indexed_file *file =
	             sift_path_index_by_name(attempt->finder->path_index, name.text);
	     file; file = file->same_name)
		try_file(attempt, file->path);
}

static int folder_length(const char *path)
{
	return (int)(sift_base_name(path) - path);
}

static void try_packages(struct attempt *attempt, const struct sift_binary *binary)
{
	const struct sift_image *images[] = { binary->files.code, binary->files.debug };

	try_archives(attempt, SIFT_ROLE_DWP, binary->dso.build_id, binary->path);
	try_supplied(attempt, binary->file_path, ".dwp");
	for (size_t i = 0; i < SIFT_COUNT(images); i++) {
		const char *path = images[i] ? images[i]->path : NULL;

		if (path) {
			try_path(attempt, "%s.dwp", path);
			try_path(attempt, "%.*s%s.dwp", folder_length(path), path,
			         sift_base_name(binary->file_path));
		}
	}
	try_path(attempt, "%s%s.dwp", attempt->root, binary->file_path);
	try_path(attempt, "%s/usr/lib/debug%s.dwp", attempt->root, binary->file_path);
}

/* A build may have moved, or name its folder as ".". Its binaries are mostly somewhere below that folder. */
static void try_above(struct attempt *attempt, const char *root, const char *path)
{
	const char *file = attempt->skeleton->file, *folder = attempt->skeleton->folder;

	try_path(attempt, "%s%.*s%s", root, folder_length(path), path, sift_base_name(file));
	for (int len = folder_length(path); len > 0 && file[0] != '/'; len--) {
		if (path[len - 1] != '/')
			continue;
		try_path(attempt, "%s%.*s%s", root, len, path, file);
		if (folder && folder[0] != '/')
			try_path(attempt, "%s%.*s%s/%s", root, len, path, folder, file);
	}
}

static void try_own_file(struct attempt *attempt, const struct sift_binary *binary)
{
	const char *file = attempt->skeleton->file, *debug_path = binary->files.debug->path;
	const char *folder = file[0] == '/'              ? ""
	                     : attempt->skeleton->folder ? attempt->skeleton->folder
	                                                 : ".";

	try_supplied(attempt, file, "");
	if (*attempt->root)
		try_path(attempt, "%s/%s/%s", attempt->root, folder, file);
	try_path(attempt, "%s/%s", folder, file);
	if (debug_path)
		try_above(attempt, "", debug_path);
	try_above(attempt, attempt->root, binary->file_path);
}

int sift_split_find(struct sift_split_search *search, const struct sift_unit *skeleton,
                    struct sift_split_unit *found)
{
	const char *symfs = search->finder->options.symfs;
	struct attempt attempt = { search->finder, skeleton, found, symfs ? symfs : "", 0 };

	for (size_t i = 0; i < sizeof found->id; i++)
		found->id[i] = skeleton->id >> (56 - 8 * i);
	found->image = search->package;
	if (search->package)
		attempt.rc = select_unit(&attempt, search->package);
	try_archives(&attempt, SIFT_ROLE_DWO, (struct sift_bytes){ found->id, sizeof found->id }, "");
	try_packages(&attempt, search->binary);
	try_own_file(&attempt, search->binary);
	if (attempt.rc <= 0)
		return attempt.rc;
	found->role = found->sections.of[SIFT_DEBUG_CU_INDEX].len ? SIFT_ROLE_DWP : SIFT_ROLE_DWO;
	if (found->role == SIFT_ROLE_DWP)
		search->package = found->image;
	return 1;
}
