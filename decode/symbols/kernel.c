#include "decode/symbols/kernel.h"

#include <errno.h>
#include <unistd.h>

#include "decode/symbols/elf_symbols.h"
#include "decode/symbols/stocked_symbols.h"
#include "reader/base/limits.h"

/* In old kernels, a little code comes before _stext. */
#define TEXT_ALIGNMENT (32 * SIFT_KIB)
#define LARGEST_MODULE (256 * SIFT_MIB)

static int read_kallsyms(struct sift_contents *contents, const char *option, const char *path,
                         struct sift_reading how, struct sift_error *err)
{
	int rc = sift_contents_read_once(contents, path, how);
	struct sift_text first, cut;
	uint64_t address;

	if (!rc)
		return sift_fail(err, SIFT_IO, "cannot read --%s %s: %s", option, path, strerror(errno));
	if (rc < 0)
		return sift_no_memory(err);
	first = sift_text_trim(sift_contents_lines(contents, &cut));
	if (!sift_text_number(&first, 16, &address) || !sift_text_skip(&first, " "))
		return sift_fail(
			err, SIFT_BAD_INPUT,
			"--%s %s is no list of symbols; give a copy of /proc/kallsyms, plain or "
			"compressed with zstd, xz or gzip, within the limits of %d MiB and %d times its "
			"packed size",
			option, path, SIFT_MAX_UNPACKED_MIB, SIFT_MAX_EXPANSION);
	return 0;
}

static int open_vmlinux(struct sift_image *image, const char *option, const char *path,
                        struct sift_reading how, struct sift_error *err)
{
	int rc;

	if (access(path, R_OK))
		return sift_fail(err, SIFT_IO, "cannot read --%s %s: %s", option, path, strerror(errno));
	rc = sift_image_open(image, path, how);
	if (!rc)
		return sift_fail(err, SIFT_BAD_INPUT,
		                 "--%s %s is no ELF file; give the uncompressed kernel, or use its kallsyms",
		                 option, path);
	return rc < 0 ? sift_no_memory(err) : 0;
}

int sift_kernel_open(struct sift_kernel *kernel, const struct sift_symbol_options *options, bool is_guest,
                     struct sift_error *err)
{
	const char *kallsyms = is_guest ? options->guest_kallsyms : options->kallsyms;
	const char *vmlinux = is_guest ? options->guest_vmlinux : options->vmlinux;

	if (kallsyms && read_kallsyms(&kernel->kallsyms.contents, is_guest ? "guestkallsyms" : "kallsyms",
	                              kallsyms, options->reading, err) < 0)
		return -1;
	if (!vmlinux)
		return 0;
	return open_vmlinux(&kernel->vmlinux, is_guest ? "guestvmlinux" : "vmlinux", vmlinux,
	                    options->reading, err);
}

void sift_kernel_place(struct sift_kernel *kernel, const struct sift_mmap *map)
{
	/* A recorder that could not see the addresses gives zeros; or, if it is hiperf, all ones. */
	bool is_hidden = map->start == UINT64_MAX || (!map->start && !map->len);

	kernel->start = is_hidden ? 0 : map->start;
	kernel->end = is_hidden ? UINT64_MAX : sift_range_end(map->start, map->len);
	kernel->anchor = map->pgoff;
	kernel->text_start = kernel->start;
	/* Old perf starts the mapping at the per-CPU variables, whose addresses count from 0. */
	if (kernel->anchor < kernel->end)
		kernel->text_start =
			sift_max(kernel->start, kernel->anchor & ~(uint64_t)(TEXT_ALIGNMENT - 1));
}

/*
 * Some recorders end each module at the next, and the last at the top of memory. On Arm, where modules lie
 * below the kernel, one of them then covers it.
 */
bool sift_kernel_is_past_module(const struct sift_kernel *kernel, const struct sift_range *range,
                                uint64_t address)
{
	const struct sift_binary *module = range->target;

	if (module->kind != SIFT_BINARY_MODULE)
		return false;
	return address - module->base >= LARGEST_MODULE ||
	       (module->base < kernel->text_start && address >= kernel->text_start);
}

void sift_kernel_free(struct sift_kernel *kernel)
{
	sift_kallsyms_free(&kernel->kallsyms);
	sift_image_close(&kernel->vmlinux);
	sift_image_close(&kernel->kcore);
}

static bool has_kallsyms(const struct sift_kernel *kernel)
{
	return kernel->kallsyms.table.entries.len;
}

