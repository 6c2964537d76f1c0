/* The perf.data around a generated trace: what the kernel and `perf record` add to the packets. */
#pragma once

#include "tests/gen/pt/pt.h"
#include "tests/gen/writer.h"

/* The TSC when the simulation starts. */
#define FIRST_TSC UINT64_C(20000000000)

struct sideband {
	const struct pt_options *options;
	const char *path;
	struct writer *writer;
	struct bytes *build_ids; /* NULL in pipe format, which has none */
	struct bytes jitdump;
	uint64_t jit_count;
};

uint64_t tsc_to_ns(uint64_t tsc);

void sideband_open(struct sideband *s, const char *path, const struct pt_options *options);
void sideband_close(struct sideband *s);

void sideband_kernel(struct sideband *s, const struct run *kernel);
void sideband_process(struct sideband *s, struct origin at, const struct run *run);
void sideband_change(struct sideband *s, struct origin at, const struct run *run,
                     const struct change *change);
void sideband_trace_start(struct sideband *s, struct origin at);
void sideband_switch(struct sideband *s, struct origin at, bool out);
/* @aux is NULL unless the options ask for AUX samples. */
void sideband_sample(struct sideband *s, struct origin at, uint64_t ip, const uint8_t *aux, size_t len);
/* The kernel's AUX record, which says that trace was written. */
void sideband_aux(struct sideband *s, struct origin at, uint64_t offset, size_t len, bool truncated);
/* An AUXTRACE record with @len bytes from @offset in the trace of the @index'th CPU or thread. */
void sideband_trace(struct sideband *s, unsigned index, uint64_t tsc, uint64_t offset, const uint8_t *trace,
                    size_t len);
