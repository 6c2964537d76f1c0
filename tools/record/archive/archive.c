#include "tools/record/archive/archive.h"

#include <stdio.h>
#include <unistd.h>

#include "tools/record/archive/gather.h"

#define MOST_NAMED 8

/* It is as private as a recording, since kallsyms gives away where the kernel is. */
static int open_output(struct sift_session *session, const char *path)
{
	if (sift_session_is_stdout(session, path))
		return isatty(session->io->out)
		               ? sift_fail(&session->err, SIFT_USAGE,
		                           "an archive is no text for a terminal; give -o FILE")
		               : 0;
	if (session->io->unfinished)
		*session->io->unfinished = session->file.temp;
	return sift_output_open_private(&session->file, path, &session->err);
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
	          gathering->is_at_home
	                  ? "`archive --symbol-path` takes them from elsewhere"
	                  : "this is not the machine that recorded, so give --symbol-path and --kallsyms");
}

static int pack(struct sift_session *session, struct sift_gathering *gathering, const char *path)
{
	bool is_named = session->file.name;
	struct sift_writer out = sift_writer_to(is_named ? session->file.fd : session->io->out,
	                                        is_named ? path : "standard output");
	const struct sift_bundle *bundle = gathering->bundle;
	int rc;

	if (!sift_gather(gathering))
		return sift_no_memory(&session->err);
	rc = sift_bundle_write(gathering->bundle, &session->recording->header, &out, &session->err);
	sift_writer_free(&out);
	if (rc < 0 || sift_output_commit(&session->file, &session->err) < 0)
		return -1;
	warn_of_missing(session, gathering);
	if (!sift_arg(&session->args, "quiet"))
		sift_note(&session->console,
		          "packed %zu file%s in %.1f MB; on another machine, add --symbol-path %s",
		          bundle->members.len, sift_plural(bundle->members.len), bundle->written / 1e6,
		          is_named ? path : "ARCHIVE");
	return 0;
}

static int make(struct sift_session *session, const struct sift_archive_request *request, const char *path)
{
	struct sift_symbol_options symbols = request->symbols;
	struct sift_bundle bundle = { 0 };
	struct sift_gathering gathering = { .containers = request->containers, .bundle = &bundle };
	int rc;

	if (open_output(session, path) < 0 || sift_session_open(session, request->recording, false) < 0)
		return -1;
	symbols.recording_folder = session->recording->input.folder;
	gathering.inventory = sift_inventory_take(session->recording, &symbols, &session->err);
	rc = gathering.inventory ? pack(session, &gathering, path) : -1;
	sift_bundle_free(&bundle);
	sift_gathering_free(&gathering);
	sift_inventory_free(gathering.inventory);
	return rc;
}

int sift_archive_make(struct sift_session *session, const struct sift_archive_request *request)
{
	const char *recording = strcmp(request->recording, "-") ? request->recording : "perf.data";
	int len = strlen(recording), rc;
	char path[PATH_MAX + sizeof SIFT_ARCHIVE_SUFFIX];

	while (len > 1 && recording[len - 1] == '/')
		len--;
	snprintf(path, sizeof path, "%.*s" SIFT_ARCHIVE_SUFFIX, len, recording);
	rc = make(session, request, request->output ? request->output : path);
	sift_output_discard(&session->file);
	return rc;
}
