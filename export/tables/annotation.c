#include "export/tables/annotation.h"

#include "decode/pass/columns.h"

#define FUNCTION_COLUMNS                                               \
	COLUMN_EVENT(), SIFT_COLUMN("dso", TEXT, "the binary's path"), \
		SIFT_COLUMN("sym", TEXT, "the function")
#define TALLY_COLUMNS                                                              \
	SIFT_COLUMN("samples", UINT, "how many samples hit it"),                   \
		SIFT_COLUMN("period", UINT, "the sum of their periods"),           \
		SIFT_COLUMN("percent", REAL, "its share of the function's period", \
	                    .look = SIFT_LOOK_PERCENT)
#define SOURCE_COLUMNS                                                          \
	SIFT_COLUMN("path", TEXT, "the source file, as the compiler named it"), \
		SIFT_COLUMN("line", UINT, "the line in that file")

#define FUNCTION_CELLS(function)                                                         \
	sift_string((function)->attr->name), sift_string((function)->symbol->dso->name), \
		sift_string((function)->symbol->name)
#define TALLY_CELLS(part, function)                          \
	sift_uint((part).samples), sift_uint((part).period), \
		sift_real(sift_weight_percent(part, (function)->tally))
#define SOURCE_CELLS(at) sift_string((at)->path), sift_if((at)->path && (at)->line, sift_uint((at)->line))

const struct sift_table sift_instructions_table = {
	"instructions",
	"each instruction of the function; for other processors than x86, those with samples",
	SIFT_COLUMNS(FUNCTION_COLUMNS, SIFT_COLUMN("addr", HEX, "its address in the ELF file"),
	             SIFT_COLUMN("symoff", HEX, "how many bytes into the function it is"), TALLY_COLUMNS,
	             SIFT_COLUMN("instruction", TEXT, "its disassembly"),
	             SIFT_COLUMN("target_sym", TEXT, "the function that it calls, or jumps in or into"),
	             SIFT_COLUMN("target_symoff", HEX, "how many bytes into that"), SOURCE_COLUMNS,
	             SIFT_COLUMN("timed_branches", UINT,
	                         "how often branch stacks hold it with a number of cycles"),
	             SIFT_COLUMN("avg_cycles", REAL, "the mean of those, each since the branch before"),
	             SIFT_COLUMN("min_cycles", UINT, "the least"),
	             SIFT_COLUMN("max_cycles", UINT, "the most")),
};

const struct sift_table sift_source_lines_table = {
	"lines",
	"each line of source that has code in the function, hottest first",
	SIFT_COLUMNS(FUNCTION_COLUMNS, SOURCE_COLUMNS, TALLY_COLUMNS),
};

static int put_instruction(struct sift_sink *sink, const struct sift_annotated *function,
                           const struct sift_listed_instruction *at, struct sift_error *err)
{
	const struct sift_block_cost *block = at->block;

	return SIFT_ROW(sink, err, FUNCTION_CELLS(function), sift_hex(at->address), sift_hex(at->offset),
	                TALLY_CELLS(at->tally, function), sift_string(at->text),
	                sift_if(at->target, sift_string(at->target->name)),
	                sift_if(at->target, sift_hex(at->target_offset)), SOURCE_CELLS(at->source),
	                sift_if(block, sift_uint(block->runs)),
	                sift_if(block, sift_real((double)block->cycles / (double)block->runs)),
	                sift_if(block, sift_uint(block->least_cycles)),
	                sift_if(block, sift_uint(block->most_cycles)));
}

int sift_listing_put(struct sift_sink *sink, const struct sift_listing *listing, struct sift_error *err)
{
	const struct sift_annotated *function = listing->function;

	if (sink->table == &sift_source_lines_table) {
		sift_vec_each(line, &listing->hottest_lines)
			if (SIFT_ROW(sink, err, FUNCTION_CELLS(function), SOURCE_CELLS(*line),
			             TALLY_CELLS((*line)->tally, function)) < 0)
				return -1;
		return 0;
	}
	sift_vec_each(at, &listing->instructions)
		if (put_instruction(sink, function, at, err) < 0)
			return -1;
	return 0;
}
