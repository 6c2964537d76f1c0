#include "export/script/line.h"

#define NAME_WIDTH 5
#define EIGHT(p) p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7"
#define TEN(p) EIGHT(p), p "8", p "9"
#define SIXTEEN(p) TEN(p), p "10", p "11", p "12", p "13", p "14", p "15"
#define XMM(n) "XMM" #n, "XMM" #n

typedef const char *const register_names[64];

/* clang-format off */
static register_names x86 = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS",
	"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15",
	[32] = XMM(0), XMM(1), XMM(2), XMM(3), XMM(4), XMM(5), XMM(6), XMM(7),
	XMM(8), XMM(9), XMM(10), XMM(11), XMM(12), XMM(13), XMM(14), XMM(15),
};
static register_names arm64 = { TEN("x"), TEN("x1"), TEN("x2"), "lr", "sp", "pc", [46] = "vg" };
static register_names arm = { TEN("r"), "r10", "fp", "ip", "sp", "lr", "pc" };
static register_names s390 = { SIXTEEN("R"), SIXTEEN("FP"), "MASK", "PC" };
static register_names powerpc = {
	TEN("r"), TEN("r1"), TEN("r2"), "r30", "r31", "nip", "msr", "orig_r3", "ctr", "link", "xer", "ccr",
	"softe", "trap", "dar", "dsisr", "sier", "mmcra",
};
static register_names riscv = {
	"pc", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", EIGHT("a"),
	"s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};
/* clang-format on */

/* By how the machine's name starts. */
static const struct {
	const char *prefix;
	const char *const *names;
} machines[] = {
	{ "x86", x86 },     { "i386", x86 }, { "i586", x86 },  { "i686", x86 },    { "aarch64", arm64 },
	{ "arm64", arm64 }, { "arm", arm },  { "s390", s390 }, { "ppc", powerpc }, { "riscv", riscv },
};

const char *sift_register_name(const struct sift_header *header, unsigned bit)
{
	struct sift_text arch = sift_header_text(header, SIFT_FEATURE_ARCH);

	for (size_t i = 0; i < SIFT_COUNT(machines); i++)
		if (sift_text_skip(&arch, machines[i].prefix))
			return machines[i].names[bit];
	return NULL;
}

static int put_registers(struct sift_script *script, const struct sift_registers *registers)
{
	struct sift_writer *w = script->page.out;
	uint64_t mask = registers->mask;

	if (!registers->abi)
		return 0;
	sift_put_string(w, " ABI:");
	sift_put_uint(w, registers->abi);
	sift_put_char(w, ' ');
	for (uint32_t i = 0; mask && i < registers->values.count; i++, mask &= mask - 1) {
		const char *name = sift_register_name(script->header, __builtin_ctzll(mask));

		sift_page_padded_name(&script->page, w, sift_text_of(name ? name : "unknown"), NAME_WIDTH);
		sift_put_string(w, ":0x");
		sift_put_hex(w, sift_word(registers->values, i), 0, ' ');
		sift_put_char(w, ' ');
	}
	return 0;
}

SIFT_PART(sift_part_iregs)
{
	return put_registers(script, &hit->event->sample.interrupt_regs);
}

SIFT_PART(sift_part_uregs)
{
	return put_registers(script, &hit->event->sample.user_regs);
}
