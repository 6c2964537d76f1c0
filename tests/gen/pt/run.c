#include "tests/gen/pt/run.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

char *traced_path(const char *program)
{
	struct bytes path = { 0 };

	put_text(&path, "%s/%s", TRACED_FOLDER, program);
	put_u8(&path, 0);
	return (char *)path.at;
}

void run_free(struct run *run)
{
	free(run->path);
	free(run->steps);
	free(run->changes);
	*run = (struct run){ 0 };
}

#if !defined __x86_64__ || defined SIFT_NO_LIBIPT

bool run_record(struct run *run, const char *program __attribute__((unused)))
{
	*run = (struct run){ 0 };
	return false;
}

#else

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CODE_SEGMENT_32 = 0x23
};

struct tracee {
	pid_t pid;
	struct user_regs_struct regs;
	ZydisDecoder decoder;
	struct user_regs_struct fallback; /* after an abort */
	bool ended;
};

/* What lies beyond the mapping reads as 0xff. */
static void peek(const struct tracee *t, uint64_t address, void *to, size_t len)
{
	for (size_t i = 0; i < len; i += sizeof(long)) {
		long word = ptrace(PTRACE_PEEKTEXT, t->pid, address + i, 0);

		memcpy((char *)to + i, &word, sizeof word);
	}
}

static bool has_stopped(struct tracee *t)
{
	int status;

	if (waitpid(t->pid, &status, 0) < 0 || !WIFSTOPPED(status))
		return false;
	if (WSTOPSIG(status) != SIGTRAP || ptrace(PTRACE_GETREGS, t->pid, 0, &t->regs))
		errx(1, "the traced program got signal %d after %#llx", WSTOPSIG(status), t->regs.rip);
	return true;
}

static bool launch(struct tracee *t, const char *path)
{
	t->pid = fork();
	if (t->pid < 0)
		err(1, "fork");
	if (!t->pid) {
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execl(path, path, NULL);
		_exit(1);
	}
	return has_stopped(t) && !ptrace(PTRACE_SETOPTIONS, t->pid, 0, PTRACE_O_EXITKILL);
}

static void find_text(struct run *run, const struct tracee *t)
{
	char line[512], *rest;
	FILE *maps;

	snprintf(line, sizeof line, "/proc/%d/maps", t->pid);
	maps = fopen(line, "r");
	if (!maps)
		err(1, "%s", line);
	while (fgets(line, sizeof line, maps) && !strstr(line, " r-xp "))
		;
	fclose(maps);
	run->text_start = strtoull(line, &rest, 16);
	run->text_length = strtoull(rest + 1, &rest, 16) - run->text_start;
	run->text_offset = strtoull(rest + strlen(" r-xp "), NULL, 16);
}

static void find_build_id(struct run *run)
{
	static const char note[] = "\4\0\0\0\24\0\0\0\3\0\0\0GNU";
	FILE *file = fopen(run->path, "r");
	char head[4096], *found;

	if (!file || !fread(head, sizeof head, 1, file) || fclose(file))
		err(1, "%s", run->path);
	found = memmem(head, sizeof head - sizeof run->build_id, note, sizeof note);
	if (!found)
		errx(1, "%s has no build id", run->path);
	memcpy(run->build_id, found + sizeof note, sizeof run->build_id);
}

static enum step_kind classify(const ZydisDecodedInstruction *insn)
{
	bool direct = insn->raw.imm[0].is_relative;

	/* clang-format off */
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_JMP: return direct ? STEP_JUMP : STEP_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL: return direct ? STEP_CALL : STEP_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET: return STEP_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL: return STEP_SYSCALL;
	case ZYDIS_MNEMONIC_INT: return STEP_INT;
	case ZYDIS_MNEMONIC_SYSRET: return STEP_SYSRET;
	case ZYDIS_MNEMONIC_IRETQ: return STEP_IRET;
	case ZYDIS_MNEMONIC_VMRESUME: return STEP_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN: return STEP_XBEGIN;
	case ZYDIS_MNEMONIC_XEND: return STEP_XEND;
	case ZYDIS_MNEMONIC_XABORT: return STEP_XABORT;
	case ZYDIS_MNEMONIC_PTWRITE: return insn->raw.rex.W ? STEP_PTWRITE_8 : STEP_PTWRITE_4;
	case ZYDIS_MNEMONIC_NOP:
		return insn->raw.disp.value > NOTE_END && insn->raw.disp.value <= NOTE_POKE ? STEP_NOTE : STEP_PLAIN;
	default: return insn->meta.category == ZYDIS_CATEGORY_COND_BR ? STEP_TAKEN : STEP_PLAIN;
	}
	/* clang-format on */
}

