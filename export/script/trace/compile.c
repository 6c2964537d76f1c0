/* Turns a print format into steps. */
#include "export/script/trace/steps.h"
#include "export/script/trace/syntax.h"

/* These return 1; 0 if the format is beyond them; or -1 when out of memory. */

/* The step that is being made: the last, unless that has its conversion or has no more room. */
static struct sift_step *open_step(struct sift_trace_format *format)
{
	size_t count = format->steps.len;
	bool is_open = count && format->steps.at[count - 1].op == SIFT_STEP_NOTHING &&
	               format->steps.at[count - 1].literal_len < SIFT_CHUNK;

	if (!is_open && !sift_vec_push(&format->steps, (struct sift_step){ 0 }))
		return NULL;
	return &format->steps.at[format->steps.len - 1];
}

static int add_literal(struct sift_trace_format *format, struct sift_text *text)
{
	struct sift_step *step = open_step(format);
	char c = *text->at;

	if (!step)
		return -1;
	if (sift_text_skip(text, "\\n"))
		c = '\n';
	else if (sift_text_skip(text, "\\t"))
		c = '\t';
	else if (sift_text_skip(text, "\\\""))
		c = '"';
	else if ((c >= ' ' && c <= '~' && c != '\\') || c == '\n' || c == '\t')
		sift_text_skip(text, c == '%' ? "%%" : (char[]){ c, 0 });
	else if (!sift_text_skip(text, "\\\\"))
		return 0;
	step->literal[step->literal_len++] = c;
	return 1;
}

static enum sift_step_op direct_op(const struct sift_conversion *conversion, const struct sift_field *field)
{
	if (!field || !conversion->is_plain)
		return SIFT_STEP_LIBRARY;
	if (field->shape == SIFT_FIELD_TEXT && sift_text_is(conversion->text, "%s"))
		return field->place == SIFT_FIELD_INLINE && field->size == SIFT_COMM_SIZE ? SIFT_STEP_COMM
		                                                                          : SIFT_STEP_TEXT;
	if (field->shape != SIFT_FIELD_NUMBER && field->shape != SIFT_FIELD_POINTER)
		return SIFT_STEP_LIBRARY;
	switch (conversion->letter) {
	case 'd':
	case 'i':
		return SIFT_STEP_SIGNED;
	case 'u':
		return SIFT_STEP_UNSIGNED;
	case 'x':
		return SIFT_STEP_HEX;
	default:
		return SIFT_STEP_LIBRARY;
	}
}

/* Gives the library a format of one conversion. */
static int delegate(struct sift_trace_format *format, struct sift_step *step,
                    const struct sift_conversion *conversion, struct sift_text arguments)
{
	const struct sift_field *number = sift_argument_only_number(format->tracepoint, arguments);
	const char *text = sift_arena_printf(&format->tree.arena, "\"%.*s\", %.*s",
	                                     SIFT_TEXT_ARGS(conversion->text), SIFT_TEXT_ARGS(arguments));

	/* What a pointer is called depends on the symbols of the moment. */
	if (number && conversion->letter != 'p') {
		step->op = SIFT_STEP_REMEMBERED;
		step->field = *number;
	}
	return text ? sift_library_parse(&format->library, sift_text_of(text), &step->library) : -1;
}

static int add_conversion(struct sift_trace_format *format, struct sift_text *text,
                          struct sift_text *arguments)
{
	struct sift_step *step = open_step(format);
	struct sift_conversion conversion;
	const struct sift_field *field;
	struct sift_text own;

	if (!step)
		return -1;
	if (!sift_take_conversion(text, format->tracepoint->long_size, &conversion))
		return 0;
	own = sift_take_argument(arguments);
	for (unsigned i = 0; i < conversion.stars; i++) {
		struct sift_text next = sift_take_argument(arguments);

		own.len = next.len ? next.at + next.len - own.at : 0;
	}
	if (!own.len)
		return 0;
	field = sift_argument_field(format->tracepoint, own, &step->mask);
	step->op = direct_op(&conversion, field);
	if (step->op == SIFT_STEP_LIBRARY)
		return delegate(format, step, &conversion, own);
	step->field = *field;
	step->width = conversion.width;
	step->pad = conversion.pad;
	step->spare_bits = 64 - conversion.bits;
	if ((step->op == SIFT_STEP_SIGNED || step->op == SIFT_STEP_UNSIGNED) &&
	    step->width <= (step->pad == '0' ? 8 : 1))
		step->quick_below = sift_min(step->mask, INT64_MAX >> step->spare_bits);
	return 1;
}

static int compile_in_pieces(struct sift_trace_format *format)
{
	struct sift_text arguments = format->tracepoint->print_format, quoted = sift_take_token(&arguments);
	struct sift_text comma = sift_take_token(&arguments), text;
	int rc = 1;

	if (quoted.len < 2 || *quoted.at != '"' || quoted.at[quoted.len - 1] != '"' ||
	    (comma.len && *comma.at != ','))
		return 0;
	for (text = (struct sift_text){ quoted.at + 1, quoted.len - 2 }; text.len && rc > 0;) {
		bool converts = *text.at == '%' && (text.len == 1 || text.at[1] != '%');

		rc = converts ? add_conversion(format, &text, &arguments) : add_literal(format, &text);
	}
	return rc;
}

static void drop_steps(struct sift_trace_format *format)
{
	sift_vec_each(step, &format->steps)
		sift_library_format_free(step->library);
	format->steps.len = 0;
}

static int compile_as_a_whole(struct sift_trace_format *format)
{
	struct sift_step *step;

	drop_steps(format);
	step = open_step(format);
	if (!step)
		return -1;
	step->op = SIFT_STEP_LIBRARY;
	return sift_library_parse(&format->library, format->tracepoint->print_format, &step->library);
}

struct sift_trace_format *sift_trace_format_compile(const struct sift_tracepoint *tracepoint, bool swap,
                                                    struct sift_resolver *resolver)
{
	struct sift_trace_format *format = sift_zalloc(1, sizeof *format);
	int rc;

	if (!format)
		return NULL;
	format->tracepoint = tracepoint;
	format->swap = swap;
	format->library =
		(struct sift_library){ .tracepoint = tracepoint, .swap = swap, .resolver = resolver };
	rc = compile_in_pieces(format);
	if (!rc)
		rc = compile_as_a_whole(format);
	if (rc < 0) {
		sift_trace_format_free(format);
		return NULL;
	}
	format->unparsed = !rc;
	if (format->unparsed)
		drop_steps(format);
	return format;
}

void sift_trace_format_free(struct sift_trace_format *format)
{
	if (!format)
		return;
	drop_steps(format);
	sift_vec_free(&format->steps);
	sift_free(format->library.payload);
	sift_tree_free(&format->tree);
	sift_free(format);
}
