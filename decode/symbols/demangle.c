#include "decode/symbols/demangle.h"

#include <pthread.h>
#include <setjmp.h>

/* libiberty would otherwise declare basename() in its own way. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "reader/base/text.h"

/* libiberty works on the stack, and by default refuses a longer C++ name for fear of overflowing that. */
#define LONGEST_USUAL (DEMANGLE_RECURSION_LIMIT / 2)
/* Each back reference can double the text, so a short name can stand for more than fits in memory. */
#define LONGEST_TEXT SIFT_MIB
#define RUST_HASH_DIGITS 16

/* One attempt at a name. */
struct attempt {
	struct sift_demangler *demangler;
	const char *name;
	bool (*style)(struct attempt *attempt);
	bool ok;
	jmp_buf give_up;
};

static void append(const char *piece, size_t len, void *context)
{
	struct attempt *attempt = context;
	struct sift_demangler *demangler = attempt->demangler;

	/* libiberty gives NULL for an empty Rust identifier. */
	if (!len)
		return;
	demangler->failed |= !sift_vec_reserve(&demangler->text, demangler->text.len + len + 1);
	if (demangler->failed || demangler->text.len + len > LONGEST_TEXT)
		longjmp(attempt->give_up, 1);
	memcpy(demangler->text.at + demangler->text.len, piece, len);
	demangler->text.len += len;
	demangler->text.at[demangler->text.len] = '\0';
}

static void put(struct attempt *attempt, const char *text)
{
	append(text, strlen(text), attempt);
}

static void put_utf8(struct attempt *attempt, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	uint8_t bytes[4] = { leads[more] | code >> 6 * more };

	for (unsigned i = 1; i <= more; i++)
		bytes[i] = 0x80 | (code >> 6 * (more - i) & 0x3f);
	append((const char *)bytes, more + 1, attempt);
}

/* Takes an escape such as "$LT$" or "$u3b1$", of which libiberty knows only those for ASCII. */
static bool put_rust_escape(struct attempt *attempt, struct sift_text *part)
{
	static const char *const escapes[][2] = {
		{ "$SP$", "@" }, { "$BP$", "*" }, { "$RF$", "&" }, { "$LT$", "<" }, { "$GT$", ">" },
		{ "$LP$", "(" }, { "$RP$", ")" }, { "$C$", "," },  { "..", "::" },
	};
	struct sift_text rest = *part;
	uint64_t code;

	for (size_t i = 0; i < SIFT_COUNT(escapes); i++) {
		if (sift_text_skip(part, escapes[i][0])) {
			put(attempt, escapes[i][1]);
			return true;
		}
	}
	if (!sift_text_skip(&rest, "$u") || !sift_text_number(&rest, 16, &code) ||
	    !sift_text_skip(&rest, "$") || code < ' ' || (code >= 0x7f && code < 0xa0) ||
	    (code >= 0xd800 && code < 0xe000) || code > 0x10ffff)
		return false;
	put_utf8(attempt, code);
	*part = rest;
	return true;
}

static bool is_rust_hash(struct sift_text part)
{
	return part.len == 1 + RUST_HASH_DIGITS && part.at[0] == 'h' &&
	       strspn(part.at + 1, "0123456789abcdef") == RUST_HASH_DIGITS;
}

/* "_ZN", parts that each follow their length, a hash as the last of them, "E", and perhaps ".llvm.123". */
static bool as_legacy_rust(struct attempt *attempt)
{
	struct sift_text rest = sift_text_of(attempt->name);
	uint64_t len;

	if (!sift_text_skip(&rest, "_ZN"))
		return false;
	while (sift_text_number(&rest, 10, &len) && len < rest.len) {
		struct sift_text part = { rest.at, len };

		rest = (struct sift_text){ rest.at + len, rest.len - len };
		if (sift_text_skip(&rest, "E"))
			return is_rust_hash(part) && (!rest.len || rest.at[0] == '.');
		if (attempt->demangler->text.len)
			put(attempt, "::");
		if (part.len > 1 && part.at[1] == '$')
			sift_text_skip(&part, "_");
		while (part.len) {
			if (!strchr("$.", part.at[0]) || !put_rust_escape(attempt, &part)) {
				append(part.at++, 1, attempt);
				part.len--;
			}
		}
	}
	return false;
}

static bool as_rust(struct attempt *attempt)
{
	return rust_demangle_callback(attempt->name, DMGL_PARAMS, append, attempt);
}

