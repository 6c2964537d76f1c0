#include "export/formats/flame/calls.h"

#include "decode/profile/frame_name.h"

#define CUT_MARK "[truncated]"

void sift_flame_begin_task(struct sift_flame *flame, const struct sift_task *task, const char *comm)
{
	struct sift_frame_name room;

	sift_flame_begin(flame, sift_thread_name(&room, task, comm), task->pid, task->tid);
}

static enum sift_frame_kind kind_of(const struct sift_stack_frame *frame, enum sift_frame_kind kind)
{
	const struct sift_dso *dso = frame->location->dso;

	if (kind != SIFT_FRAME_USER)
		return kind == SIFT_FRAME_WAITING && dso && dso->is_kernel ? SIFT_FRAME_WAITING_KERNEL : kind;
	if (!dso)
		return SIFT_FRAME_UNKNOWN;
	if (frame->symbol && frame->symbol->inlined)
		return SIFT_FRAME_INLINED;
	return dso->is_kernel ? SIFT_FRAME_KERNEL : dso->is_jit ? SIFT_FRAME_JIT : SIFT_FRAME_USER;
}

static void push_function(struct sift_flame *flame, const struct sift_stack_frame *frame,
                          enum sift_frame_kind kind)
{
	const struct sift_dso *dso = frame->location->dso;
	struct sift_frame_name room;
	const char *name;

	if ((flame->base_name || flame->is_merged) && dso && dso->is_jit)
		name = frame->symbol ? sift_jit_lasting_name(frame->symbol->name, &flame->names)
		                     : SIFT_ANY_JIT;
	else
		name = sift_frame_name(&room, frame, dso ? basename(dso->name) : "unknown");
	if (name)
		sift_flame_push(flame, name, kind_of(frame, kind));
	else
		flame->failed = true;
}

void sift_flame_push_path(struct sift_flame *flame, const struct sift_path *path, bool cut_short,
                          enum sift_frame_kind kind)
{
	size_t first = flame->adding.len;

	for (; path; path = sift_path_caller(path))
		push_function(flame, sift_path_frame(path), kind);
	if (cut_short)
		sift_flame_push(flame, CUT_MARK, SIFT_FRAME_MARK);
	/* They went in innermost first. */
	for (size_t end = flame->adding.len; kind != SIFT_FRAME_WAKER && first + 1 < end; first++) {
		uint32_t outer = flame->adding.at[--end];

		flame->adding.at[end] = flame->adding.at[first];
		flame->adding.at[first] = outer;
	}
}

int sift_flame_add_samples(struct sift_flame *flame, enum sift_flame_side side,
                           const struct sift_paths *paths, const struct sift_attr *event,
                           struct sift_error *err)
{
	sift_vec_each(sum, &paths->by_owner.all) {
		const struct sift_sample_owner *owner = paths->owners.at[sum->owner];

		if (owner->event != event)
			continue;
		sift_flame_begin_task(flame, owner->task, owner->comm);
		sift_flame_push_path(flame, sift_paths_at(paths, sum->path), owner->cut_short,
		                     SIFT_FRAME_USER);
		if (sift_flame_end(flame, side, sum->weight, err) < 0)
			return -1;
	}
	return 0;
}
