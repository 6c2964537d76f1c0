/* Replays a thread's steps on a CPU, telling the trace unit and the truth what each one did. */
#include "tests/gen/pt/machine.h"

enum {
	MOST_LOST_STEPS = 200
};

#define NEVER UINT64_MAX

static uint64_t in_about(struct core *c, uint64_t instructions)
{
	if (!instructions)
		return NEVER;
	return c->unit.tsc +
	       TICKS_PER_NS * (instructions / 2 + 1 + rng_below(&c->machine->rng, instructions));
}

/* Long enough for MTCs to show on which side of a record the code ran. */
static uint64_t pause_ticks(const struct core *c)
{
	return 3 * c->unit.mtc_ticks;
}

static void pass_time(struct core *c, uint64_t ticks)
{
	c->unit.tsc += ticks;
	if (c->unit.tsc >= c->unit.mtc_due)
		unit_tick(&c->unit);
}

static void retire(struct core *c, unsigned instructions)
{
	c->thread->instructions += instructions;
	c->machine->truth->instructions += instructions;
	pass_time(c, (uint64_t)instructions * TICKS_PER_NS);
}

static void took(struct core *c, enum true_kind kind, uint64_t from, uint64_t to)
{
	struct machine *m = c->machine;

	m->truth->branch_count++;
	if (!m->options.count_only) {
		struct true_branch branch = { tsc_to_ns(c->unit.tsc),
			                      from,
			                      to,
			                      c->thread->tid,
			                      c->index,
			                      c->thread->instructions,
			                      kind,
			                      keeps_windows(&m->options) };

		put_data(&m->branches, &branch, sizeof branch);
	}
	c->thread->instructions = 0;
}

static unsigned bits_at(const struct core *c, uint64_t ip)
{
	return ip >= KERNEL_TEXT ? 64 : c->thread->run->bits;
}

static void synchronize(struct core *c, uint64_t ip)
{
	struct machine *m = c->machine;
	struct sync_point point = { .branch = m->branches.len / sizeof(struct true_branch),
		                    .instructions = c->thread->instructions };

	unit_synchronize(&c->unit, ip, bits_at(c, ip));
	c->psb_tsc = NEVER;
	if (!keeps_windows(&m->options))
		return;
	point.offset = c->unit.psb_at;
	put_data(&c->sync_points, &point, sizeof point);
}

static void resume(struct core *c)
{
	uint64_t ip = c->thread->next->ip;

	if (c->machine->options.bdm70) {
		synchronize(c, ip);
		c->unit.last_ip = 0; /* Broadwell does not compress against that FUP */
	}
	unit_enable(&c->unit, ip, bits_at(c, ip));
	took(c, TRUE_BEGIN, 0, ip);
}

static void suspend(struct core *c)
{
	unit_interrupt(&c->unit, c->thread->next->ip);
	unit_far(&c->unit, 0, 0);
	took(c, TRUE_INTERRUPT, c->thread->next->ip, 0);
	pass_time(c, pause_ticks(c));
}

/* The PSB brings a TSC, so a decoder can tell the old code from the new without MTC. */
static void change_code(struct core *c, const struct run *run, const struct step *step)
{
	pass_time(c, pause_ticks(c));
	sideband_change(&c->machine->sideband, core_origin(c), run, &run->changes[step->value]);
	pass_time(c, pause_ticks(c));
	synchronize(c, step[1].ip);
}

/* The guest's trace would fit the host's code just as well, since it is at the same addresses. */
static void run_guest(struct core *c, uint64_t ip)
{
	struct unit *u = &c->unit;

	unit_cross(u, true);
	unit_far(u, ip, 64);
	for (unsigned i = 0; i < 8; i++) {
		unit_condition(u, i % 3);
		unit_indirect(u, ip);
	}
	if (rng_below(&c->machine->rng, 2))
		synchronize(c, ip);
	unit_interrupt(u, ip);
	unit_cross(u, false);
}