bool sift_kernel_adopt_kallsyms(struct sift_kernel *kernel, struct sift_finder *finder)
{
	struct sift_kallsyms *kallsyms = &kernel->kallsyms;

	if (!sift_kallsyms_parse_once(finder, kallsyms, kernel->anchor_name ? kernel->anchor_name : ""))
		return false;
	if (!has_kallsyms(kernel) || (kernel->anchor && !kallsyms->anchor)) {
		sift_kallsyms_free(kallsyms);
		return true;
	}
	kallsyms->slide = kernel->anchor ? kallsyms->anchor - kernel->anchor : 0;
	return true;
}

static bool load_kcore(struct sift_kernel *kernel, const char *folder, struct sift_reading how)
{
	struct sift_filename kallsyms = sift_filename("%s/kcore_dir/kallsyms", folder);

	if (!kernel->kallsyms.contents.len &&
	    sift_contents_map_once(&kernel->kallsyms.contents, kallsyms.text, how, false) < 0)
		return false;
	return sift_image_open(&kernel->kcore, sift_filename("%s/kcore_dir/kcore", folder).text, how) >= 0;
}

/* Returns 1 if this machine runs the recorded kernel, 0 if not, or -1 when out of memory. */
static int is_the_hosts(const struct sift_kernel *kernel)
{
	struct sift_contents notes = { 0 };
	int rc = sift_contents_read(&notes, "/sys/kernel/notes");

	if (rc > 0)
		rc = sift_build_id_equal(sift_build_id_in_notes(sift_contents_bytes(&notes), false),
		                         kernel->binary->dso.build_id);
	sift_contents_free(&notes);
	return rc;
}

/* Recorders end the kernel's mapping at a symbol, such as _etext, and another build would have moved it. */
static bool ends_at_a_symbol(const struct sift_kernel *kernel)
{
	sift_vec_each(entry, &kernel->kallsyms.table.entries)
		if (!entry->in_module && entry->start == kernel->end + kernel->kallsyms.slide)
			return true;
	return false;
}

static bool load_host_kallsyms(struct sift_kernel *kernel, struct sift_finder *finder)
{
	bool has_build_id = kernel->binary->dso.build_id.len;
	int rc = has_build_id ? is_the_hosts(kernel) : kernel->anchor && sift_finder_is_same_host(finder);

	if (rc > 0)
		rc = sift_contents_read_once(&kernel->kallsyms.contents, "/proc/kallsyms",
		                             finder->options.reading);
	if (rc < 0 || !sift_kernel_adopt_kallsyms(kernel, finder))
		return false;
	if (!has_build_id && !ends_at_a_symbol(kernel))
		sift_kallsyms_free(&kernel->kallsyms);
	return true;
}

/* A copy is read far faster than the kernel makes the list, but one of another boot lacks the modules. */
static bool find_kallsyms(struct sift_kernel *kernel, struct sift_finder *finder)
{
	struct sift_filename path =
		sift_finder_cache_entry(finder, kernel->binary->dso.build_id, "/kallsyms");
	struct sift_kallsyms cached;
	bool ok;

	if (sift_contents_map_once(&kernel->kallsyms.contents, path.text, finder->options.reading, false) <
	            0 ||
	    !sift_kernel_adopt_kallsyms(kernel, finder))
		return false;
	if (finder->options.symfs || (has_kallsyms(kernel) && !kernel->kallsyms.slide))
		return true;
	cached = kernel->kallsyms;
	kernel->kallsyms = (struct sift_kallsyms){ 0 };
	ok = load_host_kallsyms(kernel, finder);
	if (!ok || has_kallsyms(kernel)) {
		sift_kallsyms_free(&cached);
		return ok;
	}
	kernel->kallsyms = cached;
	return true;
}

/* Offsets are addresses if kallsyms names them, and otherwise places in vmlinux, as in perf. */
static bool place_vmlinux(struct sift_kernel *kernel, struct sift_finder *finder, struct sift_binary *binary)
{
	const struct sift_image *image = binary->files.symbols;
	uint64_t linked = 0;
	GElf_Shdr text;

	if (!image || (kernel->anchor && !sift_elf_symbol_address(image, kernel->anchor_name, &linked))) {
		binary->files = (struct sift_files){ .mismatched = binary->files.mismatched,
			                             .damaged = binary->files.damaged };
		return true;
	}
	binary->elf_bias = linked - kernel->anchor;
	if (has_kallsyms(kernel))
		return true;
	/* Its symbols go by their places in the file, wherever KASLR put them. */
	text = sift_image_section(sift_files_layout(&binary->files), ".text").header;
	binary->shift = binary->elf_bias + text.sh_offset - text.sh_addr;
	binary->elf_bias -= binary->shift;
	return sift_symbols_load_once(finder, binary, NULL);
}

