#include "export/formats/flame/calls.h"

#include <limits.h>
#include <stdio.h>

#include "decode/profile/jit_names.h"

#define CUT_MARK "[truncated]"

void sift_flame_begin_task(struct sift_flame *flame, const struct sift_task *task, const char *comm)
{
	char number[16];

	if (!comm && task->first)
		comm = task->first->text;
	if (!comm) {
		snprintf(number, sizeof number, ":%d", task->tid);
		comm = number;
	}
	sift_flame_begin(flame, comm, task->pid, task->tid);
}

static enum sift_frame_kind kind_of(const struct sift_path *path, enum sift_activity activity)
{
	const struct sift_dso *dso = path->frame.location->dso;

	if (activity == SIFT_ACTIVITY_WAKING)
		return SIFT_FRAME_WAKER;
	if (activity == SIFT_ACTIVITY_WAITING)
		return dso && dso->is_kernel ? SIFT_FRAME_WAITING_KERNEL : SIFT_FRAME_WAITING;
	if (!dso)
		return SIFT_FRAME_UNKNOWN;
	if (path->frame.symbol && path->frame.symbol->inlined)
		return SIFT_FRAME_INLINED;
	return dso->is_kernel ? SIFT_FRAME_KERNEL : dso->is_jit ? SIFT_FRAME_JIT : SIFT_FRAME_USER;
}

static void push_compared_jit(struct sift_flame *flame, const struct sift_symbol *symbol,
                              enum sift_frame_kind kind)
{
	const char *name = symbol ? sift_jit_lasting_name(symbol->name, &flame->names) : SIFT_ANY_JIT;

	if (name)
		sift_flame_push(flame, name, kind);
	else
		flame->top = NULL;
}

const char *sift_frame_name(struct sift_frame_name *room, const struct sift_stack_frame *frame,
                            const char *file)
{
	const struct sift_symbol *symbol = frame->symbol;
	const struct sift_dso *dso = frame->location->dso;

	if (symbol && !(dso && dso->foreign_mode))
		return symbol->name;
	if (symbol)
		snprintf(room->text, sizeof room->text, "%.1000s_[g]", symbol->name);
	else
		snprintf(room->text, sizeof room->text, "[%.*s]", NAME_MAX, file);
	return room->text;
}

static void push_function(struct sift_flame *flame, const struct sift_path *path, enum sift_activity activity)
{
	const struct sift_dso *dso = path->frame.location->dso;
	struct sift_frame_name name;

	if (flame->base_name && dso && dso->is_jit) {
		push_compared_jit(flame, path->frame.symbol, kind_of(path, activity));
		return;
	}
	sift_flame_push(flame, sift_frame_name(&name, &path->frame, dso ? basename(dso->name) : "unknown"),
	                kind_of(path, activity));
}

static void push_outermost_first(struct sift_flame *flame, const struct sift_path *path,
                                 enum sift_activity activity)
{
	const struct sift_path **calls = sift_alloc(path->depth, sizeof *calls);
	size_t count = 0;

	if (!calls) {
		flame->top = NULL;
		return;
	}
	for (; path; path = path->caller)
		calls[count++] = path;
	while (count)
		push_function(flame, calls[--count], activity);
	sift_free(calls);
}

void sift_flame_push_path(struct sift_flame *flame, const struct sift_path *path, bool cut_short,
                          enum sift_activity activity)
{
	for (; path && activity == SIFT_ACTIVITY_WAKING; path = path->caller)
		push_function(flame, path, activity);
	if (cut_short)
		sift_flame_push(flame, CUT_MARK, SIFT_FRAME_MARK);
	if (path)
		push_outermost_first(flame, path, activity);
}
