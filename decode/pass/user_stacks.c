#include "decode/pass/user_stacks.h"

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

int sift_user_stacks_gather(struct sift_user_stacks *stacks, struct sift_origin *origin,
                            struct sift_error *err)
{
	static const struct sift_analysis gathering = { .take_record = take_record };
	struct sift_pass pass = { origin, .err = err, .ignores_trace = true };
	int rc;

	sift_pass_add(&pass, &gathering, stacks);
	rc = sift_pass_run(&pass);
	sift_pass_free(&pass);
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

void sift_user_stacks_free(struct sift_user_stacks *stacks)
{
	sift_map_free(&stacks->by_cookie);
	sift_intern_free(&stacks->stacks);
}
