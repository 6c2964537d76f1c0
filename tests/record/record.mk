# The programs that the recorder's tests record, and the tests that need a whole machine.

.PHONY: guest-deps check-guest

$(SAN)/workload $(BUILD)/workload: tests/record/workload.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(LANGUAGE) $(WARNINGS) -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls \
		-Wl,--build-id -pthread -o $@ $<

$(SAN)/troubles $(BUILD)/troubles: tests/record/troubles.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(LANGUAGE) $(WARNINGS) -O1 -g -fomit-frame-pointer -Wl,--build-id -pthread -o $@ $<

check: $(if $(CLI_TESTS),$(SAN)/workload $(SAN)/troubles)
bench: $(BUILD)/perfsift-record $(BUILD)/workload $(BUILD)/troubles

guest-deps: ## install the emulator that check-guest needs
	@tools/install-deps guest

check-guest: $(BUILD)/perfsift $(BUILD)/static/perfsift-record $(BUILD)/workload $(BUILD)/troubles | $(AFTER_DEPS) ## record whole machines, under QEMU
	@JOBS=1 tests/run $(BUILD) $(call chosen,tests/guest/test_*.sh)
