#include "export/fleet/fleet.h"

#include <unistd.h>

#include "export/schema/recording_id.h"

/* So many recordings may be done and waiting, so that one long one seldom holds up the other threads. */
#define SPARE_VISITS 2

struct sift_held_line {
	const char *text;
	bool is_first;
};

int sift_fleet_add(struct sift_fleet *fleet, const char *path, struct sift_error *err)
{
	struct sift_fleet_member member = { .tag = { .path = path, .index = fleet->members.len } };

	if (!sift_vec_reserve(&fleet->members, fleet->members.len + 1))
		return sift_no_memory(err);
	/* Any other file that cannot be opened is left out when its turn comes. */
	if ((!strcmp(path, "-") || !access(path, R_OK)) &&
	    (member.copy_fd = sift_input_copy_stream(path, fleet->model.open.stdin_fd, err)) < 0)
		return -1;
	fleet->members.at[fleet->members.len++] = member;
	return 0;
}

struct sift_origin sift_fleet_origin(const struct sift_fleet *fleet, const struct sift_fleet_member *member)
{
	struct sift_origin origin = fleet->model;

	origin.open.path = member->tag.path;
	origin.open.copy_fd = member->copy_fd;
	return origin;
}

void sift_fleet_free(struct sift_fleet *fleet)
{
	sift_vec_each(member, &fleet->members)
		if (member->copy_fd)
			close(member->copy_fd);
	sift_vec_free(&fleet->members);
	sift_map_free(&fleet->by_id);
	sift_intern_free(&fleet->texts);
}

/* Warnings wait for their recording's turn. */
static void hold_line(void *context, const char *line, bool is_first)
{
	struct sift_visit *visit = context;
	struct sift_held_line held = { sift_arena_text(&visit->arena, sift_text_of(line)), is_first };

	if (!held.text || !sift_vec_push(&visit->warnings, held))
		visit->rc = sift_no_memory(&visit->err);
}

/* What is left of a damaged recording would pass for all of it among the others. */
static int refuse_damage(struct sift_visit *visit)
{
	struct sift_recording *recording = sift_origin_best_reading(&visit->origin);

	if (!recording->health.flaws.len || visit->tour->fleet->is_settled)
		return 0;
	return sift_fail(&visit->err, SIFT_BAD_INPUT, "%s", recording->health.flaws.at->text);
}

static void run_visit(struct sift_job *job, unsigned thread SIFT_UNUSED)
{
	struct sift_visit *visit = sift_container(job, struct sift_visit, job);
	int rc = visit->tour->read(visit->tour->context, visit);
	struct sift_recording *recording = sift_origin_best_reading(&visit->origin);

	if (recording)
		sift_recording_halt(recording);
	/* Damage is the better reason, if it is why the recording seems unsuitable. */
	if (recording && (!rc || visit->err.code == SIFT_WRONG_INPUT) && refuse_damage(visit) < 0)
		rc = -1;
	if (!rc && !(visit->id = sift_recording_id(visit->origin.recording, &visit->arena)))
		rc = sift_no_memory(&visit->err);
	visit->rc |= rc;
}

static int post(struct sift_tour *tour, struct sift_fleet_member *member)
{
	const struct sift_fleet *fleet = tour->fleet;
	struct sift_visit *visit = &tour->visits[tour->posted % tour->width];
	struct sift_origin *origin = &visit->origin;

	*visit = (struct sift_visit){ member, sift_fleet_origin(fleet, member), .job.run = run_visit,
		                      .tour = tour };
	if (tour->state_size && !(visit->state = sift_zalloc(1, tour->state_size)))
		return sift_no_memory(tour->err);
	visit->pass = (struct sift_pass){ origin, .err = &visit->err };
	origin->open.watcher = (struct sift_watcher){ .context = visit };
	origin->warn = hold_line;
	origin->jobs = sift_max(fleet->model.jobs / (fleet->members.len - fleet->left_out), 1);
	tour->posted++;
	if (tour->workers.count)
		sift_workers_post(&tour->workers, &visit->job);
	return 0;
}

static int start(struct sift_tour *tour)
{
	size_t threads = sift_min(tour->fleet->model.jobs, tour->fleet->members.len);

	if (threads > 1)
		sift_workers_start(&tour->workers, threads, 1);
	tour->width = tour->workers.count ? tour->workers.count + SPARE_VISITS : 1;
	tour->visits = sift_alloc(tour->width, sizeof *tour->visits);
	return tour->visits ? 0 : sift_no_memory(tour->err);
}

