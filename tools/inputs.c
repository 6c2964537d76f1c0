#include "tools/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "decode/symbols/stock.h"
#include "export/formats/plain.h"
#include "tools/warnings.h"

const struct sift_option sift_many_input_options[] = {
	{ "input", 'i', "FILES",
	  "the recording, or - for standard input (default perf.data); for many, repeat it or quote a glob",
	  SIFT_COMMON(input) },
	{ 0 },
};

int sift_choose_by(struct sift_session *session, const char *list, const char *choices, unsigned *chosen)
{
	struct sift_text rest = sift_text_trim(sift_text_of(list));
	char all[512];
	int count = 0;

	for (struct sift_text words = sift_text_of(choices); words.len; sift_text_split(&words, ' '))
		count++;
	snprintf(all, sizeof all, "%s%shost recording", choices, count ? " " : "");
	do {
		int choice = sift_choose("by", sift_text_split(&rest, ','), all, &session->err);

		if (choice < 0)
			return -1;
		if (choice < count)
			*chosen |= 1U << choice;
		else
			session->apart = sift_max(session->apart,
			                          choice == count ? SIFT_EACH_HOST : SIFT_EACH_RECORDING);
		session->has_many |= choice >= count;
	} while (rest.len);
	return 0;
}

int sift_option_by(struct sift_session *session, const char *given, const char *choices, int *choice)
{
	unsigned chosen = 0;

	if (given && sift_choose_by(session, given, choices, &chosen) < 0)
		return -1;
	if (__builtin_popcount(chosen) > 1)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--by takes one choice, to which host or recording may be added, not '%s'",
		                 given);
	if (chosen)
		*choice = __builtin_ctz(chosen);
	return 0;
}

void sift_inputs_keep_apart(struct sift_inputs *inputs)
{
	if (inputs->session->has_many)
		inputs->session->apart = SIFT_EACH_RECORDING;
}

static int add_path(struct sift_side *side, const char *path)
{
	struct sift_session *session = side->inputs->session;
	const char *copy = sift_arena_text(&side->inputs->session->arena, sift_text_of(path));

	for (const struct sift_side *other = side->inputs->sides; other && !strcmp(path, "-");
	     other = other->next)
		sift_vec_each(earlier, &other->paths)
			if (!strcmp(*earlier, "-"))
				return sift_fail(&session->err, SIFT_USAGE,
				                 "only one of the recordings can be standard input; name the "
				                 "other's file");
	return copy && sift_vec_push(&side->paths, copy) ? 0 : sift_no_memory(&session->err);
}

static int add_matches(struct sift_side *side, const char *pattern)
{
	struct sift_session *session = side->inputs->session;
	glob_t found;
	int outcome = glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &found), rc = 0;

	if (outcome == GLOB_NOSPACE)
		rc = sift_no_memory(&session->err);
	else if (outcome)
		rc = sift_fail(&session->err, SIFT_IO, "no file matches %s", pattern);
	for (size_t i = 0; !rc && i < found.gl_pathc; i++)
		rc = add_path(side, found.gl_pathv[i]);
	globfree(&found);
	return rc;
}

static int add_value(struct sift_side *side, const char *value)
{
	bool is_glob = sift_input_is_glob(value);

	side->inputs->session->has_many |= is_glob || side->name;
	if (!side->name)
		side->name = value;
	else if (!(side->name = sift_arena_printf(&side->inputs->session->arena, "%s and others",
	                                          *side->paths.at)))
		return sift_no_memory(&side->inputs->session->err);
	return is_glob ? add_matches(side, value) : add_path(side, value);
}

static struct sift_side *add_side(struct sift_inputs *inputs)
{
	struct sift_side *side = sift_arena_new(&inputs->session->arena, *side), **end = &inputs->sides;

	if (!side)
		return sift_no_memory_null(&inputs->session->err);
	while (*end)
		end = &(*end)->next;
	side->inputs = inputs;
	return *end = side;
}

struct sift_side *sift_inputs_add(struct sift_inputs *inputs, const char *pattern)
{
	struct sift_side *side = add_side(inputs);

	return side && add_value(side, pattern) == 0 ? side : NULL;
}

