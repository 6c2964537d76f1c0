/* The parts of a line that show code: the ip or the stack, the address, and the branches. */
#include "export/formats/digits.h"
#include "export/script/line.h"

#define IP_WIDTH 16

static SIFT_INLINE void put_name(const struct sift_page *page, struct sift_writer *w, const char *name,
                                 size_t plain_len)
{
	if (plain_len)
		sift_put(w, name, plain_len);
	else
		sift_page_name(page, w, sift_text_of(name));
}

static SIFT_INLINE void put_symbol(const struct sift_page *page, struct sift_writer *w,
                                   const struct sift_symbol *symbol, const struct sift_location *location,
                                   bool with_offset)
{
	if (symbol)
		put_name(page, w, symbol->name, symbol->plain_len);
	else
		sift_put_string(w, "[unknown]");
	if (with_offset && location->symbol)
		sift_writer_done(w, sift_write_hex(mempcpy(sift_writer_room(w), "+0x", 3),
		                                   sift_symbol_offset(location)));
}

static SIFT_INLINE void put_dso(const struct sift_page *page, struct sift_writer *w,
                                const struct sift_dso *dso)
{
	if (!dso) {
		sift_put_string(w, " ([unknown])");
		return;
	}
	sift_put_string(w, " (");
	put_name(page, w, dso->name, dso->plain_len);
	sift_put_char(w, ')');
}

static SIFT_INLINE void put_place(const struct sift_page *page, struct sift_writer *w, uint64_t fields,
                                  const struct sift_stack_frame *frame, char indent)
{
	char *at = sift_writer_room(w);

	*at++ = indent;
	memset(at, ' ', IP_WIDTH);
	at = sift_write_hex(at + IP_WIDTH - sift_hex_length(frame->ip), frame->ip);
	*at = ' ';
	sift_writer_done(w, at + !!(fields & SIFT_F(SYM)));
	if (fields & SIFT_F(SYM))
		put_symbol(page, w, frame->symbol, frame->location, fields & SIFT_F(SYMOFF));
	if (fields & SIFT_F(DSO))
		put_dso(page, w, frame->location->dso);
}

/* A location that the resolver keeps is likely to come again, and so is its text. */
static SIFT_INLINE void put_kept_place(struct sift_page *page, uint64_t fields,
                                       const struct sift_stack_frame *frame, char indent)
{
	struct sift_page_key key = { frame->location, frame->ip, (uintptr_t)frame->symbol,
		                     (indent == ' ') | !!(fields & SIFT_F(SYM)) << 1 |
		                             !!(fields & SIFT_F(SYMOFF)) << 2 |
		                             !!(fields & SIFT_F(DSO)) << 3 };

	if (!sift_page_recall(page, key)) {
		put_place(page, &page->draft, fields, frame, indent);
		sift_page_learn(page, key);
	}
}

static SIFT_INLINE void put_any_place(struct sift_page *page, uint64_t fields,
                                      const struct sift_stack_frame *frame, char indent)
{
	if (frame->location->index == SIFT_TRANSIENT_INDEX)
		put_place(page, page->out, fields, frame, indent);
	else
		put_kept_place(page, fields, frame, indent);
}

static bool put_srcline(struct sift_script *script, const struct sift_stack_frame *frame)
{
	struct sift_page *page = &script->page;
	const struct sift_source *source =
		frame->source ? frame->source
			      : sift_resolver_source(script->stack->resolver, frame->location);

	if (!source)
		return false;
	sift_put_string(page->out, "\n  ");
	if (source->path) {
		const char *slash = strrchr(source->path, '/');

		sift_page_name(page, page->out, sift_text_of(slash ? slash + 1 : source->path));
		sift_put_char(page->out, ':');
		sift_put_uint(page->out, source->line);
	} else {
		sift_page_name(page, page->out, sift_text_of(frame->location->dso->short_name));
		sift_put_char(page->out, '[');
		sift_put_hex(page->out, frame->location->offset, 0, ' ');
		sift_put_char(page->out, ']');
	}
	return true;
}

/* False when out of memory. */
static SIFT_INLINE bool put_frame(struct sift_script *script, uint64_t fields,
                                  const struct sift_stack_frame *frame, char indent)
{
	struct sift_page *page = &script->page;
	bool inlined = frame->source && frame->symbol && frame->symbol->inlined;

	if (inlined)
		fields &= ~SIFT_F(DSO);
	put_any_place(page, fields, frame, indent);
	if (fields & SIFT_F(SRCLINE) && frame->location->dso && !put_srcline(script, frame))
		return false;
	if (inlined)
		sift_put_string(page->out, " (inlined)");
	return true;
}

/* perf's unwinder reads all ones beyond the copy of the stack, and shows that as a frame. */
static bool put_end_of_copy(struct sift_script *script, uint64_t fields)
{
	struct sift_location nowhere = { .offset = UINT64_MAX, .index = SIFT_TRANSIENT_INDEX };
	bool done = put_frame(script, fields,
	                      &(struct sift_stack_frame){ .ip = UINT64_MAX, .location = &nowhere }, '\t');

	sift_put_char(script->page.out, '\n');
	return done;
}

