/* Walks the tree that the library made of a format, with a payload in hand. */
#include "export/script/trace/guard.h"

#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "reader/base/text.h"

struct payload {
	struct tep_event *event;
	struct sift_bytes bytes;
	bool swap;
};

static bool evaluate(const struct tep_print_arg *arg, const struct payload *payload, uint64_t *value);

static bool read_number(const struct tep_format_field *field, const struct payload *payload, uint64_t *value)
{
	if (!field || (field->size != 1 && field->size != 2 && field->size != 4 && field->size != 8) ||
	    (size_t)field->offset + field->size > payload->bytes.len)
		return false;
	*value = sift_load_uint(payload->bytes.at + field->offset, field->size, payload->swap);
	return true;
}

static bool evaluate_op(const struct tep_print_arg_op *op, const struct payload *payload, uint64_t *value)
{
	uint64_t left, right;

	if (!evaluate(op->left, payload, &left) || !evaluate(op->right, payload, &right))
		return false;
	if (!strcmp(op->op, "+"))
		*value = left + right;
	else if (!strcmp(op->op, "-"))
		*value = left - right;
	else if (!strcmp(op->op, "*"))
		*value = left * right;
	else if (!strcmp(op->op, "&"))
		*value = left & right;
	else if (!strcmp(op->op, "/") && right)
		*value = left / right;
	else if (!strcmp(op->op, "<<") && right < 64)
		*value = left << right;
	else if (!strcmp(op->op, ">>") && right < 64)
		*value = left >> right;
	else
		return false;
	return true;
}

/* Works out the simple expressions that lengths, indices and divisors are in practice. */
static bool evaluate(const struct tep_print_arg *arg, const struct payload *payload, uint64_t *value)
{
	switch (arg ? arg->type : TEP_PRINT_NULL) {
	case TEP_PRINT_ATOM:
		*value = strtoull(arg->atom.atom, NULL, 0);
		return true;
	case TEP_PRINT_FIELD:
		/* The library looks a field up only when it first prints it. */
		return read_number(tep_find_any_field(payload->event, arg->field.name), payload, value);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		if (!read_number(arg->dynarray.field, payload, value))
			return false;
		*value >>= 16;
		return true;
	case TEP_PRINT_TYPE:
		/* A cast clears bits, but none of these. */
		return evaluate(arg->typecast.item, payload, value) &&
		       (*value <= UINT8_MAX || sift_text_contains(sift_text_of(arg->typecast.type), "long"));
	case TEP_PRINT_OP:
		return evaluate_op(&arg->op, payload, value);
	default:
		return false;
	}
}

static bool is_at_most(const struct tep_print_arg *arg, const struct payload *payload, uint64_t most)
{
	uint64_t value;

	return evaluate(arg, payload, &value) && value <= most;
}

static bool is_safe(const struct tep_print_arg *arg, const struct payload *payload);

static bool is_safe_op(const struct tep_print_arg_op *op, const struct payload *payload)
{
	uint64_t divisor;

	if ((*op->op == '/' || *op->op == '%') && (!evaluate(op->right, payload, &divisor) || !divisor))
		return false;
	if (*op->op == '[' && !is_at_most(op->right, payload, SIFT_MOST_PAYLOAD / 8))
		return false;
	if (*op->op == '?' && (!op->right || op->right->type != TEP_PRINT_OP))
		return false;
	return is_safe(op->left, payload) && is_safe(op->right, payload);
}

/* The bytes to be printed must be a field's: anything else leaves the library with a null pointer. */
static bool is_array(const struct tep_print_arg *arg, const struct payload *payload)
{
	return arg && (arg->type == TEP_PRINT_FIELD || arg->type == TEP_PRINT_DYNAMIC_ARRAY) &&
	       is_safe(arg, payload);
}

static bool is_safe(const struct tep_print_arg *arg, const struct payload *payload)
{
	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
		return true;
	case TEP_PRINT_FIELD:
		return tep_find_any_field(payload->event, arg->field.name);
	case TEP_PRINT_STRING:
		return tep_find_any_field(payload->event, arg->string.string);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return tep_find_any_field(payload->event, arg->bitmask.bitmask);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return arg->dynarray.field;
	case TEP_PRINT_FLAGS:
		return is_safe(arg->flags.field, payload);
	case TEP_PRINT_SYMBOL:
		return is_safe(arg->symbol.field, payload);
	case TEP_PRINT_TYPE:
		return is_safe(arg->typecast.item, payload);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_array(arg->hex.field, payload) &&
		       is_at_most(arg->hex.size, payload, SIFT_MOST_PAYLOAD);
	case TEP_PRINT_INT_ARRAY:
		return is_array(arg->int_array.field, payload) &&
		       is_at_most(arg->int_array.count, payload, SIFT_MOST_PAYLOAD / 8) &&
		       is_at_most(arg->int_array.el_size, payload, 8);
	case TEP_PRINT_OP:
		return is_safe_op(&arg->op, payload);
	default:
		return false;
	}
}

bool sift_guard_payload(struct tep_event *event, struct sift_bytes bytes, bool swap)
{
	const struct payload payload = { event, bytes, swap };
	/* A width that comes from the payload could be anything. Such a conversion is a format of its own. */
	bool has_width = strchr(event->print_fmt.format, '*') && !strstr(event->print_fmt.format, ".*");

	if (has_width && !is_at_most(event->print_fmt.args, &payload, SIFT_MOST_PAYLOAD))
		return false;
	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		if (!is_safe(arg, &payload))
			return false;
	return true;
}