static void enter_vm(struct core *c, const struct step *step)
{
	struct unit *u = &c->unit;

	took(c, TRUE_VM_ENTRY, step->ip, 0);
	if (c->machine->options.guest) {
		run_guest(c, c->machine->kernel->steps->ip);
		unit_far(u, step[1].ip, 64);
	} else {
		/* Erratum SKD022 is this FUP. */
		unit_interrupt(u, step->ip);
		unit_far(u, 0, 0);
		unit_enable(u, step[1].ip, 64);
	}
	took(c, TRUE_BEGIN, 0, step[1].ip);
}

/* Erratum BDM64: the packet of such a branch is wrong. */
static bool misleads(const struct core *c, const struct step *step)
{
	return c->machine->options.bdm64 && step[1].kind == STEP_XABORT;
}

/* Any step that stays at its privilege level. */
static void execute(struct core *c, const struct run *run, const struct step *step)
{
	uint64_t to = step[1].ip, after = step->ip + step->length;
	struct unit *u = &c->unit;

	retire(c, step->kind != STEP_XABORT);
	switch (step->kind) {
	case STEP_NOT_TAKEN:
		unit_condition(u, misleads(c, step));
		break;
	case STEP_TAKEN:
		unit_condition(u, !misleads(c, step));
		took(c, TRUE_JCC, step->ip, to);
		break;
	case STEP_INDIRECT_JUMP:
		unit_indirect(u, to);
		/* fall through */
	case STEP_JUMP:
		took(c, TRUE_JMP, step->ip, to);
		break;
	case STEP_INDIRECT_CALL:
		unit_indirect(u, misleads(c, step) ? step->ip : to);
		/* fall through */
	case STEP_CALL:
		if (to != after)
			unit_push_return(u, after);
		took(c, TRUE_CALL, step->ip, to);
		break;
	case STEP_RETURN:
		unit_return(u, to);
		took(c, TRUE_RETURN, step->ip, to);
		break;
	case STEP_PTWRITE_4:
	case STEP_PTWRITE_8:
		if (c->machine->options.ptwrite) {
			unit_ptwrite(u, step->ip, step->value, step->kind == STEP_PTWRITE_8);
			c->machine->truth->ptwrites++;
		}
		break;
	case STEP_XBEGIN:
	case STEP_XEND:
		unit_transaction(u, step->ip, step->kind == STEP_XBEGIN, false);
		break;
	case STEP_XABORT:
		unit_transaction(u, step->ip, false, true);
		unit_far(u, to, run->bits);
		took(c, TRUE_ABORT, step->ip, to);
		break;
	case STEP_VM_ENTRY:
		enter_vm(c, step);
		break;
	case STEP_NOTE:
		change_code(c, run, step);
		break;
	default:
		break;
	}
}

static void announce_switch(struct core *c, uint16_t misc, const struct thread *other)
{
	pass_time(c, pause_ticks(c));
	write_switch_cpu_wide(c->machine->sideband.writer, core_origin(c), misc, other->pid, other->tid);
	pass_time(c, pause_ticks(c));
}

/* Runs the kernel's handler at @*cursor, which returns to @next, and leaves there its next run. */
static void handle(struct core *c, enum true_kind entry, uint64_t from, const struct step **cursor,
                   struct thread *next)
{
	const struct run *kernel = c->machine->kernel;
	const struct step *step = *cursor;
	uint64_t start = step->ip, back = next->next->ip;

	unit_far(&c->unit, start, 64);
	took(c, entry, from, start);
	for (; step->kind != STEP_SYSRET && step->kind != STEP_IRET; step++) {
		bool switches = step->kind == STEP_INDIRECT_JUMP;

		if (switches)
			announce_switch(c, PERF_RECORD_MISC_SWITCH_OUT, next);
		execute(c, kernel, step);
		if (switches) {
			struct thread *previous = c->thread;

			c->thread = next;
			announce_switch(c, 0, previous);
		}
	}
	retire(c, 1);
	unit_far(&c->unit, back, bits_at(c, back));
	took(c, step->kind == STEP_IRET ? TRUE_IRET : TRUE_SYSRET, step->ip, back);
	do
		step = step + 1 < kernel->steps + kernel->count ? step + 1 : kernel->steps;
	while (step->ip != start);
	*cursor = step;
}

