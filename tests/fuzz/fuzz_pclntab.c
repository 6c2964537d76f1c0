/* A Go program's table of functions, which also stands for the data that it refers to. */
#include "decode/unwind/sources.h"
#include "tests/fuzz/fuzz.h"

static void look_up(const struct sift_pclntab *table, uint64_t address)
{
	struct sift_rule x86_64 = { 0 }, aarch64 = { 0 };
	struct sift_go_function function;
	struct sift_go_line line;

	if (!sift_pclntab_find(table, address, &function))
		return;
	require(function.start <= address && address < function.end && strlen(function.name),
	        "a wrong function");
	sift_rule_by_go_table(table, address, &sift_x86_64, &x86_64);
	sift_rule_by_go_table(table, address, &sift_aarch64, &aarch64);
	do {
		line = sift_pclntab_line(table, &function, address);
		require(!line.path || strlen(line.path), "an empty path");
		address = line.call;
	} while (line.inlined);
}

void try_input(struct sift_bytes input)
{
	struct sift_pclntab table;

	if (!sift_pclntab_parse(&table, input, false) && !sift_pclntab_parse(&table, input, true))
		return;
	table.data = input;
	sift_pclntab_data_fits(&table);
	for (uint32_t i = 0; i < table.count && i < 16; i++)
		for (uint64_t offset = 0; offset < 16; offset += 3)
			look_up(&table, sift_pclntab_start(&table, i) + offset);
}