/* Returns @rc, or -1 if a warning was lost. */
static int close_visit(struct sift_tour *tour, struct sift_visit *visit, int rc)
{
	const struct sift_fleet_listener *listener = &tour->fleet->listener;

	sift_pass_close(&visit->pass, rc);
	if (!rc && visit->rc)
		rc = sift_no_memory(tour->err);
	for (size_t i = 0; !rc && i < visit->warnings.len; i++)
		listener->warn(listener->context, visit->member->tag.path, visit->warnings.at[i].text,
		               visit->warnings.at[i].is_first);
	if (!rc)
		listener->review(listener->context, &visit->origin);
	if (tour->free)
		tour->free(visit->state);
	sift_free(visit->state);
	sift_origin_close(&visit->origin);
	sift_vec_free(&visit->warnings);
	sift_arena_free(&visit->arena);
	tour->visit = NULL;
	return rc;
}

static void leave_out(struct sift_tour *tour, bool is_duplicate)
{
	struct sift_fleet *fleet = tour->fleet;
	struct sift_visit *visit = tour->visit;

	visit->member->is_left_out = true;
	fleet->left_out++;
	fleet->listener.leave_out(fleet->listener.context, visit->member->tag.path, visit->err.text,
	                          is_duplicate);
	close_visit(tour, visit, -1);
}

int sift_tour_reject(struct sift_tour *tour)
{
	struct sift_visit *visit = tour->visit;
	enum sift_code code = visit->err.code;
	/* A file that cannot be opened is its own fault, but not a disk that is full. */
	bool is_its_fault = code == SIFT_BAD_INPUT || code == SIFT_WRONG_INPUT ||
	                    (code == SIFT_IO && !visit->origin.recording);

	if (is_its_fault && !tour->fleet->is_settled) {
		leave_out(tour, false);
		return 0;
	}
	*tour->err = visit->err;
	return close_visit(tour, visit, -1);
}

/* Returns 1 if the visit is of a recording that has not come before, 0 if it has, or -1. */
static int identify(struct sift_fleet *fleet, struct sift_visit *visit)
{
	const struct sift_header *header = &visit->origin.recording->header;
	struct sift_text host = sift_header_text(header, SIFT_FEATURE_HOSTNAME);
	const char *id = sift_intern_text(&fleet->texts, sift_text_of(visit->id));
	const struct sift_fleet_member *first = sift_map_get(&fleet->by_id, (uintptr_t)id);
	struct sift_tag *tag = &visit->member->tag;

	if (first == visit->member)
		return 1;
	if (tag->id)
		return sift_fail(
			&visit->err, SIFT_BAD_INPUT,
			"%s changed while it was being read; wait until it is complete, or read a copy",
			tag->path);
	if (first) {
		sift_error_set(&visit->err, SIFT_WRONG_INPUT, "it is the same recording as %s",
		               first->tag.path);
		return 0;
	}
	if (!id || !sift_map_put(&fleet->by_id, (uintptr_t)id, visit->member) ||
	    (host.len && !(tag->host = sift_intern_text(&fleet->texts, host))))
		return sift_no_memory(&visit->err);
	tag->id = id;
	if (visit->origin.periods.follow_clock)
		sift_header_clock_offset(header, &tag->clock_offset_ns);
	return 1;
}

/* Leaves `visit` NULL at the end. */
static int await_next(struct sift_tour *tour)
{
	struct sift_fleet *fleet = tour->fleet;
	const struct sift_watcher *watcher = &fleet->model.open.watcher;

	while (tour->posted - tour->taken < tour->width && tour->next_member < fleet->members.len) {
		struct sift_fleet_member *member = &fleet->members.at[tour->next_member++];

		if (!member->is_left_out && post(tour, member) < 0)
			return -1;
	}
	if (tour->taken == tour->posted)
		return 0;
	tour->visit = &tour->visits[tour->taken++ % tour->width];
	watcher->progress(watcher->context, tour->visit->member->tag.index, fleet->members.len);
	if (tour->workers.count)
		sift_workers_wait(&tour->workers, &tour->visit->job);
	else
		run_visit(&tour->visit->job, 0);
	return 0;
}

int sift_tour_next(struct sift_tour *tour)
{
	struct sift_fleet *fleet = tour->fleet;

	if ((!tour->visits && start(tour) < 0) || (tour->visit && close_visit(tour, tour->visit, 0) < 0))
		return -1;
	for (;;) {
		int rc;

		if (await_next(tour) < 0)
			return -1;
		if (!tour->visit)
			break;
		rc = tour->visit->rc ? -1 : identify(fleet, tour->visit);
		if (rc > 0)
			return 1;
		if (!rc)
			leave_out(tour, true);
		else if (sift_tour_reject(tour) < 0)
			return -1;
	}
	if (fleet->left_out < fleet->members.len)
		return 0;
	return sift_fail(tour->err, SIFT_WRONG_INPUT, "every recording was left out, so there is no result");
}

void sift_tour_end(struct sift_tour *tour)
{
	sift_workers_stop(&tour->workers);
	if (tour->visit)
		close_visit(tour, tour->visit, tour->err->code ? -1 : 0);
	while (tour->taken < tour->posted)
		close_visit(tour, &tour->visits[tour->taken++ % tour->width], -1);
	sift_free(tour->visits);
}
