/* The main() of every test program: runs its tests under cmocka, or those that match the argument. */
#include "tests/support/test.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>

struct test {
	void (*body)(void);
};

static struct CMUnitTest *tests;
static size_t test_count;

static struct bytes kept; /* pointers */
static char current_case[256];

void *keep(void *memory)
{
	if (!memory)
		errx(1, "out of memory");
	put_data(&kept, &memory, sizeof memory);
	return memory;
}

char *text_of_list(const char *format, va_list args)
{
	char *text;

	return keep(vasprintf(&text, format, args) < 0 ? NULL : text);
}

const char *text_of(const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = text_of_list(format, args);
	va_end(args);
	return text;
}

void test_case(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(current_case, sizeof current_case, format, args);
	va_end(args);
}

void test_fail(const char *format, ...)
{
	va_list args;

	if (*current_case)
		fprintf(stderr, "# in the case: %s\n", current_case);
	report_last_command();
	va_start(args, format);
	fprintf(stderr, "# %.4000s\n", text_of_list(format, args));
	va_end(args);
	fail();
	abort();
}

void assert_text(const char *text, const char *expected)
{
	require(text && !strcmp(text, expected), "expected: %s\n# but got:  %s", expected, text ?: "nothing");
}

void assert_number(uint64_t number, uint64_t expected, const char *what)
{
	require(number == expected, "%s: expected %" PRIu64 ", but got %" PRIu64, what, expected, number);
}

void assert_contains(const char *text, const char *part)
{
	require(strstr(text, part), "no '%s' in: %s", part, text);
}

static int set_up(void **state __attribute__((unused)))
{
	scratch_enter();
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	scratch_leave();
	forget_last_command();
	*current_case = 0;
	for (size_t i = 0; i < kept.len / sizeof(void *); i++)
		free(((void **)kept.at)[i]);
	bytes_free(&kept);
	return 0;
}

static void run_body(void **state)
{
	((const struct test *)*state)->body();
}

void test_register(const char *name, void (*body)(void))
{
	struct test *test = must_calloc(1, sizeof *test);

	test->body = body;
	tests = must_realloc(tests, test_count + 1, sizeof *tests);
	tests[test_count++] = (struct CMUnitTest){ name, run_body, set_up, tear_down, test };
}

int main(int argc, char **argv)
{
	signal(SIGPIPE, SIG_IGN);
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0;
}
