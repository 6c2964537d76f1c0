/* What lies behind a location: its bytes, its ELF files and its source. */
#include "decode/symbols/state.h"

struct sift_elf_view sift_resolver_elf(struct sift_resolver *resolver, const struct sift_location *location)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);
	const struct sift_files *files = binary ? &binary->files : NULL;
	const struct sift_segment *segment;
	uint64_t bias;

	(void)resolver;
	if (!files || !sift_files_layout(files))
		return (struct sift_elf_view){ 0 };
	bias = binary->elf_bias;
	if (!binary->dso.is_kernel) {
		segment = sift_image_segment_holding(sift_files_layout(files), location->offset);
		if (!segment)
			return (struct sift_elf_view){ 0 };
		bias = segment->address - segment->offset;
	}
	return (struct sift_elf_view){ files->code ? files->code->elf : NULL,
		                       files->debug ? files->debug->elf : NULL, location->offset + bias };
}

/* A module has no segments, and only its .text is at a known place. */
static struct sift_bytes module_code(const struct sift_image *image, uint64_t address)
{
	struct sift_section text = sift_image_section(image, ".text");
	struct sift_cursor code = sift_cursor_over(sift_image_section_bytes(image, &text), false);

	sift_take(&code, address);
	return sift_take(&code, code.left);
}

struct sift_bytes sift_resolver_code(struct sift_resolver *resolver, const struct sift_location *location)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);
	struct sift_elf_view view = sift_resolver_elf(resolver, location);
	struct sift_bytes code = { 0 };

	if (binary && binary->dso.is_kernel)
		code = sift_image_bytes_at(&resolver->kernel.kcore,
		                           sift_kernel_address(binary, location->offset));
	if (code.len || !binary || !view.elf)
		return code;
	return (binary->kind == SIFT_BINARY_MODULE ? module_code : sift_image_bytes_at)(binary->files.code,
	                                                                                view.address);
}

struct Dwarf *sift_resolver_dwarf(struct sift_resolver *resolver, const struct sift_location *location)
{
	(void)resolver, (void)location;
	return NULL;
}

const struct sift_source *sift_resolver_source(struct sift_resolver *resolver,
                                               const struct sift_location *location)
{
	struct sift_spot *spot = sift_container(location, struct sift_spot, location);
	struct sift_source *source;

	if (!spot->source && (source = sift_arena_new(&resolver->arena, *source))) {
		source->symbol = location->symbol;
		spot->source = source;
	}
	return spot->source;
}
