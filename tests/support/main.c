/* The main() of every test program: runs its tests under cmocka, or those that match the argument. */
#include <signal.h>
#include <stdio.h>

#include "tests/support/test.h"

struct test {
	void (*body)(void);
};

static struct CMUnitTest *tests;
static size_t test_count;

static int set_up(void **state __attribute__((unused)))
{
	scratch_enter();
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	scratch_leave();
	test_forget();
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
