#include "decode/analyses/calls.h"

#include "decode/pt/thread_stack.h"

/* The bits of the column `flags`. */
enum {
	NO_CALL = 1,
	NO_RETURN = 2,
	BY_JUMP = 4,
};

/* A thread's clock and counts at one of its samples. */
struct moment {
	uint64_t sample_id, time, branches, instructions, cycles;
};

struct call {
	const struct sift_path *path;
	uint64_t id; /* 0 until a row needs it */
	uint64_t return_address;
	struct moment start;
	unsigned flags;
	bool untraced; /* it ends when the trace resumes */
};

struct sift_call_stack {
	uint64_t key;
	struct sift_call_rows *rows;
	const struct sift_task *task;
	uint32_t comm_id;
	struct moment now;
	bool in_thunk; /* the last branch was a call into the middle of the same function */
	SIFT_VEC(struct call) calls;
};

static struct call *top(const struct sift_call_stack *stack)
{
	return stack->calls.len ? &stack->calls.at[stack->calls.len - 1] : NULL;
}

/* Opens @call, at @address. */
static int enter(struct sift_call_stack *stack, const struct sift_location *location, uint64_t address,
                 struct call call, struct sift_error *err)
{
	struct sift_stack_frame frame = { address, location, location->symbol, NULL };
	const struct sift_path *caller = stack->calls.len ? stack->calls.at[stack->calls.len - 1].path : NULL;

	call.start = stack->now;
	call.path = sift_paths_extend(stack->rows->code->paths, caller, &frame);
	return call.path && sift_vec_push(&stack->calls, call) ? 0 : sift_no_memory(err);
}

static uint64_t id_of(struct sift_call_rows *rows, struct call *call)
{
	if (call && !call->id)
		call->id = ++rows->last_id;
	return call ? call->id : 0;
}

/* Puts the row of the innermost call, and closes it. */
static int leave(struct sift_call_stack *stack, unsigned flags, struct sift_error *err)
{
	struct sift_call_rows *rows = stack->rows;
	struct call *call = &stack->calls.at[--stack->calls.len];
	uint64_t id = id_of(rows, call), parent_id = id_of(rows, top(stack)), path_id;
	const struct moment *start = &call->start, *now = &stack->now;

	sift_threads_note_calls(rows->threads, stack->comm_id);
	if (sift_code_rows_use_path(rows->code, call->path, &path_id, err) < 0)
		return -1;
	return SIFT_ROW(rows->sink, err, sift_uint(id), sift_task_id(stack->task), sift_uint(stack->comm_id),
	                sift_uint(path_id), sift_uint(start->time), sift_uint(now->time),
	                sift_uint(now->branches - start->branches), sift_uint(start->sample_id),
	                sift_uint(now->sample_id), sift_uint(sift_call_path_id(sift_path_caller(call->path))),
	                sift_uint(call->flags | flags), sift_uint(parent_id),
	                sift_uint(now->instructions - start->instructions),
	                sift_uint(now->cycles - start->cycles));
}

/* Closes all but the outermost @depth calls, which have had no return. */
static int abandon(struct sift_call_stack *stack, size_t depth, struct sift_error *err)
{
	while (stack->calls.len > depth)
		if (leave(stack, NO_RETURN, err) < 0)
			return -1;
	return 0;
}

static int abandon_all(struct sift_call_stack *stack, struct sift_error *err)
{
	stack->now.sample_id = 0;
	return abandon(stack, 0, err);
}

static int abandon_kernel(struct sift_call_stack *stack, struct sift_error *err)
{
	size_t depth = stack->calls.len;

	while (depth && sift_pt_in_kernel(sift_path_frame(stack->calls.at[depth - 1].path)->ip))
		depth--;
	return abandon(stack, depth, err);
}

/* Code with no symbol is a function for each address. */
static bool is_in(const struct call *call, const struct sift_location *location)
{
	const struct sift_stack_frame *frame = sift_path_frame(call->path);

	return frame->symbol == location->symbol &&
	       (frame->symbol || !location->dso || frame->location == location);
}

static bool is_entry(const struct sift_location *location)
{
	return location->symbol && location->offset == location->symbol->start;
}

/* A retpoline calls into itself and returns to the real target, which takes the place of both it and its
 * thunk. */
static int leave_thunk(struct sift_call_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_location *target = hit->traced.target;
	struct sift_text name = sift_text_of(sift_path_frame(top(stack)->path)->symbol->name);
	bool is_apart = sift_text_skip(&name, "__x86_indirect_thunk_");
	struct sift_stack_frame frame = { hit->addr, target, target->symbol, NULL };
	struct call *call;

	stack->calls.len -= is_apart;
	call = top(stack);
	/* It stood for a jump within a function. */
	if (target->symbol &&
	    (is_apart ? is_in(call - 1, target) && !is_entry(target) : is_in(call, target))) {
		stack->calls.len--;
		return 0;
	}
	call->path = sift_paths_extend(stack->rows->code->paths, sift_path_caller(call->path), &frame);
	return call->path ? 0 : sift_no_memory(err);
}

