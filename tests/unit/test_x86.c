/* Instructions that are newer than Zydis 4.0. GNU as 2.46 gave the bytes. */
#include "decode/unwind/x86_frames.h"
#include "decode/x86/x86.h"
#include "tests/support/test.h"

static const struct {
	const char *bytes, *what;
} newer[] = {
	{ "d55801c1", "add %r16,%r17" },
	{ "d519bf8877665544332211", "movabs $0x1122334455667788,%r31" },
	{ "66d5308144ac083412", "addw $0x1234,0x8(%r20,%r21,4)" },
	{ "d5c8af1578563412", "imul 0x12345678(%rip),%r18" },
	{ "d50853", "pushp %rbx" },
	{ "d5085b", "popp %rbx" },
	{ "62f45418fff3", "push2 %rbx,%rbp" },
	{ "62d4fc10fff7", "push2p %r15,%r16" },
	{ "62f464188fc5", "pop2 %rbp,%rbx" },
	{ "62fcec1081c178563412", "add $0x12345678,%r17,%r18" },
	{ "62f4751881003412", "add $0x1234,(%rax),%cx" },
	{ "62f4fc0c83ec08", "{nf} sub $0x8,%rsp" },
	{ "62f4fc0c24c303", "{nf} shld $0x3,%rax,%rbx" },
	{ "62f4440481f934120000", "ccmpe {dfv=of} $0x1234,%ecx" },
	{ "62f40c04f6c312", "cteste {dfv=cf} $0x12,%bl" },
	{ "62f40c04f7c378563412", "cteste {dfv=cf} $0x12345678,%ebx" },
	{ "62f47c08f7d0", "{evex} not %eax" },
	{ "62f47c0cf7d8", "{nf} neg %eax" },
	{ "62f4fc084418", "cfcmove (%rax),%rbx" },
	{ "62f47f1844c0", "setzue %al" },
	{ "62f17848100c20", "vmovups (%rax,%r20,1),%zmm1" },
	{ "62f97d48704c240101", "vpshufd $0x1,0x40(%r20),%zmm1" },
	{ "62ead400f2f4", "andn %r20,%r21,%r22" },
	{ "f20f00f7", "lkgs %edi" },
	{ "f20f007008", "lkgs 0x8(%rax)" },
	{ "0f01c6", "wrmsrns" },
	{ "f20f01c6", "rdmsrlist" },
	{ "f30f01c6", "wrmsrlist" },
	{ "0f01c7", "pbndkb" },
	{ "c4e77bf6c034120000", "rdmsr $0x1234,%rax" },
	{ "f20f38f8c3", "urdmsr %rax,%rbx" },
	{ "c4e279e619", "cmpbexadd %eax,%ebx,(%rcx)" },
	{ "0f38fc03", "aadd %eax,(%rbx)" },
	{ "480f388b18", "movrs (%rax),%rbx" },
	{ "c4e26fcbd9", "vsha512rnds2 %xmm1,%ymm2,%ymm3" },
	{ "c4e369ded901", "vsm3rnds2 $0x1,%xmm1,%xmm2,%xmm3" },
	{ "c4e26adad9", "vsm4key4 %xmm1,%xmm2,%xmm3" },
	{ "c4e26f50d9", "vpdpbssd %ymm1,%ymm2,%ymm3" },
	{ "c4e26ed2d9", "vpdpwsud %ymm1,%ymm2,%ymm3" },
	{ "c4e2edb4d9", "{vex} vpmadd52luq %ymm1,%ymm2,%ymm3" },
	{ "c4e27eb108", "vbcstnebf162ps (%rax),%ymm1" },
	{ "c4e2735cda", "tdpfp16ps %tmm1,%tmm2,%tmm3" },
	{ "c4e570fdda", "tdpbf8ps %tmm1,%tmm2,%tmm3" },
	{ "62f56d4858d9", "vaddbf16 %zmm1,%zmm2,%zmm3" },
	{ "62f36d4852d901", "vminmaxps $0x1,%zmm1,%zmm2,%zmm3" },
	{ "d510ffd0", "call *%r16" },
	{ "d510ff21", "jmp *(%r17)" },
	{ "f20f01ca", "erets" },
	{ "f30f01ca", "eretu" },
	{ "d500a11122334455667788", "jmpabs $0x8877665544332211" },
};

static struct sift_bytes bytes_of(const char *hex)
{
	size_t len = strlen(hex) / 2;
	uint8_t *bytes = keep(malloc(len));

	for (size_t i = 0; i < len; i++)
		bytes[i] = strtoul(text_of("%.2s", hex + 2 * i), NULL, 16);
	return (struct sift_bytes){ bytes, len };
}

static enum sift_x86_status decode(uint8_t width, struct sift_bytes code, struct sift_x86_decoded *decoded)
{
	struct sift_x86_decoder decoder;

