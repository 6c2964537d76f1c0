#include "decode/symbols/stub.h"

#include <elf.h>

#include "reader/base/cursor.h"

static bool skip(struct sift_cursor *code, const char *bytes)
{
	size_t len = strlen(bytes);

	return code->left >= len && !memcmp(code->at, bytes, len) && sift_take(code, len).len;
}

/* The low @bits of @value, as a signed number. */
static int64_t extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static bool read_x86_64(struct sift_cursor *code, uint64_t address, struct sift_stub_jump *jump)
{
	const uint8_t *start = code->at;

	skip(code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip(code, "\x41\xbb"))     /* mov $index, %r11d */
		sift_take_u32(code);
	skip(code, "\xf2"); /* bnd */
	/* jmp *slot(%rip); or, before a retpoline, mov slot(%rip), %r11 */
	if (!skip(code, "\xff\x25") && !skip(code, "\x4c\x8b\x1d"))
		return false;
	jump->slot = address + extend(sift_take_u32(code), 32);
	jump->slot += code->at - start;
	return true;
}

static bool read_i386(struct sift_cursor *code, struct sift_stub_jump *jump)
{
	skip(code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip(code, "\xb9"))         /* mov $index, %ecx */
		sift_take_u32(code);
	/* jmp *slot(%ebx) or jmp *slot; or, before a retpoline, push %eax and a mov of either to %eax */
	jump->is_from_base = skip(code, "\xff\xa3") || skip(code, "\x50\x8b\x83");
	if (!jump->is_from_base && !skip(code, "\xff\x25") && !skip(code, "\x50\xa1"))
		return false;
	jump->slot = sift_take_u32(code);
	return true;
}

static bool read_aarch64(struct sift_cursor *code, uint64_t address, struct sift_stub_jump *jump)
{
	uint32_t adrp, ldr;

	if (skip(code, "\x5f\x24\x03\xd5")) /* bti c */
		address += 4;
	adrp = sift_take_u32(code);
	ldr = sift_take_u32(code);
	jump->slot = (address & ~UINT64_C(0xfff)) + extend((adrp >> 5 << 2) | (adrp >> 29 & 3), 21) * 4096 +
	             (uint64_t)(ldr >> 10 & 0xfff) * 8;
	/* adrp x16, page; ldr x17, [x16, #offset] */
	return (adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211;
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, right = instruction >> 7 & 30;

	return value >> right | value << (-right & 31);
}

static bool read_arm(struct sift_cursor *code, uint32_t address, struct sift_stub_jump *jump)
{
	uint32_t word = sift_take_u32(code), slot = address + 8;

	/* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; and the distance */
	if (word == 0xe59fc004 && sift_take_u32(code) == 0xe08cc00f && sift_take_u32(code) == 0xe59cf000) {
		jump->slot = (uint32_t)(slot + 4 + sift_take_u32(code));
		return true;
	}
	/* add ip, pc, #n; add ip, ip, #n, once or twice; ldr pc, [ip, #n]! */
	if (word >> 12 != 0xe28fc)
		return false;
	do {
		slot += arm_immediate(word);
		word = sift_take_u32(code);
	} while (word >> 12 == 0xe28cc);
	jump->slot = slot + (word & 0xfff);
	return word >> 12 == 0xe5bcf;
}

static bool read_riscv(struct sift_cursor *code, uint64_t address, struct sift_stub_jump *jump)
{
	uint32_t auipc = sift_take_u32(code), load = sift_take_u32(code);

	jump->slot = address + extend(auipc & 0xfffff000, 32) + extend(load >> 20, 12);
	/* auipc t3, high; ld or lw t3, low(t3) */
	return (auipc & 0xfff) == 0xe17 && (load & 0xfefff) == 0xe2e03;
}

static bool read_s390(struct sift_cursor *code, uint64_t address, struct sift_stub_jump *jump)
{
	code->swap = !SIFT_HOST_BIG_ENDIAN;
	if (!skip(code, "\xc0\x10")) /* larl %r1, slot */
		return false;
	jump->slot = address + 2 * extend(sift_take_u32(code), 32);
	return true;
}

static bool read_jump(unsigned machine, struct sift_cursor *code, uint64_t address,
                      struct sift_stub_jump *jump)
{
	switch (machine) {
	case EM_X86_64:
		return read_x86_64(code, address, jump);
	case EM_386:
		return read_i386(code, jump);
	case EM_AARCH64:
		return read_aarch64(code, address, jump);
	case EM_ARM:
		return read_arm(code, address, jump);
	case EM_RISCV:
		return read_riscv(code, address, jump);
	case EM_S390:
		return read_s390(code, address, jump);
	default:
		return false;
	}
}

struct sift_stub_jump sift_stub_jump(unsigned machine, struct sift_bytes code, uint64_t address)
{
	struct sift_cursor cursor = sift_cursor_over(code, SIFT_HOST_BIG_ENDIAN);
	struct sift_stub_jump jump = { 0 };

	if (read_jump(machine, &cursor, address, &jump) && !cursor.overrun)
		jump.len = code.len - cursor.left;
	return jump;
}
