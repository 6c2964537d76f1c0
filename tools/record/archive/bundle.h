/* Writes an archive in the form that decode/symbols/archive.h reads. All zeros is empty. */
#pragma once

#include "decode/symbols/archive.h"
#include "export/formats/writer.h"
#include "reader/base/intern.h"
#include "reader/recording.h"

struct sift_bundled {
	enum sift_role role;
	struct sift_bytes build_id;
	const char *path;   /* of the binary that it belongs to */
	const char *suffix; /* tells it from that binary's other files, for whoever lists the archive */
	struct sift_bytes bytes;
};

struct sift_bundle {
	SIFT_VEC(struct sift_bundle_member *) members;
	struct sift_map by_content; /* to a member */
	struct sift_writer lines;   /* of the index */
	struct sift_intern listed;  /* those lines, so that none comes twice */
	struct sift_arena arena;
	uint64_t written;
};

/* Lists a file, whose bytes must stay until they are written. False when out of memory. */
bool sift_bundle_add(struct sift_bundle *bundle, const struct sift_bundled *file);
/* Writes all that was added, as the archive of @recording. */
int sift_bundle_write(struct sift_bundle *bundle, const struct sift_recording *recording,
                      struct sift_writer *out, struct sift_error *err);
void sift_bundle_free(struct sift_bundle *bundle);
