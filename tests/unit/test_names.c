/* Mangled names, and the instructions of PLT stubs. */
#include <elf.h>

#include "decode/symbols/demangle.h"
#include "decode/symbols/stub.h"
#include "reader/base/text.h"
#include "tests/support/test.h"

static const char *demangled(const char *name)
{
	struct sift_demangler demangler = { 0 };
	const char *text = text_of("%s", sift_demangle(&demangler, name));

	assert_false(demangler.failed);
	sift_demangler_free(&demangler);
	return text;
}

static const char *repeated(const char *piece, size_t count)
{
	size_t len = strlen(piece);
	char *text = keep(calloc(len * count + 1, 1));

	for (size_t i = 0; i < len * count; i++)
		text[i] = piece[i % len];
	return text;
}

TEST(rust_and_java_names)
{
	static const char *const cases[][2] = {
		{ "_ZN3app7$u3b1$x17h0123456789abcdefE", "app::αx" },
		{ "_ZN3app8_$u56de$17h0123456789abcdefE.llvm.12", "app::回" },
		{ "_ZN32_$LT$$RF$T$u20$as$u20$a..Fmt$GT$3fmt17h0123456789abcdefE", "<&T as a::Fmt>::fmt" },
		{ "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
		  "app::main::{{closure}}" },
		{ "_ZN3app6x$u1b$17h0123456789abcdefE", "app::x$u1b$" },
		{ "_RNvCs1234_3app4main", "app::main" },
		{ "_RNvCs1234_04main", "::main" },
		{ "Ljava/lang/String;charAt(I)C", "java.lang.String.charAt(int)" },
		{ "Ljava/lang/Object;<init>()V", "java.lang.Object<init>()" },
		{ "La/B$C;run([[BLa/D;Z)[La/E;", "a.B$C.run(byte[][], a.D, boolean)" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_text(demangled(cases[i][0]), cases[i][1]);
}

TEST(other_names_stay_as_they_are)
{
	static const char *const names[] = {
		"Load", "La;run(I", "La;run(Q)V", "La;run()Vx", "_ZN9short", "_"
	};

	for (size_t i = 0; i < COUNT(names); i++)
		assert_text(demangled(names[i]), names[i]);
}

TEST(a_long_name_is_demangled)
{
	assert_text(demangled(text_of("_Z1f%s", repeated("12SomeLongName", 500))),
	            text_of("f(%sSomeLongName)", repeated("SomeLongName, ", 499)));
}

TEST(a_name_too_deep_or_too_large_stays_as_it_is)
{
	const char *name = text_of("_Z1f%si", repeated("P", 200000));

	assert_text(demangled(name), name);
	/* Each parameter is a template of the one before, twice. */
	name = "_Z1f1a1bIS_S_E";
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		name = text_of("%sS0_IS%c_S%c_E", name, *digit, *digit);
	assert_text(demangled(name), name);
}

struct stub {
	const char *linker;
	unsigned machine;
	uint64_t address, slot; /* as objdump and readelf give them */
	const char *hex;
};

TEST(a_stub_shows_its_slot)
{
	static const struct stub stubs[] = {
		{ "ld.bfd -z ibtplt", EM_X86_64, 0x1020, 0x4000, "f30f1efaff25d62f0000660f1f440000" },
		{ "mold", EM_X86_64, 0x1350, 0x3490, "f30f1efa41bb00000000ff2530210000" },
		{ "ld.lld -z retpolineplt", EM_X86_64, 0x1320, 0x3408, "4c8b1de1200000e8e4ffffffe9d1ffff" },
		{ "ld.lld", EM_AARCH64, 0x10320, 0x303f8, "1001009011fe41f910e20f9120021fd6" },
		{ "ld.lld", EM_ARM, 0x10220, 0x30294, "00c68fe220ca8ce26cf0bce5d4d4d4d4" },
		{ "mold", EM_ARM, 0x1230, 0x3304, "04c09fe50fc08ce000f09ce5c8200000" },
		{ "ld.lld", EM_RISCV, 0x12e0, 0x33b0, "172e0000033e0e0d67030e0013000000" },
		{ "mold", EM_S390, 0x1310, 0x3480, "c010000010b8e31010000004c0010000" },
	};

	for (size_t i = 0; i < COUNT(stubs); i++) {
		size_t len = strlen(stubs[i].hex) / 2;
		uint8_t *code = keep(malloc(len));
		struct sift_stub_jump jump;

		test_case("%s, for machine %u", stubs[i].linker, stubs[i].machine);
		for (size_t at = 0; at < len; at++)
			code[at] = strtoul(text_of("%.2s", stubs[i].hex + 2 * at), NULL, 16);
		jump = sift_stub_jump(stubs[i].machine, (struct sift_bytes){ code, len }, stubs[i].address);
		assert_true(jump.len);
		assert_number(jump.slot, stubs[i].slot, "slot");
		jump = sift_stub_jump(stubs[i].machine, (struct sift_bytes){ code, jump.len - 1 },
		                      stubs[i].address);
		assert_number(jump.len, 0, "length of a stub that is cut short");
	}
}

/* The sanitizers stop at a search of NULL, or a sum with it. */
TEST(an_empty_text_may_be_at_null)
{
	struct sift_text text = { 0 };
	uint64_t number;

	assert_number(sift_text_split(&text, ',').len, 0, "the first part");
	assert_false(sift_text_number(&text, 10, &number));
	assert_null(text.at);
	assert_number(text.len, 0, "the rest");
}
