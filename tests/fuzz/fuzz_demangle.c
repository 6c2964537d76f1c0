/* A symbol's name, which may be mangled as C++, Rust or Java. */
#include "decode/symbols/demangle.h"
#include "reader/base/cursor.h"
#include "tests/fuzz/fuzz.h"

void try_input(struct sift_bytes input)
{
	struct sift_demangler demangler = { 0 };
	struct sift_text name = sift_text_in(input), readable = sift_demangle_text(&demangler, name);

	require(!demangler.failed, "out of memory");
	require(readable.len || !name.len, "the name is lost");
	sift_demangler_free(&demangler);
}
