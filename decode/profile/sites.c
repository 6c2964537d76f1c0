#include "decode/profile/sites.h"

#include <inttypes.h>
#include <stdio.h>

#include "decode/symbols/binary.h"

/* Binaries of one name count as one, wherever they lie. */
static const struct sift_dso *first_of_name(struct sift_sites *sites, const struct sift_dso *dso)
{
	const struct sift_interned *name;
	const struct sift_dso **first = sift_vec_slot(&sites->first_dsos, dso->index);

	if (!first)
		return NULL;
	if (*first || !(name = sift_intern(&sites->texts, dso->short_name, strlen(dso->short_name))))
		return *first;
	*first = sift_map_get(&sites->dsos_by_name, name->id);
	if (!*first && sift_map_put(&sites->dsos_by_name, name->id, (void *)dso))
		*first = dso;
	return *first;
}

/* A JIT moves a function and compiles it again, and each copy is a symbol with an address of its own. */
static const struct sift_symbol *first_copy(struct sift_sites *sites, const struct sift_symbol *symbol)
{
	uint64_t key = sift_hash_mix(sift_hash_bytes(symbol->name, strlen(symbol->name)), symbol->dso->index);
	const struct sift_symbol *first;

	while ((first = sift_map_get(&sites->jit_functions, key++)))
		if (first->dso == symbol->dso && !strcmp(first->name, symbol->name))
			return first;
	return sift_map_put(&sites->jit_functions, key - 1, (void *)symbol) ? symbol : NULL;
}

static const char *spell_srcline(struct sift_sites *sites, const struct sift_location *location,
                                 const struct sift_source *source)
{
	const char *slash = source->path ? strrchr(source->path, '/') : NULL;
	char text[512];

	if (source->path)
		snprintf(text, sizeof text, "%s:%" PRIu32, slash ? slash + 1 : source->path, source->line);
	else if (location->symbol)
		snprintf(text, sizeof text, "%.480s+%" PRIu64, location->symbol->name,
		         location->offset - location->symbol->start);
	else
		snprintf(text, sizeof text, "%.480s[%" PRIx64 "]",
		         location->dso ? location->dso->short_name : "??", location->offset);
	return sift_intern_text(&sites->texts, sift_text_of(text));
}

static const char *srcline_of(struct sift_sites *sites, const struct sift_stack_frame *frame)
{
	const struct sift_source *source =
		frame->source ? frame->source : sift_resolver_source(sites->resolver, frame->location);
	const char *text = sift_map_get(&sites->srclines_by_source, (uintptr_t)source);

	if (text || !source)
		return text;
	text = spell_srcline(sites, frame->location, source);
	return text && sift_map_put(&sites->srclines_by_source, (uintptr_t)source, (void *)text) ? text
	                                                                                         : NULL;
}

static bool is_same(const struct sift_site *a, const struct sift_site *b)
{
	return a->dso == b->dso && a->srcline == b->srcline && a->nameless == b->nameless &&
	       a->is_truncation == b->is_truncation &&
	       (a->nameless ? a->offset == b->offset : a->symbol == b->symbol);
}

static const struct sift_site *intern(struct sift_sites *sites, struct sift_site model)
{
	uint32_t hash = sift_hash_mix(sift_hash_mix((uintptr_t)model.dso, (uintptr_t)model.srcline),
	                              model.nameless ? model.offset : (uintptr_t)model.symbol);
	struct sift_site *site;

	sift_hash_index_each(i, &sites->by_content, hash)
		if (is_same(sites->all.at[i], &model))
			return sites->all.at[i];
	site = sift_arena_new(&sites->arena, *site);
	if (!site)
		return NULL;
	*site = model;
	site->index = sites->all.len;
	return sift_vec_push(&sites->all, site) && sift_hash_index_add(&sites->by_content, hash) ? site
	                                                                                         : NULL;
}

const struct sift_site *sift_site_of_truncation(struct sift_sites *sites)
{
	return intern(sites, (struct sift_site){ .is_truncation = true });
}

const struct sift_site *sift_site_of_mark(struct sift_sites *sites, const struct sift_symbol *mark)
{
	return intern(sites, (struct sift_site){ .symbol = mark });
}

const struct sift_site *sift_site_reduce(struct sift_sites *sites, const struct sift_site *site,
                                         unsigned detail)
{
	struct sift_site model = { 0 };

	/* A mark is in no binary, and stands for one too. */
	if (detail & SIFT_BY_FUNCTION || (detail & SIFT_BY_DSO && !site->dso && sift_site_symbol(site)))
		model = *site;
	else if (detail & SIFT_BY_DSO && site->dso && !(model.dso = first_of_name(sites, site->dso)))
		return NULL;
	model.srcline = detail & SIFT_BY_SRCLINE ? site->srcline : NULL;
	return site->index != SIFT_TRANSIENT_INDEX && is_same(site, &model) ? site : intern(sites, model);
}

/* The offset of a location is its address, unless it is a place in a file that user space mapped. */
static bool is_address(const struct sift_location *location)
{
	const struct sift_binary *binary = sift_binary_of(location->dso);

	return !binary || (binary->kind != SIFT_BINARY_FILE && binary->kind != SIFT_BINARY_VDSO);
}

static const struct sift_site *find_slowly(struct sift_sites *sites, const struct sift_stack_frame *frame,
                                           unsigned detail)
{
	struct sift_site site = { .dso = frame->location->dso,
		                  .nameless = !frame->symbol,
		                  .index = SIFT_TRANSIENT_INDEX };

	if (site.nameless)
		site.offset = frame->location->offset;
	else if (!site.dso->is_jit || !(detail & SIFT_BY_FUNCTION))
		site.symbol = frame->symbol;
	else if (!(site.symbol = first_copy(sites, frame->symbol)))
		return NULL;
	if (site.nameless && detail & ~SIFT_BY_DSO && is_address(frame->location))
		sites->has_addresses = true;
	if (detail & SIFT_BY_SRCLINE && !(site.srcline = srcline_of(sites, frame)))
		return NULL;
	return sift_site_reduce(sites, &site, detail);
}

const struct sift_site *sift_site_of(struct sift_sites *sites, const struct sift_stack_frame *frame,
                                     unsigned detail)
{
	const struct sift_site **known;

	if (!detail)
		return sites->unknown ? sites->unknown : (sites->unknown = find_slowly(sites, frame, 0));
	if (!frame->symbol || (detail & ~SIFT_BY_DSO) != SIFT_BY_FUNCTION)
		return find_slowly(sites, frame, detail);
	if (!(known = sift_vec_slot(&sites->by_symbol, frame->symbol->index)))
		return NULL;
	return *known ? *known : (*known = find_slowly(sites, frame, detail));
}

void sift_sites_free(struct sift_sites *sites)
{
	sift_vec_free(&sites->all);
	sift_hash_index_free(&sites->by_content);
	sift_vec_free(&sites->by_symbol);
	sift_vec_free(&sites->first_dsos);
	sift_map_free(&sites->dsos_by_name);
	sift_map_free(&sites->jit_functions);
	sift_map_free(&sites->srclines_by_source);
	sift_intern_free(&sites->texts);
	sift_arena_free(&sites->arena);
}
