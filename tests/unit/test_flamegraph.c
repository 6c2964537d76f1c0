/* `flamegraph`, apart from what needs a browser. */
#include "export/formats/flame/calls.h"
#include "export/formats/flame/folded.h"
#include "export/formats/flame/svg.h"
#include "export/formats/flame/words.h"
#include "tests/gen/stacks.h"
#include "tests/support/test.h"

#define STACKS                          \
	"101|alpha|30|main|parse|lex\n" \
	"103|beta|20|main|walk|walk\n"  \
	"102|alpha|10|main|print\n"     \
	"101|alpha|15|main|parse\n"     \
	"102|alpha|25|main|parse|lex\n"
#define BASE_STACKS "201|alpha|100|main|parse|lex\n201|alpha|700|main|print\n201|alpha|200|main|reap\n"

static const char *folded(const char *stacks, const char *options)
{
	record_stacks("perf.data", stacks);
	return sift_ok("flamegraph %s", options).out;
}

static const char *drawn(const char *stacks, const char *file, const char *options)
{
	assert_text(folded(stacks, text_of("-o %s %s", file, options)), "");
	return read_file(file).at;
}

TEST(stacks_are_summed_by_name_and_weighed_by_period)
{
	const char *expected = "alpha;main;parse 15\nalpha;main;parse;lex 55\nalpha;main;print 10\n"
			       "beta;main;walk;walk 20\n";

	assert_text(folded(STACKS, ""), expected);
	assert_text(drawn(STACKS, "out.folded", ""), expected);
}

TEST(a_sample_goes_by_its_threads_name_at_the_time)
{
	assert_text(folded("101|sh|1|main\n101|ls|2|main\n", ""), "ls;main 2\nsh;main 1\n");
}

TEST(code_without_symbols_goes_by_its_file)
{
	assert_text(folded("101|a|1|?|/no/libx.so\n101|a|2|?|/no/libx.so\n101|a|4|//anon\n", "--symfs ."),
	            "a;[perf-101.map] 4\na;[unknown];[libx.so] 3\n");
}

TEST(no_name_corrupts_a_folded_line)
{
	assert_text(folded("101|a b;\r\xff|1|f<int, 3>::operator() 7|x;y\n102||2|main\n", ""),
	            "[unnamed];main 2\na_b:\\x0d\\xff;f<int, 3>::operator()_7;x:y 1\n");
}

