#include "export/lib/handles.h"

static bool read_frames(struct perfsift_stack *stack, struct sift_hit hit)
{
	struct sift_resolver *resolver = stack->inner->resolver;
	struct sift_error err;

	/* A sample that has no ip has nothing to stand for its stack. */
	if (hit.ip && !(hit.location = sift_hit_locate_ip(&hit, resolver, NULL)))
		return false;
	if ((hit.ip ? sift_stack_read_or_ip : sift_stack_read)(stack->inner, &hit, &err) < 0)
		return false;
	sift_vec_each(frame, &stack->inner->frames) {
		if (!sift_vec_push(&stack->frames, (struct perfsift_frame){ frame, resolver }))
			return false;
		/* The caveats go by this count. */
		sift_resolver_count_sample(resolver, frame->location);
	}
	return true;
}

const struct perfsift_stack *perfsift_event_stack(const struct perfsift_event *event,
                                                  struct perfsift_error *error)
{
	struct perfsift_stack *stack = &event->owner->stack;

	if (event->stack)
		return event->stack;
	stack->frames.len = 0;
	stack->inner->cut_short = false;
	if (event->hit && !read_frames(stack, *event->hit))
		return sift_lib_no_memory(error);
	return event->owner->event.stack = stack;
}

size_t perfsift_stack_depth(const struct perfsift_stack *stack)
{
	return stack ? stack->frames.len : 0;
}

bool perfsift_stack_is_cut_short(const struct perfsift_stack *stack)
{
	return stack && stack->inner->cut_short;
}

const struct perfsift_frame *perfsift_stack_frame(const struct perfsift_stack *stack, size_t index)
{
	return index < perfsift_stack_depth(stack) ? &stack->frames.at[index] : NULL;
}

/* Nothing is known of the NULL frame. */
static const struct sift_stack_frame *inner(const struct perfsift_frame *frame)
{
	static const struct sift_location nowhere;
	static const struct sift_source no_source;
	static const struct sift_stack_frame unknown = { .location = &nowhere, .source = &no_source };

	return frame ? frame->inner : &unknown;
}

uint64_t perfsift_frame_ip(const struct perfsift_frame *frame)
{
	return inner(frame)->ip;
}

const char *perfsift_frame_sym(const struct perfsift_frame *frame)
{
	return inner(frame)->symbol ? inner(frame)->symbol->name : NULL;
}

const char *perfsift_frame_dso(const struct perfsift_frame *frame)
{
	const struct sift_dso *dso = inner(frame)->location->dso;

	return dso ? dso->name : NULL;
}

int64_t perfsift_frame_symoff(const struct perfsift_frame *frame)
{
	const struct sift_location *location = inner(frame)->location;

	return location->symbol ? (int64_t)sift_symbol_offset(location) : -1;
}

bool perfsift_frame_is_inlined(const struct perfsift_frame *frame)
{
	return inner(frame)->symbol && inner(frame)->symbol->inlined;
}

bool perfsift_frame_is_kernel(const struct perfsift_frame *frame)
{
	return sift_location_in_kernel(inner(frame)->location);
}

bool perfsift_frame_is_guest(const struct perfsift_frame *frame)
{
	const struct sift_dso *dso = inner(frame)->location->dso;

	return dso && sift_mode_is_guest(dso->foreign_mode);
}

const char *perfsift_frame_caveat(const struct perfsift_frame *frame)
{
	const struct sift_dso *dso = inner(frame)->location->dso;
	enum sift_lack lack = dso ? sift_resolver_lack(frame->resolver, dso) : SIFT_LACK_NOTHING;

	return inner(frame)->symbol && lack < SIFT_LACK_ONLY_DETAIL ? NULL : sift_lack_reason(lack);
}

int perfsift_frame_source(const struct perfsift_frame *frame, const char **path, uint32_t *line,
                          struct perfsift_error *error)
{
	const struct sift_source *source = inner(frame)->source;

	if (!source && !(source = sift_resolver_source(frame->resolver, inner(frame)->location))) {
		sift_lib_no_memory(error);
		return -1;
	}
	if (!source->path)
		return 0;
	*path = source->path;
	*line = source->line;
	return 1;
}
