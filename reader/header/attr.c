#include "reader/header/attr.h"

#include <stdio.h>

/* The names of the bits of a mask, from bit 0, separated by spaces. */
static const char sample_type_bits[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
	"WEIGHT "
	"DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE "
	"WEIGHT_STRUCT";
static const char read_format_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_sample_type_bits[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL "
	"NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
/* All are one bit wide, except precise_ip. */
static const char flag_names[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm "
	"freq "
	"inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all exclude_host "
	"exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
	"context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke build_id "
	"inherit_thread remove_on_exec sigtrap defer_callchain defer_output";

#define FIELD(member, at, width, how, names)                                       \
	{                                                                          \
#member, offsetof(struct sift_attr, member), at, width, how, names \
	}

static const struct field {
	const char *name;
	size_t member;
	uint8_t offset, size;
	enum sift_kind kind;
	const char *bits;
} fields[] = {
	FIELD(type, 0, 4, SIFT_UINT, NULL),
	FIELD(size, 4, 4, SIFT_UINT, NULL),
	FIELD(config, 8, 8, SIFT_HEX, NULL),
	FIELD(sample_period, 16, 8, SIFT_UINT, NULL),
	FIELD(sample_type, 24, 8, SIFT_TEXT, sample_type_bits),
	FIELD(read_format, 32, 8, SIFT_TEXT, read_format_bits),
	FIELD(flags, 40, 8, SIFT_OBJECT, NULL),
	FIELD(wakeup_events, 48, 4, SIFT_UINT, NULL),
	FIELD(bp_type, 52, 4, SIFT_UINT, NULL),
	FIELD(config1, 56, 8, SIFT_HEX, NULL),
	FIELD(config2, 64, 8, SIFT_HEX, NULL),
	FIELD(branch_sample_type, 72, 8, SIFT_TEXT, branch_sample_type_bits),
	FIELD(sample_regs_user, 80, 8, SIFT_HEX, NULL),
	FIELD(sample_stack_user, 88, 4, SIFT_UINT, NULL),
	FIELD(clockid, 92, 4, SIFT_UINT, NULL),
	FIELD(sample_regs_intr, 96, 8, SIFT_HEX, NULL),
	FIELD(aux_watermark, 104, 4, SIFT_UINT, NULL),
	FIELD(sample_max_stack, 108, 2, SIFT_UINT, NULL),
	FIELD(aux_sample_size, 112, 4, SIFT_UINT, NULL),
	FIELD(aux_action, 116, 4, SIFT_HEX, NULL),
	FIELD(sig_data, 120, 8, SIFT_HEX, NULL),
	FIELD(config3, 128, 8, SIFT_HEX, NULL),
	FIELD(config4, 136, 8, SIFT_HEX, NULL),
};

static unsigned flag_width(unsigned bit)
{
	return bit == SIFT_ATTR_PRECISE_SHIFT ? 2 : 1;
}

/* The attr's bit field, from the layout of one kind of compiler to that of another. */
static uint64_t convert_flags(uint64_t word, bool from_big_endian, bool to_big_endian)
{
	uint64_t flags = 0;

	for (unsigned bit = 0; bit < 64; bit += flag_width(bit)) {
		unsigned shift = to_big_endian ? 64 - bit - flag_width(bit) : bit;

		flags |= sift_bit_field(word, bit, flag_width(bit), from_big_endian) << shift;
	}
	return flags;
}

/* If the event's records have @field, returns *@at and steps past it. */
static uint8_t place(uint64_t sample_type, uint64_t field, uint8_t *at)
{
	return sample_type & field ? (*at += 8) - 8 : 0;
}

static void lay_out_samples(struct sift_attr *attr)
{
	struct sift_stamp_layout *layout = &attr->in_sample;
	uint64_t type = attr->sample_type;
	uint8_t at = SIFT_RECORD_HEADER_SIZE, id;

	layout->id = place(type, SIFT_SAMPLE_IDENTIFIER, &at);
	attr->ip_at = place(type, SIFT_SAMPLE_IP, &at);
	layout->tid = place(type, SIFT_SAMPLE_TID, &at);
	layout->time = place(type, SIFT_SAMPLE_TIME, &at);
	attr->addr_at = place(type, SIFT_SAMPLE_ADDR, &at);
	id = place(type, SIFT_SAMPLE_ID, &at);
	layout->stream_id = place(type, SIFT_SAMPLE_STREAM_ID, &at);
	layout->cpu = place(type, SIFT_SAMPLE_CPU, &at);
	attr->period_at = place(type, SIFT_SAMPLE_PERIOD, &at);
	layout->id = layout->id ? layout->id : id;
	layout->size = at;
}

static void lay_out_trailers(struct sift_attr *attr)
{
	struct sift_stamp_layout *layout = &attr->in_trailer;
	uint64_t type = attr->flags & SIFT_ATTR_SAMPLE_ID_ALL ? attr->sample_type : 0;
	uint8_t back = 8, id;

	layout->id = place(type, SIFT_SAMPLE_IDENTIFIER, &back);
	layout->cpu = place(type, SIFT_SAMPLE_CPU, &back);
	layout->stream_id = place(type, SIFT_SAMPLE_STREAM_ID, &back);
	id = place(type, SIFT_SAMPLE_ID, &back);
	layout->time = place(type, SIFT_SAMPLE_TIME, &back);
	layout->tid = place(type, SIFT_SAMPLE_TID, &back);
	layout->id = layout->id ? layout->id : id;
	layout->size = back - 8;
}

void sift_attr_read(struct sift_attr *attr, struct sift_cursor c)
{
	*attr = (struct sift_attr){ .plain_type = UINT64_MAX };
	for (const struct field *field = fields; field < fields + SIFT_COUNT(fields); field++)
		if ((size_t)field->offset + field->size <= c.left)
			*(uint64_t *)((char *)attr + field->member) =
				sift_load_uint(c.at + field->offset, field->size, c.swap);
	attr->type = attr->type == SIFT_TYPE_BARE_TRACEPOINT ? SIFT_TYPE_TRACEPOINT : attr->type;
	attr->flags = convert_flags(attr->flags, c.swap != SIFT_HOST_BIG_ENDIAN, false);
	lay_out_samples(attr);
	lay_out_trailers(attr);
}

void sift_attr_write(const struct sift_attr *attr, uint8_t bytes[static SIFT_ATTR_MOST_SIZE], bool swap)
{
	bool big_endian = swap != SIFT_HOST_BIG_ENDIAN;
	struct sift_attr stored = *attr;

	stored.size = SIFT_ATTR_MOST_SIZE;
	stored.flags = convert_flags(attr->flags, false, big_endian);
	memset(bytes, 0, SIFT_ATTR_MOST_SIZE);
	for (const struct field *field = fields; field < fields + SIFT_COUNT(fields); field++) {
		uint64_t value = *(const uint64_t *)((const char *)&stored + field->member);

		for (unsigned i = 0; i < field->size; i++)
			bytes[field->offset + (big_endian ? field->size - 1 - i : i)] = value >> 8 * i;
	}
}

static const char *spell_mask(uint64_t mask, const char *bits, struct sift_tree *tree)
{
	struct sift_text names = sift_text_of(bits);
	char text[sizeof sample_type_bits + 64 * sizeof "|bit63"];
	size_t len = 0;

	for (unsigned bit = 0; bit < 64; bit++) {
		struct sift_text name = sift_text_split(&names, ' ');

		if (mask >> bit & 1)
			len += name.len ? sprintf(text + len, "|%.*s", SIFT_TEXT_ARGS(name))
			                : sprintf(text + len, "|bit%u", bit);
	}
	return sift_tree_keep(tree, (struct sift_text){ text + 1, len - 1 });
}

static void describe_flags(uint64_t flags, struct sift_tree *tree)
{
	struct sift_text names = sift_text_of(flag_names);

	for (unsigned bit = 0; names.len; bit += flag_width(bit)) {
		struct sift_text name = sift_text_split(&names, ' ');
		uint64_t value = sift_bit_field(flags, bit, flag_width(bit), false);

		if (value)
			sift_tree_add(tree, sift_tree_keep(tree, name), sift_uint(value));
	}
}

struct sift_value sift_attr_describe(const struct sift_attr *attr, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	for (const struct field *field = fields; field < fields + SIFT_COUNT(fields); field++) {
		uint64_t value = *(const uint64_t *)((const char *)attr + field->member);
		bool is_freq = attr->flags & SIFT_ATTR_FREQ &&
		               field->member == offsetof(struct sift_attr, sample_period);

		/* A type or a config of zero means something: hardware, and cycles. */
		if (!value && field->offset > 8)
			continue;
		if (field->kind == SIFT_OBJECT)
			describe_flags(value, tree);
		else if (field->kind == SIFT_TEXT)
			sift_tree_add(tree, field->name, sift_string(spell_mask(value, field->bits, tree)));
		else
			sift_tree_add(tree, is_freq ? "sample_freq" : field->name,
			              (struct sift_value){ .kind = field->kind, .u = value });
	}
	return sift_tree_object(tree, begin);
}

bool sift_attr_is_same_event(const struct sift_attr *a, const struct sift_attr *b)
{
	return !strcmp(a->name, b->name) ||
	       (a->type != SIFT_TYPE_TRACEPOINT && a->type == b->type && a->config == b->config &&
	        !((a->flags ^ b->flags) & (SIFT_ATTR_EXCLUDE_USER | SIFT_ATTR_EXCLUDE_KERNEL)));
}
