#include "decode/symbols/beside.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "decode/symbols/filename.h"
#include "decode/symbols/stock.h"

struct sift_archive_path sift_archive_path_of(const char *recording)
{
	struct sift_archive_path path;
	int len = strnlen(recording, PATH_MAX);

	while (len > 1 && recording[len - 1] == '/')
		len--;
	snprintf(path.text, sizeof path.text, "%.*s" SIFT_ARCHIVE_SUFFIX, len, recording);
	return path;
}

/* Returns 1 if it was added, 0 if not, or -1 when out of memory. */
static int try_default_name(struct sift_archives *archives, const char *recording)
{
	struct sift_error err;
	int match =
		sift_archives_add(archives, sift_archive_path_of(recording).text, SIFT_MATCH_PRESUMED, &err);

	if (match >= 0)
		return match >= SIFT_MATCH_PRESUMED;
	archives->one_is_damaged = true;
	return err.code == SIFT_NO_MEMORY ? -1 : 0;
}

static int is_named_as_archive(const struct dirent *entry)
{
	return !fnmatch("?*" SIFT_ARCHIVE_SUFFIX, entry->d_name, 0);
}

/* The archives in a folder. A fleet's recordings share it, or time would grow with the square of their
 * number. */
struct listing {
	struct sift_stocked stocked;
	struct dirent **entries;
	int count; /* negative if the folder cannot be read */
};

static void free_listing(void *item)
{
	struct listing *listing = item;

	for (int i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}

/* Under another name, an archive must prove whose it is. @folder ends with a slash. */
static bool try_folder(struct sift_archives *archives, const char *folder)
{
	uint64_t key = sift_stock_key("folder", sift_hash_bytes(folder, strlen(folder)));
	struct listing *listing =
		sift_stock_take(archives->reading.stock, key, sizeof *listing, free_listing);
	bool ok;

	if (!listing)
		return false;
	if (!listing->stocked.is_loaded) {
		listing->count = scandir(folder, &listing->entries, is_named_as_archive, alphasort);
		listing->stocked.is_loaded = listing->count >= 0 || errno != ENOMEM;
	}
	ok = listing->stocked.is_loaded;
	sift_stocked_unlock(&listing->stocked);
	for (int i = 0; ok && i < listing->count; i++) {
		struct sift_filename path = sift_filename("%s%s", folder, listing->entries[i]->d_name);
		struct sift_error err;

		ok = sift_archives_add(archives, path.text, SIFT_MATCH_PROVEN, &err) >= 0 ||
		     err.code != SIFT_NO_MEMORY;
	}
	sift_stocked_drop(&listing->stocked);
	return ok;
}

bool sift_archives_add_beside(struct sift_archives *archives)
{
	const struct sift_input *input = archives->input;
	char real[PATH_MAX];
	int rc;

	if (!input || input->given_fd >= 0)
		return true;
	rc = try_default_name(archives, input->name);
	if (rc || !realpath(input->folder ? input->folder : input->name, real))
		return rc >= 0;
	rc = try_default_name(archives, real);
	if (rc)
		return rc >= 0;
	strrchr(real, '/')[1] = '\0';
	return try_folder(archives, real);
}
