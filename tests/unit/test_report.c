/* `report`, `diff`, and the stacks in `export`, on profiles that are small enough to sum by hand. */
#include "tests/support/lettered.h"
#include "tests/support/named.h"
#include "tests/support/test.h"

#define STACKS (SAMPLE_USUAL | PERF_SAMPLE_CALLCHAIN)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

static struct writer *scene(const char *path, struct event event)
{
	struct writer *w = writer_open(path, &(struct writer_options){ .cpus = 2 });

	writer_add_event(w, &event);
	write_lettered_kernel(w);
	write_comm(w, AT(0, 0, 101), "alpha");
	write_comm(w, (struct origin){ 0, 0, 101, 102 }, "beta");
	return w;
}

static void add(struct writer *w, uint64_t time, unsigned cpu, uint32_t tid, const char *stack,
                uint64_t period)
{
	struct sample sample = lettered_sample(stack, period);

	write_sample(w, 0, (struct origin){ time, cpu, 101, tid }, &sample);
}

/* The periods add up to 100. */
static void write_profile(void)
{
	struct writer *w = scene("perf.data", clock_event(STACKS));

	add(w, 1000, 0, 101, "mab", 25);
	add(w, 2000, 0, 101, "mab", 25);
	add(w, 3000, 1, 101, "mcb", 20);
	add(w, 4000, 1, 102, "maaa", 18);
	add(w, 5000, 1, 102, "mc", 12);
	writer_close(w);
}

static const char *shares(const char *options, const char *key, const char *figure)
{
	struct rows rows = sift_rows("report " LETTERS " %s", options);

	return text_of("%s / %s", column(rows, key), column(rows, figure));
}

TEST(self_time_by_each_key)
{
	write_profile();
	assert_text(shares("--no-children -s sym", "sym", "percent"), "\"b\" \"a\" \"c\" / 70 18 12");
	assert_text(shares("--no-children -s comm", "comm", "samples"), "\"alpha\" \"beta\" / 3 2");
	assert_text(shares("--no-children -s pid", "tid", "period"), "101 102 / 70 30");
	assert_text(shares("--no-children -s tgid", "pid", "period"), "101 / 100");
	assert_text(shares("--no-children -s cpu", "cpu", "period"), "0 1 / 50 50");
	assert_text(shares("--no-children -s dso", "dso", "period"), "\"[kernel.kallsyms]\" / 100");
	assert_refused(sift("report -s cycles"), 2, "srcline");
}

TEST(children_count_recursion_once)
{
	write_profile();
	assert_text(shares("-s sym", "sym", "children_period"), "\"m\" \"b\" \"a\" \"c\" / 100 70 68 32");
	assert_row(sift_rows("report " LETTERS), "comm=\"beta\" sym=\"m\" children_period=30 period=0");
}

TEST(filters_select_before_shares_are_taken)
{
	write_profile();
	assert_text(shares("--no-children -s sym --comms beta", "sym", "percent"), "\"a\" \"c\" / 60 40");
	assert_text(shares("--no-children -s sym --percent-limit 18", "sym", "percent"),
	            "\"b\" \"a\" / 70 18");
	assert_contains(sift_ok("report --tid 7").err, "none of the samples");
}

static const char *tree_of(const char *options, unsigned rank)
{
	struct rows rows =
		rows_where(sift_rows("report " LETTERS " -s sym --table tree %s", options), "rank=%u", rank);
	const char *text = "";

	for (size_t i = 0; i < rows.count; i++)
		text = text_of("%s %s%c%s", text, field(rows.at[i], "depth"), field(rows.at[i], "sym")[1],
		               field(rows.at[i], "period"));
	return text;
}

TEST(trees_of_callers_and_of_callees)
{
	write_profile();
	assert_text(tree_of("", 1), " 0m100 1a68 2b50 2a18 3a18 1c32 2b20");
	assert_text(tree_of("", 3), " 0a68 1b50 1a18 2a18");
	assert_text(tree_of("-g callee", 4), " 0c32 1m32");
	assert_text(tree_of("-g 19", 1), " 0m100 1a68 2b50 1c32 2b20");
	assert_text(tree_of("--no-children", 1), " 0b70 1a50 2m50 1c20 2m20");
	assert_text(tree_of("--no-children -g caller", 1), " 0m70 1a50 2b50 1c20 2b20");
	assert_contains(sift_ok("report " LETTERS " -s sym --no-children --stdio").out,
	                "    70.00%  [k] b\n"
	                "            |\n"
	                "            ---b\n"
	                "               |\n"
	                "               |--50.00%--a\n"
	                "               |          m\n"
	                "               |\n"
	                "                --20.00%--c\n"
	                "                          m\n");
}

