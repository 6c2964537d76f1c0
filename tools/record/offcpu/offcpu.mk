# The BPF program of --off-cpu. It is compiled by clang for any kernel, and embedded in the recorder.

CLANG ?= clang

BPF_SOURCE := tools/record/offcpu/waits.bpf.c
BPF_OBJECT := $(BPF_SOURCE:.c=.o)
# The byte order and the kernel's headers are those of the machine that $(CC) builds for.
BPF_FLAGS   = -std=gnu11 -iquote . -Wall -Wextra $(if $(WERROR),-Werror) \
	-target $(if $(shell $(CC) -dM -E -x c /dev/null | grep '__BYTE_ORDER__.*BIG'),bpfeb,bpfel) \
	$(foreach triplet,$(shell $(CC) -print-multiarch),-idirafter /usr/include/$(triplet) -idirafter /usr/$(triplet)/include)

# -g makes the BTF by which libbpf fits the program to the kernel.
$(BUILD)/bpf/$(BPF_OBJECT): $(BPF_SOURCE) tools/record/offcpu/offcpu.mk | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,BPF,$<) $(CLANG) $(BPF_FLAGS) -O2 -g -fdebug-prefix-map='$(CURDIR)'=. -MMD -MP -c -o $@ $<

$(BUILD)/embed/$(BPF_OBJECT).inc: $(BUILD)/bpf/$(BPF_OBJECT)
	$(embed)

$(foreach kind,obj san fuzz,$(call objects,$(kind),tools/record/offcpu/program.c)) \
$(BUILD)/tidy/tools/record/offcpu/program.ok: $(BUILD)/embed/$(BPF_OBJECT).inc

$(BUILD)/tidy/$(BPF_SOURCE:.c=.ok): LANGUAGE = $(BPF_FLAGS)
$(BUILD)/tidy/$(BPF_SOURCE:.c=.ok): WARNINGS =
