#include "decode/profile/focus.h"

enum sift_standing sift_focus_judge(const struct sift_profile *profile, const struct sift_setting *setting)
{
	const struct sift_focus *focus = &profile->options.focus;
	const struct sift_context *context = &setting->context;
	const char *comm = sift_setting_comm(setting);

	if (setting->is_outside || !sift_id_set_has(&focus->pids, context->pid) ||
	    !sift_id_set_has(&focus->tids, context->tid) ||
	    (focus->comm && (!comm || strcmp(comm, focus->comm) != 0)))
		return SIFT_OTHER_TASK;
	if ((focus->needs_parent && !context->parent) ||
	    !sift_id_set_has(&focus->parallelism, context->parallelism))
		return SIFT_OTHER_CODE;
	return SIFT_IN_FOCUS;
}
