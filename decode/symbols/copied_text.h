/* Some programs move their text to huge pages, by mapping an anonymous copy over it. It keeps its names. */
#pragma once

#include "decode/symbols/space.h"

/* Whether the anonymous memory @copy takes the place of code that @space has from a file. */
bool sift_is_copied_text(const struct sift_space *space, struct sift_range copy, bool is_executable);

/*
 * Of a process that was running already, a recording has only the pieces of the program's mapping that were
 * too small for a huge page. This gives @range, which is code that comes next in such a list, the extent and
 * the target that the piece and the copy had together.
 */
struct sift_range sift_join_copied_text(const struct sift_space *space, struct sift_range range);
