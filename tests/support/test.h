/*
 * All that a test program includes.
 *
 *	TEST(a_late_wakeup_is_put_in_order)
 *	{
 *		assert_row(sift_rows("sched latency -i fixtures/late-wakeup.data"), "max_delay_ns=3000");
 *	}
 *
 * There is no main() to write and no list to keep. Each test starts in an empty folder of its own, in which
 * `fixtures` leads to tests/fixtures and `tmp` is TMPDIR. What these functions return is freed when it ends.
 */
#pragma once

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/support/command.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/scene.h"

#define TEST(name)                                                     \
	static void name(void);                                        \
	static __attribute__((constructor)) void register_##name(void) \
	{                                                              \
		test_register(#name, name);                            \
	}                                                              \
	static void name(void)

void test_register(const char *name, void (*body)(void));

/* Fails the test, naming the last command that it ran. */
_Noreturn void test_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define require(condition, ...) ((condition) ? (void)0 : test_fail(__VA_ARGS__))

/* Says which case of a loop is under way, for test_fail() to report. */
void test_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The number in the environment variable @name. */
uint64_t test_setting(const char *name, uint64_t otherwise);

/* Frees @memory at the end of the test. Returns it. */
void *keep(void *memory) __attribute__((returns_nonnull));
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_of_list(const char *format, va_list args) __attribute__((format(printf, 1, 0), returns_nonnull));

/* The text of the calling function's format and arguments. */
#define FORMATTED(format)                            \
	({                                           \
		const char *text_;                   \
		va_list args_;                       \
		va_start(args_, format);             \
		text_ = text_of_list(format, args_); \
		va_end(args_);                       \
		text_;                               \
	})

/* Frees all that was kept, as the end of a test does. */
void test_forget(void);

void assert_text(const char *text, const char *expected);
void assert_number(uint64_t number, uint64_t expected, const char *what);
void assert_contains(const char *text, const char *part);
