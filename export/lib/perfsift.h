/*
 * libperfsift reads Linux perf.data recordings, of any form, architecture and byte order.
 *
 *	struct perfsift_recording *recording = perfsift_open("perf.data", NULL, &error);
 *
 *	while ((rc = perfsift_next(recording, &event, &error)) > 0)
 *		use(event);
 *	perfsift_close(recording);
 *
 * It prints nothing, handles no signal, starts no thread and never exits. Use a recording, and all that comes
 * from it, on one thread at a time; different recordings share nothing. Text from a recording can be any
 * bytes, so escape it before you show it.
 *
 * Later versions only add: functions, options, enumerators, and members of objects. So expect codes and kinds
 * that are not listed here. struct perfsift_error never grows, and its text is no part of the contract.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef PERFSIFT_H
#define PERFSIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perfsift_recording;
struct perfsift_event;
struct perfsift_value;
struct perfsift_stack;
struct perfsift_frame;

/* That of the library that is running, such as "0.1.0". */
const char *perfsift_version(void);

/* Errors. A call that fails returns NULL or -1 and fills in the caller's @error, unless that is NULL. */

enum perfsift_code {
	PERFSIFT_ERROR_MEMORY = 1,
	PERFSIFT_ERROR_IO = 2,       /* the system refused a read, or a write to TMPDIR */
	PERFSIFT_ERROR_INPUT = 3,    /* a file is not what it should be, or is past a limit */
	PERFSIFT_ERROR_ARGUMENT = 4, /* the call itself is wrong, or asks for a newer library */
};

struct perfsift_error {
	enum perfsift_code code;
	int errnum; /* for PERFSIFT_ERROR_IO, the errno of the system call that failed, if one did; or 0 */
	char text[1024]; /* one line for a person */
};

/* Recordings. */

/* Read the recording and its binaries into memory. A mapped file that someone shortens raises SIGBUS. */
#define PERFSIFT_NO_MMAP 0x1u
#define PERFSIFT_NO_DEMANGLE 0x2u
/* Give no frames for inlined functions. */
#define PERFSIFT_NO_INLINE 0x4u

/* Start with all zeros, which mean the defaults, and set `size`. The library copies the strings. */
struct perfsift_options {
	size_t size; /* sizeof(struct perfsift_options) */
	uint32_t flags;
	uint32_t max_stack;              /* frames, not counting inlined ones; 127 by default */
	const char *tracing_data;        /* a recording that lends its tracepoint formats */
	const char *const *symbol_paths; /* files and folders with binaries; the list ends with NULL */
	const char *symfs;               /* a root under which to look for the recorded paths */
	const char *kallsyms;            /* a copy of the recorded machine's /proc/kallsyms */
	const char *vmlinux;
	const char *guest_kallsyms, *guest_vmlinux; /* the same two for the kernel of a virtual machine */
};

/* @path is a file, a directory, or "-" for standard input. @options may be NULL. */
struct perfsift_recording *perfsift_open(const char *path, const struct perfsift_options *options,
                                         struct perfsift_error *error);
/* Reads a file, pipe or socket from where it stands. @fd stays yours, and must outlive the recording. */
struct perfsift_recording *perfsift_open_fd(int fd, const struct perfsift_options *options,
                                            struct perfsift_error *error);
/* Ends the life of all that came from it. NULL is fine. */
void perfsift_close(struct perfsift_recording *recording);

/*
 * Sets *@event to the next in time order, and returns 1; or returns 0 at the end, or -1, as it then always
 * will. The event, and all that comes from it, lasts until the next call. Damage is no failure: what can be
 * read is delivered, and perfsift_is_sound() tells whether that was all. On a pipe or a socket it waits for
 * input, even through O_NONBLOCK and signals.
 */
int perfsift_next(struct perfsift_recording *recording, const struct perfsift_event **event,
                  struct perfsift_error *error);

/* False if records were cut off, lost, late or undecodable. It is final only after the last event. */
bool perfsift_is_sound(const struct perfsift_recording *recording);
/* The object of `perfsift info --format json`. It is final likewise, and lasts until this is called again. */
const struct perfsift_value *perfsift_info(struct perfsift_recording *recording,
                                           struct perfsift_error *error);

/* Events. */

enum perfsift_kind_of_event {
	PERFSIFT_EVENT_SAMPLE = 1, /* or one counter of a sample that read a group */
	PERFSIFT_EVENT_RECORD = 2, /* any other record, such as MMAP2 or COMM */
	PERFSIFT_EVENT_GAP = 3,    /* records are missing from this time on; its fields say for how long */
};

#define PERFSIFT_NO_TIME UINT64_MAX

