/* The encodings are those of Intel's manual, volume 2, and of its specifications of APX and AVX10. */
#include "decode/x86/x86_shape.h"

#include "reader/base/cursor.h"

/* The opcode maps, as VEX and EVEX number them. */
enum {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A,
	MAP_APX, /* integer instructions in EVEX form */
	MAP_MSR = 7,
};

struct parse {
	struct sift_cursor code;
	struct sift_x86_shape shape;
	uint8_t width;
	bool has_data_prefix, has_address_prefix, has_lock;
	uint8_t repeat, rex; /* the prefixes themselves; or 0 */
};

/* Returns the byte after them. */
static uint8_t take_prefixes(struct parse *p)
{
	for (;; p->shape.prefix_len++) {
		uint8_t byte = sift_take_u8(&p->code);

		if (p->width == 64 && byte >> 4 == 4) {
			p->rex = byte;
			continue;
		}
		if (byte == 0x66)
			p->has_data_prefix = true;
		else if (byte == 0x67)
			p->has_address_prefix = true;
		else if (byte == 0xf0)
			p->has_lock = true;
		else if (byte == 0xf2 || byte == 0xf3)
			p->repeat = byte;
		else if ((byte & 0xe7) != 0x26 && byte != 0x64 && byte != 0x65) /* not a segment */
			return byte;
		p->rex = 0; /* it counts only as the last */
	}
}

static size_t displacement_size(uint8_t mod, bool has_no_base, size_t full_size)
{
	if (mod == 1)
		return 1;
	return mod == 2 || has_no_base ? full_size : 0;
}

/* Takes a ModRM byte with its SIB and displacement, and returns it. The prefix has given the high bits. */
static uint8_t take_modrm(struct parse *p, uint8_t high_reg, uint8_t high_rm)
{
	uint8_t modrm = sift_take_u8(&p->code), mod = modrm >> 6, base = modrm & 7;

	p->shape.reg = high_reg | (modrm >> 3 & 7);
	if (mod == 3) {
		p->shape.rm = high_rm | base;
	} else if (p->width == (p->has_address_prefix ? 32 : 16)) {
		sift_take(&p->code, displacement_size(mod, base == 6, 2));
	} else {
		if (base == 4)
			base = sift_take_u8(&p->code) & 7;
		sift_take(&p->code, displacement_size(mod, base == 5, 4));
	}
	return modrm;
}

/* These opcodes keep the immediates that they have without EVEX. */
static size_t apx_immediate_size(uint8_t opcode, uint8_t modrm, size_t operand_size)
{
	bool is_test = (modrm >> 3 & 7) < 2;

	switch (opcode) {
	case 0x24: /* SHLD */
	case 0x2c: /* SHRD */
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 1;
	case 0x69:
	case 0x81:
		return operand_size;
	case 0xf6:
		return is_test ? 1 : 0;
	case 0xf7:
		return is_test ? operand_size : 0;
	default:
		return 0;
	}
}

