/* The build id of every binary that was mapped for execution. Lack of memory sticks, in `records`. */
#pragma once

#include "export/formats/perf_data/packer.h"
#include "reader/base/abi.h"
#include "reader/base/intern.h"
#include "reader/base/notes.h"

/* The part of an MMAP2 record that holds either a device and an inode, or a build id. */
#define SIFT_MAPPING_FILE_SIZE 24

struct sift_mapping {
	int32_t pid;
	uint64_t start, end, offset, inode;
	uint32_t major, minor, prot, flags;
	struct sift_text path;
};

/* Opens the file that is mapped, as its process sees it. -1 if it is out of reach. */
int sift_mapping_open(const struct sift_mapping *mapping);

/* All zeros is empty. */
struct sift_build_ids {
	struct sift_packer records; /* one for each id that was seen at each path */
	struct sift_intern paths;   /* each after its id */
	struct sift_map by_inode;   /* to struct sift_bytes, for the files that have been read */
	struct sift_arena arena;
};

/* Does nothing if @id is empty. */
void sift_build_ids_add(struct sift_build_ids *ids, uint16_t cpumode, struct sift_text path,
                        struct sift_bytes id);
/* Adds and returns the id of the file that is mapped, as its process sees it. Empty if it has none. */
struct sift_bytes sift_build_ids_find(struct sift_build_ids *ids, const struct sift_mapping *mapping);
/* Adds that of the code which the kernel maps into every process. */
void sift_build_ids_add_vdso(struct sift_build_ids *ids);
void sift_build_ids_free(struct sift_build_ids *ids);
