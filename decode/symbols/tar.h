/* The header of a member of a POSIX tar file. Its data follows, padded with zeros to a whole block. */
#pragma once

#include "reader/base/util.h"

#define SIFT_TAR_BLOCK 512
#define SIFT_TAR_REGULAR '0'
/* What the eleven octal digits of a size can say. */
#define SIFT_TAR_MOST_BYTES ((UINT64_C(1) << 33) - 1)

/* Numbers are octal text. */
struct sift_tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type, link[100];
	char magic[6], version[2], user[32], group[32], major[8], minor[8], prefix[155], padding[12];
};

_Static_assert(sizeof(struct sift_tar_header) == SIFT_TAR_BLOCK, "a header is one block");

/* The sum of its bytes, with spaces in place of the checksum itself. */
static inline unsigned sift_tar_checksum(struct sift_tar_header header)
{
	const uint8_t *bytes = (const uint8_t *)&header;
	unsigned sum = 0;

	for (size_t i = 0; i < sizeof header.checksum; i++)
		header.checksum[i] = ' ';
	for (size_t i = 0; i < sizeof header; i++)
		sum += bytes[i];
	return sum;
}

static inline size_t sift_tar_padding(uint64_t size)
{
	return -size % SIFT_TAR_BLOCK;
}