struct sift_side *sift_inputs_add_option(struct sift_inputs *inputs, const char *const *member)
{
	struct sift_side *side;

	if (!*member)
		return sift_inputs_add(inputs, sift_session_input(inputs->session));
	if (!(side = add_side(inputs)))
		return NULL;
	sift_vec_each(arg, &inputs->session->args.given)
		if (arg->member == member && add_value(side, arg->value) < 0)
			return NULL;
	return side;
}

static void warn(void *context, const char *path, const char *line, bool is_first)
{
	struct sift_side *side = context;

	sift_digest_add(&side->inputs->digest, path, line, is_first);
}

static void leave_out(void *context, const char *path, const char *why, bool is_duplicate)
{
	struct sift_side *side = context;
	struct sift_session *session = side->inputs->session;

	session->is_unsound |= !is_duplicate;
	side->inputs->unusable += !is_duplicate;
	sift_warn(&session->console, "left out %s: %s", path, why);
}

static void review(void *context, const struct sift_origin *origin)
{
	struct sift_side *side = context;
	const struct sift_recording *recording = sift_origin_best_reading(origin);
	struct sift_console console = { .fd = -1,
		                        .digest = &side->inputs->digest,
		                        .path = origin->open.path };

	sift_warn_of_recording(&console, &recording->header, &origin->filter);
	side->inputs->session->is_unsound |= !sift_health_is_sound(&recording->health);
}

static struct sift_origin *new_origin(const struct sift_side *side)
{
	const struct sift_steps *steps = side->inputs->steps;

	return (steps->origin ? steps->origin : sift_session_origin)(side->inputs->session, *side->paths.at);
}

struct sift_fleet *sift_side_fleet(struct sift_side *side)
{
	struct sift_inputs *inputs = side->inputs;
	struct sift_session *session = inputs->session;
	const struct sift_origin *model = new_origin(side);

	if (!model)
		return NULL;
	side->fleet = (struct sift_fleet){ *model, .listener = { warn, leave_out, review, side } };
	sift_session_forget(session);
	if (!inputs->stock && !(inputs->stock = sift_arena_new(&session->arena, *inputs->stock)))
		return sift_no_memory_null(&session->err);
	side->fleet.model.symbols.reading.stock = inputs->stock;
	inputs->digest.console = &session->console;
	/* Whoever asks for --strict needs to know of each recording that fails it. */
	inputs->digest.says_all = session->args.common.strict;
	sift_vec_each(path, &side->paths) {
		/* A name that is mistyped is no damaged file. */
		if (strcmp(*path, "-") != 0 && faccessat(AT_FDCWD, *path, F_OK, AT_SYMLINK_NOFOLLOW) < 0) {
			sift_error_set(&session->err, SIFT_IO, "cannot open %s: %s", *path, strerror(errno));
			return NULL;
		}
		sift_session_note_input(session, *path);
		if (sift_fleet_add(&side->fleet, *path, &session->err) < 0)
			return NULL;
	}
	return sift_output_check(&session->file, &session->err) < 0 ? NULL : &side->fleet;
}

/* One side's glob easily takes in the other's files, and that hides a change. */
static int warn_of_overlap(struct sift_inputs *inputs, const struct sift_tag *tag, struct sift_error *err)
{
	const struct sift_interned *entry;

	if (!tag->id || !inputs->sides->next)
		return 0;
	if (!(entry = sift_intern(&inputs->ids, tag->id, strlen(tag->id))))
		return sift_no_memory(err);
	if (entry->id == inputs->distinct)
		inputs->distinct++;
	else
		sift_warn(&inputs->session->console, "the recording in %s is on both sides of the comparison",
		          tag->path);
	return 0;
}

static int take(struct sift_side *side, struct sift_pass *pass, void *state, const struct sift_tag *tag)
{
	struct sift_inputs *inputs = side->inputs;

	inputs->pool.apart = inputs->session->apart;
	sift_pool_begin(&inputs->pool, tag);
	if (sift_pool_check(&inputs->pool, pass->err) < 0 ||
	    inputs->steps->take(side->context, pass, state) < 0 ||
	    sift_pool_check(&inputs->pool, pass->err) < 0 || warn_of_overlap(inputs, tag, pass->err) < 0)
		return -1;
	if (inputs->pool.tag && !sift_vec_extend(&side->runs, inputs->pool.tag->index + (size_t)1))
		return sift_no_memory(pass->err);
	if (inputs->pool.tag)
		side->runs.at[inputs->pool.tag->index]++;
	side->used++;
	sift_health_add(&side->health, &sift_origin_best_reading(pass->origin)->health);
	return 0;
}

