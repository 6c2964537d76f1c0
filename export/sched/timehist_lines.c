#include <inttypes.h>

#include "export/formats/plain.h"
#include "export/sched/timehist_text.h"

#define NAME_WIDTH SIFT_TIMEHIST_NAME_WIDTH
#define PRIO_WIDTH 8
#define DASHES "------------------------------"
/* More than any kernel supports, so a damaged header cannot make endless lines. */
#define MOST_CPUS 8192

/* The ways in which a line names a task. */
enum naming {
	IN_COLUMN,
	AS_IDLE,
	AT_END,
	AS_NEXT,
};

/* A row, with what it shows of its tasks and its stack, which go on changing. */
struct line {
	struct sift_timehist_row row;
	struct sift_timehist_name task, other; /* that is the next task, or the current one */
	bool is_loss; /* then the row has only a time, a CPU, and a count in `run_ns` */
	uint32_t depth;
	const struct sift_symbol *stack[];
};

size_t sift_timehist_cpus(const struct sift_header *header)
{
	return sift_min(sift_member(sift_header_feature(header, SIFT_FEATURE_NRCPUS), "online").u, MOST_CPUS);
}

/* /proc adds a worker's queue to its name, and perf shows that. */
static const char *name_of(struct sift_timehist_name task)
{
	struct sift_text rest = sift_text_of(task.recorded ? task.recorded->text : "");

	if (!task.comm)
		return "?";
	return sift_text_skip(&rest, task.comm) && (*rest.at == '-' || *rest.at == '+') && task.recorded
	               ? task.recorded->text
	               : task.comm;
}

/* Without printf, since on a large machine the page cannot remember every task. */
static void put_id(struct sift_writer *w, char before, int64_t id)
{
	sift_put_char(w, before);
	if (id < 0)
		sift_put_char(w, '-');
	sift_put_uint(w, id < 0 ? -id : id);
}

void sift_timehist_draft_task(struct sift_page *page, struct sift_timehist_name task)
{
	struct sift_writer *w = &page->draft;

	sift_page_name(page, w, sift_text_of(name_of(task)));
	if (!task.tid)
		return;
	put_id(w, '[', task.tid);
	if (task.pid > 0 && task.pid != task.tid)
		put_id(w, '/', task.pid);
	sift_put_char(w, ']');
}

static void draft_next(struct sift_page *page, struct sift_timehist_name task, int32_t cpu)
{
	struct sift_writer *w = &page->draft;

	sift_put_string(w, "next: ");
	sift_page_name(page, w, sift_text_of(task.comm ? task.comm : "?"));
	if (!task.tid)
		put_id(w, '/', cpu);
	put_id(w, '[', task.tid);
	sift_put_char(w, ']');
}

static void learn_task(struct sift_page *page, struct sift_page_key key, struct sift_timehist_name task,
                       enum naming naming)
{
	struct sift_writer *w = &page->draft;

	sift_put_char(w, ' ');
	if (naming == AS_IDLE)
		sift_put_string(w, "<idle>");
	else if (naming == AS_NEXT)
		draft_next(page, task, key.c);
	else
		sift_timehist_draft_task(page, task);
	if (naming != AT_END)
		sift_put_repeat(w, ' ', NAME_WIDTH + 1 - sift_min(w->len, NAME_WIDTH + 1));
	if (naming == IN_COLUMN || naming == AS_IDLE)
		sift_put_char(w, ' ');
	sift_page_learn(page, key);
}

/* With a space before it. */
static inline void put_task(struct sift_page *page, struct sift_timehist_name task, enum naming naming,
                            int32_t cpu)
{
	struct sift_page_key key = { task.comm ? task.comm : "?", (uintptr_t)task.recorded + naming,
		                     (uint64_t)(uint32_t)task.pid << 32 | (uint32_t)task.tid,
		                     naming == AS_NEXT && !task.tid ? cpu : 0 };

	if (!sift_page_recall(page, key))
		learn_task(page, key, task, naming);
}

