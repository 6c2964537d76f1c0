/*
 * shop DISK CSV: a made-up server, for the manual's examples. Its worker shares a CPU with gzip, and a cache
 * with a flusher that reads DISK under the cache's lock. Beside it runs a container with a CPU quota. It
 * writes each request to CSV, and prints the truth of the slowest one and of the container, as `stalls` does.
 */
#include "tests/stalls/stalls.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUESTS 300

/* Before these requests, the flusher reloads so many blocks. */
static struct flush {
	int request, blocks;
	struct gate due, locked;
} flushes[] = { { .request = 70, .blocks = 2 },
	        { .request = 150, .blocks = 10 },
	        { .request = 230, .blocks = 3 } };
static struct flush *const longest = &flushes[1];

static struct {
	pthread_mutex_t lock;
	bool is_cold;
	_Alignas(PAGE) unsigned char page[PAGE];
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct {
	int64_t start, end;
} requests[REQUESTS];
static const char *disk_path;
static int disk;

static inline __attribute__((always_inline)) void compute(int rounds)
{
	volatile unsigned hash = 0;

	for (int i = 0; i < rounds * PAGE; i++)
		hash = hash * 31 + i;
}

/* The C library has no frame pointers, so a stack lacks the function that called it. These are the ones to
 * go. */
static void lock_cache(void)
{
	pthread_mutex_lock(&cache.lock);
}

static void read_block(void)
{
	MUST(read(disk, cache.page, PAGE));
}

static void reload_prices(int blocks)
{
	for (int i = 0; i < blocks; i++)
		read_block();
}

static void flush_cache(struct flush *flush)
{
	int64_t start;

	lock_cache();
	gate_open(&flush->locked);
	start = now();
	reload_prices(flush->blocks);
	if (flush == longest)
		truth_since(start, "disk", basename(disk_path));
	cache.is_cold = true;
	pthread_mutex_unlock(&cache.lock);
}

static void *flusher_main(void *unused)
{
	name_and_pin("flusher", OTHER_CPU);
	for (size_t i = 0; i < COUNT(flushes); i++) {
		gate_wait(&flushes[i].due);
		flush_cache(&flushes[i]);
	}
	return unused;
}

static bool look_up_price(void)
{
	bool was_cold;

	lock_cache();
	was_cold = cache.is_cold;
	cache.is_cold = false;
	pthread_mutex_unlock(&cache.lock);
	return was_cold;
}

static void render_page(bool from_scratch)
{
	compute(from_scratch ? 300 : 6);
}

static void handle_request(void)
{
	render_page(look_up_price());
}

static void wait_for_request(int number)
{
	for (size_t i = 0; i < COUNT(flushes); i++)
		if (flushes[i].request == number) {
			gate_open(&flushes[i].due);
			gate_wait(&flushes[i].locked);
		}
	sleep_ns(2 * MS);
}

static void *worker_main(void *tid)
{
	name_and_pin("worker", HOLDER_CPU);
	*(pid_t *)tid = gettid();
	for (int i = 0; i < REQUESTS; i++) {
		wait_for_request(i);
		requests[i].start = now();
		handle_request();
		requests[i].end = now();
	}
	truth_window(requests[longest->request].start, requests[longest->request].end);
	return NULL;
}

static void deflate_block(void)
{
	compute(50);
}

/* A stand-in, since the real one has no frame pointers and could not be packed with a fixture. */
static void run_gzip(void)
{
	for (;;)
		deflate_block();
}

static void scale_image(void)
{
	compute(50);
}

static void run_container(void)
{
	const char *cgroup = "/thumbnails";
	int64_t start, ran;

	MUST(mkdir("/sys/fs/cgroup/thumbnails", 0755));
	cgroup_write(cgroup, "cgroup.procs", "0");
	cgroup_write(cgroup, "cpu.max", "20000 100000");
	truth_begin();
	start = now();
	ran = cpu_time();
	while (now() - start < 700 * MS)
		scale_image();
	truth_off_cpu_since(start, ran, "throttled", 0, cgroup);
	truth_window(start, now());
	truth_print("container");
	fflush(stdout);
	_exit(0);
}

static void write_requests(const char *path, pid_t tid)
{
	FILE *file = fopen(path, "w");

	if (!file)
		err(1, "%s", path);
	fputs("tid,start_ns,dur_ns\n", file);
	for (int i = 0; i < REQUESTS; i++)
		fprintf(file, "%d,%" PRId64 ",%" PRId64 "\n", tid, requests[i].start,
		        requests[i].end - requests[i].start);
	MUST(fclose(file));
}

int main(int argc, char **argv)
{
	pid_t gzip, container, worker;
	pthread_t flusher;

	if (argc != 3)
		errx(2, "usage: shop DISK CSV");
	disk_path = argv[1];
	disk = MUST(open(disk_path, O_RDONLY | O_DIRECT));
	truth_print_header();
	fflush(stdout);
	truth_begin();
	gzip = start_helper("gzip", HOLDER_CPU, run_gzip);
	container = start_helper("resize", OTHER_CPU, run_container);
	flusher = start_thread(flusher_main, NULL);
	pthread_join(start_thread(worker_main, &worker), NULL);
	pthread_join(flusher, NULL);
	MUST(kill(gzip, SIGKILL));
	MUST(waitpid(container, NULL, 0));
	write_requests(argv[2], worker);
	return !truth_print("request");
}
