#include "decode/pt/code_map.h"

#include <stdatomic.h>

#define PAGE 4096
#define BUCKETS 64
#define KERNEL_KEY UINT64_MAX

/* Code within one page. */
struct region {
	uint64_t start;
	struct sift_bytes bytes;
	const struct region *next;
	struct sift_pt_origin origin;
};

struct sift_pt_mapping {
	uint64_t start, len;
	struct sift_pt_origin origin;
	const struct sift_pt_mapping *next;
};

struct sift_pt_view {
	const struct region *_Atomic buckets[BUCKETS];
};

/* What TEXT_POKE records have written to a page of the kernel. */
struct poked_page {
	uint8_t bytes[PAGE];
	bool written[PAGE];
	struct region patched; /* the latest copy with these changes; empty if it is out of date */
};

static bool holds(const struct region *region, uint64_t address)
{
	return address - region->start < region->bytes.len;
}

static const struct region *bucket_of(const struct sift_pt_view *view, uint64_t page)
{
	return atomic_load_explicit(&view->buckets[page % BUCKETS], memory_order_acquire);
}

static const struct region *region_at(const struct sift_pt_view *view, uint64_t address)
{
	const struct region *region = bucket_of(view, address / PAGE);

	while (region && !holds(region, address))
		region = region->next;
	return region;
}

struct sift_bytes sift_pt_view_bytes(const struct sift_pt_view *view, uint64_t address)
{
	const struct region *region = region_at(view, address);

	if (!region)
		return (struct sift_bytes){ 0 };
	return (struct sift_bytes){ region->bytes.at + (address - region->start),
		                    region->bytes.len - (address - region->start) };
}

struct sift_pt_origin sift_pt_view_origin(const struct sift_pt_view *view, uint64_t address)
{
	const struct region *region = region_at(view, address);

	return region && region->origin.file ? region->origin : (struct sift_pt_origin){ "", 0 };
}

static bool overlaps(const struct sift_pt_view *view, uint64_t start, uint64_t len)
{
	for (uint64_t i = 0; len && i < sift_min(len / PAGE + 2, BUCKETS); i++)
		for (const struct region *region = bucket_of(view, start / PAGE + i); region;
		     region = region->next)
			if (holds(region, start) || region->start - start < len)
				return true;
	return false;
}

static bool replace(struct sift_pt_code_map *code_map, struct sift_pt_process *process, uint64_t start,
                    uint64_t len)
{
	struct sift_pt_view *view;

	if (!process || !overlaps(process->view, start, len))
		return true;
	view = sift_arena_new(&code_map->arena, *view);
	if (view)
		process->view = view;
	return view;
}

static SIFT_COLD bool follow_jit(struct sift_pt_code_map *code_map, struct sift_pt_process *process)
{
	struct sift_jit_load load;

	for (; sift_dso_jit_load(process->jit, process->next_load, &load); process->next_load++) {
		process->next_load_ns = load.time;
		if (load.time > code_map->now)
			return true;
		if (!replace(code_map, process, load.start, load.size))
			return false;
	}
	process->next_load_ns = UINT64_MAX;
	return true;
}

static uint64_t key_of(const struct sift_task *task)
{
	return task ? (task->leader ? task->leader : task)->index : KERNEL_KEY;
}

static SIFT_COLD struct sift_pt_process *add_process(struct sift_pt_code_map *code_map, uint64_t key)
{
	struct sift_pt_process *process = sift_arena_new(&code_map->arena, *process);

	if (!process || !(process->view = sift_arena_new(&code_map->arena, *process->view)))
		return NULL;
	process->next_load_ns = UINT64_MAX;
	return sift_map_put(&code_map->processes, key, process) ? process : NULL;
}

struct sift_pt_process *sift_pt_code_map_process(struct sift_pt_code_map *code_map,
                                                 const struct sift_task *task)
{
	struct sift_pt_process *process = sift_map_get(&code_map->processes, key_of(task));

	if (!process)
		return add_process(code_map, key_of(task));
	if (process->jit && process->next_load_ns <= code_map->now && !follow_jit(code_map, process))
		return NULL;
	return process;
}

