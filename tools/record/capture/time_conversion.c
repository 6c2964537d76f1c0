#include "tools/record/capture/time_conversion.h"

#include "reader/base/abi.h"

struct sift_time_conversion sift_time_conversion_read(const volatile struct perf_event_mmap_page *page)
{
	struct sift_time_conversion c;
	uint32_t version;

	do {
		version = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		c = (struct sift_time_conversion){ page->time_shift,         page->time_mult,
			                           page->time_zero,          page->time_cycles,
			                           page->time_mask,          page->cap_user_time_zero,
			                           page->cap_user_time_short };
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (version != page->lock || version % 2);
	return c.known ? c : (struct sift_time_conversion){ 0 };
}

void sift_time_conversion_pack(struct sift_time_conversion c, struct sift_packer *p)
{
	const uint64_t words[] = { c.shift, c.multiplier, c.zero, c.cycles, c.mask };
	const uint8_t caps[] = { c.known, c.is_short };

	if (!c.known)
		return;
	sift_pack_begin(p, SIFT_RECORD_TIME_CONV, 0);
	sift_put(&p->out, words, sizeof words);
	sift_put(&p->out, caps, sizeof caps);
	sift_pack_end(p);
}
