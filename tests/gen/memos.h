/* The memos of perfsift's recorder, as doc/contributing/formats.md lays them out. */
#pragma once

#include "tests/gen/writer.h"

enum {
	MEMO_STARTED = 1,
	MEMO_ALIVE,
	MEMO_STOPPED,
	MEMO_ASLEEP,
	MEMO_WAITING,
	MEMO_RESUMED,
	MEMO_SUM,
	MEMO_TOTALS,
	MEMO_DEVICE,
	MEMO_COMMAND,
	MEMO_STEAL,
	MEMO_THROTTLE_WATCH,
	MEMO_THROTTLE,
	MEMO_RINGS,
	MEMO_TRIGGER
};

enum {
	MEMO_OF_MACHINE = 1,
	MEMO_FOLLOWED = 2,
	MEMO_FINAL = 4,
	MEMO_ON = 8,
	MEMO_IN_CALL = 16
};

struct memo {
	uint16_t kind;
	uint32_t flags;
	uint64_t moment_ns;
	char state;
	uint64_t number, longest_ns, sp, pc;
	const uint64_t *chain, *pairs;
	size_t depth, pair_count;
	uint64_t cgroup;
	const char *name; /* of a device, or a condition */
	const char *comm; /* of the thread that met that */
};

/* A memo has no CPU, whatever @at says. */
void write_memo(struct writer *w, struct origin at, const struct memo *memo);
void write_mark(struct writer *w, uint16_t kind, uint32_t flags, uint64_t time);
