/* What the functions on a stack say of a sleep, of a wakeup or of a sample. All zeros is ready for use. */
#pragma once

#include "offcpu/why/verdict.h"

enum sift_clue {
	/* Of a sleeper. */
	SIFT_CLUE_IO = 1 << 0,
	SIFT_CLUE_REMOTE_IO = 1 << 1, /* it may wait as for block I/O, but for something else */
	SIFT_CLUE_RECLAIM = 1 << 2,
	SIFT_CLUE_NANOSLEEP = 1 << 3,
	SIFT_CLUE_TAKES_SIGNAL = 1 << 4,
	SIFT_CLUE_FROZEN = 1 << 5,

	/* Of a waker. */
	SIFT_CLUE_ENDS_IO = 1 << 6,
	SIFT_CLUE_TIMER = 1 << 7,
	SIFT_CLUE_OWN_TIMER = 1 << 8, /* one that a task set in order to be woken */
	SIFT_CLUE_PACKET = 1 << 9,
	SIFT_CLUE_BACKLOG = 1 << 10, /* the packet came from no device's own queue */
	SIFT_CLUE_SIGNALS = 1 << 11,
	SIFT_CLUE_KILLS = 1 << 12,
	SIFT_CLUE_CONTINUES = 1 << 13,
	SIFT_CLUE_FREEZER = 1 << 14,
	SIFT_CLUE_WAKES_POLL = 1 << 15,
};

struct sift_clues {
	uint16_t bits;
	uint8_t link;        /* an enum sift_link: that of the innermost frame which has one */
	bool is_read;        /* some function of the kernel on it has a name */
	uint32_t futex_call; /* where in the C library it waits on a futex or wakes one, if that has no name;
	                        or 0 */
};

struct sift_clue_book {
	SIFT_VEC(struct sift_clues) by_path, by_symbol;
	bool saw_kernel, read_kernel; /* some stack has had its frames; some have had names */
	bool failed;                  /* memory has run out */
};

struct sift_clues sift_clues_read(struct sift_clue_book *book, struct sift_resolver *resolver,
                                  const struct sift_path *path);

/* None for NULL. */
static inline struct sift_clues sift_clues_of(struct sift_clue_book *book, struct sift_resolver *resolver,
                                              const struct sift_path *path)
{
	return path ? sift_clues_read(book, resolver, path) : (struct sift_clues){ 0 };
}

/* Whether a sleep on a futex was for a mutex, by the places in a C library without symbols that were called.
 */
bool sift_calls_are_of_mutex(struct sift_clues sleeper, struct sift_clues waker);
/* Of one function of the kernel. */
struct sift_clues sift_clues_of_function(struct sift_clue_book *book, const struct sift_symbol *symbol);
/* The first frame of a stack that is neither the kernel's nor the C library's; NULL if there is none. */
const struct sift_path *sift_program_frame(const struct sift_path *path);
void sift_clue_book_free(struct sift_clue_book *book);
