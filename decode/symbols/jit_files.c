#include "decode/symbols/jit_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "decode/symbols/identity.h"
#include "reader/base/clock.h"
#include "reader/base/file.h"

/* The times of files and of processes come from coarse clocks. */
#define SLACK_NS (SIFT_SECOND / 20)
/* In /proc/PID/stat, counted from the field after the name. */
#define START_TIME_FIELD 20

/* What is known of the recorded process, in nanoseconds since 1970. */
struct lifetime {
	uint64_t not_before, not_after; /* when it can have written */
	bool is_running;
	bool is_replaced;     /* another process has its pid now */
	uint64_t outlived_to; /* it may have gone on with a file that it had by `not_after`, until then */
};

struct search {
	struct sift_finder *finder;
	const struct sift_jit_clock *clock;
	struct sift_binary *binary;
	struct sift_reading how;
	struct sift_contents *contents;
	struct lifetime lifetime;
};

static uint64_t boot_time(void)
{
	return sift_clock_ns(CLOCK_REALTIME) - sift_clock_ns(CLOCK_BOOTTIME);
}

/* 0 if there is no such process. */
static uint64_t start_time(int32_t pid)
{
	int fd = open(sift_filename("/proc/%d/stat", pid).text, O_RDONLY | O_CLOEXEC);
	char bytes[1024];
	struct sift_text text = { bytes, 0 };
	uint64_t ticks;
	ssize_t len;

	if (fd < 0)
		return 0;
	len = sift_read_some(fd, bytes, sizeof bytes);
	close(fd);
	text.len = len > 0 ? len : 0;
	while (sift_text_seek(&text, ")"))
		continue;
	for (int i = 0; i < START_TIME_FIELD; i++)
		sift_text_split(&text, ' ');
	if (!sift_text_number(&text, 10, &ticks))
		return 0;
	return boot_time() + ticks * (SIFT_SECOND / sysconf(_SC_CLK_TCK));
}

/* Without clock data. perf's clock starts with the boot too, but nothing keeps it in step with the date. */
static uint64_t earliest_date(uint64_t time)
{
	return boot_time() + time - time / 1000 - 10 * SIFT_SECOND;
}

static struct lifetime lifetime_of(const struct sift_finder *finder, const struct sift_binary *binary)
{
	struct sift_value clock = sift_header_feature(finder->header, SIFT_FEATURE_CLOCK_DATA);
	uint64_t born = binary->process.born_ns, started = start_time((int32_t)binary->base);
	/* Pids start afresh with each boot, and with each start of a container. */
	uint64_t pids_since = sift_max(boot_time(), start_time(1));
	/* A pipe has no date, and is most likely still being recorded. */
	struct lifetime lifetime = { .not_after =
		                             sift_recording_mtime(finder, sift_clock_ns(CLOCK_REALTIME)) };
	uint64_t alive = lifetime.not_after;
	int64_t offset;

	if (sift_header_clock_offset(finder->header, &offset)) {
		alive = born ? born + offset : sift_member(clock, "wall_clock_ns").u;
		lifetime.not_before = born ? alive : 0;
	} else if (born && pids_since <= alive) {
		lifetime.not_before = earliest_date(born);
	}
	if (pids_since > alive + SLACK_NS) {
		lifetime.not_after = sift_min(lifetime.not_after, pids_since);
		lifetime.is_replaced = true;
		return lifetime;
	}
	lifetime.is_replaced = started > alive + SLACK_NS;
	lifetime.is_running = started && !lifetime.is_replaced;
	lifetime.not_before = sift_max(lifetime.not_before, lifetime.is_running ? started : pids_since);
	if (lifetime.is_replaced)
		lifetime.not_after = sift_min(lifetime.not_after, started - SLACK_NS);
	/* One that began within the recording, as its command does, is taken to have ended with it. */
	if (!born)
		lifetime.outlived_to = lifetime.is_replaced ? started : UINT64_MAX;
	return lifetime;
}

static bool suits(const struct lifetime *lifetime, const char *path, struct timespec modified)
{
	uint64_t written = modified.tv_sec * SIFT_SECOND + modified.tv_nsec;
	/* Some file systems keep only seconds. */
	uint64_t latest = written + SLACK_NS + (modified.tv_nsec ? 0 : SIFT_SECOND);

	if (latest < lifetime->not_before)
		return false;
	return lifetime->is_running || written <= lifetime->not_after + SLACK_NS ||
	       (written < lifetime->outlived_to && sift_file_existed_by(path, lifetime->not_after));
}

/* These return 1, 0 if there is no file to take, or -1 when out of memory. */

static int try_supplied(struct search *search, const char *path)
{
	const char *name = sift_base_name(path), *symfs = search->finder->options.symfs;
	struct sift_reading linked = search->how;
	int rc = 0;

	if (!sift_finder_index_paths(search->finder))
		return -1;
	linked.no_links = false;
	for (const struct sift_indexed_file *file = sift_path_index_by_name(search->finder->path_index, name);
	     file && !rc; file = file->same_name)
		if (!strcmp(sift_base_name(file->path), name))
			rc = sift_contents_map(search->contents, file->path, linked);
	if (!rc && symfs)
		rc = sift_contents_map(search->contents, sift_filename("%s%s", symfs, path).text,
		                       search->how);
	return rc;
}

static int try_unsupplied(struct search *search, const char *root, const char *path)
{
	const struct sift_jit_process *process = &search->binary->process;
	struct sift_contents *contents = search->contents;
	struct sift_filename rooted = sift_filename("%s%s", root, path);
	int rc = sift_contents_map(contents, rooted.text, search->how);

	if (rc <= 0)
		return rc;
	if ((sift_finder_is_same_host(search->finder) &&
	     suits(&search->lifetime, rooted.text, contents->modified)) ||
	    sift_jitdump_began_at(sift_contents_bytes(contents), search->clock, process->dump_mapped_ns))
		return 1;
	sift_contents_free(contents);
	search->binary->files.mismatched = true;
	return 0;
}

/* A JIT names its map by the pid that it knows, and writes under the root that it sees. */
static int try_container(struct search *search, struct sift_containers *containers, enum sift_role role)
{
	int32_t pid = (int32_t)search->binary->base;
	const struct sift_container_process *process;

	if (!sift_finder_is_same_host(search->finder) || search->lifetime.is_replaced)
		return 0;
	if (!sift_containers_process(containers, pid))
		sift_containers_note(containers, pid);
	if (containers->no_memory)
		return -1;
	process = sift_containers_process(containers, pid);
	if (!process || (!process->container && process->own_pid == pid))
		return 0;
	/* A link would be followed from our own root, not from the container's. */
	search->how.no_links = true;
	return try_unsupplied(search, process->container ? process->container->root : "",
	                      role == SIFT_ROLE_JITDUMP
	                              ? search->binary->process.dump_path
	                              : sift_filename("/tmp/perf-%d.map", process->own_pid).text);
}

bool sift_jit_file_find(struct sift_resolver *resolver, struct sift_containers *containers,
                        struct sift_binary *binary, enum sift_role role, struct sift_reading how,
                        struct sift_contents *contents)
{
	const char *path = role == SIFT_ROLE_JITDUMP ? binary->process.dump_path : binary->path;
	struct sift_finder *finder = &resolver->finder;
	struct search search = { finder,   &resolver->jit_clock,       binary, how,
		                 contents, lifetime_of(finder, binary) };
	int rc = try_supplied(&search, path);

	if (!rc)
		rc = try_container(&search, containers, role);
	if (!rc)
		rc = try_unsupplied(&search, "", path);
	return rc >= 0;
}
