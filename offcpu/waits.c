#include "offcpu/waits.h"

const char *sift_source_name(enum sift_source_kind source)
{
	static const char *const names[] = { "bpf", "sched", "switch", NULL };

	return names[source];
}

static bool has_source(const struct sift_header *header, enum sift_source_kind source)
{
	if (source == SIFT_SOURCE_SCHED)
		return sift_sched_has_switches(header);
	sift_vec_each(attr, &header->attrs)
		if (source == SIFT_SOURCE_BPF
		            ? (*attr)->is_off_cpu
		            : source == SIFT_SOURCE_SWITCH && (*attr)->flags & SIFT_ATTR_CONTEXT_SWITCH)
			return true;
	return source == SIFT_SOURCE_SWITCH &&
	       (header->health->task_switches || header->health->cpu_switches);
}

enum sift_source_kind sift_source_for(const struct sift_header *header)
{
	if (has_source(header, SIFT_SOURCE_BPF))
		return SIFT_SOURCE_BPF;
	if (!sift_sched_needs_records(header))
		return SIFT_SOURCE_SCHED;
	return has_source(header, SIFT_SOURCE_SWITCH) ? SIFT_SOURCE_SWITCH : SIFT_SOURCE_NONE;
}

int sift_source_require(const struct sift_header *header, enum sift_source_kind source,
                        struct sift_error *err)
{
	static const char *const lacks[] = { "offcpu-time samples", "usable sched_switch events",
		                             "context-switch records", "record of waits" };
	static const char *const remedies[] = { "`perfsift record --off-cpu`", "`perfsift record --sched -g`",
		                                "`perfsift record --switch-events`",
		                                ("`perfsift record --sched -g`, `perfsift record --off-cpu` "
		                                 "or `perfsift record --switch-events`") };
	enum sift_source_kind other = sift_source_for(header);

	if (has_source(header, source))
		return 0;
	if (other == SIFT_SOURCE_NONE && header->health->truncated && !header->tracing.tracepoints.len)
		return sift_sched_require(header, err);
	sift_error_set(err, SIFT_WRONG_INPUT, "no %s in %s (it holds ", lacks[source], header->name);
	sift_header_list_events(header, err);
	if (other != SIFT_SOURCE_NONE)
		sift_error_append(err, "); use --source %s, or record with %s", sift_source_name(other),
		                  remedies[source]);
	else
		sift_error_append(err, "); record with %s", remedies[source]);
	return -1;
}

static bool enters_interrupt(const struct sift_symbol *symbol)
{
	static const char *const starts[] = {
		"asm_sysvec_",          "asm_common_interrupt", "ret_from_intr",
		"apic_timer_interrupt", "el1h_64_irq",          "el0t_64_irq",
		"handle_softirqs",      "__do_softirq",         "__softirqentry_text_start"
	};

	for (size_t i = 0; symbol && i < SIFT_COUNT(starts); i++)
		if (!strncmp(symbol->name, starts[i], strlen(starts[i])))
			return true;
	return false;
}

/* An interrupt's stack goes on into whatever it interrupted, which has no part in the wakeup. */
static void drop_bystander(struct sift_stack *stack)
{
	size_t kept = 0;

	while (kept < stack->frames.len && sift_location_in_kernel(stack->frames.at[kept].location))
		if (enters_interrupt(stack->frames.at[kept++].symbol))
			break;
	stack->cut_short &= kept == stack->frames.len;
	stack->frames.len = kept;
}

SIFT_APART int sift_waits_read_stack(struct sift_waits *waits, const struct sift_hit *hit, bool in_interrupt,
                                     struct sift_wait_stack *stack, struct sift_error *err)
{
	*stack = (struct sift_wait_stack){ 0 };
	if (!waits->stack)
		return 0;
	if (sift_stack_read(waits->stack, hit, err) < 0)
		return -1;
	if (in_interrupt)
		drop_bystander(waits->stack);
	if (!waits->stack->frames.len)
		return 0;
	*stack = (struct sift_wait_stack){ sift_paths_add(waits->paths, waits->stack),
		                           waits->stack->cut_short };
	return stack->path ? 0 : sift_no_memory(err);
}

int sift_waits_feed(struct sift_waits *waits, const struct sift_event *event,
                    const struct sift_sched_step *step, struct sift_error *err)
{
	waits->ended_count = 0;
	if (waits->source == SIFT_SOURCE_BPF)
		return sift_waits_from_bpf(waits, event, err);
	return waits->source == SIFT_SOURCE_NONE ? 0 : sift_waits_from_steps(waits, event, step, err);
}

void sift_waits_free(struct sift_waits *waits)
{
	sift_vec_free(&waits->absences);
}
