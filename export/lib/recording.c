#include <unistd.h>

#include "decode/analyses/summary.h"
#include "export/lib/handles.h"

#define KNOWN_FLAGS (PERFSIFT_NO_MMAP | PERFSIFT_NO_DEMANGLE | PERFSIFT_NO_INLINE)
/* Callers that were built against the first header pass this much, whatever is appended later. */
#define LEAST_OPTIONS (offsetof(struct perfsift_options, vmlinux) + sizeof(const char *))

const char *perfsift_version(void)
{
	return SIFT_VERSION;
}

/* The caller's struct may be older and shorter than ours, or newer and longer. */
static int take_options(struct perfsift_options *options, const struct perfsift_options *given,
                        struct sift_error *err)
{
	bool unknown;

	*options = (struct perfsift_options){ 0 };
	if (!given)
		return 0;
	if (given->size < LEAST_OPTIONS)
		return sift_fail(err, SIFT_USAGE, "set the options' size to sizeof(struct perfsift_options)");
	memcpy(options, given, sift_min(given->size, sizeof *options));
	unknown = options->flags & ~KNOWN_FLAGS;
	for (size_t i = sizeof *options; i < given->size && !unknown; i++)
		unknown = ((const uint8_t *)given)[i];
	return unknown ? sift_fail(err, SIFT_USAGE, "an option is newer than libperfsift " SIFT_VERSION) : 0;
}

/* Replaces a string, unless it is NULL, with a copy. */
static bool keep(struct sift_arena *arena, const char **string)
{
	return !*string || (*string = sift_arena_text(arena, sift_text_of(*string)));
}

static bool keep_paths(struct sift_arena *arena, const char *const *paths,
                       struct sift_symbol_options *symbols)
{
	const char **copies;

	if (!paths || !*paths)
		return true;
	while (paths[symbols->path_count])
		symbols->path_count++;
	symbols->paths = copies = sift_arena_alloc(arena, symbols->path_count, sizeof *copies);
	for (size_t i = 0; copies && i < symbols->path_count; i++) {
		copies[i] = paths[i];
		if (!keep(arena, &copies[i]))
			return false;
	}
	return copies;
}

static bool keep_symbol_options(struct sift_symbol_options *symbols, struct sift_arena *strings,
                                const struct perfsift_options *options)
{
	*symbols = (struct sift_symbol_options){
		.symfs = options->symfs,
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.guest_kallsyms = options->guest_kallsyms,
		.guest_vmlinux = options->guest_vmlinux,
		.mangled = options->flags & PERFSIFT_NO_DEMANGLE,
		.reading.never_map = options->flags & PERFSIFT_NO_MMAP,
	};
	return keep(strings, &symbols->symfs) && keep(strings, &symbols->kallsyms) &&
	       keep(strings, &symbols->vmlinux) && keep(strings, &symbols->guest_kallsyms) &&
	       keep(strings, &symbols->guest_vmlinux) && keep_paths(strings, options->symbol_paths, symbols);
}

static int start_pass(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct perfsift_recording *recording = state;

	recording->stack.inner = &pass->stack;
	return sift_pass_use_symbols(pass);
}

/* A sample comes as its hits. */
static int take_record(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *record)
{
	struct perfsift_recording *recording = state;

	recording->event = (struct perfsift_event){ recording, .record = record };
	return 0;
}

static int take_sample(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_hit *hit)
{
	struct perfsift_recording *recording = state;

	recording->event = (struct perfsift_event){ recording, hit->event, .hit = hit };
	return 0;
}

static const struct sift_analysis events = { .start = start_pass,
	                                     .take_record = take_record,
	                                     .take_sample = take_sample };

/* Reads @fd if there is no @path. */
static int start(struct perfsift_recording *recording, const char *path, int fd,
                 const struct perfsift_options *given, struct sift_error *err)
{
	struct sift_open_options source = { .stdin_fd = STDIN_FILENO, .streaming = SIFT_STREAM_LIVE };
	struct sift_arena *strings = &recording->strings;
	struct perfsift_options options;

	if (!path && fd < 0)
		return sift_fail(err, SIFT_USAGE, "no path or descriptor of a recording was given");
	if (take_options(&options, given, err) < 0)
		return -1;
	source.path = path                 ? path
	              : fd == STDIN_FILENO ? "-"
	                                   : sift_arena_printf(strings, "descriptor %d", fd);
	source.copy_fd = path ? 0 : fd;
	source.tracing_data = options.tracing_data;
	source.never_map = options.flags & PERFSIFT_NO_MMAP;
	if (!source.path || !keep(strings, &source.path) || !keep(strings, &source.tracing_data) ||
	    !keep_symbol_options(&recording->origin.symbols, strings, &options))
		return sift_no_memory(err);
	recording->state = 1;
	recording->origin.open = source;
	recording->origin.max_depth = options.max_stack ? options.max_stack : SIFT_DEFAULT_MAX_DEPTH;
	recording->origin.inlines = !(options.flags & PERFSIFT_NO_INLINE);
	recording->pass = (struct sift_pass){ &recording->origin, .err = err };
	sift_pass_add(&recording->pass, &events, recording);
	return sift_pass_start(&recording->pass);
}

static struct perfsift_recording *
open_either(const char *path, int fd, const struct perfsift_options *options, struct perfsift_error *error)
{
	struct perfsift_recording *recording = sift_zalloc(1, sizeof *recording);

	if (!recording)
		return sift_lib_no_memory(error);
	if (start(recording, path, fd, options, &recording->failure) == 0)
		return recording;
	sift_lib_report(error, &recording->failure);
	perfsift_close(recording);
	return NULL;
}

struct perfsift_recording *perfsift_open(const char *path, const struct perfsift_options *options,
                                         struct perfsift_error *error)
{
	return open_either(path, -1, options, error);
}

struct perfsift_recording *perfsift_open_fd(int fd, const struct perfsift_options *options,
                                            struct perfsift_error *error)
{
	return open_either(NULL, fd, options, error);
}

void perfsift_close(struct perfsift_recording *recording)
{
	if (!recording)
		return;
	sift_tree_free(&recording->event_values);
	sift_tree_free(&recording->info_values);
	sift_vec_free(&recording->stack.frames);
	sift_pass_free(&recording->pass);
	sift_origin_close(&recording->origin);
	sift_arena_free(&recording->strings);
	sift_free(recording);
}

static int advance(struct perfsift_recording *recording)
{
	int rc = 1;

	sift_tree_reset(&recording->event_values);
	recording->event.record = NULL;
	while (rc > 0 && !recording->event.record)
		rc = sift_pass_advance(&recording->pass, 1);
	return rc;
}

int perfsift_next(struct perfsift_recording *recording, const struct perfsift_event **event,
                  struct perfsift_error *error)
{
	if (recording->state > 0)
		recording->state = advance(recording);
	if (recording->state < 0)
		sift_lib_report(error, &recording->failure);
	*event = recording->state > 0 ? &recording->event : NULL;
	return recording->state;
}

bool perfsift_is_sound(const struct perfsift_recording *recording)
{
	return sift_health_is_sound(&recording->pass.recording->health);
}

const struct perfsift_value *perfsift_info(struct perfsift_recording *recording, struct perfsift_error *error)
{
	struct sift_tree *tree = &recording->info_values;

	sift_tree_reset(tree);
	return sift_lib_publish(sift_summary_describe(recording->pass.recording, tree), tree, error);
}
