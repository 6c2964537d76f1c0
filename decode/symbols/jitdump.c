/* Reads a jit-PID.dump file, as tools/perf/Documentation/jitdump-specification.txt in Linux lays it out. */
#include "decode/symbols/jit.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_HEADER_SIZE 40
#define DUMP_COUNTS_CYCLES 1
#define RECORD_HEADER_SIZE 16
/* Both loads and moves begin with a pid, a tid, and an address that is given again. */
#define RECORD_PREAMBLE 16
/* A JIT maps its dump and writes the header in one go. */
#define HEADER_SLACK_NS (SIFT_SECOND / 100)

/*
 * V8 and LLVM add the size of an ELF header to the address of each line, because `perf inject` once put one
 * before the code. V8 signs its dumps in the header's padding.
 */
#define ELF_HEADER_SIZE 64
#define V8_PADDING 0xdeadbeef
/* An address, a line and a column come before each path. */
#define LINE_PREAMBLE 16
/* A function can be called "get size". */
#define MOST_WORDS_IN_NAME 4

enum dump_record {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO,
	CODE_CLOSE,
	CODE_UNWINDING_INFO
};

struct dump_header {
	uint32_t padding;
	uint64_t time;
	bool counts_cycles;
};

struct dump_reader {
	struct sift_jit *jit;
	struct sift_map by_code_index;
	struct sift_jit_body next; /* the lines and the CFI come before their load */
	uint64_t least_line_offset;
	bool is_from_v8;
};

struct line_entry {
	uint64_t address;
	uint32_t line;
	struct sift_text path;
};

/* Sets the cursor's byte order too. False if it is no jitdump. */
static bool take_header(struct sift_cursor *c, struct dump_header *header)
{
	uint32_t magic = sift_take_u32(c), size;

	c->swap = magic == __builtin_bswap32(DUMP_MAGIC);
	sift_take_u32(c); /* the version */
	size = sift_take_u32(c);
	sift_take_u32(c); /* the machine */
	header->padding = sift_take_u32(c);
	sift_take_u32(c); /* the pid */
	header->time = sift_take_u64(c);
	header->counts_cycles = sift_take_u64(c) & DUMP_COUNTS_CYCLES;
	sift_take(c, (uint64_t)size - DUMP_HEADER_SIZE);
	return (magic == DUMP_MAGIC || c->swap) && !c->overrun;
}

static struct line_entry take_line_entry(struct sift_cursor *c, const char *true_path)
{
	struct line_entry entry = { .address = sift_take_u64(c) };

	entry.line = sift_take_u32(c);
	sift_take_u32(c); /* the column */
	entry.path = true_path ? sift_text_of(true_path) : sift_take_string(c);
	if (true_path)
		sift_take(c, entry.path.len + 1);
	return entry;
}

static void note_first_line(struct dump_reader *reader, const struct sift_jit_body *body)
{
	struct sift_cursor c = body->lines;

	if (sift_take_u64(&c)) {
		uint64_t offset = sift_take_u64(&c) - body->first_start;

		reader->least_line_offset = sift_min(reader->least_line_offset, offset);
	}
}

/* Whether each path in @lines is the same stray memory, @len bytes long. That begins with two pointers. */
static bool has_stray_paths(struct sift_cursor lines, size_t len)
{
	uint64_t count = sift_take_u64(&lines);
	const size_t pointers = sift_min(len, 2 * sizeof(uint64_t));
	const uint8_t *first = NULL;

	for (; count; count--) {
		const uint8_t *path;

		sift_take(&lines, LINE_PREAMBLE);
		path = sift_take(&lines, len + 1).at;
		first = first ? first : path;
		if (lines.overrun || path[len] || !memchr(path, 0, pointers) ||
		    memcmp(path, first, pointers) != 0)
			return false;
	}
	return first && lines.left < sizeof(uint64_t);
}

/*
 * Where a script's path is a string that was joined from two, node 20 writes the memory at that string and
 * not its text. The function's @name has the path too: "JS:*f /srv/app.js:1:13". False when out of memory.
 */
static bool repair_path(struct sift_jit *jit, struct sift_jit_body *body, struct sift_text name)
{
	for (int numbers = 0; numbers < 2; numbers++) {
		const char *colon = memrchr(name.at, ':', name.len);

		name.len = colon ? colon - name.at : 0;
	}
	for (int words = 0; words < MOST_WORDS_IN_NAME && sift_text_seek(&name, " "); words++)
		if (has_stray_paths(body->lines, name.len))
			return (body->path = sift_arena_text(&jit->arena, name));
	return true;
}

static bool take_load(struct dump_reader *reader, struct sift_cursor c, uint64_t time)
{
	struct sift_jit_function model = { .time = time }, *function;
	struct sift_jit_body *body = sift_arena_new(&reader->jit->arena, *body);
	uint64_t size, code_index;

	if (!body)
		return false;
	*body = reader->next;
	reader->next = (struct sift_jit_body){ 0 };
	sift_take(&c, RECORD_PREAMBLE);
	model.start = sift_take_u64(&c);
	size = sift_take_u64(&c);
	code_index = sift_take_u64(&c);
	model.name = sift_take_string(&c);
	if (c.overrun)
		return true;
	body->code = sift_take(&c, size);
	if (body->first_start != model.start)
		body->lines = (struct sift_cursor){ 0 };
	body->first_start = model.start;
	note_first_line(reader, body);
	if (reader->is_from_v8 && !repair_path(reader->jit, body, model.name))
		return false;
	model.size = sift_min(size, UINT32_MAX);
	model.body = body;
	function = sift_jit_add(reader->jit, model);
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
	return sift_jit_add(reader->jit, model);
}

