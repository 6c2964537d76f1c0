#include "decode/profile/jit_names.h"

#include "reader/base/alloc.h"
#include "reader/base/text.h"

#define ADDRESS_DIGITS 16

/* The JVM names a hidden class by its address, as in "Main$$Lambda$1/0x00007f3a8c000a08.run()". */
const char *sift_jit_lasting_name(const char *name, struct sift_intern *texts)
{
	const char *mark = strstr(name, "/0x"), *rest, *kept;
	size_t before, after;
	char *joined;

	if (!mark || strspn(mark + strlen("/0x"), "0123456789abcdef") != ADDRESS_DIGITS)
		return sift_intern_text(texts, sift_text_of(name));
	rest = mark + strlen("/0x") + ADDRESS_DIGITS;
	before = mark - name;
	after = strlen(rest);
	joined = sift_alloc(before + after + 1, 1);
	if (!joined)
		return NULL;
	memcpy(mempcpy(joined, name, before), rest, after + 1);
	kept = sift_intern_text(texts, sift_text_of(joined));
	sift_free(joined);
	return kept;
}