static void system_call(struct core *c, const struct step *step)
{
	enum true_kind kind = step->kind == STEP_INT ? TRUE_INT : TRUE_SYSCALL;

	retire(c, 1);
	if (c->machine->kernel) {
		handle(c, kind, step->ip, &c->machine->next_syscall, c->thread);
		return;
	}
	unit_far(&c->unit, 0, 0);
	took(c, kind, step->ip, 0);
	pass_time(c, pause_ticks(c));
	if (c->machine->options.power)
		unit_sleep(&c->unit, 0);
	resume(c);
	/* No program may run MWAIT, so the next instruction stands in for it. */
	if (c->machine->options.power)
		unit_sleep(&c->unit, c->thread->next->ip);
}

static void interrupt(struct core *c)
{
	if (c->machine->kernel) {
		unit_interrupt(&c->unit, c->thread->next->ip);
		handle(c, TRUE_INTERRUPT, c->thread->next->ip, &c->machine->next_interrupt, c->thread);
	} else {
		suspend(c);
		resume(c);
	}
	c->interrupt_tsc = in_about(c, c->machine->options.interrupt_every);
}

/* Not one that the sideband would show, nor the pass's last. */
static bool can_lose_step(const struct thread *t)
{
	return t->next < t->run->steps + t->run->count - 1 && t->next->kind != STEP_NOTE;
}

/* Runs some steps untraced. */
static void lose_steps(struct core *c)
{
	struct thread *t = c->thread;

	for (uint64_t left = 1 + rng_below(&c->machine->rng, MOST_LOST_STEPS); left && can_lose_step(t);
	     left--) {
		t->next++;
		c->unit.tsc += TICKS_PER_NS;
	}
	t->instructions = 0;
}

static void overflow(struct core *c)
{
	struct thread *t = c->thread;

	lose_steps(c);
	while (c->machine->options.skd010 && can_lose_step(t) && t->next[-1].kind != STEP_RETURN)
		t->next++;
	unit_overflow(&c->unit, t->next->ip, t->next[-1].kind == STEP_RETURN);
	took(c, TRUE_BEGIN, 0, c->thread->next->ip);
	c->machine->truth->overflows++;
	c->overflow_tsc = in_about(c, c->machine->options.overflow_every);
}

static void fill_buffer(struct core *c)
{
	suspend(c);
	buffer_save(c);
	sideband_aux(&c->machine->sideband, core_origin(c), c->saved, 0, true);
	lose_steps(c);
	c->unit.tsc += pause_ticks(c);
	synchronize(c, 0);
	resume(c);
	c->machine->truth->losses++;
	c->loss_tsc = in_about(c, c->machine->options.loss_every);
}

