#include "decode/symbols/inventory.h"

#include "decode/tasks/hit.h"
#include "reader/record/memo.h"

static struct sift_need *need_of(struct sift_inventory *inventory, const struct sift_binary *binary)
{
	return &inventory->needs.at[binary->dso.index];
}

/* A file that was never mapped as code, such as a font, has no symbols to give. */
static void need(struct sift_inventory *inventory, const struct sift_binary *binary)
{
	if (!binary || binary->kind == SIFT_BINARY_MEMORY ||
	    (binary->kind == SIFT_BINARY_FILE && !binary->has_base))
		return;
	need_of(inventory, binary)->is_needed = binary->kind != SIFT_BINARY_KSYMBOL;
	if (binary->dso.is_kernel && inventory->resolver.kernel.binary)
		need_of(inventory, inventory->resolver.kernel.binary)->is_needed = true;
}

/* It asks both sides, since a branch does not say whose its ends are. */
static void need_address(struct sift_inventory *inventory, const struct sift_space *space, uint64_t address)
{
	const struct sift_kernel *kernel = &inventory->resolver.kernel;

	if (address >= SIFT_CONTEXT_FIRST)
		return;
	need(inventory, sift_space_target(space, address));
	need(inventory, sift_space_target(&kernel->extras, address));
	if (address >> 63 || (kernel->anchor && address >= kernel->start && address < kernel->end))
		need(inventory, kernel->binary);
}

/* Only unwinding would tell where a copy of the stack leads, and it may lead anywhere. */
static bool need_space(struct sift_inventory *inventory, const struct sift_task *task)
{
	const struct sift_space *space = sift_user_space(&inventory->resolver, task);
	size_t index = sift_space_index(task);

	if (!sift_vec_extend(&inventory->space_versions, index + 1))
		return false;
	if (inventory->space_versions.at[index] == space->version)
		return true;
	inventory->space_versions.at[index] = space->version;
	for (const struct sift_range *range = sift_space_after(space, 0); range;
	     range = sift_space_after(space, range->end))
		need(inventory, range->target);
	return true;
}

static bool take_sample(struct sift_inventory *inventory, const struct sift_event *event)
{
	const struct sift_space *space;
	struct sift_hit hit;

	if (!sift_hit_read(&hit, event, &inventory->tasks))
		return false;
	space = sift_user_space(&inventory->resolver, hit.task);
	need_address(inventory, space, hit.ip);
	need_address(inventory, space, hit.addr);
	for (uint32_t i = 0; i < hit.callchain.count; i++)
		need_address(inventory, space, sift_word(hit.callchain, i));
	for (uint32_t i = 0; i < hit.branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit.branches, i);

		need_address(inventory, space, branch.from);
		need_address(inventory, space, branch.to);
	}
	/* A tracepoint's fields may be printed as functions. */
	if (event->attr->tracepoint)
		need(inventory, inventory->resolver.kernel.binary);
	return !event->sample.user_stack.len || need_space(inventory, hit.task);
}

static bool take_memo(struct sift_inventory *inventory, const struct sift_event *event)
{
	const struct sift_task *task = sift_tasks_find(&inventory->tasks, event->tid);
	struct sift_memo memo;

	if (!task || !sift_memo_read(&memo, event))
		return true;
	for (uint32_t i = 0; i < memo.callchain.count; i++)
		need_address(inventory, sift_user_space(&inventory->resolver, task),
		             sift_word(memo.callchain, i));
	return !memo.pc || need_space(inventory, task);
}

static void note_mapper(struct sift_inventory *inventory, const struct sift_mmap *map)
{
	const struct sift_binary *binary = sift_space_target(
		sift_user_space(&inventory->resolver, sift_tasks_find(&inventory->tasks, map->tid)),
		map->start);

	if (binary)
		need_of(inventory, binary)->pid = map->pid;
}

static int take_event(struct sift_inventory *inventory, const struct sift_event *event,
                      struct sift_error *err)
{
	uint32_t type = event->frame.type;

	if (!sift_tasks_feed(&inventory->tasks, event))
		return sift_no_memory(err);
	if (type == SIFT_RECORD_SAMPLE)
		return take_sample(inventory, event) ? 0 : sift_no_memory(err);
	if (sift_resolver_feed(&inventory->resolver, &inventory->tasks, event, err) < 0)
		return -1;
	if (!sift_vec_extend(&inventory->needs, inventory->resolver.catalog.binaries.len))
		return sift_no_memory(err);
	if (type == SIFT_RECORD_MMAP || type == SIFT_RECORD_MMAP2)
		note_mapper(inventory, &event->mmap);
	return type != SIFT_RECORD_BPF_EVENT || take_memo(inventory, event) ? 0 : sift_no_memory(err);
}

static int take_all(struct sift_inventory *inventory, struct sift_recording *recording,
                    struct sift_error *err)
{
	struct sift_resolver *resolver = &inventory->resolver;
	int rc;

	if (sift_finder_open(&resolver->finder, err) < 0 ||
	    sift_kernel_open(&resolver->kernel, &resolver->finder.options, false, err) < 0)
		return -1;
	while ((rc = sift_recording_next(recording, err)) > 0)
		if (take_event(inventory, &recording->event, err) < 0)
			return -1;
	/* The same goes for a hardware trace as for a copy of the stack. */
	if (recording->header.aux.present)
		sift_vec_each(binary, &resolver->catalog.binaries)
			need(inventory, *binary);
	return rc;
}

struct sift_inventory *sift_inventory_take(struct sift_recording *recording,
                                           const struct sift_symbol_options *options, struct sift_error *err)
{
	struct sift_inventory *inventory = sift_zalloc(1, sizeof *inventory);

	if (!inventory)
		return sift_no_memory_null(err);
	inventory->resolver.finder.header = &recording->header;
	inventory->resolver.finder.options = *options;
	inventory->resolver.finder.options.input = &recording->input;
	if (!take_all(inventory, recording, err))
		return inventory;
	sift_inventory_free(inventory);
	return NULL;
}

void sift_inventory_free(struct sift_inventory *inventory)
{
	if (!inventory)
		return;
	sift_resolver_free_mappings(&inventory->resolver);
	sift_tasks_free(&inventory->tasks);
	sift_vec_free(&inventory->needs);
	sift_vec_free(&inventory->space_versions);
	sift_free(inventory);
}
