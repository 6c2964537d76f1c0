/*
 * What is at an address: the address spaces of a recording through time, and the symbols of the binaries in
 * them. Binaries are loaded on first use. All that it returns lives as long as it does. One that cannot be
 * found or read is no error, and costs only its own symbols; calls give NULL or -1 only when out of memory.
 */
#pragma once

#include "decode/symbols/contents.h"
#include "decode/tasks/tasks.h"

struct sift_input;

/* What it points to must outlive the resolver. */
struct sift_symbol_options {
	const char *symfs, *kallsyms, *vmlinux;     /* or NULL */
	const char *guest_kallsyms, *guest_vmlinux; /* likewise */
	const char *const *paths;                   /* archives, and files and folders to match by build id */
	size_t path_count;
	const struct sift_input *input; /* of the recording, for its archive and its kcore_dir; or NULL */
	bool mangled;                   /* leave C++ and Rust names as they are */
	struct sift_reading reading;
};

/* A binary, the kernel, a module, or a process's JIT code. */
struct sift_dso {
	uint32_t index;         /* dense, from 0 */
	const char *name;       /* as `perf script` shows it: "/usr/lib/libc.so.6", "[kernel.kallsyms]" */
	const char *short_name; /* as `perf report` does: "libc.so.6" */
	struct sift_bytes build_id;
	bool is_kernel, is_jit;
	uint8_t foreign_mode; /* for the code of guests or of the hypervisor, its cpumode; else 0 */
	uint16_t plain_len;   /* of the name, if that is all printable ASCII; else 0 */
};

struct sift_symbol {
	const struct sift_dso *dso;
	const char *name;
	uint64_t start, end; /* in the terms of a location's offset */
	uint32_t index;      /* dense, from 0, among the symbols that have been returned */
	uint8_t binding;     /* as in ELF */
	bool inlined; /* it stands for a function that was inlined into others in its binary, and has no range
	               */
	uint16_t plain_len; /* of the name, if that is all printable ASCII; else 0 */
};

#define SIFT_TRANSIENT_INDEX UINT32_MAX

/*
 * A place in a binary. There is one for each, however many processes map it, so pointers can be compared.
 * That does not hold for the transient ones of sift_resolver_locate_transient().
 */
struct sift_location {
	const struct sift_dso *dso;       /* NULL if nothing is mapped at the address */
	const struct sift_symbol *symbol; /* NULL if unknown */
	uint64_t offset; /* the address as perf reports it within the binary; or else as it is */
	uint32_t index;  /* dense, from 0; or SIFT_TRANSIENT_INDEX */
};

/* Where nothing is mapped, the upper half of a 64-bit address space is taken for the kernel's. */
static inline bool sift_location_in_kernel(const struct sift_location *location)
{
	return location->dso ? location->dso->is_kernel : location->offset >> 63;
}

/* The line of source that a location belongs to, in one of the functions that were inlined there. */
struct sift_source {
	const struct sift_symbol *symbol; /* in the last of the list, the location's own */
	const char *path;                 /* NULL if unknown */
	uint32_t line;
	const struct sift_source *caller; /* where this one was inlined; NULL if it was not */
};

struct sift_resolver;

/* @header must outlive it. Fails if a file that the options name cannot be used. */
struct sift_resolver *sift_resolver_create(const struct sift_header *header,
                                           const struct sift_symbol_options *options, struct sift_error *err);
/* NULL is fine. */
void sift_resolver_free(struct sift_resolver *resolver);
const struct sift_header *sift_resolver_header(const struct sift_resolver *resolver);

/* Follows mappings, forks, execs and kernel symbols. Give it every event but samples, after @tasks. */
int sift_resolver_feed(struct sift_resolver *resolver, struct sift_tasks *tasks,
                       const struct sift_event *event, struct sift_error *err);

/* Drops the address space that @task is the leader of, if there is one, before the task is retired. */
void sift_resolver_forget(struct sift_resolver *resolver, const struct sift_task *task);

/* What is at @address in the kernel or @task's process, by the events so far. JIT code goes by @time too. */
const struct sift_location *sift_resolver_locate(struct sift_resolver *resolver, const struct sift_task *task,
                                                 bool in_kernel, uint64_t address, uint64_t time);

/*
 * The same, but the answer may be put in @scratch, unless that is NULL, and not kept. Most addresses of a big
 * program are seen just once or twice, so for a caller that only reads the answer this is quicker, and costs
 * no memory.
 */
const struct sift_location *sift_resolver_locate_transient(struct sift_resolver *resolver,
                                                           const struct sift_task *task, bool in_kernel,
                                                           uint64_t address, uint64_t time,
                                                           struct sift_location *scratch);

/* What is at @address in a guest or the hypervisor, as @cpumode says. It always has a dso. */
const struct sift_location *sift_resolver_locate_foreign(struct sift_resolver *resolver, unsigned cpumode,
                                                         uint64_t address);

/* Whether the recording gives reason to take @address for the kernel's. A mapping from 0 up is none. */
bool sift_resolver_is_kernel_address(const struct sift_resolver *resolver, uint64_t address);

/* The innermost function first. There is always at least one. */
const struct sift_source *sift_resolver_source(struct sift_resolver *resolver,
                                               const struct sift_location *location);

/* Counts a sample, so that the binaries without symbols can be listed with their shares. */
void sift_resolver_count_sample(struct sift_resolver *resolver, const struct sift_location *location);

