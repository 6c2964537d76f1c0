#include "tools/caveats.h"

#include "export/formats/unicode.h"
#include "tools/warnings.h"

void sift_caveats_begin(struct sift_session *session, bool names_filters)
{
	struct sift_writer *lines = &session->caveats;

	session->console.transcript = lines;
	sift_vec_each(arg, &session->args.given) {
		if (!names_filters || !(sift_option_is_among(arg->option, sift_filter_options) ||
		                        sift_option_is_among(arg->option, sift_wait_options)))
			continue;
		sift_putf(lines, "%s --%s ", lines->len ? "" : "Filtered by", arg->option->name);
		sift_put_printable(lines, sift_text_of(arg->value));
	}
}

int sift_caveats_complete(struct sift_session *session)
{
	struct sift_console silent = { .fd = -1, .transcript = &session->caveats };

	sift_vec_each(origin, &session->origins) {
		const struct sift_recording *recording = sift_origin_best_reading(*origin);

		if (recording)
			sift_warn_of_recording(&silent, &recording->header, &(*origin)->filter);
	}
	session->console.transcript = NULL;
	return sift_writer_check(&session->caveats, &session->err);
}