static void put_any_duration(struct sift_writer *w, uint64_t ns)
{
	if (!sift_is_measured(ns)) {
		sift_put_string(w, "         - ");
		return;
	}
	sift_put_decimal(w, ns / SIFT_MS, 6, ' ');
	sift_put_char(w, '.');
	sift_put_decimal(w, ns % SIFT_MS / SIFT_US, 3, '0');
	sift_put_char(w, ' ');
}

/* As "%6d.%03d " in milliseconds, for less than a second. */
static inline char *write_duration(const struct sift_timehist_text *text, char *at, uint32_t ns)
{
	memset(at, ' ', 4);
	memcpy(at + 3, text->units[ns / 1000000], 4);
	memcpy(at + 7, text->thousandths[ns / 1000 % 1000], 4);
	return at + 11;
}

static inline void put_durations(struct sift_timehist_text *text, uint64_t wait_ns, uint64_t delay_ns,
                                 uint64_t run_ns)
{
	struct sift_writer *w = text->page.out;
	char *at;

	if (sift_unlikely((wait_ns | delay_ns | run_ns) >= SIFT_SECOND)) {
		put_any_duration(w, wait_ns);
		put_any_duration(w, delay_ns);
		put_any_duration(w, run_ns);
		return;
	}
	at = write_duration(text, sift_writer_room(w), wait_ns);
	at = write_duration(text, at, delay_ns);
	sift_writer_done(w, write_duration(text, at, run_ns));
}

static void put_any_moment(struct sift_writer *w, uint64_t time, int32_t cpu)
{
	sift_put_seconds(w, time, 8, 6);
	sift_put_string(w, cpu < 0 ? " [   -" : " [");
	if (cpu >= 0)
		sift_put_decimal(w, cpu, 4, '0');
	sift_put_string(w, "] ");
}

/* Only the microseconds differ from one line of a CPU to its next, so the rest is remembered. */
static inline void put_moment(struct sift_timehist_text *text, uint64_t time, int32_t cpu)
{
	struct sift_timehist_stamp *stamp = &text->stamps[(uint32_t)cpu % SIFT_COUNT(text->stamps)];
	struct sift_writer *w = text->page.out;
	char *at = sift_writer_room(w);
	uint32_t ns = time - stamp->second_ns;

	if (sift_unlikely(time - stamp->second_ns >= SIFT_SECOND || stamp->cpu != cpu || !*stamp->text)) {
		put_any_moment(w, time, cpu);
		if (w->at + w->len == at + sizeof stamp->text - 1) {
			*stamp = (struct sift_timehist_stamp){ .second_ns = time - time % SIFT_SECOND,
				                               .cpu = cpu };
			memcpy(stamp->text, at, sizeof stamp->text - 1);
		}
		return;
	}
	memcpy(at, stamp->text, sizeof stamp->text);
	memcpy(at + 9, text->thousandths[ns / 1000000], 4);
	memcpy(at + 12, text->thousandths[ns / 1000 % 1000], 4);
	sift_writer_done(w, at + sizeof stamp->text - 1);
}

static void put_visual(struct sift_timehist_text *text, const struct line *line)
{
	const struct sift_timehist_row *row = &line->row;
	struct sift_writer *w = text->page.out;
	size_t margin = row->kind == SIFT_ROW_MIGRATION ? 2 : 1, place = row->cpu < 0 ? 0 : row->cpu;
	const char *mark = row->kind == SIFT_ROW_MIGRATION                ? "m"
	                   : row->kind == SIFT_ROW_WAKEUP || row->cpu < 0 ? " "
	                   : line->task.tid                               ? "s"
	                                                                  : "i";

	text->visual_width = sift_max(text->visual_width, place + 1);
	sift_put_repeat(w, ' ', margin + place);
	sift_put_string(w, mark);
	sift_put_repeat(w, ' ', text->visual_width - place - 1 + margin);
}

