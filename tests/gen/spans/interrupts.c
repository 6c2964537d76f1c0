/* Interrupts, the work that they queue, and exits from virtual machines. */
#include <inttypes.h>

#include "tests/gen/spans/machine.h"

#define FIRST_WORK UINT64_C(0xffff888000200000)
#define FIRST_FUNCTION (KERNEL_TEXT + 0x3000)
#define TIMER_VECTOR 236

static void push(struct span_machine *m, const char *kind, const char *name, uint64_t number)
{
	struct activity *interrupt = &m->cpu->interrupts[m->cpu->depth++];

	machine_begin(m, interrupt, SPANS_OF_INTERRUPTS, name, number);
	interrupt->span.labels[0] = kind;
}

/* Two of the devices share an irq. */
static void enter_hardirq(struct span_machine *m)
{
	static const char *const devices[] = { "eth0", "usb", "nvme0q1" };
	unsigned which = any_below(m, COUNT(devices) + 1), irq = 24 + which / 2;

	if (which == COUNT(devices)) {
		TRACE(m, SPANS_OF_INTERRUPTS, "irq_vectors:local_timer_entry", SET("vector", TIMER_VECTOR));
		push(m, "vector", "local_timer", TIMER_VECTOR);
	} else {
		TRACE(m, SPANS_OF_INTERRUPTS, "irq:irq_handler_entry", SET("irq", irq),
		      SET_TEXT("name", devices[which]));
		push(m, "irq", devices[which], irq);
	}
}

static void note_wait(struct span_machine *m, struct true_span *span, uint64_t *since_ns)
{
	span->figures[1] = m->now - *since_ns;
	span->lacks_past = machine_hides(m, *since_ns);
	*since_ns = 0;
}

static bool enter_softirq(struct span_machine *m)
{
	static const char *const names[SOFTIRQS] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
		                                     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	for (unsigned vec = 0; vec < SOFTIRQS; vec++) {
		if (!m->cpu->raised_ns[vec])
			continue;
		TRACE(m, SPANS_OF_INTERRUPTS, "irq:softirq_entry", SET("vec", vec));
		push(m, "softirq", names[vec], vec);
		note_wait(m, &m->cpu->interrupts[0].span, &m->cpu->raised_ns[vec]);
		return true;
	}
	return false;
}

static void end(struct span_machine *m, struct activity *activity)
{
	activity->span.figures[0] = m->now - activity->span.start_ns - activity->nested_ns;
	machine_end(m, activity);
}

static void leave(struct span_machine *m)
{
	struct activity *interrupt = &m->cpu->interrupts[--m->cpu->depth];
	struct activity *outer = m->cpu->depth ? interrupt - 1 : m->cpu->task ? &m->cpu->task->work : NULL;

	if (*interrupt->span.labels[0] == 'v')
		TRACE(m, SPANS_OF_INTERRUPTS, "irq_vectors:local_timer_exit",
		      SET("vector", interrupt->number));
	else if (*interrupt->span.labels[0] == 'i')
		TRACE(m, SPANS_OF_INTERRUPTS, "irq:irq_handler_exit", SET("irq", interrupt->number),
		      SET("ret", 1));
	else
		TRACE(m, SPANS_OF_INTERRUPTS, "irq:softirq_exit", SET("vec", interrupt->number));
	if (outer)
		outer->nested_ns += m->now - interrupt->span.start_ns;
	end(m, interrupt);
}

/* No trace could tell a second raise from a first that it lacks. */
static void raise_softirq(struct span_machine *m)
{
	unsigned vec = any_below(m, SOFTIRQS);
	uint64_t *raised_ns = &m->cpu->raised_ns[vec];

	if (*raised_ns && machine_hides(m, *raised_ns))
		return;
	TRACE(m, SPANS_OF_INTERRUPTS, "irq:softirq_raise", SET("vec", vec));
	*raised_ns = *raised_ns ? *raised_ns : m->now;
}

