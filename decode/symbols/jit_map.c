/* Reads a perf-PID.map file, whose lines are "START SIZE NAME". */
#include "decode/symbols/jit.h"

static bool take_hex_field(struct sift_text *line, uint64_t *value)
{
	*line = sift_text_trim(*line);
	return sift_text_number(line, 16, value) && line->len && (line->at[0] == ' ' || line->at[0] == '\t');
}

/* A line that may be cut still shows that its code replaced what was there, but its name is not taken. */
static bool add_line(struct sift_jit *jit, struct sift_text line, size_t number, bool is_whole)
{
	struct sift_jit_function model = { 0 };
	uint64_t size;

	if (!sift_text_trim(line).len)
		return true;
	if (!is_whole)
		jit->flaws.cut_line = number;
	if (!take_hex_field(&line, &model.start) || !take_hex_field(&line, &size)) {
		if (is_whole && !jit->flaws.bad_lines++)
			jit->flaws.first_bad_line = number;
		return true;
	}
	model.size = sift_min(size, UINT32_MAX);
	if (is_whole)
		model.name = sift_text_trim(line);
	return sift_jit_add(jit, model);
}

bool sift_jit_read_map(struct sift_jit *jit)
{
	struct sift_text last, lines = sift_contents_lines(&jit->map, &last);
	size_t number = 1;

	for (; lines.len; number++)
		if (!add_line(jit, sift_text_split(&lines, '\n'), number, true))
			return false;
	return add_line(jit, last, number, false) && sift_jit_hide_reused(jit, 0);
}
