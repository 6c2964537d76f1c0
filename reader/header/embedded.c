#include "reader/header/embedded.h"

#include "reader/base/notes.h"
#include "reader/base/text.h"
#include "reader/header/protobuf.h"

static enum sift_embedded_terms simpleperf_terms(uint64_t type)
{
	/* The kernel, a module, an ELF file, a dex file, and a perf-PID.map. */
	static const uint8_t terms[] = { SIFT_EMBEDDED_KERNEL, SIFT_EMBEDDED_MODULE, SIFT_EMBEDDED_ELF,
		                         SIFT_EMBEDDED_OFFSETS, SIFT_EMBEDDED_ADDRESSES };

	return type < SIFT_COUNT(terms) ? terms[type] : SIFT_EMBEDDED_UNKNOWN;
}

static const char *keep_text(struct sift_embedded *embedded, struct sift_text text)
{
	const char *kept = sift_arena_text(&embedded->arena, text);

	embedded->failed |= !kept;
	return kept ? kept : "";
}

static void add_symbol(struct sift_embedded *embedded, struct sift_embedded_table *table, uint64_t start,
                       uint64_t size, struct sift_text name)
{
	struct sift_embedded_symbol symbol = { start, size, keep_text(embedded, name) };

	embedded->failed |= !sift_vec_push(&table->symbols, symbol);
}

/* Takes over the symbols of @draft, or frees them. NULL if it is not kept. */
static struct sift_embedded_table *add_table(struct sift_embedded *embedded,
                                             struct sift_embedded_table *draft, bool is_whole)
{
	struct sift_embedded_table *table = is_whole ? sift_arena_new(&embedded->arena, *table) : NULL;
	const struct sift_embedded_table *same_path;

	if (!table || !sift_vec_push(&embedded->tables, table)) {
		embedded->failed |= is_whole;
		sift_vec_free(&draft->symbols);
		return NULL;
	}
	*table = *draft;
	same_path = sift_embedded_find(embedded, sift_text_of(table->path));
	if (same_path && same_path->symbols.len)
		return table;
	if (table->terms == SIFT_EMBEDDED_KERNEL && sift_starts_with(table->path, "[kernel"))
		embedded->kernel = table;
	embedded->failed |=
		!sift_map_put(&embedded->by_path, sift_hash_bytes(table->path, strlen(table->path)), table);
	return table;
}

const struct sift_embedded_table *sift_embedded_find(const struct sift_embedded *embedded,
                                                     struct sift_text path)
{
	const struct sift_embedded_table *table;

	if (!embedded->tables.len)
		return NULL;
	table = sift_map_get(&embedded->by_path, sift_hash_bytes(path.at, path.len));
	return table && sift_text_is(path, table->path) ? table : NULL;
}

/* An entry of simpleperf's FILE feature. */
static void take_file(struct sift_embedded *embedded, struct sift_embedded_table *table,
                      struct sift_cursor *c)
{
	table->path = keep_text(embedded, sift_take_string(c));
	table->terms = simpleperf_terms(sift_take_u32(c));
	table->code_address = sift_take_u64(c);
	for (uint32_t count = sift_take_u32(c); count && !c->overrun; count--) {
		uint64_t start = sift_take_u64(c), size = sift_take_u32(c);

		add_symbol(embedded, table, start, size, sift_take_string(c));
	}
	if (table->terms == SIFT_EMBEDDED_ELF || table->terms == SIFT_EMBEDDED_MODULE)
		table->code_offset = c->left ? sift_take_u64(c) : SIFT_NO_CODE_OFFSET;
}

static void take_file2_symbol(struct sift_embedded *embedded, struct sift_embedded_table *table,
                              struct sift_cursor *c)
{
	enum {
		START = 1,
		SIZE,
		NAME
	};
	struct sift_text name = sift_text_of("");
	struct sift_protobuf_field field;
	uint64_t start = 0, size = 0;

