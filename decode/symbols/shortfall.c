/* Keeps count of the samples that could not be named, and says why. */
#include "decode/symbols/state.h"

void sift_resolver_count_sample(struct sift_resolver *resolver, const struct sift_location *location)
{
	struct sift_binary *binary = sift_binary_of(location->dso);

	resolver->samples++;
	if (!binary) {
		resolver->kernel_sampled |= location->offset >> 63;
		return;
	}
	binary->samples++;
	binary->unnamed_samples += !location->symbol;
}

bool sift_resolver_kernel_hidden(const struct sift_resolver *resolver)
{
	const struct sift_kernel *kernel = &resolver->kernel;

	return !kernel->anchor &&
	       (resolver->kernel_sampled || (kernel->binary && kernel->binary->unnamed_samples));
}

static enum sift_lack lack_of_jit(const struct sift_binary *binary)
{
	const struct sift_jit *jit = binary->jit;

	/* Its tables are searched only for what the JIT's files do not name. */
	if (!binary->searched)
		return SIFT_LACK_NOTHING;
	if (binary->files.mismatched)
		return SIFT_LACK_OWNER;
	if (!jit || (!jit->functions.len && !jit->map.len))
		return SIFT_LACK_FILE;
	if (jit->lacks_dump && binary->unnamed_samples)
		return SIFT_LACK_JITDUMP;
	if (jit->lacked_time)
		return SIFT_LACK_CLOCK;
	return jit->map_was_ambiguous ? SIFT_LACK_TIMES : SIFT_LACK_NOTHING;
}

const struct sift_dso *sift_resolver_flawed_map(const struct sift_resolver *resolver,
                                                const struct sift_dso *dso, struct sift_map_flaws *flaws)
{
	for (size_t i = dso ? dso->index + 1 : 0; i < resolver->catalog.binaries.len; i++) {
		const struct sift_binary *binary = resolver->catalog.binaries.at[i];

		if (binary->jit && (binary->jit->flaws.bad_lines || binary->jit->flaws.cut_line)) {
			*flaws = binary->jit->flaws;
			return &binary->dso;
		}
	}
	return NULL;
}

const char *sift_lack_reason(enum sift_lack lack)
{
	static const char *const reasons[] = {
		[SIFT_LACK_FILE] = "not found",
		[SIFT_LACK_MATCH] = "another build was found",
		[SIFT_LACK_CHANGED] = "no build id was recorded, and the file has changed",
		[SIFT_LACK_BUILD_ID] = "recorded on another machine, with no build id",
		[SIFT_LACK_ARCHIVE] = "damaged in the archive",
		[SIFT_LACK_SYMBOLS] = "stripped",
		[SIFT_LACK_DEBUG_MATCH] = "stripped, and its debug file is of another build",
		[SIFT_LACK_OWNER] = "the file here may be another process's",
		[SIFT_LACK_JITDUMP] = "its jitdump is missing or damaged",
		[SIFT_LACK_CLOCK] = "reused addresses need `perf record -k mono`",
		[SIFT_LACK_TIMES] = "reused addresses need a jitdump, as from `node --perf-prof`",
		[SIFT_LACK_DWARF] = "its DWARF cannot be read, so lines and inlined frames are missing",
		[SIFT_LACK_SPLIT_DWARF] = "inlined frames need its .dwo or .dwp files",
		[SIFT_LACK_DWZ] = "inlined frames need its dwz file",
	};

	return reasons[lack];
}

static enum sift_lack lack_of_files(const struct sift_files *files)
{
	if (files->mismatched)
		return SIFT_LACK_MATCH;
	if (files->changed)
		return SIFT_LACK_CHANGED;
	return files->foreign ? SIFT_LACK_BUILD_ID : SIFT_LACK_FILE;
}

static enum sift_lack lack_of(const struct sift_binary *binary)
{
	const struct sift_files *files = &binary->files;

	if (binary->recorded.entries.len && !binary->unnamed_samples && !sift_files_layout(files))
		return SIFT_LACK_NOTHING;
	if (files->damaged)
		return SIFT_LACK_ARCHIVE;
	if (binary->kind == SIFT_BINARY_JIT)
		return lack_of_jit(binary);
	if (!binary->searched || binary->kind == SIFT_BINARY_MEMORY || binary->kind == SIFT_BINARY_KSYMBOL)
		return SIFT_LACK_NOTHING;
	/* Of foreign code, only a guest's kernel has symbols that could be supplied. */
	if (binary->kind == SIFT_BINARY_FOREIGN && !binary->wants_files)
		return SIFT_LACK_NOTHING;
	if (binary->dso.is_kernel && !binary->wants_files && !binary->table.entries.len)
		return SIFT_LACK_NOTHING;
	if (!sift_files_layout(files))
		return lack_of_files(files);
	/* Nobody has the vdso's full symbols. */
	if (files->symbols || !binary->unnamed_samples || binary->kind == SIFT_BINARY_VDSO)
		return binary->dwarf_lack;
	return files->stale_debug ? SIFT_LACK_DEBUG_MATCH : SIFT_LACK_SYMBOLS;
}

enum sift_lack sift_resolver_lack(const struct sift_resolver *resolver, const struct sift_dso *dso)
{
	enum sift_lack lack = lack_of(sift_binary_of(dso));
	bool is_absent = lack >= SIFT_LACK_FILE && lack < SIFT_LACK_ARCHIVE;

	return is_absent && resolver->finder.archives.one_is_damaged ? SIFT_LACK_ARCHIVE : lack;
}

static bool goes_before(const struct sift_lacking *a, const struct sift_lacking *b)
{
	return a->samples != b->samples ? a->samples > b->samples : strcmp(a->dso->name, b->dso->name) < 0;
}

static void add_lacking(struct sift_shortfall *shortfall, struct sift_lacking lacking)
{
	size_t at = sift_min(shortfall->count++, SIFT_MOST_LACKING);

	shortfall->samples += lacking.samples;
	for (; at && goes_before(&lacking, &shortfall->worst[at - 1]); at--)
		if (at < SIFT_MOST_LACKING)
			shortfall->worst[at] = shortfall->worst[at - 1];
	if (at < SIFT_MOST_LACKING)
		shortfall->worst[at] = lacking;
}

struct sift_shortfall sift_resolver_shortfall(const struct sift_resolver *resolver)
{
	struct sift_shortfall shortfall = { .all_samples = resolver->samples };

	sift_vec_each(each, &resolver->catalog.binaries) {
		const struct sift_binary *binary = *each;
		enum sift_lack lack = sift_resolver_lack(resolver, &binary->dso);

		if (lack != SIFT_LACK_NOTHING)
			add_lacking(&shortfall, (struct sift_lacking){ &binary->dso, lack,
			                                               lack < SIFT_LACK_ONLY_DETAIL
			                                                       ? binary->unnamed_samples
			                                                       : binary->samples });
	}
	return shortfall;
}
