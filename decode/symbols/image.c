#include "decode/symbols/image.h"

#include "reader/base/text.h"

bool sift_build_id_equal(struct sift_bytes a, struct sift_bytes b)
{
	for (size_t i = 0; i < SIFT_BUILD_ID_SIZE; i++)
		if ((i < a.len ? a.at[i] : 0) != (i < b.len ? b.at[i] : 0))
			return false;
	return a.len && b.len;
}

/* As many of the bytes as the file has. */
static struct sift_bytes bytes_in(const struct sift_image *image, uint64_t offset, uint64_t len)
{
	if (offset >= image->contents.len)
		return (struct sift_bytes){ 0 };
	return (struct sift_bytes){ image->contents.at + offset,
		                    sift_min(len, image->contents.len - offset) };
}

static void look_for_build_id(struct sift_image *image, struct sift_bytes notes)
{
	if (!image->build_id.len)
		image->build_id = sift_build_id_in_notes(notes, sift_image_is_swapped(image));
}

int sift_image_parse(struct sift_image *image)
{
	struct sift_section section;
	GElf_Phdr part;

	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->contents.at, image->contents.len);
	if (!image->elf || elf_kind(image->elf) != ELF_K_ELF || !gelf_getehdr(image->elf, &image->header))
		return 0;
	for (size_t i = 1; !image->build_id.len && (section = sift_image_section_at(image, i)).handle; i++)
		if (section.header.sh_type == SHT_NOTE)
			look_for_build_id(image, sift_image_section_bytes(image, &section));
	for (int i = 0; gelf_getphdr(image->elf, i, &part); i++) {
		struct sift_segment segment = { part.p_vaddr, part.p_offset, part.p_memsz, part.p_filesz,
			                        part.p_flags & PF_X };

		if (part.p_type == PT_NOTE)
			look_for_build_id(image, bytes_in(image, part.p_offset, part.p_filesz));
		if (part.p_type == PT_LOAD && !sift_vec_push(&image->segments, segment))
			return -1;
	}
	return 1;
}

int sift_image_open(struct sift_image *image, const char *path, struct sift_reading how)
{
	/* Of all ELF files, only kernel modules are installed compressed. */
	int rc = sift_contents_map_once(&image->contents, path, how, strstr(path, ".ko."));

	if (rc <= 0)
		return rc;
	image->path = sift_alloc(strlen(path) + 1, 1);
	if (!image->path)
		return -1;
	memcpy(image->path, path, strlen(path) + 1);
	return sift_image_parse(image);
}

int sift_image_open_copy(struct sift_image *image, struct sift_stock *stock, struct sift_bytes bytes)
{
	int rc = sift_contents_copy_once(&image->contents, stock, bytes);

	return rc > 0 ? sift_image_parse(image) : rc;
}

void sift_image_close(struct sift_image *image)
{
	elf_end(image->elf);
	sift_free(image->path);
	sift_vec_free(&image->segments);
	sift_contents_free(&image->contents);
	*image = (struct sift_image){ 0 };
}

uint64_t sift_image_key(const struct sift_image *image)
{
	if (!image)
		return 0;
	if (!image->build_id.len)
		return image->contents.owner->stocked.key;
	return sift_stock_key("build", sift_hash_bytes(image->build_id.at, image->build_id.len),
	                      image->contents.len);
}

bool sift_image_hold(const struct sift_image *image, sift_holds *holds)
{
	return !image || sift_holds_add(holds, &image->contents.owner->stocked);
}

struct sift_section sift_image_section_at(const struct sift_image *image, size_t index)
{
	struct sift_section section = { .handle = index ? elf_getscn(image->elf, index) : NULL };

	return gelf_getshdr(section.handle, &section.header) ? section : (struct sift_section){ 0 };
}

const char *sift_image_section_name(const struct sift_image *image, const struct sift_section *section)
{
	const char *name = NULL;
	size_t names;

	if (!elf_getshdrstrndx(image->elf, &names))
		name = elf_strptr(image->elf, names, section->header.sh_name);
	return name ? name : "";
}

struct sift_section sift_image_section(const struct sift_image *image, const char *name)
{
	for (size_t i = 1;; i++) {
		struct sift_section section = sift_image_section_at(image, i);

		if (!section.handle || !strcmp(sift_image_section_name(image, &section), name))
			return section;
	}
}

struct sift_bytes sift_image_section_bytes(const struct sift_image *image, const struct sift_section *section)
{
	struct sift_bytes bytes = bytes_in(image, section->header.sh_offset, section->header.sh_size);

	if (section->header.sh_type == SHT_NOBITS || bytes.len < section->header.sh_size)
		bytes.len = 0;
	return bytes;
}

struct sift_bytes sift_image_bytes_of(const struct sift_image *image, const char *name)
{
	struct sift_section section = sift_image_section(image, name);

	return sift_image_section_bytes(image, &section);
}

const struct sift_segment *sift_image_segment_at(const struct sift_image *image, uint64_t address)
{
	sift_vec_each(segment, &image->segments)
		if (address - segment->address < sift_max(segment->memory_size, segment->file_size))
			return segment;
	return NULL;
}

const struct sift_segment *sift_image_segment_holding(const struct sift_image *image, uint64_t offset)
{
	sift_vec_each(segment, &image->segments)
		if (offset - segment->offset < segment->file_size)
			return segment;
	return NULL;
}

struct sift_bytes sift_image_bytes_at(const struct sift_image *image, uint64_t address)
{
	const struct sift_segment *segment = sift_image_segment_at(image, address);
	uint64_t into = segment ? address - segment->address : 0;

	if (!segment || into >= segment->file_size)
		return (struct sift_bytes){ 0 };
	return bytes_in(image, segment->offset + into, segment->file_size - into);
}

bool sift_image_suits(const struct sift_image *image, struct sift_text arch)
{
	static const struct {
		const char *prefix;
		uint16_t wide, narrow;
	} families[] = {
		{ "x86", EM_X86_64, EM_386 },      { "i686", EM_X86_64, EM_386 },
		{ "i386", EM_X86_64, EM_386 },     { "arm", EM_AARCH64, EM_ARM },
		{ "aarch64", EM_AARCH64, EM_ARM }, { "ppc", EM_PPC64, EM_PPC },
		{ "s390", EM_S390, EM_S390 },      { "riscv", EM_RISCV, EM_RISCV },
		{ "mips", EM_MIPS, EM_MIPS },
	};

	for (size_t i = 0; i < SIFT_COUNT(families); i++)
		if (sift_text_skip(&arch, families[i].prefix))
			return image->header.e_machine == families[i].wide ||
			       image->header.e_machine == families[i].narrow;
	return true;
}
