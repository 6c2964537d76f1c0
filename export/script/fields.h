/* Which fields `script` shows for each type of event: perf's defaults, changed by -F. */
#pragma once

#include "reader/base/error.h"
#include "reader/header/header.h"

/* Each has a row in fields.c, a place in a line in lines.c, and a column in tables/script.c. */
enum sift_script_field {
	SIFT_F_COMM,
	SIFT_F_PID,
	SIFT_F_TID,
	SIFT_F_CPU,
	SIFT_F_TOD,
	SIFT_F_TIME,
	SIFT_F_PERIOD,
	SIFT_F_EVENT,
	SIFT_F_FLAGS,
	SIFT_F_CALLINDENT,
	SIFT_F_TRACE,
	SIFT_F_SYNTH,
	SIFT_F_ADDR,
	SIFT_F_DATA_SRC,
	SIFT_F_WEIGHT,
	SIFT_F_INS_LAT,
	SIFT_F_RETIRE_LAT,
	SIFT_F_CGROUP,
	SIFT_F_IP,
	SIFT_F_SYM,
	SIFT_F_SYMOFF,
	SIFT_F_DSO,
	SIFT_F_SRCLINE,
	SIFT_F_IREGS,
	SIFT_F_UREGS,
	SIFT_F_BRSTACK,
	SIFT_F_BRSTACKSYM,
	SIFT_F_BPF_OUTPUT,
	SIFT_F_INSNLEN,
	SIFT_F_INSN,
	SIFT_F_PHYS_ADDR,
	SIFT_F_DATA_PAGE_SIZE,
	SIFT_F_CODE_PAGE_SIZE,
	SIFT_F_IPC,
	SIFT_F_COUNT
};

/* A set of fields is a uint64_t of these. */
#define SIFT_F(name) (UINT64_C(1) << SIFT_F_##name)
#define SIFT_F_SYMBOLIC \
	(SIFT_F(SYM) | SIFT_F(DSO) | SIFT_F(SRCLINE) | SIFT_F(BRSTACKSYM) | SIFT_F(CALLINDENT))

/* The kernel's fixed types of event, then one for all other PMUs, and one for SIFT_TYPE_SYNTH. */
enum {
	SIFT_TYPE_OTHER = SIFT_TYPE_BREAKPOINT + 1,
	SIFT_TYPE_OF_SYNTH,
	SIFT_SCRIPT_TYPES
};

struct sift_fields {
	struct sift_type_fields {
		uint64_t chosen;
		uint64_t demanded; /* by name, with -F */
		bool changed;
	} types[SIFT_SCRIPT_TYPES];
	bool hide_stacks;
	bool pads_dso; /* before a callindent */
};

/* A table has the same default fields for every type; lines have perf's. */
struct sift_fields sift_fields_default(bool for_table);
/* Applies one argument of -F. Returns 0 or -1. */
int sift_fields_parse(struct sift_fields *fields, struct sift_text list, struct sift_error *err);
/* Fails if a field was demanded that the recording does not have. */
int sift_fields_check(const struct sift_fields *fields, const struct sift_header *header,
                      struct sift_error *err);

/* Those of the type of @attr, recorded or not. If there are none, its samples are left out. */
uint64_t sift_fields_chosen(const struct sift_fields *fields, const struct sift_attr *attr);
/* The fields of the lines of @attr. As in perf, all events of one type have those that suit the first. */
uint64_t sift_fields_of_lines(const struct sift_fields *fields, const struct sift_header *header,
                              const struct sift_attr *attr);
/* The chosen fields that @attr itself records. */
uint64_t sift_fields_of_rows(const struct sift_fields *fields, const struct sift_attr *attr);

/* Whether it is the event that carries other records, but has no samples. */
static inline bool sift_attr_is_dummy(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_SOFTWARE && attr->config == SIFT_SOFTWARE_DUMMY;
}
