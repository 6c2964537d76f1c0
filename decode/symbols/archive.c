#include "decode/symbols/archive.h"

#include <fcntl.h>
#include <inttypes.h>
#include <lzma.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/symbols/tar.h"
#include "reader/base/file.h"
#include "reader/base/intern.h"

#define FIRST_RECORDS SIFT_MIB

const char *const sift_role_names[] = { "elf", "kallsyms", "jitmap", "jitdump", "dwo", "dwp" };

/* One archive, while it is being opened. */
struct opening {
	struct sift_archives *archives;
	const char *path;
	int fd;
	struct stat status;
	struct sift_intern names;
	SIFT_VEC(struct sift_archived) members; /* by the id of the name */
	struct sift_contents index;
	enum sift_archive_match match;
	bool is_checked;
	struct sift_error *err;
};

uint64_t sift_least_event_id(const struct sift_header *header)
{
	uint64_t least = header->ids.len ? UINT64_MAX : 0;

	sift_map_each(slot, &header->ids)
		least = sift_min(least, slot->key);
	return least;
}

struct sift_bytes sift_first_records(const struct sift_header *header, const struct sift_input *input)
{
	const struct sift_part *part = input ? input->parts.at : NULL;
	uint64_t end;

	if (!part || part->data.begin >= part->map.len)
		return (struct sift_bytes){ 0 };
	end = header->is_pipe ? part->map.len : sift_min(part->data.end, part->map.len);
	return (struct sift_bytes){ part->map.at + part->data.begin,
		                    sift_min(end - sift_min(end, part->data.begin), FIRST_RECORDS) };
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
	uint64_t value;

	return sift_text_number(&digits, 8, &value) && !digits.len ? value : UINT64_MAX;
}

/* Of two members with one name, the first counts. */
static bool add_member(struct opening *opening, const struct sift_tar_header *tar,
                       struct sift_archived member)
{
	struct sift_text text = text_in(tar->name, sizeof tar->name);
	const struct sift_interned *name = sift_intern(&opening->names, text.at, text.len);

	return name && (name->id < opening->members.len || sift_vec_push(&opening->members, member));
}

static int list_members(struct opening *opening, size_t most)
{
	struct sift_tar_header tar;

	for (uint64_t at = 0; sift_read_at(opening->fd, &tar, sizeof tar, at);) {
		struct sift_archived member = { .fd = opening->fd,
			                        .offset = at + sizeof tar,
			                        .size = octal_in(tar.size, sizeof tar.size) };

		if (!tar.name[0])
			return 0;
		if (octal_in(tar.checksum, sizeof tar.checksum) != sift_tar_checksum(tar) ||
		    member.size == UINT64_MAX)
			return refuse(opening, "is damaged");
		at = member.offset + member.size + sift_tar_padding(member.size);
		if (at > (uint64_t)opening->status.st_size)
			break;
		if (!add_member(opening, &tar, member))
			return sift_no_memory(opening->err);
		if (opening->members.len == most)
			return 0;
	}
	return refuse(opening, "is cut short");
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
	struct sift_archived file = { .role = role,
		                      .match = opening->match,
		                      .place = archives->files.len,
		                      .fd = opening->fd,
		                      .stock = archives->reading.stock,
		                      .archive_key = sift_file_key(&opening->status) };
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
	for (enum sift_role role = 0; role < SIFT_ROLE_COUNT; role++)
		if (sift_text_is(kind, sift_role_names[role]))
			return add_file(opening, role, line);
	if (kind.len && !opening->is_checked && !sift_text_is(kind, "recording") &&
	    !sift_text_is(kind, "records"))
		opening->archives->has_unknown_lines = true;
	return 0;
}

/* @fields are "ID HOST". */
static bool has_same_ids(const struct sift_header *header, struct sift_text fields)
{
	uint64_t id;

	return sift_text_number(&fields, 10, &id) && id == sift_least_event_id(header) &&
	       sift_text_skip(&fields, "\t") &&
	       sift_text_equal(fields, sift_header_text(header, SIFT_FEATURE_HOSTNAME));
}

/* @fields are "LENGTH CRC". The recording may have grown since. */
static bool has_same_records(const struct sift_archives *archives, struct sift_text fields)
{
	struct sift_bytes first = sift_first_records(archives->header, archives->input);
	uint64_t len, crc;

	return sift_text_number(&fields, 10, &len) && len && len <= first.len &&
	       sift_text_skip(&fields, "\t") && sift_text_number(&fields, 16, &crc) &&
	       crc == lzma_crc32(first.at, len, 0);
}

static enum sift_archive_match judge(const struct sift_archives *archives, struct sift_text lines)
{
	struct sift_text records = { 0 };
	bool same_ids = false;

	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n');

		if (sift_text_skip(&line, "recording\t"))
			same_ids = has_same_ids(archives->header, line);
		else if (sift_text_skip(&line, "records\t"))
			records = line;
	}
	/* A pipe's ids are among its records, and more may come after those that have been read. */
	if ((same_ids || archives->header->is_pipe) && has_same_records(archives, records))
		return SIFT_MATCH_PROVEN;
	if (!same_ids)
		return SIFT_MATCH_NONE;
	return records.len || !archives->header->ids.len ? SIFT_MATCH_COPY : SIFT_MATCH_PRESUMED;
}

