#include "tools/record/capture/build_ids.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/symbols/binary.h"
#include "reader/base/file.h"

#define MOST_SEGMENTS 64

/* A binary of this machine's byte order, in a file or in memory. Three small reads find its id. */
struct binary {
	int fd;
	const uint8_t *at;
	uint8_t notes[2048];
};

static bool fetch(const struct binary *binary, void *to, size_t size, uint64_t offset)
{
	if (!binary->at)
		return sift_read_at(binary->fd, to, size, offset);
	memcpy(to, binary->at + offset, size);
	return true;
}

static struct sift_bytes id_of(struct binary *binary)
{
	struct sift_bytes id = { 0 };
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	union {
		Elf32_Phdr narrow[MOST_SEGMENTS];
		Elf64_Phdr wide[MOST_SEGMENTS];
	} parts;
	size_t count;
	bool is_wide;

	if (!fetch(binary, &header, sizeof header, 0) || memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return id;
	is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
#define FIELD(of, name) (is_wide ? (of).wide name : (of).narrow name)
	count = sift_min(FIELD(header, .e_phnum), MOST_SEGMENTS);
	if (!fetch(binary, &parts, count * (is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)),
	           FIELD(header, .e_phoff)))
		return id;
	for (size_t i = 0; i < count && !id.len; i++) {
		size_t size = sift_min(FIELD(parts, [i].p_filesz), sizeof binary->notes);

		if (FIELD(parts, [i].p_type) == PT_NOTE &&
		    fetch(binary, binary->notes, size, FIELD(parts, [i].p_offset)))
			id = sift_build_id_in_notes((struct sift_bytes){ binary->notes, size }, false);
	}
	id.len = sift_min(id.len, SIFT_BUILD_ID_SIZE);
	return id;
}

/* To open a device can have effects. With an @inode, it must be that one, but for an overlay's upper bits. */
static int open_regular(const char *path, uint64_t inode)
{
	struct stat st;

	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || (inode && (uint32_t)st.st_ino != (uint32_t)inode))
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static bool is_program(const struct sift_mapping *mapping, const char *link)
{
	char target[PATH_MAX];
	ssize_t len = readlink(link, target, sizeof target);

	return len > 0 && sift_text_equal(sift_path_undeleted((struct sift_text){ target, len }),
	                                  sift_path_undeleted(mapping->path));
}

/*
 * The first two ways reach even a deleted file: any with privileges, and the program without. The last is for
 * a process that has exited.
 */
int sift_mapping_open(const struct sift_mapping *mapping)
{
	char path[PATH_MAX + 32];
	int fd;

	snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
	         mapping->end);
	if ((fd = open_regular(path, mapping->inode)) >= 0)
		return fd;
	snprintf(path, sizeof path, "/proc/%d/exe", mapping->pid);
	if (is_program(mapping, path) && (fd = open_regular(path, mapping->inode)) >= 0)
		return fd;
	snprintf(path, sizeof path, "/proc/%d/root%.*s", mapping->pid, SIFT_TEXT_ARGS(mapping->path));
	if ((fd = open_regular(path, mapping->inode)) >= 0)
		return fd;
	snprintf(path, sizeof path, "%.*s", SIFT_TEXT_ARGS(mapping->path));
	return open_regular(path, mapping->inode);
}

void sift_build_ids_add(struct sift_build_ids *ids, uint16_t cpumode, struct sift_text path,
                        struct sift_bytes id)
{
	uint32_t known = ids->paths.count;
	char key[SIFT_BUILD_ID_SIZE + PATH_MAX] = "";

	if (!id.len || path.len >= PATH_MAX)
		return;
	memcpy(key, id.at, sift_min(id.len, SIFT_BUILD_ID_SIZE));
	memcpy(key + SIFT_BUILD_ID_SIZE, path.at, path.len);
	if (!sift_intern(&ids->paths, key, SIFT_BUILD_ID_SIZE + path.len))
		ids->records.out.error = ENOMEM;
	else if (ids->paths.count > known)
		sift_pack_build_id(&ids->records, cpumode, id, path);
}

/* NULL if the file is out of reach, or memory is. */
static const struct sift_bytes *read_id(struct sift_build_ids *ids, const struct sift_mapping *mapping,
                                        uint64_t key)
{
	struct binary binary = { .fd = sift_mapping_open(mapping) };
	struct sift_bytes id, *kept;

	if (binary.fd < 0)
		return NULL;
	id = id_of(&binary);
	close(binary.fd);
	id.at = sift_arena_copy(&ids->arena, id.len ? id.at : binary.notes, id.len);
	kept = sift_arena_copy(&ids->arena, &id, sizeof id);
	if (id.at && kept && sift_map_put(&ids->by_inode, key, kept))
		return kept;
	ids->records.out.error = ENOMEM;
	return NULL;
}

struct sift_bytes sift_build_ids_find(struct sift_build_ids *ids, const struct sift_mapping *mapping)
{
	/* Subvolumes share a device and repeat inodes, so the path is part of the key. */
	uint64_t key = sift_hash_mix(
		sift_hash_mix(sift_hash_bytes(mapping->path.at, mapping->path.len), mapping->inode),
		(uint64_t)mapping->major << 32 | mapping->minor);
	const struct sift_bytes *id = sift_map_get(&ids->by_inode, key);

	if (!id && mapping->inode && mapping->path.len && *mapping->path.at == '/')
		id = read_id(ids, mapping, key);
	if (!id)
		return (struct sift_bytes){ 0 };
	sift_build_ids_add(ids, SIFT_MISC_USER, mapping->path, *id);
	return *id;
}

void sift_build_ids_add_vdso(struct sift_build_ids *ids)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct binary vdso = { .at = (const uint8_t *)getauxval(AT_SYSINFO_EHDR) };

	if (vdso.at)
		sift_build_ids_add(ids, SIFT_MISC_USER, sift_text_of("[vdso]"), id_of(&vdso));
}

void sift_build_ids_free(struct sift_build_ids *ids)
{
	sift_packer_free(&ids->records);
	sift_intern_free(&ids->paths);
	sift_map_free(&ids->by_inode);
	sift_arena_free(&ids->arena);
}
