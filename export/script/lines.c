/* Which parts a line has and in which order, and the simple ones among them. */
#include <stdio.h>
#include <time.h>

#include "export/formats/digits.h"
#include "export/script/line.h"
#include "export/script/trace/format.h"

#define COMM_WIDTH 16
#define ID_WIDTH 7

static void draft_task(struct sift_page *page, const struct sift_line *line, const struct sift_lead *lead)
{
	struct sift_writer *w = &page->draft;
	bool has_pid = line->fields & SIFT_F(PID), has_tid = line->fields & SIFT_F(TID);

	if (line->fields & SIFT_F(COMM)) {
		char nameless[sizeof ":-2147483648"];

		if (!lead->name)
			snprintf(nameless, sizeof nameless, ":%d", lead->named_tid);
		sift_page_padded_name(page, w, sift_text_of(lead->name ? lead->name->text : nameless),
		                      line->shows_stack ? 0 : COMM_WIDTH);
		sift_put_char(w, ' ');
	}
	if (has_pid && has_tid) {
		sift_putf(w, "%*d/%-*d ", ID_WIDTH, lead->pid, ID_WIDTH, lead->tid);
	} else if (has_pid || has_tid) {
		sift_put_signed(w, has_pid ? lead->pid : lead->tid, ID_WIDTH);
		sift_put_char(w, ' ');
	}
}

/* The CPU and the whole seconds, which change seldom enough to be remembered together. */
static void draft_moment(struct sift_writer *w, uint64_t fields, int32_t cpu, uint64_t seconds)
{
	if (fields & SIFT_F(CPU))
		sift_putf(w, "[%03d] ", cpu);
	if (fields & SIFT_F(TIME)) {
		sift_put_decimal(w, seconds, 5, ' ');
		sift_put_char(w, '.');
	}
}

/* A hardware trace has long runs of lines with the same time. */
static inline void put_fraction(struct sift_script *script, uint32_t ns)
{
	struct sift_writer *w = script->page.out;
	char *at = sift_writer_room(w);

	if (ns != script->last_ns) {
		script->last_ns = ns;
		script->last_digits = sift_eight_digits(ns % 100000000);
	}
	*at++ = '0' + ns / 100000000;
	at = sift_write_last(at, script->last_digits | SIFT_EACH_BYTE('0'), 8);
	at -= script->nanoseconds ? 0 : 3;
	*at++ = ':';
	*at++ = ' ';
	sift_writer_done(w, at);
}

/* As in perf, it is the local time of the machine that reads. */
static SIFT_COLD void put_time_of_day(const struct sift_script *script, uint64_t time)
{
	char date[64];
	int64_t offset_ns = 0;
	time_t seconds;
	struct tm local;

	sift_header_clock_offset(script->header, &offset_ns);
	seconds = (time + offset_ns) / SIFT_SECOND;
	if (!time || time >= SIFT_TIME_RESERVED || !localtime_r(&seconds, &local) ||
	    !strftime(date, sizeof date, "%F %T", &local)) {
		sift_put_string(script->page.out, "- ");
		return;
	}
	sift_putf(script->page.out, "%s.%0*u ", date, script->nanoseconds ? 9 : 6,
	          (unsigned)((time + offset_ns) % SIFT_SECOND / (script->nanoseconds ? 1 : SIFT_US)));
}

static SIFT_COLD uint64_t relative_time(struct sift_script *script, uint64_t time)
{
	uint64_t base_ns = script->base_ns ? script->base_ns : time;

	if (time)
		script->base_ns = script->times == SIFT_TIMES_SINCE_LAST ? time : base_ns;
	return time - sift_min(base_ns, time);
}

