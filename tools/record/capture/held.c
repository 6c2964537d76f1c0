#include "tools/record/capture/held.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_HELD 4096

/* Most descriptors are left for events and containers. */
static bool has_room(const struct sift_held *held)
{
	struct rlimit files;

	return !getrlimit(RLIMIT_NOFILE, &files) && held->fds.len < sift_min(files.rlim_cur / 4, MOST_HELD);
}

static bool is_among(const struct sift_held_file *file, const struct stat *status)
{
	while (file && (file->device != status->st_dev || file->inode != status->st_ino))
		file = file->same_path;
	return file;
}

void sift_held_add(struct sift_held *held, const struct sift_mapping *mapping)
{
	uint64_t key = sift_hash_bytes(mapping->path.at, mapping->path.len);
	struct sift_held_file *first = sift_map_get(&held->by_path, key), *file;
	int fd = mapping->path.len && *mapping->path.at == '/' && has_room(held) ? sift_mapping_open(mapping)
	                                                                         : -1;
	struct stat status;

	if (fd < 0)
		return;
	if (fstat(fd, &status) || is_among(first, &status)) {
		close(fd);
		return;
	}
	file = sift_arena_new(&held->arena, *file);
	if (!file || !sift_vec_push(&held->fds, fd)) {
		held->no_memory = true;
		close(fd);
		return;
	}
	*file = (struct sift_held_file){ .device = status.st_dev,
		                         .inode = status.st_ino,
		                         .same_path = first };
	snprintf(file->link, sizeof file->link, "/proc/self/fd/%d", fd);
	held->no_memory |= !sift_map_put(&held->by_path, key, file);
}

const struct sift_held_file *sift_held_by_path(const struct sift_held *held, const char *path)
{
	return sift_map_get(&held->by_path, sift_hash_bytes(path, strlen(path)));
}

void sift_held_free(struct sift_held *held)
{
	sift_vec_each(fd, &held->fds)
		close(*fd);
	sift_vec_free(&held->fds);
	sift_map_free(&held->by_path);
	sift_arena_free(&held->arena);
}
