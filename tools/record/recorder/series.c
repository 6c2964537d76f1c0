#include "tools/record/recorder/series.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "tools/record/recorder/recorder.h"

/* Each may hold a copy of all rings. */
#define MOST_WRITERS 2
#define NAME_STEP_NS (10 * SIFT_MS)

int sift_series_prepare(struct sift_recorder *r)
{
	const struct sift_destination *destination = &r->destination;
	struct stat st;

	if (!r->settings.files.is_series)
		return 0;
	if (destination->is_stream)
		return sift_fail(&r->session->err, SIFT_USAGE,
		                 "--switch-output and --dump-on make many files, which cannot go to %s; give "
		                 "-o a name",
		                 destination->name);
	/* A link stays, and the files go where it leads. */
	snprintf(r->series.base, sizeof r->series.base, "%s",
	         !lstat(destination->name, &st) && S_ISLNK(st.st_mode) ? destination->file.target
	                                                               : destination->name);
	if (strlen(basename(r->series.base)) + strlen(".2000010100000000" SIFT_ARCHIVE_SUFFIX) > NAME_MAX)
		return sift_fail(&r->session->err, SIFT_USAGE,
		                 "the name %s leaves no room for a time; give -o a shorter one",
		                 r->series.base);
	/* If it were ignored, as it may be by inheritance, the writers' statuses would be lost. */
	signal(SIGCHLD, SIG_DFL);
	return 0;
}

struct sift_series_name sift_series_name(struct sift_series *series)
{
	uint64_t ns = sift_clock_ns(CLOCK_REALTIME);
	struct sift_series_name name;
	struct stat st;

	/* The last file may have yet to appear. */
	if (ns + SIFT_SECOND > series->named_ns)
		ns = sift_max(ns, series->named_ns + NAME_STEP_NS);
	do {
		char date[16] = "";
		struct tm local;

		if (localtime_r(&(time_t){ (time_t)(ns / SIFT_SECOND) }, &local))
			strftime(date, sizeof date, "%Y%m%d%H%M%S", &local);
		snprintf(name.text, sizeof name.text, "%s.%s%02u", series->base, date,
		         (unsigned)(ns % SIFT_SECOND / NAME_STEP_NS));
		series->named_ns = ns;
		ns += NAME_STEP_NS;
	} while (!lstat(name.text, &st) || !lstat(sift_archive_path_of(name.text).text, &st));
	return name;
}

static void warn_of_loss(struct sift_session *session)
{
	sift_warn(&session->console, "a dump is lost, but recording goes on: %s", session->err.text);
	session->err = (struct sift_error){ 0 };
}

void sift_series_lose(struct sift_recorder *r)
{
	warn_of_loss(r->session);
	r->series.lost++;
}

void sift_series_claim(struct sift_recorder *r)
{
	fstat(r->destination.fd, &r->series.adding->data);
}

void sift_series_archive(struct sift_recorder *r, const char *path, const char *name)
{
	struct sift_archive_path archive = sift_archive_path_of(name);
	struct sift_session *session = r->session;
	bool was_quiet = session->args.common.quiet;

	session->args.common.quiet = true;
	if (sift_recorder_archive(r, path, archive.text) < 0)
		sift_warn(&session->console, "%s has no archive: %s", name, session->err.text);
	else
		lstat(archive.text, &r->series.adding->archive);
	session->args.common.quiet = was_quiet;
}

/* Its signals stay blocked, so an order that reaches the whole process group does not cut it short. */
_Noreturn static void be_writer(struct sift_recorder *r, const char *name,
                                int (*complete)(struct sift_recorder *r, const char *name))
{
	r->run.orders->obey = NULL;
	if (!complete(r, name))
		_exit(0);
	warn_of_loss(r->session);
	_exit(1);
}

static bool is_ours(const char *path, const struct stat *ours)
{
	struct stat st;

	return !lstat(path, &st) && st.st_dev == ours->st_dev && st.st_ino == ours->st_ino &&
	       st.st_size == ours->st_size && !sift_is_later(st.st_mtim, ours->st_mtim);
}

static void remove_if_ours(const char *path, const struct stat *ours)
{
	if (is_ours(path, ours))
		unlink(path);
}

static void forget(struct sift_series *series, size_t index)
{
	struct sift_series_file *file = &series->files.at[index];

	sift_free(file->name);
	memmove(file, file + 1, (--series->files.len - index) * sizeof *file);
}