static size_t immediate_size(uint8_t map, uint8_t opcode)
{
	if (map == MAP_0F)
		return (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
		       (opcode >= 0xc4 && opcode <= 0xc6);
	if (map == MAP_MSR)
		return 4;
	return map == MAP_0F3A;
}

/* The bit at @from of @byte, moved to @to. */
static uint8_t bit(uint8_t byte, unsigned from, unsigned to)
{
	return (byte >> from & 1) << to;
}

/* Outside 64-bit mode the same bytes also start LES, LDS and BOUND, which never have a register operand. */
static bool starts_vector(const struct parse *p, uint8_t payload)
{
	return (p->width == 64 || payload >> 6 == 3) && !p->has_data_prefix && !p->repeat && !p->has_lock &&
	       !p->rex;
}

/* Only the form with three bytes reaches the maps that get new opcodes. Its register bits are inverted. */
static enum sift_x86_form take_vex(struct parse *p)
{
	uint8_t first = sift_take_u8(&p->code), map = first & 0x1f, opcode;

	if (!starts_vector(p, first) || map <= MAP_0F || map == MAP_APX || map > MAP_MSR)
		return SIFT_X86_OLD;
	p->shape.vvvv = ~sift_take_u8(&p->code) >> 3 & 15;
	opcode = sift_take_u8(&p->code);
	take_modrm(p, bit(~first, 7, 3), bit(~first, 5, 3));
	sift_take(&p->code, immediate_size(map, opcode));
	return SIFT_X86_REGULAR;
}

static enum sift_x86_form take_evex(struct parse *p)
{
	uint8_t first = sift_take_u8(&p->code), map = first & 7, second, third, opcode, modrm;

	if (!starts_vector(p, first) || !map || (map == MAP_APX && p->width != 64))
		return SIFT_X86_OLD;
	second = sift_take_u8(&p->code);
	third = sift_take_u8(&p->code);
	opcode = sift_take_u8(&p->code);
	p->shape.vvvv = (~second >> 3 & 15) | bit(~third, 3, 4);
	modrm = take_modrm(p, bit(~first, 7, 3) | bit(~first, 4, 4), bit(~first, 5, 3) | bit(first, 3, 4));
	if (map != MAP_APX) {
		sift_take(&p->code, immediate_size(map, opcode));
		return SIFT_X86_REGULAR;
	}
	/* Operands have 16 bits if the prefix implies 0x66 and lacks W. */
	sift_take(&p->code, apx_immediate_size(opcode, modrm, (second & 0x83) == 1 ? 2 : 4));
	if (opcode == 0xff && modrm >> 3 == 0x1e)
		return SIFT_X86_PUSH2;
	return opcode == 0x8f && modrm >> 3 == 0x18 ? SIFT_X86_POP2 : SIFT_X86_REGULAR;
}

static enum sift_x86_form take_rex2(struct parse *p)
{
	uint8_t payload;

	if (p->width != 64 || p->rex)
		return SIFT_X86_OLD;
	payload = sift_take_u8(&p->code);
	/* It needs the first map, and no W. */
	if (sift_take_u8(&p->code) == 0xa1 && !(payload & 0x88)) {
		p->shape.target = sift_take_u64(&p->code);
		return SIFT_X86_JMPABS;
	}
	p->shape.reg = bit(payload, 6, 4);
	p->shape.rm = bit(payload, 4, 4);
	return SIFT_X86_REX2;
}

/* After 0x0f: the two maps with longer opcodes, and the groups that get new system instructions. */
static enum sift_x86_form take_escaped(struct parse *p)
{
	uint8_t opcode = sift_take_u8(&p->code), modrm;
	bool is_group =
		opcode <= 0x01 || opcode == 0xa6 || opcode == 0xa7 || opcode == 0xae || opcode == 0xc7;

	if (p->has_lock || (!is_group && opcode != 0x38 && opcode != 0x3a))
		return SIFT_X86_OLD;
	sift_take(&p->code, is_group ? 0 : 1);
	modrm = take_modrm(p, bit(p->rex, 2, 3), bit(p->rex, 0, 3));
	sift_take(&p->code, opcode == 0x3a ? 1 : 0);
	if (opcode == 0x01 && modrm == 0xca && p->repeat)
		return p->repeat == 0xf2 ? SIFT_X86_ERETS : SIFT_X86_ERETU;
	return SIFT_X86_REGULAR;
}

static enum sift_x86_form take_instruction(struct parse *p)
{
	switch (take_prefixes(p)) {
	case 0x0f:
		return take_escaped(p);
	case 0x62:
		return take_evex(p);
	case 0xc4:
		return take_vex(p);
	case 0xd5:
		return take_rex2(p);
	default:
		return SIFT_X86_OLD;
	}
}

struct sift_x86_shape sift_x86_shape_of(struct sift_bytes code, uint8_t width)
{
	size_t len = sift_min(code.len, SIFT_X86_LONGEST);
	struct parse p = {
		.code = sift_cursor_over((struct sift_bytes){ code.at, len }, SIFT_HOST_BIG_ENDIAN),
		.shape = { .reg = SIFT_X86_NO_REGISTER,
		           .rm = SIFT_X86_NO_REGISTER,
		           .vvvv = SIFT_X86_NO_REGISTER },
		.width = width,
	};

	p.shape.form = take_instruction(&p);
	p.shape.len = len - p.code.left;
	p.shape.is_cut = p.code.overrun;
	return p.shape;
}
