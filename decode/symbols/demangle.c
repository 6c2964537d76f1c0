#include "decode/symbols/demangle.h"

/* libiberty would otherwise declare basename() in its own way. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

static void append(const char *piece, size_t len, void *context)
{
	struct sift_demangler *demangler = context;

	if (!sift_vec_reserve(&demangler->text, demangler->text.len + len + 1)) {
		demangler->failed = true;
		return;
	}
	memcpy(demangler->text.at + demangler->text.len, piece, len);
	demangler->text.len += len;
	demangler->text.at[demangler->text.len] = '\0';
}

static bool try_style(struct sift_demangler *demangler, const char *name,
                      int (*style)(const char *, int, demangle_callbackref, void *))
{
	demangler->text.len = 0;
	return style(name, DMGL_PARAMS, append, demangler) && demangler->text.len && !demangler->failed;
}

const char *sift_demangle(struct sift_demangler *demangler, const char *name)
{
	if (demangler->off || name[0] != '_')
		return name;
	/* Rust goes first, since its older names are valid C++ names too. */
	if (try_style(demangler, name, rust_demangle_callback) ||
	    try_style(demangler, name, cplus_demangle_v3_callback))
		return demangler->text.at;
	return name;
}

void sift_demangler_free(struct sift_demangler *demangler)
{
	sift_vec_free(&demangler->text);
}
