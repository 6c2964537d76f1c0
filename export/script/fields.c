#include "export/script/fields.h"

#include "decode/unwind/stack.h"
#include "reader/base/nearest.h"

static const struct {
	const char *name;
	uint64_t needs;   /* any of these bits of the sample_type */
	const char *flag; /* that records it; a whole command if only perf has it */
} known[SIFT_F_COUNT] = {
	[SIFT_F_COMM] = { "comm", 0, NULL },
	[SIFT_F_PID] = { "pid", SIFT_SAMPLE_TID, NULL },
	[SIFT_F_TID] = { "tid", SIFT_SAMPLE_TID, NULL },
	[SIFT_F_CPU] = { "cpu", SIFT_SAMPLE_CPU, "--sample-cpu" },
	[SIFT_F_TOD] = { "tod", SIFT_SAMPLE_TIME, "`perf record -T`" },
	[SIFT_F_TIME] = { "time", SIFT_SAMPLE_TIME, "`perf record -T`" },
	[SIFT_F_PERIOD] = { "period", 0, NULL },
	[SIFT_F_EVENT] = { "event", 0, NULL },
	[SIFT_F_FLAGS] = { "flags", 0, NULL },
	[SIFT_F_CALLINDENT] = { "callindent", 0, NULL },
	[SIFT_F_TRACE] = { "trace", 0, NULL },
	[SIFT_F_SYNTH] = { "synth", 0, NULL },
	[SIFT_F_ADDR] = { "addr", SIFT_SAMPLE_ADDR, "-d" },
	[SIFT_F_DATA_SRC] = { "data_src", SIFT_SAMPLE_DATA_SRC, "-d" },
	[SIFT_F_WEIGHT] = { "weight", SIFT_SAMPLE_WEIGHT | SIFT_SAMPLE_WEIGHT_STRUCT, "`perf record -W`" },
	[SIFT_F_INS_LAT] = { "ins_lat", SIFT_SAMPLE_WEIGHT_STRUCT, "`perf record -W`" },
	[SIFT_F_RETIRE_LAT] = { "retire_lat", SIFT_SAMPLE_WEIGHT_STRUCT, "`perf record -W`" },
	[SIFT_F_CGROUP] = { "cgroup", SIFT_SAMPLE_CGROUP, "--all-cgroups" },
	[SIFT_F_IP] = { "ip", SIFT_SAMPLE_IP, NULL },
	[SIFT_F_SYM] = { "sym", 0, NULL },
	[SIFT_F_SYMOFF] = { "symoff", 0, NULL },
	[SIFT_F_DSO] = { "dso", 0, NULL },
	[SIFT_F_SRCLINE] = { "srcline", 0, NULL },
	[SIFT_F_IREGS] = { "iregs", SIFT_SAMPLE_REGS_INTR, "`perf record -I`" },
	[SIFT_F_UREGS] = { "uregs", SIFT_SAMPLE_REGS_USER, "`perf record --user-regs`" },
	[SIFT_F_BRSTACK] = { "brstack", 0, NULL },
	[SIFT_F_BRSTACKSYM] = { "brstacksym", 0, NULL },
	[SIFT_F_BPF_OUTPUT] = { "bpf-output", 0, NULL },
	[SIFT_F_INSNLEN] = { "insnlen", 0, NULL },
	[SIFT_F_INSN] = { "insn", 0, NULL },
	[SIFT_F_PHYS_ADDR] = { "phys_addr", SIFT_SAMPLE_PHYS_ADDR, "`perf record --phys-data`" },
	[SIFT_F_DATA_PAGE_SIZE] = { "data_page_size", SIFT_SAMPLE_DATA_PAGE_SIZE,
	                            "`perf record --data-page-size`" },
	[SIFT_F_CODE_PAGE_SIZE] = { "code_page_size", SIFT_SAMPLE_CODE_PAGE_SIZE,
	                            "`perf record --code-page-size`" },
	[SIFT_F_IPC] = { "ipc", 0, NULL },
};

static const char *const type_prefixes[SIFT_SCRIPT_TYPES] = {
	[SIFT_TYPE_HARDWARE] = "hw", [SIFT_TYPE_SOFTWARE] = "sw",      [SIFT_TYPE_TRACEPOINT] = "trace",
	[SIFT_TYPE_RAW] = "raw",     [SIFT_TYPE_BREAKPOINT] = "break", [SIFT_TYPE_OF_SYNTH] = "synth",
};

