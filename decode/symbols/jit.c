#include "decode/symbols/jit.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_HEADER_SIZE 40
#define DUMP_COUNTS_CYCLES 1
#define RECORD_HEADER_SIZE 16
#define STRETCH 8192

enum dump_record {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO
};

static struct sift_jit_function *add(struct sift_jit *jit, struct sift_jit_function model)
{
	struct sift_jit_function *function = sift_arena_new(&jit->arena, *function);

	model.index = jit->functions.len;
	if (!function || !sift_vec_push(&jit->functions, function))
		return NULL;
	*function = model;
	return function;
}

static bool take_hex_field(struct sift_text *line, uint64_t *value)
{
	*line = sift_text_trim(*line);
	return sift_text_number(line, 16, value) && line->len && (line->at[0] == ' ' || line->at[0] == '\t');
}

/* A line is "START SIZE NAME". */
static bool add_line(struct sift_jit *jit, struct sift_text line)
{
	uint64_t start, size;

	if (!take_hex_field(&line, &start) || !take_hex_field(&line, &size))
		return true;
	return add(jit, (struct sift_jit_function){ .start = start,
	                                            .size = sift_min(size, UINT32_MAX),
	                                            .name = sift_text_trim(line) });
}

bool sift_jit_read_map(struct sift_jit *jit)
{
	struct sift_text last, lines = sift_contents_lines(&jit->map, &last);

	/* It goes first, so that any whole line for the same address wins. */
	if (!add_line(jit, last))
		return false;
	jit->unfinished = jit->functions.len ? jit->functions.at[0] : NULL;
	while (lines.len)
		if (!add_line(jit, sift_text_split(&lines, '\n')))
			return false;
	return true;
}

struct dump_reader {
	struct sift_jit *jit;
	struct sift_map by_code_index;
	struct sift_cursor lines; /* for the next load, if that is at `lines_start` */
	uint64_t lines_start;
};

/* Both loads and moves begin with a pid, a tid, and an address that is given again. */
#define RECORD_PREAMBLE 16

static bool take_load(struct dump_reader *reader, struct sift_cursor c, uint64_t time)
{
	struct sift_jit_function model = { .time = time }, *function;
	struct sift_jit_body *body = sift_arena_new(&reader->jit->arena, *body);
	uint64_t size, code_index;

	sift_take(&c, RECORD_PREAMBLE);
	model.start = sift_take_u64(&c);
	size = sift_take_u64(&c);
	code_index = sift_take_u64(&c);
	model.name = sift_take_string(&c);
	if (!body || c.overrun)
		return body;
	body->code = sift_take(&c, size);
	body->first_start = model.start;
	if (reader->lines_start == model.start)
		body->lines = reader->lines;
	reader->lines = (struct sift_cursor){ 0 };
	model.size = sift_min(size, UINT32_MAX);
	model.body = body;
	function = add(reader->jit, model);
	return function && sift_map_put(&reader->by_code_index, code_index, function);
}

static bool take_move(struct dump_reader *reader, struct sift_cursor c, uint64_t time)
{
	const struct sift_jit_function *old;
	struct sift_jit_function model;
	uint64_t start;

	sift_take(&c, RECORD_PREAMBLE);
	sift_take_u64(&c);
	start = sift_take_u64(&c);
	sift_take_u64(&c);
	old = sift_map_get(&reader->by_code_index, sift_take_u64(&c));
	if (c.overrun || !old)
		return true;
	model = *old;
	model.start = start;
	model.time = time;
	return add(reader->jit, model);
}

static bool take_record(struct dump_reader *reader, uint32_t type, struct sift_cursor c, uint64_t time)
{
	if (type == CODE_DEBUG_INFO) {
		reader->lines_start = sift_take_u64(&c);
		reader->lines = c;
	}
	return type == CODE_LOAD ? take_load(reader, c, time)
	                         : type != CODE_MOVE || take_move(reader, c, time);
}

static uint64_t time_of_cycles(const struct sift_cycle_clock *clock, uint64_t cycles)
{
	unsigned shift = clock->shift % 64;
	uint64_t low = cycles & ((UINT64_C(1) << shift) - 1);

	return clock->zero + (cycles >> shift) * clock->multiplier + (low * clock->multiplier >> shift);
}

static int compare_functions(const void *a, const void *b)
{
	const struct sift_jit_function *x = *(void *const *)a, *y = *(void *const *)b;

	return x->time != y->time ? sift_compare(x->time, y->time) : sift_compare(x->index, y->index);
}

