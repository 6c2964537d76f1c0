/* Shorthand for the tests of address spaces and symbols. Samples are of the scene's event number 0. */
#pragma once

#include "tests/support/test.h"

#define KERNEL_START UINT64_C(0xffffffff81000000)

void sample_at(struct writer *w, uint64_t time, uint32_t pid, uint64_t ip);
void map_at(struct writer *w, uint64_t time, uint32_t pid, uint64_t start, uint64_t len, const char *path);
/* Maps 16 MB at @start, and says that _text is at @text. */
void map_kernel(struct writer *w, uint64_t start, uint64_t text);
/* Lists the build id @hex for @path. Call it once, before any record. */
void list_build_id(struct writer *w, const char *path, const char *hex);

/* Runs a shell command that must succeed. Returns its output. */
const char *shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A column of `script` for all samples, without quotes and separated by spaces. */
const char *script_column(const char *name, const char *options);
/* What `script` warns of. */
const char *script_warning(const char *options);
/* Each allocation fails in turn, and `script` either says so or gives its usual result. */
void script_short_of_memory(const char *options);
