/* The recorded kernel and its modules: where they were, and whether kallsyms or ELF files name their code. */
#pragma once

#include "decode/symbols/finder.h"
#include "decode/symbols/kallsyms.h"
#include "decode/symbols/space.h"

/* All zeros is a kernel of which nothing is known. */
struct sift_kernel {
	struct sift_binary *binary; /* NULL until the recording maps it */
	uint64_t start, end;
	uint64_t text_start;      /* no code of the kernel proper is below it; 0 if that is unknown */
	const char *anchor_name;  /* a symbol whose address the recording gives, which reveals KASLR's work */
	uint64_t anchor;          /* 0 if kptr_restrict hid it */
	struct sift_space extras; /* modules, ksymbols and trampolines */

	struct sift_kallsyms kallsyms;
	struct sift_image vmlinux; /* that the options name */
	struct sift_image kcore;   /* the code as it ran, from a recording made with --kcore */
};

/* Reads and checks the files that the options name for the host's kernel, or for the guests'. */
int sift_kernel_open(struct sift_kernel *kernel, const struct sift_symbol_options *options, bool is_guest,
                     struct sift_error *err);
/* Parses the contents of `kallsyms`, and drops them unless they can be placed. False when out of memory. */
bool sift_kernel_adopt_kallsyms(struct sift_kernel *kernel, struct sift_finder *finder);
void sift_kernel_free(struct sift_kernel *kernel);

/* Takes the kernel's place from its MMAP record. */
void sift_kernel_place(struct sift_kernel *kernel, const struct sift_mmap *map);
/* Whether @range, one of the extras, is a module's that only by its recorded size reaches @address. */
bool sift_kernel_is_past_module(const struct sift_kernel *kernel, const struct sift_range *range,
                                uint64_t address);

/* Finds the symbols of the kernel; or, once that is done, of a module. False when out of memory. */
bool sift_kernel_load(struct sift_kernel *kernel, struct sift_finder *finder, struct sift_binary *binary);

/* The address at which a location of the kernel, a module or a ksymbol was. */
static inline uint64_t sift_kernel_address(const struct sift_binary *binary, uint64_t offset)
{
	return offset - binary->shift + binary->base;
}

/* What kallsyms has at a location, or NULL. */
struct sift_symtab_entry *sift_kernel_find(const struct sift_kernel *kernel, const struct sift_binary *binary,
                                           uint64_t offset);
