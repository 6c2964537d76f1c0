/* Has a second thread make the text of lines with stacks, which takes as long as looking up their frames. */
#include "export/script/line.h"

struct queued_line {
	const struct sift_line *line;
	struct sift_lead lead;
	uint64_t period;
	size_t depth;
	struct sift_shown_frame frames[];
};

static int put_line(void *context, const void *item, struct sift_error *err)
{
	const struct queued_line *queued = item;
	struct sift_script *script = context;

	script->queued_hit.period = queued->period;
	sift_put_lead(script, queued->line, &queued->lead);
	for (sift_part_fn *const *part = queued->line->parts; *part != sift_part_ip; part++)
		(*part)(script, queued->line, &script->queued_hit, err);
	sift_script_put_stack(&script->page, queued->line->fields, queued->frames, queued->depth);
	sift_put_char(script->page.out, '\n');
	return sift_writer_check(script->page.out, err);
}

void sift_script_use_thread(struct sift_script *script, struct sift_workers *worker)
{
	script->queue = (struct sift_channel){ put_line, script, .worker = worker };
}

int sift_script_queue(struct sift_script *script, const struct sift_line *line, const struct sift_lead *lead,
                      const struct sift_hit *hit, struct sift_error *err)
{
	struct queued_line *queued;
	size_t depth;

	if (sift_stack_read(script->stack, hit, err) < 0)
		return -1;
	depth = sift_shown_depth(script->stack);
	if (!(queued = sift_channel_room(&script->queue, sizeof *queued + depth * sizeof *queued->frames,
	                                 err)))
		return -1;
	*queued = (struct queued_line){ line, *lead, hit->period, depth };
	return sift_script_show_stack(script->stack, line, queued->frames, err) < 0
	               ? -1
	               : sift_channel_send(&script->queue, err);
}
