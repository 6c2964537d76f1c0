/* The parts of a line that show code: the ip or the stack, the address, and the branches. */
#include "export/formats/digits.h"
#include "export/script/line.h"

/* The longest name that is written without a fresh look at the room. Two of them and the rest fit in it. */
#define SHORT_NAME 96

/* These go on from @at, which is in the room of @w, and return where they end. */

static SIFT_INLINE char *write_name(const struct sift_page *page, struct sift_writer *w, char *at,
                                    const char *name, size_t plain_len)
{
	if (plain_len && plain_len <= SHORT_NAME)
		return mempcpy(at, name, plain_len);
	sift_writer_done(w, at);
	if (plain_len)
		sift_put(w, name, plain_len);
	else
		sift_page_name(page, w, sift_text_of(name));
	return sift_writer_room(w);
}

static SIFT_INLINE char *write_symbol(const struct sift_page *page, struct sift_writer *w, char *at,
                                      const struct sift_shown_frame *frame, bool with_offset)
{
	const struct sift_symbol *symbol = frame->symbol;

	at = symbol ? write_name(page, w, at, symbol->name, symbol->plain_len)
	            : mempcpy(at, "[unknown]", strlen("[unknown]"));
	return with_offset && frame->holder
	               ? sift_write_hex(mempcpy(at, "+0x", 3), frame->offset - frame->holder->start)
	               : at;
}

static SIFT_INLINE char *write_dso(const struct sift_page *page, struct sift_writer *w, char *at,
                                   const struct sift_dso *dso)
{
	if (!dso)
		return mempcpy(at, " ([unknown])", strlen(" ([unknown])"));
	return mempcpy(write_name(page, w, mempcpy(at, " (", 2), dso->name, dso->plain_len), ")", 1);
}

static SIFT_INLINE struct sift_shown_frame shown(uint64_t ip, const struct sift_location *location)
{
	return (struct sift_shown_frame){
		ip, location->offset, location->dso, location->symbol, location->symbol, NULL
	};
}

static void put_symbol(const struct sift_page *page, const struct sift_location *location, bool with_offset)
{
	struct sift_shown_frame frame = shown(0, location);

	sift_writer_done(page->out,
	                 write_symbol(page, page->out, sift_writer_room(page->out), &frame, with_offset));
}

static void put_dso(const struct sift_page *page, const struct sift_dso *dso)
{
	sift_writer_done(page->out, write_dso(page, page->out, sift_writer_room(page->out), dso));
}

static SIFT_INLINE void put_place(const struct sift_page *page, struct sift_writer *w, uint64_t fields,
                                  const struct sift_shown_frame *frame, char indent)
{
	char *at = sift_writer_room(w);

	*at = indent;
	at = sift_write_address(at + 1, frame->ip);
	if (fields & SIFT_F(SYM))
		at = write_symbol(page, w, mempcpy(at, " ", 1), frame, fields & SIFT_F(SYMOFF));
	if (fields & SIFT_F(DSO))
		at = write_dso(page, w, at, frame->dso);
	sift_writer_done(w, at);
}

/* A location that the resolver keeps is likely to come again, and so is its text. */
static SIFT_INLINE void put_location(struct sift_page *page, uint64_t fields, uint64_t ip,
                                     const struct sift_location *location)
{
	struct sift_page_key key = { location, ip, 0,
		                     !!(fields & SIFT_F(SYM)) << 1 | !!(fields & SIFT_F(SYMOFF)) << 2 |
		                             !!(fields & SIFT_F(DSO)) << 3 };
	bool is_kept = location->index != SIFT_TRANSIENT_INDEX;
	struct sift_shown_frame frame;

	if (is_kept && sift_page_recall(page, key))
		return;
	frame = shown(ip, location);
	put_place(page, is_kept ? &page->draft : page->out, fields, &frame, ' ');
	if (is_kept)
		sift_page_learn(page, key);
}

static void put_srcline(struct sift_page *page, const struct sift_shown_frame *frame)
{
	const struct sift_source *source = frame->source;

	sift_put_string(page->out, "\n  ");
	if (source->path) {
		const char *slash = strrchr(source->path, '/');

		sift_page_name(page, page->out, sift_text_of(slash ? slash + 1 : source->path));
		sift_put_char(page->out, ':');
		sift_put_uint(page->out, source->line);
	} else {
		sift_page_name(page, page->out, sift_text_of(frame->dso->short_name));
		sift_put_char(page->out, '[');
		sift_put_hex(page->out, frame->offset, 0, ' ');
		sift_put_char(page->out, ']');
	}
}

