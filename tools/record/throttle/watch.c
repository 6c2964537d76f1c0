#include "tools/record/throttle/watch.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "reader/base/cursor.h"
#include "tools/record/offcpu/program.h"

/* For each CPU. That is over 3,000 changes between two drainings. */
#define RING_PAGES 32

static const _Alignas(8) uint8_t object_file[] = {
#include "tools/record/throttle/throttles.bpf.o.inc"
};

static enum bpf_perf_event_ret take_record(void *context, int cpu SIFT_UNUSED,
                                           struct perf_event_header *header)
{
	struct sift_cursor c = { .at = (const uint8_t *)(header + 1), .left = header->size - sizeof *header };
	const struct sift_throttle_watch *watch = context;
	uint64_t time = sift_take_u64(&c);
	struct sift_bytes raw = sift_take(&c, sift_take_u32(&c));
	struct sift_bpf_throttle change;

	if (header->type == PERF_RECORD_SAMPLE && raw.len >= sizeof change) {
		memcpy(&change, raw.at, sizeof change);
		watch->take(watch->context, &change, time);
	}
	return LIBBPF_PERF_EVENT_CONT;
}

void sift_throttle_watch_load(struct sift_throttle_watch *watch, const struct perf_event_attr *model)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "perfsift");
	struct perf_event_attr attr = sift_bpf_output_attr(model);

	libbpf_set_print(NULL);
	watch->object = bpf_object__open_mem(object_file, sizeof object_file, &options);
	if (watch->object && !bpf_object__load(watch->object))
		watch->rings = perf_buffer__new_raw(bpf_object__find_map_fd_by_name(watch->object, "rings"),
		                                    RING_PAGES, &attr, take_record, watch, NULL);
}

bool sift_throttle_watch_start(struct sift_throttle_watch *watch)
{
	/* In this order, no throttling is seen to begin without being seen to end. */
	static const char *const names[] = { "on_unthrottle", "on_throttle" };

	if (!watch->rings)
		return false;
	for (size_t i = 0; i < SIFT_COUNT(names); i++) {
		watch->links[i] =
			bpf_program__attach(bpf_object__find_program_by_name(watch->object, names[i]));
		if (!watch->links[i])
			return false;
	}
	return true;
}

bool sift_throttle_watch_drain(struct sift_throttle_watch *watch)
{
	uint32_t only_entry = 0, has_missed = true;

	perf_buffer__consume(watch->rings);
	bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(watch->object, "missed"), &only_entry,
	                    &has_missed);
	return !has_missed;
}

void sift_throttle_watch_forgive(struct sift_throttle_watch *watch)
{
	const uint32_t only_entry = 0, has_missed = false;

	bpf_map_update_elem(bpf_object__find_map_fd_by_name(watch->object, "missed"), &only_entry,
	                    &has_missed, BPF_ANY);
}

void sift_throttle_watch_free(struct sift_throttle_watch *watch)
{
	for (size_t i = 0; i < SIFT_COUNT(watch->links); i++)
		bpf_link__destroy(watch->links[i]);
	perf_buffer__free(watch->rings);
	bpf_object__close(watch->object);
}
