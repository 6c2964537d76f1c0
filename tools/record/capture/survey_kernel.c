#include <stdio.h>

#include "tools/record/capture/survey.h"

#if defined(__x86_64__) || defined(__i386__)
#define IOMEM_HAS_TEXT true
#else
#define IOMEM_HAS_TEXT false
#endif

struct text {
	const char *anchor; /* the symbol at its start, by which a reader undoes KASLR */
	uint64_t start, end;
};

struct module {
	struct sift_text name;
	uint64_t start, size;
};

/* The kernel takes a tenth of a second to list its symbols as far as _etext. On x86 there is a short cut. */
static uint64_t size_of_text(struct sift_probe *probe)
{
	struct sift_text lines = IOMEM_HAS_TEXT ? sift_probe_read(probe, "/proc/iomem") : sift_text_of("");

	while (lines.len) {
		struct sift_text line = sift_text_trim(sift_text_split(&lines, '\n'));
		uint64_t first, last;

		if (sift_text_number(&line, 16, &first) && sift_text_skip(&line, "-") &&
		    sift_text_number(&line, 16, &last) && sift_text_is(line, " : Kernel code"))
			return last > first ? last - first + 1 : 0;
	}
	return 0;
}

/* Returns whether there is more to find. */
static bool take_symbol(struct text *text, struct sift_text line, uint64_t size)
{
	uint64_t address = 0;

	sift_text_number(&line, 16, &address);
	sift_text_seek(&line, " _");
	if (sift_text_is(line, "text\n") || (!text->anchor && sift_text_is(line, "stext\n")))
		*text = (struct text){ *line.at == 's' ? "_stext" : "_text", address,
			               size ? address + size : 0 };
	else if (sift_text_is(line, "etext\n"))
		text->end = address;
	else
		return !text->end;
	return address && (!text->end || !sift_text_is(line, "text\n"));
}

static struct text find_text(struct sift_probe *probe)
{
	uint64_t size = size_of_text(probe);
	FILE *symbols = fopen("/proc/kallsyms", "re");
	struct text text = { 0 };
	char line[1024];

	while (symbols && fgets(line, sizeof line, symbols) && take_symbol(&text, sift_text_of(line), size))
		continue;
	if (symbols)
		fclose(symbols);
	return text;
}

static void describe(struct sift_survey *survey, const char *name, uint64_t start, uint64_t size,
                     uint64_t anchor)
{
	struct sift_packer *p = &survey->records;

	sift_pack_begin(p, SIFT_RECORD_MMAP, SIFT_MISC_KERNEL);
	sift_pack_u32(p, -1);
	sift_pack_u32(p, 0);
	sift_pack_u64(p, start);
	sift_pack_u64(p, size);
	sift_pack_u64(p, anchor);
	sift_pack_text(p, sift_text_of(name));
	sift_pack_trailer(p, survey->sample_type, (struct sift_trailer){ .pid = -1 });
}

static void add_build_id(struct sift_survey *survey, const char *name, struct sift_text notes)
{
	if (survey->build_ids)
		sift_build_ids_add(
			survey->build_ids, SIFT_MISC_KERNEL, sift_text_of(name),
			sift_build_id_in_notes((struct sift_bytes){ (const uint8_t *)notes.at, notes.len },
		                               false));
}

/* Such as "fuse 176128 3 virtiofs, Live 0xffffffffc0462000 (E)". */
static bool parse_module(struct module *module, struct sift_text line)
{
	module->name = sift_text_split(&line, ' ');
	return sift_text_number(&line, 10, &module->size) && sift_text_seek(&line, " 0x") &&
	       sift_text_number(&line, 16, &module->start) && module->start;
}

static void describe_module(struct sift_survey *survey, const struct module *module)
{
	char name[128];

	snprintf(name, sizeof name, "[%.*s]", SIFT_TEXT_ARGS(module->name));
	describe(survey, name, module->start, module->size, 0);
	add_build_id(survey, name,
	             sift_probe_read(&survey->probe, "/sys/module/%.*s/notes/.note.gnu.build-id",
	                             SIFT_TEXT_ARGS(module->name)));
}

static int by_start(const void *a, const void *b)
{
	return sift_compare(((const struct module *)a)->start, ((const struct module *)b)->start);
}

static void describe_modules(struct sift_survey *survey)
{
	struct sift_probe list = { 0 };
	struct sift_text lines = sift_probe_read(&list, "/proc/modules");
	SIFT_VEC(struct module) modules = { 0 };

	for (struct module module; lines.len;)
		if (parse_module(&module, sift_text_split(&lines, '\n')))
			list.no_memory |= !sift_vec_push(&modules, module);
	sift_vec_sort(&modules, by_start);
	sift_vec_each(module, &modules) {
		/* Since Linux 6.4 the size includes data that lies elsewhere. */
		if (module + 1 < modules.at + modules.len)
			module->size = sift_min(module->size, module[1].start - module->start);
		describe_module(survey, module);
	}
	survey->probe.no_memory |= list.no_memory;
	sift_vec_free(&modules);
	sift_probe_free(&list);
}

bool sift_survey_kernel(struct sift_survey *survey)
{
	struct text text = find_text(&survey->probe);
	char name[32];

	add_build_id(survey, "[kernel.kallsyms]", sift_probe_read(&survey->probe, "/sys/kernel/notes"));
	if (!text.start)
		return false;
	snprintf(name, sizeof name, "[kernel.kallsyms]%s", text.anchor);
	describe(survey, name, text.start, (text.end > text.start ? text.end : UINT64_MAX) - text.start,
	         text.start);
	describe_modules(survey);
	return true;
}
