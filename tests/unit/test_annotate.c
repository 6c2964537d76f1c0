/* `annotate`, on samples that are put at known instructions. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/gen/timed_branches.h"
#include "tests/support/test.h"
#include "tests/support/tower.h"

#define OTHER_COPY 0x500000

static void hit(struct writer *w, int event, unsigned cpu, uint64_t ip, uint64_t period)
{
	write_sample(w, event, AT(1000, cpu, ALPHA.tid), &(struct sample){ .ip = ip, .period = period });
}

static struct writer *scene(const char *arch)
{
	struct event event = clock_event(SAMPLE_USUAL);
	struct writer *w = tower_scene(arch, &event);

	event.name = "page-faults";
	event.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	writer_add_event(w, &event);
	tower_map(w, tower_path(arch));
	return w;
}

/* The leaf has three instructions from an inlined loop, and then its return. */
static void write_leaf_samples(const char *arch)
{
	uint64_t leaf = tower_address(arch, "leaf");
	struct writer *w = scene(arch);

	hit(w, 0, 0, leaf, 500);
	hit(w, 0, 0, leaf, 486);
	hit(w, 0, 0, leaf + (*arch == 'x' ? 2 : 4), 4);
	hit(w, 0, 1, leaf + 12, 10);
	hit(w, 0, 0, tower_address(arch, "handler"), 3000);
	hit(w, 1, 0, leaf + 12, 1);
	writer_close(w);
}

