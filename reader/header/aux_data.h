/*
 * Where a recording's hardware trace is. Such a recording is looked through to its end before its first event
 * is delivered, so this is complete by then. All zeros is a recording that has none.
 */
#pragma once

#include "reader/base/frame.h"
#include "reader/base/spool.h"

enum sift_aux_format {
	SIFT_AUX_INTEL_PT = 1,
	SIFT_AUX_INTEL_BTS,
	SIFT_AUX_CORESIGHT,
	SIFT_AUX_ARM_SPE,
	SIFT_AUX_S390_CPUMSF,
	SIFT_AUX_HISI_PTT,
};

#define SIFT_AUX_TRUNCATED 1 /* in an AUX record's flags */
#define SIFT_AUX_SETTINGS 16

/* The payload of one AUXTRACE record. */
struct sift_aux_buffer {
	struct sift_bytes bytes; /* with up to 7 of padding; they last as long as the recording */
	uint64_t offset;         /* in all that its ring buffer has carried */
	uint64_t reference;      /* the hardware's clock when it was saved */
	uint32_t ring;
	int32_t tid, cpu;
};

/* A place at which tracing stopped because a ring buffer was full. */
struct sift_aux_loss {
	uint64_t offset;
	int32_t tid, cpu;
};

struct sift_aux_data {
	bool present;
	uint32_t format;
	uint64_t settings[SIFT_AUX_SETTINGS]; /* the first words of AUXTRACE_INFO, which the format defines */
	SIFT_VEC(char) filters;               /* Intel PT's address filters, which follow those words */
	SIFT_VEC(struct sift_aux_buffer) buffers; /* in file order */
	SIFT_VEC(struct sift_aux_loss) losses;

	struct sift_spool spool; /* with the bytes of those buffers that are not in a mapped file */
};

/* Reads an AUXTRACE record. False if that is too short, and the missing fields are then 0. */
bool sift_aux_buffer_read(struct sift_aux_buffer *buffer, const struct sift_frame *frame, bool swap);

/* These return 0 or -1. */

/* Takes note of @frame if it is AUXTRACE_INFO or AUXTRACE. Its bytes are copied unless they are @mapped. */
int sift_aux_data_add(struct sift_aux_data *aux, const struct sift_frame *frame, bool swap, bool mapped,
                      struct sift_error *err);
/* After the last record. */
int sift_aux_data_finish(struct sift_aux_data *aux, struct sift_error *err);
void sift_aux_data_free(struct sift_aux_data *aux);
