#include "decode/symbols/plt.h"

#include <inttypes.h>

#include "decode/symbols/elf_symbols.h"

/* A word of the GOT, through which one stub jumps. */
struct slot {
	uint64_t address;
	const char *name;  /* empty if the dynamic linker fills it by calling a resolver */
	uint64_t resolver; /* the address of that one */
};

struct builder {
	struct sift_binary *binary;
	const struct sift_image *image;
	struct sift_demangler *demangler;
	struct sift_arena *arena;
	SIFT_VEC(struct slot) slots;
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

/* Reads the slots that a section of relocations fills, in the order of their addresses. */
static bool read_slots(struct builder *builder, struct sift_section section, bool only_named)
{
	struct sift_elf_symbols symbols = sift_elf_symbols_in(
		builder->image, sift_image_section_at(builder->image, section.header.sh_link));
	Elf_Data *data = elf_getdata(section.handle, NULL);
	GElf_Rela relocation;

	builder->slots.len = 0;
	for (int i = 0; data && relocation_at(data, i, &relocation); i++) {
		const char *name;
		GElf_Sym symbol;

		if (only_named && !GELF_R_SYM(relocation.r_info))
			continue;
		name = sift_elf_symbol_at(&symbols, GELF_R_SYM(relocation.r_info), &symbol);
		if (!sift_vec_push(&builder->slots, (struct slot){ relocation.r_offset, name ? name : "",
		                                                   relocation.r_addend }))
			return false;
	}
	sift_vec_sort(&builder->slots, compare_slots);
	return true;
}

static bool add(struct builder *builder, uint64_t offset, uint64_t size, const char *name,
                enum sift_origin origin)
{
	struct sift_symtab_entry *entry =
		name ? sift_symtab_add(&builder->binary->stubs, offset, size, name, origin) : NULL;

	if (entry)
		entry->binding = STB_GLOBAL;
	return entry;
}

/* @slot may be NULL. */
static bool add_stub(struct builder *builder, uint64_t offset, uint64_t size, const struct slot *slot)
{
	const char *name = slot ? slot->name : "";
	const struct sift_segment *segment;

	if (slot && !*name && slot->resolver &&
	    (segment = sift_image_segment_at(builder->image, slot->resolver))) {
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

/* The slot of an x86-64 stub: `jmp *slot(%rip)`, perhaps after endbr64 and with a bnd prefix. */
static const struct slot *slot_of_jump(const struct builder *builder, struct sift_bytes stub,
                                       uint64_t address)
{
	struct sift_text code = { (const char *)stub.at, stub.len };
	struct slot key = { 0 };

	sift_text_skip(&code, "\xf3\x0f\x1e\xfa");
	sift_text_skip(&code, "\xf2");
	if (!sift_text_skip(&code, "\xff\x25") || code.len < 4 || !builder->slots.len)
		return NULL;
	key.address = address + stub.len - code.len + 4 + sift_load_int(code.at, 4, SIFT_HOST_BIG_ENDIAN);
	return bsearch(&key, builder->slots.at, builder->slots.len, sizeof key, compare_slots);
}

/* The stubs of the functions whose address is also taken, which are never bound lazily. */
static bool add_eager_stubs(struct builder *builder)
{
	struct sift_section section = sift_image_section(builder->image, ".plt.got");
	struct sift_bytes code = sift_image_section_bytes(builder->image, &section);
	uint64_t size = section.header.sh_entsize;

	if (!code.len || !size)
		return true;
	if (!read_slots(builder, sift_image_section(builder->image, ".rela.dyn"), true))
		return false;
	for (uint64_t at = 0; size <= code.len - at; at += size)
		if (!add_stub(builder, section.header.sh_offset + at, size,
		              slot_of_jump(builder, (struct sift_bytes){ code.at + at, size },
		                           section.header.sh_addr + at)))
			return false;
	return true;
}

/* The size of a stub, and of the code that precedes the first. */
struct shape {
	uint64_t stub, head;
};

static struct shape shape_of(unsigned machine, const GElf_Shdr *plt)
{
	switch (machine) {
	case EM_ARM:
		return (struct shape){ 12, 20 };
	case EM_AARCH64:
	case EM_RISCV:
		return (struct shape){ 16, 32 };
	case EM_386:
	case EM_X86_64:
		if (plt->sh_entsize == 8 || (plt->sh_entsize != 16 && plt->sh_addralign == 8))
			return (struct shape){ 8, 8 };
		return (struct shape){ 16, 16 };
	default:
		return (struct shape){ plt->sh_entsize, plt->sh_entsize };
	}
}

/* Each slot has a stub, in order. With indirect branch tracking they are in a section of their own. */
static bool add_lazy_stubs(struct builder *builder, const GElf_Shdr *plt)
{
	struct sift_section apart = sift_image_section(builder->image, ".plt.sec");
	struct sift_section relocations = sift_image_section(builder->image, ".rela.plt");
	const GElf_Shdr *home = apart.handle ? &apart.header : plt;
	struct shape shape = shape_of(builder->image->header.e_machine, home);
	uint64_t at;

	if (!read_slots(builder,
	                relocations.handle ? relocations : sift_image_section(builder->image, ".rel.plt"),
	                false))
		return false;
	if (apart.handle || builder->slots.len * shape.stub == plt->sh_size)
		shape.head = 0;
	if ((apart.handle || shape.head) &&
	    !add(builder, plt->sh_offset, apart.handle ? plt->sh_size : shape.head, ".plt", SIFT_FROM_SYMTAB))
		return false;
	at = shape.head;
	for (size_t i = 0; shape.stub && i < builder->slots.len && at < home->sh_size; i++, at += shape.stub)
		if (!add_stub(builder, home->sh_offset + at, shape.stub, &builder->slots.at[i]))
			return false;
	return true;
}

bool sift_plt_load(struct sift_binary *binary, struct sift_demangler *demangler, struct sift_arena *arena)
{
	struct builder builder = { binary, binary->files.code, demangler, arena, { 0 } };
	struct sift_symtab_entry *before;
	struct sift_section plt;
	bool ok;

	if (!builder.image || !(plt = sift_image_section(builder.image, ".plt")).handle)
		return true;
	/* _init has no size, and so was made to reach across the stubs. */
	before = sift_symtab_find(&binary->table, plt.header.sh_offset, demangler);
	if (before && before->start < plt.header.sh_offset) {
		before->end = plt.header.sh_offset;
		before->outermost = false;
	}
	ok = add_lazy_stubs(&builder, &plt.header) && add_eager_stubs(&builder) &&
	     sift_symtab_sort(&binary->stubs) && sift_symtab_index(&binary->stubs);
	sift_vec_free(&builder.slots);
	return ok;
}