/* With two frames at most, only "mc" is whole. The mark's first letter is "[". */
TEST(trees_mark_truncated_stacks)
{
	write_profile();
	assert_text(tree_of("--max-stack 2 --no-children", 1), " 0b70 1a50 2[50 1c20 2[20");
	assert_text(tree_of("--max-stack 2 --no-children -g caller", 1), " 0[70 1a50 2b50 1c20 2b20");
	assert_text(tree_of("--max-stack 2", 1), " 0b70");
	assert_text(tree_of("--max-stack 2", 3), " 0[20 1c20 2b20 0c12");
	assert_text(tree_of("--max-stack 2 -g callee", 3), " 0c32 1[20 1m12");
	assert_text(column(sift_rows("report " LETTERS " --max-stack 2 -s sym"), "sym"),
	            "\"b\" \"a\" \"c\" \"m\"");
	assert_contains(sift_ok("report " LETTERS " --max-stack 2 -s sym").out, "---[truncated]\n");
}

TEST(callers_at_which_nothing_is_mapped_count_as_one)
{
	struct writer *w = scene("perf.data", clock_event(STACKS));
	uint64_t lost[] = { PERF_CONTEXT_USER, 0x5000, 0x6000 };
	struct rows rows;

	for (uint64_t i = 1; i <= 100; i++) {
		uint64_t chain[] = { PERF_CONTEXT_KERNEL, letter_address('a'), PERF_CONTEXT_USER, i,
			             i << 20 };

		write_sample(
			w, 0, AT(i, 0, 101),
			&(struct sample){
				.ip = chain[1], .period = 1, .chain = chain, .depth = COUNT(chain) - i % 2 });
	}
	write_sample(w, 0, AT(200, 0, 101),
	             &(struct sample){ .ip = lost[1], .period = 7, .chain = lost, .depth = COUNT(lost) });
	writer_close(w);
	rows = sift_rows("report -s sym " LETTERS);
	assert_number(rows.count, 3, "rows");
	assert_row(rows, "sym=null addr=null period=0 children_period=107");
	assert_row(rows, "addr=\"0x5000\" period=7 children_period=7");
	assert_text(tree_of("", 1), " 0u107 1a100 1u7");
}

TEST(branches_count_one_each)
{
	struct writer *w = scene("perf.data", clock_event(SAMPLE_USUAL | PERF_SAMPLE_BRANCH_STACK));
	uint64_t a = letter_address('a'), b = letter_address('b');
	struct bytes tail = { 0 };

	PUT_WORDS(&tail, 4, a, b, 1, b, a, 2, a, b, 2, a, b, 2);
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .ip = a, .period = 999, .tail = &tail });
	bytes_free(&tail);
	writer_close(w);
	assert_text(shares("-b", "sym_to", "percent"), "\"b\" \"a\" / 75 25");
	assert_text(shares("-b -s mispredict", "mispredicted", "samples"), "false true / 3 1");
	sift_ok("export " LETTERS " -o out.db");
	assert_text(column(query("out.db", "SELECT name FROM branch_stacks JOIN symbols ON symbols.id = "
	                                   "from_symbol_id ORDER BY position"),
	                   "name"),
	            "\"a\" \"b\" \"a\" \"a\"");
	assert_refused(sift("report -b -i fixtures/dwarf.data"), 1, "perfsift record -b");
}

TEST(a_group_read_gives_each_counter_its_increase)
{
	struct event leader = clock_event(SAMPLE_USUAL | PERF_SAMPLE_READ), member;
	struct writer *w = writer_open("perf.data", NULL);
	static const uint64_t values[][2] = { { 100, 7 }, { 250, 7 }, { 300, 10 } };
	struct rows rows;

	leader.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	member = leader;
	member.name = "page-faults";
	writer_add_event(w, &leader);
	writer_add_event(w, &member);
	for (size_t i = 0; i < COUNT(values); i++) {
		struct bytes read = { 0 };

		PUT_WORDS(&read, 2, values[i][0], writer_id(w, 0, 0), values[i][1], writer_id(w, 1, 0));
		write_sample(w, 0, AT(1000 + i, 0, 101), &(struct sample){ .period = 1, .read = &read });
		bytes_free(&read);
	}
	writer_close(w);
	rows = sift_rows("report -s comm");
	assert_row(rows, "event=\"cpu-clock\" period=300 samples=3");
	assert_row(rows, "event=\"page-faults\" period=10 samples=2");
}

static void add_deferred(struct writer *w, uint64_t time, uint64_t cookie, uint64_t period)
{
	uint64_t chain[] = { PERF_CONTEXT_KERNEL, letter_address('a'), CONTEXT_USER_DEFERRED, cookie };

	write_sample(
		w, 0, AT(time, 0, 101),
		&(struct sample){ .ip = chain[1], .period = period, .chain = chain, .depth = COUNT(chain) });
}

