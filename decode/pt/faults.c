#include "decode/pt/faults.h"

struct sift_fault_words sift_fault_words(enum sift_pt_fault fault)
{
	static const struct sift_fault_words words[] = {
		[SIFT_PT_BAD_PACKET] = { "bad_packet", "Bad packet" },
		[SIFT_PT_NO_CODE] = { "no_code", "Failed to get instruction" },
		[SIFT_PT_MISMATCH] = { "mismatch", "Trace doesn't match instruction" },
		[SIFT_PT_OVERFLOW] = { "overflow", "Overflow packet" },
		[SIFT_PT_LOST] = { "lost_trace", "Lost trace data" },
		[SIFT_PT_ENDLESS_LOOP] = { "endless_loop", "Never-ending loop" },
	};

	return words[fault];
}
