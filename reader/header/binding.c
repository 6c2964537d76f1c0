#include "reader/header/binding.h"

#include <fnmatch.h>

static bool has_type(const struct sift_field *field, enum sift_field_type type)
{
	switch (type) {
	case SIFT_AS_TEXT:
		return field->shape == SIFT_FIELD_TEXT;
	case SIFT_AS_INT32:
		return field->shape == SIFT_FIELD_NUMBER && field->size == sizeof(int32_t);
	default:
		return field->shape == SIFT_FIELD_NUMBER || field->shape == SIFT_FIELD_POINTER;
	}
}

static const struct sift_field *find_field(const struct sift_tracepoint *tp,
                                           const struct sift_wanted_field *wanted)
{
	for (const struct sift_field *field = tp->fields; field < tp->fields + tp->field_count; field++)
		if (!strcmp(field->name, wanted->name))
			return has_type(field, wanted->type) ? field : NULL;
	return NULL;
}

static bool bind_fields(struct sift_bound *bound)
{
	for (size_t place = 0; place < SIFT_MOST_BOUND_FIELDS; place++) {
		const struct sift_wanted_field *wanted = &bound->binding->fields[place];
		const struct sift_field *field = wanted->name ? find_field(bound->tracepoint, wanted) : NULL;

		if (field)
			bound->fields[place] = *field;
		else if (wanted->name && !wanted->is_optional)
			return false;
	}
	return true;
}

struct sift_bound sift_bind(const struct sift_binding *bindings, const struct sift_attr *attr)
{
	const struct sift_tracepoint *tp = attr->tracepoint;

	for (const struct sift_binding *binding = bindings; tp && binding->system; binding++) {
		uint64_t needed = binding->sample_type | SIFT_SAMPLE_RAW;
		struct sift_bound bound = { binding, binding->tag, .tracepoint = tp };

		if ((attr->sample_type & needed) == needed && !fnmatch(binding->system, tp->system, 0) &&
		    !fnmatch(binding->name, tp->name, 0) && bind_fields(&bound))
			return bound;
	}
	return (struct sift_bound){ .tracepoint = tp };
}

SIFT_COLD const struct sift_bound *sift_binder_add(struct sift_binder *binder, const struct sift_attr *attr)
{
	if (!sift_vec_extend(&binder->by_event, attr->index + (size_t)1))
		return NULL;
	binder->by_event.at[attr->index] = sift_bind(binder->bindings, attr);
	return &binder->by_event.at[attr->index];
}
