#include "tools/record/memos/sleeper.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/record/capture/survey.h"

#define PF_KTHREAD 0x00200000
#define FIELDS_BEFORE_FLAGS 6 /* in a thread's stat, after its name */
#define STACK_BYTES (64 * SIFT_KIB)
/* With these, a memo still fits in a record. */
#define MOST_FRAMES 127
#define MOST_PAIRS 2048

void sift_sleeper_prepare(struct sift_sleeper *sleeper)
{
	struct sift_probe kallsyms = { 0 };

	if (!sift_probe_read(&sleeper->probe, "/proc/self/stack").len)
		return;
	if (!sift_kernel_frames_learn(&sleeper->kernel, sift_probe_read(&kallsyms, "/proc/kallsyms")) ||
	    kallsyms.no_memory)
		sleeper->probe.no_memory = true;
	sift_probe_free(&kallsyms);
}

/* 0 unless it sleeps. */
static char read_state(struct sift_sleeper *sleeper, int32_t pid, int32_t tid)
{
	struct sift_text stat = sift_probe_read(&sleeper->probe, "/proc/%d/task/%d/stat", pid, tid);
	char state;

	while (sift_text_seek(&stat, ") "))
		continue;
	if (!stat.len || !strchr("SDTt", *stat.at))
		return 0;
	state = *stat.at;
	for (int i = 0; i < FIELDS_BEFORE_FLAGS; i++)
		sift_text_split(&stat, ' ');
	return state == 'D' || !(sift_leading_number(stat, 0) & PF_KTHREAD) ? state : '\0';
}

static bool read_kernel_stack(struct sift_sleeper *sleeper, int32_t pid, int32_t tid)
{
	struct sift_text lines = { 0 };

	if (sleeper->kernel.functions.len)
		lines = sift_probe_read(&sleeper->probe, "/proc/%d/task/%d/stack", pid, tid);
	if (lines.len && !sift_vec_push(&sleeper->callchain, SIFT_CONTEXT_KERNEL))
		return false;
	while (lines.len && sleeper->callchain.len < MOST_FRAMES)
		if (!sift_vec_push(
			    &sleeper->callchain,
			    sift_kernel_frame_address(&sleeper->kernel, sift_text_split(&lines, '\n'))))
			return false;
	return true;
}

/* The line ends in these two, whether or not the thread is in a system call. */
static void read_registers(struct sift_sleeper *sleeper, int32_t pid, int32_t tid, struct sift_memo *memo)
{
	struct sift_text line = sift_probe_read(&sleeper->probe, "/proc/%d/task/%d/syscall", pid, tid);

	while (sift_text_seek(&line, " ")) {
		memo->sp = memo->pc;
		sift_text_number(&line, 16, &memo->pc);
	}
}

static bool read_regions(struct sift_sleeper *sleeper, int32_t pid, int32_t tid)
{
	struct sift_mapping mapping = { 0 };
	struct sift_text maps;

	if (sleeper->pid == pid)
		return true;
	sleeper->pid = pid;
	sleeper->regions.len = 0;
	maps = sift_probe_read(&sleeper->probe, "/proc/%d/task/%d/maps", pid, tid);
	while (maps.len)
		if (sift_mapping_parse(&mapping, sift_text_split(&maps, '\n')) &&
		    !sift_vec_push(&sleeper->regions, mapping))
			return false;
	return true;
}

static int compare_with_region(const void *key, const void *item)
{
	const struct sift_mapping *region = item;
	uint64_t address = *(const uint64_t *)key;

	return address < region->start ? -1 : address >= region->end;
}

static const struct sift_mapping *region_at(const struct sift_sleeper *sleeper, uint64_t address)
{
	return sleeper->regions.len ? bsearch(&address, sleeper->regions.at, sleeper->regions.len,
	                                      sizeof *sleeper->regions.at, compare_with_region)
	                            : NULL;
}

/* An unwinder needs only the addresses of code and of the stack. The program's data stays out of the file. */
static bool read_user_stack(struct sift_sleeper *sleeper, int32_t pid, int32_t tid, uint64_t sp)
{
	const struct sift_mapping *home = region_at(sleeper, sp);
	const ssize_t word_size = sizeof *sleeper->stack.at;
	char path[64];
	ssize_t size;
	int fd;

	if (!sift_vec_reserve(&sleeper->stack, STACK_BYTES / (size_t)word_size))
		return false;
	snprintf(path, sizeof path, "/proc/%d/task/%d/mem", pid, tid);
	if (!home || (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return true;
	size = pread(fd, sleeper->stack.at, sift_min(home->end - sp, STACK_BYTES), (off_t)sp);
	close(fd);
	for (ssize_t i = 0; i < size / word_size && sleeper->pairs.len < 2 * MOST_PAIRS; i++) {
		uint64_t word = sleeper->stack.at[i];
		const struct sift_mapping *region = region_at(sleeper, word);

		if (region && (region->prot & PROT_EXEC || region == home) &&
		    !(sift_vec_push(&sleeper->pairs, i * word_size) && sift_vec_push(&sleeper->pairs, word)))
			return false;
	}
	return true;
}

bool sift_sleeper_examine(struct sift_sleeper *sleeper, int32_t pid, int32_t tid, struct sift_memo *memo)
{
	memo->state = read_state(sleeper, pid, tid);
	if (!memo->state)
		return false;
	sleeper->callchain.len = sleeper->pairs.len = 0;
	read_registers(sleeper, pid, tid, memo);
	if (!read_kernel_stack(sleeper, pid, tid) ||
	    (memo->pc && !sleeper->spares_memory &&
	     !(read_regions(sleeper, pid, tid) && read_user_stack(sleeper, pid, tid, memo->sp))))
		sleeper->probe.no_memory = true;
	memo->callchain =
		(struct sift_words){ (const uint8_t *)sleeper->callchain.at, sleeper->callchain.len, false };
	memo->pairs = (struct sift_words){ (const uint8_t *)sleeper->pairs.at, sleeper->pairs.len, false };
	return !sleeper->probe.no_memory;
}

void sift_sleeper_free(struct sift_sleeper *sleeper)
{
	sift_probe_free(&sleeper->probe);
	sift_kernel_frames_free(&sleeper->kernel);
	sift_vec_free(&sleeper->regions);
	sift_vec_free(&sleeper->callchain);
	sift_vec_free(&sleeper->pairs);
	sift_vec_free(&sleeper->stack);
}
