#include "tools/show.h"

int sift_show_table(struct sift_session *session, struct sift_origin *origin,
                    const struct sift_analysis *analysis, const void *options)
{
	struct sift_pass pass = { origin, .err = &session->err };

	sift_pass_add(&pass, analysis, options);
	if (sift_pass_run(&pass) < 0)
		return sift_pass_close(&pass, -1);
	return sift_pass_close(&pass, sift_pass_put(&pass, sift_session_table(session, session->table)));
}
