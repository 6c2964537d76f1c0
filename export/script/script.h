/* Samples and other records as the lines that `perf script` prints. */
#pragma once

#include "decode/unwind/stack.h"
#include "export/formats/page.h"
#include "export/script/fields.h"

/* Set the members before the first blank line, leave the rest zero, and init the page. */
struct sift_script {
	const struct sift_header *header;
	const struct sift_fields *fields;
	const struct sift_tasks *tasks;
	struct sift_stack *stack; /* with the resolver */
	bool nanoseconds;

	struct sift_page page;
	SIFT_VEC(struct sift_line *) lines; /* by attr, made on first use */
	size_t data_src_width;              /* the greatest so far */
	size_t indent_width;                /* of the callindent field, which changes seldom */
	uint32_t last_ns;                   /* within its second */
	uint64_t last_digits;               /* the last eight of that */
	struct sift_arena arena;
};

/* These return 0 or -1. */

int sift_script_put_hit(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err);
/* For an error in a hardware trace. */
int sift_script_put_error(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err);
/* For MMAP, MMAP2, COMM, FORK, EXIT, SWITCH, SWITCH_CPU_WIDE and LOST, once the tasks have been fed it. */
int sift_script_put_record(struct sift_script *script, const struct sift_event *event,
                           struct sift_error *err);

/* Whether any of the recording's lines needs its hit's location, or the resolver. */
bool sift_script_needs_symbols(const struct sift_script *script);
void sift_script_free(struct sift_script *script);
