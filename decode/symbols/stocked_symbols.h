/*
 * Tables of symbols that are made once for all who share a stock. Each resolver gets a copy, since it writes
 * to them. Calls give false when out of memory.
 */
#pragma once

#include "decode/symbols/finder.h"
#include "decode/symbols/kallsyms.h"

/* Once its files have been found: fills in the binary's `table`; and for a user's, `stubs` and `go` too. Only
 * that needs a @demangler. */
bool sift_symbols_load_once(struct sift_finder *finder, struct sift_binary *binary,
                            struct sift_demangler *demangler);
/* As sift_kallsyms_parse(). Contents that are not empty must have an owner. */
bool sift_kallsyms_parse_once(struct sift_finder *finder, struct sift_kallsyms *kallsyms,
                              const char *anchor_name);
/* Call it before those tables are freed. It may empty them, to use their memory for the next copies. */
void sift_symbols_give_back(struct sift_finder *finder);
