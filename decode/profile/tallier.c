#include "decode/profile/tallier.h"

struct queued_sample {
	struct sift_setting setting;
	struct sift_hit_tally tally;
	size_t depth;
	uint32_t stack[];
};

static int tally_sample(void *context, const void *item, struct sift_error *err)
{
	const struct sift_tallier *tallier = context;
	const struct queued_sample *sample = item;
	struct sift_setting setting = sample->setting;
	struct sift_hit_tally tally = sample->tally;
	const struct sift_path *path = NULL;

	if (sample->depth && !(path = sift_paths_add_sites(tallier->paths, sample->stack, sample->depth)))
		return sift_no_memory(err);
	tally.path = path ? path->id : 0;
	return sift_tallies_add(tallier->tallies, &setting, tally) ? 0 : sift_no_memory(err);
}

void sift_tallier_init(struct sift_tallier *tallier, struct sift_paths *paths, struct sift_tallies *tallies)
{
	*tallier = (struct sift_tallier){ paths, tallies, .channel = { tally_sample, .context = tallier } };
}

bool sift_tallier_add(struct sift_tallier *tallier, const struct sift_setting *setting,
                      struct sift_hit_tally tally)
{
	size_t depth = tallier->stack.len;
	struct queued_sample *sample;
	struct sift_error err;

	tallier->stack.len = 0;
	if (!(sample = sift_channel_room(&tallier->channel, sizeof *sample + depth * sizeof *sample->stack,
	                                 &err)))
		return false;
	*sample = (struct queued_sample){ *setting, tally, depth };
	for (size_t i = 0; i < depth; i++)
		sample->stack[i] = tallier->stack.at[i];
	return sift_channel_send(&tallier->channel, &err) == 0;
}

void sift_tallier_free(struct sift_tallier *tallier)
{
	sift_channel_free(&tallier->channel);
	sift_vec_free(&tallier->stack);
}
