#include "decode/symbols/containers.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/symbols/filename.h"
#include "reader/base/file.h"
#include "reader/base/text.h"

/* Each takes two descriptors, which must not crowd out those of the events. */
#define MOST_CONTAINERS 256

static void close_container(const struct sift_container *container)
{
	if (container->root_fd >= 0)
		close(container->root_fd);
	if (container->mounts_fd >= 0)
		close(container->mounts_fd);
}

static bool identify(int process_fd, struct sift_container *container)
{
	struct stat root, mounts;

	if (fstatat(process_fd, "root", &root, 0) || fstatat(process_fd, "ns/mnt", &mounts, 0))
		return false;
	container->device = root.st_dev;
	container->inode = root.st_ino;
	container->mounts_inode = mounts.st_ino;
	return true;
}

static bool is_same(const struct sift_container *a, const struct sift_container *b)
{
	return a->device == b->device && a->inode == b->inode && a->mounts_inode == b->mounts_inode;
}

static bool is_ours(const struct sift_container *container)
{
	int fd = open("/proc/self", O_PATH | O_CLOEXEC);
	struct sift_container own;
	bool same;

	if (fd < 0)
		return true;
	same = identify(fd, &own) && is_same(container, &own);
	close(fd);
	return same;
}

/* The namespace is held too: when that ends, all that was mounted below the root is taken away. */
static bool hold(int process_fd, struct sift_container *container)
{
	container->root_fd = openat(process_fd, "root", O_PATH | O_CLOEXEC);
	container->mounts_fd = openat(process_fd, "ns/mnt", O_RDONLY | O_CLOEXEC);
	snprintf(container->root, sizeof container->root, "/proc/self/fd/%d", container->root_fd);
	if (container->root_fd >= 0 && container->mounts_fd >= 0)
		return true;
	close_container(container);
	return false;
}

/* Returns 1 and sets *@found, 0 if the process is out of reach, or -1 when out of memory. */
static int find_container(struct sift_containers *containers, int process_fd,
                          const struct sift_container **found)
{
	struct sift_container seen, *kept;

	*found = NULL;
	if (!identify(process_fd, &seen))
		return 0;
	sift_vec_each(known, &containers->all)
		if (is_same(*known, &seen))
			*found = *known;
	if (*found || is_ours(&seen))
		return 1;
	if (containers->all.len == MOST_CONTAINERS || !hold(process_fd, &seen))
		return 0;
	kept = sift_arena_new(&containers->arena, *kept);
	if (!kept || !sift_vec_push(&containers->all, kept)) {
		close_container(&seen);
		return -1;
	}
	*kept = seen;
	*found = kept;
	return 1;
}

/* The line "NSpid:" lists its pids from the outermost namespace inwards. */
static int32_t innermost_pid(int process_fd, int32_t pid)
{
	int fd = openat(process_fd, "status", O_RDONLY | O_CLOEXEC);
	char status[4096];
	struct sift_text text = { status, 0 };
	uint64_t number;
	ssize_t len;

	if (fd < 0)
		return pid;
	len = sift_read_some(fd, status, sizeof status);
	close(fd);
	text.len = len > 0 ? len : 0;
	if (sift_text_seek(&text, "\nNSpid:"))
		while (sift_text_skip(&text, "\t") && sift_text_number(&text, 10, &number))
			pid = number;
	return pid;
}

static bool note_process(struct sift_containers *containers, int process_fd, int32_t pid)
{
	struct sift_container_process *process = sift_map_get(&containers->processes, (uint32_t)pid);
	const struct sift_container *container;
	int rc = find_container(containers, process_fd, &container);

	if (rc <= 0)
		return !rc;
	if (!process) {
		process = sift_arena_new(&containers->arena, *process);
		if (!process || !sift_map_put(&containers->processes, (uint32_t)pid, process))
			return false;
		process->own_pid = innermost_pid(process_fd, pid);
	}
	process->container = container;
	return true;
}

void sift_containers_note(struct sift_containers *containers, int32_t pid)
{
	int fd = open(sift_filename("/proc/%d", pid).text, O_PATH | O_CLOEXEC);

	if (fd < 0)
		return;
	containers->no_memory |= !note_process(containers, fd, pid);
	close(fd);
}

void sift_containers_free(struct sift_containers *containers)
{
	sift_vec_each(container, &containers->all)
		close_container(*container);
	sift_vec_free(&containers->all);
	sift_map_free(&containers->processes);
	sift_arena_free(&containers->arena);
}