enum perfsift_kind_of_event perfsift_event_kind(const struct perfsift_event *event);
/* A sample's event, such as "cycles:u"; a record's type, such as "MMAP2" or "UNKNOWN"; or "GAP". */
const char *perfsift_event_name(const struct perfsift_event *event);
/* On the recording's clock; or PERFSIFT_NO_TIME. */
uint64_t perfsift_event_time_ns(const struct perfsift_event *event);
/* These three give -1 if it was not recorded. */
int32_t perfsift_event_pid(const struct perfsift_event *event);
int32_t perfsift_event_tid(const struct perfsift_event *event);
int32_t perfsift_event_cpu(const struct perfsift_event *event);
/* The task's name at the time; NULL if unknown. */
const char *perfsift_event_comm(const struct perfsift_event *event);
/* How many events a sample stands for; 0 if it is no sample. */
uint64_t perfsift_event_period(const struct perfsift_event *event);

/* All else that it says: the object `fields` of `perfsift dump --format json`. */
const struct perfsift_value *perfsift_event_fields(const struct perfsift_event *event,
                                                   struct perfsift_error *error);
/* A tracepoint's fields as an object. The value is of the null kind for other events, or with no format. */
const struct perfsift_value *perfsift_event_trace(const struct perfsift_event *event,
                                                  struct perfsift_error *error);

/* Values. All these calls take NULL as a value of the null kind, so they can be chained. */

enum perfsift_kind_of_value {
	PERFSIFT_VALUE_NULL = 0, /* unknown */
	PERFSIFT_VALUE_BOOL = 1,
	PERFSIFT_VALUE_INT = 2,
	PERFSIFT_VALUE_UINT = 3,
	PERFSIFT_VALUE_HEX = 4, /* an address or a bit mask */
	PERFSIFT_VALUE_REAL = 5,
	PERFSIFT_VALUE_TEXT = 6,
	PERFSIFT_VALUE_BLOB = 7,
	PERFSIFT_VALUE_LIST = 8,
	PERFSIFT_VALUE_OBJECT = 9,
};

enum perfsift_kind_of_value perfsift_value_kind(const struct perfsift_value *value);
/* These two take a BOOL, INT, UINT or HEX that fits. Otherwise they give false, and leave *@number alone. */
bool perfsift_value_int(const struct perfsift_value *value, int64_t *number);
bool perfsift_value_uint(const struct perfsift_value *value, uint64_t *number);
/* Likewise for a REAL. */
bool perfsift_value_real(const struct perfsift_value *value, double *number);
/* NULL unless it is TEXT. It ends with a NUL. */
const char *perfsift_value_text(const struct perfsift_value *value);
/* NULL unless it is a BLOB. */
const void *perfsift_value_blob(const struct perfsift_value *value);
/* The bytes of a TEXT or BLOB, or the items of a LIST or OBJECT; else 0. */
size_t perfsift_value_length(const struct perfsift_value *value);
/* These three give NULL if there is no such item. A key is the name of an object's item. */
const struct perfsift_value *perfsift_value_item(const struct perfsift_value *value, size_t index);
const char *perfsift_value_key(const struct perfsift_value *value, size_t index);
const struct perfsift_value *perfsift_value_member(const struct perfsift_value *value, const char *key);

/*
 * Stacks. No binary is opened before one is asked for. These calls too can be chained: NULL is a stack with
 * no frames, or a frame of which nothing is known.
 */

/* From a sample's call chain, LBR or copy of the user stack, or else its ip. Other events have no frames. */
const struct perfsift_stack *perfsift_event_stack(const struct perfsift_event *event,
                                                  struct perfsift_error *error);
size_t perfsift_stack_depth(const struct perfsift_stack *stack);
/* Whether outer frames are missing. */
bool perfsift_stack_is_cut_short(const struct perfsift_stack *stack);
/* The innermost is at 0. NULL past the outermost. */
const struct perfsift_frame *perfsift_stack_frame(const struct perfsift_stack *stack, size_t index);

/* The strings of a frame last as long as the recording. */

uint64_t perfsift_frame_ip(const struct perfsift_frame *frame);
/* The function, and the path of its binary. NULL if unknown. */
const char *perfsift_frame_sym(const struct perfsift_frame *frame);
const char *perfsift_frame_dso(const struct perfsift_frame *frame);
/* The ip's offset in the function, or in the one into which that was inlined; -1 if unknown. */
int64_t perfsift_frame_symoff(const struct perfsift_frame *frame);
bool perfsift_frame_is_inlined(const struct perfsift_frame *frame);
bool perfsift_frame_is_kernel(const struct perfsift_frame *frame);
/* Whether the code ran in a virtual machine of the recorded one. Its kernel is a kernel too. */
bool perfsift_frame_is_guest(const struct perfsift_frame *frame);
/* A few words on why the function is unknown, or may be the wrong one. NULL if there is nothing to say. */
const char *perfsift_frame_caveat(const struct perfsift_frame *frame);
/* Sets *@path and *@line from DWARF, and returns 1; or returns 0 if they are unknown, or -1. */
int perfsift_frame_source(const struct perfsift_frame *frame, const char **path, uint32_t *line,
                          struct perfsift_error *error);

#ifdef __cplusplus
}
#endif

#endif
