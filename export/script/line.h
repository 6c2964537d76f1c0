/* The parts of a line, for the files of this folder. */
#pragma once

#include "export/script/names.h"
#include "export/script/script.h"

struct sift_line;

/* Puts one field of @hit. Returns 0 or -1; a failure to write is left in the writer. */
typedef int sift_part_fn(struct sift_script *script, const struct sift_line *line, const struct sift_hit *hit,
                         struct sift_error *err);

/* How the lines of one event are made. */
struct sift_line {
	const struct sift_attr *attr;
	uint64_t fields;
	bool shows_stack;
	bool can_be_queued; /* it ends with its stack, and needs nothing else of a sample but its period */
	struct sift_trace_format *trace;       /* NULL if it has none to show */
	sift_part_fn *parts[SIFT_F_COUNT + 1]; /* what follows the lead; ends with NULL */
};

/* NULL when out of memory. */
const struct sift_line *sift_script_line(struct sift_script *script, const struct sift_attr *attr);

/* perf forgets a task at its EXIT, unless there is a hardware trace to decode. */
static inline bool sift_script_forgets(const struct sift_script *script, const struct sift_task *task)
{
	return task->exited && !script->header->aux.present;
}

/* Who, where and when: the start of every line. */
struct sift_lead {
	const struct sift_name *name; /* if NULL, the task is shown by `named_tid` */
	int32_t named_tid, pid, tid, cpu;
	uint64_t time;
};

void sift_put_lead(struct sift_script *script, const struct sift_line *line, const struct sift_lead *lead);

/* queue.c: as sift_script_put_hit(), for a line that can be queued. */
int sift_script_queue(struct sift_script *script, const struct sift_line *line, const struct sift_lead *lead,
                      const struct sift_hit *hit, struct sift_error *err);

/* perf's unwinder reads all ones beyond the copy of the stack, and shows that as a frame. */
static inline size_t sift_shown_depth(const struct sift_stack *stack)
{
	return stack->frames.len + stack->copy_ended;
}

/* places.c. The first fills in so many frames, from @next on. */
int sift_script_show_stack(const struct sift_stack *stack, const struct sift_line *line,
                           struct sift_shown_frame *next, struct sift_error *err);
void sift_script_put_stack(struct sift_page *page, uint64_t fields, const struct sift_shown_frame *frames,
                           size_t count);
sift_part_fn sift_part_source, sift_part_target, sift_part_source_line; /* of a branch */
sift_part_fn sift_part_ip, sift_part_addr, sift_part_branches;
/* registers.c */
sift_part_fn sift_part_iregs, sift_part_uregs;
/* memory.c */
sift_part_fn sift_part_data_src, sift_part_phys_addr, sift_part_data_page_size, sift_part_code_page_size;
/* flow.c */
sift_part_fn sift_part_flags, sift_part_callindent, sift_part_insnlen, sift_part_insn, sift_part_ipc;
/* synth.c */
sift_part_fn sift_part_synth;
/* bpf_output.c */
sift_part_fn sift_part_bpf_output;

/* Starts the definition of a part, which need not use all its arguments. */
#define SIFT_PART(name)                                                                \
	int name(struct sift_script *script, SIFT_UNUSED const struct sift_line *line, \
	         SIFT_UNUSED const struct sift_hit *hit, SIFT_UNUSED struct sift_error *err)
