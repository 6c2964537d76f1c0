#include "decode/pt/output.h"

static struct sift_pt_item *add_item(struct sift_pt_output *out, enum sift_pt_kind kind)
{
	struct sift_pt_item *item = &out->items.at[out->items.len++];

	*item = (struct sift_pt_item){ .kind = kind,
		                       .width = out->width,
		                       .time = out->time,
		                       .ticks = out->ticks,
		                       .cycles = out->cycles };
	return item;
}

void sift_pt_output_close_batch(struct sift_pt_output *out)
{
	struct sift_pt_item *batch;

	if (!out->open)
		return;
	batch = add_item(out, SIFT_PT_BRANCHES);
	batch->payload = out->branches.len;
	batch->count = out->open;
	batch->instructions = out->branched - out->reported;
	out->reported = out->branched;
	out->open = 0;
	if (out->counts_only)
		return;
	for (size_t i = 0; out->state && i < batch->count; i++)
		out->branches.at[out->branches.len + i].flags |= out->state;
	out->branches.len += batch->count;
}

void sift_pt_output_set_state(struct sift_pt_output *out, uint16_t flag, bool on)
{
	sift_pt_output_close_batch(out);
	out->state = on ? out->state | flag : out->state & ~flag;
}

void sift_pt_output_event(struct sift_pt_output *out, enum sift_pt_kind kind, uint64_t ip, uint64_t payload,
                          uint32_t detail)
{
	struct sift_pt_item *item;

	sift_pt_output_close_batch(out);
	item = add_item(out, kind);
	item->ip = ip;
	item->payload = payload;
	item->detail = detail;
	if (kind == SIFT_PT_ERROR || kind == SIFT_PT_GAP) {
		item->instructions = out->executed - out->reported;
		out->reported = out->branched = out->executed;
	}
}

void sift_pt_output_reset(struct sift_pt_output *out, bool counts_only)
{
	*out = (struct sift_pt_output){
		.items = out->items, .branches = out->branches, .counts_only = counts_only, .width = 64
	};
	out->items.len = out->branches.len = 0;
}

void sift_pt_output_free(struct sift_pt_output *out)
{
	sift_vec_free(&out->items);
	sift_vec_free(&out->branches);
}
