/* Each output of each command fails: at its first byte, in the middle, and at its last. */
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/every_command.h"
#include "tests/support/oracle.h"
#include "tests/support/traced.h"

/* Of the files that a command wrote, or those in a folder that it did. */
static size_t largest_output(void)
{
	size_t largest = 0;
	struct stat status;
	glob_t found = { 0 };

	glob("out.*", 0, NULL, &found);
	glob("out.*/*", GLOB_APPEND, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!stat(found.gl_pathv[i], &status) && S_ISREG(status.st_mode) &&
		    (size_t)status.st_size > largest)
			largest = status.st_size;
	globfree(&found);
	return largest;
}

/* Returns false if the command does not suit the recording. */
static bool fail_output(const char *line)
{
	const char *files = list_folder(".");
	struct result whole = sift("%s", line);
	size_t size = largest_output() ?: strlen(whole.out);
	const size_t limits[] = { 0, size / 2, size - 1 };

	remove_outputs();
	for (size_t i = 0; !whole.status && size && i < COUNT(limits); i++) {
		struct result result;

		test_case("room for %zu of %zu bytes", limits[i], size);
		result = sift_short_of_space(limits[i], line);
		assert_number(result.status, 1, "exit status");
		assert_contains(result.err, "cannot write");
		assert_text(list_folder("."), files);
	}
	return !whole.status;
}

/* Each writes to standard output or to a file as its line says, and to a file if it says nothing. */
static void fail_outputs_of(const char *command)
{
	use_program(either_program);
	if (fail_output(command) && !strstr(command, " -o "))
		require(fail_output(text_of("%s --output out.html", command)), "it cannot write a file");
}

TEST(with_a_recording_of_the_scheduler)
{
	simulate((struct sim_options){ .samples = 1500, .tasks = 5, .switch_records = true, .file.cpus = 2 });
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		fail_outputs_of(command_number(i));
}

TEST(with_a_profile)
{
	require(!symlink("fixtures/dwarf.data", "perf.data"), "symlink");
	fail_outputs_of("annotate spin --symbol-path fixtures/load");
	fail_outputs_of("archive --symbol-path fixtures/load -o out.tar");
}

TEST(with_a_hardware_trace)
{
	record_trace("seed=1");
	fail_outputs_of("pt stats");
	fail_outputs_of("pt calls");
	fail_outputs_of("script --itrace=b");
	fail_outputs_of("dump --table packets");
}

TEST(input_that_cannot_be_spooled_names_the_folder)
{
	assert_refused(sift_short_of_space(1000, "info -i - | fixtures/wake-chain.data"), 1, "set TMPDIR");
}
