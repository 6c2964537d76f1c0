/* Sets the machine up, and gives its CPUs to the threads turn by turn. */
#include <assert.h>
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tests/gen/pt/machine.h"

enum {
	TICKS_BETWEEN_TURNS = 1000
};

/* Single-stepping is slow, so each program is stepped once. */
static const struct run *run_of(const char *program)
{
	static struct {
		char name[16];
		struct run run;
	} known[8];
	size_t i = 0;

	while (known[i].name[0] && strcmp(known[i].name, program) != 0)
		i++;
	assert(i + 1 < COUNT(known) && strlen(program) < sizeof known[i].name);
	if (!known[i].name[0]) {
		memcpy(known[i].name, program, strlen(program));
		run_record(&known[i].run, program);
	}
	return known[i].run.count ? &known[i].run : NULL;
}

static void provoke_errata(struct pt_options *o)
{
	if (o->bdm64)
		o->program = "tsx";
	if (o->skd007 || o->skd010 || o->apl11 || o->apl12)
		o->overflow_every = o->overflow_every ?: 500;
	if (o->skd022 || o->guest) {
		o->kernel = true;
		o->interrupt_every = o->interrupt_every ?: 500;
	}
	o->filter |= o->skl014;
	o->cyc |= o->skd007 || o->skl168;
	o->mtc |= o->skl168 || o->skz84;
}

static struct pt_options with_defaults(struct pt_options o)
{
	provoke_errata(&o);
	o.program = o.program ?: "work";
	o.threads = o.threads ?: 1;
	o.slice = o.slice ?: o.threads > 1 || o.cpus > 1 ? 2000 : 1000000;
	o.psb_bytes = o.psb_bytes ?: 2048;
	o.mtc_period = o.mtc_period ?: 3;
	o.kernel |= o.kcore;
	o.window = o.window ?: 4096;
	o.mtc |= o.cpu_wide || o.sample_every;
	o.no_return_compression |= o.no_tnt;
	assert(!o.cpu_wide || o.cpus);
	assert(!o.kernel || o.threads == 1 || o.cpus == 1);
	assert(!o.kernel || !o.cpu_wide || o.cpus == 1);
	assert(!o.no_tsc || !(o.cpus || o.mtc));
	assert(!keeps_windows(&o) || !(o.count_only || o.loss_every || o.window % 8));
	return o;
}

static void start_threads(struct machine *m, const struct run *const runs[2])
{
	unsigned processes = m->options.other_program ? 2 : 1;

	for (unsigned i = 0; i < m->options.threads; i++) {
		struct thread *t = &m->threads[i];
		struct origin at = { tsc_to_ns(FIRST_TSC) + i, 0, PT_FIRST_TID + i % processes,
			             PT_FIRST_TID + i % processes };

		*t = (struct thread){ .run = runs[i % processes], .pid = at.pid, .tid = PT_FIRST_TID + i };
		t->next = t->run->steps;
		if (t->pid == t->tid)
			sideband_process(&m->sideband, at, t->run);
		else
			write_fork(m->sideband.writer, at, t->pid, t->tid);
	}
}

static void start_kernel(struct machine *m)
{
	sideband_kernel(&m->sideband, m->kernel);
	m->next_syscall = m->next_interrupt = m->kernel->steps;
	while (m->next_interrupt++->kind != STEP_SYSRET)
		;
	m->next_switch = m->next_interrupt;
	while (m->next_switch++->kind != STEP_IRET)
		;
	if (m->options.skd022 || m->options.guest)
		while (m->next_interrupt->kind != STEP_VM_ENTRY)
			m->next_interrupt++;
}

/* The first function that is called directly, and that goes nowhere else until it returns. */
static struct span find_leaf(const struct run *run)
{
	struct span leaf = { 0 };

	for (const struct step *step = run->steps; step < run->steps + run->count; step++) {
		if (step->kind == STEP_CALL) {
			leaf = (struct span){ step[1].ip, step[1].ip };
		} else if (step->ip < leaf.start || (step->kind > STEP_TAKEN && step->kind != STEP_RETURN)) {
			leaf = (struct span){ 0 };
		} else if (leaf.start) {
			leaf.end = step->ip + step->length > leaf.end ? step->ip + step->length : leaf.end;
			if (step->kind == STEP_RETURN)
				return leaf;
		}
	}
	errx(1, "%s has no function to leave out", run->path);
}

