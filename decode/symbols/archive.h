/*
 * Reads what `archive` packs: a tar file whose first member is an index of the others. Its format is in
 * doc/contributing/formats.md. Members go straight into memory, so nothing is ever written, and their names
 * are never paths.
 */
#pragma once

#include <limits.h>

#include "decode/symbols/image.h"
#include "reader/input/input.h"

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
	SIFT_ROLE_DWO, /* its "build id" is the id of its unit */
	SIFT_ROLE_DWP,
	SIFT_ROLE_COUNT
};

/* As the index spells them. */
extern const char *const sift_role_names[SIFT_ROLE_COUNT];

/* How well an archive matches a recording. Each is better than the one before. */
enum sift_archive_match {
	SIFT_MATCH_NO_ARCHIVE,
	SIFT_MATCH_NONE,
	SIFT_MATCH_COPY, /* its recording has the same ids and host, but other records, as after `inject` */
	SIFT_MATCH_PRESUMED, /* the same ids and host, and it says nothing of the records */
	SIFT_MATCH_PROVEN,
};

/* One line of an index. */
struct sift_archived {
	enum sift_role role;
	struct sift_bytes build_id;    /* or none */
	const char *path;              /* by which the recording knows the binary that this file belongs to */
	enum sift_archive_match match; /* of its archive; from SIFT_MATCH_COPY on, its path can be trusted */
	size_t place;                  /* among all, in the order given */
	int fd;
	uint64_t offset, size;
	struct sift_stock *stock; /* through which it is read; or NULL */
	uint64_t archive_key;     /* as sift_file_key() gives it */
};

/* The files of any number of archives, the best match first. Set the members before the blank line. */
struct sift_archives {
	const struct sift_header *header;
	const struct sift_input *input; /* may be NULL */
	struct sift_reading reading;

	SIFT_VEC(struct sift_archived) files;
	SIFT_VEC(int) fds;
	bool one_is_damaged;    /* that lay beside the recording, and could not be added */
	bool has_unknown_lines; /* in an index, from a later release */
	struct sift_arena arena;
};

/* With its host's name, this tells a recording from others of one boot, from which the kernel numbers events.
 */
uint64_t sift_least_event_id(const struct sift_header *header);
/* The first records, whose checksum tells it from those of other boots too. None for a stream. */
struct sift_bytes sift_first_records(const struct sift_header *header, const struct sift_input *input);

struct sift_archived_path {
	char text[PATH_MAX + 64];
};

/* What an index calls a binary when the recording has several files of that @path. */
struct sift_archived_path sift_archived_path(const char *path, uint64_t inode, uint32_t generation);

bool sift_is_archive(const char *path);
/* Returns how well the file @path matches, and adds its files if that is at least @least; or adds none, and
 * fails. */
int sift_archives_add(struct sift_archives *archives, const char *path, enum sift_archive_match least,
                      struct sift_error *err);
void sift_archives_free(struct sift_archives *archives);

/*
 * Steps to the next file of @role that has @build_id or, if that is none, @path. Start with *@file NULL.
 * False past the last.
 */
bool sift_archives_next(const struct sift_archives *archives, enum sift_role role, struct sift_bytes build_id,
                        const char *path, const struct sift_archived **file);

/* The contents have an owner. Returns 1, 0 if the file is damaged, or -1 when out of memory. */
int sift_archived_read(const struct sift_archived *file, struct sift_contents *contents);