static int put_own_srcline(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err)
{
	struct sift_shown_frame frame = shown(hit->ip, hit->location);

	if (!frame.dso)
		return 0;
	if (!(frame.source = sift_resolver_source(script->stack->resolver, hit->location)))
		return sift_no_memory(err);
	put_srcline(&script->page, &frame);
	return 0;
}

int sift_script_show_stack(const struct sift_stack *stack, const struct sift_line *line,
                           struct sift_shown_frame *next, struct sift_error *err)
{
	sift_vec_each(frame, &stack->frames) {
		*next = shown(frame->ip, frame->location);
		next->symbol = frame->symbol;
		next->source = frame->source;
		if (line->fields & SIFT_F(SRCLINE) && next->dso && !next->source &&
		    !(next->source = sift_resolver_source(stack->resolver, frame->location)))
			return sift_no_memory(err);
		next++;
	}
	if (stack->copy_ended)
		*next = (struct sift_shown_frame){ .ip = UINT64_MAX };
	return 0;
}

void sift_script_put_stack(struct sift_page *page, uint64_t fields, const struct sift_shown_frame *frames,
                           size_t count)
{
	sift_put_char(page->out, '\n');
	for (size_t i = 0; i < count; i++) {
		const struct sift_shown_frame frame = frames[i];
		bool is_inlined = frame.source && frame.symbol && frame.symbol->inlined;

		put_place(page, page->out, is_inlined ? fields & ~SIFT_F(DSO) : fields, &frame, '\t');
		if (fields & SIFT_F(SRCLINE) && frame.dso && frame.source)
			put_srcline(page, &frames[i]);
		if (is_inlined)
			sift_put_string(page->out, " (inlined)");
		sift_put_char(page->out, '\n');
	}
}

SIFT_PART(sift_part_ip)
{
	/* The other counters of a group record no stacks, but have the leader's. */
	if (!line->shows_stack && (!hit->callchain.count || script->fields->hide_stacks)) {
		put_location(&script->page, line->fields, hit->ip, hit->location);
		return line->fields & SIFT_F(SRCLINE) ? put_own_srcline(script, hit, err) : 0;
	}
	if (sift_stack_read(script->stack, hit, err) < 0)
		return -1;
	if (!sift_vec_reserve(&script->frames, sift_shown_depth(script->stack)))
		return sift_no_memory(err);
	if (sift_script_show_stack(script->stack, line, script->frames.at, err) < 0)
		return -1;
	sift_script_put_stack(&script->page, line->fields, script->frames.at,
	                      sift_shown_depth(script->stack));
	return 0;
}

SIFT_PART(sift_part_source)
{
	if (line->shows_stack)
		return sift_part_ip(script, line, hit, err);
	put_location(&script->page, line->fields, hit->ip, hit->location);
	return 0;
}

SIFT_PART(sift_part_target)
{
	const struct sift_location *target = hit->traced.target;

	/* A branch that was recorded as a sample, or made one by `perf inject`, has only the address. */
	if (!target && !(target = sift_hit_locate(hit, script->stack->resolver, hit->addr)))
		return sift_no_memory(err);
	sift_put_string(script->page.out, " =>");
	put_location(&script->page, line->fields, hit->addr, target);
	return 0;
}

SIFT_PART(sift_part_source_line)
{
	return line->shows_stack || !(line->fields & SIFT_F(IP)) ? 0 : put_own_srcline(script, hit, err);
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
		put_symbol(page, location, line->fields & SIFT_F(SYMOFF));
	}
	if (line->fields & SIFT_F(DSO))
		put_dso(page, location->dso);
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
		put_symbol(page, location, true);
	} else {
		sift_put_string(page->out, "0x");
		sift_put_hex(page->out, address, 0, ' ');
	}
	if (with_dso)
		put_dso(page, location->dso);
	return true;
}

/* With both brstack and brstacksym, perf shows the first. */
SIFT_PART(sift_part_branches)
{
	struct sift_writer *w = script->page.out;
	bool as_symbols = !(line->fields & SIFT_F(BRSTACK));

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
