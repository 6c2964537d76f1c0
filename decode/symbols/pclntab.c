#include "decode/symbols/pclntab.h"

#include "decode/symbols/contents.h"
#include "reader/base/text.h"
#include "reader/base/varint.h"

/* These are PCDATA_InlTreeIndex, FUNCDATA_InlTree and the FuncFlags of Go's internal/abi. */
#define INLINED_VALUES 2
#define INLINED_DATA 3
#define FLAG_TOP_FRAME 1
#define FLAG_SP_WRITE 2

/* How many functions must bear out a guess at `data`. */
#define MOST_CONFIRMATIONS 32

static struct sift_cursor cursor_at(const struct sift_pclntab *table, struct sift_bytes bytes,
                                    uint64_t offset)
{
	return sift_cursor_over(sift_bytes_from(bytes, offset), table->swap);
}

/* The size of a function's address, and of the offset of its entry. */
static size_t field_size(const struct sift_pclntab *table)
{
	return table->version == 16 ? table->pointer_size : 4;
}

/* 0 for a layout that is not known. */
static uint8_t version_of(uint32_t magic)
{
	switch (magic) {
	case 0xfffffffa:
		return 16;
	case 0xfffffff0:
		return 18;
	case 0xfffffff1:
		return 20;
	default:
		return 0;
	}
}

bool sift_pclntab_parse(struct sift_pclntab *table, struct sift_bytes bytes, bool swap)
{
	struct sift_bytes *parts[] = { &table->names, &table->unit_files, &table->files, &table->values,
		                       &table->functions };
	struct sift_cursor c = sift_cursor_over(bytes, swap);
	uint32_t magic = sift_take_u32(&c);
	uint64_t count, start;

	*table = (struct sift_pclntab){ .swap = swap };
	table->version = version_of(magic);
	if (!table->version || sift_take_u16(&c))
		return false;
	table->quantum = sift_take_u8(&c);
	table->pointer_size = sift_take_u8(&c);
	if (!table->quantum || (table->pointer_size != 4 && table->pointer_size != 8))
		return false;
	count = sift_take_uint(&c, table->pointer_size);
	/* The number of files; and `text`, which not every release fills in. */
	sift_take_array(&c, table->version == 16 ? 1 : 2, table->pointer_size);
	start = sift_take_uint(&c, table->pointer_size);
	for (size_t i = 0; i < SIFT_COUNT(parts); i++) {
		uint64_t end =
			i + 1 < SIFT_COUNT(parts) ? sift_take_uint(&c, table->pointer_size) : bytes.len;

		if (c.overrun || start > end || end > bytes.len)
			return false;
		*parts[i] = (struct sift_bytes){ bytes.at + start, end - start };
		start = end;
	}
	table->count = count;
	return count && count < UINT32_MAX && (2 * count + 1) * field_size(table) <= table->functions.len;
}

static uint64_t field_at(const struct sift_pclntab *table, uint64_t index)
{
	return sift_load_uint(table->functions.at + index * field_size(table), field_size(table),
	                      table->swap);
}

uint64_t sift_pclntab_start(const struct sift_pclntab *table, uint32_t index)
{
	return table->text + field_at(table, 2 * (uint64_t)index);
}

/* NULL unless one starts there. */
static const char *string_at(struct sift_bytes strings, uint64_t offset)
{
	if (offset >= strings.len || !strings.at[offset] || (offset && strings.at[offset - 1]) ||
	    !memchr(strings.at + offset, 0, strings.len - offset))
		return NULL;
	return (const char *)strings.at + offset;
}

/* A table of values is a list of steps: a change of the value, and the length of code that has it. */
struct run {
	uint64_t end; /* from the function's start */
	int32_t value;
};

/* The run that covers @offset; or else the last, with a value of -1. */
static struct run run_at(const struct sift_pclntab *table, uint32_t values, uint64_t offset)
{
	struct sift_cursor c = cursor_at(table, table->values, values);
	uint32_t value = UINT32_MAX;
	uint64_t end = 0;

	for (bool first = true; values; first = false) {
		uint32_t change = sift_take_varint(&c), len = sift_take_varint(&c);

		if (c.overrun || (!change && !first))
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)len * table->quantum;
		if (offset < end)
			return (struct run){ end, (int32_t)value };
	}
	return (struct run){ end, -1 };
}

static bool is_among(const char *name, const char *list)
{
	struct sift_text rest = sift_text_of(list), wanted = sift_text_of(name);

	if (!sift_text_skip(&wanted, "runtime."))
		return false;
	while (rest.len)
		if (sift_text_equal(sift_text_split(&rest, ' '), wanted))
			return true;
	return false;
}

/* Go 1.16 has no flags, and shares its layout with 1.17. */
static unsigned flags_by_name(const char *name)
{
	if (is_among(name, "goexit mstart rt0_go"))
		return FLAG_TOP_FRAME;
	return is_among(name, "asmcgocall callCgoMmap callCgoMunmap callCgoSigaction cgocallback clone gogo "
	                      "jmpdefer mcall morestack nanotime1 sigfwd systemstack walltime1")
	               ? FLAG_SP_WRITE
	               : 0;
}

