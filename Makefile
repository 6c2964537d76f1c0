# `make help` lists the targets.

VERSION := 0.1.0
BUILD   := build

# Every CPU is used, unless the caller has chosen a number, or a goal would run while `clean` does.
ifeq ($(filter-out 0,$(MAKELEVEL))$(filter -j% --jobs%,$(shell echo "$$MAKEFLAGS"))$(filter clean,$(MAKECMDGOALS)),)
MAKEFLAGS += -j$(shell nproc 2>/dev/null || echo 2)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

CFLAGS ?= -O3 -g
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSIFT_VERSION='"$(VERSION)"' -iquote . \
	-iquote $(BUILD)/embed
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(WERROR),-Werror)
# Each event passes through several small modules, so inlining across them is worth a fifth of the time.
LTO      ?= -flto=auto
LDLIBS   += -lzstd -lsqlite3 -ldw -lelf -liberty -llzma -lz -ldeflate -ltraceevent -lseccomp -lncursesw $(OPTIONAL_LIBS) -lm -pthread
# The programs and the library are linked from the same objects.
SHAREABLE := -fPIC -fno-semantic-interposition

include tools/package/optional.mk

LAYERS  := reader decode sched offcpu export tools
SOURCES := $(filter-out $(LEFT_OUT) export/lib/example.c tools/main.c tools/record/%,$(sort $(shell find $(LAYERS) -name '*.c')))
objects  = $(patsubst %.c,$(BUILD)/$1/%.o,$2)
say      = $(if $(V),,@printf '  %-5s %s\n' $1 $2;)

.PHONY: all help deps dev-deps demo lint lint-js format clean

all: $(BUILD)/perfsift $(BUILD)/perfsift-record ## build the programs, the library and the manual pages in build/

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 16

# In `make deps demo`, nothing may start before the packages are in.
AFTER_DEPS := $(filter deps dev-deps guest-deps,$(MAKECMDGOALS))

# What was learnt of the compiler and the libraries may be out of date by then. Remaking an included file has make
# start again, but is done even under -n.
ifeq ($(MAKE_RESTARTS)$(findstring n,$(firstword -$(MAKEFLAGS))),)
-include $(if $(AFTER_DEPS),$(BUILD)/restart.mk)
$(BUILD)/restart.mk: $(AFTER_DEPS)
	@mkdir -p $(@D) && touch $@
endif

deps: ## install the packages that the build and `make check` need
	@tools/install-deps build

dev-deps: | $(filter deps,$(MAKECMDGOALS)) ## install the packages that lint, bench and check-browser need too
	@tools/install-deps dev

# The scripts and styles of the web pages. C includes FILE.inc, which lists the bytes of FILE.
PAGE_FILES := $(sort $(shell find export -name '*.js' -o -name '*.css'))
EMBEDDED   := $(PAGE_FILES:%=$(BUILD)/embed/%.inc)
embed       = $(call say,EMBED,$<) mkdir -p $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/embed/%.inc: % | $(AFTER_DEPS)
	$(embed)

$(BUILD)/obj/%.o: %.c Makefile | $(AFTER_DEPS) $(EMBEDDED)
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(SHAREABLE) $(CFLAGS) $(LTO) -MMD -MP -c -o $@ $<

$(BUILD)/perfsift: $(call objects,obj,$(SOURCES) tools/main.c)
	+$(call say,LINK,$@) $(CC) $(WARNINGS) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(LDLIBS)

demo: $(BUILD)/perfsift ## report scheduler latency on a real recording
	$(BUILD)/perfsift sched latency -i tests/fixtures/sched-4cpu.data

include tests/tests.mk
include tools/record/record.mk
include export/lib/lib.mk
include tools/package/package.mk
include tests/cross/cross.mk
include tests/fuzz/fuzz.mk
include tests/toolchains/toolchains.mk
include tests/readers/readers.mk
include tests/variants.mk

C_FILES := $(sort $(shell find $(LAYERS) tests -name '*.[ch]'))
SCRIPTS := .ci/run tools/package/completion.bash $(shell grep -rlI '^#!.*sh$$' tools tests)

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(AFTER_DEPS) $(EMBEDDED)
	@mkdir -p $(@D)
	$(call say,TIDY,$<) clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) >$@ 2>&1 || { cat $@; false; }

# Debian's eslint finds its modules only with Debian's node, unless it is told where they are.
lint-js: | $(AFTER_DEPS) ## run eslint and the TypeScript checker on the JavaScript
	$(call say,JS,eslint) NODE_PATH=$${NODE_PATH:-/usr/share/nodejs} eslint -f unix export tests/browser
	$(call say,JS,tsc) tsc -p export && tsc -p tests/browser

lint: lint-js $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES))) ## run clang-tidy, clang-format, shellcheck and lint-js
	$(call say,STYLE,'C files') clang-format --dry-run --Werror $(C_FILES)
	$(call say,SHELL,scripts) shellcheck -x $(SCRIPTS)

format: ## lay out the C files as lint wants them
	clang-format -i $(C_FILES)

clean: ## remove all that was built
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)
