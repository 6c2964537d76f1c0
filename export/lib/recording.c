#include <unistd.h>

#include "export/lib/handles.h"
#include "export/tables/summary.h"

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

	while (paths && paths[symbols->path_count])
		symbols->path_count++;
	if (!symbols->path_count)
		return true;
	symbols->paths = copies = sift_arena_alloc(arena, symbols->path_count, sizeof *copies);
	for (size_t i = 0; copies && i < symbols->path_count; i++) {
		copies[i] = paths[i];
		if (!keep(arena, &copies[i]))
			return false;
	}
	return copies;
}

static int start_symbols(struct perfsift_recording *recording, const struct perfsift_options *options,
                         struct sift_error *err)
{
	struct sift_sampler *sampler = &recording->sampler;
	struct sift_arena *strings = &recording->strings;
	struct sift_symbol_options symbols = {
		.symfs = options->symfs,
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.guest_kallsyms = options->guest_kallsyms,
		.guest_vmlinux = options->guest_vmlinux,
		.input = &sampler->recording->input,
		.mangled = options->flags & PERFSIFT_NO_DEMANGLE,
		.reading.never_map = options->flags & PERFSIFT_NO_MMAP,
	};

	if (!keep(strings, &symbols.symfs) || !keep(strings, &symbols.kallsyms) ||
	    !keep(strings, &symbols.vmlinux) || !keep(strings, &symbols.guest_kallsyms) ||
	    !keep(strings, &symbols.guest_vmlinux) || !keep_paths(strings, options->symbol_paths, &symbols))
		return sift_no_memory(err);
	sampler->resolver = sift_resolver_create(&sampler->recording->header, &symbols, err);
	recording->stack.inner = (struct sift_stack){
		.resolver = sampler->resolver,
		.max_depth = options->max_stack ? options->max_stack : SIFT_DEFAULT_MAX_DEPTH,
		.inlines = !(options->flags & PERFSIFT_NO_INLINE),
	};
	return sampler->resolver ? 0 : -1;
}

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
	if (!source.path || !keep(strings, &source.path) || !keep(strings, &source.tracing_data))
		return sift_no_memory(err);
	recording->state = 1;
	recording->sampler.filter = &recording->everything;
	recording->sampler.wants_events = recording->sampler.skips_locations = true;
	recording->sampler.recording = sift_recording_open(&source, err);
	return recording->sampler.recording ? start_symbols(recording, &options, err) : -1;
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
	sift_stack_free(&recording->stack.inner);
	sift_sampler_free(&recording->sampler);
	sift_resolver_free(recording->sampler.resolver);
	sift_recording_close(recording->sampler.recording);
	sift_arena_free(&recording->strings);
	sift_free(recording);
}

static int advance(struct perfsift_recording *recording)
{
	struct sift_sampler *sampler = &recording->sampler;
	const struct sift_event *record = &sampler->recording->event;
	int rc;

	/* A sample comes as its hits. */
	do
		rc = sift_sampler_next(sampler, &recording->failure);
	while (rc == SIFT_SAMPLED_EVENT && record->frame.type == SIFT_RECORD_SAMPLE);
	sift_tree_reset(&recording->event_values);
	recording->event = (struct perfsift_event){
		.owner = recording,
		.record = rc == SIFT_SAMPLED_HIT ? sampler->hit.event : record,
		.hit = rc == SIFT_SAMPLED_HIT ? &sampler->hit : NULL,
	};
	return rc > 0 ? 1 : rc;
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
	return sift_health_is_sound(&recording->sampler.recording->health);
}

const struct perfsift_value *perfsift_info(struct perfsift_recording *recording, struct perfsift_error *error)
{
	struct sift_tree *tree = &recording->info_values;

	sift_tree_reset(tree);
	return sift_lib_publish(sift_summary_describe(recording->sampler.recording, tree), tree, error);
}
