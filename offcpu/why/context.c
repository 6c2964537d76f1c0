#include "offcpu/why/context.h"

#include "decode/spans/block.h"
#include "decode/spans/interrupts.h"
#include "sched/machine.h"

/* Where no span bounds it, a completion counts for so long. */
#define COMPLETION_NS SIFT_MS

/* Softirqs have had these numbers since long before 4.x. */
enum {
	NET_TX = 2,
	NET_RX = 3
};

/* Each end follows its begin. */
enum role {
	HRTIMER_ENTRY = 1,
	HRTIMER_EXIT,
	TIMER_ENTRY,
	TIMER_EXIT,
	RAISE,
	SOFTIRQ_ENTRY,
	ROLES,
};

enum field {
	WHICH,
	FUNCTION,
	FLAGS,
};

/* clang-format off */
#define BINDING(system, name, role, ...) { system, name, role, { __VA_ARGS__ }, SIFT_SAMPLE_TIME | SIFT_SAMPLE_CPU | SIFT_SAMPLE_TID }
#define NEEDS(field) { field, SIFT_AS_NUMBER, false }

static const struct sift_binding bindings[] = {
	BINDING("timer", "hrtimer_expire_entry", HRTIMER_ENTRY, NEEDS("hrtimer"), NEEDS("function")),
	BINDING("timer", "hrtimer_expire_exit", HRTIMER_EXIT, NEEDS("hrtimer")),
	BINDING("timer", "timer_expire_entry", TIMER_ENTRY, NEEDS("timer"), NEEDS("function")),
	BINDING("timer", "timer_expire_exit", TIMER_EXIT, NEEDS("timer")),
	BINDING("irq", "softirq_raise", RAISE, NEEDS("vec"), [FLAGS] = NEEDS("common_flags")),
	BINDING("irq", "softirq_entry", SOFTIRQ_ENTRY, NEEDS("vec")),
	{ 0 },
};
/* clang-format on */

struct cpu {
	uint64_t switches;
	struct sift_packet_source sending, receiving; /* of the two softirqs, while they are pending */
	struct sift_packet_source served;             /* by the latest softirq */
	struct {
		const char *device;
		uint64_t time, handler_ns, switches;
	} completion;
};

struct sift_contexts {
	struct sift_pass *pass;
	const struct sift_spans *interrupts; /* NULL if there are none */
	struct sift_binder binder;
	bool has[ROLES];
	struct sift_pairing timers; /* the note of each is its function */
	SIFT_VEC(struct cpu) cpus;
};

static const struct sift_open_span *interrupt_on(const struct sift_contexts *contexts, int32_t cpu)
{
	return contexts->interrupts ? sift_interrupt_on(contexts->interrupts, cpu) : NULL;
}

/* NULL unless a timer's function is the innermost thing on the CPU. */
static const struct sift_open_span *timer_on(const struct sift_contexts *contexts, int32_t cpu)
{
	struct sift_lane lane = { SIFT_LANE_CPU, cpu };
	const struct sift_open_span *timer = sift_pairing_current(&contexts->timers, lane);
	const struct sift_open_span *interrupt = interrupt_on(contexts, cpu);

	if (!timer)
		return NULL;
	return interrupt && interrupt->span.start_ns > timer->span.start_ns ? NULL : timer;
}

/* When the innermost handler began, which tells it from all others; 0 if there is none. */
static uint64_t handler_on(const struct sift_contexts *contexts, int32_t cpu)
{
	const struct sift_open_span *open = timer_on(contexts, cpu);

	open = open ? open : interrupt_on(contexts, cpu);
	return open ? open->span.start_ns : 0;
}

static int take_completion(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_event *event = &pass->recording->event;
	const struct sift_span *span = item;
	struct sift_contexts *contexts = state;
	struct cpu *cpu;

	if (pass->ended || span->doubt == SIFT_SPAN_NO_END || event->cpu < 0)
		return 0;
	if (!(cpu = sift_vec_slot(&contexts->cpus, event->cpu)))
		return sift_no_memory(pass->err);
	cpu->completion.device = span->name;
	cpu->completion.time = event->time;
	cpu->completion.handler_ns = handler_on(contexts, event->cpu);
	cpu->completion.switches = cpu->switches;
	return 0;
}

