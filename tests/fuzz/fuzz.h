/*
 * What the fuzzers share. Each defines try_input(), and may use all of the tests' rig: a failed requirement
 * is a finding, as are a sanitizer's report, a leak, and too much time or memory.
 */
#pragma once

#include "reader/base/util.h"
#include "tests/support/test.h"

void try_input(struct sift_bytes input);

/* One of @count choices. It follows from all of @input, so nearly every change draws again. */
size_t draw(struct sift_bytes input, size_t count);
#define DRAW(input, array) ((array)[draw(input, COUNT(array))])

/* Requires a result, or a failure that says why. Call it between scratch_enter() and scratch_leave(). */
void try_command(const char *line);
/* Runs one of the commands on @recording, which is perf.data. @source ends the command line. */
void try_any_command(struct sift_bytes recording, const char *source);

bool is_pipe_format(struct sift_bytes recording);

/* A mutator for formats made of words, which mostly leaves sizes and offsets true. */
size_t mutate_words(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
