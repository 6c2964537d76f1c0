#include "decode/symbols/archive.h"

#include <fcntl.h>
#include <inttypes.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/symbols/tar.h"
#include "reader/base/file.h"
#include "reader/base/intern.h"

const char *const sift_role_names[] = { "elf", "kallsyms", "jitmap", "jitdump" };

struct member {
	uint64_t offset, size;
};

/* One archive, while it is being opened. */
struct opening {
	struct sift_archives *archives;
	const struct sift_header *header;
	const char *path;
	int fd;
	uint64_t size;
	struct sift_intern names;
	SIFT_VEC(struct member) members; /* by the id of the name */
	struct sift_contents index;
	bool is_own, is_checked;
	struct sift_error *err;
};

uint64_t sift_least_event_id(const struct sift_header *header)
{
	uint64_t least = header->ids.len ? UINT64_MAX : 0;

	sift_map_each(slot, &header->ids)
		least = sift_min(least, slot->key);
	return least;
}

static int refuse(const struct opening *opening, const char *flaw)
{
	return sift_fail(opening->err, SIFT_BAD_INPUT, "the archive %s %s; copy or pack it again",
	                 opening->path, flaw);
}

static struct sift_text text_in(const char *field, size_t size)
{
	return sift_text_in((struct sift_bytes){ (const uint8_t *)field, size });
}

/* UINT64_MAX if it is none. */
static uint64_t octal_in(const char *field, size_t size)
{
	struct sift_text digits = sift_text_trim(text_in(field, size));
	uint64_t value = 0;

	for (size_t i = 0; i < digits.len; i++) {
		if (digits.at[i] < '0' || digits.at[i] > '7')
			return UINT64_MAX;
		value = value * 8 + digits.at[i] - '0';
	}
	return digits.len ? value : UINT64_MAX;
}

/* Of two members with one name, the first counts. */
static bool add_member(struct opening *opening, const struct sift_tar_header *tar, struct member member)
{
	struct sift_text text = text_in(tar->name, sizeof tar->name);
	const struct sift_interned *name = sift_intern(&opening->names, text.at, text.len);

	return name && (name->id < opening->members.len || sift_vec_push(&opening->members, member));
}

static int list_members(struct opening *opening)
{
	struct sift_tar_header tar;

	for (uint64_t at = 0; sift_read_at(opening->fd, &tar, sizeof tar, at);) {
		struct member member = { at + sizeof tar, octal_in(tar.size, sizeof tar.size) };

		if (!tar.name[0])
			return 0;
		if (octal_in(tar.checksum, sizeof tar.checksum) != sift_tar_checksum(tar) ||
		    member.size == UINT64_MAX)
			return refuse(opening, "is damaged");
		at = member.offset + member.size + sift_tar_padding(member.size);
		if (at > opening->size)
			break;
		if (!add_member(opening, &tar, member))
			return sift_no_memory(opening->err);
	}
	return refuse(opening, "is cut short");
}

static int read_member(int fd, struct member member, struct sift_contents *contents)
{
	int rc = sift_contents_read_part(contents, fd, member.offset, member.size);

	return rc > 0 ? sift_contents_unpack(contents) : rc;
}

/* Returns 1, 0 if @hex is no build id, or -1 when out of memory. */
static int parse_build_id(struct sift_arena *arena, struct sift_text hex, struct sift_bytes *id)
{
	uint8_t *bytes;

	if (sift_text_is(hex, "-"))
		return 1;
	if (!hex.len || hex.len % 2)
		return 0;
	bytes = sift_arena_alloc(arena, hex.len / 2, 1);
	if (!bytes)
		return -1;
	for (*id = (struct sift_bytes){ bytes, 0 }; id->len < hex.len / 2; id->len++) {
		struct sift_text pair = { hex.at + 2 * id->len, 2 };
		uint64_t value;

		if (!sift_text_number(&pair, 16, &value) || pair.len)
			return 0;
		bytes[id->len] = value;
	}
	return 1;
}

/* @fields are "BUILD_ID MEMBER PATH". */
static int add_file(struct opening *opening, enum sift_role role, struct sift_text fields)
{
	struct sift_archives *archives = opening->archives;
	struct sift_archived file = {
		.role = role, .is_own = opening->is_own, .place = archives->files.len, .fd = opening->fd
	};
	int rc = parse_build_id(&archives->arena, sift_text_split(&fields, '\t'), &file.build_id);
	struct sift_text member = sift_text_split(&fields, '\t');
	const struct sift_interned *name = sift_intern(&opening->names, member.at, member.len);

	file.path = sift_arena_text(&archives->arena, fields);
	if (rc < 0 || !name || !file.path)
		return sift_no_memory(opening->err);
	if (!rc)
		return refuse(opening, "has a damaged index");
	if (name->id >= opening->members.len)
		return refuse(opening, "lacks a file that its index lists");
	file.offset = opening->members.at[name->id].offset;
	file.size = opening->members.at[name->id].size;
	return sift_vec_push(&archives->files, file) ? 0 : sift_no_memory(opening->err);
}

