#include "export/lib/handles.h"

/* A copy in which each text ends with a NUL, and nothing borrows from a buffer that reading may move. */
static struct sift_value copy_of(struct sift_value value, struct sift_tree *tree)
{
	size_t begin = sift_tree_begin(tree);

	switch (value.kind) {
	case SIFT_TEXT:
	case SIFT_BLOB:
		value.text =
			sift_tree_keep(tree, (struct sift_text){ value.len ? value.text : "", value.len });
		return value;
	case SIFT_LIST:
		for (uint32_t i = 0; i < value.len; i++)
			sift_tree_add(tree, NULL, copy_of(value.items[i], tree));
		return sift_tree_list(tree, begin);
	case SIFT_OBJECT:
		for (uint32_t i = 0; i < value.len; i++)
			sift_tree_add(tree, value.members[i].name, copy_of(value.members[i].value, tree));
		return sift_tree_object(tree, begin);
	default:
		return value;
	}
}

const struct perfsift_value *sift_lib_publish(struct sift_value value, struct sift_tree *tree,
                                              struct perfsift_error *error)
{
	struct perfsift_value *published = tree->failed ? NULL : sift_arena_new(&tree->arena, *published);

	if (published)
		published->inner = copy_of(value, tree);
	if (published && !tree->failed)
		return published;
	/* The caller may try again. */
	tree->failed = false;
	return sift_lib_no_memory(error);
}

static bool is(const struct perfsift_value *value, enum sift_kind kind)
{
	return value && value->inner.kind == kind;
}

static bool is_unsigned(const struct perfsift_value *value)
{
	return is(value, SIFT_BOOL) || is(value, SIFT_UINT) || is(value, SIFT_HEX);
}

/* The public numbers are fixed for ever, and ours are not. */
enum perfsift_kind_of_value perfsift_value_kind(const struct perfsift_value *value)
{
	static const enum perfsift_kind_of_value kinds[] = {
		[SIFT_NULL] = PERFSIFT_VALUE_NULL, [SIFT_BOOL] = PERFSIFT_VALUE_BOOL,
		[SIFT_INT] = PERFSIFT_VALUE_INT,   [SIFT_UINT] = PERFSIFT_VALUE_UINT,
		[SIFT_HEX] = PERFSIFT_VALUE_HEX,   [SIFT_REAL] = PERFSIFT_VALUE_REAL,
		[SIFT_TEXT] = PERFSIFT_VALUE_TEXT, [SIFT_BLOB] = PERFSIFT_VALUE_BLOB,
		[SIFT_LIST] = PERFSIFT_VALUE_LIST, [SIFT_OBJECT] = PERFSIFT_VALUE_OBJECT,
	};

	return value ? kinds[value->inner.kind] : PERFSIFT_VALUE_NULL;
}

bool perfsift_value_int(const struct perfsift_value *value, int64_t *number)
{
	if (!is(value, SIFT_INT) && !(is_unsigned(value) && value->inner.u <= INT64_MAX))
		return false;
	*number = value->inner.i;
	return true;
}

bool perfsift_value_uint(const struct perfsift_value *value, uint64_t *number)
{
	if (!is_unsigned(value) && !(is(value, SIFT_INT) && value->inner.i >= 0))
		return false;
	*number = value->inner.u;
	return true;
}

bool perfsift_value_real(const struct perfsift_value *value, double *number)
{
	if (!is(value, SIFT_REAL))
		return false;
	*number = value->inner.real;
	return true;
}

const char *perfsift_value_text(const struct perfsift_value *value)
{
	return is(value, SIFT_TEXT) ? value->inner.text : NULL;
}

const void *perfsift_value_blob(const struct perfsift_value *value)
{
	return is(value, SIFT_BLOB) ? value->inner.blob : NULL;
}

size_t perfsift_value_length(const struct perfsift_value *value)
{
	return value ? value->inner.len : 0;
}

const struct perfsift_value *perfsift_value_item(const struct perfsift_value *value, size_t index)
{
	if ((!is(value, SIFT_LIST) && !is(value, SIFT_OBJECT)) || index >= value->inner.len)
		return NULL;
	return (const struct perfsift_value *)(is(value, SIFT_LIST) ? &value->inner.items[index]
	                                                            : &value->inner.members[index].value);
}

const char *perfsift_value_key(const struct perfsift_value *value, size_t index)
{
	return is(value, SIFT_OBJECT) && index < value->inner.len ? value->inner.members[index].name : NULL;
}

const struct perfsift_value *perfsift_value_member(const struct perfsift_value *value, const char *key)
{
	const char *each;

	for (size_t i = 0; (each = perfsift_value_key(value, i)); i++)
		if (!strcmp(each, key))
			return perfsift_value_item(value, i);
	return NULL;
}
