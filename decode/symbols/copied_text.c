#include "decode/symbols/copied_text.h"

#include "decode/symbols/binary.h"

/* The usual size, of which the others are multiples. */
#define HUGE_PAGE ((uint64_t)2 * SIFT_MIB)

static uint64_t page_below(uint64_t address)
{
	return address & -HUGE_PAGE;
}

static uint64_t page_above(uint64_t address)
{
	return page_below(address + HUGE_PAGE - 1);
}

static bool is_huge(struct sift_range range)
{
	return !((range.start | range.end) % HUGE_PAGE);
}

static bool is_of_kind(const struct sift_range *range, enum sift_binary_kind kind)
{
	return range && ((const struct sift_binary *)range->target)->kind == kind;
}

/*
 * No record tells of an munmap(), so a JIT may have got the place of a library that was unloaded. A program
 * is never unloaded; but for a library, the copy must be just the huge pages that its text has room for.
 */
bool sift_is_copied_text(const struct sift_space *space, struct sift_range copy, bool is_executable)
{
	const struct sift_range *first = sift_space_after(space, copy.start), *last;

	if (!is_of_kind(first, SIFT_BINARY_FILE) || first->start >= copy.end)
		return false;
	if (!is_huge(copy)) {
		last = sift_space_find(space, copy.end - 1);
		return is_executable && first->target == space->program && first->start <= copy.start &&
		       last && last->target == first->target;
	}
	if (first->target != space->program)
		return copy.start == page_above(first->start) && copy.end == page_below(first->end);
	last = sift_space_after(space, copy.end - HUGE_PAGE);
	return copy.start == page_below(sift_max(first->start, copy.start)) && last &&
	       last->target == first->target && last->start < copy.end;
}

/* A program's other segments surround its text, so no code but its own can touch a piece of that. */
struct sift_range sift_join_copied_text(const struct sift_space *space, struct sift_range range)
{
	const struct sift_range *below = sift_space_find(space, range.start - 1);

	if (below && below->target == space->program && is_of_kind(&range, SIFT_BINARY_JIT) && is_huge(range))
		return (struct sift_range){ below->start, range.end, below->bias, below->target };
	if (range.target == space->program && is_of_kind(below, SIFT_BINARY_JIT) && is_huge(*below) &&
	    range.start + range.bias >= range.start - below->start)
		range.start = below->start;
	return range;
}
