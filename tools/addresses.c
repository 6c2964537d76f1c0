#include "tools/addresses.h"

/* Nothing is mapped below the usual mmap_min_addr. Smaller numbers in hex are offsets and flags. */
#define LEAST_ADDRESS 0x10000

// NOLINTNEXTLINE(misc-no-recursion): cells nest only a few levels deep
static bool has_address(struct sift_value value)
{
	if (value.kind != SIFT_LIST && value.kind != SIFT_OBJECT)
		return value.kind == SIFT_HEX && value.u >= LEAST_ADDRESS;
	for (size_t i = 0; i < value.len; i++)
		if (has_address(value.kind == SIFT_LIST ? value.items[i] : value.members[i].value))
			return true;
	return false;
}

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_address_watch *watch = sift_container(sink, struct sift_address_watch, sink);
	enum sift_audience *audience = &watch->permissions->audience;

	for (size_t i = 0; *audience == SIFT_FOR_ANYONE && i < sink->table->width; i++)
		if ((watch->shows_hidden || sink->table->columns[i].look != SIFT_LOOK_HIDDEN) &&
		    has_address(cells[i]))
			*audience = SIFT_FOR_READERS;
	return watch->next->put(watch->next, cells, err);
}

struct sift_sink *sift_address_watch_begin(struct sift_address_watch *watch)
{
	watch->sink = (struct sift_sink){ watch->next->table, .put = put_row };
	return &watch->sink;
}