/* @c is at the offsets of a function's further tables of values, which those of its data follow. */
static void read_inlining(const struct sift_pclntab *table, struct sift_cursor c, uint32_t value_count,
                          uint8_t data_count, struct sift_go_function *function)
{
	struct sift_bytes values = sift_take_array(&c, value_count, 4);
	uint64_t calls;

	if (table->version == 16)
		sift_take(&c, (table->functions.len - c.left) % table->pointer_size);
	sift_take_array(&c, INLINED_DATA, field_size(table));
	calls = sift_take_uint(&c, field_size(table));
	if (c.overrun || value_count <= INLINED_VALUES || data_count <= INLINED_DATA ||
	    calls == (table->version == 16 ? 0 : UINT32_MAX))
		return;
	function->inlined = sift_load_u32(values.at + sizeof(uint32_t) * INLINED_VALUES, c.swap);
	function->calls = calls - table->data_address;
}

bool sift_pclntab_function(const struct sift_pclntab *table, uint32_t index,
                           struct sift_go_function *function)
{
	struct sift_cursor c;
	uint32_t value_count;
	unsigned flags;
	uint8_t data_count;

	if (index >= table->count)
		return false;
	c = cursor_at(table, table->functions, field_at(table, 2 * (uint64_t)index + 1));
	*function = (struct sift_go_function){ .start = table->text + sift_take_uint(&c, field_size(table)),
		                               .end = sift_pclntab_start(table, index + 1),
		                               .calls = UINT64_MAX };
	function->name = string_at(table->names, sift_take_u32(&c));
	sift_take(&c, 8); /* the size of its arguments, and where it runs deferred calls */
	function->frame_sizes = sift_take_u32(&c);
	function->files = sift_take_u32(&c);
	function->lines = sift_take_u32(&c);
	value_count = sift_take_u32(&c);
	function->first_file = sift_take_u32(&c);
	sift_take(&c, table->version >= 20 ? 5 : 1); /* its first line; and an id, whose meaning varies */
	flags = sift_take_u8(&c);
	sift_take_u8(&c);
	data_count = sift_take_u8(&c);
	if (c.overrun || !function->name || function->start != sift_pclntab_start(table, index) ||
	    function->start >= function->end)
		return false;
	if (table->version == 16)
		flags |= flags_by_name(function->name);
	function->is_outermost = flags & FLAG_TOP_FRAME;
	function->switches_stacks = flags & FLAG_SP_WRITE;
	/* Padding, or C code, may lie before the next. */
	if (function->frame_sizes)
		function->end =
			function->start + sift_min(function->end - function->start,
		                                   run_at(table, function->frame_sizes, UINT64_MAX).end);
	read_inlining(table, c, value_count, data_count, function);
	return true;
}

bool sift_pclntab_find(const struct sift_pclntab *table, uint64_t address, struct sift_go_function *function)
{
	uint32_t low = 0, high = table->count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (sift_pclntab_start(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return sift_pclntab_function(table, low, function) && address >= function->start &&
	       address < function->end;
}

int32_t sift_pclntab_frame_size(const struct sift_pclntab *table, const struct sift_go_function *function,
                                uint64_t address)
{
	return run_at(table, function->frame_sizes, address - function->start).value;
}

/* Fills in `inlined` and `call` for the call at @index. An outer call comes earlier in the list. */
static bool read_call(const struct sift_pclntab *table, const struct sift_go_function *function,
                      int32_t index, struct sift_go_line *line)
{
	struct sift_cursor c = cursor_at(table, table->data, function->calls);
	uint32_t offset;

	sift_take_array(&c, index, table->version >= 20 ? 16 : 20);
	sift_take(&c, table->version >= 20 ? 4 : 12);
	line->inlined = string_at(table->names, sift_take_u32(&c));
	offset = sift_take_u32(&c);
	line->call = function->start + offset;
	return !c.overrun && line->inlined && offset < function->end - function->start &&
	       run_at(table, function->inlined, offset).value < index;
}

struct sift_go_line sift_pclntab_line(const struct sift_pclntab *table,
                                      const struct sift_go_function *function, uint64_t address)
{
	uint64_t offset = address - function->start;
	int32_t file = run_at(table, function->files, offset).value,
		number = run_at(table, function->lines, offset).value;
	int32_t call = run_at(table, function->inlined, offset).value;
	struct sift_cursor c =
		cursor_at(table, table->unit_files, 4 * ((uint64_t)function->first_file + (uint32_t)file));
	const char *path = string_at(table->files, sift_take_u32(&c));
	struct sift_go_line line = { 0 };

	if (call >= 0 && !read_call(table, function, call, &line))
		return (struct sift_go_line){ 0 };
	if (!c.overrun && path && file >= 0 && number >= 0) {
		line.path = path;
		line.number = number;
	}
	return line;
}

bool sift_pclntab_data_fits(const struct sift_pclntab *table)
{
	struct sift_go_function function;
	struct sift_go_line line;
	unsigned confirmations = 0;

	for (uint32_t i = 0; i < table->count && confirmations < MOST_CONFIRMATIONS; i++) {
		if (!sift_pclntab_function(table, i, &function) || !function.inlined)
			continue;
		/* A call comes after its function's first instruction, which rules out a stretch of zeros. */
		if (!read_call(table, &function, 0, &line))
			return false;
		confirmations += line.call > function.start;
	}
	return confirmations;
}
