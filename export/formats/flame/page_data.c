/* Long lists go column by column, which is half the size of objects and quicker to parse. */
#include "export/formats/flame/page.h"
#include "export/formats/flame/palette.h"
#include "export/formats/flame/words.h"
#include "export/formats/markup.h"

/* Above this, a JavaScript number is not exact. */
#define MOST_EXACT ((UINT64_C(1) << 53) - 1)

static void put_exact(struct sift_writer *w, uint64_t number)
{
	const char *quote = number > MOST_EXACT ? "\"" : "";

	sift_put_string(w, quote);
	sift_put_uint(w, number);
	sift_put_string(w, quote);
}

/* Empty if it would be the name. */
static void put_short_name(struct sift_draft *draft, const char *name)
{
	if (strpbrk(name, "<("))
		sift_put_short_name(&draft->text, name);
	sift_draft_put_json(draft, "", "");
}

static void put_frames(struct sift_draft *draft, const struct sift_flame *flame)
{
	struct sift_writer *w = draft->out;
	struct sift_flame_frame *const *frames = flame->frames.at;
	size_t count = flame->frames.len;

	SIFT_PUT_LIST(w, "frameNames", count, sift_draft_put_json(draft, "", frames[i]->name));
	SIFT_PUT_LIST(w, "frameShortNames", count, put_short_name(draft, frames[i]->name));
	SIFT_PUT_LIST(w, "frameKinds", count, sift_put_uint(w, frames[i]->kind));
	SIFT_PUT_LIST(w, "frameColors", count, sift_put_uint(w, sift_frame_color(frames[i])));
	SIFT_PUT_LIST(w, "kinds", SIFT_FRAME_KINDS,
	              sift_putf(w, "{\"label\":\"%s\",\"color\":%u}", sift_frame_looks[i].label,
	                        sift_frame_kind_color(i)));
	SIFT_PUT_LIST(w, "changeColors", SIFT_CHANGE_STEPS, sift_put_uint(w, sift_change_colors[i]));
}

static void put_thread(struct sift_draft *draft, const struct sift_flame_thread *thread)
{
	sift_draft_put_json(draft, "{\"name\":", thread->name);
	sift_putf(draft->out, ",\"pid\":%d,\"tid\":%d}", thread->pid, thread->tid);
}

static void put_stacks(struct sift_draft *draft, const struct sift_flame *flame)
{
	struct sift_writer *w = draft->out;
	const struct sift_flame_stack *stacks = flame->stacks.at;
	struct sift_flame_node named = { 0 }, placed = { 0 };
	size_t count = flame->stacks.len, base_count = flame->base_name ? count : 0;

	SIFT_PUT_LIST(w, "threads", flame->threads.len, put_thread(draft, &flame->threads.at[i]));
	SIFT_PUT_LIST(w, "nodeFrames", flame->node_count, sift_flame_next(flame, &named),
	              sift_put_uint(w, named.frame->index));
	SIFT_PUT_LIST(w, "nodeDepths", flame->node_count, sift_flame_next(flame, &placed),
	              sift_put_uint(w, placed.depth));
	SIFT_PUT_LIST(w, "stackNodes", count, sift_put_uint(w, stacks[i].node));
	SIFT_PUT_LIST(w, "stackThreads", count, sift_put_uint(w, stacks[i].thread));
	SIFT_PUT_LIST(w, "samples", count, put_exact(w, stacks[i].amount[SIFT_FLAME_MAIN].samples));
	SIFT_PUT_LIST(w, "weights", count, put_exact(w, stacks[i].amount[SIFT_FLAME_MAIN].period));
	SIFT_PUT_LIST(w, "baseSamples", base_count, put_exact(w, stacks[i].amount[SIFT_FLAME_BASE].samples));
	SIFT_PUT_LIST(w, "baseWeights", base_count, put_exact(w, stacks[i].amount[SIFT_FLAME_BASE].period));
}

int sift_flame_put_data(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err)
{
	struct sift_draft draft = { .out = w };

	sift_put_char(w, '{');
	put_frames(&draft, flame);
	put_stacks(&draft, flame);
	sift_draft_put_json(&draft, "\"title\":", flame->title);
	sift_flame_put_summary(&draft.text, flame);
	sift_draft_put_json(&draft, ",\"summary\":", "");
	sift_put_string(w, ",\"caveats\":");
	sift_draft_put_lines(&draft, flame->caveats);
	if (flame->is_merged)
		sift_put_string(w, ",\"isMerged\":true");
	if (flame->base_name && flame->is_sampled)
		sift_put_string(w, ",\"leastEvidence\":" SIFT_STRING(SIFT_LEAST_EVIDENCE));
	sift_draft_put_json(&draft, ",\"sampleNoun\":", flame->sample_noun);
	sift_putf(w, ",\"unit\":\"%s\",\"hasBase\":%s}",
	          flame->unit == SIFT_FLAME_NANOSECONDS ? "ns" : "events",
	          flame->base_name ? "true" : "false");
	return sift_draft_close(&draft, err);
}
