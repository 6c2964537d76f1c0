#include "decode/symbols/stocked_file.h"

struct named_file {
	const char *path;
	struct sift_reading how;
	bool may_be_packed;
};

static void free_file(void *item)
{
	struct sift_stocked_file *file = item;

	sift_vec_each(section, &file->sections)
		sift_free((void *)section->at);
	sift_vec_free(&file->sections);
	sift_contents_free(&file->contents);
}

int sift_contents_once(struct sift_contents *contents, struct sift_stock *stock, uint64_t key,
                       int (*load)(struct sift_contents *contents, void *source), void *source)
{
	struct sift_stocked_file *file = sift_stock_take(stock, key, sizeof *file, free_file);
	int rc = 1;

	if (!file)
		return -1;
	if (!file->stocked.is_loaded) {
		rc = load(&file->contents, source);
		file->stocked.is_loaded = rc > 0;
		file->stocked.bytes += file->contents.len;
	}
	sift_stocked_unlock(&file->stocked);
	if (rc <= 0) {
		sift_stocked_drop(&file->stocked);
		return rc;
	}
	*contents = file->contents;
	contents->owner = file;
	return 1;
}

uint64_t sift_file_key(const struct stat *status)
{
	return sift_stock_key("file", status->st_dev, status->st_ino, status->st_size, status->st_mtim.tv_sec,
	                      status->st_mtim.tv_nsec);
}

static int map_file(struct sift_contents *contents, void *source)
{
	const struct named_file *file = source;
	int rc = sift_contents_map(contents, file->path, file->how);

	return rc > 0 && file->may_be_packed ? sift_contents_unpack(contents) : rc;
}

int sift_contents_map_once(struct sift_contents *contents, const char *path, struct sift_reading how,
                           bool may_be_packed)
{
	struct named_file file = { path, how, may_be_packed };
	struct stat status;

	if (stat(path, &status))
		return 0;
	return sift_contents_once(contents, how.stock,
	                          sift_stock_key("mapped", sift_file_key(&status), may_be_packed), map_file,
	                          &file);
}

static int read_file(struct sift_contents *contents, void *source)
{
	const struct named_file *file = source;
	int rc = sift_contents_map(contents, file->path, file->how);

	if (!rc)
		rc = sift_contents_read(contents, file->path);
	return rc > 0 && sift_contents_unpack(contents) < 0 ? -1 : rc;
}

int sift_contents_read_once(struct sift_contents *contents, const char *path, struct sift_reading how)
{
	struct named_file file = { path, .how = how };

	return sift_contents_once(contents, how.stock,
	                          sift_stock_key("read", sift_hash_bytes(path, strlen(path))), read_file,
	                          &file);
}

static int copy_bytes(struct sift_contents *contents, void *source)
{
	int rc = sift_contents_copy(contents, *(struct sift_bytes *)source);

	return rc > 0 ? sift_contents_unpack(contents) : rc;
}

int sift_contents_copy_once(struct sift_contents *contents, struct sift_stock *stock, struct sift_bytes bytes)
{
	return sift_contents_once(contents, stock, stock ? sift_hash_bytes(bytes.at, bytes.len) : 0,
	                          copy_bytes, &bytes);
}
