/*
 * bare-scan TRACE
 *
 * The least that a reader can do: maps a perf.data file, steps from record to record on one thread, and
 * prints how many there are.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Words of the file's header. */
#define DATA_OFFSET 5
#define DATA_SIZE 6
#define PREFETCH_DISTANCE 2048

int main(int argc, char **argv)
{
	const uint64_t *words;
	const char *at, *end;
	uint64_t count = 0;
	struct stat st;
	int fd;

	if (argc != 2)
		errx(2, "usage: bare-scan TRACE");
	if ((fd = open(argv[1], O_RDONLY)) < 0 || fstat(fd, &st) < 0 ||
	    (words = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0)) == MAP_FAILED)
		err(1, "%s", argv[1]);
	at = (const char *)words + words[DATA_OFFSET];
	for (end = at + words[DATA_SIZE]; at < end; count++) {
		__builtin_prefetch(at + PREFETCH_DISTANCE);
		at += ((const struct perf_event_header *)at)->size;
	}
	printf("%" PRIu64 "\n", count);
	return 0;
}
