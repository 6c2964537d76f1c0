#include "reader/header/binding.h"

#include <assert.h>
#include <fnmatch.h>

#include "reader/header/header.h"

static bool has_type(const struct sift_field *field, enum sift_field_type type)
{
	switch (type) {
	case SIFT_AS_TEXT:
		return field->shape == SIFT_FIELD_TEXT;
	case SIFT_AS_NUMBERS:
		return field->shape == SIFT_FIELD_NUMBERS;
	case SIFT_AS_INT32:
		return field->shape == SIFT_FIELD_NUMBER && field->size == sizeof(int32_t);
	default:
		return field->shape == SIFT_FIELD_NUMBER || field->shape == SIFT_FIELD_POINTER;
	}
}

/* Returns the first field that it needs and lacks, or NULL. */
static const char *bind_fields(struct sift_bound *bound)
{
	for (size_t place = 0; place < SIFT_MOST_BOUND_FIELDS; place++) {
		const struct sift_wanted_field *wanted = &bound->binding->fields[place];
		const struct sift_field *field =
			wanted->name ? sift_tracepoint_field(bound->tracepoint, sift_text_of(wanted->name))
				     : NULL;

		if (field && has_type(field, wanted->type))
			bound->fields[place] = *field;
		else if (wanted->name && !wanted->is_optional)
			return wanted->name;
	}
	return NULL;
}

static bool names(const struct sift_binding *binding, const struct sift_tracepoint *tp)
{
	return tp && !fnmatch(binding->system, tp->system, 0) && !fnmatch(binding->name, tp->name, 0);
}

static uint64_t missing_parts(const struct sift_binding *binding, const struct sift_attr *attr)
{
	return (binding->sample_type | SIFT_SAMPLE_RAW) & ~attr->sample_type;
}

struct sift_bound sift_bind(const struct sift_binding *bindings, const struct sift_attr *attr)
{
	for (const struct sift_binding *binding = bindings; attr->tracepoint && binding->system; binding++) {
		struct sift_bound bound = { binding, binding->tag, .tracepoint = attr->tracepoint };

		if (!missing_parts(binding, attr) && names(binding, attr->tracepoint) && !bind_fields(&bound))
			return bound;
	}
	return (struct sift_bound){ .tracepoint = attr->tracepoint };
}

const struct sift_attr *sift_find_bound(const struct sift_binding *bindings, int tag,
                                        const struct sift_header *header)
{
	sift_vec_each(attr, &header->attrs)
		if (sift_bind(bindings, *attr).tag == tag)
			return *attr;
	return NULL;
}

int sift_require_every_hit(const struct sift_attr *attr, const struct sift_header *header,
                           struct sift_error *err)
{
	if (sift_attr_has_every_hit(attr))
		return 0;
	return sift_fail(
		err, SIFT_WRONG_INPUT,
		"%s has only a sample of its %s events, which cannot be paired; record them without -F or -c",
		header->name, attr->name);
}

/* Says why @attr, which @binding names, is not bound by it. */
static void explain(const struct sift_binding *binding, const struct sift_attr *attr,
                    const struct sift_header *header, struct sift_error *err)
{
	uint64_t missing = missing_parts(binding, attr);

	if (missing)
		sift_error_set(err, SIFT_WRONG_INPUT, "the %s events in %s were recorded without their %s",
		               attr->name, header->name,
		               missing & SIFT_SAMPLE_RAW    ? "fields"
		               : missing & SIFT_SAMPLE_TIME ? "time"
		               : missing & SIFT_SAMPLE_CPU  ? "CPU"
		                                            : "task");
	else
		sift_error_set(err, SIFT_WRONG_INPUT, "the format of %s in %s has no usable field '%s'",
		               attr->name, header->name,
		               bind_fields(&(struct sift_bound){ binding, .tracepoint = attr->tracepoint }));
}

static bool lacks_format(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_TRACEPOINT && !attr->tracepoint;
}

const struct sift_attr *sift_require_bound(const struct sift_binding *bindings, int tag,
                                           const struct sift_header *header, const char *recorder,
                                           struct sift_error *err)
{
	const struct sift_attr *found = sift_find_bound(bindings, tag, header);
	const struct sift_binding *first = NULL;

	sift_vec_each(attr, &header->attrs)
		if (sift_bind(bindings, *attr).binding && sift_require_every_hit(*attr, header, err) < 0)
			return NULL;
	if (found)
		return found;
	for (const struct sift_binding *binding = bindings; binding->system; binding++) {
		first = !first && binding->tag == tag ? binding : first;
		sift_vec_each(attr, &header->attrs) {
			if (binding->tag == tag && names(binding, (*attr)->tracepoint) &&
			    !sift_bind(bindings, *attr).binding) {
				explain(binding, *attr, header, err);
				sift_error_append(err, "; record with `perfsift %s`", recorder);
				return NULL;
			}
		}
	}
	assert(first);
	if (sift_header_any_event(header, lacks_format)) {
		sift_error_set(
			err, SIFT_WRONG_INPUT,
			"%s lacks the formats of its tracepoints; borrow those of a finished recording from "
			"the same kernel with --tracing-data OTHER.data",
			header->name);
		return NULL;
	}
	sift_error_set(err, SIFT_WRONG_INPUT, "no %s:%s events in %s (it holds ", first->system, first->name,
	               header->name);
	sift_header_list_events(header, err);
	sift_error_append(err, "); record with `perfsift %s`", recorder);
	return NULL;
}

SIFT_COLD const struct sift_bound *sift_binder_add(struct sift_binder *binder, const struct sift_attr *attr)
{
	if (!sift_vec_extend(&binder->by_event, attr->index + (size_t)1))
		return NULL;
	binder->by_event.at[attr->index] = sift_bind(binder->bindings, attr);
	return &binder->by_event.at[attr->index];
}
