#include "decode/profile/label.h"

static struct sift_site_label label_site(const struct sift_site *site, bool in_kernel)
{
	const struct sift_symbol *symbol = sift_site_symbol(site);
	uint8_t foreign_mode = site->dso ? site->dso->foreign_mode : 0;

	return (struct sift_site_label){
		.dso = site->dso ? site->dso->short_name
		       : symbol  ? symbol->name
		                 : NULL,
		.sym = symbol ? symbol->name : NULL,
		.srcline = site->srcline,
		.addr = site->nameless ? site->offset : 0,
		.nameless = site->nameless,
		.inlined = symbol && symbol->inlined,
		.in_kernel = in_kernel && !foreign_mode && (symbol || site->nameless),
		.foreign_mode = foreign_mode,
		.in_jit = site->dso && site->dso->is_jit,
	};
}

struct sift_site_label sift_label_function(const struct sift_site *site)
{
	if (site->is_truncation)
		return (struct sift_site_label){ .sym = "[truncated]" };
	return label_site(site, site->dso && site->dso->is_kernel);
}

struct sift_label sift_label_of(const struct sift_entry *entry)
{
	const struct sift_context *context = entry->context;
	const struct sift_task *task = entry->task;

	return (struct sift_label){
		.event = context->attr->name,
		.comm = context->comm,
		.cgroup = context->cgroup,
		.parent = context->parent,
		.access = context->access,
		.parallelism = context->parallelism,
		.thread_name = context->tid >= 0 ? task->comm : NULL,
		.process_name = context->pid >= 0 && task->leader ? task->leader->comm : NULL,
		.pid = context->pid,
		.tid = context->tid,
		.cpu = context->cpu,
		.mispredicted = context->mispredicted,
		.cycles = context->cycles,
		.site = label_site(entry->site, entry->in_kernel),
		.target = context->target ? label_site(context->target, entry->target_in_kernel)
		                          : (struct sift_site_label){ 0 },
	};
}

bool sift_label_intern(struct sift_label *label, struct sift_intern *texts)
{
	const char **strings[] = { &label->event,       &label->comm,           &label->cgroup,
		                   &label->thread_name, &label->process_name,   &label->site.dso,
		                   &label->site.sym,    &label->site.srcline,   &label->target.dso,
		                   &label->target.sym,  &label->target.srcline, &label->parent };

	for (size_t i = 0; i < SIFT_COUNT(strings); i++)
		if (*strings[i] && !(*strings[i] = sift_intern_text(texts, sift_text_of(*strings[i]))))
			return false;
	return true;
}
