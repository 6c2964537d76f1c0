# `make cross-check`: both programs, and the tests of its reader and scheduler analysis on other machines, under qemu-user.

CROSS_MACHINES := aarch64 s390x
CROSS_TESTS    := header records samples order fixtures damage tasks sched property timehist baseline cgroups filters \
	formats library stacks script report offcpu why pt_packets

.PHONY: cross-deps cross-check emulated-check $(CROSS_MACHINES:%=cross-check-%)

cross-deps: ## install the compilers and the emulator that cross-check needs
	@tools/install-deps cross

cross-check: $(CROSS_MACHINES:%=cross-check-%) ## build for aarch64 and s390x, and run tests there under qemu-user

$(BUILD)/cross/%/sysroot: tests/cross/fetch-libraries | $(filter cross-deps,$(MAKECMDGOALS))
	$(call say,FETCH,$@) tests/cross/fetch-libraries $(subst aarch64,arm64,$*) $@

# The sanitizers do not work under qemu-user.
$(CROSS_MACHINES:%=cross-check-%): SYSROOT = $(abspath $<)
$(CROSS_MACHINES:%=cross-check-%): SYSLIBS = $(SYSROOT)/usr/lib/$*-linux-gnu
$(CROSS_MACHINES:%=cross-check-%): cross-check-%: $(BUILD)/cross/%/sysroot
	@QEMU_LD_PREFIX=/usr/$*-linux-gnu EMULATOR=qemu-$* $(MAKE) emulated-check BUILD=$(BUILD)/cross/$* \
		CC=$*-linux-gnu-gcc SANITIZE=-O1 CPPFLAGS='-isystem $(SYSROOT)/usr/include' \
		LDFLAGS='-L$(SYSLIBS) -Wl,-rpath,$(SYSLIBS),--disable-new-dtags'

emulated-check: $(SAN)/perfsift $(SAN)/perfsift-record $(filter $(CROSS_TESTS:%=$(SAN)/tests/unit/test_%),$(UNIT_TESTS))
	@tests/run $(SAN) $(filter $(UNIT_TESTS),$^)
