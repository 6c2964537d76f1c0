/* Follows the records that change address spaces. */
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "decode/symbols/copied_text.h"
#include "decode/symbols/recorded.h"
#include "decode/symbols/state.h"
#include "reader/header/feature.h"

#define KSYMBOL_UNREGISTER 1
/* The recorded machine's MAP_HUGETLB, on all but a few architectures. */
#define HUGE_PAGES 0x40000

static bool starts_with(struct sift_text text, const char *prefix)
{
	return sift_text_skip(&text, prefix);
}

/* Where the FORK is lost that reused a pid, records go on naming a task that has been retired. */
static struct sift_space *space_of(struct sift_resolver *resolver, struct sift_tasks *tasks,
                                   struct sift_task *task)
{
	struct sift_task *leader = task && task->leader ? task->leader : task;

	if (!leader || (!leader->slot && !sift_tasks_give_slot(tasks, leader)))
		return NULL;
	return sift_vec_slot(&resolver->spaces, leader->slot);
}

void sift_resolver_forget(struct sift_resolver *resolver, const struct sift_task *task)
{
	if (task->slot < resolver->spaces.len)
		sift_space_clear(&resolver->pool, &resolver->spaces.at[task->slot]);
}

static bool is_anonymous(const struct sift_mmap *map)
{
	return sift_text_is(map->path, "//anon") || sift_text_is(map->path, "[heap]") ||
	       starts_with(map->path, "/dev/zero") || starts_with(map->path, "/anon_hugepage") ||
	       starts_with(map->path, "[stack") || starts_with(map->path, "/SYSV") || map->flags & HUGE_PAGES;
}

static bool is_executable(const struct sift_event *event)
{
	return event->frame.type == SIFT_RECORD_MMAP2 ? event->mmap.prot & PROT_EXEC
	                                              : !(event->frame.misc & SIFT_MISC_MMAP_DATA);
}

/*
 * To keep code from being writable, a JIT maps a nameless file twice. A program that is run from such a file
 * is mapped privately.
 */
static bool is_second_view(const struct sift_mmap *map)
{
	return !(map->flags & MAP_PRIVATE) && !map->build_id.len &&
	       (starts_with(map->path, "/memfd:") ||
	        (map->flags & MAP_SHARED && sift_text_contains(map->path, " (deleted)")));
}

/* A process can name its anonymous memory. Android's runtime does so for bytecode, which is no JIT's. */
static bool is_named_memory(const struct sift_mmap *map)
{
	return (starts_with(map->path, "[anon:") || starts_with(map->path, "[anon_shmem:")) &&
	       !sift_text_contains(map->path, ":dalvik-");
}

static struct sift_binary *jit_of(struct sift_resolver *resolver, int32_t pid)
{
	char path[32];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
	return sift_catalog_get(&resolver->catalog, SIFT_BINARY_JIT, sift_text_of(path),
	                        (struct sift_bytes){ 0 }, (uint32_t)pid);
}

/* /proc does not tell it, and perf used to leave rubbish there in the records that it made from that. */
static uint32_t generation_of(const struct sift_event *event)
{
	return event->time ? event->mmap.inode_generation : 0;
}

static struct sift_binary *user_binary(struct sift_resolver *resolver, const struct sift_event *event)
{
	const struct sift_mmap *map = &event->mmap;
	enum sift_binary_kind kind = SIFT_BINARY_FILE;
	struct sift_text path = map->path;

	if (is_executable(event) && (is_anonymous(map) || is_second_view(map) || is_named_memory(map)) &&
	    !sift_recorded_has_symbols(resolver->finder.header, map))
		return jit_of(resolver, map->pid);
	if (is_anonymous(map) || sift_recorded_by_address(resolver->finder.header, map))
		kind = SIFT_BINARY_MEMORY;
	if (sift_text_is(path, "[vdso]")) {
		kind = SIFT_BINARY_VDSO;
		/* A 32-bit process has another, under the same name. */
		if (map->start <= UINT32_MAX &&
		    sift_text_is(sift_header_text(resolver->finder.header, SIFT_FEATURE_ARCH), "x86_64"))
			path = sift_text_of("[vdso32]");
	}
	if (kind == SIFT_BINARY_FILE)
		return sift_catalog_get_file(&resolver->catalog, map, generation_of(event),
		                             sift_recorded_base(resolver->finder.header, map));
	return sift_catalog_get(&resolver->catalog, kind, path, map->build_id, 0);
}