/* The index, .eh_frame_hdr, follows .eh_frame. It is of no use for one function. */
static struct sift_bytes take_eh_frame(struct sift_cursor c)
{
	uint64_t size = sift_take_u64(&c), index_size = sift_take_u64(&c);

	sift_take_u64(&c); /* how much of it is mapped */
	return index_size < size ? sift_take(&c, size - index_size) : (struct sift_bytes){ 0 };
}

static bool take_record(struct dump_reader *reader, uint32_t type, struct sift_cursor c, uint64_t time)
{
	switch (type) {
	case CODE_LOAD:
		return take_load(reader, c, time);
	case CODE_MOVE:
		return take_move(reader, c, time);
	case CODE_DEBUG_INFO:
		reader->next.first_start = sift_take_u64(&c);
		reader->next.lines = c;
		return true;
	case CODE_UNWINDING_INFO:
		reader->next.eh_frame = take_eh_frame(c);
		return true;
	default:
		return true;
	}
}

static bool shares_clock(const struct dump_header *header, const struct sift_jit_clock *clock)
{
	if (header->counts_cycles)
		return clock->kind == SIFT_CLOCK_PERF && clock->multiplier;
	return clock->kind == SIFT_CLOCK_MONOTONIC;
}

static uint64_t sample_time(const struct dump_header *header, const struct sift_jit_clock *clock,
                            uint64_t stamp)
{
	unsigned shift = clock->shift % 64;
	uint64_t low = stamp & ((UINT64_C(1) << shift) - 1);

	if (!shares_clock(header, clock))
		return 0;
	if (!header->counts_cycles)
		return stamp;
	return clock->zero + (stamp >> shift) * clock->multiplier + (low * clock->multiplier >> shift);
}

bool sift_jitdump_began_at(struct sift_bytes dump, const struct sift_jit_clock *clock, uint64_t time)
{
	struct sift_cursor c = sift_cursor_over(dump, false);
	struct dump_header header;
	uint64_t began = take_header(&c, &header) ? sample_time(&header, clock, header.time) : 0;

	return began && time && sift_max(began, time) - sift_min(began, time) < HEADER_SLACK_NS;
}

/* Some function's lines begin with its first instruction, which gives away a writer that adds to them. */
static uint64_t line_bias(const struct dump_reader *reader)
{
	if (reader->least_line_offset == ELF_HEADER_SIZE ||
	    (reader->is_from_v8 && reader->least_line_offset > ELF_HEADER_SIZE))
		return ELF_HEADER_SIZE;
	return 0;
}

bool sift_jit_read_dump(struct sift_jit *jit, const struct sift_jit_clock *clock)
{
	struct sift_cursor c = sift_cursor_over(sift_contents_bytes(&jit->dump), false);
	struct dump_reader reader = { .jit = jit, .least_line_offset = UINT64_MAX };
	size_t first = jit->functions.len;
	struct dump_header header;
	bool ok = true;

	jit->lacks_dump = !take_header(&c, &header);
	if (jit->lacks_dump)
		return true;
	reader.is_from_v8 = header.padding == V8_PADDING;
	while (ok && c.left) {
		uint32_t type = sift_take_u32(&c), size = sift_take_u32(&c);
		uint64_t time = sample_time(&header, clock, sift_take_u64(&c));

		ok = take_record(&reader, type, sift_take_cursor(&c, (uint64_t)size - RECORD_HEADER_SIZE),
		                 time);
	}
	sift_map_free(&reader.by_code_index);
	jit->line_bias = line_bias(&reader);
	ok = ok && (shares_clock(&header, clock) || sift_jit_hide_reused(jit, first));
	sift_jit_sort(jit);
	return ok;
}

/* A table counts only if it is sound to its end, since one bad path puts all after it out of step. */
void sift_jit_source(const struct sift_jit *jit, const struct sift_jit_function *function, uint64_t address,
                     struct sift_source *source)
{
	struct sift_cursor c = function->body ? function->body->lines : (struct sift_cursor){ 0 };
	struct sift_source found = *source;
	const char *path = NULL;
	bool is_past = false;

	for (uint64_t count = sift_take_u64(&c); count; count--) {
		struct line_entry entry = take_line_entry(&c, function->body->path);
		uint64_t offset = entry.address - function->body->first_start - jit->line_bias;

		if (c.overrun || offset > function->size)
			return;
		/* This stands for the path of the entry before. */
		if (!sift_text_is(entry.path, "\xff"))
			path = entry.path.at;
		is_past |= offset > address - function->start;
		if (!is_past) {
			found.path = path;
			found.line = entry.line;
		}
	}
	if (c.left < sizeof(uint64_t))
		*source = found;
}
