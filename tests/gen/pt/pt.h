/*
 * Intel PT recordings whose truth is known, made without the hardware.
 *
 * A real program is single-stepped once (run.h). A simulated machine then replays those steps in any number
 * of threads and passes, and encodes what its trace unit would emit (unit.h).
 *
 *	struct pt_truth truth;
 *
 *	if (!pt_generate("perf.data", &(struct pt_options){ .mtc = true, .threads = 3, .cpus = 2 }, &truth))
 *		skip();
 *
 * An instruction takes 1 ns, which is 2 cycles and 2 ticks of the TSC.
 */
#pragma once

#include "tests/gen/pt/run.h"

enum {
	PT_FIRST_TID = 101
};

/* Zero gives the default. "Every N" counts instructions, and is an average. */
struct pt_options {
	/*
	 * work (default), work-O0, work-32, busy (a long pass of work), sprawl (2 MB of hot code), tsx, remap
	 * or jit. With
	 * @other_program, every second thread belongs to a second process, which has other code at the same
	 * addresses.
	 */
	const char *program, *other_program;
	uint64_t passes;    /* of each thread; default 1 */
	uint64_t min_bytes; /* go on for more passes until there is this much trace */
	uint64_t seed;

	uint64_t threads;    /* default 1, which remap and jit need, and @kernel unless @cpus is 1 */
	uint64_t cpus;       /* a trace for each of so many CPUs; by default one for each thread */
	uint64_t slice;      /* threads change CPU every N; default 2,000, or a million for a lone thread */
	bool cpu_wide;       /* as `perf record -a`: tracing stays on between threads. Implies @mtc */
	bool switch_samples; /* switches are sched_switch samples, as before Linux 4.3 */
	bool no_switches;    /* as --no-switch-events: only ITRACE_START records tell of threads */
	bool kernel;         /* system calls and interrupts are traced too, in traced_path("vmlinux") */
	bool kcore;          /* the same, but the recording is a folder that holds the kernel's code */

	uint64_t psb_bytes; /* default 2,048 */
	bool no_return_compression, long_tnt, deferred_tips;
	bool no_tsc, mtc, cyc;
	uint64_t mtc_period;      /* an MTC every 25 << N ns; default 3 */
	bool no_branches, no_tnt; /* branch=0 and notnt: the truth then holds no branches */
	bool ptwrite, power, events;

	uint64_t interrupt_every, overflow_every;
	uint64_t loss_every;     /* the buffer fills, and tracing stops for a while */
	uint64_t sample_every;   /* samples of `cycles` beside the trace. Implies @mtc */
	uint64_t snapshot_every; /* only the last @window bytes are kept each time */
	bool aux_samples;        /* the same, but in each sample. Needs @sample_every */
	bool aux_output;         /* `cycles` claims to put its samples in the trace. Needs @sample_every */
	uint64_t window;         /* default 4,096 */

	bool filter;         /* an address filter leaves out one function */
	const char *filters; /* the generator's own: that filter as text */
	bool guest; /* each interrupt runs a guest, whose trace is not in the truth. Implies @kernel */
	bool leading_packets; /* some come before the first PSB */

	/* The processor's errata, as doc/contributing/pt-decoder.md has them. Each implies the options
	 * that make it strike. */
	bool bdm64, bdm70, skd007, skd010, skd022, skl014, skl168, skz84, apl11, apl12;

	bool pipe;
	bool at_home;    /* as in writer_options, for code without a build id; a pipe implies it */
	bool count_only; /* leave the truth's list of branches empty */
};

enum true_kind {
	TRUE_JCC,
	TRUE_JMP,
	TRUE_CALL,
	TRUE_RETURN,
	TRUE_SYSCALL,
	TRUE_SYSRET,
	TRUE_INT,
	TRUE_IRET,
	TRUE_VM_ENTRY,
	TRUE_ABORT,     /* of a transaction */
	TRUE_INTERRUPT, /* @from is the instruction that has not run yet */
	TRUE_BEGIN,     /* tracing starts, or resumes after an overflow; a PSB is no such thing */
};

/* A branch that was taken. An end that lies outside the trace is 0. */
struct true_branch {
	uint64_t time_ns, from, to;
	uint32_t tid, cpu;
	uint32_t instructions; /* since the thread's branch before, with this one */
	enum true_kind kind;
	bool hidden; /* the generator's own */
};

struct true_sample {
	uint64_t time_ns, ip;
	uint32_t tid, cpu;
};

/* What the file shows. The branches of each thread, and of each CPU, are in time order. */
struct pt_truth {
	struct true_branch *branches;
	struct true_sample *samples;
	size_t branch_count, sample_count;
	uint64_t instructions, overflows, losses, ptwrites, trace_bytes;
};

/*
 * Writes the recording to @path, and for the program jit, jit-101.dump to the current folder. Returns false
 * if this machine cannot single-step the program. Steps are kept until the process ends.
 */
bool pt_generate(const char *path, const struct pt_options *options, struct pt_truth *truth);
void pt_truth_free(struct pt_truth *truth);

/* Sets options from words such as "mtc threads=3 program=jit", and keeps pointers into @words. */
void pt_parse_options(struct pt_options *options, char *words);
/* The kind as perf's `flags` field has it, apart from "tr end". */
const char *true_kind_name(enum true_kind kind);