/*
 * A call from another CPU brings packets that were steered here, from anywhere. A softirq of the network
 * passes on what it was given, and any other may send or receive. A kernel thread works for a device.
 */
static int source_of_raise(struct sift_contexts *contexts, const struct cpu *cpu, uint64_t flags,
                           struct sift_packet_source *source)
{
	const struct sift_event *event = &contexts->pass->recording->event;
	const struct sift_open_span *interrupt = interrupt_on(contexts, event->cpu);
	const char *name = interrupt && interrupt->span.name ? interrupt->span.name : "";
	const struct sift_task *task;

	*source = (struct sift_packet_source){ .kind = SIFT_PACKET_MIXED };
	if (flags & SIFT_IN_HARD_INTERRUPT) {
		if (!strstr(name, "call_function") && !strstr(name, "IPI") && !strstr(name, "ipi"))
			source->kind = SIFT_PACKET_OUTSIDE;
	} else if (flags & SIFT_IN_SOFT_INTERRUPT) {
		if (cpu->served.kind)
			*source = cpu->served;
		else if (strstr(name, "TIMER"))
			source->kind = SIFT_PACKET_TIMED;
	} else if (!(task = sift_pairing_task(&contexts->timers))) {
		return -1;
	} else if (task->is_kernel) {
		source->kind = SIFT_PACKET_OUTSIDE;
	} else if (task->tid > 0) {
		*source = (struct sift_packet_source){ SIFT_PACKET_LOCAL, task, event->time, cpu->switches };
	}
	return 0;
}

static void mix(struct sift_packet_source *pending, struct sift_packet_source more)
{
	if (pending->kind && (pending->kind != more.kind || pending->sender != more.sender))
		more = (struct sift_packet_source){ .kind = SIFT_PACKET_MIXED };
	*pending = more;
}

/* A packet that joins others in the backlog raises nothing, so whoever may have added one leaves a doubt. */
static void take_softirq(struct cpu *cpu, uint64_t number)
{
	struct sift_packet_source *pending = number == NET_TX ? &cpu->sending : &cpu->receiving;

	cpu->served = (struct sift_packet_source){ 0 };
	if (number != NET_TX && number != NET_RX)
		return;
	cpu->served = *pending;
	*pending = (struct sift_packet_source){ 0 };
	if (number == NET_TX && cpu->receiving.kind)
		mix(&cpu->receiving, cpu->served);
	if (cpu->served.kind == SIFT_PACKET_LOCAL && cpu->switches > cpu->served.switches + 1)
		cpu->served.kind = SIFT_PACKET_QUEUED;
}

static int take_timer(struct sift_contexts *contexts, const struct sift_bound *bound,
                      const struct sift_event *event)
{
	struct sift_payload payload = sift_payload_of(event);
	struct sift_lane lane = { SIFT_LANE_CPU, event->cpu };
	uint64_t timer = sift_bound_number(bound, WHICH, payload, 0);
	struct sift_open_span *open;

	if (bound->tag == HRTIMER_EXIT || bound->tag == TIMER_EXIT) {
		if ((open = sift_pairing_end(&contexts->timers, lane, timer, NULL)))
			sift_pairing_drop(&contexts->timers, open);
		return open ? 0 : -1;
	}
	if (!contexts->has[bound->tag + 1])
		return 0;
	if (!(open = sift_pairing_begin(&contexts->timers, lane, timer, NULL)))
		return -1;
	open->notes[0] = sift_bound_number(bound, FUNCTION, payload, 0);
	return 0;
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_contexts *contexts = state;
	struct sift_packet_source source;
	const struct sift_bound *bound;
	struct cpu *cpu;
	uint64_t number;

	if (event->frame.type == SIFT_RECORD_GAP)
		sift_vec_each(each, &contexts->cpus)
			*each = (struct cpu){ .switches = each->switches };
	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return sift_pairing_take_record(&contexts->timers, event);
	if (!(bound = sift_binder_get(&contexts->binder, event->attr)))
		return sift_no_memory(pass->err);
	if (!bound->binding || event->cpu < 0)
		return 0;
	if (bound->tag < RAISE)
		return take_timer(contexts, bound, event);
	if (!(cpu = sift_vec_slot(&contexts->cpus, event->cpu)))
		return sift_no_memory(pass->err);
	number = sift_bound_number(bound, WHICH, sift_payload_of(event), 0);
	if (bound->tag == SOFTIRQ_ENTRY) {
		take_softirq(cpu, number);
	} else if (number == NET_TX || number == NET_RX) {
		if (source_of_raise(contexts, cpu, sift_bound_number(bound, FLAGS, sift_payload_of(event), 0),
		                    &source) < 0)
			return -1;
		mix(number == NET_TX ? &cpu->sending : &cpu->receiving, source);
	}
	return 0;
}