/* Makes @region, which may be empty, show the pokes. A trampoline has no other code than theirs. */
static bool patch(struct sift_pt_code_map *code_map, struct poked_page *page, uint64_t address,
                  struct region *region)
{
	size_t first = region->start % PAGE, len = region->bytes.len;
	uint8_t *copy;

	if (!holds(&page->patched, address)) {
		while (!region->bytes.len && first + len < PAGE && page->written[first + len])
			len++;
		if (!len)
			return true;
		copy = sift_arena_alloc(&code_map->arena, len, 1);
		if (!copy)
			return false;
		for (size_t i = 0; i < len; i++)
			copy[i] = i < region->bytes.len && !page->written[first + i] ? region->bytes.at[i]
			                                                             : page->bytes[first + i];
		page->patched = (struct region){ .start = region->start, .bytes = { copy, len } };
	}
	*region = page->patched;
	return true;
}

/* A file is mapped in whole pages, so its region can start with one. A JIT's functions come one by one. */
static bool read_region(struct sift_pt_code_map *code_map, const struct sift_location *location,
                        uint64_t address, struct region *region)
{
	struct poked_page *page = sift_map_get(&code_map->poked_pages, address / PAGE);
	uint64_t back = address % PAGE;

	*region = (struct region){ .start = address,
		                   .bytes = sift_resolver_running_code(code_map->resolver, location) };
	if (region->bytes.len && !location->dso->is_jit) {
		const struct sift_location *first =
			sift_resolver_step(code_map->resolver, location, -(int64_t)back);
		struct sift_bytes whole;

		if (!first)
			return false;
		whole = sift_resolver_running_code(code_map->resolver, first);
		if (whole.len > back && whole.at + back == region->bytes.at)
			*region = (struct region){ .start = address - back, .bytes = whole };
	}
	region->bytes.len = sift_min(region->bytes.len, PAGE - region->start % PAGE);
	return !page || patch(code_map, page, address, region);
}

/* The loads up to now cannot have replaced anything, since nothing of the JIT's has been read. */
static void watch_jit(struct sift_pt_code_map *code_map, struct sift_pt_process *process,
                      const struct sift_dso *jit)
{
	struct sift_jit_load load;

	process->jit = jit;
	while (sift_dso_jit_load(jit, process->next_load, &load) && load.time <= code_map->now)
		process->next_load++;
	(void)follow_jit(code_map, process); /* it finds only the time of the next */
}

/* Without time, there is no telling which of two mappings of one page the trace ran through. */
static bool is_ambiguous(const struct sift_pt_process *process, uint64_t address)
{
	const struct sift_pt_mapping *latest = NULL;

	for (const struct sift_pt_mapping *mapping = process->mappings; mapping; mapping = mapping->next) {
		if (address - mapping->start >= mapping->len)
			continue;
		if (latest && (latest->origin.base != mapping->origin.base ||
		               strcmp(latest->origin.file, mapping->origin.file) != 0))
			return true;
		latest = mapping;
	}
	return false;
}

enum sift_pt_found sift_pt_code_map_fetch(struct sift_pt_code_map *code_map, const struct sift_task *task,
                                          uint64_t address, uint64_t time)
{
	bool in_kernel = sift_pt_in_kernel(address);
	struct sift_pt_process *process = sift_pt_code_map_process(code_map, in_kernel ? NULL : task);
	const struct sift_location *location =
		sift_resolver_locate(code_map->resolver, task, in_kernel, address, time);
	struct region found, *region;
	const struct sift_dso *dso;

	if (!process || !location || !read_region(code_map, location, address, &found))
		return SIFT_PT_FOUND_NO_MEMORY;
	if (is_ambiguous(process, address))
		return SIFT_PT_FOUND_NOTHING;
	dso = location->dso;
	if (dso && dso->is_jit && !process->jit)
		watch_jit(code_map, process, dso);
	if (!found.bytes.len)
		return !in_kernel && (!dso || (dso->is_jit && process->next_load_ns != UINT64_MAX))
		               ? SIFT_PT_FOUND_NOTHING_YET
		               : SIFT_PT_FOUND_NOTHING;
	region = sift_arena_new(&code_map->arena, *region);
	if (!region)
		return SIFT_PT_FOUND_NO_MEMORY;
	*region = found;
	if (dso && !in_kernel)
		region->origin = (struct sift_pt_origin){ dso->name, address - location->offset };
	region->next = bucket_of(process->view, address / PAGE);
	atomic_store_explicit(&process->view->buckets[address / PAGE % BUCKETS], region,
	                      memory_order_release);
	return SIFT_PT_FOUND;
}

