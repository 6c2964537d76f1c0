/* Traces of fixtures/tower, a program that is built for two processors. Alpha runs it. */
#pragma once

#include "tests/gen/writer.h"

#define TOWER_START 0x400000

/* Starts perf.data on a machine of @arch. Add any other events and features, and then call tower_map(). */
struct writer *tower_scene(const char *arch, const struct event *event);
/* Maps the binary at @path into alpha. */
void tower_map(struct writer *w, const char *path);
/* The absolute path of the binary for @arch. */
const char *tower_path(const char *arch);
/* Where @function starts in it, by its symbol table. */
uint64_t tower_address(const char *arch, const char *function);