bool sift_jit_read_dump(struct sift_jit *jit, const struct sift_cycle_clock *clock)
{
	struct sift_cursor c = sift_cursor_over(sift_contents_bytes(&jit->dump), false);
	struct dump_reader reader = { .jit = jit };
	uint32_t magic = sift_take_u32(&c), header_size;
	bool ok = true, counts_cycles;

	c.swap = magic == __builtin_bswap32(DUMP_MAGIC);
	if (magic != DUMP_MAGIC && !c.swap)
		return true;
	sift_take_u32(&c); /* the version */
	header_size = sift_take_u32(&c);
	sift_take(&c, 20); /* the machine, the pid and a time */
	counts_cycles = sift_take_u64(&c) & DUMP_COUNTS_CYCLES;
	sift_take(&c, (uint64_t)header_size - DUMP_HEADER_SIZE);
	while (ok && c.left) {
		uint32_t type = sift_take_u32(&c), size = sift_take_u32(&c);
		uint64_t time = sift_take_u64(&c);
		struct sift_cursor body = sift_take_cursor(&c, (uint64_t)size - RECORD_HEADER_SIZE);

		ok = take_record(&reader, type, body, counts_cycles ? time_of_cycles(clock, time) : time);
	}
	sift_map_free(&reader.by_code_index);
	sift_vec_sort(&jit->functions, compare_functions);
	return ok;
}

static bool put_in_stretch(struct sift_jit *jit, uint64_t stretch, struct sift_range range)
{
	struct sift_space *space = sift_map_get(&jit->stretches, stretch);

	if (!space && (!(space = sift_arena_new(&jit->arena, *space)) ||
	               !sift_map_put(&jit->stretches, stretch, space)))
		return false;
	return sift_space_put(&jit->pool, space, range);
}

static bool put(struct sift_jit *jit, struct sift_jit_function *function)
{
	struct sift_range range = { function->start, sift_range_end(function->start, function->size), 0,
		                    function };
	uint64_t first = range.start / STRETCH, last = range.end / STRETCH;

	if (function->size > STRETCH)
		return sift_space_put(&jit->pool, &jit->long_functions, range);
	return put_in_stretch(jit, first, range) && (last == first || put_in_stretch(jit, last, range));
}

/* The function that was last put at @address, or NULL. */
static struct sift_jit_function *latest_at(const struct sift_jit *jit, uint64_t address)
{
	const struct sift_space *stretch = sift_map_get(&jit->stretches, address / STRETCH);
	struct sift_jit_function *usual = stretch ? sift_space_target(stretch, address) : NULL;
	struct sift_jit_function *longer = sift_space_target(&jit->long_functions, address);

	return !usual || (longer && compare_functions(&usual, &longer) < 0) ? longer : usual;
}

static bool replay(struct sift_jit *jit, uint64_t time)
{
	for (; jit->replayed < jit->functions.len && jit->functions.at[jit->replayed]->time <= time;
	     jit->replayed++) {
		struct sift_jit_function *function = jit->functions.at[jit->replayed];

		if (function->body && !jit->reuses_addresses) {
			const struct sift_jit_function *old = latest_at(jit, function->start);

			jit->reuses_addresses = old && old->body;
		}
		if (!put(jit, function))
			return false;
	}
	return true;
}

bool sift_jit_find(struct sift_jit *jit, uint64_t address, uint64_t time, struct sift_jit_function **function)
{
	if (!replay(jit, time))
		return false;
	*function = latest_at(jit, address);
	if (!*function || (*function)->time <= time)
		return true;
	/* A sample that was held back, and whose code was replaced meanwhile, is rare enough for a search. */
	for (size_t i = jit->replayed; i--;) {
		*function = jit->functions.at[i];
		if ((*function)->time <= time && (*function)->start <= address &&
		    address - (*function)->start < (*function)->size)
			return true;
	}
	*function = NULL;
	return true;
}

void sift_jit_source(const struct sift_jit_function *function, uint64_t address, struct sift_source *source)
{
	struct sift_cursor c = function->body ? function->body->lines : (struct sift_cursor){ 0 };

	for (uint64_t count = sift_take_u64(&c); count; count--) {
		uint64_t start = sift_take_u64(&c) - function->body->first_start;
		uint32_t line = sift_take_u32(&c);
		struct sift_text path;

		sift_take_u32(&c); /* the column */
		path = sift_take_string(&c);
		if (c.overrun || start > address - function->start)
			return;
		source->line = line;
		/* This stands for the path of the entry before. */
		if (!sift_text_is(path, "\xff"))
			source->path = path.at;
	}
}

void sift_jit_free(struct sift_jit *jit)
{
	if (!jit)
		return;
	sift_contents_free(&jit->map);
	sift_contents_free(&jit->dump);
	sift_vec_free(&jit->functions);
	sift_map_free(&jit->stretches);
	sift_map_free(&jit->spots);
	sift_arena_free(&jit->pool.arena);
	sift_arena_free(&jit->arena);
}
