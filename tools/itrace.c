#include "tools/itrace.h"

#include "decode/pt/config.h"
#include "decode/pt/reference.h"

int sift_itrace_choose(struct sift_session *session, struct sift_origin *origin, const char *bare,
                       const char *otherwise)
{
	const struct sift_values *given = &session->args.common.itrace;
	int engine =
		sift_option_choice("pt-engine", session->args.common.pt_engine, "fast libipt", &session->err);

	if (engine < 0)
		return -1;
	if (engine && !SIFT_HAS_LIBIPT)
		return sift_fail(&session->err, SIFT_WRONG_INPUT,
		                 "--pt-engine libipt needs libipt, and this perfsift was built without it; "
		                 "leave the option out to use perfsift's own decoder");
	origin->itrace.by_libipt = engine;
	origin->decodes_trace = !given->is_denied;
	origin->demands_itrace = given->all.len;
	sift_vec_each(letters, &given->all)
		if (sift_itrace_parse(&origin->itrace, **letters ? *letters : bare, &session->err) < 0)
			return -1;
	return given->all.len ? 0 : sift_itrace_parse(&origin->itrace, otherwise, &session->err);
}

struct sift_origin *sift_profile_origin(struct sift_session *session, const char *path)
{
	struct sift_origin *origin = sift_session_origin(session, path);

	if (!origin || sift_itrace_choose(session, origin, SIFT_ITRACE_BARE_PROFILE, SIFT_ITRACE_PROFILE) < 0)
		return NULL;
	return origin;
}

struct sift_origin *sift_tables_origin(struct sift_session *session, const char *path)
{
	struct sift_origin *origin = sift_session_origin(session, path);

	if (!origin || sift_itrace_choose(session, origin, SIFT_ITRACE_EXPORT, SIFT_ITRACE_EXPORT) < 0)
		return NULL;
	origin->itrace.wants_ipc = true;
	return origin;
}

bool sift_has_rows(const struct sift_header *header)
{
	return header->health->samples || sift_has_trace(header);
}
