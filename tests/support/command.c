#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/alloc.h"
#include "tests/support/test.h"
#include "tools/program.h"

enum {
	MAX_WORDS = 32,
	WATCHED_FDS = 32,
	LARGEST_SEED = 16384
};

struct words {
	char *at[MAX_WORDS + 1];
	int count;
};

struct feeder {
	pthread_t thread;
	struct contents contents;
	int fd;
};

static const char *last_line, *last_err;
static __typeof__(sift_main) *program = sift_main;

void use_program(int (*entry)(int argc, char **argv, const struct sift_io *io))
{
	program = entry;
}

void report_last_command(void)
{
	if (last_line)
		fprintf(stderr, "# after: perfsift %s\n%.2000s", last_line, last_err ?: "");
}

void forget_last_command(void)
{
	last_line = last_err = NULL;
	program = sift_main;
}

static struct words split(const char *line)
{
	char *rest = (char *)text_of("perfsift %s", line);
	struct words words = { 0 };

	while (rest && *(rest += strspn(rest, " "))) {
		bool quoted = *rest == '\'';

		require(words.count < MAX_WORDS, "too many words");
		rest += quoted;
		words.at[words.count++] = strsep(&rest, quoted ? "'" : " ");
	}
	return words;
}

/* Takes "@mark FILE" off the end of @words and returns FILE, or NULL. */
static const char *take_redirection(struct words *words, const char *mark)
{
	if (words->count < 3 || strcmp(words->at[words->count - 2], mark) != 0)
		return NULL;
	words->count -= 2;
	words->at[words->count] = NULL;
	return words->at[words->count + 1];
}

/* The pieces are of no round size, so that reads end in mid-record. */
static void *feed(void *context)
{
	struct feeder *feeder = context;
	struct contents rest = feeder->contents;
	ssize_t done;

	while (rest.len && (done = write(feeder->fd, rest.at, rest.len < 16381 ? rest.len : 16381)) > 0) {
		rest.at += done;
		rest.len -= done;
	}
	close(feeder->fd);
	return NULL;
}

static int start_feeder(struct feeder *feeder, const char *path)
{
	int ends[2];

	feeder->contents = read_file(path);
	require(!pipe2(ends, O_CLOEXEC), "cannot make a pipe");
	feeder->fd = ends[1];
	require(!pthread_create(&feeder->thread, NULL, feed, feeder), "cannot start a thread");
	return ends[0];
}

static int count_open_fds(void)
{
	int count = 0;

	for (int fd = 0; fd < WATCHED_FDS; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static const char *collect(int fd)
{
	struct contents contents = read_fd(fd);

	close(fd);
	require(strlen(contents.at) == contents.len, "the output holds a NUL");
	return contents.at;
}

static struct result execute(const char *line)
{
	struct words words = split(line);
	const char *piped = take_redirection(&words, "|"), *redirected = take_redirection(&words, "<");
	struct sift_io io = { .out = memfd_create("out", MFD_CLOEXEC),
		              .err = memfd_create("err", MFD_CLOEXEC) };
	struct result result = { 0 };
	struct feeder feeder;

	io.in = piped ? start_feeder(&feeder, piped) : open(redirected ?: "/dev/null", O_RDONLY | O_CLOEXEC);
	require(io.in >= 0 && io.out >= 0 && io.err >= 0, "cannot set up the standard streams");
	result.status = program(words.count, words.at, &io);
	close(io.in);
	if (piped)
		pthread_join(feeder.thread, NULL);
	result.out = collect(io.out);
	result.err = collect(io.err);
	return result;
}

/* The small recordings that tests write have layouts that no fixture has, and so make good seeds to fuzz. */
static void save_seed(void)
{
	static unsigned saved;
	const char *folder = getenv("SEED_FOLDER");
	struct contents seed;
	struct stat status;

	if (!folder || stat("perf.data", &status) || !S_ISREG(status.st_mode) ||
	    status.st_size > LARGEST_SEED)
		return;
	seed = read_file("perf.data");
	write_file(text_of("%s/%s-%u", folder, program_invocation_short_name, saved++), seed.at, seed.len);
}

struct result sift_short_of_memory(size_t failing, const char *line)
{
	size_t blocks = alloc_counts().blocks;
	int fds = count_open_fds();
	struct result result;

	save_seed();
	last_line = line;
	last_err = NULL;
	alloc_restart(failing);
	result = execute(line);
	result.allocations = alloc_counts().calls;
	result.peak_bytes = alloc_counts().peak_bytes;
	alloc_restart(0);
	last_err = result.err;

	assert_number(alloc_counts().blocks, blocks, "blocks of memory in use");
	assert_number(count_open_fds(), fds, "open file descriptors");
	require(!*list_folder("tmp"), "left in TMPDIR: %s", list_folder("tmp"));
	return result;
}

static __typeof__(sift_main) *cramped_program;
static size_t cramped_bytes;

/* Standard error goes through a pipe, to which the limit does not apply. */
static int run_cramped(int argc, char **argv, const struct sift_io *io)
{
	struct sift_io piped = *io;
	struct rlimit usual;
	char text[PIPE_BUF];
	int ends[2], status;

	require(!pipe2(ends, O_CLOEXEC | O_NONBLOCK) && !getrlimit(RLIMIT_FSIZE, &usual),
	        "cannot set a limit");
	piped.err = ends[1];
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ cramped_bytes, usual.rlim_max });
	status = cramped_program(argc, argv, &piped);
	setrlimit(RLIMIT_FSIZE, &usual);
	for (ssize_t len; (len = read(ends[0], text, sizeof text)) > 0;)
		require(write(io->err, text, len) == len, "cannot copy standard error");
	close(ends[0]);
	close(ends[1]);
	return status;
}

struct result sift_short_of_space(size_t bytes, const char *line)
{
	struct result result;

	cramped_program = program;
	cramped_bytes = bytes;
	program = run_cramped;
	result = sift_short_of_memory(0, line);
	program = cramped_program;
	return result;
}

struct result sift(const char *format, ...)
{
	return sift_short_of_memory(0, FORMATTED(format));
}

struct result sift_ok(const char *format, ...)
{
	struct result result = sift("%s", FORMATTED(format));

	assert_number(result.status, 0, "exit status");
	return result;
}

void assert_refused(struct result result, int status, const char *part)
{
	const char *newline = strchr(result.err, '\n');

	assert_number(result.status, status, "exit status");
	assert_text(result.out, "");
	require(newline && !newline[1], "expected one line on standard error");
	assert_contains(result.err, part);
}
