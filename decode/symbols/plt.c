#include "decode/symbols/plt.h"

#include <inttypes.h>

#include "decode/symbols/elf_symbols.h"
#include "decode/symbols/relocate.h"
#include "decode/symbols/stub.h"

/* Every stub begins at a multiple of this, and none is longer than that. */
#define STUB_ALIGNMENT 4
#define LONGEST_STUB 32

/* A word of the GOT, through which one stub jumps. */
struct slot {
	uint64_t address;
	const char *name;  /* empty if the dynamic linker fills it by calling a resolver */
	uint64_t resolver; /* the address of that one */
};

struct stub {
	uint64_t at; /* within its section */
	size_t least_size;
	const struct slot *slot;
};

struct builder {
	struct sift_binary *binary;
	const struct sift_image *image;
	struct sift_demangler *demangler;
	struct sift_arena *arena;
	SIFT_VEC(struct slot) slots;
	SIFT_VEC(struct stub) stubs; /* of one section */
	uint64_t base;               /* of the GOT, as i386 code has it in %ebx */
};

static int compare_slots(const void *a, const void *b)
{
	return sift_compare(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

static bool relocation_at(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static bool add_slots(struct builder *builder, const struct sift_section *section)
{
	struct sift_elf_symbols symbols = sift_elf_symbols_in(
		builder->image, sift_image_section_at(builder->image, section->header.sh_link));
	Elf_Data *data = elf_getdata(section->handle, NULL);
	uint64_t irelative = sift_relocation_types(builder->image).irelative;
	GElf_Rela relocation;

	for (int i = 0; data && relocation_at(data, i, &relocation); i++) {
		struct slot slot = { relocation.r_offset, "", 0 };
		GElf_Sym symbol;

		if (GELF_R_SYM(relocation.r_info))
			slot.name = sift_elf_symbol_at(&symbols, GELF_R_SYM(relocation.r_info), &symbol);
		else if (GELF_R_TYPE(relocation.r_info) == irelative)
			slot.resolver = relocation.r_addend;
		else
			continue;
		if (slot.name && !sift_vec_push(&builder->slots, slot))
			return false;
	}
	return true;
}

static bool read_slots(struct builder *builder)
{
	struct sift_section section;

	for (size_t i = 1; (section = sift_image_section_at(builder->image, i)).handle; i++)
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    section.header.sh_flags & SHF_ALLOC && !add_slots(builder, &section))
			return false;
	sift_vec_sort(&builder->slots, compare_slots);
	return true;
}

/* Code that jumps through a word that no relocation names is the dynamic linker's own, and no stub. */
static bool find_stubs(struct builder *builder, const struct sift_section *section)
{
	struct sift_bytes code = sift_image_section_bytes(builder->image, section);

	builder->stubs.len = 0;
	for (uint64_t at = 0; at < code.len && builder->slots.len; at += STUB_ALIGNMENT) {
		struct sift_stub_jump jump = sift_stub_jump(
			builder->image->header.e_machine, (struct sift_bytes){ code.at + at, code.len - at },
			section->header.sh_addr + at);
		struct slot key = { .address = jump.is_from_base ? (uint32_t)(builder->base + jump.slot)
			                                         : jump.slot };
		const struct slot *slot = jump.len ? bsearch(&key, builder->slots.at, builder->slots.len,
		                                             sizeof key, compare_slots)
		                                   : NULL;

		if (!slot)
			continue;
		if (!sift_vec_push(&builder->stubs, (struct stub){ at, jump.len, slot }))
			return false;
		at += (jump.len - 1) / STUB_ALIGNMENT * STUB_ALIGNMENT;
	}
	return true;
}

/* Linkers differ in which of two sections %ebx points to. Only the right one gives each stub a slot. */
static bool choose_base(struct builder *builder)
{
	struct sift_section plt = sift_image_section(builder->image, ".plt.sec");
	struct sift_section lazy = sift_image_section(builder->image, ".got.plt");
	size_t count;

	if (!plt.handle)
		plt = sift_image_section(builder->image, ".plt");
	builder->base = sift_image_section(builder->image, ".got").header.sh_addr;
	if (builder->image->header.e_machine != EM_386 || !lazy.handle)
		return true;
	if (!find_stubs(builder, &plt))
		return false;
	count = builder->stubs.len;
	builder->base = lazy.header.sh_addr;
	if (!find_stubs(builder, &plt))
		return false;
	if (builder->stubs.len < count)
		builder->base = sift_image_section(builder->image, ".got").header.sh_addr;
	return true;
}

static bool add(struct builder *builder, uint64_t offset, uint64_t size, const char *name,
                enum sift_symbol_origin origin)
{
	return name && sift_symtab_add(&builder->binary->stubs, offset, size, name, STB_GLOBAL, origin);
}

static bool add_stub(struct builder *builder, uint64_t offset, uint64_t size, const struct slot *slot)
{
	const char *name = slot->name;
	const struct sift_segment *segment;

	if (slot->resolver && (segment = sift_image_segment_at(builder->image, slot->resolver))) {
		uint64_t start = slot->resolver - segment->address + segment->offset;
		const struct sift_symtab_entry *entry =
			sift_symtab_find(&builder->binary->table, start, builder->demangler);

		if (entry && entry->start == start)
			name = entry->name;
	}
	return add(builder, offset, size,
	           *name ? name : sift_arena_printf(builder->arena, "offset_%#" PRIx64, offset),
	           SIFT_FROM_PLT);
}

/* The stubs of a section are of one size, so that none reaches over code that was not understood. */
static uint64_t stub_size(const struct builder *builder, const GElf_Shdr *section)
{
	const struct stub *stubs = builder->stubs.at;
	uint64_t size = LONGEST_STUB;

	if (builder->stubs.len == 1 && section->sh_entsize >= stubs[0].least_size)
		return section->sh_entsize;
	for (size_t i = 1; i < builder->stubs.len; i++)
		size = sift_min(size, stubs[i].at - stubs[i - 1].at);
	return size;
}

/* What lies between the stubs takes the section's @name. */
static bool add_section(struct builder *builder, const char *name)
{
	struct sift_section section = sift_image_section(builder->image, name);
	uint64_t len = sift_image_section_bytes(builder->image, &section).len,
		 offset = section.header.sh_offset;
	struct sift_symtab_entry *before;
	uint64_t size, end = 0;

	if (!len)
		return true;
	/* _init has no size, and so was made to reach across the stubs. */
	before = sift_symtab_find(&builder->binary->table, offset, builder->demangler);
	if (before && before->start < offset) {
		before->end = offset;
		before->outermost = false;
	}
	if (!find_stubs(builder, &section))
		return false;
	size = stub_size(builder, &section.header);
	sift_vec_each(stub, &builder->stubs) {
		if (stub->at > end && !add(builder, offset + end, stub->at - end, name, SIFT_FROM_SYMTAB))
			return false;
		end = stub->at + sift_min(size, len - stub->at);
		if (!add_stub(builder, offset + stub->at, end - stub->at, stub->slot))
			return false;
	}
	return end == len || add(builder, offset + end, len - end, name, SIFT_FROM_SYMTAB);
}

bool sift_plt_load(struct sift_binary *binary, struct sift_demangler *demangler, struct sift_arena *arena)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct builder builder = {
		.binary = binary, .image = binary->files.code, .demangler = demangler, .arena = arena
	};
	bool ok;

	if (!builder.image)
		return true;
	ok = read_slots(&builder) && choose_base(&builder);
	for (size_t i = 0; ok && i < SIFT_COUNT(sections); i++)
		ok = add_section(&builder, sections[i]);
	sift_vec_free(&builder.slots);
	sift_vec_free(&builder.stubs);
	return ok && sift_symtab_sort(&binary->stubs) && sift_symtab_index(&binary->stubs);
}
