/* --fail-above for `diff`. Only a change that is more than noise can be past a limit. */
#pragma once

#include "decode/profile/comparison.h"
#include "export/profile/keys.h"
#include "tools/gate.h"

/* These return 0, or -1 with the session's error set. */

int sift_diff_gate_parse(struct sift_gate *gate, const struct sift_values *given);
/* Sets the session's breach to the first row that is past a limit. Fails if a side had nothing to compare, or
 * as sift_gate_require_items() and sift_gate_require_all() do. */
int sift_diff_gate_check(struct sift_gate *gate, const struct sift_comparison *comparison,
                         const struct sift_key_columns *columns, const char *const *names);
