#include "decode/profile/tally.h"

#define KEY_SIZE offsetof(struct sift_hit_tally, weight)

void sift_tallies_cover(struct sift_tallies *tallies, uint64_t time)
{
	tallies->first_ns = tallies->last_ns ? sift_min(tallies->first_ns, time) : time;
	tallies->last_ns = sift_max(tallies->last_ns, time);
	while (sift_tallies_slots(tallies) >= SIFT_MOST_SLOTS) {
		tallies->slot_bits++;
		sift_tallies_close(tallies);
	}
}

static bool choose_setting(struct sift_tallies *tallies, const struct sift_setting *setting)
{
	const struct sift_interned *kept;

	if (tallies->settings.len &&
	    !memcmp(tallies->settings.at[tallies->last_setting], setting, sizeof *setting))
		return true;
	kept = sift_intern(&tallies->setting_set, setting, sizeof *setting);
	if (!kept || (kept->id == tallies->settings.len &&
	              !sift_vec_push(&tallies->settings, (const struct sift_setting *)kept->bytes)))
		return false;
	tallies->last_setting = kept->id;
	return true;
}

/* Opens the slot in which @tally ends. Returns whether it began in an earlier one. */
static bool open_slot(struct sift_tallies *tallies, const struct sift_hit_tally *tally, bool lasts)
{
	uint64_t slot = SIFT_UNTIMED;

	if (tally->time != SIFT_UNTIMED) {
		uint64_t end_ns = tally->time + (lasts ? tally->weight.period : 0);

		sift_tallies_cover(tallies, tally->time);
		sift_tallies_cover(tallies, end_ns);
		slot = end_ns >> tallies->slot_bits;
	}
	if (slot != tallies->open_slot)
		sift_tallies_close(tallies);
	tallies->open_slot = slot;
	return slot != SIFT_UNTIMED && slot != tally->time >> tallies->slot_bits;
}

bool sift_tallies_add(struct sift_tallies *tallies, struct sift_setting *setting, struct sift_hit_tally tally)
{
	uint32_t hash;

	tally.time = tally.time ? tally.time : SIFT_UNTIMED;
	setting->lasts = open_slot(tallies, &tally, setting->lasts);
	if (tallies->all.len == UINT32_MAX - 1 || !choose_setting(tallies, setting))
		return false;
	tally.setting = tallies->last_setting;
	hash = sift_hash_mix(sift_hash_mix(0, (uint64_t)tally.setting << 32 | tally.site),
	                     (uint64_t)tally.path << 32 | tally.offset);
	sift_hash_index_each(i, &tallies->index, hash) {
		struct sift_hit_tally *known = &tallies->all.at[tallies->first_open + i];

		if (!setting->lasts && !memcmp(known, &tally, KEY_SIZE)) {
			sift_weight_add(&known->weight, tally.weight);
			return true;
		}
	}
	return sift_vec_push(&tallies->all, tally) && sift_hash_index_add(&tallies->index, hash);
}

void sift_tallies_close(struct sift_tallies *tallies)
{
	sift_hash_index_free(&tallies->index);
	tallies->first_open = tallies->all.len;
}

bool sift_tallies_sort(struct sift_tallies *tallies, uint32_t paths)
{
	struct sift_hit_tally *sorted;
	uint32_t *starts;

	if (tallies->are_sorted)
		return true;
	starts = sift_zalloc(paths + (size_t)2, sizeof *starts);
	if (!starts || !(sorted = sift_alloc(tallies->all.len + 1, sizeof *sorted))) {
		sift_free(starts);
		return false;
	}
	sift_vec_each(tally, &tallies->all)
		starts[tally->path + 1]++;
	for (size_t path = 1; path <= paths; path++)
		starts[path] += starts[path - 1];
	sift_vec_each(tally, &tallies->all)
		sorted[starts[tally->path]++] = *tally;
	sift_free(starts);
	sift_free(tallies->all.at);
	tallies->all.at = sorted;
	tallies->all.cap = tallies->all.len;
	return tallies->are_sorted = true;
}

void sift_tallies_free(struct sift_tallies *tallies)
{
	sift_tallies_close(tallies);
	sift_vec_free(&tallies->all);
	sift_vec_free(&tallies->settings);
	sift_intern_free(&tallies->setting_set);
}
