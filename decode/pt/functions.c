#include "decode/pt/functions.h"

/* What one thread has to do with one function. */
struct activity {
	struct sift_function *function;
	const struct sift_location *location; /* the first that it met there */
	uint32_t frames;                      /* that it has on the stack */
	uint64_t since;                       /* it got the first of them */
	uint64_t stretch;                     /* in which it has had `covered_ns` */
	uint64_t covered_ns;
};

struct place {
	struct activity *activity;
	uint64_t start, size; /* of the function; 0 if unknown */
};

struct frame {
	struct place place;
	const struct activity *left; /* by the last jump out of a function */
	uint64_t return_address;     /* 0 if no call was seen */
};

/* Its clock runs only while the filter selects it, so what is left out takes no time. */
struct thread {
	uint64_t key;
	struct sift_functions *functions;
	const struct sift_pt_item *batch;
	bool selected, paused;
	uint64_t time, clock;
	uint64_t stretch, stretch_start; /* the unbroken part of its trace */
	SIFT_VEC(struct frame) frames;
	SIFT_VEC(struct sift_call) calls; /* one for each frame, if there is a watcher */
	int32_t cpu;
	struct sift_map activities; /* by code */
};

/* The helpers give false or NULL when out of memory. */

static SIFT_COLD struct activity *add_activity(struct thread *thread, uint64_t code,
                                               const struct sift_location *location)
{
	struct sift_keyed *sums = &thread->functions->sums;
	struct sift_function *function = sift_keyed_get(sums, &code, sizeof code, sizeof *function);
	struct activity *activity = sift_arena_new(&sums->arena, *activity);

	if (!function || !activity || !sift_map_put(&thread->activities, code, activity))
		return NULL;
	if (!function->index)
		*function = (struct sift_function){ code, location->dso, location->symbol,
			                            .index = sums->all.len };
	activity->function = function;
	activity->location = location;
	return activity;
}

static bool find_place(struct thread *thread, uint64_t address, struct place *place)
{
	const struct sift_location *location =
		sift_resolver_locate(thread->functions->resolver, thread->batch->task,
	                             sift_pt_in_kernel(address), address, thread->batch->time);
	const struct sift_symbol *symbol = location ? location->symbol : NULL;
	uintptr_t code;

	if (!location)
		return false;
	code = symbol ? (uintptr_t)symbol : (uintptr_t)location->dso;
	*place = (struct place){ sift_map_get(&thread->activities, code), 0, 0 };
	if (symbol) {
		place->start = address - (location->offset - symbol->start);
		place->size = symbol->end - symbol->start;
	}
	return place->activity || (place->activity = add_activity(thread, code, location));
}

static struct frame *top(const struct thread *thread)
{
	return &thread->frames.at[thread->frames.len - 1];
}

static bool begin_call(struct thread *thread, const struct sift_location *location)
{
	const struct sift_call_watcher *watcher = thread->functions->watcher;
	size_t depth = thread->calls.len;
	struct sift_call begun = { thread->batch->task, depth ? thread->calls.at[depth - 1].path : NULL,
		                   thread->time, .depth = depth, .too_deep = depth >= watcher->max_depth };

	if (!begun.too_deep)
		begun.path = sift_paths_extend(
			watcher->paths, begun.path,
			&(struct sift_stack_frame){ .location = location, .symbol = location->symbol });
	return begun.path && sift_vec_push(&thread->calls, begun);
}

static void end_call(struct thread *thread)
{
	struct sift_call *ended = &thread->calls.at[--thread->calls.len];

	ended->end_ns = thread->time;
	ended->cpu = thread->cpu;
	thread->functions->watcher->take(thread->functions->watcher, ended);
}

static bool push(struct thread *thread, struct frame frame)
{
	struct activity *activity = frame.place.activity;

	if (activity->stretch != thread->stretch)
		activity->covered_ns = 0;
	activity->stretch = thread->stretch;
	if (!activity->frames++)
		activity->since = thread->clock;
	return (!thread->functions->watcher || begin_call(thread, activity->location)) &&
	       sift_vec_push(&thread->frames, frame);
}

static void unwind_to(struct thread *thread, size_t depth)
{
	for (; thread->frames.len > depth; thread->frames.len--) {
		struct activity *activity = top(thread)->place.activity;

		if (thread->calls.len)
			end_call(thread);
		if (--activity->frames)
			continue;
		activity->function->total_ns += thread->clock - activity->since;
		activity->covered_ns += thread->clock - activity->since;
	}
}

/* Ends the calls whose returns will not be seen. */
static void break_off(struct thread *thread)
{
	sift_vec_each(unfinished, &thread->calls)
		unfinished->open = true;
	unwind_to(thread, 0);
}

/* A function that turns up below all that was known has been on the stack since the stretch began. */
static bool reveal(struct thread *thread, struct place place)
{
	if (!push(thread, (struct frame){ .place = place }))
		return false;
	place.activity->since = thread->stretch_start + place.activity->covered_ns;
	if (thread->calls.len)
		thread->calls.at[0].open = true;
	return true;
}

