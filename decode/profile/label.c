#include "decode/profile/label.h"

static struct sift_site_label label_site(const struct sift_site *site, bool in_kernel)
{
	return (struct sift_site_label){
		.dso = site->dso,
		.sym = site->symbol ? site->symbol->name : NULL,
		.srcline = site->srcline,
		.addr = site->nameless ? site->nameless->offset : 0,
		.nameless = !!site->nameless,
		.inlined = site->symbol && site->symbol->inlined,
		.in_kernel = in_kernel && (site->symbol || site->nameless),
	};
}

struct sift_site_label sift_label_frame(const struct sift_stack_frame *frame)
{
	const struct sift_dso *dso = frame->location->dso;

	return label_site(&(struct sift_site){ dso ? dso->short_name : NULL, frame->symbol,
	                                       frame->symbol ? NULL : frame->location, NULL },
	                  dso && dso->is_kernel);
}

struct sift_label sift_label_of(const struct sift_entry *entry)
{
	const struct sift_profile_key *key = &entry->key;
	const struct sift_task *task = entry->task;

	return (struct sift_label){
		.event = key->attr->name,
		.comm = key->comm,
		.cgroup = key->cgroup,
		.thread_name = key->tid >= 0 ? task->comm : NULL,
		.process_name = key->pid >= 0 && task->leader ? task->leader->comm : NULL,
		.pid = key->pid,
		.tid = key->tid,
		.cpu = key->cpu,
		.mispredicted = key->mispredicted,
		.cycles = key->cycles,
		.site = label_site(&key->site, entry->in_kernel),
		.target = label_site(&key->target, entry->target_in_kernel),
	};
}

bool sift_label_intern(struct sift_label *label, struct sift_intern *texts)
{
	const char **strings[] = { &label->event,       &label->comm,          &label->cgroup,
		                   &label->thread_name, &label->process_name,  &label->site.dso,
		                   &label->site.sym,    &label->site.srcline,  &label->target.dso,
		                   &label->target.sym,  &label->target.srcline };

	for (size_t i = 0; i < SIFT_COUNT(strings); i++)
		if (*strings[i] && !(*strings[i] = sift_intern_text(texts, sift_text_of(*strings[i]))))
			return false;
	return true;
}