/* As perf spells it, with offsets in the file. */
static void set_filter(struct machine *m, const struct run *run)
{
	uint64_t base = run->text_start - run->text_offset;

	m->untraced = find_leaf(run);
	put_text(&m->filters, "filter 0x%" PRIx64 "/0x%" PRIx64 "@%s,filter 0x%" PRIx64 "/0x%" PRIx64 "@%s",
	         run->text_offset, m->untraced.start - run->text_start, run->path, m->untraced.end - base,
	         run->text_start + run->text_length - m->untraced.end, run->path);
	put_u8(&m->filters, 0);
	m->options.filters = (char *)m->filters.at;
}

/* Returns when the turn ended, or 0 if no thread is left. */
static uint64_t take_turn(struct machine *m, uint64_t turn, uint64_t tsc)
{
	uint64_t end = 0, places = m->options.threads > m->core_count ? m->options.threads : m->core_count;

	for (unsigned i = 0; i < m->options.threads; i++) {
		uint64_t place = m->options.cpus ? (i + turn) % places : i;

		if (m->threads[i].done)
			continue;
		end = end ?: tsc;
		if (place < m->core_count) {
			struct core *c = &m->cores[place];

			core_run(c, &m->threads[i], tsc + TICKS_PER_NS * rng_below(&m->rng, 100));
			end = c->unit.tsc > end ? c->unit.tsc : end;
		}
	}
	return end;
}

static void collect(struct machine *m, bool last)
{
	for (struct core *c = m->cores; c < m->cores + m->core_count; c++) {
		if (c->started && !keeps_windows(&m->options))
			buffer_save(c);
		else if (c->started && last && m->options.snapshot_every)
			buffer_snapshot(c);
	}
	/* The code that a snapshot needs may be long gone by the time that it is taken. */
	if (!m->options.snapshot_every)
		write_round(m->sideband.writer);
}

static void settle_truth(struct machine *m)
{
	struct pt_truth *t = m->truth;

	t->samples = (struct true_sample *)m->samples.at;
	t->sample_count = m->samples.len / sizeof *t->samples;
	t->branches = (struct true_branch *)m->branches.at;
	if (m->options.no_branches || m->options.no_tnt) {
		t->branch_count = t->instructions = 0;
	} else if (keeps_windows(&m->options)) {
		size_t all = t->branch_count;

		t->branch_count = t->instructions = 0;
		for (size_t i = 0; i < all; i++) {
			if (!t->branches[i].hidden) {
				t->instructions += t->branches[i].instructions;
				t->branches[t->branch_count++] = t->branches[i];
			}
		}
	}
}

static void simulate(struct machine *m)
{
	uint64_t tsc = FIRST_TSC;

	for (unsigned i = 0; i < m->core_count; i++) {
		m->cores[i] = (struct core){ .machine = m, .index = i };
		unit_init(&m->cores[i].unit, &m->options);
	}
	for (uint64_t turn = 0; tsc; turn++) {
		tsc = take_turn(m, turn, tsc + TICKS_BETWEEN_TURNS);
		collect(m, !tsc);
	}
	for (unsigned i = 0; i < m->core_count; i++) {
		unit_free(&m->cores[i].unit);
		bytes_free(&m->cores[i].sync_points);
	}
}

bool pt_generate(const char *path, const struct pt_options *options, struct pt_truth *truth)
{
	struct machine m = { .options = with_defaults(*options), .rng = { options->seed }, .truth = truth };
	const struct run *runs[] = { run_of(m.options.program),
		                     run_of(options->other_program ?: m.options.program) };

	*truth = (struct pt_truth){ 0 };
	m.kernel = m.options.kernel ? run_of("kernel") : NULL;
	if (!runs[0] || !runs[1] || (m.options.kernel && !m.kernel))
		return false;
	m.core_count = m.options.cpus ?: m.options.threads;
	m.cores = must_calloc(m.core_count, sizeof *m.cores);
	m.threads = must_calloc(m.options.threads, sizeof *m.threads);

	if (m.options.filter)
		set_filter(&m, runs[0]);
	sideband_open(&m.sideband, path, &m.options);
	if (m.kernel)
		start_kernel(&m);
	start_threads(&m, runs);
	simulate(&m);
	sideband_close(&m.sideband);
	settle_truth(&m);
	bytes_free(&m.filters);
	free(m.cores);
	free(m.threads);
	return true;
}

void pt_truth_free(struct pt_truth *truth)
{
	free(truth->branches);
	free(truth->samples);
	*truth = (struct pt_truth){ 0 };
}