/* A later release may add kinds of lines without a new version, if they are safe to ignore. */
static int take_line(struct opening *opening, struct sift_text line)
{
	struct sift_text kind = sift_text_split(&line, '\t');
	const uint8_t *start = opening->index.at;
	uint64_t number;

	opening->is_checked = sift_text_is(kind, "check");
	if (opening->is_checked && (!sift_text_number(&line, 16, &number) ||
	                            number != lzma_crc32(start, (const uint8_t *)kind.at - start, 0)))
		return refuse(opening, "has a damaged index");
	if (sift_text_is(kind, "recording"))
		opening->is_own =
			sift_text_number(&line, 10, &number) &&
			number == sift_least_event_id(opening->header) && sift_text_skip(&line, "\t") &&
			sift_text_equal(line, sift_header_text(opening->header, SIFT_FEATURE_HOSTNAME));
	for (enum sift_role role = 0; role < SIFT_ROLE_COUNT; role++)
		if (sift_text_is(kind, sift_role_names[role]))
			return add_file(opening, role, line);
	return 0;
}

static int read_index(struct opening *opening)
{
	struct sift_text lines, cut;
	uint64_t version;

	if (!opening->members.len)
		return refuse(opening, "is damaged");
	if (read_member(opening->fd, opening->members.at[0], &opening->index) < 0)
		return sift_no_memory(opening->err);
	lines = sift_contents_lines(&opening->index, &cut);
	if (cut.len || !sift_text_skip(&lines, SIFT_ARCHIVE_MAGIC) || !sift_text_number(&lines, 10, &version))
		return refuse(opening, "has a damaged index");
	if (version > SIFT_ARCHIVE_VERSION)
		return sift_fail(opening->err, SIFT_BAD_INPUT,
		                 "the archive %s has format %" PRIu64 ", and this release reads up to %d; "
		                 "use a newer perfsift",
		                 opening->path, version, SIFT_ARCHIVE_VERSION);
	while (lines.len && !opening->is_checked)
		if (take_line(opening, sift_text_split(&lines, '\n')) < 0)
			return -1;
	return opening->is_checked ? 0 : refuse(opening, "has a damaged index");
}

static bool open_if_archive(struct opening *opening)
{
	char name[sizeof SIFT_ARCHIVE_INDEX];
	struct stat status;

	if (stat(opening->path, &status) || !S_ISREG(status.st_mode))
		return false;
	opening->size = status.st_size;
	opening->fd = open(opening->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (opening->fd < 0)
		return false;
	if (sift_read_at(opening->fd, name, sizeof name, 0) && !memcmp(name, SIFT_ARCHIVE_INDEX, sizeof name))
		return true;
	close(opening->fd);
	return false;
}

static int compare_files(const void *a, const void *b)
{
	const struct sift_archived *x = a, *y = b;

	return x->is_own != y->is_own ? y->is_own - x->is_own : sift_compare(x->place, y->place);
}

int sift_archives_add(struct sift_archives *archives, const char *path, const struct sift_header *header,
                      struct sift_error *err)
{
	struct opening opening = { .archives = archives, .header = header, .path = path, .err = err };
	int rc;

	if (!open_if_archive(&opening))
		return 0;
	if (!sift_vec_push(&archives->fds, opening.fd)) {
		close(opening.fd);
		return sift_no_memory(err);
	}
	rc = list_members(&opening) < 0 ? -1 : read_index(&opening);
	sift_vec_sort(&archives->files, compare_files);
	sift_intern_free(&opening.names);
	sift_vec_free(&opening.members);
	sift_contents_free(&opening.index);
	return rc;
}

void sift_archives_free(struct sift_archives *archives)
{
	sift_vec_each(fd, &archives->fds)
		close(*fd);
	sift_vec_free(&archives->fds);
	sift_vec_free(&archives->files);
	sift_arena_free(&archives->arena);
}

bool sift_archives_next(const struct sift_archives *archives, enum sift_role role, struct sift_bytes build_id,
                        const char *path, const struct sift_archived **file)
{
	for (size_t i = *file ? *file - archives->files.at + 1 : 0; i < archives->files.len; i++) {
		*file = &archives->files.at[i];
		if ((*file)->role == role && (build_id.len ? sift_build_id_equal(build_id, (*file)->build_id)
		                                           : !strcmp(path, (*file)->path)))
			return true;
	}
	return false;
}

int sift_archived_read(const struct sift_archived *file, struct sift_contents *contents)
{
	return read_member(file->fd, (struct member){ file->offset, file->size }, contents);
}
