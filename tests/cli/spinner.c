/*
 * `spinner MS [again]` spins for so long in its own file, and then in a copy of that code, which it names as
 * a JIT would. With a second word it says that it has started, and goes on for a minute.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define CODE_SIZE 256

static __attribute__((noinline)) void spin_in_file(void)
{
	for (volatile int i = 0; i < 30000; i++)
		continue;
}

static void repeat(void (*spin)(void), long ms)
{
	for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
		spin();
}

int main(int argc, char **argv)
{
	char *copy =
		mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	time_t end = time(NULL) + 60;
	char path[32];
	FILE *map;

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	if (argc < 2 || copy == MAP_FAILED || !(map = fopen(path, "w")))
		return 1;
	memcpy(copy, (const void *)spin_in_file, CODE_SIZE);
	__builtin___clear_cache(copy, copy + CODE_SIZE);
	fprintf(map, "%p %x spin_in_memory\n", (void *)copy, CODE_SIZE);
	fclose(map);
	if (argc > 2)
		dprintf(STDOUT_FILENO, "started\n");
	do {
		repeat(spin_in_file, strtol(argv[1], NULL, 10));
		repeat((void (*)(void))copy, strtol(argv[1], NULL, 10));
	} while (argc > 2 && time(NULL) < end);
	return 0;
}