static bool call(struct thread *thread, struct place place, uint64_t return_address)
{
	place.activity->function->calls += thread->selected;
	return push(thread, (struct frame){ place, NULL, return_address });
}

/* Execution goes on at @address, for any reason but a call. */
static bool land(struct thread *thread, uint64_t address)
{
	struct frame frame = thread->frames.len ? *top(thread) : (struct frame){ 0 };
	struct place place;

	if (!find_place(thread, address, &place))
		return false;
	if (!thread->frames.len)
		return reveal(thread, place);
	if (place.activity == frame.place.activity)
		return true;
	if (address == place.start) {
		/* A signal handler starts while the trace is paused; otherwise it is a tail call. */
		if (thread->paused)
			return call(thread, place, 0);
		place.activity->function->calls += thread->selected;
	} else if (place.activity->frames && place.activity != frame.left) {
		/* A longjmp, or an exception that is caught. */
		while (top(thread)->place.activity != place.activity)
			unwind_to(thread, thread->frames.len - 1);
		return true;
	}
	unwind_to(thread, thread->frames.len - 1);
	return push(thread, (struct frame){ place, frame.place.activity, frame.return_address });
}

/* One that matches no call ends the top frame, except a signal handler's, which goes on to its restorer. */
static void take_return(struct thread *thread, uint64_t address)
{
	size_t depth = thread->frames.len;

	while (depth && thread->frames.at[depth - 1].return_address != address)
		depth--;
	if (depth)
		unwind_to(thread, depth - 1);
	else if (thread->frames.len == 1 || (thread->frames.len && top(thread)->return_address))
		unwind_to(thread, thread->frames.len - 1);
}

static bool follow(struct thread *thread, const struct sift_pt_branch *branch)
{
	uint64_t next = branch->from + branch->len;
	struct place place;

	if (!thread->frames.len && branch->from && !land(thread, branch->from))
		return false;
	if (thread->frames.len && thread->selected)
		top(thread)->place.activity->function->instructions += branch->instructions;
	if (thread->calls.len && thread->selected)
		thread->calls.at[thread->calls.len - 1].instructions += branch->instructions;
	if (!branch->to)
		return true;
	if (branch->flags & SIFT_IP_CALL && branch->to != next) {
		if (!find_place(thread, branch->to, &place))
			return false;
		/* A retpoline calls the middle of its own function. */
		if (branch->to != place.start && place.size && place.activity == top(thread)->place.activity)
			return push(thread, (struct frame){ place, NULL, next });
		return call(thread, place, next);
	}
	if (branch->flags & SIFT_IP_RETURN)
		take_return(thread, branch->to);
	return (thread->frames.len && branch->to - top(thread)->place.start < top(thread)->place.size) ||
	       land(thread, branch->to);
}

/* The time since the thread's last batch belongs to the function that it was in. */
static void pass_time(struct thread *thread, const struct sift_pt_item *batch)
{
	const struct sift_filter *filter = thread->functions->filter;
	bool chosen = sift_id_set_has(&filter->cpus, batch->cpu) && sift_filter_task(filter, batch->task);
	uint64_t start_ns = thread->time, end_ns = batch->time;

	thread->batch = batch;
	thread->cpu = batch->cpu;
	thread->selected = chosen && sift_filter_time(filter, batch->time);
	thread->time = sift_max(thread->time, batch->time);
	if (chosen && thread->frames.len && start_ns < end_ns &&
	    sift_filter_clip(filter, &start_ns, &end_ns)) {
		struct sift_function *function = top(thread)->place.activity->function;

		if (thread->paused)
			function->untraced_ns += end_ns - start_ns;
		else
			function->self_ns += end_ns - start_ns;
		thread->clock += end_ns - start_ns;
	}
}

int sift_functions_feed(struct sift_functions *functions, const struct sift_pt_item *batch, bool resumes,
                        struct sift_error *err)
{
	uint64_t key = sift_thread_key(batch->task, batch->cpu);
	struct thread *thread = sift_keyed_get(&functions->threads, &key, sizeof key, sizeof *thread);

	if (!thread)
		return sift_no_memory(err);
	thread->functions = functions;
	if (resumes || thread->frames.len > SIFT_MOST_OPEN_CALLS) {
		break_off(thread);
		thread->stretch++;
		thread->stretch_start = thread->clock;
	}
	pass_time(thread, batch);
	for (const struct sift_pt_branch *branch = batch->branches; branch < batch->branches + batch->count;
	     branch++) {
		if (!follow(thread, branch))
			return sift_no_memory(err);
		thread->paused = branch->flags & SIFT_IP_TRACE_END;
	}
	return 0;
}

void sift_functions_finish(struct sift_functions *functions)
{
	sift_keyed_each(thread, struct thread, &functions->threads)
		break_off(thread);
}

void sift_functions_free(struct sift_functions *functions)
{
	sift_keyed_each(thread, struct thread, &functions->threads) {
		sift_vec_free(&thread->frames);
		sift_vec_free(&thread->calls);
		sift_map_free(&thread->activities);
	}
	sift_keyed_free(&functions->threads);
	sift_keyed_free(&functions->sums);
}
