#include "decode/pass/pass.h"

static int require_tracepoints(const struct sift_binding *bindings, const struct sift_header *header,
                               struct sift_error *err)
{
	sift_vec_each(attr, &header->attrs)
		if (sift_bind(bindings, *attr).binding)
			return 0;
	sift_error_set(err, SIFT_WRONG_INPUT, "no usable %s:%s events in %s (it holds ", bindings->system,
	               bindings->name, header->name);
	sift_header_list_events(header, err);
	sift_error_append(err, "); record with `perfsift record");
	for (const struct sift_binding *binding = bindings; binding->system; binding++)
		sift_error_append(err, " -e %s:%s", binding->system, binding->name);
	sift_error_append(err, "`");
	return -1;
}

int sift_analysis_require(const struct sift_analysis *analysis, const struct sift_header *header,
                          struct sift_error *err)
{
	for (const struct sift_analysis *const *needed = analysis->needs; needed && *needed; needed++)
		if (sift_analysis_require(*needed, header, err) < 0)
			return -1;
	if (analysis->tracepoints && require_tracepoints(analysis->tracepoints, header, err) < 0)
		return -1;
	return analysis->require ? analysis->require(header, err) : 0;
}

bool sift_analysis_has_table(const struct sift_analysis *analysis, const struct sift_table *table)
{
	for (const struct sift_table *const *each = analysis->tables; each && *each; each++)
		if (*each == table)
			return true;
	return false;
}
