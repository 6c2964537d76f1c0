/* Names from a trace are data, in every format. */
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "tests/support/test.h"

/* Each name is that of a task which waits once. */
static void write_names(const char *const *names, size_t count)
{
	struct writer *w = sched_scene(FORM_FILE);

	for (size_t i = 0; i < count; i++) {
		struct thread task = { .tid = 101 + i, .prio = 120 };

		snprintf(task.comm, sizeof task.comm, "%s", names[i]);
		visit(w, 1000 * (i + 1), 0, task, 100, 100);
	}
	writer_close(w);
}

static const char *shown(const char *name, const char *options)
{
	write_names(&name, 1);
	return sift_ok("sched latency -p %s", options).out;
}

TEST(csv_is_a_header_and_rows_with_no_totals)
{
	const char *csv = sift_ok("sched latency -p --format csv -i fixtures/preempted-6.1.data").out;
	size_t lines = 0;

	for (const char *at = csv; *at; at++)
		lines += *at == '\n';
	assert_number(lines, 1 + sift_rows("sched latency -p -i fixtures/preempted-6.1.data").count, "lines");
	assert_contains(csv, "max_delay_ns");
}

TEST(csv_quotes_what_would_break_a_row)
{
	assert_contains(shown("a,b", "--format csv"), "\"a,b\"");
	assert_contains(shown("say \"hi\"", "--format csv"), "\"say \"\"hi\"\"\"");
	assert_contains(shown("two\nlines", "--format csv"), "\"two\nlines\"");
}

TEST(csv_disarms_formulas_unless_told_not_to)
{
	static const char *const formulas[] = { "=1+1", "+cmd", "-bash", "@SUM(A1)", "\t=1", "\r=1" };

	for (size_t i = 0; i < COUNT(formulas); i++) {
		const char *raw = shown(formulas[i], "--format csv --raw-csv");

		assert_contains(shown(formulas[i], "--format csv"), text_of("'%s", formulas[i]));
		assert_contains(raw, formulas[i]);
		assert_null(strchr(raw, '\''));
	}
	assert_null(strchr(shown("a=b", "--format csv"), '\''));
}

TEST(json_escapes_what_it_must_and_keeps_other_scripts)
{
	assert_row(parse_rows(shown("q\"b\\\x01", "--format json")), "comm=\"q\\\"b\\\\\\u0001\"");
	assert_row(parse_rows(shown("名前🙂", "--format json")), "comm=\"名前🙂\"");
}

/* Both parsers of rows refuse all but valid UTF-8. */
TEST(json_and_sqlite_are_valid_utf8_whatever_the_name)
{
	static const char *const names[] = {
		"ok\xff", "ok\xe5\x90", "ok\xc0\xaf", "ok\xed\xa0\x80", "ok\xf4\x90\x80\x80", "ok\x80!",
	};

	write_names(names, COUNT(names));
	sift_ok("export -o trace.db");
	for (size_t i = 0; i < COUNT(names); i++) {
		assert_contains(field(assert_row(sift_rows("sched latency -p"), "tid=%zu", 101 + i), "comm"),
		                "ok");
		assert_contains(
			field(assert_row(query("trace.db", "SELECT * FROM tasks"), "tid=%zu", 101 + i),
		              "comm"),
			"ok");
	}
	assert_number(sift_rows("dump").count, 3 * COUNT(names), "records");
	assert_number(query("trace.db", "SELECT * FROM tp_sched_switch").count, 2 * COUNT(names), "switches");
}

TEST(text_lets_no_control_character_reach_the_terminal)
{
	static const char *const names[] = { "\033[2Jclear", "bell\a", "cr\rlf", "csi\xc2\x9b" };
	static const char *const commands[] = { "sched latency", "sched latency -p", "dump" };

	write_names(names, COUNT(names));
	for (size_t i = 0; i < COUNT(commands); i++) {
		const char *text = sift_ok("%s", commands[i]).out;

		assert_contains(text, "clear");
		assert_null(strpbrk(text, "\033\a\r\x9b"));
	}
}

/* By the C library's tables, which owe nothing to ours. */
static int width_of_line_with(const char *text, const char *part)
{
	const char *start = strstr(text, part);
	wchar_t wide[1000];
	size_t len;

	require(start, "no '%s' in: %s", part, text);
	while (start > text && start[-1] != '\n')
		start--;
	len = mbstowcs(wide, text_of("%.*s", (int)strcspn(start, "\n"), start), COUNT(wide));
	require(len < COUNT(wide), "the line with '%s' is not UTF-8", part);
	return wcswidth(wide, len);
}

TEST(names_in_any_script_line_up)
{
	static const char *const names[] = { "plain",    "数据库线程", "поток",      "e\xcc\x81te\xcc\x81",
		                             "🙂🙂", "작업",       "cut\xe5\x90" };
	const char *text;

	write_names(names, COUNT(names));
	text = sift_ok("sched latency -p").out;
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip();
	/* All rows hold figures of the same lengths, so they end in the same column. */
	for (size_t i = 1; i < COUNT(names); i++)
		assert_number(width_of_line_with(text, i + 1 < COUNT(names) ? names[i] : "cut"),
		              width_of_line_with(text, names[0]), names[i]);
	setlocale(LC_CTYPE, "C");
}

TEST(colour_comes_only_when_asked_for_off_a_terminal)
{
	assert_null(strchr(shown("alpha", ""), '\033'));
	assert_non_null(strchr(shown("alpha", "--color=always"), '\033'));
	assert_null(strchr(shown("alpha", "--color=always --format csv"), '\033'));
}
