/* Waits for the slow disks that machine.sh sets up. Each request takes 40 ms. */
#include "tests/stalls/stalls.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define BLOCKS 4
#define FILE_DISK "nullb0"
#define RAW_DISK "nullb1"
#define FAST_DISK "nullb2"
#define SWAP_DISK "nullb3"

static _Alignas(PAGE) char block[PAGE];
static int file;
static char *mapped;

void read_blocks(const char *device, int count)
{
	int fd = MUST(open(device, O_RDONLY | O_DIRECT));

	for (int i = 0; i < count; i++)
		MUST(read(fd, block, PAGE));
	close(fd);
}

void stall_in_direct_read(void)
{
	int64_t start = now();

	read_blocks("/dev/" RAW_DISK, BLOCKS);
	truth_since(start, "disk", RAW_DISK);
}

/* Without read-ahead, each page is a request. */
static void prepare_uncached_file(void)
{
	file = MUST(open("/slow/cold", O_RDONLY));
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
	mapped = mmap(NULL, 2 * BLOCKS * PAGE, PROT_READ, MAP_SHARED, file, 0);
	MUST(madvise(mapped, 2 * BLOCKS * PAGE, MADV_RANDOM));
}

static void stall_in_buffered_read(void)
{
	int64_t start = now();

	for (int i = 0; i < BLOCKS; i++)
		MUST(read(file, block, PAGE));
	truth_since(start, "disk", FILE_DISK);
}

static void touch_pages(void)
{
	const volatile char *bytes = mapped;

	for (int i = 0; i < BLOCKS; i++)
		block[i] = bytes[i * PAGE];
}

static void fault_pages_in(const char *disk)
{
	int64_t start = now();

	touch_pages();
	truth_since(start, "disk", disk);
}

static void stall_in_page_faults(void)
{
	fault_pages_in(FILE_DISK);
}

/* The faults happen inside write(), which holds the lock of the inode. An earlier writer may have it first.
 */
static void copy_pages(const char *from)
{
	static _Atomic int64_t unlocked;
	int to = MUST(open(LOCKED_FILE, O_WRONLY | O_CREAT, 0600));
	int64_t start = now();

	MUST(write(to, from, BLOCKS * PAGE));
	truth_since(unlocked ? unlocked : start, "disk", FILE_DISK);
	unlocked = now();
}

static void stall_copying(void)
{
	copy_pages(mapped);
}

static struct gate first_may_copy;

static void *copy_first(void *unused)
{
	name_and_pin("first", HOLDER_CPU);
	gate_wait(&first_may_copy);
	copy_pages(mapped + BLOCKS * PAGE);
	return unused;
}

static void prepare_two_copiers(void)
{
	prepare_uncached_file();
	start_thread(copy_first, NULL);
}

static void stall_copying_second(void)
{
	gate_open(&first_may_copy);
	sleep_ns(HEAD_START_NS / 2);
	stall_copying();
}

static void prepare_raw_disk(void)
{
	file = MUST(open("/dev/" RAW_DISK, O_WRONLY));
}

static void write_and_sync(int times)
{
	for (int i = 0; i < times; i++) {
		MUST(write(file, block, PAGE));
		MUST(fsync(file));
	}
}

static void stall_in_fsync(void)
{
	int64_t start = now();

	write_and_sync(BLOCKS);
	truth_since(start, "disk", RAW_DISK);
}

static void prepare_log(void)
{
	file = MUST(open("/slow/log", O_WRONLY | O_APPEND));
}

/* The holder writes the data, and then waits for the journal's thread. */
static void stall_in_journal(void)
{
	int64_t start = now(), end;

	write_and_sync(1);
	end = now();
	truth_add((struct part){ "disk", 0, 0, FILE_DISK, start, end, end - start });
}

static void prepare_io_limit(void)
{
	struct stat disk;
	char limit[64];

	MUST(stat("/dev/" FAST_DISK, &disk));
	snprintf(limit, sizeof limit, "%u:%u riops=20", major(disk.st_rdev), minor(disk.st_rdev));
	cgroup_write(cgroup_enter_new("io"), "io.max", limit);
}

static void stall_at_io_limit(void)
{
	int64_t start = now(), ran = cpu_time();

	read_blocks("/dev/" FAST_DISK, 2 * BLOCKS);
	truth_off_cpu_since(start, ran, "disk", 0, FAST_DISK);
}

static void prepare_dirty_limit(void)
{
	sync();
	prepare_raw_disk();
	write_setting("/proc/sys/vm/dirty_bytes", "131072");
}

/* The writer naps on a timer, until the disk has caught up. */
static void stall_at_dirty_limit(void)
{
	int64_t start = now(), ran = cpu_time();

	while (now() - start < 2 * STALL_NS)
		MUST(write(file, block, PAGE));
	write_setting("/proc/sys/vm/dirty_ratio", "20");
	truth_off_cpu_since(start, ran, "disk", 0, RAW_DISK);
}

static bool is_resident(void)
{
	unsigned char pages[BLOCKS];

	MUST(mincore(mapped, BLOCKS * PAGE, pages));
	return memchr(pages, 1, sizeof pages);
}

/* A page stays in the swap cache while it is written. Mapped again and found clean, it goes at once. */
static void prepare_swapped_pages(void)
{
	mapped = mmap(NULL, BLOCKS * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memset(mapped, 1, BLOCKS * PAGE);
	while (is_resident()) {
		sleep_ns(50 * MS);
		touch_pages();
		MUST(madvise(mapped, BLOCKS * PAGE, MADV_PAGEOUT));
	}
}

static void stall_swapping_in(void)
{
	fault_pages_in(SWAP_DISK);
}

const struct cause disk_causes[] = {
	{ "disk-direct", .stall = stall_in_direct_read },
	{ "disk-buffered", prepare_uncached_file, .stall = stall_in_buffered_read },
	{ "disk-fault", prepare_uncached_file, .stall = stall_in_page_faults },
	{ "disk-copy", prepare_uncached_file, .stall = stall_copying },
	{ "disk-copy-second", prepare_two_copiers, .stall = stall_copying_second },
	{ "disk-fsync", prepare_raw_disk, .stall = stall_in_fsync },
	{ "disk-journal", prepare_log, .stall = stall_in_journal },
	{ "disk-io-max", prepare_io_limit, stall_at_io_limit, .own_process = true },
	{ "disk-dirty", prepare_dirty_limit, .stall = stall_at_dirty_limit },
	{ "disk-swap", prepare_swapped_pages, .stall = stall_swapping_in },
	{ 0 },
};