static int return_uncalled(struct sift_call_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_location *target = hit->traced.target;
	struct call caller = { .return_address = hit->addr, .flags = NO_CALL };

	if ((!sift_pt_in_kernel(hit->ip) || !sift_pt_in_kernel(hit->addr)) && abandon_kernel(stack, err) < 0)
		return -1;
	if (!stack->calls.len && sift_pt_in_kernel(hit->ip))
		return enter(stack, target, hit->addr, (struct call){ .flags = NO_CALL }, err);
	/* Neither function is on the stack: the one has just ended, and the other goes on. */
	if (!stack->calls.len || !is_in(top(stack), hit->location))
		return enter(stack, target, hit->addr, caller, err) < 0 ||
		                       enter(stack, hit->location, hit->ip, caller, err) < 0
		               ? -1
		               : leave(stack, 0, err);
	return enter(stack, target, hit->addr, (struct call){ .flags = NO_CALL | BY_JUMP }, err);
}

static int take_return(struct sift_call_stack *stack, const struct sift_hit *hit, bool in_thunk,
                       struct sift_error *err)
{
	if (!hit->addr)
		return hit->traced.flags & (SIFT_IP_SYSCALL | SIFT_IP_INTERRUPT) ? abandon_kernel(stack, err)
		                                                                 : 0;
	if (in_thunk && stack->calls.len > 2 && top(stack)->return_address != hit->addr)
		return leave_thunk(stack, hit, err);
	if (stack->calls.len == 1 && is_in(top(stack), hit->location))
		return leave(stack, 0, err);
	for (size_t depth = stack->calls.len; depth; depth--) {
		const struct call *call = &stack->calls.at[depth - 1];

		if (call->return_address == hit->addr && !(call->flags & BY_JUMP))
			return abandon(stack, depth, err) < 0 ? -1 : leave(stack, 0, err);
	}
	return return_uncalled(stack, hit, err);
}

static int take_branch(struct sift_call_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_location *target = hit->traced.target;
	uint32_t flags = hit->traced.flags;
	struct call call = { .return_address = hit->ip + hit->traced.insn_len,
		             .untraced = flags & SIFT_IP_TRACE_END };
	bool in_thunk = stack->in_thunk, stays = target->symbol == hit->location->symbol;

	stack->in_thunk = false;
	if (flags & SIFT_IP_CALL) {
		if (!hit->ip || !hit->addr || hit->addr == call.return_address)
			return 0;
		stack->in_thunk = !in_thunk && stays && target->symbol && !is_entry(target);
		return enter(stack, target, hit->addr, call, err);
	}
	if (flags & SIFT_IP_RETURN)
		return take_return(stack, hit, in_thunk, err);
	if (flags & SIFT_IP_TRACE_BEGIN)
		return top(stack)->untraced ? leave(stack, 0, err) : 0;
	if (flags & SIFT_IP_TRACE_END) {
		/* The time until the trace resumes is a call of nothing, which always has a caller. */
		static const struct sift_location nowhere = { .index = INT32_MAX };

		return stack->calls.at->start.sample_id == hit->number ? 0
		                                                       : enter(stack, &nowhere, 0, call, err);
	}
	return !stays && is_entry(target)
	               ? enter(stack, target, hit->addr, (struct call){ .flags = BY_JUMP }, err)
	               : 0;
}

int sift_call_rows_add(struct sift_call_rows *rows, const struct sift_hit *hit, uint32_t comm_id,
                       struct sift_error *err)
{
	uint64_t key = sift_thread_key(hit->task, hit->cpu);
	struct sift_call_stack *stack = sift_keyed_get(&rows->stacks, &key, sizeof key, sizeof *stack);
	uint64_t address = hit->ip ? hit->ip : hit->addr;

	if (!stack)
		return sift_no_memory(err);
	if (!stack->rows)
		*stack = (struct sift_call_stack){ key, rows, .task = hit->task };
	if (!address)
		return 0;
	if ((hit->traced.resumes || stack->calls.len >= SIFT_MOST_OPEN_CALLS) && abandon_all(stack, err) < 0)
		return -1;
	stack->comm_id = comm_id;
	stack->now.sample_id = hit->number;
	stack->now.time = hit->time;
	if (!stack->calls.len && enter(stack, hit->ip ? hit->location : hit->traced.target, address,
	                               (struct call){ .return_address = address, .flags = NO_CALL }, err) < 0)
		return -1;
	stack->now.branches++;
	stack->now.instructions += hit->traced.insn_count;
	stack->now.cycles += hit->traced.cycle_count;
	return take_branch(stack, hit, err);
}

int sift_call_rows_finish(struct sift_call_rows *rows, struct sift_error *err)
{
	sift_vec_each(stack, &rows->stacks.all)
		if (abandon_all(*stack, err) < 0)
			return -1;
	return 0;
}

void sift_call_rows_free(struct sift_call_rows *rows)
{
	sift_keyed_each(stack, struct sift_call_stack, &rows->stacks)
		sift_vec_free(&stack->calls);
	sift_keyed_free(&rows->stacks);
}