	while (sift_protobuf_next(c, &field)) {
		if (field.number == START)
			start = field.value;
		else if (field.number == SIZE)
			size = field.value;
		else if (field.number == NAME)
			name = sift_text_in(field.bytes);
	}
	add_symbol(embedded, table, start, size, name);
}

/* An entry of simpleperf's FILE2 feature, in which a field that is 0 is left out. */
static void take_file2(struct sift_embedded *embedded, struct sift_embedded_table *table,
                       struct sift_cursor *c)
{
	enum {
		PATH = 1,
		TYPE,
		CODE_ADDRESS,
		SYMBOL,
		DEX_FILE,
		ELF_FILE,
		MODULE
	};
	const uint64_t code_offset = 1; /* within the last two */
	struct sift_protobuf_field field;

	table->terms = simpleperf_terms(0);
	while (sift_protobuf_next(c, &field)) {
		struct sift_cursor inner = sift_cursor_over(field.bytes, false);

		switch (field.number) {
		case PATH:
			table->path = keep_text(embedded, sift_text_in(field.bytes));
			break;
		case TYPE:
			table->terms = simpleperf_terms(field.value);
			break;
		case CODE_ADDRESS:
			table->code_address = field.value;
			break;
		case SYMBOL:
			take_file2_symbol(embedded, table, &inner);
			break;
		case ELF_FILE:
		case MODULE:
			while (sift_protobuf_next(&inner, &field))
				if (field.number == code_offset)
					table->code_offset = field.value;
			break;
		default:
			break;
		}
		c->overrun |= inner.overrun;
	}
}

static void take_simpleperf_files(struct sift_embedded *embedded, uint64_t id, struct sift_cursor *c)
{
	while (c->left && !c->overrun) {
		struct sift_cursor entry = sift_take_cursor(c, sift_take_u32(c));
		struct sift_embedded_table table = { .path = "" };

		if (id == SIFT_FEATURE_SIMPLEPERF_FILE)
			take_file(embedded, &table, &entry);
		else
			take_file2(embedded, &table, &entry);
		c->overrun |= entry.overrun;
		add_table(embedded, &table, !c->overrun);
	}
}

/* hiperf has put a new type before ELF's, so that 2 and 3 both occur for it. */
static enum sift_embedded_terms hiperf_terms(uint32_t type, uint64_t code_address)
{
	enum {
		KERNEL,
		MODULE,
		OLD_ELF,
		ELF,
		HAP = 6,
		CANGJIE,
		JSVM,
		ARKWEB
	};

	switch (type) {
	case KERNEL:
		return SIFT_EMBEDDED_KERNEL;
	case MODULE:
		return SIFT_EMBEDDED_MODULE;
	case OLD_ELF:
	case ELF:
	case CANGJIE:
		return code_address == UINT64_MAX ? SIFT_EMBEDDED_UNKNOWN : SIFT_EMBEDDED_ELF;
	case HAP:
	case JSVM:
	case ARKWEB:
		return SIFT_EMBEDDED_ADDRESSES;
	default:
		return SIFT_EMBEDDED_UNKNOWN;
	}
}

static struct sift_text take_sized_text(struct sift_cursor *c)
{
	return sift_take_text(c, sift_take_u32(c));
}

/* Empty unless @hex is all pairs of digits. */
static struct sift_bytes keep_build_id(struct sift_embedded *embedded, struct sift_text hex)
{
	size_t len = sift_min(hex.len / 2, SIFT_BUILD_ID_SIZE);
	uint8_t bytes[SIFT_BUILD_ID_SIZE];

	for (size_t i = 0; i < len; i++) {
		uint64_t value;

		if (!sift_text_is_number(sift_text_take(&hex, 2), 16, &value))
			return (struct sift_bytes){ 0 };
		bytes[i] = value;
	}
	return (struct sift_bytes){
		(const uint8_t *)keep_text(embedded, (struct sift_text){ (char *)bytes, len }), len
	};
}