static void note_birth(struct sift_binary *jit, const struct sift_task *task)
{
	const struct sift_task *leader = task->leader ? task->leader : task;

	jit->process.born_ns = leader->born_ns;
	if (leader->program && leader->program->by_exec)
		jit->process.born_ns = sift_max(leader->born_ns, leader->program->since_ns);
}

static enum sift_clock_kind clock_of(const struct sift_header *header)
{
	const struct sift_attr *attr = header->attrs.len ? header->attrs.at[0] : NULL;

	if (!attr || !(attr->sample_type & SIFT_SAMPLE_TIME))
		return SIFT_CLOCK_OTHER;
	if (!(attr->flags & SIFT_ATTR_USE_CLOCKID))
		return SIFT_CLOCK_PERF;
	return attr->clockid == CLOCK_MONOTONIC ? SIFT_CLOCK_MONOTONIC : SIFT_CLOCK_OTHER;
}

/* A JIT maps its jit-PID.dump for no other reason than to have the path recorded. */
static bool note_jitdump(struct sift_resolver *resolver, const struct sift_event *event, const char *path)
{
	struct sift_text name = sift_text_of(sift_base_name(path));
	struct sift_binary *binary;
	uint64_t number;

	if (!sift_text_skip(&name, "jit-") || !sift_text_number(&name, 10, &number) ||
	    !sift_text_is(name, ".dump"))
		return true;
	binary = jit_of(resolver, event->mmap.pid);
	if (!binary)
		return false;
	binary->process.dump_path = path;
	binary->process.dump_mapped_ns = event->time;
	resolver->jit_clock.kind = clock_of(resolver->finder.header);
	return true;
}

static void note_code(struct sift_binary *binary, const struct sift_event *event, struct sift_range range)
{
	const struct sift_mmap *map = &event->mmap;

	if (binary->has_base)
		return;
	binary->has_base = true;
	binary->base = range.start + range.bias;
	binary->first_mapping = (struct sift_first_mapping){
		.inode = map->inode,
		.time = event->time,
		.address = range.start,
		.size = range.end - range.start,
		.generation = generation_of(event),
		.major = map->major,
		.minor = map->minor,
		.pid = map->pid,
	};
}

static bool map_user(struct sift_resolver *resolver, struct sift_tasks *tasks, const struct sift_event *event)
{
	const struct sift_mmap *map = &event->mmap;
	struct sift_task *task = sift_tasks_get(tasks, map->pid, map->tid);
	struct sift_space *space = space_of(resolver, tasks, task);
	struct sift_binary *binary = user_binary(resolver, event);
	struct sift_range range = { map->start, sift_range_end(map->start, map->len), 0, binary };
	bool is_files_code = binary && binary->kind == SIFT_BINARY_FILE && is_executable(event);

	if (!space || !binary || !note_jitdump(resolver, event, binary->path))
		return false;
	if (binary->kind == SIFT_BINARY_JIT)
		note_birth(binary, task);
	if (binary->kind == SIFT_BINARY_VDSO)
		range.bias = -map->start;
	if (binary->kind == SIFT_BINARY_FILE)
		range.bias = map->pgoff - map->start;
	if (is_anonymous(map) && sift_is_copied_text(space, range, is_executable(event)))
		return true;
	if (is_files_code && !space->program) {
		space->program = binary;
		binary->is_program = true;
	}
	if (!event->time && is_executable(event))
		range = sift_join_copied_text(space, range);
	if (is_files_code)
		note_code(binary, event, range);
	return sift_space_put(&resolver->pool, space, range);
}

static bool map_kernel_proper(struct sift_resolver *resolver, const struct sift_mmap *map)
{
	struct sift_kernel *kernel = &resolver->kernel;
	const char *path = resolver->catalog.kernel_path ? resolver->catalog.kernel_path : SIFT_KERNEL_NAME;
	struct sift_text anchor = map->path;

	/* A recording that switched its output, or was joined from several, says it again. */
	if (kernel->binary && kernel->binary->loaded)
		return true;
	sift_text_split(&anchor, ']');
	sift_kernel_place(kernel, map);
	kernel->anchor_name = sift_arena_text(&resolver->arena, anchor);
	kernel->extras.version = ++resolver->pool.stamps;
	kernel->binary = sift_catalog_get(&resolver->catalog, SIFT_BINARY_KERNEL, sift_text_of(path),
	                                  map->build_id, 0);
	return kernel->anchor_name && kernel->binary;
}

