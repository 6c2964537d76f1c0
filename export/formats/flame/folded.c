#include "export/formats/flame/folded.h"

#include "export/formats/flame/words.h"
#include "export/formats/unicode.h"
#include "reader/base/tree.h"

static const struct sift_column columns[] = {
	SIFT_COLUMN("comm", TEXT, "the thread's name at the time", .title = "Task"),
	SIFT_COLUMN("stack", LIST, "the functions, innermost first", .title = "Stack"),
	SIFT_COLUMN("samples", UINT, "how many had this stack", .title = "Samples"),
	SIFT_COLUMN("period", UINT, "the sum of their periods", .title = "Period"),
	SIFT_COLUMN("baseline_samples", UINT, "how many had it in the baseline", .title = "Old samples"),
	SIFT_COLUMN("baseline_period", UINT, "the sum of their periods", .title = "Old period"),
};

const struct sift_table sift_stacks_table = { "stacks", "each distinct stack of each thread name",
	                                      .columns = columns, .width = SIFT_COUNT(columns) - 2 };
const struct sift_table sift_compared_stacks_table = { "stacks", "each distinct stack of either recording",
	                                               .columns = columns, .width = SIFT_COUNT(columns) };

/* At the end of a line, flamegraph.pl would take it for the first of two counts. */
static bool is_number(const char *at, const char *end)
{
	while (at < end && (sift_is_digit(*at) || *at == '.' || *at == ' '))
		at++;
	return at == end;
}

/* As in stackcollapse-perf.pl: no parameters, ':' for ';', and no space in a comm. There are no escapes. */
static void spell_folded(struct sift_writer *w, const struct sift_flame_frame *frame)
{
	const char *name = *frame->name ? frame->name : "[unnamed]";

	sift_put_printable(w, frame->kind == SIFT_FRAME_THREAD ? sift_text_of(name)
	                                                       : sift_without_parameters(name));
	for (size_t i = 0; i < w->len; i++) {
		if (w->at[i] == ';')
			w->at[i] = ':';
		else if (w->at[i] == ' ' &&
		         (frame->kind == SIFT_FRAME_THREAD || is_number(w->at + i, w->at + w->len)))
			w->at[i] = '_';
	}
}

static bool has_samples(const struct sift_flame_stack *stack)
{
	return stack->amount[SIFT_FLAME_MAIN].samples || stack->amount[SIFT_FLAME_BASE].samples;
}

static void put_line(struct sift_writer *w, const struct sift_flame *flame,
                     const struct sift_flame_stack *stack, bool has_base)
{
	for (uint32_t depth = 1; depth <= stack->depth; depth++) {
		sift_put_string(w, flame->frames.at[stack->frames[depth]]->name);
		sift_put_char(w, depth < stack->depth ? ';' : ' ');
	}
	if (has_base) {
		sift_put_uint(w, stack->amount[SIFT_FLAME_BASE].period);
		sift_put_char(w, ' ');
	}
	sift_put_uint(w, stack->amount[SIFT_FLAME_MAIN].period);
	sift_put_char(w, '\n');
}

int sift_flame_put_folded(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err)
{
	struct sift_flame folded = { 0 };
	int rc = sift_flame_respell(&folded, flame, spell_folded, err);

	for (size_t i = 0; !rc && i < folded.stacks.len; i++) {
		if (has_samples(&folded.stacks.at[i]))
			put_line(w, &folded, &folded.stacks.at[i], flame->base_name);
		rc = sift_writer_check(w, err);
	}
	sift_flame_free(&folded);
	return rc;
}

static void spell_as_is(struct sift_writer *w, const struct sift_flame_frame *frame)
{
	sift_put_string(w, frame->name);
}

static int put_row(struct sift_sink *sink, const struct sift_flame *flame, const struct sift_flame_stack *row,
                   struct sift_tree *tree, struct sift_error *err)
{
	const struct sift_weight *self = row->amount;
	uint32_t thread = sift_flame_thread_depth(flame);
	struct sift_value stack;

	sift_tree_reset(tree);
	for (uint32_t depth = row->depth; depth > thread; depth--) {
		size_t begin = sift_tree_begin(tree);

		sift_tree_add(tree, "sym", sift_string(flame->frames.at[row->frames[depth]]->name));
		sift_tree_add(tree, NULL, sift_tree_object(tree, begin));
	}
	stack = sift_tree_list(tree, 0);
	if (tree->failed)
		return sift_no_memory(err);
	sink->tag = flame->frames.at[row->frames[1]]->tag;
	return sift_sink_put(sink,
	                     (struct sift_value[]){ sift_string(flame->frames.at[row->frames[thread]]->name),
	                                            stack, sift_uint(self[SIFT_FLAME_MAIN].samples),
	                                            sift_uint(self[SIFT_FLAME_MAIN].period),
	                                            sift_uint(self[SIFT_FLAME_BASE].samples),
	                                            sift_uint(self[SIFT_FLAME_BASE].period) },
	                     sink->table->width, err);
}

int sift_flame_put_rows(struct sift_sink *sink, const struct sift_flame *flame, struct sift_error *err)
{
	struct sift_flame merged = { 0 };
	struct sift_tree tree = { 0 };
	int rc = sift_flame_respell(&merged, flame, spell_as_is, err);

	for (size_t i = 0; !rc && i < merged.stacks.len; i++)
		if (has_samples(&merged.stacks.at[i]))
			rc = put_row(sink, &merged, &merged.stacks.at[i], &tree, err);
	sift_tree_free(&tree);
	sift_flame_free(&merged);
	return rc;
}
