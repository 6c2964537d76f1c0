#include "reader/input/sniff.h"

#include <string.h>

#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes
#define UNPACK(tool) "unpack it first, or pipe it in: " tool " FILE | perfsift COMMAND -i -"

static const struct {
	size_t offset, len;
	const char *magic, *what, *advice;
} kinds[] = {
	{ MAGIC(0, "\x1f\x8b"), "compressed with gzip", UNPACK("gzip -dc") },
	{ MAGIC(0, "\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK("zstd -dc") },
	{ MAGIC(0, "\xfd\x37zXZ"), "compressed with xz", UNPACK("xz -dc") },
	{ MAGIC(0, "BZh"), "compressed with bzip2", UNPACK("bzip2 -dc") },
	{ MAGIC(0, "\x04\x22\x4d\x18"), "compressed with lz4", UNPACK("lz4 -dc") },
	{ MAGIC(257, "ustar"), "a tar archive", "unpack it with `tar xf`, and name the recording in it" },
	{ MAGIC(0, "PK\3\4"), "a zip archive", "unpack it with `unzip`, and name the recording in it" },
	{ MAGIC(0, "\177ELF"), "a program or library", "name the perf.data that was recorded from it" },
	{ MAGIC(0, "SQLite format 3"), "an SQLite database",
	  "name the perf.data that it was exported from, or query it with `perfsift sql -i FILE`" },
	{ MAGIC(0, "\x17\x08\x44tracing"), "a trace-cmd file",
	  "read it with trace-cmd, or record with perf" },
};

static bool is_text(struct sift_bytes start)
{
	for (size_t i = 0; i < start.len; i++)
		if (start.at[i] < ' ' && (!start.at[i] || !strchr("\t\n\v\f\r\033", start.at[i])))
			return false;
	return true;
}

int sift_sniff_refuse(const char *name, struct sift_bytes start, struct sift_error *err)
{
	const char *what = "not a perf.data file", *advice = "name a file that `perf record` wrote";

	if (!start.len) {
		what = "empty";
		advice = "the recorder or the copy wrote nothing, so record or copy it again";
	} else if (start.len < 8 && !memcmp(start.at, "PERFILE2", start.len)) {
		what = "cut short inside its first 8 bytes";
		advice = "copy it again";
	} else if (is_text(start)) {
		what = "a text file, not a recording";
		advice = "name the binary perf.data that `perf record` wrote";
	}
	for (size_t i = 0; i < SIFT_COUNT(kinds); i++) {
		if (start.len >= kinds[i].offset + kinds[i].len &&
		    !memcmp(start.at + kinds[i].offset, kinds[i].magic, kinds[i].len)) {
			what = kinds[i].what;
			advice = kinds[i].advice;
		}
	}
	return sift_fail(err, SIFT_BAD_INPUT, "%s is %s; %s", name, what, advice);
}
