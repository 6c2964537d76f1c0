#include "offcpu/why/activity.h"

#include "decode/spans/pairing.h"
#include "offcpu/waits.h"

/* No sample stands for more, however rare they are. */
#define MOST_SAMPLE_NS (20 * SIFT_MS)

enum role {
	RECLAIM_BEGIN = 1,
	RECLAIM_END,
	SIGNAL,
	TICK,
};

enum field {
	SIGNAL_NUMBER,
	SIGNAL_TID,
	SIGNAL_FLAGS,
};

/* The same on all architectures that perfsift knows: from SIGSTOP to SIGTTOU. */
enum {
	FIRST_STOP_SIGNAL = 19,
	LAST_STOP_SIGNAL = 22,
};

/* clang-format off */
#define NEEDED (SIFT_SAMPLE_TIME | SIFT_SAMPLE_TID)
#define PAIR(system, name) \
	{ system, name "_begin", RECLAIM_BEGIN, .sample_type = NEEDED }, { system, name "_end", RECLAIM_END, .sample_type = NEEDED }
#define NEEDS(field) { field, SIFT_AS_NUMBER, false }

static const struct sift_binding bindings[] = {
	PAIR("vmscan", "mm_vmscan_direct_reclaim"),
	PAIR("vmscan", "mm_vmscan_memcg_reclaim"),
	PAIR("compaction", "mm_compaction"),
	{ "signal", "signal_generate", SIGNAL, { NEEDS("sig"), NEEDS("pid"), NEEDS("common_flags") }, NEEDED },
	{ "irq_vectors", "local_timer_entry", TICK, .sample_type = NEEDED | SIFT_SAMPLE_CPU },
	{ 0 },
};
/* clang-format on */

struct sift_activity {
	sift_listeners listeners;
	struct sift_binder binder;
	const struct sift_attr *sampled; /* NULL if no event will do */
	bool sees_reclaim;
	struct sift_pairing reclaims;
	SIFT_VEC(uint64_t) sampled_ns; /* by CPU, after one for an unknown CPU */
	struct sift_map stoppers;      /* by process */
};

static bool measures_time(const struct sift_attr *attr)
{
	return !attr->is_off_cpu && attr->sample_type & SIFT_SAMPLE_TIME &&
	       (sift_attr_is_clock(attr) || (attr->type == SIFT_TYPE_HARDWARE && !(uint32_t)attr->config));
}

static const struct sift_attr *find_sampled(const struct sift_header *header)
{
	const struct sift_attr *tick = sift_find_bound(bindings, TICK, header);

	sift_vec_each(attr, &header->attrs)
		if (measures_time(*attr))
			return *attr;
	return tick && sift_attr_has_stacks(tick) ? tick : NULL;
}

/* If the interrupt's entry has no name, nothing tells the kernel's frames from the handler's. */
static const struct sift_path *interrupted_in(const struct sift_path *path)
{
	for (; path && sift_location_in_kernel(sift_path_frame(path)->location);
	     path = sift_path_caller(path))
		if (sift_symbol_enters_interrupt(sift_path_frame(path)->symbol))
			return sift_path_caller(path);
	return path;
}

static int take_sample(struct sift_activity *activity, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_activity_item item = { .end_ns = event->time };
	size_t cpu = event->cpu + (size_t)1;
	struct sift_hit hit;

	if (!sift_vec_extend(&activity->sampled_ns, cpu + 1))
		return sift_no_memory(pass->err);
	item.start_ns =
		sift_max(activity->sampled_ns.at[cpu], event->time - sift_min(event->time, MOST_SAMPLE_NS));
	activity->sampled_ns.at[cpu] = event->time;
	if (event->tid <= 0)
		return 0;
	if (sift_pass_read_hit(pass, &hit) < 0)
		return -1;
	if (!(hit.location = sift_hit_locate_ip(&hit, pass->stack.resolver, NULL)))
		return sift_no_memory(pass->err);
	/* The ip of a tracepoint says nothing of what its task was doing. */
	if ((event->attr->tracepoint ? sift_stack_read : sift_stack_read_or_ip)(&pass->stack, &hit,
	                                                                        pass->err) < 0)
		return -1;
	if (!pass->stack.frames.len)
		return 0;
	if (!(item.path = sift_paths_add_sample(&pass->paths, &pass->stack)))
		return sift_no_memory(pass->err);
	item.task = hit.task;
	item.path = event->attr->tracepoint ? interrupted_in(item.path) : item.path;
	return item.path ? sift_listeners_tell(&activity->listeners, pass, &item) : 0;
}

