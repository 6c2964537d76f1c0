#include "decode/symbols/kallsyms.h"

#include <elf.h>

#include "reader/base/text.h"

static struct sift_text word_at(const char *at)
{
	size_t len = 0;

	while ((uint8_t)at[len] > ' ')
		len++;
	return (struct sift_text){ at, len };
}

bool sift_kallsyms_is_code(const struct sift_symtab_entry *entry)
{
	return strchr("tTwW", entry->name[-2]);
}

struct sift_text sift_kallsyms_name(const struct sift_symtab_entry *entry)
{
	return word_at(entry->name);
}

struct sift_text sift_kallsyms_module(const struct sift_symtab_entry *entry)
{
	const char *at = entry->name;

	if (!entry->in_module)
		return sift_text_of("");
	while (*at != '[')
		at++;
	return word_at(at);
}

/* The first eight digits of an address, which most lines share with the one before. */
struct prefix {
	char digits[8];
	uint64_t value;
};

/* Takes the hex digits at the start of a line, whose line feed stops it. */
static uint64_t take_address(const char **at, const char *end, struct prefix *last)
{
	static const uint8_t digit_plus_one[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
		12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	bool is_same = last->value && end - *at >= 8 && !memcmp(*at, last->digits, 8);
	const uint8_t *digit = (const uint8_t *)*at + (is_same ? 8 : 0);
	uint64_t address = is_same ? last->value : 0;

	for (; digit_plus_one[*digit]; digit++)
		address = address * 16 + digit_plus_one[*digit] - 1;
	if (!is_same && (const char *)digit - *at == 16) {
		memcpy(last->digits, *at, 8);
		last->value = address >> 32;
	}
	*at = (const char *)digit;
	return address;
}

static bool is_code_or_data(char type)
{
	type |= 'a' - 'A';
	return type == 't' || type == 'w' || type == 'd' || type == 'b';
}

/* A line is "ADDRESS TYPE NAME", perhaps with "\t[MODULE]". */
static bool add_line(struct sift_kallsyms *kallsyms, const char *at, const char *end, struct sift_text anchor,
                     struct prefix *last)
{
	uint64_t address = take_address(&at, end, last);
	struct sift_symtab_entry *entry;

	if (!address || end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return true;
	if (!kallsyms->anchor && sift_text_equal(word_at(at + 3), anchor))
		kallsyms->anchor = address;
	if (!is_code_or_data(at[1]) || at[3] == '$')
		return true;
	entry = sift_symtab_add(&kallsyms->table, address, 0, at + 3,
	                        at[1] == 'W'  ? STB_WEAK
	                        : at[1] < 'a' ? STB_GLOBAL
	                                      : STB_LOCAL,
	                        SIFT_FROM_KALLSYMS);
	if (!entry)
		return false;
	entry->in_module = end[end[-1] == '\r' ? -2 : -1] == ']' && memchr(at + 3, '[', end - at - 3);
	return true;
}

/* A symbol reaches the next, but the last of the kernel or of a module does not span the gap after it. */
static void set_ends(struct sift_kallsyms *kallsyms)
{
	const struct sift_symtab_entry *next = NULL;

	for (size_t i = kallsyms->table.entries.len; i--;) {
		struct sift_symtab_entry *entry = &kallsyms->table.entries.at[i];

		entry->end = next ? next->start : UINT64_MAX;
		if (!next || ((entry->in_module || next->in_module) &&
		              !sift_text_equal(sift_kallsyms_module(entry), sift_kallsyms_module(next))))
			entry->end = sift_min(entry->end, sift_last_symbol_end(entry->start));
		if (!entry->in_module) {
			kallsyms->start = entry->start;
			kallsyms->end = sift_max(kallsyms->end, entry->end);
		}
		next = entry;
	}
}

bool sift_kallsyms_parse(struct sift_kallsyms *kallsyms, const char *anchor_name)
{
	struct sift_text cut, rest = sift_contents_lines(&kallsyms->contents, &cut);
	struct sift_text anchor = sift_text_of(anchor_name);
	struct prefix last = { 0 };

	kallsyms->anchor = kallsyms->start = kallsyms->end = 0;
	/* Room for lines of the usual length saves copying. */
	if (!sift_vec_reserve(&kallsyms->table.entries, rest.len / 36))
		return false;
	while (rest.len) {
		struct sift_text line = sift_text_split(&rest, '\n');

		if (!add_line(kallsyms, line.at, line.at + line.len, anchor, &last))
			return false;
	}
	if (!sift_symtab_sort(&kallsyms->table))
		return false;
	set_ends(kallsyms);
	return sift_symtab_index(&kallsyms->table);
}

void sift_kallsyms_free(struct sift_kallsyms *kallsyms)
{
	sift_contents_free(&kallsyms->contents);
	sift_symtab_free(&kallsyms->table);
	*kallsyms = (struct sift_kallsyms){ 0 };
}
