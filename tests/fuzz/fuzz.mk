# The rules behind `make fuzz`; doc/contributing/testing.md describes them.

.PHONY: fuzz fuzzers

FUZZ       := $(BUILD)/fuzz
FUZZ_CC    ?= clang
FUZZ_TIME  ?= 600
FUZZERS    := $(patsubst tests/fuzz/%.c,$(FUZZ)/%,$(call chosen,tests/fuzz/fuzz_*.c))
FUZZ_RIG   := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)) $(filter-out %/main.c,$(SUPPORT)) \
	$(GENERATOR) $(PT_GEN)
# The small recordings that these tests write are seeds, beside the fixtures.
SEED_TESTS := $(patsubst %,$(SAN)/tests/unit/test_%,cgroups damage embedded guests header jit offcpu records report samples script \
	spaces spans_calls spans_devices stacks)

# Only the product guides the fuzzer.
$(FUZZ)/%.o: %.c tests/fuzz/fuzz.mk | $(AFTER_DEPS) $(EMBEDDED)
	@mkdir -p $(@D)
	$(call say,FUZZ,$<) $(FUZZ_CC) $(LANGUAGE) $(CPPFLAGS) $(SANITIZE) \
		$(if $(filter tests/%,$<),,-fsanitize=fuzzer-no-link) -MMD -MP -c -o $@ $<

$(FUZZ)/fuzz_%: $(FUZZ)/tests/fuzz/fuzz_%.o \
		$(call objects,fuzz,$(FUZZ_RIG) $(RECORD_OWN) $(filter-out reader/base/alloc.c,$(SOURCES)))
	$(call say,LINK,$@) $(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) \
		-Wl,--wrap=mmap64,--wrap=munmap,--wrap=madvise -o $@ $^ $(LDLIBS) $(RECORD_LIBS) -lcmocka

$(FUZZ)/seeds: tests/fuzz/make-seeds | $(BUILD)/bench/gen-pt $(SEED_TESTS)
	$(call say,SEEDS,$@) tests/fuzz/make-seeds $@ $(BUILD)/bench/gen-pt $(SEED_TESTS)

fuzzers: $(FUZZERS) $(FUZZ)/seeds

fuzz: fuzzers ## run each fuzzer for ten minutes; takes ONLY=name and FUZZ_TIME=seconds
	@tests/fuzz/run $(FUZZ_TIME) $(FUZZERS)
