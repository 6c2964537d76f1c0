#include "tests/support/traced.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "tests/support/test.h"

#define MOST_FUNCTIONS 100

struct pt_truth record_trace(const char *options)
{
	struct pt_options parsed = { 0 };
	struct pt_truth truth = { 0 };

	test_case("%s", options);
	pt_parse_options(&parsed, (char *)text_of("%s", options));
	if (!access("perf.data", F_OK))
		remove_tree("perf.data");
#ifdef SIFT_NO_LIBIPT
	skip();
#else
	if (!pt_generate("perf.data", &parsed, &truth))
		skip();
#endif
	if (truth.branches)
		keep(truth.branches);
	if (truth.samples)
		keep(truth.samples);
	return truth;
}

const struct true_function *functions_of(const char *program)
{
	struct true_function *all = keep(calloc(MOST_FUNCTIONS + 1, sizeof *all)), *next = all;
	int fd = open(keep(traced_path(program)), O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && next < all + MOST_FUNCTIONS)
				*next++ = (struct true_function){
					text_of("%s", elf_strptr(elf, header.sh_link, symbol.st_name)),
					symbol.st_value, symbol.st_value + symbol.st_size
				};
	}
	elf_end(elf);
	close(fd);
	require(next > all, "%s has no functions", program);
	return all;
}