TEST(folded_names_lose_only_their_parameters_and_labels_their_templates_too)
{
	static const char *const cases[][3] = {
		{ "app::run(void (*)(int)) const [clone .cold]", "app::run", "app::run" },
		{ "(anonymous namespace)::f<void (int)>", "(anonymous namespace)::f<void (int)>",
		  "(anonymous namespace)::f<…>" },
		{ "f()::{lambda()#1}::operator()(int)", "f()::{lambda()#1}::operator()",
		  "f()::{lambda()#1}::operator()" },
		{ "ptr<a<b> >::operator->()", "ptr<a<b> >::operator->", "ptr<…>::operator->" },
		{ "operator<< <char>(a<b>&)", "operator<< <char>", "operator<< <…>" },
		{ "map<k>::operator()", "map<k>::operator()", "map<…>::operator()" },
		{ "<Vec<T> as Drop>::drop", "<Vec<T> as Drop>::drop", "<Vec<…> as Drop>::drop" },
		{ "http.(*Client).Do", "http.(*Client).Do", "http.(*Client).Do" },
		{ "odd<))", "odd<))", "odd<))" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		const char *stacks = text_of("101|a(b)|1|%s", cases[i][0]);
		struct sift_writer label = { 0 };

		assert_text(folded(stacks, ""), text_of("a(b);%s 1\n", cases[i][1]));
		sift_put_short_name(&label, cases[i][0]);
		assert_text(text_of("%.*s", SIFT_TEXT_ARGS(sift_writer_text(&label))), cases[i][2]);
		sift_writer_free(&label);
	}
}

TEST(stacks_that_fold_alike_are_one_line_but_two_rows)
{
	assert_text(folded("101|a b|1|x;y\n102|a_b|2|x:y\n", ""), "a_b;x:y 3\n");
	assert_text(column(sift_rows("flamegraph"), "stack.0.sym"), "\"x;y\" \"x:y\"");
}

TEST(the_table_has_a_row_for_each_stack)
{
	record_stacks("perf.data", STACKS);
	assert_row(sift_rows("flamegraph"),
	           "comm=\"alpha\" stack.0.sym=\"lex\" stack.2.sym=\"main\" samples=2 period=55");
	assert_contains(sift_ok("flamegraph --format csv").out, "comm,stack,samples,period");
}

TEST(filters_select_samples)
{
	assert_text(folded(STACKS, "--tid 102"), "alpha;main;parse;lex 25\nalpha;main;print 10\n");
	assert_text(folded(STACKS, "--comms beta"), "beta;main;walk;walk 20\n");
	assert_contains(sift_ok("flamegraph --tid 1 -o empty.svg").err, "filters");
}

TEST(a_stack_that_was_cut_short_is_marked)
{
	assert_text(folded("101|a|1|main|f|g\n101|a|2|f|g\n", "--max-stack 2"),
	            "a;[truncated];f;g 1\na;f;g 2\n");
}

TEST(a_comparison_has_both_counts_with_the_base_first)
{
	record_stacks("base.data", BASE_STACKS);
	assert_text(folded(STACKS, "--diff base.data"),
	            "alpha;main;parse 0 15\nalpha;main;parse;lex 100 55\nalpha;main;print 700 10\n"
	            "alpha;main;reap 200 0\nbeta;main;walk;walk 0 20\n");
	assert_row(sift_rows("flamegraph --diff base.data"),
	           "stack.0.sym=\"lex\" samples=2 period=55 baseline_samples=1 baseline_period=100");
	assert_contains(drawn(STACKS, "out.svg", "--diff base.data"),
	                "print (1 sample, 10 events, 10.00%; was 70.00%, -60.00 points)");
	assert_contains(read_file("out.svg").at, "20.00% of it in stacks that are gone");
}

TEST(a_base_must_have_the_same_event)
{
	writer_close(clock_scene(NULL));
	record_stacks("new.data", STACKS);
	assert_refused(sift("flamegraph -i new.data --diff perf.data"), 1, "no cycles events in perf.data");
}

/* The graph is 1168 wide from x=16, and each frame leaves a gap of 1. */
TEST(a_frame_is_as_wide_as_its_share_and_follows_its_siblings)
{
	const char *svg = drawn(STACKS, "out.svg", "");

	assert_contains(
		svg,
		"parse (3 samples, 70 events, 70.00%)</title><rect x=\"16.00\" y=\"82\" width=\"816.60\"");
	assert_contains(
		svg,
		"print (1 sample, 10 events, 10.00%)</title><rect x=\"833.60\" y=\"82\" width=\"115.80\"");
	assert_contains(svg, "beta (1 sample, 20 events, 20.00%)</title><rect x=\"950.40\" y=\"118\"");
}

TEST(only_a_thin_tower_is_cropped)
{
	const char *tower = "101|a|1";

	for (int i = 0; i < 60; i++)
		tower = text_of("%s|f%d", tower, i);
	assert_contains(drawn(tower, "out.svg", ""), "<title>f59 ");
	assert_contains(drawn(text_of("%s\n101|a|99|main", tower), "out.svg", ""), "go on above the top");
	assert_null(strstr(read_file("out.svg").at, "<title>f59 "));
}

TEST(names_never_become_markup)
{
	const char *stacks = "101|</script>|1|<!--&\x01\xef\xbf\xbf\xc3\n";

	assert_contains(drawn(stacks, "out.svg", ""), "<title>&lt;!--&amp;\\x01&#xfffd;\\xc3 (");
	assert_contains(drawn(stacks, "out.html", "--title </title>"), "\"\\u003c/script>\"");
	assert_contains(read_file("out.html").at, "<title>&lt;/title&gt;</title>");
}

TEST(the_event_is_the_first_that_has_samples)
{
	static const char *const names[] = { "silent", "first", "second" };
	struct writer *w = writer_open("perf.data", NULL);
	struct result result;

	for (size_t i = 0; i < COUNT(names); i++)
		writer_add_event(w, &(struct event){ .name = names[i], .attr.sample_type = SAMPLE_USUAL });
	for (int i = 1; i <= 3; i++)
		write_sample(w, 1 + i % 2, AT(1000 * i, 0, 7), &(struct sample){ .ip = 16, .period = i });
	writer_close(w);

	result = sift_ok("flamegraph");
	assert_text(result.out, ":7;[unknown] 2\n");
	assert_contains(result.err, "showing only first; perf.data has other events too, such as second");
	assert_contains(result.err, "the graph is flat; record with -g");
	assert_text(sift_ok("flamegraph -e second").out, ":7;[unknown] 4\n");
	assert_contains(sift_ok("flamegraph -e silent").err, "no silent samples");
	assert_refused(sift("flamegraph -e third"), 1, "it holds silent, first, second");
}

TEST(what_cannot_be_drawn_is_refused_and_leaves_no_file)
{
	writer_close(clock_scene(NULL));
	assert_refused(sift("flamegraph -o out.svg"), 1, "no samples");
	record_stacks("perf.data", "1|a|18446744073709551615|f\n1|a|1|g\n");
	assert_refused(sift("flamegraph -o out.svg"), 1, "64 bits");
	assert_refused(sift("flamegraph -o out.png"), 2, ".html, .svg or .folded");
	assert_refused(sift("flamegraph -o out"), 2, ".html, .svg or .folded");
	assert_refused(sift("flamegraph -o out.svg --format csv"), 2, "table");
	assert_text(list_folder("."), "fixtures perf.data tmp");
}

TEST(every_sample_of_a_real_recording_is_in_one_stack)
{
	assert_number(column_sum(sift_rows("flamegraph -i fixtures/switch-events.data"), "samples"), 982,
	              "samples");
}

TEST(each_allocation_of_each_form_may_fail)
{
	static const char *const forms[] = { "", "-o out.svg", "-o out.html", "--format csv" };

	record_stacks("perf.data", STACKS);
	record_stacks("base.data", BASE_STACKS);
	for (size_t i = 0; i < COUNT(forms); i++) {
		const char *line = text_of("flamegraph --diff base.data %s", forms[i]);

		for (size_t failing = sift_ok("%s", line).allocations; failing; failing--) {
			struct result result = sift_short_of_memory(failing, line);

			require(!result.status || strstr(result.err, "memory"), "allocation %zu", failing);
		}
	}
}

TEST(a_wakers_path_hangs_upside_down_above_the_wait)
{
	const struct sift_location nowhere = { 0 };
	const struct sift_symbol symbols[] = { { .name = "outer" }, { .name = "inner", .index = 1 } };
	struct sift_paths paths = { 0 };
	const struct sift_path *inner = NULL;
	struct sift_flame flame = {
		.title = "", .event = "waits", .sample_noun = "wait", .unit = SIFT_FLAME_NANOSECONDS
	};
	struct sift_writer out = { 0 };
	struct sift_error err;

	for (size_t i = 0; i < COUNT(symbols); i++)
		inner = sift_paths_extend(
			&paths, inner,
			&(struct sift_stack_frame){ .location = &nowhere, .symbol = &symbols[i] });
	sift_flame_begin(&flame, "sleeper", 1, 1);
	sift_flame_push_path(&flame, inner, true, SIFT_FRAME_WAITING);
	sift_flame_push(&flame, "--", SIFT_FRAME_MARK);
	sift_flame_push_path(&flame, inner, true, SIFT_FRAME_WAKER);
	assert_int_equal(sift_flame_end(&flame, SIFT_FLAME_MAIN, (struct sift_weight){ 1500, 2 }, &err), 0);
	assert_int_equal(sift_flame_finish(&flame, &err), 0);
	assert_int_equal(sift_flame_put_folded(&out, &flame, &err), 0);
	assert_int_equal(sift_flame_put_svg(&out, &flame, &err), 0);
	sift_put_char(&out, '\0');
	assert_contains(out.at, "sleeper;[truncated];outer;inner;--;inner;outer;[truncated] 1500\n");
	assert_contains(out.at, "waits: 2 waits, 1.500 us");
	assert_contains(out.at, ">off CPU<");
	sift_writer_free(&out);
	sift_flame_free(&flame);
	sift_paths_free(&paths);
}