/* Whoever watches the folder may have taken the file away already, so @is_made says more than a look. */
static void take_in(struct sift_recorder *r, size_t index, bool is_made)
{
	uint64_t most_size = r->settings.files.most_size;
	struct sift_series *series = &r->series;
	struct sift_series_file *file = &series->files.at[index];

	file->marks = *file->shared;
	munmap(file->shared, sizeof *file->shared);
	file->shared = NULL;
	if (is_made || is_ours(file->name, &file->marks.data)) {
		series->made++;
		series->is_complete |= most_size && (uint64_t)file->marks.data.st_size >= most_size;
		return;
	}
	series->lost++;
	remove_if_ours(sift_archive_path_of(file->name).text, &file->marks.archive);
	forget(series, index);
}

static void remove_oldest(struct sift_recorder *r)
{
	uint64_t most = r->settings.files.most_files;
	struct sift_series *series = &r->series;

	while (series->files.len - series->writers > most && !series->files.at->writer) {
		const struct sift_series_file *file = series->files.at;

		if (most) {
			remove_if_ours(file->name, &file->marks.data);
			remove_if_ours(sift_archive_path_of(file->name).text, &file->marks.archive);
		}
		forget(series, 0);
	}
}

int sift_series_add(struct sift_recorder *r, const char *name,
                    int (*complete)(struct sift_recorder *r, const char *name))
{
	struct sift_series *series = &r->series;
	struct sift_series_file file = { .name = sift_alloc(strlen(name) + 1, 1) };

	if (!file.name || !sift_vec_reserve(&series->files, series->files.len + 1) ||
	    (file.shared = mmap(NULL, sizeof *file.shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
	                        -1, 0)) == MAP_FAILED) {
		sift_free(file.name);
		return sift_no_memory(&r->session->err);
	}
	memcpy(file.name, name, strlen(name) + 1);
	series->adding = file.shared;
	if (r->destination.name)
		sift_series_claim(r);
	if (complete && !(file.writer = fork()))
		be_writer(r, name, complete);
	if (file.writer < 0) {
		sift_warn(&r->session->console, "cannot start the process that completes %s: %s", name,
		          strerror(errno));
		file.writer = 0;
	}
	series->adding = NULL;
	series->files.at[series->files.len++] = file;
	if (file.writer)
		series->writers++;
	else
		take_in(r, series->files.len - 1, !complete);
	remove_oldest(r);
	return 0;
}

void sift_series_collect(struct sift_recorder *r, bool waits)
{
	struct sift_series *series = &r->series;

	for (size_t i = series->files.len; series->writers && i--;) {
		struct sift_series_file *file = &series->files.at[i];
		int status = 0;

		if (!file->writer || !waitpid(file->writer, &status, waits ? 0 : WNOHANG))
			continue;
		file->writer = 0;
		series->writers--;
		if (WIFSIGNALED(status))
			sift_warn(&r->session->console, "the process that was to complete %s was killed: %s",
			          file->name, strsignal(WTERMSIG(status)));
		take_in(r, i, !status);
	}
	remove_oldest(r);
}

bool sift_series_has_room(const struct sift_series *series)
{
	return series->writers < MOST_WRITERS;
}

bool sift_series_is_due(const struct sift_series *series)
{
	return sift_series_has_room(series) &&
	       (series->is_asked || (series->due_ns && sift_clock_ns(CLOCK_MONOTONIC) >= series->due_ns));
}

void sift_series_restart(struct sift_recorder *r)
{
	uint64_t period_ns = r->settings.files.switch_ns;

	r->series.is_asked = false;
	r->series.due_ns = period_ns ? sift_clock_ns(CLOCK_MONOTONIC) + period_ns : 0;
}

void sift_series_report(struct sift_recorder *r)
{
	const struct sift_series *series = &r->series;
	uint64_t stalls = sift_triggers_passed_over(&r->flight.triggers);
	struct sift_error line = { 0 };

	if (r->session->args.common.quiet)
		return;
	sift_error_append(&line, "made %" PRIu64 " dump%s", series->made, sift_plural(series->made));
	if (r->settings.files.most_files && series->made > r->settings.files.most_files)
		sift_error_append(&line, ", and kept the last %zu", series->files.len);
	if (series->lost)
		sift_error_append(&line, "; lost %" PRIu64, series->lost);
	if (stalls)
		sift_error_append(&line, "; %" PRIu64 " more stall%s had no dump of %s own", stalls,
		                  sift_plural(stalls), stalls == 1 ? "its" : "their");
	sift_note(&r->session->console, "%s", line.text);
}

void sift_series_free(struct sift_series *series)
{
	sift_vec_each(file, &series->files)
		sift_free(file->name);
	sift_vec_free(&series->files);
}
