/* One object for two uses, of which the recorder loads one: --off-cpu and --dump-on. */
#include "tools/record/offcpu/stalls.bpf.h"
#include "tools/record/offcpu/waits.bpf.h"