/* Nothing nests in a timer's function past a switch, so one that is still open has lost its exit. */
static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	int32_t number = ((const struct sift_sched_step *)item)->event->cpu;
	struct sift_contexts *contexts = state;
	struct cpu *cpu;

	if (number < 0)
		return 0;
	if (!(cpu = sift_vec_slot(&contexts->cpus, number)))
		return sift_no_memory(pass->err);
	cpu->switches++;
	return sift_pairing_abandon(&contexts->timers, (struct sift_lane){ SIFT_LANE_CPU, number }, NULL);
}

struct sift_wake_context sift_wake_context_of(const struct sift_contexts *contexts, bool in_interrupt)
{
	static const struct cpu unseen;
	const struct sift_event *event = &contexts->pass->recording->event;
	const struct cpu *cpu =
		(size_t)event->cpu < contexts->cpus.len ? &contexts->cpus.at[event->cpu] : &unseen;
	const struct sift_open_span *interrupt = in_interrupt ? interrupt_on(contexts, event->cpu) : NULL;
	const struct sift_open_span *timer = in_interrupt ? timer_on(contexts, event->cpu) : NULL;
	uint64_t handler_ns = in_interrupt ? handler_on(contexts, event->cpu) : 0;
	struct sift_wake_context context = { .in_timer = timer };

	if (interrupt) {
		context.interrupt = interrupt->span.name;
		context.interrupt_kind = interrupt->span.labels[SIFT_INTERRUPT_KIND];
	}
	if (context.interrupt_kind == sift_softirq_kind && !timer)
		context.packet = cpu->served;
	if (timer) {
		const struct sift_location *location =
			sift_resolver_locate(contexts->pass->stack.resolver, NULL, true, timer->notes[0], 0);

		context.timer_function = location ? location->symbol : NULL;
	}
	if (cpu->completion.handler_ns != handler_ns || cpu->completion.switches != cpu->switches ||
	    (!handler_ns && event->time - cpu->completion.time > COMPLETION_NS))
		return context;
	/* One interrupt of the clock runs many timers. */
	context.device = cpu->completion.device;
	context.completion_is_sure = context.device && handler_ns &&
	                             (timer || !context.interrupt || !strcasestr(context.interrupt, "timer"));
	return context;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	if (sift_require_bound(bindings, HRTIMER_ENTRY, header, "record --why", err) ||
	    !sift_analysis_require(&sift_interrupts_analysis, header, err))
		return 0;
	return sift_analysis_require(&sift_block_analysis, header, err);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_contexts *contexts = state;

	contexts->pass = contexts->timers.pass = pass;
	contexts->interrupts = sift_pass_state(pass, &sift_interrupts_analysis);
	contexts->binder.bindings = bindings;
	sift_vec_each(attr, &pass->header->attrs)
		contexts->has[sift_bind(bindings, *attr).tag] = true;
	sift_pass_listen(pass, &sift_block_analysis, take_completion, state);
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, state);
	return sift_pass_use_symbols(pass);
}

static void free_state(void *state)
{
	struct sift_contexts *contexts = state;

	sift_binder_free(&contexts->binder);
	sift_pairing_free(&contexts->timers);
	sift_vec_free(&contexts->cpus);
}

const struct sift_analysis sift_contexts_analysis = {
	.size = sizeof(struct sift_contexts),
	SIFT_NEEDS(&sift_sched_analysis),
	SIFT_USES(&sift_interrupts_analysis, &sift_block_analysis),
	.is_restartable = true,
	.require = require,
	.start = start,
	.take_event = take_event,
	.free = free_state,
};