static bool as_cxx(struct attempt *attempt)
{
	return cplus_demangle_v3_callback(attempt->name, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, append,
	                                  attempt);
}

/* Takes "Ljava/lang/String;". */
static bool put_java_class(struct attempt *attempt, const char **at)
{
	size_t len = strcspn(*at, ";()[ ");

	if (**at != 'L' || len < 2 || (*at)[len] != ';')
		return false;
	for (size_t i = 1; i < len; i++)
		append((*at)[i] == '/' ? "." : *at + i, 1, attempt);
	*at += len + 1;
	return true;
}

/* Takes a type as in section 4.3 of the Java Virtual Machine Specification. */
static bool put_java_type(struct attempt *attempt, const char **at)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const names[] = { "byte", "char",  "double", "float",  "int",
		                             "long", "short", "void",   "boolean" };
	size_t dimensions = strspn(*at, "[");
	const char *letter;

	*at += dimensions;
	letter = **at ? strchr(letters, **at) : NULL;
	if (letter) {
		put(attempt, names[letter - letters]);
		++*at;
	} else if (!put_java_class(attempt, at)) {
		return false;
	}
	while (dimensions--)
		put(attempt, "[]");
	return true;
}

/* JVMTI agents join the class, the method and its descriptor: "Ljava/lang/String;charAt(I)C". */
static bool as_java(struct attempt *attempt)
{
	struct sift_demangler *demangler = attempt->demangler;
	const char *at = attempt->name;
	size_t len;

	if (!put_java_class(attempt, &at))
		return false;
	len = strcspn(at, "(;/[");
	if (!len || at[len] != '(')
		return false;
	if (*at != '<')
		put(attempt, ".");
	append(at, len + 1, attempt);
	for (at += len + 1; *at != ')';) {
		if (!put_java_type(attempt, &at))
			return false;
		if (*at != ')')
			put(attempt, ", ");
	}
	append(at++, 1, attempt);
	len = demangler->text.len;
	if (!put_java_type(attempt, &at) || *at)
		return false;
	demangler->text.at[demangler->text.len = len] = '\0';
	return true;
}

static void *run(void *context)
{
	struct attempt *attempt = context;

	attempt->demangler->text.len = 0;
	if (!setjmp(attempt->give_up))
		attempt->ok = attempt->style(attempt) && attempt->demangler->text.len;
	return NULL;
}

/* libiberty takes room for each byte, and for each pair of a template ("I") and a parameter of one ("T"). */
static uint64_t stack_for(const char *name)
{
	uint64_t len = 0, templates = 0, parameters = 0;

	for (; name[len]; len++) {
		templates += name[len] == 'I';
		parameters += name[len] == 'T';
	}
	return 2 * SIFT_MIB + 512 * len + 64 * templates * parameters;
}

/* A thread is the portable way to a stack of a chosen size. A name that none can hold stays as it is. */
static void run_on_large_stack(struct attempt *attempt)
{
	uint64_t size = stack_for(attempt->name);
	pthread_attr_t attributes;
	pthread_t thread;

	if (size > 1024 * SIFT_MIB || pthread_attr_init(&attributes))
		return;
	if (!pthread_attr_setstacksize(&attributes, size) &&
	    !pthread_create(&thread, &attributes, run, attempt))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

static bool try_style(struct sift_demangler *demangler, const char *name, bool (*style)(struct attempt *))
{
	struct attempt attempt = { .demangler = demangler, .name = name, .style = style };

	if (style == as_cxx && strlen(name) > LONGEST_USUAL)
		run_on_large_stack(&attempt);
	else
		run(&attempt);
	return attempt.ok;
}

const char *sift_demangle(struct sift_demangler *demangler, const char *name)
{
	bool ok;

	if (demangler->off || (name[0] != '_' && name[0] != 'L'))
		return name;
	if (name[0] == 'L')
		ok = try_style(demangler, name, as_java);
	else if (name[1] == 'R')
		ok = try_style(demangler, name, as_rust);
	else /* Rust goes first, since its older names are valid C++ names too. */
		ok = (strstr(name, "17h") && try_style(demangler, name, as_legacy_rust)) ||
		     try_style(demangler, name, as_cxx);
	return ok ? demangler->text.at : name;
}

void sift_demangler_free(struct sift_demangler *demangler)
{
	sift_vec_free(&demangler->text);
}
