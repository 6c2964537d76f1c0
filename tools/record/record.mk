# perfsift-record: its own folder, and what it shares with perfsift. It links none of libdw, libipt and SQLite.

.PHONY: static

RECORD_OWN    := $(filter-out tools/record/main.c %.bpf.c,$(sort $(shell find tools/record -name '*.c')))
# Of these folders the linker takes only the files that the recorder uses.
RECORD_SHARED := $(filter-out tools/commands/% tools/browser/%,$(filter reader/% decode/% export/formats/% tools/%,$(SOURCES)))
RECORD_LIBS   := -lbpf -lelf -lz -ldeflate -liberty -llzma -lzstd -lm -lrt -pthread

include tools/record/bpf/bpf.mk

record_parts = $(call objects,$1,$(RECORD_OWN) tools/record/main.c) $(BUILD)/$1/record-shared.a

$(BUILD)/obj/record-shared.a: $(call objects,obj,$(RECORD_SHARED))
$(SAN)/record-shared.a: $(call objects,san,$(RECORD_SHARED))
$(BUILD)/%/record-shared.a:
	$(call say,AR,$@) rm -f $@ && $(shell $(CC) -print-prog-name=ar) rcsT $@ $^

$(BUILD)/perfsift-record: $(call record_parts,obj)
	+$(call say,LINK,$@) $(CC) $(WARNINGS) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(RECORD_LIBS)

$(BUILD)/static/perfsift-record: $(call record_parts,obj)
	@mkdir -p $(@D)
	+$(call say,LINK,$@) $(CC) $(WARNINGS) $(CFLAGS) $(LTO) $(LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^ \
		$(RECORD_LIBS)

static: $(BUILD)/static/perfsift-record ## build build/static/perfsift-record, one file to copy to any machine

$(SAN)/perfsift-record: $(call record_parts,san)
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
