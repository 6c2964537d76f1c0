# perfsift-record: its own folder, and what it shares with perfsift. It links none of libdw, libipt and SQLite.

.PHONY: static

RECORD_OWN    := $(filter-out tools/record/main.c %.bpf.c,$(sort $(shell find tools/record -name '*.c')))
# What finds the files of binaries, for `archive`.
RECORD_SYMBOLS := archive beside binary containers contents demangle elf_symbols finder image inventory jit jit_files jitdump kallsyms kernel mappings shelf space symtab
RECORD_SYMBOLS += debug_sections relocate split unit
RECORD_SYMBOLS += copied_text debuglink footprint namesakes recorded
RECORD_SHARED := $(filter reader/% export/formats/perf_data/%,$(SOURCES)) decode/filter.c decode/tasks.c sched/events.c \
	$(patsubst %,decode/symbols/%.c,$(RECORD_SYMBOLS)) decode/hit.c \
	$(patsubst %,export/formats/%.c,csv grid json output permissions plain printer unicode writer) \
	$(patsubst %,tools/cli/%.c,args filters help options times) \
	$(patsubst %,tools/%.c,addresses console named_inputs program session signals warnings)
RECORD_LIBS   := -lbpf -lelf -lz -liberty -llzma -lzstd -lm -lrt -pthread

include tools/record/offcpu/offcpu.mk

RECORD_SOURCES := $(RECORD_OWN) $(RECORD_SHARED) tools/record/main.c

$(BUILD)/perfsift-record: $(call objects,obj,$(RECORD_SOURCES))
	+$(call say,LINK,$@) $(CC) $(WARNINGS) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(RECORD_LIBS)

$(BUILD)/static/perfsift-record: $(call objects,obj,$(RECORD_SOURCES))
	@mkdir -p $(@D)
	+$(call say,LINK,$@) $(CC) $(WARNINGS) $(CFLAGS) $(LTO) $(LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^ \
		$(RECORD_LIBS)

static: $(BUILD)/static/perfsift-record ## build build/static/perfsift-record, one file to copy to any machine

$(SAN)/perfsift-record: $(call objects,san,$(RECORD_SOURCES))
	$(call say,LINK,$@) $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(RECORD_LIBS)

# Only the unit tests named test_record_*, and those that go through every command, link the recorder.
RECORD_TESTS := $(filter $(SAN)/tests/unit/test_record_%,$(UNIT_TESTS)) \
	$(patsubst %.c,$(SAN)/%,$(shell grep -lE 'every_command.h|sift_recorder_commands' tests/unit/*.c))
$(RECORD_TESTS): $(call objects,san,$(RECORD_OWN))
$(RECORD_TESTS): LDLIBS += $(RECORD_LIBS)

check: $(if $(CLI_TESTS),$(SAN)/perfsift-record)

# This test stands in for the kernel where AUX buffers are mapped.
$(SAN)/tests/unit/test_record_pt: LDLIBS += -Wl,--wrap=mmap64

include tests/record/record.mk
