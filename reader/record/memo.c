#include "reader/record/memo.h"

bool sift_memo_parse(struct sift_memo *memo, struct sift_cursor body)
{
	uint16_t type = sift_take_u16(&body), kind = sift_take_u16(&body);
	uint64_t state;

	*memo = (struct sift_memo){ .flags = sift_take_u32(&body) };
	if (type || !kind || kind >= SIFT_MEMO_KINDS ||
	    !sift_text_is(sift_take_text(&body, strlen(SIFT_MEMO_TAG)), SIFT_MEMO_TAG))
		return false;
	memo->kind = kind;
	sift_take(&body, SIFT_MEMO_ZEROS);
	memo->moment_ns = sift_take_u64(&body);
	if (!sift_memo_is_mark(memo)) {
		state = sift_take_u64(&body);
		memo->state = (state >= 'A' && state <= 'Z') || state == 't' ? (char)state : '\0';
		memo->cgroup = sift_take_u64(&body);
		memo->number = sift_take_u64(&body);
		memo->longest_ns = sift_take_u64(&body);
		memo->sp = sift_take_u64(&body);
		memo->pc = sift_take_u64(&body);
		memo->callchain = sift_take_words(&body, sift_take_u64(&body));
		memo->pairs = sift_take_words(&body, sift_take_u64(&body));
	}
	if (sift_memo_has_name(memo))
		memo->name = sift_take_text(&body, SIFT_MEMO_NAME_SIZE);
	if (kind == SIFT_MEMO_TRIGGER)
		memo->comm = sift_take_text(&body, SIFT_MEMO_COMM_SIZE);
	return !body.overrun && memo->pairs.count % 2 == 0 && memo->moment_ns < SIFT_TIME_RESERVED;
}
