#include "tools/banner.h"

#include <sys/stat.h>

#include "export/script/banner.h"

int sift_session_put_banner(struct sift_session *session, const struct sift_recording *recording,
                            struct sift_writer *w)
{
	const struct sift_part *part = recording->input.parts.at;
	const char *path = session->args.common.input;
	struct sift_page page = { .out = w, .is_terminal = session->out_is_terminal };
	struct stat st;

	if ((path && !strcmp(path, "-") ? fstat(session->io->in, &st) : stat(part->path, &st)) < 0 ||
	    !S_ISREG(st.st_mode))
		st.st_mtime = 0;
	return sift_banner_put(&page, &recording->header, part, st.st_mtime, &session->err);
}
