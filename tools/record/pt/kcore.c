#include "tools/record/pt/kcore.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "tools/record/host/probe.h"

#define PAGE UINT64_C(4096)
#define CHUNK (64 * SIFT_KIB)
#define MOST_SEGMENTS 64

const char *const sift_kcore_names[] = { "kallsyms", "modules", "kcore" };

struct span {
	uint64_t start, end;
};

struct copier {
	const char *proc;
	const int *fds;
	struct sift_error *err;
	struct sift_probe probe;
	int kcore_fd;

	struct span kernel, modules;
	Elf64_Ehdr header;
	Elf64_Phdr segments[MOST_SEGMENTS]; /* of the copy; until it is written, offsets are those in kcore */
	size_t segment_count;
};

static void widen(struct span *span, uint64_t start, uint64_t end)
{
	span->start = sift_min(span->end ? span->start : UINT64_MAX, start / PAGE * PAGE);
	span->end = sift_max(span->end, (end + PAGE - 1) / PAGE * PAGE);
}

/* A line is "ADDRESS TYPE NAME", and then "\t[MODULE]" for modules, BPF programs and trampolines. */
static void note_symbols(struct copier *c, struct sift_text lines)
{
	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n');
		uint64_t address;

		if (!sift_text_number(&line, 16, &address) || !address)
			continue;
		if (!sift_text_skip(&line, " T ") && !sift_text_skip(&line, " t "))
			continue;
		if (sift_text_contains(line, "["))
			widen(&c->modules, address, address + PAGE);
		else if (sift_text_is(line, "_stext") || sift_text_is(line, "_etext"))
			widen(&c->kernel, address, address);
	}
}

/* A line is "NAME SIZE USERS NEEDS STATE ADDRESS". Its last function may be longer than a page. */
static void note_modules(struct copier *c, struct sift_text lines)
{
	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n');
		uint64_t size, address;

		if (sift_text_seek(&line, " ") && sift_text_number(&line, 10, &size) &&
		    sift_text_seek(&line, " 0x") && sift_text_number(&line, 16, &address) && address)
			widen(&c->modules, address, address + size);
	}
}

static void take_segment(struct copier *c, const Elf64_Phdr *segment, struct span span)
{
	uint64_t start = sift_max(span.start, segment->p_vaddr);
	uint64_t end = sift_min(span.end, segment->p_vaddr + segment->p_filesz);

	if (segment->p_type != PT_LOAD || start >= end || c->segment_count == MOST_SEGMENTS)
		return;
	c->segments[c->segment_count++] = (Elf64_Phdr){
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_W | PF_X,
		.p_offset = segment->p_offset + (start - segment->p_vaddr),
		.p_vaddr = start,
		.p_filesz = end - start,
		.p_memsz = end - start,
		.p_align = PAGE,
	};
}

static int choose_segments(struct copier *c)
{
	Elf64_Ehdr *header = &c->header;
	Elf64_Phdr segment;

	if (!sift_read_at(c->kcore_fd, header, sizeof *header, 0) || memcmp(header, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64)
		return sift_fail(c->err, SIFT_IO, "%s/kcore is not a 64-bit ELF file; leave out --kcore",
		                 c->proc);
	for (size_t i = 0; i < header->e_phnum && sift_read_at(c->kcore_fd, &segment, sizeof segment,
	                                                       header->e_phoff + i * sizeof segment);
	     i++) {
		take_segment(c, &segment, c->kernel);
		take_segment(c, &segment, c->modules);
	}
	if (!c->segment_count)
		return sift_fail(c->err, SIFT_IO,
		                 "%s/kcore does not hold the kernel's code; leave out --kcore", c->proc);
	return 0;
}

static int open_kcore(struct copier *c)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/kcore", c->proc);
	c->kcore_fd = open(path, O_RDONLY | O_CLOEXEC);
	if (c->kcore_fd >= 0)
		return 0;
	return sift_fail(c->err, SIFT_IO, "--kcore cannot read %s: %s; %s", path, strerror(errno),
	                 errno == ENOENT
	                         ? "it needs a kernel with CONFIG_PROC_KCORE, or else decode with --vmlinux"
	                         : "it needs root (CAP_SYS_RAWIO), and a kernel that is not in lockdown");
}

