/* What the resolver knows of each binary, and the catalog that names them as perf does. */
#pragma once

#include "decode/symbols/image.h"
#include "decode/symbols/resolver.h"
#include "decode/symbols/symtab.h"

#define SIFT_KERNEL_NAME "[kernel.kallsyms]"

enum sift_binary_kind {
	SIFT_BINARY_FILE,
	SIFT_BINARY_VDSO,
	SIFT_BINARY_MEMORY,  /* anonymous, with no code */
	SIFT_BINARY_JIT,     /* all the anonymous code of one process */
	SIFT_BINARY_FOREIGN, /* the kernel of all guests, their user space, or the hypervisor */
	SIFT_BINARY_KERNEL,
	SIFT_BINARY_MODULE,
	SIFT_BINARY_KSYMBOL, /* one function that the kernel made, such as a BPF program */
};

/* The files of one binary, of which several may be the same. Any may be NULL. */
struct sift_files {
	struct sift_image *code, *symbols, *debug;
	bool symbols_are_partial; /* they are MiniDebugInfo, which leaves out what .dynsym has */
	bool mismatched;          /* a file was passed over, for its build id or its machine */
	bool damaged;             /* one was in an archive, but could not be unpacked */
	bool changed;             /* for want of a build id, one was passed over as not the one that ran */
	bool foreign;             /* or as being of another machine than the recording */
	bool stale_debug;         /* the file that .gnu_debuglink names is of another build */
};

/* What the recording says of the process that a JIT runs in. Times are 0 if they were before it began. */
struct sift_jit_process {
	uint64_t born_ns;      /* by its fork or its exec */
	const char *dump_path; /* of a jitdump that is yet to be read */
	uint64_t dump_mapped_ns;
};

/* What the first mapping of a file's code tells of it. Each member is 0 if it was not recorded. */
struct sift_first_mapping {
	uint64_t inode, time, address, size;
	uint32_t generation, major, minor;
	int32_t pid;
};

typedef SIFT_VEC(struct sift_binary *) sift_binaries;

struct sift_binary {
	struct sift_dso dso;
	enum sift_binary_kind kind;
	const char *path; /* as recorded */
	uint64_t base;    /* where a module or ksymbol starts; or the offset at which code was first mapped */
	uint64_t size;    /* of a ksymbol */
	bool has_base, loaded;
	bool searched;    /* its tables have been asked for an address */
	bool wants_files; /* it is part of the kernel, and kallsyms does not cover it */

	const char *file_path; /* `path`, but for the kernel's mark of a file that was deleted */
	struct sift_first_mapping first_mapping;
	sift_binaries *same_path; /* of a user's file: all that have its `file_path`, itself too */
	struct sift_binary *same; /* one of those that stands for it, so that it is never loaded; or NULL */
	bool is_program;          /* an exec mapped it */

	struct sift_files files;
	struct sift_symtab table, stubs;
	struct sift_symtab recorded; /* the symbols that the recording itself holds */
	uint64_t shift;    /* in the kernel and modules: added to a mapping's offset to give a location's */
	uint64_t elf_bias; /* there too: added to a location's offset to give an ELF address */
	struct sift_jit *jit;
	struct sift_jit_process process;
	struct sift_lines *lines;
	enum sift_lack dwarf_lack; /* what they have been found to lack */
	struct sift_pclntab *go;   /* NULL unless it is a Go program */

	struct sift_map locations; /* by offset */
	uint64_t samples, unnamed_samples;
};

/* All zeros is empty. */
struct sift_catalog {
	sift_binaries binaries;
	struct sift_intern keys;
	struct sift_map by_key;
	struct sift_map by_path; /* by the key of their path */
	struct sift_map listed;  /* the build ids that the recording lists, by the key of their path */
	const char *kernel_path; /* under which it lists the kernel's; or NULL */
	struct sift_arena arena;
};

/* These give NULL or false when out of memory. */

/* The one binary of this kind, path, build id (which may be empty) and base. */
struct sift_binary *sift_catalog_get(struct sift_catalog *catalog, enum sift_binary_kind kind,
                                     struct sift_text path, struct sift_bytes build_id, uint64_t base);
/* The same for a user's file, which its inode tells from others too. */
struct sift_binary *sift_catalog_get_file(struct sift_catalog *catalog, const struct sift_mmap *map,
                                          uint32_t generation, uint64_t base);
/*
 * Takes note of an entry of the recording's list of build ids, as sift_build_id_describe() gives it. Among
 * the records, it is for the mappings at hand; but a header that gives a file's path two ids says nothing of
 * it.
 */
bool sift_catalog_list(struct sift_catalog *catalog, struct sift_value entry, bool in_header);
/* Gives @binary the build id that is listed for it, unless it has one. In a pipe, that follows its MMAP. */
bool sift_catalog_identify(struct sift_catalog *catalog, struct sift_binary *binary);
/* Leaves each binary's `jit` and `lines` to whoever opened them. */
void sift_catalog_free(struct sift_catalog *catalog);

static inline struct sift_binary *sift_binary_of(const struct sift_dso *dso)
{
	return (struct sift_binary *)dso;
}

static inline bool sift_location_is_code(const struct sift_location *location)
{
	return location->dso && sift_binary_of(location->dso)->kind != SIFT_BINARY_MEMORY;
}

/* For `plain_len`. */
uint16_t sift_plain_length(const char *name);

static inline const char *sift_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Without the " (deleted)" that the kernel appends to the path of a file that has lost it. */
struct sift_text sift_path_undeleted(struct sift_text path);

static inline bool sift_binary_was_deleted(const struct sift_binary *binary)
{
	return strcmp(binary->path, binary->file_path) != 0;
}

/* The file whose segments say how the binary is laid out; or NULL. */
static inline struct sift_image *sift_files_layout(const struct sift_files *files)
{
	return files->code ? files->code : files->symbols ? files->symbols : files->debug;
}

/* "/lib/modules/6.1/snd-hda.ko.xz" is known as "[snd_hda]". NULL when out of memory. */
const char *sift_module_name(struct sift_arena *arena, const char *path);
