/* The file that is being written has the name that -o gives, and gets its time when it ends. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/record/recorder/recorder.h"

/* After a file was lost, the next begins no later than this. */
#define RETRY_NS (30 * SIFT_SECOND)

/* Somebody may have moved it, or begun another recording under its name. */
static bool has_its_name(const struct sift_recorder *r)
{
	struct stat ours, named;

	return r->destination.name && !fstat(r->destination.fd, &ours) && !lstat(r->series.base, &named) &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

/* For the session's error. What is written until the next file begins is dropped. */
static int give_up_file(struct sift_recorder *r)
{
	struct sift_series *series = &r->series;
	uint64_t retry_ns = sift_clock_ns(CLOCK_MONOTONIC) + RETRY_NS;

	if (r->session->err.code == SIFT_NO_MEMORY)
		return -1;
	sift_series_lose(r);
	if (has_its_name(r))
		unlink(series->base);
	sift_destination_close(&r->destination);
	r->writer.out.name = series->base;
	r->writer.out.error = EIO;
	series->is_given_up = true;
	series->due_ns = series->due_ns ? sift_min(series->due_ns, retry_ns) : retry_ns;
	return 0;
}

static int pack_archive(struct sift_recorder *r, const char *name)
{
	sift_series_archive(r, name, name);
	return 0;
}

static int give_name(struct sift_recorder *r, const char *name)
{
	if (!has_its_name(r))
		return sift_fail(&r->session->err, SIFT_IO,
		                 "%s was moved or removed while it was being written", r->series.base);
	if (rename(r->series.base, name) < 0)
		return sift_fail(&r->session->err, SIFT_IO, "cannot rename %s to %s: %s", r->series.base,
		                 name, strerror(errno));
	return 0;
}

int sift_rotation_end_file(struct sift_recorder *r)
{
	struct sift_series_name name;

	if (r->series.is_given_up)
		return 0;
	name = sift_series_name(&r->series);
	if (sift_recorder_finish(r) < 0 || give_name(r, name.text) < 0)
		return give_up_file(r);
	sift_recorder_report(r, name.text);
	return sift_series_add(r, name.text, sift_recorder_makes_archives(r) ? pack_archive : NULL);
}

static int begin_file(struct sift_recorder *r, uint64_t first_ns, uint64_t last_ns)
{
	struct sift_error *err = &r->session->err;

	sift_recorder_drop_file(r);
	sift_destination_close(&r->destination);
	sift_recorder_release_binaries(r);
	sift_series_restart(r);
	r->series.is_given_up = false;
	sift_recorder_read_time_conversion(r);
	if (sift_destination_open(&r->destination, r->session, r->series.base) < 0 ||
	    sift_recorder_describe(r) < 0 || sift_recorder_begin(r, last_ns) < 0)
		return -1;
	sift_gaps_put_partial(r, 0, last_ns);
	if (r->memos.started_ns)
		sift_memos_put_mark(r, SIFT_MEMO_STARTED, first_ns);
	sift_machine_introduce(r, first_ns);
	sift_memos_look(r);
	return sift_perf_flush(&r->writer, err) < 0 ? -1 : sift_destination_publish(&r->destination, err);
}

/* The buffers are drained in turn, so for a moment each of the two files has only some of them. */
static int switch_files(struct sift_recorder *r)
{
	uint64_t first_ns, last_ns;

	if (r->chronicle.has_lost && sift_recorder_begin_era(r) < 0)
		return -1;
	if (sift_machine_finish(r) < 0)
		return -1;
	first_ns = sift_recorder_now(r);
	sift_recorder_drain(r);
	last_ns = sift_recorder_now(r);
	sift_gaps_put_partial(r, first_ns, last_ns);
	sift_gaps_cut(r);
	if (r->memos.started_ns)
		sift_memos_put_mark(r, SIFT_MEMO_STOPPED, first_ns);
	if (sift_rotation_end_file(r) < 0 || (begin_file(r, first_ns, last_ns) < 0 && give_up_file(r) < 0))
		return -1;
	r->series.opening_size = r->writer.size;
	return 0;
}

int sift_rotation_keep_up(struct sift_recorder *r)
{
	uint64_t size = r->settings.files.switch_size;
	struct sift_series *series = &r->series;

	if (!series->is_given_up && sift_perf_check(&r->writer, &r->session->err) < 0 && give_up_file(r) < 0)
		return -1;
	series->is_asked |= size && !series->is_given_up && r->writer.size - series->opening_size >= size;
	return sift_series_is_due(series) && !series->is_complete ? switch_files(r) : 0;
}
