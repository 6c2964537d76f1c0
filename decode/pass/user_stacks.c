#include "decode/pass/user_stacks.h"

#include "decode/pass/pass.h"

static uint64_t key_of(const struct sift_event *event, uint64_t cookie)
{
	return sift_hash_mix(sift_hash_mix(0, cookie), (uint32_t)event->tid);
}

static bool add(struct sift_user_stacks *stacks, const struct sift_event *event)
{
	struct sift_cursor body = event->body;
	uint64_t cookie = sift_take_u64(&body);
	struct sift_words user = sift_take_words(&body, sift_take_u64(&body));
	const struct sift_interned *kept;

	if (!user.count)
		return true;
	kept = sift_intern(&stacks->stacks, user.at, sizeof(uint64_t) * user.count);
	return kept && sift_map_put(&stacks->by_cookie, key_of(event, cookie), (void *)kept);
}

static int take_record(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	if (event->frame.type == SIFT_RECORD_CALLCHAIN_DEFERRED && !add(state, event))
		return sift_no_memory(pass->err);
	return 0;
}

static bool defers(const struct sift_attr *attr)
{
	return attr->flags & SIFT_ATTR_DEFER_CALLCHAIN;
}

int sift_pass_gather_user_stacks(struct sift_pass *pass)
{
	static const struct sift_analysis gathering = { .take_record = take_record };
	struct sift_pass other = { pass->origin, .err = pass->err, .ignores_trace = true };
	int rc;

	if (pass->user_stacks.is_gathered ||
	    (!pass->header->health->deferred_chains && !sift_header_any_event(pass->header, defers)))
		return 0;
	pass->user_stacks.is_gathered = true;
	sift_pass_add(&other, &gathering, &pass->user_stacks);
	rc = sift_pass_run(&other);
	sift_pass_free(&other);
	return rc;
}

struct sift_words sift_user_stacks_find(const struct sift_user_stacks *stacks, const struct sift_event *event)
{
	struct sift_words chain = event->sample.callchain;
	const struct sift_interned *kept =
		sift_map_get(&stacks->by_cookie, key_of(event, sift_word(chain, chain.count - 1)));

	return kept ? (struct sift_words){ (const uint8_t *)kept->bytes, kept->len / sizeof(uint64_t),
		                           event->swap }
	            : (struct sift_words){ 0 };
}

bool sift_user_stacks_join(struct sift_user_stacks *stacks, struct sift_hit *hit)
{
	struct sift_words kernel = hit->event->sample.callchain, user = { 0 };

	if (sift_sample_is_deferred(hit->event))
		user = sift_user_stacks_find(stacks, hit->event);
	if (!user.count)
		return true;
	if (!sift_vec_reserve(&stacks->joined, (size_t)kernel.count + user.count))
		return false;
	hit->callchain = sift_chain_join(stacks->joined.at, kernel, user);
	return true;
}

void sift_user_stacks_free(struct sift_user_stacks *stacks)
{
	sift_vec_free(&stacks->joined);
	sift_map_free(&stacks->by_cookie);
	sift_intern_free(&stacks->stacks);
}
