/*
 * --kcore. The kernel patches its code as it boots and runs, so a trace fits only the code in memory. The
 * copy is an ELF file of the kernel's and the modules' text, beside kallsyms and modules, as perf lays it
 * out.
 */
#pragma once

#include "reader/base/error.h"

#define SIFT_KCORE_FOLDER "kcore_dir"

enum {
	SIFT_KCORE_KALLSYMS,
	SIFT_KCORE_MODULES,
	SIFT_KCORE_CODE,
	SIFT_KCORE_FILES
};

extern const char *const sift_kcore_names[SIFT_KCORE_FILES];

/* Fills the empty files @fds from @proc, which stands for /proc. Returns 0 or -1. */
int sift_kcore_copy(const char *proc, const int fds[static SIFT_KCORE_FILES], struct sift_error *err);
