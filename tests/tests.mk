# The rules behind `make check` and `make bench`; doc/contributing/testing.md describes them.

.PHONY: check check-browser bench

# The files among $1 whose path holds $(ONLY).
chosen = $(foreach file,$(filter-out $(LEFT_OUT),$(sort $(wildcard $1))),$(if $(findstring $(ONLY),$(file))$(if $(ONLY),,all),$(file)))

SAN      := $(BUILD)/san
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

GENERATOR  := $(wildcard tests/gen/*.c tests/gen/spans/*.c)
PT_GEN     := $(filter-out $(LEFT_OUT),$(wildcard tests/gen/pt/*.c))
SUPPORT    := $(wildcard tests/support/*.c)
UNIT_TESTS := $(patsubst %.c,$(SAN)/%,$(call chosen,tests/unit/test_*.c))
CLI_TESTS  := $(call chosen,tests/cli/test_*.sh)

include tests/traced/traced.mk

$(SAN)/%.o: %.c Makefile tests/tests.mk | $(AFTER_DEPS) $(EMBEDDED)
	@mkdir -p $(@D)
	$(call say,SAN,$<) $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(SHAREABLE) $(SANITIZE) -MMD -MP -c -o $@ $<

$(SAN)/perfsift: $(call objects,san,$(SOURCES) tools/main.c)
	$(call say,LINK,$@) $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# tests/support brings its own allocator.
$(SAN)/tests/unit/test_%: $(SAN)/tests/unit/test_%.o \
		$(call objects,san,$(SUPPORT) $(GENERATOR) $(PT_GEN) $(filter-out reader/base/alloc.c,$(SOURCES))) | $(TRACED)
	$(call say,LINK,$@) $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

$(SAN)/gen-branches: $(call objects,san,tests/cli/gen-branches.c $(GENERATOR))
	$(call say,LINK,$@) $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ -lzstd

check: $(UNIT_TESTS) $(if $(CLI_TESTS),$(SAN)/perfsift $(SAN)/gen-branches) ## run the tests; takes ONLY=name, CORPUS=dir and UPDATE=1
	@CORPUS='$(CORPUS)' UPDATE='$(UPDATE)' ZYDIS=$(ZYDIS) tests/run $(SAN) $(UNIT_TESTS) $(CLI_TESTS)

BROWSERS      := chromium firefox
BROWSER_TESTS := $(call chosen,tests/browser/test_*)

$(BUILD)/gen-stacks: $(call objects,obj,tests/browser/gen-stacks.c $(GENERATOR))
	+$(call say,LINK,$@) $(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ -lzstd

check-browser: $(BUILD)/perfsift $(BUILD)/gen-stacks $(BUILD)/bench/gen-sched ## test the generated pages in headless browsers; takes BROWSERS=
	@for browser in $(BROWSERS); do \
		echo "In $$browser:"; \
		BROWSER=$$browser NODE_PATH=$${NODE_PATH:-/usr/share/nodejs} PATH='$(abspath $(BUILD))/bench':$$PATH \
			tests/run $(BUILD) $(BROWSER_TESTS) || exit; \
	done

BENCH_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(filter-out $(LEFT_OUT),$(wildcard tests/bench/*.c)))

check-browser: $(filter %/gen-pt,$(BENCH_TOOLS))

$(addprefix $(BUILD)/bench/,bare-scan measure type-keys): $(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o
	@mkdir -p $(@D)
	+$(call say,LINK,$@) $(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^

$(BUILD)/bench/gen-%: $(call objects,obj,tests/bench/gen-%.c $(GENERATOR))
	@mkdir -p $(@D)
	+$(call say,LINK,$@) $(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ -lzstd

$(BUILD)/bench/gen-pt: $(call objects,obj,tests/bench/gen-pt.c $(GENERATOR) $(PT_GEN)) | $(TRACED)
	@mkdir -p $(@D)
	+$(call say,LINK,$@) $(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ -lzstd -lipt -lZydis

bench: $(BUILD)/perfsift $(BENCH_TOOLS) ## measure time and memory against perf; takes ONLY=name and RUNS=n
	@tests/bench/run $(BUILD) $(call chosen,tests/bench/bench_*.sh)