static int check_addresses(struct copier *c)
{
	if (sift_probe_check(&c->probe, c->err) < 0)
		return -1;
	if (c->kernel.end > c->kernel.start)
		return 0;
	return sift_fail(c->err, SIFT_IO,
	                 "--kcore finds no addresses in %s/kallsyms; allow them with `sysctl "
	                 "kernel.kptr_restrict=1`, and run as root",
	                 c->proc);
}

static int cannot_copy(const struct copier *c, int file)
{
	return sift_fail(c->err, SIFT_IO, "cannot copy %s/%s to the recording's " SIFT_KCORE_FOLDER ": %s",
	                 c->proc, sift_kcore_names[file], strerror(errno));
}

/* The addresses are taken from the very text that is kept, so the two agree. */
static int copy_list(struct copier *c, int file, void (*note)(struct copier *, struct sift_text))
{
	struct sift_text text = sift_probe_read(&c->probe, "%s/%s", c->proc, sift_kcore_names[file]);

	note(c, text);
	return sift_write_all(c->fds[file], text.at, text.len) ? 0 : cannot_copy(c, file);
}

/* The space between modules reads as zeros, and becomes holes in the file. */
static bool copy_segment(const struct copier *c, int fd, Elf64_Phdr *segment, uint64_t offset)
{
	uint8_t chunk[CHUNK];

	for (uint64_t done = 0, len; (len = sift_min(CHUNK, segment->p_filesz - done)); done += len) {
		if (!sift_read_at(c->kcore_fd, chunk, len, segment->p_offset + done))
			return false;
		if ((chunk[0] || memcmp(chunk, chunk + 1, len - 1) != 0) &&
		    (lseek(fd, (off_t)(offset + done), SEEK_SET) < 0 || !sift_write_all(fd, chunk, len)))
			return false;
	}
	segment->p_offset = offset;
	return true;
}

static bool write_code(struct copier *c, int fd)
{
	Elf64_Ehdr *header = &c->header;
	uint64_t offset = PAGE;

	_Static_assert(sizeof c->header + sizeof c->segments <= PAGE, "the headers fit in the first page");
	for (size_t i = 0; i < c->segment_count; offset += c->segments[i++].p_filesz)
		if (!copy_segment(c, fd, &c->segments[i], offset))
			return false;
	header->e_phoff = sizeof *header;
	header->e_phnum = c->segment_count;
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	return !ftruncate(fd, (off_t)offset) && !lseek(fd, 0, SEEK_SET) &&
	       sift_write_all(fd, header, sizeof *header) &&
	       sift_write_all(fd, c->segments, c->segment_count * sizeof *c->segments);
}

static int copy(struct copier *c)
{
	if (copy_list(c, SIFT_KCORE_KALLSYMS, note_symbols) < 0 ||
	    copy_list(c, SIFT_KCORE_MODULES, note_modules) < 0 || check_addresses(c) < 0 ||
	    choose_segments(c) < 0)
		return -1;
	return write_code(c, c->fds[SIFT_KCORE_CODE]) ? 0 : cannot_copy(c, SIFT_KCORE_CODE);
}

int sift_kcore_copy(const char *proc, const int fds[static SIFT_KCORE_FILES], struct sift_error *err)
{
	struct copier c = { .proc = proc, .fds = fds, .err = err };
	int rc;

	if (open_kcore(&c) < 0)
		return -1;
	rc = copy(&c);
	close(c.kcore_fd);
	sift_probe_free(&c.probe);
	return rc;
}