/* The location @distance bytes from another in the same binary, and in the same version of JIT code. */
const struct sift_location *sift_resolver_step(struct sift_resolver *resolver,
                                               const struct sift_location *location, int64_t distance);

/* The bytes from @location to the end of its segment or its JIT function; none if they are not at hand. */
struct sift_bytes sift_resolver_code(struct sift_resolver *resolver, const struct sift_location *location);

/*
 * The same, but none from a file that is rewritten before it runs: a module, which is linked as it is loaded,
 * or a kernel that patches itself at boot.
 */
struct sift_bytes sift_resolver_running_code(struct sift_resolver *resolver,
                                             const struct sift_location *location);

/* Sets *@address to where the kernel had the function @name, or to 0. False when out of memory. */
bool sift_resolver_kernel_function(struct sift_resolver *resolver, const char *name, uint64_t *address);

/*
 * Whether the symbol of a location in the kernel can be trusted to be a variable's. A list with only code
 * stretches its last function over all the data.
 */
bool sift_resolver_names_data(const struct sift_resolver *resolver, const struct sift_location *location);

/* Code that a JIT put in place. */
struct sift_jit_load {
	uint64_t time, start, size;
};

/* The loads of a JIT in which something has been located, in order of time. False past the last. */
bool sift_dso_jit_load(const struct sift_dso *dso, size_t index, struct sift_jit_load *load);

/* The lines of a JIT's map file that name nothing. They are numbered from 1, and 0 is none. */
struct sift_map_flaws {
	size_t bad_lines, first_bad_line;
	size_t cut_line; /* the last, if it has no line feed */
};

/* The next JIT after @dso, or the first for NULL, whose map file has flaws. NULL past the last. */
const struct sift_dso *sift_resolver_flawed_map(const struct sift_resolver *resolver,
                                                const struct sift_dso *dso, struct sift_map_flaws *flaws);

/* A location in the terms of its binary's ELF files, which have passed the check of the build id. */
struct sift_elf_view {
	struct Elf *elf;       /* the file with the code and .eh_frame; NULL if there is none */
	struct Elf *debug_elf; /* the one with DWARF, perhaps the same; NULL if there is none */
	uint64_t address;      /* virtual, as in both files */
	struct timespec built; /* when the one with DWARF was last modified; zero if that is unknown */
};

/* All zeros if the location is in no segment of a file that was found. */
struct sift_elf_view sift_resolver_elf(struct sift_resolver *resolver, const struct sift_location *location);

/*
 * The DWARF of the location's binary if that has a .debug_frame, as few have; or else NULL. It is slow to
 * unpack. Other resolvers may share it, and wait until the second call, which must follow unless it is NULL.
 */
struct Dwarf *sift_resolver_lock_debug_frame(struct sift_resolver *resolver,
                                             const struct sift_location *location);
void sift_location_unlock_debug_frame(const struct sift_location *location);

/* Whether samples fell in a kernel whose addresses the recorder could not see, because of kptr_restrict. */
bool sift_resolver_kernel_hidden(const struct sift_resolver *resolver);

/* Why a binary's symbols are missing; or, from SIFT_LACK_ONLY_DETAIL on, its source lines. */
enum sift_lack {
	SIFT_LACK_NOTHING,
	SIFT_LACK_FILE,
	SIFT_LACK_MATCH,       /* the file that was found is another build */
	SIFT_LACK_CHANGED,     /* it has no build id, and the file of its path is not the one that ran */
	SIFT_LACK_BUILD_ID,    /* it has none, and was recorded on another machine */
	SIFT_LACK_ARCHIVE,     /* its file in an archive is damaged */
	SIFT_LACK_SYMBOLS,     /* it is stripped */
	SIFT_LACK_DEBUG_MATCH, /* likewise, and its debug file is of another build */
	SIFT_LACK_OWNER,       /* the JIT file that was found is not known to be the recorded process's */
	SIFT_LACK_JITDUMP,     /* it has a map file, but the jitdump that it mapped cannot be read */
	SIFT_LACK_CLOCK,       /* its JIT reused addresses, and the jitdump is on another clock */
	SIFT_LACK_TIMES,       /* its JIT reused addresses, and has only a map file */
	/* These cost only source lines and inlined frames, and show once those have been asked for. */
	SIFT_LACK_DWARF,       /* a section cannot be unpacked or relocated */
	SIFT_LACK_SPLIT_DWARF, /* the other half of a unit was not found */
	SIFT_LACK_DWZ,         /* nor the file that it shares with other binaries */
};

#define SIFT_LACK_ONLY_DETAIL SIFT_LACK_DWARF

/* A few words; NULL for SIFT_LACK_NOTHING. */
const char *sift_lack_reason(enum sift_lack lack);
/* It goes by the samples that have been counted. */
enum sift_lack sift_resolver_lack(const struct sift_resolver *resolver, const struct sift_dso *dso);

struct sift_lacking {
	const struct sift_dso *dso;
	enum sift_lack lack;
	uint64_t samples; /* that it affects; 0 if the binary was only in stacks */
};

#define SIFT_MOST_LACKING 10

struct sift_shortfall {
	struct sift_lacking worst[SIFT_MOST_LACKING]; /* most samples first */
	size_t count;                                 /* of all such binaries, which may be more */
	uint64_t samples, all_samples;                /* those affected, and those counted */
};

struct sift_shortfall sift_resolver_shortfall(const struct sift_resolver *resolver);

/* From the start of the function that holds it. The location must have a symbol. */
static inline uint64_t sift_symbol_offset(const struct sift_location *location)
{
	return location->offset - location->symbol->start;
}