static uint32_t take_note(struct run *run, const struct tracee *t, enum note note)
{
	struct change c = { .note = note, .address = t->regs.rdi, .length = t->regs.rsi };
	long word;

	peek(t, c.address, c.before, sizeof c.before);
	if (note == NOTE_MAP) {
		c.offset = t->regs.rdx;
	} else if (note == NOTE_JIT) {
		peek(t, t->regs.rdx, c.name, sizeof c.name);
	} else {
		peek(t, t->regs.rdx, c.after, sizeof c.after);
		memcpy(&word, c.before, sizeof word);
		memcpy(&word, c.after, c.length);
		if (ptrace(PTRACE_POKETEXT, t->pid, c.address, word))
			err(1, "patching the traced program");
	}
	peek(t, c.address, c.after, sizeof c.after);
	run->changes = must_realloc(run->changes, run->change_count + 1, sizeof c);
	run->changes[run->change_count] = c;
	return run->change_count++;
}

static void execute(struct tracee *t, const ZydisDecodedInstruction *insn)
{
	uint64_t ip = t->regs.rip;

	do {
		if (ptrace(PTRACE_SINGLESTEP, t->pid, 0, 0) || !has_stopped(t))
			errx(1, "the traced program ended at %#" PRIx64, ip);
	} while (t->regs.rip == ip && insn->attributes & ZYDIS_ATTRIB_HAS_REP);
}

static struct step take_step(struct run *run, struct tracee *t)
{
	struct step step = { .ip = t->regs.rip };
	ZydisDecodedInstruction insn;
	uint8_t code[16];

	peek(t, step.ip, code, sizeof code);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&t->decoder, NULL, code, sizeof code, &insn)))
		errx(1, "no instruction at %#" PRIx64, step.ip);
	step.kind = classify(&insn);
	step.length = insn.length;
	step.value = step.kind == STEP_NOTE ? take_note(run, t, insn.raw.disp.value) : t->regs.rax;
	t->ended = insn.mnemonic == ZYDIS_MNEMONIC_NOP && insn.raw.disp.value == NOTE_END;

	if (step.kind == STEP_XBEGIN) {
		t->fallback = t->regs;
		t->fallback.rip += step.length + insn.raw.imm[0].value.s;
	}
	if (step.kind >= STEP_SYSRET) {
		t->regs.rip += step.length;
		if (step.kind == STEP_XABORT)
			t->regs = t->fallback;
		if (ptrace(PTRACE_SETREGS, t->pid, 0, &t->regs))
			err(1, "stepping over an instruction");
	} else {
		execute(t, &insn);
	}
	if (step.kind == STEP_TAKEN && t->regs.rip == step.ip + step.length)
		step.kind = STEP_NOT_TAKEN;
	return step;
}

static void take_steps(struct run *run, struct tracee *t)
{
	struct bytes steps = { 0 };

	for (bool last = false; !last; run->count++) {
		struct step step;

		last = t->ended;
		step = take_step(run, t);
		put_data(&steps, &step, sizeof step);
	}
	bytes_extend(&steps, sizeof *run->steps);
	run->steps = (struct step *)steps.at;
	run->steps[run->count] = run->steps[0];
	for (size_t i = run->count; i--;)
		if (run->steps[i].kind == STEP_PLAIN)
			run->steps[i].plain = run->steps[i + 1].plain % UINT8_MAX + 1;
}

static void move_to_vmlinux(struct run *run)
{
	uint64_t distance = KERNEL_TEXT - run->text_start;

	for (size_t i = 0; i <= run->count; i++)
		run->steps[i].ip += distance;
	for (size_t i = 0; i < run->change_count; i++)
		run->changes[i].address += distance;
	run->text_start = KERNEL_TEXT;
	free(run->path);
	run->path = traced_path("vmlinux");
}

/* Stepping is several times faster when it wakes no other CPU. */
static void stay_on_this_cpu(cpu_set_t *before)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_getaffinity(0, sizeof *before, before);
	sched_setaffinity(0, sizeof one, &one);
}

bool run_record(struct run *run, const char *program)
{
	struct tracee t = { 0 };
	cpu_set_t cpus;

	*run = (struct run){ .path = traced_path(program) };
	if (access(run->path, X_OK))
		err(1, "%s", run->path);
	stay_on_this_cpu(&cpus);
	if (launch(&t, run->path)) {
		run->bits = t.regs.cs == CODE_SEGMENT_32 ? 32 : 64;
		if (run->bits == 32)
			ZydisDecoderInit(&t.decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
		else
			ZydisDecoderInit(&t.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
		find_text(run, &t);
		take_steps(run, &t);
		kill(t.pid, SIGKILL);
		waitpid(t.pid, NULL, 0);
	}
	sched_setaffinity(0, sizeof cpus, &cpus);
	if (!run->count)
		run_free(run);
	else if (!strcmp(program, "kernel"))
		move_to_vmlinux(run);
	if (run->count)
		find_build_id(run);
	return run->count;
}

#endif