static bool map_kernel(struct sift_resolver *resolver, const struct sift_mmap *map)
{
	struct sift_range range = { map->start, sift_range_end(map->start, map->len), -map->start, NULL };

	if (starts_with(map->path, "[kernel.kallsyms"))
		return map_kernel_proper(resolver, map);
	if (starts_with(map->path, "/") || starts_with(map->path, "[")) {
		range.target = sift_catalog_get(&resolver->catalog, SIFT_BINARY_MODULE, map->path,
		                                map->build_id, map->start);
		if (!range.target)
			return false;
	} else if (sift_text_is(map->path, "__entry_SYSCALL_64_trampoline")) {
		/* With page table isolation, each CPU has a second mapping of the entry code. */
		range.target = resolver->kernel.binary;
		range.bias += map->pgoff;
	}
	return !range.target || sift_space_put(&resolver->pool, &resolver->kernel.extras, range);
}

/* `perf kvm record` says where the guest's kernel was, if it was given that kernel's symbols. */
static bool map_guest_kernel(struct sift_resolver *resolver, const struct sift_mmap *map)
{
	struct sift_text anchor = map->path;

	if (!sift_text_skip(&anchor, SIFT_GUEST_KERNEL_NAME) ||
	    resolver->foreign.by_mode[SIFT_MISC_GUEST_KERNEL])
		return true;
	resolver->foreign.guest.anchor = map->pgoff;
	return (resolver->foreign.guest.anchor_name = sift_arena_text(&resolver->arena, anchor));
}

static bool take_mmap(struct sift_resolver *resolver, struct sift_tasks *tasks,
                      const struct sift_event *event)
{
	unsigned mode = event->frame.misc & SIFT_MISC_CPUMODE;

	if (mode == SIFT_MISC_KERNEL)
		return map_kernel(resolver, &event->mmap);
	if (mode == SIFT_MISC_GUEST_KERNEL)
		return map_guest_kernel(resolver, &event->mmap);
	/* All processes outside the recorder's pid namespace have pid 0, so their mappings would be mixed. */
	return mode > SIFT_MISC_USER || !event->mmap.pid || map_user(resolver, tasks, event);
}

static bool take_ksymbol(struct sift_resolver *resolver, struct sift_cursor body)
{
	uint64_t start = sift_take_u64(&body), len = sift_take_u32(&body);
	struct sift_range range = { start, sift_range_end(start, len), -start, NULL };
	struct sift_binary *binary = sift_space_target(&resolver->kernel.extras, start);
	uint16_t flags;

	sift_take_u16(&body);
	flags = sift_take_u16(&body);
	if (body.overrun || (binary && binary->kind != SIFT_BINARY_KSYMBOL && flags & KSYMBOL_UNREGISTER))
		return true;
	if (!(flags & KSYMBOL_UNREGISTER)) {
		range.target = binary =
			sift_catalog_get(&resolver->catalog, SIFT_BINARY_KSYMBOL,
		                         sift_take_text(&body, body.left), (struct sift_bytes){ 0 }, start);
		if (!binary)
			return false;
		binary->size = len;
	}
	return sift_space_put(&resolver->pool, &resolver->kernel.extras, range);
}

/*
 * A FORK that the recorder made up is followed by the task's own mappings. An exec needs no work: the new
 * mappings cover the old, and until it returns the user's part of a stack is still in the old program.
 */
static bool take_fork(struct sift_resolver *resolver, struct sift_tasks *tasks,
                      const struct sift_event *event)
{
	const struct sift_lineage *fork = &event->lineage;
	struct sift_task *parent = sift_tasks_find(tasks, fork->parent_pid);
	struct sift_task *child = sift_tasks_find(tasks, fork->tid);

	if (fork->pid == fork->parent_pid || event->frame.misc & SIFT_MISC_FORK_EXEC || !parent || !child ||
	    sift_space_index(parent) == sift_space_index(child))
		return true;
	return space_of(resolver, tasks, parent) && space_of(resolver, tasks, child) &&
	       sift_space_inherit(&resolver->pool, space_of(resolver, tasks, child),
	                          space_of(resolver, tasks, parent));
}

