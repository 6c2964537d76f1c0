#include "decode/pass/stack_cells.h"

#include "decode/pass/columns.h"

const struct sift_table sift_frame_members = {
	SIFT_COLUMNS(SIFT_COLUMN("ip", HEX, "its address"), SIFT_COLUMN("sym", TEXT, "the function"),
	             SIFT_COLUMN("symoff", HEX, "the offset in that"),
	             SIFT_COLUMN("dso", TEXT, "the binary's path"),
	             SIFT_COLUMN("inlined", BOOL, "whether the function was inlined")),
};

struct sift_value sift_frame_cell(const struct sift_stack_frame *frame, struct sift_tree *tree)
{
	const struct sift_dso *dso = frame->location->dso;
	size_t begin = sift_tree_begin(tree);

	sift_tree_add(tree, "ip", sift_if(frame->ip, sift_hex(frame->ip)));
	sift_tree_add(tree, "sym", sift_if(frame->symbol, sift_string(frame->symbol->name)));
	sift_tree_add(tree, "symoff",
	              sift_if(frame->location->symbol, sift_hex(sift_symbol_offset(frame->location))));
	sift_tree_add(tree, "dso", sift_if(dso, sift_string(dso->name)));
	sift_tree_add(tree, "inlined", sift_bool(frame->symbol && frame->symbol->inlined));
	return sift_tree_object(tree, begin);
}

struct sift_value sift_stack_cell(const struct sift_path *innermost, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	for (const struct sift_path *path = innermost; path; path = sift_path_caller(path))
		sift_tree_add(tree, NULL, sift_frame_cell(sift_path_frame(path), tree));
	return sift_if(innermost, sift_tree_list(tree, begin));
}
