#include "tests/support/test.h"

#include <err.h>
#include <stdio.h>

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
	return FORMATTED(format);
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

void test_forget(void)
{
	forget_last_command();
	*current_case = 0;
	for (size_t i = 0; i < kept.len / sizeof(void *); i++)
		free(((void **)kept.at)[i]);
	bytes_free(&kept);
}

uint64_t test_setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 10) : otherwise;
}