	sift_x86_decoder_init(&decoder, width);
	return sift_x86_decode(&decoder, code, decoded);
}

TEST(each_has_its_length_and_needs_all_its_bytes)
{
	for (size_t i = 0; i < COUNT(newer); i++) {
		struct sift_bytes code = bytes_of(newer[i].bytes);
		struct sift_x86_decoded decoded;

		test_case("%s", newer[i].what);
		assert_number(decode(64, bytes_of(text_of("%s9090909090", newer[i].bytes)), &decoded),
		              SIFT_X86_VALID, "the status");
		assert_number(decoded.op.length, code.len, "the length");
		while (code.len--)
			assert_number(decode(64, code, &decoded), SIFT_X86_CUT, "the status of a part");
	}
}

TEST(other_modes_keep_the_old_meanings)
{
	static const struct {
		const char *bytes, *what;
	} cases[] = {
		{ "d50a", "aad" },
		{ "6200", "bound %eax,(%eax)" },
		{ "c402", "les (%edx),%eax" },
		{ "67c4e26f500e3412", "vpdpbssd 0x1234,%ymm2,%ymm1, with a 16-bit address" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct sift_x86_decoded decoded;

		test_case("%s", cases[i].what);
		assert_number(decode(32, bytes_of(text_of("%s90909090", cases[i].bytes)), &decoded),
		              SIFT_X86_VALID, "the status");
		assert_number(decoded.op.length, strlen(cases[i].bytes) / 2, "the length");
	}
}

TEST(forms_that_the_processor_refuses_are_invalid)
{
	/* REX2 before a jump, a call, a conditional jump and another escape, and after REX; 0x66 before VEX.
	 */
	static const char *const cases[] = { "d500eb00", "d500e800000000", "d5808400000000",
		                             "d5000f05", "48d55801c1",     "66c4e26f50d9" };

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct sift_x86_decoded decoded;

		test_case("%s", cases[i]);
		assert_number(decode(64, bytes_of(cases[i]), &decoded), SIFT_X86_INVALID, "the status");
	}
}

static struct sift_x86_instruction disassemble(const char *hex)
{
	struct sift_x86_instruction instruction;
	struct sift_x86 x86;

	sift_x86_init(&x86, true, false);
	require(sift_x86_disassemble(&x86, bytes_of(hex), 0x1000, &instruction), "%s is invalid", hex);
	return instruction;
}

TEST(the_text_never_names_a_wrong_register)
{
	struct sift_x86_instruction jump = disassemble("d500a11122334455667788");

	assert_text(disassemble("d55801c1").text, ".byte 0xd5,0x58,0x01,0xc1 # add");
	assert_text(disassemble("62f17848100c20").text, ".byte 0x62,0xf1,0x78,0x48,0x10,0x0c,0x20");
	assert_contains(jump.text, "# jmpabs");
	require(jump.has_target && jump.target == 0x8877665544332211, "the jump has no target");
}

/* Where the frame and the saved registers are after @hex, with DWARF's numbers. */
static const char *frame_after(const char *hex)
{
	struct sift_rule rule = { 0 };
	const char *text;

	sift_rule_by_x86_code(bytes_of(text_of("%s90", hex)), strlen(hex) / 2, &rule);
	if (rule.kind == SIFT_RULE_UNKNOWN)
		return "unknown";
	text = text_of("r%d+%d", rule.cfa_register, rule.cfa_offset);
	for (int i = 0; i + 1 < rule.saved_count; i++)
		text = text_of("%s r%u@%d", text, rule.saved[i].number, rule.saved[i].offset);
	return text_of("%s%s", text, rule.unchanged & SIFT_REGISTER_BIT(3) ? "" : ", rbx changed");
}

TEST(the_unwinder_follows_them)
{
	static const struct {
		const char *bytes, *what, *frame;
	} cases[] = {
		{ "d50853", "pushp %rbx", "r7+16 r3@-16" },
		{ "d51053", "push %r19", "r7+16" },
		{ "50d5105b", "push %rax; pop %r19", "r7+8" },
		{ "d51889c4", "mov %rax,%r20", "r7+8" },
		{ "62f45418fff3", "push2 %rbx,%rbp", "r7+24 r3@-24 r6@-16" },
		{ "62f45418fff331db62f464188fc5", "the same; xor %ebx,%ebx; pop2 %rbp,%rbx", "r7+8" },
		{ "62f4e41883c008", "add $8,%rax,%rbx", "r7+8, rbx changed" },
		{ "62f4fc0c83ec08", "{nf} sub $8,%rsp", "unknown" },
		{ "d500a11122334455667788", "jmpabs", "unknown" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		test_case("%s", cases[i].what);
		assert_text(frame_after(cases[i].bytes), cases[i].frame);
	}
}
