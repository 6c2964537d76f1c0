/* The text of --dump-on, a condition to a line. */
#include "tests/fuzz/fuzz.h"
#include "tools/record/offcpu/conditions.h"

void try_input(struct sift_bytes input)
{
	char *lines = keep(strndup((const char *)input.at, input.len));
	struct sift_conditions conditions = { 0 };
	struct sift_values texts = { 0 };
	struct sift_error err = { 0 };

	while (lines) {
		const char *line = strsep(&lines, "\n");

		require(sift_vec_push(&texts.all, line), "no memory");
	}
	if (sift_conditions_parse(&conditions, &texts, &err) < 0)
		require(*err.text, "a failure must say why");
	sift_vec_each(condition, &conditions.all)
		require(condition->threshold_ns && condition->kind < SIFT_STALL_KINDS &&
		                condition->first_limit + condition->limit_count <= conditions.limits.len,
		        "a wrong condition");
	sift_conditions_free(&conditions);
	sift_vec_free(&texts.all);
}