static int read_one(struct sift_side *side)
{
	const struct sift_steps *steps = side->inputs->steps;
	struct sift_error *err = &side->inputs->session->err;
	struct sift_pass *pass = &side->pass;

	*pass = (struct sift_pass){ new_origin(side), .err = err };
	if (!pass->origin || (steps->prepare && steps->prepare(side->context, pass->origin) < 0))
		return -1;
	pass->origin->is_merged = side->inputs->sides->next;
	if (steps->state_size &&
	    !(side->state = sift_arena_alloc(&side->inputs->session->arena, 1, steps->state_size)))
		return sift_no_memory(err);
	if (steps->read(side->context, pass, side->state) < 0)
		return -1;
	side->name = side->tag.path = pass->origin->recording->header.name;
	if (take(side, pass, side->state, &side->tag) < 0)
		return -1;
	if (steps->takes_all) {
		sift_pass_close(pass, 0);
		*pass = (struct sift_pass){ 0 };
	}
	return 0;
}

static int read_member(void *context, struct sift_visit *visit)
{
	const struct sift_side *side = context;

	visit->origin.is_merged = true;
	return side->inputs->steps->read(side->context, &visit->pass, visit->state);
}

static int read_many(struct sift_side *side)
{
	struct sift_error *err = &side->inputs->session->err;
	const struct sift_steps *steps = side->inputs->steps;
	struct sift_tour tour = { sift_side_fleet(side), err, read_member, side, steps->state_size,
		                  .free = steps->free };
	int rc;

	if (!tour.fleet || (steps->prepare && steps->prepare(side->context, &tour.fleet->model) < 0))
		return -1;
	while ((rc = sift_tour_next(&tour)) > 0) {
		struct sift_visit *visit = tour.visit;

		if (take(side, &visit->pass, visit->state, &visit->member->tag) == 0)
			continue;
		/* Any other failure may have come half way through the merge. */
		if (visit->err.code == SIFT_WRONG_INPUT) {
			sift_tour_reject(&tour);
			continue;
		}
		*err = visit->err;
		rc = -1;
		break;
	}
	sift_tour_end(&tour);
	sift_digest_finish(&side->inputs->digest);
	return rc;
}

int sift_side_read(struct sift_side *side, void *context)
{
	struct sift_session *session = side->inputs->session;

	if (session->has_many && session->periods.length_ns && !session->periods.follow_clock &&
	    session->apart != SIFT_EACH_RECORDING)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"recordings have no trace time in common, so with many --interval needs --utc "
			"or --by recording");
	side->context = context;
	return session->has_many ? read_many(side) : read_one(side);
}

size_t sift_side_runs(const struct sift_side *side, const struct sift_tag *tag)
{
	return !tag ? side->used : tag->index < side->runs.len ? side->runs.at[tag->index] : 0;
}

void sift_side_put_count(struct sift_writer *w, const struct sift_side *side, int label_width)
{
	if (!side->inputs->session->has_many)
		return;
	sift_putf(w, "%-*s%s", label_width, "Read:", sift_counted(side->used, "recording").text);
	if (side->fleet.left_out)
		sift_putf(w, "; left out: %s", sift_with_commas(side->fleet.left_out).text);
	sift_put_char(w, '\n');
}

int sift_inputs_close(struct sift_inputs *inputs, int rc)
{
	sift_digest_finish(&inputs->digest);
	for (struct sift_side *side = inputs->sides; side; side = side->next) {
		sift_pass_close(&side->pass, rc);
		if (side->state && inputs->steps->free)
			inputs->steps->free(side->state);
		sift_fleet_free(&side->fleet);
		sift_vec_free(&side->paths);
		sift_vec_free(&side->runs);
	}
	if (inputs->stock)
		sift_stock_free(inputs->stock);
	sift_intern_free(&inputs->ids);
	sift_pool_free(&inputs->pool);
	return rc;
}