static void put_prio(struct sift_page *page, const struct sift_timehist_row *row)
{
	struct sift_page_key key = { page, row->before.prio, row->prio, 0 };
	struct sift_writer *w = &page->draft;

	if (sift_page_recall(page, key))
		return;
	sift_put_char(w, ' ');
	if (row->before.prio != SIFT_NO_PRIO && row->before.prio != row->prio)
		sift_putf(w, "%d->", row->before.prio);
	sift_put_plain(w, sift_if(row->prio != SIFT_NO_PRIO, sift_int(row->prio)));
	sift_put_repeat(w, ' ', PRIO_WIDTH + 2 - sift_min(w->len, PRIO_WIDTH + 1));
	sift_page_learn(page, key);
}

/* Every switch passes through these. */
static bool is_scheduler(const char *name)
{
	return !strcmp(name, "schedule") || !strcmp(name, "__schedule") || !strcmp(name, "preempt_schedule");
}

static void put_stack(struct sift_page *page, const struct line *line)
{
	const char *separator = " ";

	for (uint32_t i = 0; i < line->depth; i++) {
		const struct sift_symbol *symbol = line->stack[i];

		if (symbol && is_scheduler(symbol->name))
			continue;
		sift_put_string(page->out, separator);
		sift_page_name(page, page->out, sift_text_of(symbol ? symbol->name : "[unknown]"));
		sift_put_string(page->out, symbol && symbol->inlined ? " (inlined)" : "");
		separator = " <- ";
	}
}

static inline void put_switch(struct sift_timehist_text *text, const struct line *line)
{
	const struct sift_timehist_row *row = &line->row;
	struct sift_writer *w = text->page.out;
	bool idle = !line->task.tid;

	put_task(&text->page, line->task, idle ? AS_IDLE : IN_COLUMN, row->cpu);
	if (text->prio)
		put_prio(&text->page, row);
	/* To perf the idle task is always runnable, so all of its wait is delay. */
	put_durations(text, row->before.wait_ns, idle ? row->before.wait_ns : row->before.delay_ns,
	              row->run_ns);
	if (text->state)
		sift_put(w, (char[]){ ' ', ' ', ' ', ' ', ' ', idle ? 'I' : row->state, ' ' }, 7);
	if (text->next && row->next)
		put_task(&text->page, line->other, AS_NEXT, row->cpu);
	else if (text->wakeups)
		sift_put_repeat(w, ' ', NAME_WIDTH + 2);
	if (text->stacks && !idle)
		sift_put_string(w, "  ");
	put_stack(&text->page, line);
}

static void put_task_event(struct sift_page *page, const struct line *line)
{
	const struct sift_timehist_row *row = &line->row;

	put_task(page, line->other, IN_COLUMN, row->cpu);
	sift_put_repeat(page->out, ' ', 34);
	sift_put_string(page->out, row->kind == SIFT_ROW_WAKEUP ? "awakened:" : "migrated:");
	put_task(page, line->task, AT_END, row->cpu);
	if (row->kind == SIFT_ROW_WAKEUP)
		return;
	sift_put_string(page->out, " cpu ");
	sift_put_plain(page->out, sift_id(row->from_cpu));
	sift_put_string(page->out, " => ");
	sift_put_plain(page->out, sift_id(row->to_cpu));
}

static int put_line(void *context, const void *item, struct sift_error *err)
{
	struct sift_timehist_text *text = context;
	struct sift_writer *w = text->page.out;
	const struct line *line = item;
	const struct sift_timehist_row *row = &line->row;

	if (sift_unlikely(line->is_loss)) {
		sift_put_seconds(w, row->time, 8, 6);
		sift_putf(w, " lost %" PRIu64 " events on cpu %d\n", row->run_ns, row->cpu);
		return sift_writer_check(w, err);
	}
	put_moment(text, row->time, row->cpu);
	if (text->visual)
		put_visual(text, line);
	if (row->kind == SIFT_ROW_SWITCH)
		put_switch(text, line);
	else
		put_task_event(&text->page, line);
	sift_put_char(w, '\n');
	return sift_writer_check(w, err);
}