static void take_comm(struct sift_resolver *resolver, struct sift_tasks *tasks,
                      const struct sift_event *event)
{
	const struct sift_task *task = sift_tasks_find(tasks, event->comm.tid);

	if (event->frame.misc & SIFT_MISC_COMM_EXEC && task && sift_space_index(task) < resolver->spaces.len)
		resolver->spaces.at[sift_space_index(task)].program = NULL;
}

static bool take_build_id(struct sift_resolver *resolver, const struct sift_event *event)
{
	struct sift_cursor body = event->body;
	struct sift_tree tree = { 0 };
	struct sift_value entry;
	bool ok;

	sift_build_id_describe(&body, event->frame.misc, &tree);
	entry = sift_tree_object(&tree, 0);
	ok = !tree.failed && (body.overrun || sift_catalog_list(&resolver->catalog, entry, false));
	sift_tree_free(&tree);
	return ok;
}

/* A pipe may send the feature after other records. */
static bool take_listed_build_ids(struct sift_resolver *resolver)
{
	struct sift_value list = sift_header_feature(resolver->finder.header, SIFT_FEATURE_BUILD_ID);

	if (resolver->has_build_ids || list.kind != SIFT_LIST)
		return true;
	resolver->has_build_ids = true;
	for (uint32_t i = 0; i < list.len; i++)
		if (!sift_catalog_list(&resolver->catalog, list.items[i], true))
			return false;
	return true;
}

/* simpleperf embeds the symbols of a perf-PID.map, but records no mapping for their code. */
static bool map_recorded_jits(struct sift_resolver *resolver, struct sift_tasks *tasks)
{
	if (resolver->has_recorded_jits)
		return true;
	resolver->has_recorded_jits = true;
	sift_vec_each(table, &resolver->finder.header->embedded.tables) {
		int32_t pid = sift_recorded_map_pid(*table);
		struct sift_space *space;
		struct sift_binary *jit;

		if (!pid)
			continue;
		if (!(space = space_of(resolver, tasks, sift_tasks_get(tasks, pid, pid))) ||
		    !(jit = jit_of(resolver, pid)))
			return false;
		sift_vec_each(symbol, &(*table)->symbols) {
			struct sift_range range = { symbol->start,
				                    sift_range_end(symbol->start, symbol->size), 0, jit };

			if (!sift_space_put(&resolver->pool, space, range))
				return false;
		}
	}
	return true;
}

static void take_time_conv(struct sift_jit_clock *clock, struct sift_cursor body)
{
	clock->shift = sift_take_u64(&body);
	clock->multiplier = sift_take_u64(&body);
	clock->zero = sift_take_u64(&body);
}

static bool take(struct sift_resolver *resolver, struct sift_tasks *tasks, const struct sift_event *event)
{
	switch (event->frame.type) {
	case SIFT_RECORD_MMAP:
	case SIFT_RECORD_MMAP2:
		return take_listed_build_ids(resolver) && map_recorded_jits(resolver, tasks) &&
		       take_mmap(resolver, tasks, event);
	case SIFT_RECORD_COMM:
		take_comm(resolver, tasks, event);
		return true;
	case SIFT_RECORD_FORK:
		return take_fork(resolver, tasks, event);
	case SIFT_RECORD_KSYMBOL:
		return take_ksymbol(resolver, event->body);
	case SIFT_RECORD_BUILD_ID:
		return take_build_id(resolver, event);
	case SIFT_RECORD_TIME_CONV:
		take_time_conv(&resolver->jit_clock, event->body);
		return true;
	default:
		return true;
	}
}

int sift_resolver_feed(struct sift_resolver *resolver, struct sift_tasks *tasks,
                       const struct sift_event *event, struct sift_error *err)
{
	return take(resolver, tasks, event) ? 0 : sift_no_memory(err);
}

void sift_resolver_free_mappings(struct sift_resolver *resolver)
{
	sift_catalog_free(&resolver->catalog);
	sift_kernel_free(&resolver->kernel);
	sift_finder_free(&resolver->finder);
	sift_vec_free(&resolver->spaces);
	sift_arena_free(&resolver->pool.arena);
	sift_arena_free(&resolver->arena);
}
