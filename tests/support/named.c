#include "tests/support/named.h"

#include <stdio.h>

void sample_at(struct writer *w, uint64_t time, uint32_t pid, uint64_t ip)
{
	write_sample(w, 0, AT(time, 0, pid), &(struct sample){ .ip = ip, .period = 1 });
}

void map_at(struct writer *w, uint64_t time, uint32_t pid, uint64_t start, uint64_t len, const char *path)
{
	write_mmap2(w, AT(time, 0, pid), &(struct mapping){ start, len, 0, path });
}

void map_kernel(struct writer *w, uint64_t start, uint64_t text)
{
	write_mmap2(w, AT(0, 0, 0), &(struct mapping){ start, 16 << 20, text, "[kernel.kallsyms]_text" });
}

void list_build_id(struct writer *w, const char *path, const char *hex)
{
	struct bytes *b = writer_add_feature(w, FEATURE_BUILD_ID);

	put_u32(b, 0);
	put_u16(b, strstr(path, "kernel") || *path == '[' ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	put_u16(b, 36 + 256);
	put_u32(b, UINT32_MAX);
	for (const char *pair = hex; *pair; pair += 2)
		put_u8(b, strtoul(text_of("%.2s", pair), NULL, 16));
	put_zeros(b, 24 - strlen(hex) / 2);
	put_chars(b, path, 256);
}

const char *shell(const char *format, ...)
{
	const char *line = FORMATTED(format);

	require(!system(text_of("(%s) >shell.out 2>&1", line)), "%s failed: %s", line,
	        read_file("shell.out").at);
	return read_file("shell.out").at;
}

const char *script_column(const char *name, const char *options)
{
	char *values = keep(strdup(column(sift_rows("script -F ip,sym,dso %s", options), name))),
	     *to = values;

	for (const char *from = values; *from; from++)
		if (*from != '"')
			*to++ = *from;
	*to = '\0';
	return values;
}

const char *script_warning(const char *options)
{
	return sift_ok("script %s", options).err;
}

void script_short_of_memory(const char *options)
{
	const char *line = text_of("script --jobs 1 -F ip,sym,dso,srcline %s", options);
	struct result whole = sift_ok("%s", line);

	for (size_t failing = 1; failing <= whole.allocations; failing++) {
		struct result result = sift_short_of_memory(failing, line);

		test_case("allocation %zu of %zu fails", failing, whole.allocations);
		if (result.status)
			assert_contains(result.err, "memory");
		else
			assert_text(result.out, whole.out);
	}
}
