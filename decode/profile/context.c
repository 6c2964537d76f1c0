#include "decode/profile/context.h"

#include <inttypes.h>
#include <stdio.h>

#define USUAL_CACHE_LINE 64

void sift_context_narrow(struct sift_context *context, unsigned by)
{
	context->comm = by & SIFT_BY_COMM ? context->comm : NULL;
	context->cgroup = by & SIFT_BY_CGROUP ? context->cgroup : NULL;
	context->parent = by & SIFT_BY_PARENT ? context->parent : NULL;
	context->pid = by & SIFT_BY_PID ? context->pid : -1;
	context->tid = by & SIFT_BY_TID ? context->tid : -1;
	context->cpu = by & SIFT_BY_CPU ? context->cpu : -1;
	context->mispredicted = by & SIFT_BY_MISPREDICT ? context->mispredicted : -1;
	context->cycles = by & SIFT_BY_CYCLES ? context->cycles : -1;
	context->parallelism = by & SIFT_BY_PARALLELISM ? context->parallelism : -1;
}

const struct sift_access *sift_access_narrow(struct sift_accesses *accesses, struct sift_access access,
                                             unsigned by)
{
	const struct sift_interned *kept;

	for (int part = 0; part < SIFT_ACCESS_PARTS; part++)
		access.source[part] = by >> part & 1 ? access.source[part] : NULL;
	access.dso = by & (SIFT_BY_DATA_DSO | SIFT_BY_DATA_SYMBOL) ? access.dso : NULL;
	access.symbol = by & SIFT_BY_DATA_SYMBOL ? access.symbol : NULL;
	access.address = by & SIFT_BY_DATA_SYMBOL ? access.address : 0;
	access.cache_line = by & SIFT_BY_CACHE_LINE ? access.cache_line : 0;
	access.physical_address = by & SIFT_BY_PHYSICAL_ADDRESS ? access.physical_address : 0;
	access.page_size = by & SIFT_BY_PAGE_SIZE ? access.page_size : 0;
	access.weight = by & SIFT_BY_WEIGHT ? access.weight : 0;
	access.instruction_latency = by & SIFT_BY_INSTRUCTION_LATENCY ? access.instruction_latency : 0;
	access.retire_latency = by & SIFT_BY_RETIRE_LATENCY ? access.retire_latency : 0;
	access.pid = access.address || access.cache_line ? access.pid : 0;
	kept = sift_intern(&accesses->all, &access, sizeof access);
	return kept ? (const struct sift_access *)kept->bytes : NULL;
}

static uint64_t cache_line_size(const struct sift_header *header)
{
	struct sift_value caches = sift_member(sift_header_feature(header, SIFT_FEATURE_CACHE), "caches");
	uint64_t size =
		caches.kind == SIFT_LIST && caches.len ? sift_member(caches.items[0], "line_size").u : 0;

	return size ? size : USUAL_CACHE_LINE;
}

/* The helpers give false when out of memory. */

static bool name_source(struct sift_accesses *accesses, struct sift_access *access, uint64_t source,
                        unsigned by)
{
	for (int part = 0; part < SIFT_ACCESS_PARTS; part++) {
		struct sift_access_words words;

		if (!(by >> part & 1))
			continue;
		words = sift_data_source_words(source, part);
		if (sift_access_words_are_known(&words) &&
		    !(access->source[part] =
		              sift_intern_text(&accesses->texts, sift_text_trim(sift_text_of(words.text)))))
			return false;
	}
	return true;
}

static bool name_data(struct sift_accesses *accesses, struct sift_access *access, const struct sift_hit *hit,
                      struct sift_resolver *resolver)
{
	const struct sift_location *location = sift_hit_locate(hit, resolver, hit->addr);
	char name[512];

	if (!location || !location->dso)
		return location;
	access->pid = location->dso->is_kernel ? -1 : hit->pid;
	if (!(access->dso = sift_intern_text(&accesses->texts, sift_text_of(location->dso->short_name))))
		return false;
	if (!location->symbol || (location->dso->is_kernel && !sift_resolver_names_data(resolver, location)))
		return true;
	/* A variable is the same in every process, wherever it lies. */
	access->address = 0;
	snprintf(name, sizeof name, "%.480s+0x%" PRIx64, location->symbol->name,
	         sift_symbol_offset(location));
	return (access->symbol = sift_intern_text(&accesses->texts, sift_text_of(name)));
}

const struct sift_access *sift_access_of(struct sift_accesses *accesses, const struct sift_hit *hit,
                                         struct sift_resolver *resolver, unsigned by)
{
	const struct sift_sample *sample = &hit->event->sample;
	struct sift_access access = { .address = hit->addr,
		                      .physical_address = sample->phys_addr,
		                      .page_size = sample->data_page_size,
		                      .weight = sample->weight,
		                      .instruction_latency = sample->weight2,
		                      .retire_latency = sample->weight3,
		                      .pid = hit->addr >> 63 ? -1 : hit->pid };

	if (by & SIFT_BY_CACHE_LINE)
		access.cache_line = hit->addr - hit->addr % cache_line_size(sift_resolver_header(resolver));
	if (hit->attr->sample_type & SIFT_SAMPLE_DATA_SRC &&
	    !name_source(accesses, &access, sample->data_src, by))
		return NULL;
	if (hit->addr && by & (SIFT_BY_DATA_DSO | SIFT_BY_DATA_SYMBOL) &&
	    !name_data(accesses, &access, hit, resolver))
		return NULL;
	return sift_access_narrow(accesses, access, by);
}

void sift_accesses_free(struct sift_accesses *accesses)
{
	sift_intern_free(&accesses->all);
	sift_intern_free(&accesses->texts);
}
