/*
 * Any tracepoint, from the declarations of its fields. kernel_events.c has those of Linux 6.1 on x86-64 for
 * interrupts, work items, timers, block requests, system calls, locks and KVM.
 *
 *	writer_add_tracepoints(w, "irq:softirq_* timer:hr*", PERF_SAMPLE_CALLCHAIN);
 *	FIRE(w, "irq:softirq_entry", AT(1000, 0, 101), SET("vec", 3));
 *	FIRE(w, "irq:softirq_exit", AT(1200, 0, 101), SET("vec", 3), SET("common_flags", IN_SOFTIRQ),
 *	     CHAIN(PERF_CONTEXT_KERNEL, 0xffffffff81000010));
 */
#pragma once

#include "tests/gen/sched_events.h"

struct layout {
	const char *name; /* "system:name"; it must outlive the writer */
	/* As in C, such as "int irq; __data_loc char[] name; char comm[16]". "int op:8" sets a size. */
	const char *fields;
	const char *print; /* what follows "print fmt: "; may be NULL */
};

/* Ends with one that has no name. */
extern const struct layout kernel_events[];

/* Its samples have SAMPLE_USUAL, PERF_SAMPLE_RAW and @more. Returns it, for changes before any record. */
struct event *writer_add_tracepoint(struct writer *w, const struct layout *layout, uint64_t more);
/* Those of kernel_events that fit any of the @patterns, which spaces separate, and are not added yet. */
void writer_add_tracepoints(struct writer *w, const char *patterns, uint64_t more);

struct value {
	const char *field; /* NULL for the call chain */
	uint64_t number;   /* or how many items there are */
	const char *text;
	const uint64_t *items;
	bool is_optional; /* the layout may lack the field */
};

/* clang-format off */
#define SET(name, value) { .field = (name), .number = (value) }
#define SET_TEXT(name, value) { .field = (name), .text = (value) }
#define SET_ITEMS(name, ...) { .field = (name), .number = COUNT(((uint64_t[]){ __VA_ARGS__ })), .items = (const uint64_t[]){ __VA_ARGS__ } }
#define CHAIN(...) SET_ITEMS(NULL, __VA_ARGS__)
/* clang-format on */

/* Fields that are not given are 0, or empty. */
void write_tracepoint(struct writer *w, const char *name, struct origin at, const struct value *values,
                      size_t count);
#define FIRE(w, name, at, ...)                                               \
	write_tracepoint(w, name, at, (const struct value[]){ __VA_ARGS__ }, \
	                 sizeof((const struct value[]){ __VA_ARGS__ }) / sizeof(struct value))
