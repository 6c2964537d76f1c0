/* The phrases that the texts about waits share. */
#pragma once

#include "export/formats/writer.h"
#include "offcpu/why/verdict.h"

/* "chain A (158)" */
void sift_put_task(struct sift_writer *w, const struct sift_task *task);
/* "chain C (160)", "an interrupt" or "a softirq". */
void sift_put_waker(struct sift_writer *w, const struct sift_readying *readying);

/* What follows "it was", such as "waiting for the disk nvme0n1". @detail and @culprit may be NULL. */
void sift_put_cause(struct sift_writer *w, enum sift_why cause, enum sift_evidence evidence,
                    const char *detail, const struct sift_task *culprit);

/* "server (158) was off the CPU for at least 2.001 s in state S", with "at least" for an open wait. */
void sift_put_absence(struct sift_writer *w, const struct sift_wait *wait);
/* Why it is "at least", such as "had not ended when the trace did". */
const char *sift_openness_words(const struct sift_wait *wait);

/* The innermost frame that says something: one past those of the scheduler and of tracing. */
const struct sift_path *sift_telling_frame(const struct sift_path *path);
/* A function's name, or else its binary's in brackets. */
void sift_put_frame_name(struct sift_writer *w, const struct sift_stack_frame *frame);
/* "pipe_read < vfs_read < ... < read < take < chain_a": a few of the kernel's frames and the program's. */
void sift_put_stack_in_brief(struct sift_writer *w, const struct sift_path *path);
/* That on a line of its own, after @words; or nothing, if @path is NULL. */
void sift_put_stack_line(struct sift_writer *w, size_t indent, const char *words,
                         const struct sift_path *path);
