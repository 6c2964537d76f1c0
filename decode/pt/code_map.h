/*
 * The code of the kernel and of each process, through time. A view holds the parts that have been asked for.
 * It only grows, and what it holds never changes, so any thread may read it. When a mapping, a JIT or a poke
 * replaces one of its parts, its process gets a new and empty view.
 */
#pragma once

#include "decode/pt/stream.h"

struct sift_pt_view;

/* Or the kernel. */
struct sift_pt_process {
	struct sift_pt_view *view;
	uint64_t next_load_ns; /* when its JIT may next replace code; UINT64_MAX if never */
	const struct sift_dso *jit;
	size_t next_load;
	const struct sift_pt_mapping *mappings; /* all that it has ever had, if the trace has no time */
};

/* Set the first two members, and leave the rest zero. Only one thread may use it. */
struct sift_pt_code_map {
	struct sift_resolver *resolver;
	bool timed;
	uint64_t now; /* no trace that is still to be decoded is older */

	SIFT_VEC(struct sift_pt_missing) missing;
	struct sift_map processes;   /* by the index of their leader */
	struct sift_map poked_pages; /* by their number */
	struct sift_arena arena;
};

enum sift_pt_found {
	SIFT_PT_FOUND_NO_MEMORY = -1,
	SIFT_PT_FOUND,
	SIFT_PT_FOUND_NOTHING,
	SIFT_PT_FOUND_NOTHING_YET, /* a later record or JIT load may put code there */
	SIFT_PT_FOUND_NO_CODE_MAP, /* the view does not say, and this thread may not ask */
};

/* The bytes from @address to the end of their page, or fewer; none if the view does not hold them. */
struct sift_bytes sift_pt_view_bytes(const struct sift_pt_view *view, uint64_t address);

/* Where code comes from. */
struct sift_pt_origin {
	const char *file; /* empty in the kernel, and if it is unknown */
	uint64_t base;    /* the address that the start of that file would have */
};

struct sift_pt_origin sift_pt_view_origin(const struct sift_pt_view *view, uint64_t address);

/* That of @task as of code_map->now; or the kernel's for NULL. NULL when out of memory. */
struct sift_pt_process *sift_pt_code_map_process(struct sift_pt_code_map *code_map,
                                                 const struct sift_task *task);
/* Adds the code at @address to the current view of @task, or of the kernel. */
enum sift_pt_found sift_pt_code_map_fetch(struct sift_pt_code_map *code_map, const struct sift_task *task,
                                          uint64_t address, uint64_t time);

/* These give false when out of memory. */

/* Follows MMAP, KSYMBOL and TEXT_POKE records. */
bool sift_pt_code_map_feed(struct sift_pt_code_map *code_map, const struct sift_tasks *tasks,
                           const struct sift_event *event);
/* Notes that the trace ran through @address, if that is in a binary whose code is missing. */
bool sift_pt_code_map_note_missing(struct sift_pt_code_map *code_map, const struct sift_task *task,
                                   uint64_t address, uint64_t time, bool is_error);
void sift_pt_code_map_free(struct sift_pt_code_map *code_map);