static uint64_t first_code(const struct sift_kernel *kernel)
{
	sift_vec_each(entry, &kernel->kallsyms.table.entries)
		if (!entry->in_module && sift_kallsyms_is_code(entry))
			return entry->start - kernel->kallsyms.slide;
	return 0;
}

static bool load_kernel(struct sift_kernel *kernel, struct sift_finder *finder, struct sift_binary *binary)
{
	const struct sift_input *input = finder->options.input;

	if (input && input->folder && !load_kcore(kernel, input->folder, finder->options.reading))
		return false;
	if (!kernel->kallsyms.contents.len &&
	    !sift_finder_unpack(finder, binary, SIFT_ROLE_KALLSYMS, &kernel->kallsyms.contents))
		return false;
	if (!kernel->kallsyms.contents.len &&
	    sift_contents_copy_once(&kernel->kallsyms.contents, finder->options.reading.stock,
	                            finder->header->embedded.kallsyms) < 0)
		return false;
	if (!sift_kernel_adopt_kallsyms(kernel, finder) || !sift_finder_search(finder, binary))
		return false;
	/* Without the anchor, a vmlinux is right only if KASLR was off, which is for the user to say. */
	if (!kernel->anchor && !finder->options.vmlinux)
		binary->files = (struct sift_files){ 0 };
	if (!has_kallsyms(kernel) && !binary->files.symbols && !finder->options.kallsyms) {
		if (!find_kallsyms(kernel, finder))
			return false;
		binary->wants_files = !has_kallsyms(kernel) && kernel->anchor;
		if (binary->wants_files && !sift_finder_search(finder, binary))
			return false;
	}
	binary->wants_files = !has_kallsyms(kernel);
	if (!place_vmlinux(kernel, finder, binary))
		return false;
	/* The recording maps only the main text. Samples also fall in the code that runs at boot. */
	if (has_kallsyms(kernel) && kernel->kallsyms.end) {
		kernel->start = kernel->kallsyms.start - kernel->kallsyms.slide;
		kernel->end = kernel->kallsyms.end - kernel->kallsyms.slide;
	}
	if (!kernel->text_start)
		kernel->text_start = first_code(kernel);
	return true;
}

static bool has_code_of(const struct sift_kernel *kernel, const struct sift_binary *module, uint64_t address)
{
	const struct sift_symtab_entry *entry = sift_symtab_find(&kernel->kallsyms.table, address, NULL);

	return entry && sift_kallsyms_is_code(entry) &&
	       sift_text_is(sift_kallsyms_module(entry), module->dso.short_name);
}

/* Modules move from boot to boot even without KASLR, so kallsyms must agree on where this one begins. */
static bool is_in_kallsyms(const struct sift_kernel *kernel, const struct sift_binary *module)
{
	return !kernel->kallsyms.slide && !has_code_of(kernel, module, module->base - 1) &&
	       (has_code_of(kernel, module, module->base) ||
	        has_code_of(kernel, module, module->base + 4095));
}

static bool load_module(struct sift_kernel *kernel, struct sift_finder *finder, struct sift_binary *binary)
{
	binary->wants_files = !is_in_kallsyms(kernel, binary);
	if (!sift_finder_search(finder, binary))
		return false;
	if (!binary->files.symbols)
		return true;
	binary->shift = sift_image_section(sift_files_layout(&binary->files), ".text").header.sh_offset;
	binary->elf_bias = -binary->shift;
	return sift_symbols_load_once(finder, binary, NULL);
}

bool sift_kernel_load(struct sift_kernel *kernel, struct sift_finder *finder, struct sift_binary *binary)
{
	return (binary->kind == SIFT_BINARY_KERNEL ? load_kernel : load_module)(kernel, finder, binary);
}

struct sift_symtab_entry *sift_kernel_find(const struct sift_kernel *kernel, const struct sift_binary *binary,
                                           uint64_t offset)
{
	bool is_module = binary->kind == SIFT_BINARY_MODULE;
	struct sift_symtab_entry *entry;

	if (binary->wants_files)
		return NULL;
	entry = sift_symtab_find(&kernel->kallsyms.table,
	                         sift_kernel_address(binary, offset) + kernel->kallsyms.slide, NULL);
	return entry && sift_text_is(sift_kallsyms_module(entry), is_module ? binary->dso.short_name : "")
	               ? entry
	               : NULL;
}
