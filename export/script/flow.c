/* The parts of a line that show control flow: a branch's kind and depth, and the instruction. */
#include <inttypes.h>
#include <stdio.h>

#include "decode/tasks/branch.h"
#include "export/formats/digits.h"
#include "export/script/line.h"

#define INDENT 4
#define PADDED_DSO 50

static const char *name_of_kind(uint32_t flags)
{
	static const struct {
		uint32_t bits; /* beside SIFT_IP_BRANCH */
		const char *name;
	} kinds[] = {
		{ 0, "jmp" },
		{ SIFT_IP_CONDITIONAL, "jcc" },
		{ SIFT_IP_CALL, "call" },
		{ SIFT_IP_RETURN, "return" },
		{ SIFT_IP_CALL | SIFT_IP_SYSCALL, "syscall" },
		{ SIFT_IP_RETURN | SIFT_IP_SYSCALL, "sysret" },
		{ SIFT_IP_CALL | SIFT_IP_INTERRUPT, "int" },
		{ SIFT_IP_CALL | SIFT_IP_INTERRUPT | SIFT_IP_ASYNC, "hw int" },
		{ SIFT_IP_RETURN | SIFT_IP_INTERRUPT, "iret" },
		{ SIFT_IP_ASYNC, "async" },
		{ SIFT_IP_TX_ABORT, "tx abrt" },
		{ SIFT_IP_TRACE_BEGIN, "tr strt" },
		{ SIFT_IP_TRACE_END, "tr end" },
		{ SIFT_IP_CALL | SIFT_IP_VM_ENTRY, "vmentry" },
		{ SIFT_IP_CALL | SIFT_IP_VM_EXIT, "vmexit" },
	};

	for (size_t i = 0; i < SIFT_COUNT(kinds); i++)
		if (flags == (kinds[i].bits | SIFT_IP_BRANCH))
			return kinds[i].name;
	return NULL;
}

/* Appends a letter for each of the @flags. */
static char *spell(char *at, uint32_t flags)
{
	static const char letters[] = "bcrosyiABExghDt";

	for (size_t bit = 0; letters[bit]; bit++)
		if (flags >> bit & 1)
			*at++ = letters[bit];
	return at;
}

struct sift_branch_words sift_branch_words(uint32_t flags)
{
	uint32_t state = flags & SIFT_IP_STATE, kind = flags ^ state;
	struct sift_branch_words words = { 0 };
	const char *name, *edge = "";

	if (!(name = name_of_kind(kind)) && (name = name_of_kind(kind & ~SIFT_IP_TRACE_BEGIN)))
		edge = "tr strt ";
	if (!name && (name = name_of_kind(kind & ~SIFT_IP_TRACE_END)))
		edge = "tr end  ";
	if (!name) {
		spell(words.kind, flags);
		return words;
	}
	snprintf(words.kind, sizeof words.kind, "%s%s", edge, name);
	if (state) {
		words.state[0] = '(';
		*spell(words.state + 1, state) = ')';
	}
	return words;
}

SIFT_PART(sift_part_flags)
{
	struct sift_page_key key = { &line->parts, hit->traced.flags, 0, 0 };

	if (!sift_page_recall(&script->page, key)) {
		struct sift_branch_words words = sift_branch_words(hit->traced.flags);

		sift_putf(&script->page.draft, "  %-15s%6s ", words.kind, words.state);
		sift_page_learn(&script->page, key);
	}
	return 0;
}

static void learn_dso(struct sift_script *script, struct sift_page_key key,
                      const struct sift_location *location)
{
	struct sift_page *page = &script->page;
	struct sift_text name = sift_text_of(location->dso ? location->dso->name : "[unknown]");
	size_t width = script->fields->pads_dso ? PADDED_DSO : name.len;

	name.len = script->fields->pads_dso ? sift_min(name.len, width - 1) : name.len;
	sift_put_char(&page->draft, '(');
	sift_page_name(page, &page->draft, name);
	sift_put_repeat(&page->draft, ' ', width - name.len);
	sift_put_string(&page->draft, ")\t");
	sift_page_learn(page, key);
}

/* Puts the function that is entered or left, and returns the length of that. */
static size_t put_function(struct sift_page *page, const struct sift_location *location, uint64_t address,
                           size_t depth)
{
	if (!location->symbol && !address)
		return 0;
	sift_put_repeat(page->out, ' ', depth * INDENT);
	if (!location->symbol) {
		sift_put_hex(page->out, address, 16, ' ');
		return depth * INDENT + 16;
	}
	if (location->symbol->plain_len) {
		sift_put(page->out, location->symbol->name, location->symbol->plain_len);
		return depth * INDENT + location->symbol->plain_len;
	}
	sift_page_name(page, page->out, sift_text_of(location->symbol->name));
	return depth * INDENT + strlen(location->symbol->name);
}

SIFT_PART(sift_part_callindent)
{
	struct sift_page *page = &script->page;
	struct sift_page_key key = { &script->indent_width, 0, (uintptr_t)hit->location->dso, 0 };
	const struct sift_traced *traced = &hit->traced;
	size_t len = 0;

	if (line->fields & SIFT_F(DSO) && !(line->fields & (SIFT_F(IP) | SIFT_F(ADDR))) &&
	    !sift_page_recall(page, key))
		learn_dso(script, key, hit->location);
	if (traced->flags & (SIFT_IP_CALL | SIFT_IP_TRACE_BEGIN))
		len = put_function(page, traced->target, hit->addr, traced->depth);
	else if (traced->flags & (SIFT_IP_RETURN | SIFT_IP_TRACE_END))
		len = put_function(page, hit->location, hit->ip,
		                   traced->depth + !!(traced->flags & SIFT_IP_RETURN));
	/* As in perf, the field grows and shrinks in big steps, so that what follows mostly lines up. */
	if (len > script->indent_width || (len && len + 52 < script->indent_width))
		script->indent_width = (len + INDENT + 31) / 32 * 32;
	sift_put_repeat(page->out, ' ', script->indent_width - len);
	return 0;
}

SIFT_PART(sift_part_insnlen)
{
	sift_put_string(script->page.out, " ilen: ");
	sift_put_uint(script->page.out, hit->traced.insn_len);
	return 0;
}

SIFT_PART(sift_part_insn)
{
	struct sift_writer *w = script->page.out;
	char *at;

	if (!hit->traced.insn)
		return 0;
	sift_put_string(w, " insn:");
	at = sift_writer_room(w);
	for (size_t i = 0; i < hit->traced.insn_len; i++) {
		*at++ = ' ';
		at = sift_write_byte(at, hit->traced.insn[i]);
	}
	sift_writer_done(w, at);
	return 0;
}

SIFT_PART(sift_part_ipc)
{
	const struct sift_traced *traced = &hit->traced;
	uint64_t hundredths;

	if (!traced->cycle_count || !traced->insn_count)
		return 0;
	hundredths = traced->insn_count * 100 / traced->cycle_count;
	sift_putf(script->page.out, " \t IPC: %" PRIu64 ".%02" PRIu64 " (%" PRIu64 "/%" PRIu64 ") ",
	          hundredths / 100, hundredths % 100, traced->insn_count, traced->cycle_count);
	return 0;
}
