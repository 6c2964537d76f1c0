#include "tests/support/tower.h"

#include <gelf.h>

#include "tests/support/test.h"

struct writer *tower_scene(const char *arch, const struct event *event)
{
	struct writer *w = writer_open("perf.data", &(struct writer_options){ .cpus = 2, .at_home = true });

	writer_add_event(w, event);
	put_feature_text(writer_add_feature(w, FEATURE_ARCH), arch);
	return w;
}

void tower_map(struct writer *w, const char *path)
{
	write_comm(w, AT(0, 0, ALPHA.tid), ALPHA.comm);
	write_mmap2(w, AT(0, 0, ALPHA.tid), &(struct mapping){ TOWER_START, 0x1000, 0, path });
}

const char *tower_path(const char *arch)
{
	return keep(realpath(text_of("fixtures/tower/%s", arch), NULL));
}

uint64_t tower_address(const char *arch, const char *function)
{
	struct contents file = read_file(tower_path(arch));
	uint64_t address = 0;
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(file.at, file.len);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		for (int i = 0; gelf_getshdr(section, &header)->sh_type == SHT_SYMTAB &&
		                gelf_getsym(elf_getdata(section, NULL), i, &symbol);
		     i++)
			if (!strcmp(elf_strptr(elf, header.sh_link, symbol.st_name), function))
				address = symbol.st_value;
	elf_end(elf);
	require(address, "the tower has no %s", function);
	return address;
}
