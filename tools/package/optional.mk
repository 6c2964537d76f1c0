# The libraries that are not packaged for every machine. Each is used if it is installed, unless make is told
# ZYDIS=no or LIBIPT=no.

# $(call has,HEADER,LIBRARY). It links too, since a cross compiler sees this machine's headers.
has = $(shell $(CC) $(CPPFLAGS) $(LDFLAGS) -shared -include $1 -o /dev/null -x c /dev/null -l$2 2>/dev/null && \
	echo yes || echo no)

ifndef ZYDIS
ZYDIS := $(call has,Zydis/Zydis.h,Zydis)
endif
ifndef LIBIPT
LIBIPT := $(call has,intel-pt.h,ipt)
endif

ifeq ($(ZYDIS),no)
LANGUAGE += -DSIFT_NO_ZYDIS
LEFT_OUT += decode/x86/x86.c decode/pt/scan.c decode/unwind/x86_frames.c \
	tests/unit/test_annotate.c tests/unit/test_unwind.c tests/unit/test_x86.c tests/fuzz/fuzz_x86.c
else
OPTIONAL_LIBS += -lZydis
endif

# Without Zydis no trace is decoded, so libipt is of no use.
ifneq ($(filter no,$(LIBIPT) $(ZYDIS)),)
LANGUAGE += -DSIFT_NO_LIBIPT
LEFT_OUT += decode/pt/reference.c $(patsubst %,tests/gen/pt/%.c,buffer core pt unit) tests/bench/gen-pt.c \
	tests/unit/test_pt_engine.c tests/unit/test_pt_flow.c
else
OPTIONAL_LIBS += -lipt
endif
