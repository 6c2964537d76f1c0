#include "tools/record/offcpu/samples.h"

#include "tools/record/host/probe.h"
#include "tools/record/offcpu/program.h"

/* @line_end is what follows the address in a line of kallsyms. 0 if there is none such. */
static uint64_t address_before(struct sift_text symbols, const char *line_end)
{
	struct sift_text rest = symbols;
	const char *previous;
	uint64_t address;

	if (!sift_text_seek(&rest, line_end))
		return 0;
	previous = memrchr(symbols.at, '\n', rest.at - 1 - symbols.at);
	rest = previous ? (struct sift_text){ previous + 1, rest.at - previous - 1 } : symbols;
	return sift_text_number(&rest, 16, &address) ? address : 0;
}

bool sift_wait_form_locate_scheduler(struct sift_wait_form *form)
{
	struct sift_probe probe = { 0 };
	struct sift_text symbols = sift_probe_read(&probe, "/proc/kallsyms");
	bool ok = !probe.no_memory;

	form->scheduler_start = address_before(symbols, " __sched_text_start\n");
	form->scheduler_end = address_before(symbols, " __sched_text_end\n");
	sift_probe_free(&probe);
	return ok;
}

struct perf_event_attr sift_wait_attr(const struct sift_wait_form *form, const struct perf_event_attr *model)
{
	struct perf_event_attr attr = sift_bpf_output_attr(model);

	attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	                   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
	                   (form->has_cgroup ? PERF_SAMPLE_CGROUP : 0);
	attr.read_format = model->read_format; /* older perf refuses events that differ in this */
	attr.sample_id_all = true;
	return attr;
}

/* A stack begins in the BPF program and its tracepoint, in as many frames as the kernel's build makes of
 * them. */
static uint32_t first_frame(const struct sift_wait_form *form, const struct sift_bpf_stack *stack)
{
	for (uint32_t i = 0; i < stack->kernel_depth; i++)
		if (stack->ips[i] >= form->scheduler_start && stack->ips[i] < form->scheduler_end)
			return i;
	return 0;
}

static void add_frames(struct sift_wait_chain *chain, uint64_t marker, const __u64 *ips, size_t count)
{
	if (!count)
		return;
	chain->entries[chain->count++] = marker;
	memcpy(chain->entries + chain->count, ips, count * sizeof *ips);
	chain->count += count;
}

struct sift_words sift_wait_chain_fill(struct sift_wait_chain *chain, const struct sift_wait_form *form,
                                       const struct sift_bpf_stack *stack)
{
	uint32_t first = first_frame(form, stack);

	chain->count = 0;
	add_frames(chain, SIFT_CONTEXT_KERNEL, stack->ips + first, stack->kernel_depth - first);
	add_frames(chain, SIFT_CONTEXT_USER, stack->ips + stack->kernel_depth,
	           stack->depth - stack->kernel_depth);
	return (struct sift_words){ (const uint8_t *)chain->entries, chain->count, false };
}

void sift_pack_wait(struct sift_packer *p, const struct sift_wait_form *form,
                    const struct sift_bpf_wait *wait, uint64_t time, uint32_t cpu)
{
	struct sift_wait_chain chain;

	sift_wait_chain_fill(&chain, form, &wait->stack);
	sift_pack_begin(p, SIFT_RECORD_SAMPLE, wait->stack.kernel_depth ? SIFT_MISC_KERNEL : SIFT_MISC_USER);
	sift_pack_u64(p, SIFT_OFF_CPU_ID);
	sift_pack_u64(p, chain.count ? chain.entries[1] : 0);
	sift_pack_u32(p, wait->key.pid);
	sift_pack_u32(p, wait->key.tid);
	sift_pack_u64(p, time);
	sift_pack_u32(p, cpu);
	sift_pack_u32(p, 0);
	sift_pack_u64(p, wait->ns);
	sift_pack_u64(p, chain.count);
	sift_put(&p->out, chain.entries, chain.count * sizeof *chain.entries);
	if (form->has_cgroup)
		sift_pack_u64(p, wait->key.cgroup);
	sift_pack_end(p);
}
