/* Reading archives. The stored one is of the first format, which every release must open. */
#include <lzma.h>

#include "tests/support/named.h"

#define STORED "fixtures/archive-1/symbols.tar"
#define NAMES "outer inner schedule hda_poll from_map from_dump"

static void use_stored_recording(void)
{
	shell("cp fixtures/archive-1/perf.data .");
}

/* Makes new.tar with the system's own tar, after @edit has been run among the stored members. */
static void repack(const char *edit)
{
	struct contents index;

	test_case("%s", edit);
	shell("rm -rf perfsift-archive && tar xf " STORED
	      " && cd perfsift-archive && sed -i /^check/d index && %s",
	      edit);
	index = read_file("perfsift-archive/index");
	write_text("perfsift-archive/index",
	           text_of("%scheck\t%x\n", index.at, lzma_crc32((uint8_t *)index.at, index.len, 0)));
	shell("tar cf new.tar perfsift-archive/index perfsift-archive/*/");
}

TEST(the_first_format_still_opens)
{
	const char *before;

	use_stored_recording();
	assert_text(script_column("sym", ""), "null null null null null null");
	before = list_folder(".");
	assert_text(script_column("sym", "--symbol-path " STORED), NAMES);
	assert_text(script_warning("--symbol-path " STORED), "");
	assert_contains(sift_ok("script -F ip,srcline --symbol-path " STORED).out, "app.c:2");
	assert_text(list_folder("."), before);
	script_short_of_memory("--symbol-path " STORED);
}

TEST(members_need_not_be_compressed_and_unknown_lines_are_skipped)
{
	use_stored_recording();
	repack("zstd -dq --rm */*.zst && sed -i 's/.zst\\t/\\t/' index && printf 'future\\tthing\\n\\n' "
	       ">>index");
	assert_text(script_column("sym", "--symbol-path new.tar"), NAMES);
}

TEST(an_archive_that_cannot_be_used_is_refused)
{
	use_stored_recording();
	repack("sed -i '1s/1/2/' index");
	assert_refused(sift("script --symbol-path new.tar"), 1,
	               "has format 2, and this release reads up to 1");
	repack("sed -i 1d index");
	assert_refused(sift("script --symbol-path new.tar"), 1, "has a damaged index");
	repack("sed -i 's/^elf\\t0/elf\\tx/' index");
	assert_refused(sift("script --symbol-path new.tar"), 1, "has a damaged index");
	repack("printf 'elf\\t-\\t../../perf.data\\t/opt/app.so\\n' >>index");
	assert_refused(sift("script --symbol-path new.tar"), 1, "lacks a file that its index lists");
}

TEST(every_cut_is_noticed)
{
	struct contents whole = read_file(STORED);

	use_stored_recording();
	for (size_t len = 32; len < whole.len - 512; len += 97) {
		write_file("cut.tar", whole.at, len);
		assert_refused(sift("script --symbol-path cut.tar"), 1, "the archive cut.tar is cut short");
	}
}

TEST(damage_never_changes_a_name_in_silence)
{
	struct contents bytes = read_file(STORED);
	const char *line = "script --jobs 1 -F ip,sym,srcline --symbol-path";
	struct result sound, result;

	use_stored_recording();
	sound = sift_ok("%s " STORED, line);
	for (size_t at = 0; at < bytes.len; at += 13) {
		test_case("byte %zu", at);
		bytes.at[at] ^= 0x10;
		write_file("bad.tar", bytes.at, bytes.len);
		bytes.at[at] ^= 0x10;
		result = sift("%s bad.tar", line);
		if (!*result.err)
			assert_text(result.out, sound.out);
	}
}

TEST(a_damaged_member_costs_only_its_own_names)
{
	use_stored_recording();
	repack("truncate -s -1 */*kallsyms.zst");
	assert_text(script_column("sym", "--symbol-path new.tar"),
	            "outer inner null null from_map from_dump");
	assert_contains(script_warning("--symbol-path new.tar"), "damaged in the archive");
}

TEST(the_archive_of_this_recording_goes_before_that_of_another)
{
	use_stored_recording();
	repack("sed -i 's/testbox/other/' index && for map in */*.map.zst; do "
	       "echo '1000 10 stranger' | zstd -qfo $map; done");
	assert_contains(script_column("sym", "--symbol-path new.tar"), "stranger");
	assert_text(script_column("sym", "--symbol-path new.tar --symbol-path " STORED), NAMES);
}
