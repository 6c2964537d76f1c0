/* What to do about a profile's missing names and broken stacks, said once the results are out. */
#pragma once

#include "decode/stack.h"
#include "tools/console.h"

void sift_advise_on_symbols(struct sift_console *console, const struct sift_sampler *sampler);
void sift_advise_on_stacks(struct sift_console *console, const struct sift_stack *stack);
