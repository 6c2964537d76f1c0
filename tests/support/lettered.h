/*
 * Scenes whose stacks are spelt as letters. The kernel has a function for each of a to z, which
 * `--kallsyms letters` names. "abc" means that a called b, which called c.
 */
#pragma once

#include "tests/gen/writer.h"

#define LETTERS "--kallsyms letters"

uint64_t letter_address(char letter);
/* Writes the file `letters`, and the kernel's mapping. */
void write_lettered_kernel(struct writer *w);
/* Its call chain lasts until the end of the test. */
struct sample lettered_sample(const char *stack, uint64_t period);
