#include "decode/pass/origin.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define LONGEST_WARNING 2048

static struct sift_recording *open_again(struct sift_origin *origin, bool single_pass, struct sift_error *err)
{
	struct sift_open_options options = origin->open;

	if (origin->recording && origin->recording->input.copy_fd)
		origin->copy_fd = sift_input_take_copy(&origin->recording->input);
	if (origin->copy_fd)
		options.copy_fd = origin->copy_fd;
	options.single_pass = single_pass && !origin->is_disordered;
	if (origin->recording)
		options.streaming = SIFT_STREAM_WHOLE;
	options.threaded = origin->jobs > 1;
	options.wants_first_cgroups |= origin->filter.cgroups.len > 0;
	return sift_recording_open(&options, err);
}

static int open_first(struct sift_origin *origin, bool single_pass, struct sift_error *err)
{
	if (origin->recording)
		return 0;
	origin->recording = open_again(origin, single_pass, err);
	if (!origin->recording || sift_filter_resolve(&origin->filter, &origin->recording->header, err) < 0)
		return -1;
	return sift_periods_resolve(&origin->periods, &origin->filter, &origin->recording->header, err);
}

int sift_origin_open(struct sift_origin *origin, struct sift_error *err)
{
	return open_first(origin, false, err);
}

struct sift_recording *sift_origin_take(struct sift_origin *origin, bool single_pass, struct sift_error *err)
{
	if (origin->is_taken)
		return open_again(origin, single_pass, err);
	if (open_first(origin, single_pass, err) < 0)
		return NULL;
	origin->is_taken = true;
	return origin->recording;
}

void sift_origin_give_back(struct sift_origin *origin, struct sift_recording *recording)
{
	sift_recording_halt(recording);
	sift_workers_stop(&recording->worker);
	if (recording->ended && !origin->recording->ended && !origin->whole)
		origin->whole = recording;
	if (recording == origin->recording || recording == origin->whole)
		sift_recording_release(recording);
	else
		sift_recording_close(recording);
}

void sift_origin_discard(struct sift_origin *origin, struct sift_recording *recording)
{
	origin->is_disordered = true;
	if (recording == origin->recording) {
		origin->recording = NULL;
		origin->is_taken = false;
	}
	sift_recording_close(recording);
}

void sift_origin_close(struct sift_origin *origin)
{
	sift_recording_close(origin->whole);
	sift_recording_close(origin->recording);
	if (origin->copy_fd)
		close(origin->copy_fd);
	sift_intern_free(&origin->warnings);
}

/* Short of memory, it errs on the side of saying it again. */
static bool has_said(struct sift_origin *origin, const char *text)
{
	size_t count = origin->warnings.count;

	return sift_intern_text(&origin->warnings, sift_text_of(text)) && origin->warnings.count == count;
}

void sift_origin_say(struct sift_origin *origin, bool is_first, const char *format, ...)
{
	char line[LONGEST_WARNING];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof line, format, args);
	va_end(args);
	if (is_first)
		origin->is_repeating = has_said(origin, line);
	if (origin->warn && !origin->is_repeating)
		origin->warn(origin->open.watcher.context, line, is_first);
}
