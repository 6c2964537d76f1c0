/* The names that a tracepoint's print format gives to the values of a field, with __print_symbolic(). */
#pragma once

#include "reader/header/tracepoint.h"

/*
 * The name of @value in a table of @field; empty if there is none. A format may have several tables for one
 * field, and @skipped says how many to pass over.
 */
struct sift_text sift_symbolic_name(const struct sift_tracepoint *tracepoint, const char *field,
                                    unsigned skipped, uint32_t value);