static int take_reclaim(struct sift_activity *activity, struct sift_pass *pass, bool begins)
{
	const struct sift_task *task = sift_pairing_task(&activity->reclaims);
	struct sift_lane lane = { SIFT_LANE_TASK, task ? task->index : 0 };
	struct sift_activity_item item = { .task = task };
	struct sift_open_span *open;
	bool counts;

	if (!task ||
	    !(open = (begins ? sift_pairing_begin : sift_pairing_end)(&activity->reclaims, lane, 0, task)))
		return -1;
	if (begins)
		return 0;
	counts = !open->span.doubt && !sift_task_is_reclaiming(activity, task);
	item.start_ns = open->span.start_ns;
	item.end_ns = open->span.end_ns;
	sift_pairing_drop(&activity->reclaims, open);
	return counts ? sift_listeners_tell(&activity->listeners, pass, &item) : 0;
}

static uint64_t process_of(const struct sift_task *task)
{
	return (task->leader ? task->leader : task)->index;
}

static int take_signal(struct sift_activity *activity, struct sift_pass *pass, const struct sift_bound *bound,
                       struct sift_payload payload)
{
	int64_t number = sift_bound_number(bound, SIGNAL_NUMBER, payload, 0);
	int32_t tid = (int32_t)sift_bound_number(bound, SIGNAL_TID, payload, 0);
	struct sift_task *sender, *target;

	if (number < FIRST_STOP_SIGNAL || number > LAST_STOP_SIGNAL || tid <= 0)
		return 0;
	if (!(sender = sift_pairing_task(&activity->reclaims)))
		return -1;
	if (!(target = sift_tasks_get_traced(&pass->tasks, tid, (struct sift_bytes){ 0 })))
		return sift_no_memory(pass->err);
	if (sender->tid > 0 && !(sift_bound_number(bound, SIGNAL_FLAGS, payload, 0) & SIFT_IN_INTERRUPT))
		return sift_map_put(&activity->stoppers, process_of(target), sender)
		               ? 0
		               : sift_no_memory(pass->err);
	sift_map_remove(&activity->stoppers, process_of(target));
	return 0;
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_activity *activity = state;
	const struct sift_bound *bound;

	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return sift_pairing_take_record(&activity->reclaims, event);
	if (event->attr == activity->sampled)
		return take_sample(activity, pass, event);
	if (!(bound = sift_binder_get(&activity->binder, event->attr)))
		return sift_no_memory(pass->err);
	if (bound->tag == SIGNAL)
		return take_signal(activity, pass, bound, sift_payload_of(event));
	if (activity->sees_reclaim && (bound->tag == RECLAIM_BEGIN || bound->tag == RECLAIM_END))
		return take_reclaim(activity, pass, bound->tag == RECLAIM_BEGIN);
	return 0;
}

bool sift_activity_sees_reclaim(const struct sift_activity *activity)
{
	return activity && activity->sees_reclaim;
}

bool sift_task_is_reclaiming(const struct sift_activity *activity, const struct sift_task *task)
{
	struct sift_lane lane = { SIFT_LANE_TASK, task->index };

	return activity && sift_pairing_current(&activity->reclaims, lane);
}

const struct sift_task *sift_stopper_of(const struct sift_activity *activity, const struct sift_task *task)
{
	return activity ? sift_map_get(&activity->stoppers, process_of(task)) : NULL;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	if (find_sampled(header) || sift_find_bound(bindings, SIGNAL, header))
		return 0;
	return sift_require_bound(bindings, RECLAIM_END, header, "record --why", err) ? 0 : -1;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_activity *activity = state;

	activity->binder.bindings = bindings;
	activity->reclaims.pass = pass;
	activity->sampled = find_sampled(pass->header);
	activity->sees_reclaim = sift_find_bound(bindings, RECLAIM_BEGIN, pass->header) &&
	                         sift_find_bound(bindings, RECLAIM_END, pass->header);
	return sift_pass_use_symbols(pass);
}

static void free_state(void *state)
{
	struct sift_activity *activity = state;

	sift_binder_free(&activity->binder);
	sift_pairing_free(&activity->reclaims);
	sift_vec_free(&activity->sampled_ns);
	sift_map_free(&activity->stoppers);
}

const struct sift_analysis sift_activity_analysis = {
	.size = sizeof(struct sift_activity),
	.is_restartable = true,
	.require = require,
	.start = start,
	.take_event = take_event,
	.free = free_state,
};