void sift_put_lead(struct sift_script *script, const struct sift_line *line, const struct sift_lead *lead)
{
	struct sift_page *page = &script->page;
	uint32_t style = (line->fields & (SIFT_F(PERIOD) - 1)) << 1 | line->shows_stack;
	uint64_t time = sift_unlikely(script->times) ? relative_time(script, lead->time) : lead->time;
	uint64_t seconds = time / SIFT_SECOND;
	struct sift_page_key task = { lead->name ? (const void *)lead->name : script->tasks,
		                      (uint32_t)lead->named_tid,
		                      (uint64_t)(uint32_t)lead->pid << 32 | (uint32_t)lead->tid, style },
			     moment = { script, seconds, lead->cpu, style };

	if (!sift_page_recall(page, task)) {
		draft_task(page, line, lead);
		sift_page_learn(page, task);
	}
	if (sift_unlikely(line->fields & SIFT_F(TOD))) {
		draft_moment(page->out, line->fields & SIFT_F(CPU), lead->cpu, seconds);
		put_time_of_day(script, lead->time);
		draft_moment(page->out, line->fields & SIFT_F(TIME), lead->cpu, seconds);
	} else if (!sift_page_recall(page, moment)) {
		draft_moment(&page->draft, line->fields, lead->cpu, seconds);
		sift_page_learn(page, moment);
	}
	if (line->fields & SIFT_F(TIME))
		put_fraction(script, time % SIFT_SECOND);
}

static SIFT_PART(put_period)
{
	char *at = sift_writer_room(script->page.out);

	sift_writer_done(script->page.out, mempcpy(sift_write_padded(at, hit->period, 10), " ", 1));
	return 0;
}

static SIFT_PART(put_event)
{
	struct sift_page *page = &script->page;
	struct sift_page_key key = { line, 0, (uintptr_t)line->attr->name, 0 };
	size_t width = 0;

	if (sift_page_recall(page, key))
		return 0;
	sift_vec_each(each, &script->header->attrs)
		width = sift_max(width, strlen((*each)->name));
	sift_page_padded_name(page, &page->draft, sift_text_of(line->attr->name), width);
	sift_put_string(&page->draft, ": ");
	sift_page_learn(page, key);
	return 0;
}

static SIFT_PART(put_trace)
{
	/* The other counters of a group have the leader's sample, whose payload is not theirs. */
	if (!line->trace || hit->event->attr != hit->attr)
		return 0;
	return sift_trace_format_put(line->trace, &script->page, hit, err);
}

static SIFT_PART(put_weight)
{
	sift_put_decimal(script->page.out, hit->event->sample.weight, 16, ' ');
	return 0;
}

static SIFT_PART(put_ins_lat)
{
	sift_put_decimal(script->page.out, hit->event->sample.weight2, 16, ' ');
	return 0;
}

static SIFT_PART(put_retire_lat)
{
	sift_put_decimal(script->page.out, hit->event->sample.weight3, 16, ' ');
	return 0;
}

static SIFT_PART(put_cgroup)
{
	const char *path = sift_tasks_cgroup(script->tasks, hit->cgroup);

	sift_put_char(script->page.out, ' ');
	sift_page_name(&script->page, script->page.out, sift_text_of(path ? path : "unknown"));
	return 0;
}

/* In the order of a line. */
static const struct part {
	uint64_t fields; /* any of which shows it */
	sift_part_fn *put;
} sample_parts[] = {
	{ SIFT_F(PERIOD), put_period },
	{ SIFT_F(EVENT), put_event },
	{ SIFT_F(FLAGS), sift_part_flags },
	{ SIFT_F(TRACE), put_trace },
	{ SIFT_F(SYNTH), sift_part_synth },
	{ SIFT_F(ADDR), sift_part_addr },
	{ SIFT_F(DATA_SRC), sift_part_data_src },
	{ SIFT_F(WEIGHT), put_weight },
	{ SIFT_F(INS_LAT), put_ins_lat },
	{ SIFT_F(RETIRE_LAT), put_retire_lat },
	{ SIFT_F(CGROUP), put_cgroup },
	{ SIFT_F(IP), sift_part_ip },
	{ SIFT_F(IREGS), sift_part_iregs },
	{ SIFT_F(UREGS), sift_part_uregs },
	{ SIFT_F(BRSTACK) | SIFT_F(BRSTACKSYM), sift_part_branches },
	{ SIFT_F(BPF_OUTPUT), sift_part_bpf_output },
	{ SIFT_F(INSNLEN), sift_part_insnlen },
	{ SIFT_F(INSN), sift_part_insn },
	{ SIFT_F(PHYS_ADDR), sift_part_phys_addr },
	{ SIFT_F(DATA_PAGE_SIZE), sift_part_data_page_size },
	{ SIFT_F(CODE_PAGE_SIZE), sift_part_code_page_size },
	{ SIFT_F(IPC), sift_part_ipc },
	{ 0 },
};