int sift_timehist_put_line(struct sift_timehist_text *text, const struct sift_timehist_row *row,
                           const struct sift_stack *stack, struct sift_error *err)
{
	const struct sift_task *other = row->kind != SIFT_ROW_SWITCH ? row->current
	                                : text->next                 ? row->next
	                                                             : NULL;
	size_t depth = stack ? stack->frames.len : 0;
	struct line *line =
		sift_channel_room(&text->channel, sizeof *line + depth * sizeof *line->stack, err);

	if (!line)
		return -1;
	line->row = *row;
	line->task = sift_timehist_name_of(row->task);
	if (other)
		line->other = sift_timehist_name_of(other);
	line->is_loss = false;
	line->depth = depth;
	for (size_t i = 0; i < depth; i++)
		line->stack[i] = stack->frames.at[i].symbol;
	return sift_channel_send(&text->channel, err);
}

int sift_timehist_put_loss(struct sift_timehist_text *text, const struct sift_event *event,
                           struct sift_error *err)
{
	struct line *line = sift_channel_room(&text->channel, sizeof *line, err);
	uint64_t lost = sift_frame_word(&event->frame, event->swap, 1);

	if (!line)
		return -1;
	*line = (struct line){ .row = { .time = event->time, .cpu = event->cpu, .run_ns = lost },
		               .is_loss = true };
	return sift_channel_send(&text->channel, err);
}

static void spell_numbers(struct sift_timehist_text *text)
{
	for (int n = 0; n < 1000; n++) {
		char hundreds = '0' + n / 100, tens = '0' + n / 10 % 10, ones = '0' + n % 10;

		memcpy(text->units[n], (char[]){ n < 100 ? ' ' : hundreds, n < 10 ? ' ' : tens, ones, '.' },
		       4);
		memcpy(text->thousandths[n], (char[]){ hundreds, tens, ones, ' ' }, 4);
	}
}

void sift_timehist_begin_lines(struct sift_timehist_text *text, struct sift_workers *worker)
{
	static const struct heading {
		const char *time, *cpu, *task, *prio, *wait, *delay, *run, *state;
	} headings[] = {
		{ "time", "cpu", "task name", "prio", "wait time", "sch delay", "run time", "state" },
		{ "", "", "[tid/pid]", "", "(msec)", "(msec)", "(msec)", "" },
		{ DASHES, DASHES, DASHES, DASHES, DASHES, DASHES, DASHES, DASHES },
	};
	struct sift_writer *w = text->page.out;

	text->channel = (struct sift_channel){ put_line, text, .worker = worker };
	spell_numbers(text);
	text->visual_width = sift_timehist_cpus(text->header) + 1;
	for (size_t line = 0; line < SIFT_COUNT(headings); line++) {
		const struct heading *heading = &headings[line];

		sift_putf(w, "%15.15s %6.6s %s", heading->time, heading->cpu, text->visual ? " " : "");
		for (size_t cpu = 0; text->visual && cpu < text->visual_width; cpu++)
			sift_put_char(w, line ? " -"[line - 1] : "0123456789abcdef"[cpu % 16]);
		sift_putf(w, "%s %-*s", text->visual ? " " : "", NAME_WIDTH, heading->task);
		if (text->prio)
			sift_putf(w, "  %-*.*s", PRIO_WIDTH, PRIO_WIDTH, heading->prio);
		sift_putf(w, "  %9.9s  %9.9s  %9.9s", heading->wait, heading->delay, heading->run);
		if (text->state)
			sift_putf(w, "  %5.5s", heading->state);
		sift_put_char(w, '\n');
	}
}
