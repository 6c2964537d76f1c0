/* The kernel's locks, from lock:contention_begin and contention_end. */
#include <inttypes.h>

#include "offcpu/locks/state.h"

/* The flags of contention_begin. */
enum {
	SPINS = 1,
	READS = 2,
	WRITES = 4,
	IS_REAL_TIME = 8,
	IS_PER_CPU = 16,
	IS_MUTEX = 32
};

/* Of an open span. */
enum note {
	FLAGS
};

static const char within_lock[] = "";

static const char *kind_of(uint64_t flags)
{
	bool is_shared = flags & (READS | WRITES);

	if (flags & IS_MUTEX)
		return "mutex";
	if (flags & IS_PER_CPU)
		return "pcpu-sem";
	if (flags & IS_REAL_TIME)
		return is_shared ? "rwlock-rt" : "rt-mutex";
	if (flags & SPINS)
		return is_shared ? "rwlock" : "spinlock";
	return is_shared ? "rwsem" : "semaphore";
}

static const struct sift_location *locate(const struct sift_locks *locks, uint64_t address)
{
	struct sift_pass *pass = locks->spans.pairing.pass;
	const struct sift_location *location =
		sift_resolver_locate(pass->stack.resolver, NULL, true, address, 0);

	return location ? location : sift_no_memory_null(pass->err);
}

static const char *describe(struct sift_locks *locks, uint64_t address, const struct sift_location *location,
                            bool has_name)
{
	if (!has_name)
		return sift_spans_text(&locks->spans, "%#" PRIx64, address);
	if (!sift_symbol_offset(location))
		return sift_spans_text(&locks->spans, "%s", location->symbol->name);
	return sift_spans_text(&locks->spans, "%s+%#" PRIx64, location->symbol->name,
	                       sift_symbol_offset(location));
}

static const char *name_of(struct sift_locks *locks, uint64_t address)
{
	const char *name = sift_map_get(&locks->kernel_names, address);
	const struct sift_location *location = name ? NULL : locate(locks, address);

	if (!location)
		return name;
	name = describe(locks, address, location,
	                sift_resolver_names_data(locks->spans.pairing.pass->stack.resolver, location));
	return sift_spans_remember(&locks->spans, &locks->kernel_names, address, name);
}

static bool seek_lock_code(struct sift_locks *locks)
{
	struct sift_resolver *resolver = locks->spans.pairing.pass->stack.resolver;

	locks->has_sought_lock_code = true;
	return sift_resolver_kernel_function(resolver, "__sched_text_start", &locks->lock_code[0].start) &&
	       sift_resolver_kernel_function(resolver, "__sched_text_end", &locks->lock_code[0].end) &&
	       sift_resolver_kernel_function(resolver, "__lock_text_start", &locks->lock_code[1].start) &&
	       sift_resolver_kernel_function(resolver, "__lock_text_end", &locks->lock_code[1].end);
}

/* Some parts of a lock, and the tracepoint's own code, lie outside those ranges. */
static bool is_within_lock(const struct sift_locks *locks, uint64_t ip, const struct sift_symbol *symbol)
{
	static const char *const parts[] = { "trace_contention", "__traceiter_",          "_lock_slowpath",
		                             "_slowlock",        "mutex_optimistic_spin", "percpu_down_",
		                             "percpu_rwsem_wait" };

	for (size_t i = 0; i < SIFT_COUNT(locks->lock_code); i++)
		if (ip >= locks->lock_code[i].start && ip < locks->lock_code[i].end)
			return true;
	for (size_t i = 0; i < SIFT_COUNT(parts); i++)
		if (strstr(symbol->name, parts[i]))
			return true;
	return false;
}

/* A frame's text; or `within_lock`, as also for one with no name, which may be. */
static const char *frame_at(struct sift_locks *locks, uint64_t ip)
{
	const char *text = sift_map_get(&locks->kernel_frames, ip);
	const struct sift_location *location = text ? NULL : locate(locks, ip);

	if (!location)
		return text;
	if (!locks->has_sought_lock_code && !seek_lock_code(locks))
		return sift_no_memory_null(locks->spans.pairing.pass->err);
	if (!location->symbol)
		text = locks->lock_code[0].end ? describe(locks, ip, location, false) : within_lock;
	else
		text = is_within_lock(locks, ip, location->symbol) ? within_lock
		                                                   : describe(locks, ip, location, true);
	return sift_spans_remember(&locks->spans, &locks->kernel_frames, ip, text);
}

static int find_caller(struct sift_locks *locks, struct sift_words chain, const char **caller)
{
	for (uint32_t i = 0; i < chain.count && sift_word(chain, i) != SIFT_CONTEXT_USER; i++) {
		const char *text = sift_word(chain, i) < SIFT_CONTEXT_FIRST
		                           ? frame_at(locks, sift_word(chain, i))
		                           : within_lock;

		if (text != within_lock) {
			*caller = text;
			return text ? 0 : -1;
		}
	}
	return 0;
}

static int name_span(struct sift_locks *locks, struct sift_span *span, uint64_t address)
{
	sift_span_set(span, SIFT_LOCK_ADDRESS, address);
	span->labels[SIFT_LOCK_PURPOSE] = sift_purpose_lock;
	return (span->name = name_of(locks, address)) ? 0 : -1;
}

/* A mutex begins again each time that its waiter changes between spinning and sleeping. */
static int take_begin(struct sift_locks *locks, const struct sift_event *event, const struct sift_task *task,
                      uint64_t address, uint64_t flags)
{
	struct sift_pairing *pairing = &locks->spans.pairing;
	struct sift_lane lane = sift_lane_of(task, event);
	struct sift_open_span *open = flags & IS_MUTEX ? sift_pairing_find(pairing, lane, address) : NULL;

	if (open)
		return 0;
	if (!(open = sift_pairing_begin(pairing, lane, address, task)) ||
	    name_span(locks, &open->span, address) < 0)
		return -1;
	/* Its first begin is one that spins. */
	if ((flags & (SPINS | IS_MUTEX)) == IS_MUTEX)
		open->span.doubt = SIFT_SPAN_NO_START;
	open->notes[FLAGS] = flags;
	open->span.labels[SIFT_LOCK_KIND] = kind_of(flags);
	open->span.labels[SIFT_LOCK_MODE] = flags & WRITES ? "write" : flags & READS ? "read" : NULL;
	return find_caller(locks, event->sample.callchain, &open->span.labels[SIFT_LOCK_CALLER]);
}

int sift_kernel_lock_take(struct sift_locks *locks, const struct sift_bound *bound,
                          const struct sift_event *event, const struct sift_task *task)
{
	struct sift_payload payload = sift_payload_of(event);
	uint64_t address = sift_bound_number(bound, SIFT_LOCK_FIELD_ADDRESS, payload, 0);
	struct sift_open_span *open;
	bool may_sleep;

	if (bound->tag == SIFT_LOCK_BEGIN)
		return take_begin(locks, event, task, address,
		                  sift_bound_number(bound, SIFT_LOCK_FIELD_FLAGS, payload, 0));
	if (!(open = sift_pairing_end(&locks->spans.pairing, sift_lane_of(task, event), address, task)) ||
	    (open->span.doubt == SIFT_SPAN_NO_START && name_span(locks, &open->span, address) < 0))
		return -1;
	may_sleep = !open->span.doubt && (open->notes[FLAGS] & (SPINS | IS_MUTEX)) != SPINS;
	return sift_lock_emit(locks, open, sift_bound_number(bound, SIFT_LOCK_FIELD_RET, payload, 0),
	                      may_sleep ? sift_lock_waker(locks, &open->span) : NULL);
}