static bool poke_byte(struct sift_pt_code_map *code_map, uint64_t address, uint8_t byte)
{
	struct poked_page *page = sift_map_get(&code_map->poked_pages, address / PAGE);

	if (!page && (!(page = sift_arena_new(&code_map->arena, *page)) ||
	              !sift_map_put(&code_map->poked_pages, address / PAGE, page)))
		return false;
	page->bytes[address % PAGE] = byte;
	page->written[address % PAGE] = true;
	page->patched.bytes.len = 0;
	return true;
}

static bool take_poke(struct sift_pt_code_map *code_map, struct sift_cursor body)
{
	uint64_t address = sift_take_u64(&body);
	uint16_t old_len = sift_take_u16(&body), new_len = sift_take_u16(&body);
	struct sift_bytes bytes;

	sift_take(&body, old_len);
	bytes = sift_take(&body, new_len);
	for (size_t i = 0; i < bytes.len; i++)
		if (!poke_byte(code_map, address + i, bytes.at[i]))
			return false;
	return replace(code_map, sift_map_get(&code_map->processes, KERNEL_KEY), address, bytes.len);
}

static bool note_mapping(struct sift_pt_code_map *code_map, const struct sift_task *task,
                         const struct sift_mmap *mmap)
{
	struct sift_pt_process *process = sift_pt_code_map_process(code_map, task);
	struct sift_pt_mapping *mapping = sift_arena_new(&code_map->arena, *mapping);
	const char *file = sift_arena_text(&code_map->arena, mmap->path);

	if (!process || !mapping || !file)
		return false;
	*mapping = (struct sift_pt_mapping){
		mmap->start, mmap->len, { file, mmap->start - mmap->pgoff }, process->mappings
	};
	process->mappings = mapping;
	return true;
}

bool sift_pt_code_map_feed(struct sift_pt_code_map *code_map, const struct sift_tasks *tasks,
                           const struct sift_event *event)
{
	struct sift_cursor body = event->body;
	const struct sift_task *task = NULL;
	uint64_t start, len;

	switch (event->frame.type) {
	case SIFT_RECORD_MMAP:
	case SIFT_RECORD_MMAP2:
		if ((event->frame.misc & SIFT_MISC_CPUMODE) != SIFT_MISC_KERNEL)
			task = sift_tasks_find(tasks, event->mmap.tid);
		if (task && !code_map->timed && !(event->frame.misc & SIFT_MISC_MMAP_DATA) &&
		    !note_mapping(code_map, task, &event->mmap))
			return false;
		start = event->mmap.start;
		len = event->mmap.len;
		break;
	case SIFT_RECORD_KSYMBOL:
		start = sift_take_u64(&body);
		len = sift_take_u32(&body);
		break;
	case SIFT_RECORD_TEXT_POKE:
		return take_poke(code_map, body);
	default:
		return true;
	}
	return replace(code_map, sift_map_get(&code_map->processes, key_of(task)), start, len);
}

bool sift_pt_code_map_note_missing(struct sift_pt_code_map *code_map, const struct sift_task *task,
                                   uint64_t address, uint64_t time, bool is_error)
{
	const struct sift_location *location =
		sift_resolver_locate(code_map->resolver, task, sift_pt_in_kernel(address), address, time);

	if (!location || !location->dso || sift_resolver_running_code(code_map->resolver, location).len)
		return location;
	sift_vec_each(missing, &code_map->missing) {
		if (missing->dso == location->dso) {
			missing->errors += is_error;
			return true;
		}
	}
	return sift_vec_push(&code_map->missing, (struct sift_pt_missing){ location->dso, is_error });
}

void sift_pt_code_map_free(struct sift_pt_code_map *code_map)
{
	sift_vec_free(&code_map->missing);
	sift_map_free(&code_map->processes);
	sift_map_free(&code_map->poked_pages);
	sift_arena_free(&code_map->arena);
}
