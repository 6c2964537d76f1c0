/*
 * --kcore. The kernel patches its code as it boots and runs, so a trace fits only the code in memory. The
 * copy is an ELF file of the kernel's and the modules' text, beside kallsyms and modules, as perf lays it
 * out.
 */
#pragma once

#include "reader/base/error.h"

/* Makes @folder/kcore_dir from @proc, which stands for /proc. Returns 0 or -1. */
int sift_kcore_copy(const char *proc, const char *folder, struct sift_error *err);
