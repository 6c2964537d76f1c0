#include "tests/gen/memos.h"

#include <string.h>

void write_memo(struct writer *w, struct origin at, const struct memo *memo)
{
	struct bytes *body = writer_scratch(w);

	put_u16(body, 0);
	put_u16(body, memo->kind);
	put_u32(body, memo->flags);
	put_data(body, "perfsift", 8);
	put_zeros(body, 48);
	put_u64(body, memo->moment_ns);
	if (memo->kind > MEMO_STOPPED) {
		PUT_WORDS(body, memo->state, memo->cgroup, memo->number, memo->longest_ns, memo->sp, memo->pc,
		          memo->depth);
		put_words(body, memo->chain, memo->depth);
		put_u64(body, 2 * memo->pair_count);
		put_words(body, memo->pairs, 2 * memo->pair_count);
	}
	if (memo->name) {
		put_data(body, memo->name, strlen(memo->name));
		put_zeros(body, 64 - strlen(memo->name));
	}
	if (memo->comm) {
		put_data(body, memo->comm, strlen(memo->comm));
		put_zeros(body, 16 - strlen(memo->comm));
	}
	at.cpu = UINT32_MAX;
	write_kernel_record(w, PERF_RECORD_BPF_EVENT, 0, at, body);
}

void write_mark(struct writer *w, uint16_t kind, uint32_t flags, uint64_t time)
{
	write_memo(w, AT(time, 0, UINT32_MAX), &(struct memo){ kind, flags, .moment_ns = time });
}