/* Sets *@lines to those after the version. */
static int read_index(struct opening *opening, struct sift_text *lines)
{
	struct sift_text cut;
	uint64_t version;

	if (list_members(opening, 1) < 0)
		return -1;
	if (!opening->members.len)
		return refuse(opening, "is damaged");
	if (sift_archived_read(&opening->members.at[0], &opening->index) < 0)
		return sift_no_memory(opening->err);
	*lines = sift_contents_lines(&opening->index, &cut);
	if (cut.len || !sift_text_skip(lines, SIFT_ARCHIVE_MAGIC) || !sift_text_number(lines, 10, &version))
		return refuse(opening, "has a damaged index");
	if (version > SIFT_ARCHIVE_VERSION)
		return sift_fail(opening->err, SIFT_BAD_INPUT,
		                 "the archive %s has format %" PRIu64 ", and this release reads up to %d; "
		                 "use a newer perfsift",
		                 opening->path, version, SIFT_ARCHIVE_VERSION);
	return 0;
}

/* Returns 1 if its files were added, 0 if it does not match well enough, or -1. */
static int take_files(struct opening *opening, enum sift_archive_match least)
{
	struct sift_text lines = { 0 };

	if (read_index(opening, &lines) < 0)
		return -1;
	opening->match = judge(opening->archives, lines);
	if (opening->match < least)
		return 0;
	if (list_members(opening, SIZE_MAX) < 0)
		return -1;
	while (lines.len && !opening->is_checked)
		if (take_line(opening, sift_text_split(&lines, '\n')) < 0)
			return -1;
	if (!opening->is_checked)
		return refuse(opening, "has a damaged index");
	return sift_vec_push(&opening->archives->fds, opening->fd) ? 1 : sift_no_memory(opening->err);
}

/* Returns its descriptor, or -1. */
static int open_if_archive(const char *path, struct stat *status)
{
	char name[sizeof SIFT_ARCHIVE_INDEX];
	int fd;

	if (stat(path, status) || !S_ISREG(status->st_mode))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 ||
	    (sift_read_at(fd, name, sizeof name, 0) && !memcmp(name, SIFT_ARCHIVE_INDEX, sizeof name)))
		return fd;
	close(fd);
	return -1;
}

bool sift_is_archive(const char *path)
{
	struct stat status;
	int fd = open_if_archive(path, &status);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int compare_files(const void *a, const void *b)
{
	const struct sift_archived *x = a, *y = b;

	return x->match != y->match ? sift_compare(y->match, x->match) : sift_compare(x->place, y->place);
}

int sift_archives_add(struct sift_archives *archives, const char *path, enum sift_archive_match least,
                      struct sift_error *err)
{
	struct opening opening = { .archives = archives, .path = path, .err = err };
	size_t count = archives->files.len;
	int rc;

	if ((opening.fd = open_if_archive(path, &opening.status)) < 0)
		return SIFT_MATCH_NO_ARCHIVE;
	rc = take_files(&opening, least);
	if (rc > 0) {
		sift_reads_note(archives->reading.reads, &opening.status);
		sift_vec_sort(&archives->files, compare_files);
	} else {
		archives->files.len = count;
		close(opening.fd);
	}
	sift_intern_free(&opening.names);
	sift_vec_free(&opening.members);
	sift_contents_free(&opening.index);
	return rc < 0 ? -1 : (int)opening.match;
}

void sift_archives_free(struct sift_archives *archives)
{
	sift_vec_each(fd, &archives->fds)
		close(*fd);
	sift_vec_free(&archives->fds);
	sift_vec_free(&archives->files);
	sift_arena_free(&archives->arena);
}

struct sift_archived_path sift_archived_path(const char *path, uint64_t inode, uint32_t generation)
{
	struct sift_archived_path full;

	snprintf(full.text, sizeof full.text, "%.*s (inode %" PRIu64 ".%" PRIu32 ")", PATH_MAX, path, inode,
	         generation);
	return full;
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

/* What a member holds. Copies in other archives have the same digest, unless they are damaged. */
struct stocked_digest {
	struct sift_stocked stocked;
	uint64_t digest;
};

struct packed_member {
	const struct sift_archived *file;
	struct sift_contents bytes; /* empty until they are needed */
};

static int read_packed(struct packed_member *member)
{
	const struct sift_archived *file = member->file;

	return member->bytes.len
	               ? 1
	               : sift_contents_read_part(&member->bytes, file->fd, file->offset, file->size);
}

static int find_digest(struct packed_member *member, uint64_t *digest)
{
	const struct sift_archived *file = member->file;
	struct stocked_digest *known = sift_stock_take(
		file->stock, sift_stock_key("member", file->archive_key, file->offset), sizeof *known, NULL);
	int rc = 1;

	if (!known)
		return -1;
	if (!known->stocked.is_loaded && (rc = read_packed(member)) > 0) {
		known->digest = sift_hash_bytes(member->bytes.at, member->bytes.len);
		known->stocked.is_loaded = true;
	}
	*digest = known->digest;
	sift_stocked_unlock(&known->stocked);
	sift_stocked_drop(&known->stocked);
	return rc;
}

static int unpack_member(struct sift_contents *contents, void *source)
{
	struct packed_member *member = source;
	int rc = read_packed(member);

	*contents = member->bytes;
	member->bytes = (struct sift_contents){ 0 };
	return rc > 0 ? sift_contents_unpack(contents) : rc;
}

int sift_archived_read(const struct sift_archived *file, struct sift_contents *contents)
{
	struct packed_member member = { .file = file };
	uint64_t digest = 0;
	int rc = file->stock ? find_digest(&member, &digest) : 1;

	if (rc > 0)
		rc = sift_contents_once(contents, file->stock, digest, unpack_member, &member);
	sift_contents_free(&member.bytes);
	return rc;
}
