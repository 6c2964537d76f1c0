# The BPF programs. They are compiled by clang for any kernel, and embedded in the recorder.

CLANG ?= clang

BPF_SOURCES := tools/record/offcpu/program.bpf.c tools/record/throttle/throttles.bpf.c
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/bpf/%.o)
BPF_EMBEDS  := $(addprefix $(BUILD)/embed/tools/record/,offcpu/program.bpf.o.zst.inc throttle/throttles.bpf.o.inc)
# The byte order and the kernel's headers are those of the machine that $(CC) builds for.
BPF_FLAGS   = -std=gnu11 -iquote . -Wall -Wextra $(if $(WERROR),-Werror) \
	-target $(if $(shell $(CC) -dM -E -x c /dev/null | grep '__BYTE_ORDER__.*BIG'),bpfeb,bpfel) \
	$(foreach triplet,$(shell $(CC) -print-multiarch),-idirafter /usr/include/$(triplet) -idirafter /usr/$(triplet)/include)

# -g makes the BTF by which libbpf fits the program to the kernel.
$(BPF_OBJECTS): $(BUILD)/bpf/%.o: %.c tools/record/bpf/bpf.mk | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,BPF,$<) $(CLANG) $(BPF_FLAGS) -O2 -g -fdebug-prefix-map='$(CURDIR)'=. -MMD -MP -c -o $@ $<

# As it is, the larger one would be a tenth of the static recorder.
$(BUILD)/bpf/%.o.zst: $(BUILD)/bpf/%.o
	$(call say,ZSTD,$<) zstd -qf $<

$(BPF_EMBEDS): $(BUILD)/embed/%.inc: $(BUILD)/bpf/%
	$(embed)

BPF_LOADERS := tools/record/offcpu/program.c tools/record/throttle/watch.c
$(foreach kind,obj san fuzz,$(call objects,$(kind),$(BPF_LOADERS))) $(BPF_LOADERS:%.c=$(BUILD)/tidy/%.ok): $(BPF_EMBEDS)

$(BPF_SOURCES:%.c=$(BUILD)/tidy/%.ok): LANGUAGE = $(BPF_FLAGS)
$(BPF_SOURCES:%.c=$(BUILD)/tidy/%.ok): WARNINGS =