/* The copy is older than any binary. */
static void copy_file(const char *from, const char *to)
{
	struct contents file = read_file(from);

	write_file(to, file.at, file.len);
	assert_false(utimensat(AT_FDCWD, to, (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0));
}

TEST(each_instruction_has_its_share_of_the_period)
{
	struct rows rows;

	write_leaf_samples("x86_64");
	rows = rows_where(sift_rows("annotate leaf"), "event=\"cpu-clock\"");
	assert_text(column(rows, "symoff"), "\"0x0\" \"0x2\" \"0x7\" \"0xc\"");
	assert_text(column(rows, "samples"), "2 1 0 1");
	assert_text(column(rows, "period"), "986 4 0 10");
	assert_fields(rows.at[0], "percent=98.6 addr=\"0x%" PRIx64 "\"", tower_address("x86_64", "leaf"));
	assert_text(column(rows, "line"), "102 102 102 108");
	assert_text(field(rows.at[1], "instruction"), "\"mov $0x1, %eax\"");
	assert_text(field(sift_rows("annotate -s leaf -M intel").at[1], "instruction"), "\"mov eax, 0x1\"");
}

TEST(each_event_has_a_section_and_filters_apply)
{
	write_leaf_samples("x86_64");
	assert_contains(sift_ok("annotate --stdio leaf").out, ": 4 samples, 25.00% of cpu-clock\n");
	assert_contains(sift_ok("annotate --stdio leaf").out, ": 1 sample, 100.00% of page-faults\n");
	assert_text(column(sift_rows("annotate leaf --cpu 1"), "period"), "0 0 0 10");
}

TEST(targets_are_named)
{
	write_leaf_samples("x86_64");
	assert_row(sift_rows("annotate handler"), "symoff=\"0x0\" target_sym=\"leaf\" target_symoff=\"0x0\"");
	assert_contains(sift_ok("annotate spin -i fixtures/dwarf.data --symbol-path fixtures/load").out,
	                "jl 0x12ae <spin+0x15>\n");
}

TEST(the_shares_of_a_real_recording_are_those_of_perf)
{
	struct rows rows = sift_rows("annotate spin -i fixtures/dwarf.data --symbol-path fixtures/load");

	assert_number(rows.count, 14, "instructions");
	assert_row(rows, "addr=\"0x12ae\" samples=78");
	assert_number(column_sum(rows, "samples"), 78, "samples");
}

TEST(shares_are_coloured_by_size)
{
	const char *out;

	write_leaf_samples("x86_64");
	out = sift_ok("annotate leaf --color=always").out;
	assert_contains(out, "\033[31m   98.60\033[0m");
	assert_contains(out, "\033[32m    1.00\033[0m");
	assert_contains(out, "\n    0.40 ");
}

TEST(source_that_changed_after_the_build_is_not_shown)
{
	struct result result;

	write_leaf_samples("x86_64");
	write_text("tower.c", text_of("/* A new line. */\n%s", read_file("fixtures/tower/tower.c").at));
	result = sift_ok("annotate leaf");
	assert_contains(result.out, "tower.c:108\n");
	assert_contains(result.err, "tower.c is newer than its binary");
	assert_contains(sift_ok("annotate leaf --source").out, " tower.c:102  ");
	require(!strstr(sift_ok("annotate leaf --source").out, "tower.c:102  (inlined"), "it has no text");
}

TEST(the_output_replaces_no_source_file)
{
	write_leaf_samples("x86_64");
	copy_file("fixtures/tower/tower.c", "tower.c");
	assert_contains(sift("annotate leaf -o tower.c").err, "tower.c is an input");
	assert_text(read_file("tower.c").at, read_file("fixtures/tower/tower.c").at);
}

TEST(source_text_comes_from_regular_files_only)
{
	write_leaf_samples("x86_64");
	assert_contains(sift_ok("annotate leaf").out, "tower.c:102  (inlined inlined)\n");
	assert_int_equal(mkfifo("tower.c", 0600), 0);
	assert_contains(sift_ok("annotate leaf").out, "tower.c:108\n");
	remove_tree("tower.c");
	write_file("tower.c", "too short\n", 10);
	assert_contains(sift_ok("annotate leaf").out, "tower.c:108\n");
	copy_file("fixtures/tower/tower.c", "tower.c");
	assert_contains(sift_ok("annotate leaf").out, " tower.c:102  USE(i);");
	require(!strstr(sift_ok("annotate leaf --no-source").out, "tower.c"), "there is source");
}

TEST(source_is_found_under_a_prefix)
{
	write_leaf_samples("x86_64");
	assert_contains(sift_ok("annotate leaf --prefix fixtures/tower --prefix-strip 9").out,
	                " tower.c:102  USE(i);");
	assert_contains(sift_ok("annotate leaf --prefix fixtures").out, "tower.c:102  (inlined");
	assert_refused(sift("annotate leaf --prefix-strip 1"), 2, "needs --prefix");
}

TEST(lines_come_hottest_first)
{
	uint64_t leaf = tower_address("x86_64", "leaf");
	struct writer *w = scene("x86_64");

	hit(w, 0, 0, leaf, 1);
	hit(w, 0, 0, leaf + 12, 2);
	writer_close(w);
	assert_text(column(sift_rows("annotate leaf --table lines"), "line"), "108 102");
	assert_contains(sift_ok("annotate leaf --table lines").out, " 66.7%\n");
	assert_contains(sift_ok("annotate leaf -l").out,
	                "Percent\n   66.67  ./tower.c:108\n   33.33  ./tower.c:102\n\n");
	assert_contains(sift_ok("annotate leaf -l -n").out, "Samples\n       1  ./tower.c:108\n");
}

TEST(source_text_is_escaped)
{
	char lines[112];

	write_leaf_samples("x86_64");
	memset(lines, '\n', sizeof lines);
	memcpy(lines + 101, "a\033[2J\r", sizeof "a\033[2J\r" - 1);
	write_file("tower.c", lines, sizeof lines);
	assert_contains(sift_ok("annotate leaf --source").out, "tower.c:102  a\\x1b[2J  (");
}

TEST(other_processors_get_source_lines)
{
	struct rows rows;

	write_leaf_samples("aarch64");
	copy_file("fixtures/tower/tower.c", "tower.c");
	assert_contains(sift_ok("annotate leaf").out,
	                "   99.00  tower.c:102                  USE(i);\n    1.00  tower.c:108  }\n");
	assert_text(column(sift_rows("annotate handler --table lines"), "period"), "3000 0 0 0");
	rows = rows_where(sift_rows("annotate leaf"), "event=\"cpu-clock\" instruction=null");
	assert_text(column(rows, "symoff"), "\"0x0\" \"0x4\" \"0xc\"");
}

TEST(a_sample_inside_an_instruction_is_not_lost)
{
	struct writer *w = scene("x86_64");

	hit(w, 0, 0, tower_address("x86_64", "leaf") + 1, 5);
	writer_close(w);
	assert_row(sift_rows("annotate leaf"), "symoff=\"0x1\" period=5");
	assert_contains(sift_ok("annotate leaf").out, ".byte 0x31\n");
}

TEST(dsos_picks_among_symbols_of_one_name)
{
	uint64_t leaf = tower_address("x86_64", "leaf");
	struct writer *w = scene("x86_64");

	copy_file(tower_path("x86_64"), "copy");
	write_mmap2(w, AT(0, 0, ALPHA.tid),
	            &(struct mapping){ OTHER_COPY, 0x1000, 0, keep(realpath("copy", NULL)) });
	hit(w, 0, 0, leaf, 1);
	hit(w, 0, 0, leaf - TOWER_START + OTHER_COPY, 2);
	writer_close(w);
	assert_text(column(sift_rows("annotate leaf"), "period"), "2 0 0 0 1 0 0 0");
	assert_text(column(sift_rows("annotate leaf -d x86_64"), "period"), "1 0 0 0");
	assert_refused(sift("annotate leaf -d libc.so"), 1, "there are some in /");
}

static struct timed_truth write_timed_branches(struct timed_options options)
{
	options.binary = keep(realpath("fixtures/load", NULL));
	return record_timed_branches("perf.data", &options);
}

static void assert_cycles(const char *filter, const struct timed_sums sums[static TIMED_BRANCHES])
{
	for (int i = 0; i < TIMED_BRANCHES; i++) {
		struct rows rows = sift_rows("annotate %s %s", i == TIMED_CALL ? "hog" : "spin", filter);

		assert_row(rows,
		           "addr=\"0x%" PRIx64 "\" timed_branches=%" PRIu64 " min_cycles=%" PRIu64
		           " max_cycles=%" PRIu64,
		           timed_branch_addresses[i], sums[i].runs, sums[i].least, sums[i].most);
		assert_number(rows.count - rows_where(rows, "avg_cycles=null").count, i == TIMED_CALL ? 1 : 3,
		              "branches");
	}
}

TEST(branches_have_the_cycles_since_the_one_before)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct timed_truth truth =
			write_timed_branches((struct timed_options){ .big_endian = big_endian });
		const struct timed_sums *loop = &truth.of[TIMED_TASKS][TIMED_LOOP];

		assert_cycles("", truth.of[TIMED_TASKS]);
		assert_cycles("--tid 102", truth.of[1]);
		assert_contains(sift_ok("annotate spin").out, " Percent Cycles\n");
		assert_contains(sift_ok("annotate spin").out,
		                text_of(" %" PRIu64 "        12c1:", loop->cycles / loop->runs));
	}
}

