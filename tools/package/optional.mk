# The libraries that are not packaged for every machine. Each is used if its header is there, unless make is told
# ZYDIS=no or LIBIPT=no.

has_header = $(shell $(CC) $(CPPFLAGS) -E -include $1 -x c /dev/null >/dev/null 2>&1 && echo yes || echo no)

ifndef ZYDIS
ZYDIS := $(call has_header,Zydis/Zydis.h)
endif
ifndef LIBIPT
LIBIPT := $(call has_header,intel-pt.h)
endif

ifeq ($(ZYDIS),no)
LANGUAGE += -DSIFT_NO_ZYDIS
LEFT_OUT += decode/x86.c decode/pt/scan.c decode/unwind/x86_frames.c
else
OPTIONAL_LIBS += -lZydis
endif

# Without Zydis no trace is decoded, so libipt is of no use.
ifneq ($(filter no,$(LIBIPT) $(ZYDIS)),)
LANGUAGE += -DSIFT_NO_LIBIPT
LEFT_OUT += decode/pt/reference.c $(patsubst %,tests/gen/pt/%.c,buffer core pt unit) tests/bench/gen-pt.c
else
OPTIONAL_LIBS += -lipt
endif