TEST(deferred_user_frames_join_the_samples_with_their_cookie)
{
	struct writer *w = scene("perf.data", clock_event(STACKS));
	struct bytes body = { 0 };
	struct rows rows;

	add_deferred(w, 1000, 76, 1);
	add_deferred(w, 2000, 77, 10);
	add_deferred(w, 3000, 77, 100);
	PUT_WORDS(&body, 77, 1, 0x401000);
	write_kernel_record(w, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER, AT(4000, 0, 101), &body);
	bytes_free(&body);
	add_deferred(w, 5000, 78, 1000);
	writer_close(w);
	rows = sift_rows("report -s sym " LETTERS);
	assert_number(rows.count, 2, "rows");
	assert_row(rows, "sym=\"a\" period=1111");
	assert_row(rows, "sym=null children_period=110");
}

TEST(export_has_each_stack_as_a_call_path)
{
	write_profile();
	sift_ok("export " LETTERS " -o out.db");
	assert_text(column(query("out.db", "WITH RECURSIVE up(id, at, stack) AS (SELECT id, call_path_id, '' "
	                                   "FROM samples WHERE id UNION ALL "
	                                   "SELECT up.id, parent_id, symbol || stack FROM up JOIN "
	                                   "call_paths_view AS p ON p.id = at AND at > 1) "
	                                   "SELECT stack FROM up WHERE at = 1 ORDER BY id"),
	                   "stack"),
	            "\"mab\" \"mab\" \"mcb\" \"maaa\" \"mc\"");
	assert_fields(
		only_row(query("out.db", "SELECT * FROM samples_view WHERE id = 5")),
		"symbol=\"c\" sym_offset=16 dso_short_name=\"[kernel.kallsyms]\" command=\"alpha\" tid=102");
}

/* b falls from 70 of 100 to 100 of 200, c goes, a stays at 18%, and d is new. */
static void write_second_profile(void)
{
	struct writer *w = scene("new.data", clock_event(STACKS));

	add(w, 1000, 0, 101, "b", 100);
	add(w, 2000, 0, 101, "a", 36);
	add(w, 3000, 0, 101, "d", 64);
	writer_close(w);
}

static const char *changes(const char *options, const char *figure)
{
	struct rows rows = sift_rows("diff " LETTERS " perf.data new.data %s", options);

	return text_of("%s / %s", column(rows, "sym"), column(rows, figure));
}

TEST(diff_by_each_method)
{
	write_profile();
	write_second_profile();
	assert_text(changes("", "delta"), "\"d\" \"b\" \"c\" \"a\" / 32 -20 -12 0");
	assert_text(changes("-c delta", "delta"), "\"d\" \"a\" \"c\" \"b\" / 32 0 -12 -20");
	assert_text(changes("-c wdiff:2,3", "wdiff"), "\"d\" \"b\" \"a\" \"c\" / 192 160 72 -24");
	assert_text(changes("-c ratio", "ratio"), "\"d\" \"a\" \"b\" \"c\" / null 2 1.4285714285714286 0");
	assert_text(changes("-b -o 0", "baseline_percent"), "\"b\" \"a\" \"c\" / 70 18 12");
	assert_text(changes("perf.data -b", "delta"),
	            "\"b\" \"b\" \"c\" \"c\" \"a\" \"a\" / -20 0 -12 0 0 0");
	assert_refused(sift("diff perf.data new.data -c wdiff"), 2, "wdiff:1,2");
	assert_refused(sift("diff perf.data"), 2, "two or more");
}

TEST(diff_colours_by_size)
{
	write_profile();
	write_second_profile();
	assert_contains(sift_ok("diff " LETTERS " perf.data new.data --color").out,
	                "\033[31m  -20.00%\033[0m");
	assert_contains(sift_ok("diff " LETTERS " perf.data new.data --color -c ratio").out,
	                "\033[32m      2.000000\033[0m");
	assert_contains(sift_ok("diff " LETTERS " perf.data new.data --color").out, "\033[0m     +0.00%  ");
}

TEST(diff_says_when_an_event_is_on_one_side_only)
{
	write_profile();
	assert_contains(sift_ok("diff perf.data fixtures/wake-chain.data").err,
	                "wake-chain.data has no samples of cpu-clock");
}

TEST(diff_survives_each_failed_allocation)
{
	write_profile();
	write_second_profile();
	for (size_t failing = sift_ok("diff perf.data new.data").allocations; failing; failing--) {
		struct result result = sift_short_of_memory(failing, "diff perf.data new.data");

		assert_contains(result.status ? result.err : result.out,
		                result.status ? "memory" : "Baseline");
	}
}

TEST(hidden_kernel_addresses_are_warned_of)
{
	for (int hidden = 0; hidden < 2; hidden++) {
		struct writer *w = clock_scene(NULL);

		map_kernel(w, KERNEL_START, hidden ? 0 : KERNEL_START);
		sample_at(w, 1000, ALPHA.tid, KERNEL_START + 0x10);
		writer_close(w);
		assert_number(!!strstr(sift_ok("report").err, "kptr_restrict"), hidden, "warnings");
	}
}