static const char *counter_text(const struct timed_sums *sums, int counter)
{
	if (!sums->counts[counter])
		return "     - ";
	return text_of("%6.2f%c", (double)sums->counts[counter] / (double)sums->runs,
	               sums->was_full[counter] ? '+' : ' ');
}

TEST(branch_counters_have_a_column_each)
{
	for (int variant = 0; variant < 3; variant++) {
		struct timed_truth truth =
			write_timed_branches((struct timed_options){ .has_counters = true,
		                                                     .is_hybrid = variant == 1,
		                                                     .leader_is_uncounted = variant == 2 });
		const char *out = sift_ok("annotate spin").out;

		assert_contains(
			out,
			"\nA = branch-instructions\nB = branch-misses\n\n Percent Cycles     A      B\n");
		for (int i = TIMED_SKIP; i < TIMED_BRANCHES; i++) {
			const struct timed_sums *sums = &truth.of[TIMED_TASKS][i];

			assert_contains(out, text_of(" %" PRIu64 "%s%s        %" PRIx64 ":",
			                             sums->cycles / sums->runs, counter_text(sums, 0),
			                             counter_text(sums, 1), timed_branch_addresses[i]));
		}
	}
}

TEST(an_unknown_symbol_suggests_the_nearest)
{
	write_leaf_samples("x86_64");
	assert_refused(sift("annotate hnadler"), 1, "did you mean handler?");
	assert_refused(sift("annotate zzz"), 1, "perfsift report");
	assert_refused(sift("annotate"), 2, "one symbol");
	assert_refused(sift("annotate leaf -s handler"), 2, "one symbol");
	assert_refused(sift("annotate leaf -M arm"), 2, "intel");
}

TEST(a_missing_binary_says_how_to_supply_it)
{
	static const char kallsyms[] =
		"ffffffff81000000 T _text\nffffffff81000100 T work\nffffffff81000200 T rest\n";
	struct writer *w = scene("x86_64");

	write_mmap2(w, AT(0, 0, ALPHA.tid), &(struct mapping){ OTHER_COPY, 0x1000, 0, "/no/such/binary" });
	write_mmap2(w, AT(0, 0, -1),
	            &(struct mapping){ 0xffffffff81000000, 0x1000, 0xffffffff81000000,
	                               "[kernel.kallsyms]_text" });
	hit(w, 0, 0, OTHER_COPY + 0x230, 1);
	hit(w, 0, 0, 0xffffffff81000104, 1);
	writer_close(w);
	write_text("kallsyms", kallsyms);
	assert_refused(sift("annotate leaf --kallsyms kallsyms"), 1,
	               "/no/such/binary, whose symbols are missing, supply that with --symbol-path");
	assert_refused(sift("annotate work --kallsyms kallsyms"), 1, "supply the binary with --vmlinux");
}

TEST(each_allocation_fails_in_turn)
{
	static const char *const lines[] = { "annotate handler -d x86_64", "annotate leaf --table lines",
		                             "annotate hog -i timed.data" };

	write_timed_branches((struct timed_options){ .has_counters = true });
	assert_false(rename("perf.data", "timed.data"));
	write_leaf_samples("x86_64");
	copy_file("fixtures/tower/tower.c", "tower.c");
	for (size_t i = 0; i < COUNT(lines); i++) {
		struct result whole = sift_ok("%s", lines[i]);

		for (size_t failing = 1; failing <= whole.allocations; failing++) {
			struct result result = sift_short_of_memory(failing, lines[i]);

			test_case("allocation %zu fails", failing);
			if (result.status)
				assert_contains(result.err, "memory");
			else
				assert_text(result.out, whole.out);
		}
	}
}
