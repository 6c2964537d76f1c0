/* A symbol's name, which may be mangled as C++, Rust or Java. */
#include "decode/symbols/demangle.h"
#include "reader/base/cursor.h"
#include "tests/fuzz/fuzz.h"

void try_input(struct sift_bytes input)
{
	struct sift_demangler demangler = { 0 };
	const char *name = text_of("%.*s", (int)input.len, sift_text_in(input).at);
	const char *readable = sift_demangle(&demangler, name);

	require(!demangler.failed, "out of memory");
	require(*readable || !*name, "the name is lost");
	sift_demangler_free(&demangler);
}
