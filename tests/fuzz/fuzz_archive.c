/* An archive of symbols with the binaries in it, as `script` uses them for the fixture's recording. */
#include <lzma.h>
#include <stdio.h>

#include "decode/symbols/tar.h"
#include "tests/fuzz/fuzz.h"

#define CHECK "\ncheck\t"

/* Hardly any change would get past the sums of the index and the headers, so they are put right. */
static void mend_index(char *index, size_t len)
{
	char *check = memmem(index, len, CHECK, strlen(CHECK));

	if (check && check + strlen(CHECK) + 8 <= index + len)
		memcpy(check + strlen(CHECK),
		       text_of("%08x", lzma_crc32((uint8_t *)index, check + 1 - index, 0)), 8);
}

static void mend(char *archive, size_t len)
{
	for (size_t at = 0, size; at + SIFT_TAR_BLOCK <= len; at += size + sift_tar_padding(size)) {
		struct sift_tar_header *header = (void *)(archive + at);

		at += SIFT_TAR_BLOCK;
		size = sift_min(strtoull(text_of("%.12s", header->size), NULL, 8), len - at);
		if (header->name[0])
			snprintf(header->checksum, sizeof header->checksum, "%06o",
			         sift_tar_checksum(*header));
		if (at == SIFT_TAR_BLOCK)
			mend_index(archive + at, size);
	}
}

void try_input(struct sift_bytes input)
{
	char *archive = memcpy(keep(malloc(input.len + 1)), input.at, input.len);

	if (draw(input, 16))
		mend(archive, input.len);
	scratch_enter();
	write_file("symbols.tar", archive, input.len);
	try_command("script -F +srcline -i fixtures/archive-1/perf.data --symbol-path symbols.tar");
	scratch_leave();
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_words(data, size, room, seed);
}