#define LEAD (SIFT_F(COMM) | SIFT_F(TID) | SIFT_F(CPU) | SIFT_F(TIME) | SIFT_F(EVENT))
#define PLACE (SIFT_F(IP) | SIFT_F(SYM) | SIFT_F(SYMOFF) | SIFT_F(DSO))
#define MEMORY                                                                                     \
	(SIFT_F(ADDR) | SIFT_F(DATA_SRC) | SIFT_F(WEIGHT) | SIFT_F(INS_LAT) | SIFT_F(RETIRE_LAT) | \
	 SIFT_F(PHYS_ADDR) | SIFT_F(DATA_PAGE_SIZE) | SIFT_F(CODE_PAGE_SIZE))

struct sift_fields sift_fields_default(bool for_table)
{
	struct sift_fields fields = { 0 };

	for (size_t type = 0; type < SIFT_SCRIPT_TYPES; type++)
		fields.types[type].chosen =
			LEAD | PLACE | SIFT_F(PERIOD) | (for_table ? SIFT_F(PID) | SIFT_F(TRACE) : 0);
	fields.types[SIFT_TYPE_OF_SYNTH].chosen |= SIFT_F(SYNTH);
	if (!for_table) {
		fields.types[SIFT_TYPE_OF_SYNTH].chosen &= ~SIFT_F(PERIOD);
		fields.types[SIFT_TYPE_SOFTWARE].chosen |= SIFT_F(BPF_OUTPUT);
		fields.types[SIFT_TYPE_TRACEPOINT].chosen = LEAD | SIFT_F(TRACE);
		fields.types[SIFT_TYPE_RAW].chosen |= MEMORY;
	}
	return fields;
}

static int find_field(struct sift_text name, struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = name };

	for (int field = 0; field < SIFT_F_COUNT; field++) {
		if (sift_text_is(name, known[field].name))
			return field;
		sift_nearest_offer(&nearest, known[field].name);
	}
	sift_error_set(err, SIFT_USAGE, "--fields has no field '%.*s'", SIFT_TEXT_ARGS(name));
	if (!sift_nearest_suggest(&nearest, "", err))
		for (int field = 0; field < SIFT_F_COUNT; field++)
			sift_error_append(err, "%s%s", field ? ", " : "; it takes ", known[field].name);
	return -1;
}

/* A list either names all the fields, or adds and removes some. */
static int apply_list(struct sift_type_fields *type, struct sift_text list, struct sift_error *err)
{
	bool edits = list.len && (*list.at == '+' || *list.at == '-');

	if (!edits)
		*type = (struct sift_type_fields){ 0 };
	type->changed = true;
	while (list.len) {
		struct sift_text name = sift_text_trim(sift_text_split(&list, ','));
		bool removes = sift_text_skip(&name, "-"), signed_ = removes || sift_text_skip(&name, "+");
		int field = find_field(name, err);
		uint64_t bit;

		if (field < 0)
			return -1;
		if (signed_ != edits)
			return sift_fail(
				err, SIFT_USAGE,
				"--fields takes a + or - before every field of a list, or before none");
		bit = UINT64_C(1) << field;
		type->chosen = removes ? type->chosen & ~bit : type->chosen | bit;
		type->demanded = removes ? type->demanded & ~bit : type->demanded | bit;
	}
	return 0;
}

int sift_fields_parse(struct sift_fields *fields, struct sift_text list, struct sift_error *err)
{
	if (sift_text_contains(list, ":")) {
		struct sift_text prefix = sift_text_split(&list, ':');

		for (size_t type = 0; type < SIFT_SCRIPT_TYPES; type++)
			if (type_prefixes[type] && sift_text_is(prefix, type_prefixes[type]))
				return apply_list(&fields->types[type], list, err);
		return sift_fail(
			err, SIFT_USAGE,
			"--fields has no type of event '%.*s'; it takes hw, sw, trace, raw, break or synth",
			SIFT_TEXT_ARGS(prefix));
	}
	if (!list.len)
		return sift_fail(err, SIFT_USAGE, "--fields needs at least one field");
	for (size_t type = 0; type < SIFT_SCRIPT_TYPES; type++)
		if (apply_list(&fields->types[type], list, err) < 0)
			return -1;
	return 0;
}

