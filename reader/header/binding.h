/*
 * Finds the tracepoints that a piece of code reads, and their fields, in a recording's own formats. The code
 * lists them once by name, and then reads each field by its place in that list.
 */
#pragma once

#include "reader/base/error.h"
#include "reader/header/attr.h"
#include "reader/header/tracepoint.h"

#define SIFT_MOST_BOUND_FIELDS 10

struct sift_header;

enum sift_field_type {
	SIFT_AS_NUMBER,
	SIFT_AS_INT32, /* as tids and priorities are in every kernel; it can be read with no test of its size
	                */
	SIFT_AS_TEXT,
	SIFT_AS_NUMBERS,
};

struct sift_wanted_field {
	const char *name; /* NULL leaves its place empty */
	enum sift_field_type type;
	bool is_optional;
};

/* A list of these ends with one that has no system. */
struct sift_binding {
	const char *system, *name; /* patterns, as for fnmatch() */
	int tag;                   /* the reader's own, to tell its tracepoints apart */
	struct sift_wanted_field fields[SIFT_MOST_BOUND_FIELDS];
	uint64_t sample_type; /* what its samples must have, besides their fields */
};

struct sift_bound {
	const struct sift_binding *binding; /* NULL if the event is none of them, or lacks what that needs */
	int tag;                            /* the binding's; else 0 */
	const struct sift_tracepoint *tracepoint;
	struct sift_field fields[SIFT_MOST_BOUND_FIELDS]; /* a missing one has a size of 0 */
};

/* To the first of @bindings that fits. */
struct sift_bound sift_bind(const struct sift_binding *bindings, const struct sift_attr *attr);

/* The first event of @header that is bound with @tag; NULL if there is none. */
const struct sift_attr *sift_find_bound(const struct sift_binding *bindings, int tag,
                                        const struct sift_header *header);

/*
 * The event of @header that is bound with @tag, if all that are bound have a sample for every hit. Otherwise
 * NULL, with what the recording lacks, and that @recorder is the command to make one that has it.
 */
const struct sift_attr *sift_require_bound(const struct sift_binding *bindings, int tag,
                                           const struct sift_header *header, const char *recorder,
                                           struct sift_error *err);

static inline bool sift_attr_has_every_hit(const struct sift_attr *attr)
{
	return !(attr->flags & SIFT_ATTR_FREQ) && attr->sample_period <= 1;
}

/* Fails unless @attr has a sample for every hit. */
int sift_require_every_hit(const struct sift_attr *attr, const struct sift_header *header,
                           struct sift_error *err);

/* Binds each event once. Starts with: struct sift_binder binder = { bindings }. */
struct sift_binder {
	const struct sift_binding *bindings;
	SIFT_VEC(struct sift_bound) by_event;
};

/* NULL if @attr is still to be added. In a pipe, an event or its format can arrive at any time. */
static SIFT_INLINE const struct sift_bound *sift_binder_find(const struct sift_binder *binder,
                                                             const struct sift_attr *attr)
{
	if (sift_unlikely(attr->index >= binder->by_event.len ||
	                  binder->by_event.at[attr->index].tracepoint != attr->tracepoint))
		return NULL;
	return &binder->by_event.at[attr->index];
}

/* These two give NULL when out of memory. What they give lasts until the next event is added. */
const struct sift_bound *sift_binder_add(struct sift_binder *binder, const struct sift_attr *attr);

static inline const struct sift_bound *sift_binder_get(struct sift_binder *binder,
                                                       const struct sift_attr *attr)
{
	const struct sift_bound *bound = sift_binder_find(binder, attr);

	return bound ? bound : sift_binder_add(binder, attr);
}

static inline void sift_binder_free(struct sift_binder *binder)
{
	sift_vec_free(&binder->by_event);
}

/* The fields of one sample. It goes by value, so that it stays in registers and `swap` can be a constant. */
struct sift_payload {
	struct sift_bytes raw;
	bool swap;
};

/* These read the field at @place. If it is missing, they give @otherwise, or no bytes. */
static SIFT_INLINE int64_t sift_bound_number(const struct sift_bound *bound, size_t place,
                                             struct sift_payload payload, int64_t otherwise)
{
	const struct sift_field *field = &bound->fields[place];

	return field->size ? sift_field_int(field, payload.raw, payload.swap) : otherwise;
}

static SIFT_INLINE int32_t sift_bound_int32(const struct sift_bound *bound, size_t place,
                                            struct sift_payload payload, int32_t otherwise)
{
	const struct sift_field *field = &bound->fields[place];

	return field->size ? (int32_t)sift_load_u32(payload.raw.at + field->offset, payload.swap) : otherwise;
}

/* One item of an array. */
static inline uint64_t sift_bound_item(const struct sift_bound *bound, size_t place,
                                       struct sift_payload payload, size_t index)
{
	const struct sift_field *field = &bound->fields[place];
	struct sift_bytes items = sift_field_bytes(field, payload.raw, payload.swap);

	return field->size && (index + 1) * field->item_size <= items.len
	               ? sift_load_uint(items.at + index * field->item_size, field->item_size, payload.swap)
	               : 0;
}

/* With any padding; sift_text_in() takes that off. */
static SIFT_INLINE struct sift_bytes sift_bound_bytes(const struct sift_bound *bound, size_t place,
                                                      struct sift_payload payload)
{
	return sift_field_bytes(&bound->fields[place], payload.raw, payload.swap);
}
