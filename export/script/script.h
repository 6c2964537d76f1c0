/* Samples and other records as the lines that `perf script` prints. */
#pragma once

#include "decode/unwind/stack.h"
#include "export/formats/page.h"
#include "export/script/fields.h"
#include "reader/base/channel.h"

/* A frame with all that its text needs. Unlike the stack's own, it outlasts the sample. */
struct sift_shown_frame {
	uint64_t ip, offset; /* the second is the location's */
	const struct sift_dso *dso;
	const struct sift_symbol *holder; /* the location's; `symbol` may have been inlined into it */
	const struct sift_symbol *symbol;
	const struct sift_source *source;
};

enum sift_script_times {
	SIFT_TIMES_OF_TRACE,
	SIFT_TIMES_SINCE_FIRST,
	SIFT_TIMES_SINCE_LAST,
};

/* Set the members before the first blank line, leave the rest zero, and init the page. */
struct sift_script {
	const struct sift_header *header;
	const struct sift_fields *fields;
	const struct sift_tasks *tasks;
	struct sift_stack *stack; /* with the resolver */
	bool nanoseconds;
	enum sift_script_times times;

	SIFT_VEC(struct sift_line *) lines; /* by attr, made on first use */
	SIFT_VEC(struct sift_shown_frame) frames;
	struct sift_channel queue;
	struct sift_arena arena;

	/* While the queue has a thread, the rest is that one's, and so has cache lines of its own. */
	_Alignas(64) struct sift_page page;
	struct sift_hit queued_hit; /* has only a period */
	size_t data_src_width;      /* the greatest so far */
	size_t indent_width;        /* of the callindent field, which changes seldom */
	uint64_t base_ns;           /* that relative times count from; 0 before the first line */
	uint32_t last_ns;           /* within its second */
	uint64_t last_digits;       /* the last eight of that */
};

/* These return 0 or -1. */

int sift_script_put_hit(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err);
/* For an error in a hardware trace. */
int sift_script_put_error(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err);
/* For MMAP, MMAP2, COMM, FORK, EXIT, SWITCH, SWITCH_CPU_WIDE and LOST, once the tasks have been fed it. */
int sift_script_put_record(struct sift_script *script, const struct sift_event *event,
                           struct sift_error *err);

/* Nothing else may use the writer then, until the queue has been finished. */
void sift_script_use_thread(struct sift_script *script, struct sift_workers *worker);
/* Whether any of the recording's lines needs its hit's location, or the resolver. */
bool sift_script_needs_symbols(const struct sift_script *script);
void sift_script_free(struct sift_script *script);
