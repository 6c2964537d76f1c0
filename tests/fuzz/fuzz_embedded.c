/* The symbols and stacks that simpleperf and hiperf embed, as each of their features and records. */
#include "reader/base/text.h"
#include "reader/header/embedded.h"
#include "reader/header/stack_table.h"
#include "tests/fuzz/fuzz.h"

static void try_symbols(struct sift_bytes input)
{
	static const uint32_t features[] = { SIFT_FEATURE_SIMPLEPERF_FILE, SIFT_FEATURE_SIMPLEPERF_FILE2,
		                             SIFT_FEATURE_HIPERF_SYMBOLS };
	struct sift_embedded embedded = { 0 };
	struct sift_cursor c;

	for (size_t i = 0; i < COUNT(features); i++) {
		c = sift_cursor_over(input, false);
		sift_embedded_add_feature(&embedded, features[i], &c);
	}
	for (uint32_t type = SIFT_RECORD_SIMPLEPERF_KERNEL_SYMBOL; type <= SIFT_RECORD_SIMPLEPERF_SYMBOL;
	     type++) {
		c = sift_cursor_over(input, false);
		sift_embedded_add_record(&embedded, type, &c);
	}
	require(!embedded.failed, "out of memory");
	sift_vec_each(table, &embedded.tables) {
		require(sift_embedded_find(&embedded, sift_text_of((*table)->path)),
		        "a table cannot be found");
		sift_vec_each(symbol, &(*table)->symbols)
			require(strlen(symbol->name) <= input.len, "a name is longer than the input");
	}
	sift_embedded_free(&embedded);
}

static void try_stacks(struct sift_bytes input)
{
	struct sift_cursor c = sift_cursor_over(input, false);
	struct sift_stack_table table = { 0 };
	sift_chain chain = { 0 };
	size_t tries = 8;

	require(sift_stack_table_read(&table, &c), "out of memory");
	sift_map_each(slot, &table.nodes) {
		if (!tries--)
			break;
		require(sift_stack_table_expand(&table, slot->key >> 32,
		                                (uint32_t)slot->key | UINT64_MAX << 32, &chain),
		        "out of memory");
	}
	sift_vec_free(&chain);
	sift_map_free(&table.nodes);
}

void try_input(struct sift_bytes input)
{
	try_symbols(input);
	try_stacks(input);
}