static void look_at_trace(struct core *c)
{
	suspend(c);
	if (c->unit.tsc >= c->sample_tsc) {
		buffer_sample(c, c->thread->next->ip);
		c->sample_tsc = in_about(c, c->machine->options.sample_every) + 2 * pause_ticks(c);
	} else {
		buffer_snapshot(c);
		c->snapshot_tsc = in_about(c, c->machine->options.snapshot_every) + 2 * pause_ticks(c);
	}
	pass_time(c, pause_ticks(c));
	resume(c);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t next_disturbance(const struct core *c)
{
	return earlier(earlier(c->interrupt_tsc, c->loss_tsc), earlier(c->sample_tsc, c->snapshot_tsc));
}

static void disturb(struct core *c)
{
	if (c->unit.tsc >= c->psb_tsc)
		synchronize(c, c->thread->next->ip);
	else if (c->unit.tsc >= c->interrupt_tsc)
		interrupt(c);
	else if (c->unit.tsc >= c->loss_tsc)
		fill_buffer(c);
	else
		look_at_trace(c);
}

static void end_pass(struct core *c)
{
	const struct machine *m = c->machine;
	struct thread *t = c->thread;

	t->next = t->run->steps;
	t->done = ++t->passes >= m->options.passes && m->truth->trace_bytes >= m->options.min_bytes;
}

static bool is_untraced(const struct core *c, uint64_t ip)
{
	return ip >= c->machine->untraced.start && ip < c->machine->untraced.end;
}

/* Runs the function that the address filter leaves out, which @step calls or jumps to. */
static void leave_filter(struct core *c, const struct step *step)
{
	bool is_call = step->kind == STEP_CALL || step->kind == STEP_INDIRECT_CALL;

	retire(c, 1);
	unit_leave_filter(&c->unit, step[1].ip, step->kind == STEP_CALL || step->kind == STEP_JUMP);
	took(c, is_call ? TRUE_CALL : TRUE_JMP, step->ip, step[1].ip);
	unit_forget_returns(&c->unit);
	for (; is_untraced(c, c->thread->next->ip); c->thread->next++)
		pass_time(c, TICKS_PER_NS);
	resume(c);
}

/* Runs up to the next branch, but not past @deadline. */
static void advance(struct core *c, uint64_t deadline)
{
	struct thread *t = c->thread;
	const struct step *step = t->next;

	if (step->plain) {
		unsigned count = earlier(step->plain, (deadline - c->unit.tsc) / TICKS_PER_NS ?: 1);

		t->next += count;
		retire(c, count);
		return;
	}
	t->next++;
	if (step->kind == STEP_SYSCALL || step->kind == STEP_INT)
		system_call(c, step);
	else if (is_untraced(c, step[1].ip))
		leave_filter(c, step);
	else
		execute(c, t->run, step);
	if (misleads(c, step))
		execute(c, t->run, t->next++);
	/* Only a branch with a packet of its own tells exactly how far the trace got. */
	if (c->unit.tsc >= c->overflow_tsc && (step->kind == STEP_TAKEN || step->kind == STEP_RETURN))
		overflow(c);
	if (t->next == t->run->steps + t->run->count)
		end_pass(c);
	/* A PSB comes a little after it is due, so some fall inside a basic block. */
	if (c->psb_tsc == NEVER && c->unit.size - c->unit.psb_at >= c->machine->options.psb_bytes)
		c->psb_tsc = in_about(c, 6);
}

static void switch_in(struct core *c, struct thread *thread, uint64_t tsc)
{
	struct machine *m = c->machine;
	bool still_tracing = c->started && m->options.cpu_wide;

	if (still_tracing)
		pass_time(c, tsc - c->unit.tsc);
	c->unit.tsc = tsc;
	c->thread = thread;
	sideband_switch(&m->sideband, core_origin(c), false);
	if (!c->started || m->options.no_switches)
		sideband_trace_start(&m->sideband, core_origin(c));
	if (!c->started) {
		if (m->options.leading_packets)
			unit_lead_in(&c->unit);
		c->interrupt_tsc = in_about(c, m->options.interrupt_every);
		c->overflow_tsc = in_about(c, m->options.overflow_every);
		c->loss_tsc = in_about(c, m->options.loss_every);
		c->sample_tsc = in_about(c, m->options.sample_every);
		c->snapshot_tsc = in_about(c, m->options.snapshot_every);
		c->started = true;
	}
	if (still_tracing) {
		pass_time(c, pause_ticks(c));
		unit_forget_returns(&c->unit);
	} else {
		c->unit.tsc += pause_ticks(c);
		synchronize(c, 0);
	}
	resume(c);
}

/* A switch that is itself traced. */
static void preempt(struct core *c, struct thread *next, uint64_t tsc)
{
	pass_time(c, tsc - c->unit.tsc);
	if (next == c->thread)
		return;
	unit_interrupt(&c->unit, c->thread->next->ip);
	handle(c, TRUE_INTERRUPT, c->thread->next->ip, &c->machine->next_switch, next);
}

void core_run(struct core *c, struct thread *thread, uint64_t tsc)
{
	uint64_t end;

	if (c->occupied)
		preempt(c, thread, tsc);
	else
		switch_in(c, thread, tsc);
	end = in_about(c, c->machine->options.slice);
	while (!thread->done && c->unit.tsc < end) {
		uint64_t deadline = earlier(c->psb_tsc, next_disturbance(c));

		/* Whatever is due, the thread gets on. */
		if (c->unit.tsc >= deadline)
			disturb(c);
		advance(c, deadline > c->unit.tsc ? earlier(deadline, end) : c->unit.tsc);
	}
	c->occupied = !thread->done && c->machine->kernel && c->machine->options.cpu_wide;
	if (c->occupied)
		return;
	suspend(c);
	if (thread->done)
		write_exit(c->machine->sideband.writer, core_origin(c));
	sideband_switch(&c->machine->sideband, core_origin(c), true);
}