static void take_hiperf_file(struct sift_embedded *embedded, struct sift_cursor *c)
{
	struct sift_embedded_table table = { .path = keep_text(embedded, take_sized_text(c)) };
	uint32_t type = sift_take_u32(c);

	table.code_address = sift_take_u64(c);
	table.code_offset = sift_take_u64(c);
	table.terms = hiperf_terms(type, table.code_address);
	if (table.terms == SIFT_EMBEDDED_MODULE)
		table.code_address = table.code_offset = 0;
	table.build_id = keep_build_id(embedded, take_sized_text(c));
	for (uint32_t count = sift_take_u32(c); count && !c->overrun; count--) {
		uint64_t start = sift_take_u64(c), size = sift_take_u32(c);

		/* A script's function is listed once for each address that was hit. */
		if (table.terms == SIFT_EMBEDDED_ADDRESSES && !size)
			size = 1;
		add_symbol(embedded, &table, start, size, take_sized_text(c));
	}
	add_table(embedded, &table, !c->overrun);
}

void sift_embedded_add_feature(struct sift_embedded *embedded, uint64_t id, struct sift_cursor *c)
{
	if (id == SIFT_FEATURE_SIMPLEPERF_FILE || id == SIFT_FEATURE_SIMPLEPERF_FILE2)
		take_simpleperf_files(embedded, id, c);
	if (id == SIFT_FEATURE_HIPERF_SYMBOLS)
		for (uint32_t count = sift_take_u32(c); count && !c->overrun; count--)
			take_hiperf_file(embedded, c);
}

static void take_dso_record(struct sift_embedded *embedded, struct sift_cursor *c)
{
	struct sift_embedded_table draft = { .terms = simpleperf_terms(sift_take_u64(c)),
		                             .code_offset = SIFT_NO_CODE_OFFSET };
	uint64_t id = sift_take_u64(c);
	struct sift_embedded_table *table;

	if (!sift_dso_record_is_short(*c))
		draft.code_address = sift_take_u64(c);
	else if (draft.terms == SIFT_EMBEDDED_ELF)
		draft.terms = SIFT_EMBEDDED_UNKNOWN; /* nothing says where its code begins */
	draft.path = keep_text(embedded, sift_take_text(c, c->left));
	table = add_table(embedded, &draft, !c->overrun);
	embedded->failed |= table && !sift_map_put(&embedded->by_id, id, table);
}

static void take_symbol_record(struct sift_embedded *embedded, struct sift_cursor *c)
{
	uint64_t start = sift_take_u64(c), size = sift_take_u64(c);
	struct sift_embedded_table *table = sift_map_get(&embedded->by_id, sift_take_u64(c));

	if (table && !c->overrun)
		add_symbol(embedded, table, start, size, sift_take_text(c, c->left));
}

static void take_kallsyms_record(struct sift_embedded *embedded, struct sift_cursor *c)
{
	const char *kept = keep_text(embedded, take_sized_text(c));

	embedded->kallsyms = (struct sift_bytes){ (const uint8_t *)kept, strlen(kept) };
}

void sift_embedded_add_record(struct sift_embedded *embedded, uint32_t type, struct sift_cursor *body)
{
	if (type == SIFT_RECORD_SIMPLEPERF_DSO)
		take_dso_record(embedded, body);
	else if (type == SIFT_RECORD_SIMPLEPERF_SYMBOL)
		take_symbol_record(embedded, body);
	else
		take_kallsyms_record(embedded, body);
}

void sift_embedded_free(struct sift_embedded *embedded)
{
	sift_vec_each(table, &embedded->tables)
		sift_vec_free(&(*table)->symbols);
	sift_vec_free(&embedded->tables);
	sift_map_free(&embedded->by_path);
	sift_map_free(&embedded->by_id);
	sift_arena_free(&embedded->arena);
}
