#include "tools/record/archive/archive.h"

#include <errno.h>
#include <unistd.h>

#include "tools/record/archive/gather.h"
#include "tools/record/archive/keeping.h"

#define MOST_NAMED 8

/* It is as private as a recording, since kallsyms gives away where the kernel is. */
static int open_output(struct sift_session *session, const char *path)
{
	if (sift_session_is_stdout(session, path))
		return isatty(session->io->out)
		               ? sift_fail(&session->err, SIFT_USAGE,
		                           "an archive is no text for a terminal; give -o FILE")
		               : 0;
	/* One that we may not read can be an archive too. */
	session->file.keeps_old = sift_is_archive(path) || (access(path, R_OK) < 0 && errno == EACCES);
	return sift_session_open_file(session, path, sift_output_open_private);
}

static void warn_of_missing(struct sift_session *session, const struct sift_gathering *gathering)
{
	size_t count = gathering->missing.len;
	struct sift_error names = { 0 };

	if (!count)
		return;
	for (size_t i = 0; i < sift_min(count, MOST_NAMED); i++)
		sift_error_append(&names, "%s%.100s", i ? ", " : "", gathering->missing.at[i]->dso.name);
	if (count > MOST_NAMED)
		sift_error_append(&names, " and %zu more", count - MOST_NAMED);
	sift_warn(&session->console, "not found, and so not in the archive: %s; %s", names.text,
	          gathering->is_same_host
	                  ? "`archive --symbol-path` takes them from elsewhere"
	                  : "this is not the machine that recorded, so give --symbol-path and --kallsyms");
}

/* Lets the search draw on an archive that is to be replaced. Returns 1 if it is of this recording, 0 if not,
 * or -1 when out of memory. */
static int adopt_earlier(struct sift_session *session, struct sift_gathering *gathering)
{
	struct sift_error err;
	int match;

	session->file.keeps_old &= sift_output_is_stored(&session->file);
	if (!session->file.keeps_old)
		return 0;
	match = sift_archives_add(&gathering->inventory->resolver.finder.archives, session->file.target,
	                          SIFT_MATCH_PRESUMED, &err);
	return match < 0 && err.code == SIFT_NO_MEMORY ? -1 : match >= SIFT_MATCH_PRESUMED;
}

static int keep_earlier(struct sift_session *session)
{
	struct sift_archive_path aside;

	if (sift_archive_set_aside(session->file.target, &aside, &session->err) < 0)
		return -1;
	sift_warn(&session->console,
	          "the earlier %s is of another recording, or cannot be read in full; it is now %s",
	          session->file.name, aside.text);
	return 0;
}

static void tell(struct sift_session *session, const char *input, const struct sift_bundle *bundle,
                 const char *path)
{
	struct sift_error advice = { 0 };

	if (path && !strcmp(path, sift_archive_path_of(input).text))
		sift_error_append(&advice, "keep %s beside the recording", path);
	else
		sift_error_append(&advice, "to use it, add --symbol-path %s", path ? path : "ARCHIVE");
	sift_note(&session->console, "packed %zu file%s in %.1f MB; %s", bundle->members.len,
	          sift_plural(bundle->members.len), bundle->written / 1e6, advice.text);
}

static int pack(struct sift_session *session, struct sift_recording *recording,
                struct sift_gathering *gathering)
{
	const char *path = session->file.name;
	struct sift_writer out =
		sift_writer_to(path ? session->file.fd : session->io->out, path ? path : "standard output");
	int is_adopted = adopt_earlier(session, gathering), rc;

	if (is_adopted < 0 || !sift_gather(gathering))
		return sift_no_memory(&session->err);
	rc = sift_bundle_write(&gathering->bundle, recording, &out, &session->err);
	sift_writer_free(&out);
	if (!rc && session->file.keeps_old && (!is_adopted || gathering->leaves_behind))
		rc = keep_earlier(session);
	if (rc < 0 || sift_output_commit(&session->file, &session->err) < 0)
		return -1;
	warn_of_missing(session, gathering);
	if (!session->args.common.quiet)
		tell(session, recording->input.name, &gathering->bundle, path);
	return 0;
}

int sift_archive_make(struct sift_session *session, const struct sift_archive_request *request)
{
	struct sift_archive_path usual =
		sift_archive_path_of(strcmp(request->recording, "-") ? request->recording : "perf.data");
	struct sift_gathering gathering = { NULL, request->containers, request->held,
		                            .only_kernel = request->only_kernel };
	struct sift_origin *origin;
	int rc = -1;

	if (open_output(session, request->output ? request->output : usual.text) == 0 &&
	    (origin = sift_session_origin(session, request->recording)) &&
	    sift_origin_open(origin, &session->err) == 0 &&
	    (gathering.inventory = sift_inventory_take(origin->recording, &origin->symbols, &session->err)))
		rc = pack(session, origin->recording, &gathering);
	sift_gathering_free(&gathering);
	sift_output_discard(&session->file);
	return rc;
}