SIFT_PART(sift_part_ip)
{
	/* The other counters of a group record no stacks, but have the leader's. */
	if (!line->shows_stack && (!hit->callchain.count || script->fields->hide_stacks)) {
		struct sift_stack_frame frame = { .ip = hit->ip,
			                          .location = hit->location,
			                          .symbol = hit->location->symbol };

		return put_frame(script, line->fields, &frame, ' ') ? 0 : sift_no_memory(err);
	}
	if (sift_stack_read(script->stack, hit, err) < 0)
		return -1;
	sift_put_char(script->page.out, '\n');
	sift_vec_each(frame, &script->stack->frames) {
		if (!put_frame(script, line->fields, frame, '\t'))
			return sift_no_memory(err);
		sift_put_char(script->page.out, '\n');
	}
	return !script->stack->copy_ended || put_end_of_copy(script, line->fields) ? 0 : sift_no_memory(err);
}

SIFT_PART(sift_part_source)
{
	struct sift_stack_frame frame = { hit->ip, hit->location, hit->location->symbol, NULL };

	if (line->shows_stack)
		return sift_part_ip(script, line, hit, err);
	put_any_place(&script->page, line->fields, &frame, ' ');
	return 0;
}

SIFT_PART(sift_part_target)
{
	struct sift_stack_frame frame = { .ip = hit->addr, .location = hit->traced.target };

	/* A branch that was recorded as a sample, or made one by `perf inject`, has only the address. */
	if (!frame.location && !(frame.location = sift_hit_locate(hit, script->stack->resolver, hit->addr)))
		return sift_no_memory(err);
	frame.symbol = frame.location->symbol;
	sift_put_string(script->page.out, " =>");
	put_kept_place(&script->page, line->fields, &frame, ' ');
	return 0;
}

SIFT_PART(sift_part_source_line)
{
	struct sift_stack_frame frame = { .ip = hit->ip, .location = hit->location };

	if (line->shows_stack || !(line->fields & SIFT_F(IP)) || !hit->location->dso)
		return 0;
	return put_srcline(script, &frame) ? 0 : sift_no_memory(err);
}

static bool is_page_fault(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_SOFTWARE &&
	       (attr->config == SIFT_SOFTWARE_PAGE_FAULTS || attr->config == SIFT_SOFTWARE_MINOR_FAULTS ||
	        attr->config == SIFT_SOFTWARE_MAJOR_FAULTS);
}

SIFT_PART(sift_part_addr)
{
	struct sift_page *page = &script->page;
	const struct sift_location *location;

	sift_put_hex(page->out, hit->addr, 16, ' ');
	if (!is_page_fault(hit->attr) || !(line->fields & (SIFT_F(SYM) | SIFT_F(DSO))))
		return 0;
	location = sift_hit_locate(hit, script->stack->resolver, hit->addr);
	if (!location)
		return sift_no_memory(err);
	if (line->fields & SIFT_F(SYM)) {
		sift_put_char(page->out, ' ');
		put_symbol(page, page->out, location->symbol, location, line->fields & SIFT_F(SYMOFF));
	}
	if (line->fields & SIFT_F(DSO))
		put_dso(page, page->out, location->dso);
	return 0;
}

const char *sift_branch_type_name(struct sift_branch branch)
{
	static const char *const types[] = { NULL,       "COND", "UNCOND",  "IND",    "CALL",
		                             "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
		                             "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX" };
	static const char *const new_types[] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		                                 "ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5" };

	if (branch.type < SIFT_COUNT(types))
		return types[branch.type];
	return branch.new_type < SIFT_COUNT(new_types) ? new_types[branch.new_type] : NULL;
}

static void put_branch_flags(struct sift_writer *w, struct sift_branch branch)
{
	static const char *const speculations[] = { "/- ", "/SPEC_WRONG_PATH ", "/NON_SPEC_CORRECT_PATH ",
		                                    "/SPEC_CORRECT_PATH " };
	const char *type = sift_branch_type_name(branch);
	char guess = branch.predicted ? 'P' : branch.mispredicted ? 'M' : '-';

	sift_put(w,
	         (char[]){ '/', guess, '/', branch.in_tx ? 'X' : '-', '/', branch.aborted ? 'A' : '-', '/' },
	         7);
	sift_put_uint(w, branch.cycles);
	sift_put_char(w, '/');
	sift_put_string(w, type ? type : "");
	sift_put_string(w, speculations[branch.speculation % SIFT_COUNT(speculations)]);
}

static bool put_branch_end(struct sift_script *script, const struct sift_line *line,
                           const struct sift_hit *hit, uint64_t address, bool as_symbol)
{
	struct sift_page *page = &script->page;
	bool with_dso = line->fields & SIFT_F(DSO);
	const struct sift_location *location = NULL;

	if ((as_symbol || with_dso) && !(location = sift_hit_locate(hit, script->stack->resolver, address)))
		return false;
	if (as_symbol) {
		put_symbol(page, page->out, location->symbol, location, true);
	} else {
		sift_put_string(page->out, "0x");
		sift_put_hex(page->out, address, 0, ' ');
	}
	if (with_dso)
		put_dso(page, page->out, location->dso);
	return true;
}

static int put_branches(struct sift_script *script, const struct sift_line *line, const struct sift_hit *hit,
                        bool as_symbols, struct sift_error *err)
{
	struct sift_writer *w = script->page.out;

	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);

		if (!as_symbols)
			sift_put_char(w, ' ');
		if (!put_branch_end(script, line, hit, branch.from, as_symbols))
			return sift_no_memory(err);
		sift_put_char(w, '/');
		if (!put_branch_end(script, line, hit, branch.to, as_symbols))
			return sift_no_memory(err);
		put_branch_flags(w, branch);
	}
	return 0;
}

SIFT_PART(sift_part_brstack)
{
	return put_branches(script, line, hit, false, err);
}

SIFT_PART(sift_part_brstacksym)
{
	return put_branches(script, line, hit, true, err);
}
