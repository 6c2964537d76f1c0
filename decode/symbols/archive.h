/*
 * Reads what `archive` packs: a tar file whose first member is an index of the others. doc/archive.md has the
 * format. Members go straight into memory, so nothing is ever written, and their names are never paths.
 */
#pragma once

#include "decode/symbols/image.h"
#include "reader/header/header.h"

#define SIFT_ARCHIVE_FOLDER "perfsift-archive/"
#define SIFT_ARCHIVE_INDEX SIFT_ARCHIVE_FOLDER "index"
/* The index begins with this, and the version. */
#define SIFT_ARCHIVE_MAGIC "perfsift archive "
#define SIFT_ARCHIVE_VERSION 1

enum sift_role {
	SIFT_ROLE_ELF,
	SIFT_ROLE_KALLSYMS,
	SIFT_ROLE_JIT_MAP,
	SIFT_ROLE_JITDUMP,
	SIFT_ROLE_COUNT
};

/* As the index spells them. */
extern const char *const sift_role_names[SIFT_ROLE_COUNT];

/* One line of an index. */
struct sift_archived {
	enum sift_role role;
	struct sift_bytes build_id; /* or none */
	const char *path;           /* by which the recording knows the binary that this file belongs to */
	bool is_own;                /* it was packed for this very recording, so its path can be trusted */
	size_t place;               /* among all, in the order given */
	int fd;
	uint64_t offset, size;
};

/* The files of any number of archives: the recording's own, and then the rest. All zeros is empty. */
struct sift_archives {
	SIFT_VEC(struct sift_archived) files;
	SIFT_VEC(int) fds;
	struct sift_arena arena;
};

/* With its host's name, this tells a recording from others: the kernel numbers events from when it boots. */
uint64_t sift_least_event_id(const struct sift_header *header);

/* Adds the files of the archive at @path, for use with @header's recording. Ignores what is no archive. */
int sift_archives_add(struct sift_archives *archives, const char *path, const struct sift_header *header,
                      struct sift_error *err);
void sift_archives_free(struct sift_archives *archives);

/*
 * Steps to the next file of @role that has @build_id or, if that is none, @path. Start with *@file NULL.
 * False past the last.
 */
bool sift_archives_next(const struct sift_archives *archives, enum sift_role role, struct sift_bytes build_id,
                        const char *path, const struct sift_archived **file);

/* Returns 1, 0 if the file is damaged, or -1 when out of memory. */
int sift_archived_read(const struct sift_archived *file, struct sift_contents *contents);