static void queue_work(struct span_machine *m)
{
	unsigned which = any_below(m, WORK_ITEMS);

	if (m->queued_ns[which])
		return;
	TRACE(m, SPANS_OF_INTERRUPTS, "workqueue:workqueue_queue_work", SET("work", FIRST_WORK + 64 * which),
	      SET("function", FIRST_FUNCTION + 0x100 * (which / 2)));
	m->queued_ns[which] = m->now;
	TRACE(m, SPANS_OF_INTERRUPTS, "workqueue:workqueue_activate_work",
	      SET("work", FIRST_WORK + 64 * which));
}

bool step_interrupt(struct span_machine *m)
{
	bool in_softirq = m->cpu->depth == 1 && *m->cpu->interrupts[0].span.labels[0] == 's';

	if ((!m->cpu->depth || in_softirq) && one_in(m, 6))
		enter_hardirq(m);
	else if (!m->cpu->depth)
		return one_in(m, 2) && enter_softirq(m);
	else if (one_in(m, 3))
		(one_in(m, 4) ? queue_work : raise_softirq)(m);
	else
		leave(m);
	return true;
}

void step_worker(struct span_machine *m, struct sim_task *task)
{
	unsigned which = task->work.is_on ? task->work.number : any_below(m, WORK_ITEMS);
	uint64_t work = FIRST_WORK + 64 * which, function = FIRST_FUNCTION + 0x100 * (which / 2);
	char name[sizeof task->work.span.name];

	if (one_in(m, 4)) {
		machine_switch(m, STATE_SLEEPING);
	} else if (task->work.is_on) {
		TRACE(m, SPANS_OF_INTERRUPTS, "workqueue:workqueue_execute_end", SET("work", work),
		      SET("function", function));
		end(m, &task->work);
	} else if (m->queued_ns[which]) {
		TRACE(m, SPANS_OF_INTERRUPTS, "workqueue:workqueue_execute_start", SET("work", work),
		      SET("function", function));
		snprintf(name, sizeof name, "%#" PRIx64, function);
		machine_begin(m, &task->work, SPANS_OF_INTERRUPTS, name, which);
		task->work.span.labels[0] = "work";
		note_wait(m, &task->work.span, &m->queued_ns[which]);
	}
}

void step_vcpu(struct span_machine *m, struct sim_task *task)
{
	enum {
		HALT,
		PORT,
		DEVICE
	};
	static const struct {
		unsigned code;
		const char *name;
	} reasons[][4] = {
		{ { 12, "HLT" }, { 30, "IO_INSTRUCTION" }, { 49, "EPT_MISCONFIG" }, { 10, "CPUID" } },
		{ { 0x78, "hlt" }, { 0x7b, "io" }, { 0x400, "npf" }, { 0x4e, "PF excp" } },
	};
	unsigned vcpu = task - m->tasks, which = any_below(m, COUNT(*reasons)), is_amd = m->options->is_amd;

	if (task->exit.is_on) {
		TRACE(m, SPANS_OF_EXITS, "kvm:kvm_entry", SET("vcpu_id", vcpu));
		machine_end(m, &task->exit);
		return;
	}
	TRACE(m, SPANS_OF_EXITS, "kvm:kvm_exit", SET("vcpu_id", vcpu), SET("isa", 1 + is_amd),
	      SET("exit_reason", reasons[is_amd][which].code));
	machine_begin(m, &task->exit, SPANS_OF_EXITS, reasons[is_amd][which].name, 0);
	task->exit.span.figures[0] = vcpu;
	if (which == PORT)
		TRACE(m, SPANS_OF_EXITS, "kvm:kvm_pio", SET("rw", 1), SET("port", 0x3f8));
	else if (which == DEVICE)
		TRACE(m, SPANS_OF_EXITS, "kvm:kvm_mmio", SET("type", 2), SET("gpa", 0xfee00000));
	else if (which == HALT)
		machine_switch(m, STATE_SLEEPING);
}
