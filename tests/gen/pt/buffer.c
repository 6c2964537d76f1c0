#include "tests/gen/pt/machine.h"

void buffer_save(struct core *c)
{
	struct machine *m = c->machine;
	struct bytes *out = &c->unit.out;
	size_t len;

	unit_drain(&c->unit);
	len = out->len;
	if (!len)
		return;
	sideband_aux(&m->sideband, core_origin(c), c->saved, len, false);
	sideband_trace(&m->sideband, c->index, c->unit.tsc, c->saved, out->at, len);
	bytes_drop_front(out, len);
	c->saved += len;
	m->truth->trace_bytes += len;
}

/*
 * A decoder starts at the window's first PSB. If the window before holds that too, the two join up;
 * otherwise the branches between them are lost.
 */
static void show_window(struct core *c, uint64_t start)
{
	struct true_branch *branches = (struct true_branch *)c->machine->branches.at;
	size_t count = c->machine->branches.len / sizeof *branches;
	const struct sync_point *first = (struct sync_point *)c->sync_points.at;
	const struct sync_point *end = first + c->sync_points.len / sizeof *first;
	size_t from = c->shown;

	while (first < end && first->offset < start)
		first++;
	if (first == end)
		return;
	if (first->offset >= c->saved) {
		from = first->branch;
		branches[from].instructions -= first->instructions;
	}
	for (size_t i = from; i < count; i++)
		if (branches[i].cpu == c->index)
			branches[i].hidden = false;
	c->shown = count;
	c->saved = c->unit.size;
}

static size_t take_window(struct core *c)
{
	struct bytes *out = &c->unit.out;

	unit_drain(&c->unit);
	if (out->len > c->machine->options.window)
		bytes_drop_front(out, out->len - c->machine->options.window);
	show_window(c, c->unit.size - out->len);
	c->machine->truth->trace_bytes += out->len;
	return out->len;
}

void buffer_snapshot(struct core *c)
{
	size_t len = take_window(c);

	sideband_trace(&c->machine->sideband, c->index, c->unit.tsc, c->unit.size - len, c->unit.out.at, len);
}

void buffer_sample(struct core *c, uint64_t ip)
{
	struct machine *m = c->machine;
	struct origin at = core_origin(c);
	struct true_sample sample = { at.time, ip, at.tid, at.cpu };
	size_t len = m->options.aux_samples ? take_window(c) : 0;

	sideband_sample(&m->sideband, at, ip, len ? c->unit.out.at : NULL, len);
	put_data(&m->samples, &sample, sizeof sample);
}