static size_t type_of(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_SYNTH ? SIFT_TYPE_OF_SYNTH : sift_min(attr->type, SIFT_TYPE_OTHER);
}

/* NULL if there is none that has samples. */
static const struct sift_attr *first_of_type(const struct sift_header *header, size_t type)
{
	sift_vec_each(attr, &header->attrs)
		if (type_of(*attr) == type && !sift_attr_is_dummy(*attr))
			return *attr;
	return NULL;
}

static uint64_t unrecorded(const struct sift_attr *attr)
{
	uint64_t missing = 0;

	for (int field = 0; attr && field < SIFT_F_COUNT; field++)
		if (known[field].needs && !(known[field].needs & attr->sample_type))
			missing |= UINT64_C(1) << field;
	return missing;
}

int sift_fields_check(const struct sift_fields *fields, const struct sift_header *header,
                      struct sift_error *err)
{
	int64_t offset_ns;

	for (size_t type = 0; type < SIFT_SCRIPT_TYPES; type++)
		if (fields->types[type].demanded & SIFT_F(TOD) &&
		    !sift_header_clock_offset(header, &offset_ns))
			return sift_fail(
				err, SIFT_WRONG_INPUT,
				"%s has no clock data, so its times of day are unknown; leave tod out of -F, "
				"or record with -k CLOCK_MONOTONIC",
				header->name);
	/* Samples that are made from a hardware trace can have more than was recorded. */
	if (header->aux.present)
		return 0;
	for (size_t type = 0; type < SIFT_SCRIPT_TYPES; type++) {
		const struct sift_attr *attr = first_of_type(header, type);
		uint64_t missing = fields->types[type].demanded & unrecorded(attr);
		int field;

		if (!missing)
			continue;
		field = __builtin_ctzll(missing);
		sift_error_set(err, SIFT_WRONG_INPUT, "the %s samples in %s have no %s; leave it out of -F",
		               attr->name, header->name, known[field].name);
		if (known[field].flag)
			sift_error_append(err, ", or record with %s", known[field].flag);
		return -1;
	}
	return 0;
}

static bool is_tracepoint_with_stacks(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_TRACEPOINT && sift_attr_has_stacks(attr);
}

/* Leaves out the fields that belong to other kinds of event. */
static uint64_t suited(uint64_t chosen, const struct sift_attr *attr)
{
	if (attr->type != SIFT_TYPE_TRACEPOINT)
		chosen &= ~SIFT_F(TRACE);
	if (attr->type != SIFT_TYPE_SYNTH)
		chosen &= ~SIFT_F(SYNTH);
	if (!sift_attr_is_of_branches(attr))
		chosen &= ~SIFT_F(CALLINDENT);
	if (attr->type != SIFT_TYPE_SOFTWARE || attr->config != SIFT_SOFTWARE_BPF_OUTPUT || attr->is_off_cpu)
		chosen &= ~SIFT_F(BPF_OUTPUT);
	return chosen;
}

uint64_t sift_fields_chosen(const struct sift_fields *fields, const struct sift_attr *attr)
{
	const struct sift_type_fields *type = &fields->types[type_of(attr)];

	/* A branch is nothing without its target. */
	return type->chosen | (sift_attr_is_of_branches(attr) && !type->changed ? SIFT_F(ADDR) : 0);
}

uint64_t sift_fields_of_lines(const struct sift_fields *fields, const struct sift_header *header,
                              const struct sift_attr *attr)
{
	const struct sift_type_fields *type = &fields->types[type_of(attr)];
	uint64_t chosen = sift_fields_chosen(fields, attr);
	uint64_t missing = unrecorded(first_of_type(header, type_of(attr)));

	if (sift_attr_is_of_branches(attr))
		missing &= unrecorded(attr) | ~SIFT_F(ADDR);
	if (attr->type == SIFT_TYPE_TRACEPOINT && !type->changed && !fields->hide_stacks &&
	    sift_header_any_event(header, is_tracepoint_with_stacks))
		chosen |= PLACE;
	return suited(chosen, attr) & (type->demanded | ~missing);
}

uint64_t sift_fields_of_rows(const struct sift_fields *fields, const struct sift_attr *attr)
{
	return suited(sift_fields_chosen(fields, attr), attr) & ~unrecorded(attr);
}