static const struct part branch_parts[] = {
	{ SIFT_F(PERIOD), put_period },
	{ SIFT_F(EVENT), put_event },
	{ SIFT_F(FLAGS), sift_part_flags },
	{ SIFT_F(CALLINDENT), sift_part_callindent },
	{ SIFT_F(IP), sift_part_source },
	{ SIFT_F(ADDR), sift_part_target },
	{ SIFT_F(IPC), sift_part_ipc },
	{ SIFT_F(SRCLINE), sift_part_source_line },
	{ SIFT_F(INSNLEN), sift_part_insnlen },
	{ SIFT_F(INSN), sift_part_insn },
	{ 0 },
};

static SIFT_COLD const struct sift_line *make_line(struct sift_script *script, const struct sift_attr *attr)
{
	struct sift_line *line = sift_arena_new(&script->arena, *line);
	size_t count = 0;

	if (!line || !sift_vec_extend(&script->lines, attr->index + (size_t)1))
		return NULL;
	line->attr = attr;
	line->fields = sift_fields_of_lines(script->fields, script->header, attr);
	line->shows_stack =
		line->fields & SIFT_F(IP) && sift_attr_has_stacks(attr) && !script->fields->hide_stacks;
	for (const struct part *part = sift_attr_is_of_branches(attr) ? branch_parts : sample_parts;
	     part->put; part++)
		if (line->fields & part->fields)
			line->parts[count++] = part->put;
	line->can_be_queued =
		line->shows_stack && line->parts[count - 1] == sift_part_ip &&
		count == 1U + !!(line->fields & SIFT_F(PERIOD)) + !!(line->fields & SIFT_F(EVENT));
	if (line->fields & SIFT_F(TRACE) && attr->tracepoint && attr->sample_type & SIFT_SAMPLE_RAW &&
	    !(line->trace = sift_trace_format_compile(attr->tracepoint, script->header->swap,
	                                              script->stack->resolver)))
		return NULL;
	return script->lines.at[attr->index] = line;
}

const struct sift_line *sift_script_line(struct sift_script *script, const struct sift_attr *attr)
{
	const struct sift_line *line = attr->index < script->lines.len ? script->lines.at[attr->index] : NULL;

	return line ? line : make_line(script, attr);
}

/* The off-CPU sums come after every EXIT, and would be useless without names. */
static const struct sift_name *name_of(const struct sift_script *script, const struct sift_hit *hit)
{
	return sift_script_forgets(script, hit->task) && hit->time < SIFT_TIME_RESERVED ? NULL
	                                                                                : hit->task->name;
}

int sift_script_put_hit(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_line *line = sift_script_line(script, hit->attr);
	struct sift_lead lead;

	if (!line)
		return sift_no_memory(err);
	if (!line->fields)
		return 0;
	lead = (struct sift_lead){ name_of(script, hit),
		                   hit->tid,
		                   hit->pid,
		                   hit->tid,
		                   hit->cpu,
		                   hit->event->timed ? hit->time : 0 };
	if (script->queue.worker && line->can_be_queued)
		return sift_script_queue(script, line, &lead, hit, err);
	if (script->queue.worker && sift_channel_finish(&script->queue, err) < 0)
		return -1;
	sift_put_lead(script, line, &lead);
	for (sift_part_fn *const *part = line->parts; *part; part++)
		if ((*part)(script, line, hit, err) < 0)
			return -1;
	sift_put_char(script->page.out, '\n');
	return sift_writer_check(script->page.out, err);
}

bool sift_script_needs_symbols(const struct sift_script *script)
{
	sift_vec_each(each, &script->header->attrs) {
		const struct sift_attr *attr = *each;
		uint64_t fields = sift_fields_of_lines(script->fields, script->header, attr);

		if (sift_attr_is_dummy(attr))
			continue;
		if (fields & (SIFT_F_SYMBOLIC | SIFT_F(IP)) ||
		    (fields & SIFT_F(TRACE) && attr->tracepoint &&
		     sift_text_contains(attr->tracepoint->print_format, "%p")))
			return true;
	}
	return false;
}

void sift_script_free(struct sift_script *script)
{
	/* What came before a failure is still shown. */
	sift_channel_finish(&script->queue, &(struct sift_error){ 0 });
	sift_vec_free(&script->frames);
	sift_vec_each(line, &script->lines)
		if (*line)
			sift_trace_format_free((*line)->trace);
	sift_vec_free(&script->lines);
	sift_arena_free(&script->arena);
	sift_page_free(&script->page);
}
